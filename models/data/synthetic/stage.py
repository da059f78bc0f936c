"""Everything in a scene that stays still: the room, its floor, its light and its props."""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np
import shapely

from calibration.arrays import Bools, Floats, Picture
from calibration.rig import Rig
from models.data.synthetic.chance import Chance
from models.data.synthetic.meshes import Material, Mesh, panel, yaw_matrix
from models.data.synthetic.props import Workshop
from models.data.synthetic.surfaces import PANORAMA_LAYERS, Surfaces

PLAN_SIZE = 384
PLAN_NEUTRAL = 100  # the value in a floor plan that leaves the floor as it is
_BODY_RADIUS = 0.22


@dataclass(frozen=True, eq=False)
class Room:
    """Four walls, of which a camera sees those that it faces from the inside."""

    centre: Floats
    heading: float
    half: Floats  # (2,), along the room's own axes

    @property
    def reach(self) -> float:
        """Half the side of the square that a floor plan covers."""
        return float(self.half.max())

    def to_world(self, local: Floats) -> Floats:
        return local @ yaw_matrix(self.heading)[:2, :2].T + self.centre

    def to_local(self, positions: Floats) -> Floats:
        return (positions - self.centre) @ yaw_matrix(self.heading)[:2, :2]

    def to_plan(self, positions: Floats) -> Floats:
        """Floor positions as pixels of the floor plan."""
        return (self.to_local(positions) / self.reach + 1) * PLAN_SIZE / 2 - 0.5


@dataclass(frozen=True, eq=False)
class Wall:
    material: Material
    layers: int = 1  # how many layers, from the material's, lie side by side
    base_height: float = 0  # of a band along the bottom, in the colour `base`
    base: tuple[float, ...] = (0, 0, 0)


@dataclass(frozen=True, eq=False)
class Floor:
    material: Material
    plan: Picture  # gains for stains, markings and patches of light, over the whole room
    tile: tuple[float, float] = (1, 1)  # metres
    joint_width: float = 0.01
    joint_gain: float = 1
    tile_contrast: float = 0
    gloss: float = 0


@dataclass(frozen=True, eq=False)
class Lighting:
    towards: Floats  # (3,), the unit direction of the main light
    direct: Floats  # (3,), RGB
    ambient: Floats
    shadow: float  # how much of the floor's light a cast shadow takes away
    softness: float  # metres
    contact: float  # the same for the dark patch under people and things

    def shade(self, mesh: Mesh) -> Floats:
        facing = np.maximum(mesh.normals @ self.towards.astype(np.float32), 0)
        gains = np.column_stack([facing, 1 + 0.3 * mesh.normals[:, 2]])
        return mesh.colours * (gains @ np.array([self.direct, self.ambient], np.float32))


@dataclass(frozen=True, eq=False)
class Stage:
    room: Room
    walls: tuple[Wall, ...]  # at -x, +x, -y and +y of the room
    floor: Floor
    lighting: Lighting
    props: Mesh
    obstacles: shapely.Geometry  # where nobody can stand

    def is_free(self, positions: Floats) -> Bools:
        inside = (abs(self.room.to_local(positions)) < self.room.half - _BODY_RADIUS).all(-1)
        free: Bools = inside & ~shapely.intersects_xy(self.obstacles, *positions.T)
        return free


def random_stage(
    chance: Chance, rig: Rig, surfaces: Surfaces, any_prop: Callable[[], Mesh]
) -> Stage:
    bounds = np.reshape(rig.area.bounds, (2, 2))
    heading = chance.angle() if chance.happens(0.7) else 0
    extent = (bounds[1] - bounds[0]) / 2 @ abs(yaw_matrix(heading)[:2, :2])
    margins = np.array([chance.log_uniform(0.4, 7) for _ in "xy"])
    room = Room(bounds.mean(0), heading, extent + margins)
    props = _furniture(chance, rig, room, any_prop)
    partition = Workshop(surfaces, chance).material()
    for wall in rig.walls:
        corners = np.pad(np.asarray(wall, float), ((0, 0), (0, 1)))
        for start, step in zip(corners, np.diff(corners, axis=0), strict=False):
            if step.any():
                props.append(panel(start, step, np.array([0, 0, 3.0]), partition).two_sided())
    walls = tuple(_wall(chance, surfaces) for _ in range(4))
    floor = _floor(chance, room, surfaces)
    return Stage(room, walls, floor, _lighting(chance), Mesh.join(props), footprints(props))


def footprints(props: list[Mesh]) -> shapely.Geometry:
    """The floor that props keep people off. They may stand under what is above their heads."""
    lows = [prop.points[prop.points[:, 2] < 1.8, :2] for prop in props]
    hulls = [cv2.convexHull(low.astype(np.float32))[:, 0] for low in lows]
    shapes = shapely.convex_hull([shapely.multipoints(hull) for hull in hulls] or [shapely.Point()])
    obstacles = shapely.union_all(shapely.buffer(shapes, _BODY_RADIUS, quad_segs=1))
    shapely.prepare(obstacles)
    return obstacles


def _furniture(chance: Chance, rig: Rig, room: Room, any_prop: Callable[[], Mesh]) -> list[Mesh]:
    noise = chance.arrays()
    spots = room.to_world(noise.uniform(-1, 1, (160, 2)) * (room.half - 0.2))
    gaps = shapely.distance(rig.area, shapely.points(spots))
    eyes = np.array([camera.position for camera in rig.cameras.values()])
    clear = (np.linalg.norm(spots[:, None] - eyes[:, :2], axis=-1) + eyes[:, 2] > 4.2).all(1)
    inside = chance.pick({0: 25, 1: 15, 2: 17, 4: 20, 7: 15, 12: 8}) * rig.area.area / 55
    chosen = [
        *spots[clear & (gaps == 0)][: round(inside)],
        *spots[clear & (gaps > 0) & (gaps < 4)][: chance.randint(2, 18)],
    ]
    props, tidy = [], chance.happens(0.6)
    for spot in chosen:
        heading = room.heading + chance.randrange(4) * np.pi / 2 if tidy else chance.angle()
        props.append(any_prop().placed(spot, heading, chance.tint(0.08)))
    return props


def _wall(chance: Chance, surfaces: Surfaces) -> Wall:
    tint = chance.tint(0.06) * chance.uniform(0.7, 1.35)
    base = (
        chance.uniform(0.08, 1.2) * chance.happens(0.35),
        tuple(chance.tint(0.1) * chance.uniform(0.05, 0.7)),
    )
    if chance.happens(0.5):
        layer = chance.choice(surfaces.photos[::PANORAMA_LAYERS])
        return Wall(Material(tint, layer, chance.log_uniform(1.8, 6.5)), PANORAMA_LAYERS, *base)
    if chance.happens(0.65):
        layers = chance.choice([surfaces.shelves, surfaces.facades, surfaces.jumbles])
        return Wall(Material(tint, chance.choice(layers[:-2]), chance.log_uniform(2, 6)), 3, *base)
    layer = chance.choice(surfaces.textures)
    return Wall(surfaces.dyed(layer, tint * 0.65, chance.uniform(1.5, 4)), 1, *base)


def _floor(chance: Chance, room: Room, surfaces: Surfaces) -> Floor:
    layer, repeat = chance.choice(surfaces.textures), chance.log_uniform(1.2, 6)
    kind = chance.pick({"own": 25, "grey": 60, "coloured": 10, "busy": 5})
    if kind == "own":
        material = Material(chance.tint(0.05) * chance.uniform(0.8, 1.6), layer, repeat)
    elif kind == "busy":
        layer = chance.choice(chance.choice([surfaces.photos, surfaces.jumbles]))
        material = surfaces.dyed(layer, chance.tint(0.1) * chance.uniform(0.25, 0.5), 3 * repeat)
    else:
        grey = chance.tint(0.05) * chance.triangular(0.12, 0.8, 0.52)
        colour = grey if kind == "grey" else (grey + chance.vivid()) / 2
        material = surfaces.dyed(layer, colour, repeat)
    tiled, side = chance.happens(0.55), chance.log_uniform(0.2, 1.3)
    return Floor(
        material,
        _plan(chance, PLAN_SIZE / (2 * room.reach)),
        tile=(side, side * chance.pick({1: 7, 2: 2, 6: 1})),
        joint_width=chance.uniform(0.008, 0.03),
        joint_gain=chance.uniform(0.3, 1.3) if tiled else 1,
        tile_contrast=chance.log_uniform(0.02, 0.45) * tiled,
        gloss=chance.uniform(0.1, 0.45) * chance.happens(0.2),
    )


def _plan(chance: Chance, pixels_per_metre: float) -> Picture:
    noise, cells = chance.arrays(), chance.randint(4, 30)
    stains = np.exp(noise.normal(0, chance.uniform(0.02, 0.16), (cells, cells, 1)))
    coarse = np.repeat(stains * PLAN_NEUTRAL, 3, -1).astype(np.uint8)
    plan = np.asarray(cv2.resize(coarse, (PLAN_SIZE, PLAN_SIZE)), np.uint8)
    for _ in range(chance.pick({0: 2, 4: 3, 12: 3, 35: 2})):
        gain = chance.tint(chance.pick({0.03: 3, 0.3: 1})) * chance.log_uniform(0.35, 2.2)
        colour = np.minimum(gain * PLAN_NEUTRAL, 255).tolist()
        x, y = chance.randrange(PLAN_SIZE), chance.randrange(PLAN_SIZE)
        width, height = (int(chance.log_uniform(0.1, 2.5) * pixels_per_metre) + 1 for _ in "xy")
        stroke = max(round(chance.uniform(0.04, 0.15) * pixels_per_metre), 1)
        shape = chance.pick({"mat": 3, "line": 3, "ring": 1, "spot": 3, "shade": 1})
        if shape == "mat":
            cv2.rectangle(plan, (x, y), (x + width, y + height), colour, -1)
        elif shape == "line":
            cv2.rectangle(plan, (x - 9 * width, y), (x, y + 9 * height), colour, stroke)
        elif shape == "ring":
            cv2.circle(plan, (x, y), 2 * width, colour, stroke, cv2.LINE_AA)
        elif shape == "spot":
            axes = width // 4 + 1, height // 4 + 1
            cv2.ellipse(plan, (x, y), axes, chance.uniform(0, 180), 0, 360, colour, -1, cv2.LINE_AA)
        else:
            corners = noise.normal((x, y), 3 * pixels_per_metre, (4, 2)).astype(np.int32)
            cv2.fillPoly(plan, [corners], [colour[1]] * 3, cv2.LINE_AA)
    return plan


def _lighting(chance: Chance) -> Lighting:
    sunny = chance.happens(0.3)
    azimuth, elevation = (
        chance.angle(),
        chance.uniform(0.35, 1.2) if sunny else chance.uniform(0.6, 1.5),
    )
    towards = np.array([np.cos(azimuth), np.sin(azimuth), np.tan(elevation)]) * np.cos(elevation)
    warmth = np.exp(np.array([1, 0, -1]) * chance.uniform(-0.02, 0.1))
    return Lighting(
        towards,
        direct=warmth * (chance.uniform(0.5, 1) if sunny else chance.uniform(0.1, 0.55)),
        ambient=(chance.uniform(0.45, 0.75) if sunny else chance.uniform(0.6, 0.95)) / warmth**0.5,
        shadow=chance.uniform(0.35, 0.75) if sunny else chance.triangular(0, 0.4, 0.05),
        softness=chance.uniform(0.01, 0.04) if sunny else chance.uniform(0.06, 0.25),
        contact=chance.uniform(0.05, 0.5),
    )
