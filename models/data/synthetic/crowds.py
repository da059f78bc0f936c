"""Where people stand in a single moment."""

import numpy as np

from calibration.arrays import Floats
from calibration.coverage import at_height, visible
from calibration.rig import Rig
from models.data.synthetic.chance import Chance
from models.data.synthetic.figures import Person
from models.data.synthetic.poses import Bearing, Stance
from models.data.synthetic.stage import Stage

CLOSEST = 0.45  # metres between two people
MOST_PEOPLE = 250
_STILL: dict[Stance, float] = {"upright": 80, "seated": 11, "bent": 6, "crouched": 3}


def crowd_size(chance: Chance, rig: Rig) -> int:
    low, high = chance.pick({(0, 0): 7, (1, 3): 17, (4, 9): 44, (10, 16): 24, (17, 30): 8})
    return min(round(chance.randint(low, high) * max(rig.area.area / 100, 1)), MOST_PEOPLE // 2)


def random_crowd(
    chance: Chance, rig: Rig, stage: Stage, count: int, identities: int
) -> list[Person]:
    """`count` people in the area, alone and in groups, and a few more round it."""
    margin = chance.pick({1.5: 1, 3: 1, 7: 1})
    spots = floor_spots(chance, rig, stage, margin, round(200 + 25 * count * margin))
    views = sum(visible(camera, at_height(spots, 1), rig.walls) for camera in rig.cameras.values())
    # Nobody is wasted where no camera looks, and few where only one does.
    spots = spots[chance.arrays().random(len(spots)) < np.multiply(views, 0.5)]
    inside = rig.contains(spots)
    onlookers = round(count * chance.triangular(0, 0.6, 0.1) + chance.random()) if count else 0
    names = iter(chance.sample(range(identities), min(count + onlookers, identities)))
    sociable, moving = chance.uniform(0, 0.7), chance.uniform(0.2, 1)
    lounge = chance.happens(0.08)
    people: list[Person] = []

    def add(position: Floats, heading: float, speed: float) -> None:
        others = np.reshape([person.position for person in people], (-1, 2))
        # In real crowds few stand nearer than 0.6 m. More here would teach it to see double.
        room = CLOSEST if chance.happens(0.3) else 0.65
        if np.hypot(*(others - position).T).min(initial=np.inf) < room:
            return
        stance = "upright" if speed else "seated" if lounge else chance.pick(_STILL)
        pose = Bearing.random(chance, stance).pose(chance.angle(), speed)
        velocity = speed * np.array([np.cos(heading), np.sin(heading)])
        people.append(Person(next(names), position, heading, pose, velocity, stance == "seated"))

    for candidates, extra, in_area in (
        (spots[inside], count, True),
        (spots[~inside], onlookers, False),
    ):
        wanted = min(len(people) + extra, MOST_PEOPLE)
        for spot in candidates:
            if len(people) >= wanted:
                break
            heading = chance.angle()
            speed = chance.triangular(0.2, 2, 1.2) * chance.happens(moving)
            add(spot, heading, speed)
            while len(people) < wanted and chance.happens(sociable):
                side = chance.angle()
                spot = spot + chance.triangular(CLOSEST, 1.3, 0.7) * np.array(
                    [np.cos(side), np.sin(side)]
                )
                if not (stage.is_free(spot[None])[0] and rig.contains(spot) == in_area):
                    break
                add(spot, (heading if speed else side + np.pi) + chance.gauss(0, 0.25), speed)
    return people


def floor_spots(chance: Chance, rig: Rig, stage: Stage, margin: float, tries: int) -> Floats:
    """Random places to stand in the area and `margin` metres round it, clear of the cameras."""
    bounds = np.reshape(rig.area.bounds, (2, 2)) + np.array([[-margin], [margin]])
    spots = chance.arrays().uniform(bounds[0], bounds[1], (tries, 2))
    for camera in rig.cameras.values():
        spots = spots[np.linalg.norm(at_height(spots, 1.6) - camera.position, axis=1) > 0.9]
    return spots[stage.is_free(spots)]
