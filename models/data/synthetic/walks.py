"""People in motion: they walk, give way, stand about, keep company, come and go."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import cycle

import numpy as np
import shapely

from calibration.arrays import Floats
from calibration.coverage import at_height
from calibration.rig import Rig
from models.data.synthetic.chance import Chance
from models.data.synthetic.crowds import CLOSEST, MOST_PEOPLE, floor_spots
from models.data.synthetic.figures import Person
from models.data.synthetic.poses import Bearing
from models.data.synthetic.stage import Stage

TICK = 0.05  # seconds
_REACTION = 0.4  # seconds to take up a new velocity
_PERSONAL_SPACE = 1.3  # metres
_ARRIVED = 0.4


@dataclass(eq=False)
class Walker:
    identity: int
    bearing: Bearing
    position: Floats
    heading: float = 0
    phase: float = 0  # of the walking cycle
    velocity: Floats = field(default_factory=lambda: np.zeros(2))

    def person(self, later: float = 0) -> Person:
        """As they will be in `later` seconds, less than a tick."""
        speed = float(np.hypot(*self.velocity))
        pose = self.bearing.pose(self.phase + later * _cadence(speed), speed)
        position = self.position + later * self.velocity
        return Person(self.identity, position, self.heading, pose, self.velocity)


def advance(walkers: Sequence[Walker], wanted: Sequence[Floats], stage: Stage) -> None:
    """Moves everyone one tick on, at their wanted velocity as far as others and props allow."""
    positions = np.reshape([walker.position for walker in walkers], (-1, 2))
    for walker, wish in zip(walkers, wanted, strict=True):
        away = walker.position - positions
        gaps = np.hypot(*away.T)
        away, gaps = away[gaps > 0] / gaps[gaps > 0, None], gaps[gaps > 0]
        # Those ahead push back and to one side, so that two who meet pass each other.
        push = (np.maximum(1 - gaps / _PERSONAL_SPACE, 0) * np.maximum(-away @ wish, 0)) @ away
        wish = wish + push + 1.2 * np.array([-push[1], push[0]])
        velocity = walker.velocity + (wish - walker.velocity) * TICK / _REACTION
        for direction in away[gaps < CLOSEST + 0.1]:
            velocity = velocity - min(velocity @ direction, 0) * direction
        if not stage.is_free(np.array([walker.position + TICK * velocity]))[0]:
            velocity = np.zeros(2)
        speed = float(np.hypot(*velocity))
        turn = np.angle(complex(*velocity) * np.exp(-1j * walker.heading))
        walker.heading += float(turn * min(speed, 0.8) * 8 * TICK)
        walker.phase += _cadence(speed) * TICK
        walker.position, walker.velocity = walker.position + TICK * velocity, velocity


def _cadence(speed: float) -> float:
    """Radians of the walking cycle a second. Step length and rate share a change of speed."""
    return float(5.6 * np.sqrt(speed))


@dataclass(eq=False)
class _Party:
    """One to three people with one plan."""

    members: list[Walker]
    pace: float
    leaves_at: float
    goal: Floats
    rests_until: float = 0
    gives_up_at: float = 0
    leaving: bool = False

    def wishes(self, time: float) -> list[Floats]:
        if time < self.rests_until:
            return [np.zeros(2)] * len(self.members)
        leader = self.members[0].position
        course = (self.goal - leader) / max(np.hypot(*(self.goal - leader)), _ARRIVED)
        beside = 0.65 * np.array([-course[1], course[0]])
        wishes = [
            self.pace * course + leader + side * beside - member.position
            for member, side in zip(self.members, (0, 1, -1), strict=False)
        ]
        return [wish * min(1, 1.3 * self.pace / (np.hypot(*wish) + 1e-9)) for wish in wishes]


class Visitors:
    """About `count` people at a time. Whoever leaves is replaced by someone new."""

    def __init__(self, chance: Chance, rig: Rig, stage: Stage, count: int, identities: int) -> None:
        self._chance, self._stage, self._ticks = chance, stage, 0
        self._names: Iterator[int] = cycle(chance.sample(range(identities), identities))
        spots = floor_spots(chance, rig, stage, 3, 1500)
        outside = shapely.distance(rig.area, shapely.points(spots))
        seen = np.any([camera.sees(at_height(spots, 1)) for camera in rig.cameras.values()], 0)
        self._goals = spots[outside == 0]
        # People appear and vanish well outside the area, and out of sight where that is possible.
        self._doors = spots[np.argsort(-outside * (2 - seen))[:100]]
        self._count = min(count, MOST_PEOPLE) if len(self._goals) else 0
        self._parties: list[_Party] = []
        for _ in range(4 * self._count):
            self._admit(self._goals)

    def at(self, time: float) -> list[Person]:
        """Everyone at a time in seconds, which must not go back."""
        while (self._ticks + 1) * TICK <= time + 1e-9:
            self._tick(self._ticks * TICK)
            self._ticks += 1
        return [walker.person(time - self._ticks * TICK) for walker in self._walkers]

    @property
    def _walkers(self) -> list[Walker]:
        return [member for party in self._parties for member in party.members]

    def _tick(self, time: float) -> None:
        for party in list(self._parties):
            arrived = np.hypot(*(party.goal - party.members[0].position)) < _ARRIVED
            if arrived and party.leaving:
                self._parties.remove(party)
            elif arrived or time >= party.gives_up_at:
                self._plan(party, time)
        self._admit(self._doors)
        wishes = [wish for party in self._parties for wish in party.wishes(time)]
        advance(self._walkers, wishes, self._stage)

    def _plan(self, party: _Party, time: float) -> None:
        chance, here = self._chance, party.members[0].position
        party.leaving = time > party.leaves_at
        options = self._in_reach(here, self._doors) if party.leaving else np.empty((0, 2))
        if not len(options):
            party.leaving, options = False, self._in_reach(here, self._goals)
        party.goal = options[0] if len(options) else here + chance.arrays().normal(0, 1, 2)
        party.rests_until = time + chance.log_uniform(1, 20) * chance.happens(0.3)
        party.gives_up_at = (
            party.rests_until + 2 + 1.5 * np.hypot(*(party.goal - here)) / party.pace
        )

    def _in_reach(self, start: Floats, spots: Floats) -> Floats:
        """Some of the spots that a straight walk leads to."""
        ends = self._chance.arrays().choice(spots, 12)
        paths = shapely.linestrings(np.stack(np.broadcast_arrays(start, ends), 1))
        return ends[~shapely.intersects(self._stage.obstacles, paths)]

    def _admit(self, spots: Floats) -> None:
        chance, present = self._chance, self._walkers
        if len(present) >= self._count:
            return
        size = min(chance.pick({1: 7, 2: 2.3, 3: 0.7}), self._count - len(present))
        spot, heading = spots[chance.randrange(len(spots))], chance.angle()
        places = spot + np.outer([0, 0.65, -0.65][:size], [-np.sin(heading), np.cos(heading)])
        crowded = any(np.hypot(*(places - other.position).T).min() < 0.6 for other in present)
        if crowded or not self._stage.is_free(places).all():
            return
        members = [
            Walker(next(self._names), Bearing.random(chance), place, heading, chance.angle())
            for place in places
        ]
        leaves_at = self._ticks * TICK + chance.log_uniform(5, 90)
        self._parties.append(_Party(members, chance.uniform(0.7, 1.6), leaves_at, spot))
