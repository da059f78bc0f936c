"""A furnished lobby with four cameras, and walks through it that repeat without a seam."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import shapely

from calibration.arrays import Floats
from calibration.camera import Camera
from calibration.lenses import PinholeLens
from calibration.rig import Rig
from models.data.sample import Sample
from models.data.synthetic.chance import Chance
from models.data.synthetic.figures import Person
from models.data.synthetic.meshes import Material, Mesh, box, loft, panel
from models.data.synthetic.poses import Bearing
from models.data.synthetic.props import Workshop
from models.data.synthetic.scenes import SceneGenerator
from models.data.synthetic.sensors import Sensor
from models.data.synthetic.shoot import Shoot, View
from models.data.synthetic.stage import (
    PLAN_NEUTRAL,
    PLAN_SIZE,
    Floor,
    Lighting,
    Room,
    Stage,
    Wall,
    footprints,
)
from models.data.synthetic.surfaces import PANORAMA_LAYERS, Surfaces
from models.data.synthetic.walks import TICK, Walker, advance

LOOP_SECONDS = 40
_WEST, _EAST, _SOUTH, _NORTH = -1.6, 11.5, -1.3, 8.3
_CEILING = 3.8


@dataclass(frozen=True)
class _Route:
    identity: int
    start: float  # seconds into the route at which the loop begins
    stops: list[tuple[float, ...]]  # x, y and perhaps seconds of rest; the last leads to the first

    def at(self, time: float) -> Floats:
        places = np.array([stop[:2] for stop in [*self.stops, self.stops[0]]])
        rests = np.array([sum(stop[2:]) for stop in self.stops])
        legs = np.hypot(*np.diff(places, axis=0).T)
        walks = legs / legs.sum() * (LOOP_SECONDS - rests.sum())
        times = np.append(0, np.column_stack([rests, walks]).cumsum())
        now = (time + self.start) % LOOP_SECONDS
        return np.array([np.interp(now, times, axis.repeat(2)[:-1]) for axis in places.T])


_ROUTES = [
    _Route(38, 0, [(0.7, 3.2, 9), (2.5, 1), (7, 1.2), (7.2, 6, 3), (2.5, 6.2), (2.6, 4), (6, 1.6)]),
    _Route(39, 4, [(10.8, 3, 4), (6, 2.4), (2.6, 2.8), (0.7, 4.3, 6), (2.6, 5.2), (6.5, 5)]),
    _Route(13, 9, [(6, 6.2, 10), (2, 5.8), (1.6, 1), (6.6, 0.7), (7.2, 3), (3, 2.4), (3, 4.8)]),
    _Route(63, 9, [(6.6, 5.5, 12), (6, 2.6), (3.4, 0.8, 3), (1.6, 2.2), (2.2, 5), (4, 6.3)]),
    _Route(1, 22, [(10.8, 4.4, 4), (7, 4.4), (1.2, 6.2, 3), (2, 3.4), (3, 1.4), (6.4, 1.8, 2)]),
    _Route(4, 17, [(1, 0.8, 4), (7.3, 0.8), (6.6, 3.8), (4.6, 5.6, 3), (1.8, 4.6), (4.5, 1.4)]),
    _Route(21, 30, [(5.2, 4, 8), (7.3, 2.2), (4.6, 0.7), (1.6, 1.6), (1.6, 6.3, 2), (7, 6.2)]),
]


def film_lobby(generator: SceneGenerator, fps: int) -> Iterator[Sample]:
    """The frames of one loop."""
    rig, stage = lobby_rig(), _stage(generator.surfaces)
    sensor = Sensor(np.full(3, 0.95), sharpening=0.2)
    views = {name: View(camera, sensor) for name, camera in rig.cameras.items()}
    shoot, chance = Shoot(generator.renderer, rig, views, stage), Chance("lobby")
    for people in _walks(stage, fps):
        yield shoot.take([generator.figure(person) for person in people], chance)


def lobby_rig() -> Rig:
    mounts = {
        "south-west": ((-0.9, -0.9, 3.1), (3.4, 2.9, 0.5)),
        "south-east": ((8.9, -0.9, 3.1), (4.5, 2.9, 0.5)),
        "north-east": ((8.9, 7.9, 3.1), (4.5, 4.1, 0.5)),
        "north-west": ((-0.9, 7.9, 3.1), (3.4, 4.1, 0.5)),
    }
    lens = PinholeLens((-0.1, 0.02, 0, 0, 0))
    cameras = {
        name: Camera.looking_at(np.array(position), np.array(target), 440, (640, 360), lens)
        for name, (position, target) in mounts.items()
    }
    return Rig(cameras, shapely.box(0, 0, 8, 7))


def _stage(surfaces: Surfaces) -> Stage:
    def paint(*colour: float) -> Material:
        return Material(np.array(colour))

    def grained(*colour: float) -> Material:
        return surfaces.dyed(surfaces.textures[1 % len(surfaces.textures)], np.array(colour), 3)

    plaster, steel, oak = paint(0.86, 0.85, 0.82), paint(0.2, 0.21, 0.23), grained(0.6, 0.43, 0.27)
    desk = [
        box((-0.55, 3.7, 0), (0.7, 3, 1.02), oak),
        box((-0.55, 3.7, 1.02), (0.85, 3.15, 0.05), plaster),
        *(box((-0.7, y, 1.1), (0.04, 0.5, 0.32), steel) for y in (3, 4.4)),
    ]
    pillar = loft([(4.2, 3.5, z, 0.3, 0.3) for z in np.linspace(0, _CEILING, 5)], plaster, 20)
    foot = loft([(4.2, 3.5, z, 0.31, 0.31) for z in (0, 0.15)], steel, 20)
    sofa = _sofa(paint(0.16, 0.36, 0.42))
    plant = Workshop(surfaces, Chance("lobby")).plant()
    plant = plant.placed((0, 0), scale=1.6 / plant.points[:, 2].max())
    furniture = [
        Mesh.join(desk),
        Mesh.join([pillar, foot]),
        *(sofa.placed((x, _NORTH - 0.55), -np.pi / 2) for x in (2.4, 5.6)),
        box((4, _NORTH - 0.5, 0), (0.6, 0.6, 0.42), oak),
        _sofa(paint(0.66, 0.4, 0.2)).placed((4, _SOUTH + 0.55), np.pi / 2),
        *(
            plant.placed(spot, spot[0])
            for spot in [(2.3, -0.8), (5.7, -0.8), (10.8, 7.4), (10.8, -0.4)]
        ),
    ]
    fittings = [
        *(box((x, _NORTH, 0), (0.08, 0.12, _CEILING), steel) for x in np.arange(_WEST, _EAST, 1.6)),
        *(
            box((_EAST, y, 0), (0.12, 0.08, _CEILING), steel)
            for y in np.arange(_SOUTH, _NORTH, 1.2)
        ),
        box((_EAST, 3.5, 2.4), (0.12, _NORTH - _SOUTH, 0.1), steel),
        *(box((_WEST, y, 0), (0.1, 0.13, _CEILING), oak) for y in np.arange(1.4, 6.1, 0.2)),
        *(box((x, _SOUTH, 0), (1.1, 0.08, 2.2), paint(0.55, 0.57, 0.6)) for x in (0.5, 7.4, 9)),
        panel(
            np.array([5, _SOUTH + 0.05, 1.2]),
            np.array([-2.0, 0, 0]),
            np.array([0, 0, 1.2]),
            Material(np.ones(3), surfaces.jumbles[0], 4),
        ),
    ]
    room = Room(
        np.array([_WEST + _EAST, _SOUTH + _NORTH]) / 2,
        0,
        np.array([_EAST - _WEST, _NORTH - _SOUTH]) / 2,
    )
    solid = Wall(plaster, 1, 0.12, (0.3, 0.3, 0.32))
    garden = surfaces.photos[PANORAMA_LAYERS % len(surfaces.photos)]
    glazed = Wall(Material(np.full(3, 1.3), garden, 4.5), PANORAMA_LAYERS, 0.15, (0.2, 0.21, 0.23))
    plan = np.full((PLAN_SIZE, PLAN_SIZE, 3), PLAN_NEUTRAL, np.uint8)
    (left, top), (right, bottom) = room.to_plan(np.array([(9.4, 2.2), (11.4, 4.8)])).astype(int)
    plan[top:bottom, left:right] = 38, 40, 46  # the doormat
    floor = Floor(grained(0.72, 0.7, 0.66), plan, (0.8, 0.8), 0.012, 0.7, 0.07, gloss=0.16)
    light = Lighting(
        np.array([0.35, 0.45, 0.82]), np.full(3, 0.4), np.full(3, 0.8), 0.22, 0.08, 0.25
    )
    props = Mesh.join(furniture + fittings)
    return Stage(room, (solid, glazed, solid, glazed), floor, light, props, footprints(furniture))


def _sofa(cloth: Material) -> Mesh:
    cushions = [box((0.05, y, 0.3), (0.7, 0.62, 0.14), cloth) for y in (-0.64, 0, 0.64)]
    arms = [box((0, y, 0.08), (0.8, 0.14, 0.52), cloth) for y in (-1.03, 1.03)]
    frame = box((0, 0, 0.08), (0.78, 2, 0.22), cloth), box((-0.33, 0, 0.3), (0.16, 2, 0.52), cloth)
    return Mesh.join([*cushions, *arms, *frame])


def _walks(stage: Stage, fps: int) -> list[list[Person]]:
    """Everyone in each frame of one loop."""
    walkers = [
        Walker(route.identity, Bearing.random(Chance(f"lobby {route.identity}")), route.at(0))
        for route in _ROUTES
    ]
    ticks, states = round(LOOP_SECONDS / TICK), []
    # Following their routes round twice settles them into a cycle.
    for tick in range(3 * ticks + 1):
        if tick >= 2 * ticks:
            states.append([replace(walker) for walker in walkers])
        pulls = [r.at(tick * TICK) - w.position for r, w in zip(_ROUTES, walkers, strict=True)]
        advance(walkers, [pull * min(1, 1.5 / (np.hypot(*pull) + 1e-9)) for pull in pulls], stage)

    def closed(number: int, tick: int) -> Person:
        """With the little by which the cycle fails to close spread over all of it."""
        first, now, last = (states[at][number] for at in (0, tick, ticks))
        slip = np.angle(np.exp(1j * (first.phase - last.phase)))
        position = now.position + (first.position - last.position) * tick / ticks
        return replace(now, position=position, phase=now.phase + slip * tick / ticks).person()

    frames = [round(frame / fps / TICK) for frame in range(LOOP_SECONDS * fps)]
    return [[closed(number, tick) for number in range(len(walkers))] for tick in frames]
