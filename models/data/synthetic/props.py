"""Furniture and street clutter. Each stands at the origin and faces along x."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from models.data.synthetic.chance import Chance
from models.data.synthetic.looks import TOPS
from models.data.synthetic.meshes import Material, Mesh, box, loft, lump, rod
from models.data.synthetic.surfaces import Surfaces

SEAT_HEIGHT = 0.45
_CORNERS = ((-1, -1), (-1, 1), (1, -1), (1, 1))


@dataclass(frozen=True)
class Workshop:
    surfaces: Surfaces
    chance: Chance

    def any_prop(self) -> Mesh:
        kinds: dict[Callable[[], Mesh], float] = {
            **{self.seat: 3, self.table: 2, self.counter: 1.5, self.shelf: 1.5, self.pillar: 0.8},
            **{self.pole: 2, self.bin: 2.5, self.plant: 2.5, self.tripod: 1.2, self.sign: 1.5},
            **{self.stack: 3, self.railing: 1.2, self.bicycle: 0.8, self.rack: 0.7, self.litter: 2},
            **{self.parasol: 0.3, self.car: 0.4},
        }
        return self.chance.pick(kinds)()

    def material(self, busy: float = 0.15) -> Material:
        """Paint or cloth in the colours that people wear or, with probability `busy`, a picture."""
        chance, surfaces = self.chance, self.surfaces
        if chance.happens(busy):
            layers = chance.choice([surfaces.photos, surfaces.jumbles, surfaces.facades])
            return Material(chance.tint(0.1), chance.choice(layers), chance.log_uniform(1, 4))
        layer = chance.choice(surfaces.textures)
        return surfaces.dyed(layer, chance.colour(TOPS, vivid=0.2), chance.log_uniform(0.7, 4))

    def seat(self) -> Mesh:
        between, cover = self.chance.uniform, self.material(0)
        width = between(0.9, 1.8) if self.chance.happens(0.3) else between(0.4, 0.6)
        thickness = SEAT_HEIGHT if self.chance.happens(0.3) else 0.05
        parts = [box((0, 0, SEAT_HEIGHT - thickness), (0.45, width, thickness), cover)]
        parts += self._legs(0.42, width, SEAT_HEIGHT - 0.02)
        if self.chance.happens(0.75):
            back = (between(0.03, 0.12), width, between(0.25, 0.6))
            parts.append(box((-0.25, 0, between(0.42, 0.58)), back, cover))
        return Mesh.join(parts)

    def table(self) -> Mesh:
        between = self.chance.uniform
        depth, width, height = between(0.5, 1), between(0.6, 2), between(0.65, 1.05)
        top = box((0, 0, height), (depth, width, 0.04), self.material())
        things = self._things(width, height + 0.04)
        return Mesh.join([top, *self._legs(depth, width, height), *things])

    def counter(self) -> Mesh:
        between = self.chance.uniform
        depth, width, height = between(0.3, 0.9), between(0.8, 3), between(0.5, 1.15)
        body = box((0, 0, 0), (depth, width, height), self.material(0.35))
        top = box((0, 0, height), (depth + 0.06, width + 0.06, 0.04), self.material(0.3))
        return Mesh.join([body, top, *self._things(width, height + 0.04)])

    def shelf(self) -> Mesh:
        between = self.chance.uniform
        layer = self.chance.choice(self.surfaces.shelves)
        goods = Material(self.chance.tint(0.1), layer, between(1.3, 2.4))
        return box((0, 0, 0), (between(0.4, 0.9), between(0.6, 3.2), between(1, 2)), goods)

    def pillar(self) -> Mesh:
        radius, height = self.chance.uniform(0.12, 0.35), self.chance.uniform(2.4, 4)
        if self.chance.happens(0.5):
            return box((0, 0, 0), (2 * radius, 2 * radius, height), self.material())
        return loft([(0, 0, z, radius, radius) for z in np.linspace(0, height, 5)], self.material())

    def pole(self) -> Mesh:
        between, paint = self.chance.uniform, self.material(0)
        height, radius = self.chance.log_uniform(0.8, 4), between(0.025, 0.09)
        head = lump(
            (0, 0, height),
            (between(0.05, 0.2), between(0.05, 0.3), between(0.08, 0.3)),
            self.material(),
        )
        foot = lump((0, 0, 0.1), (2.2 * radius, 2.2 * radius, 0.1), paint)
        return Mesh.join([rod((0, 0, 0), (0, 0, height), radius, paint), head, foot])

    def bin(self) -> Mesh:
        """Anything round: a bin, a bollard, a cone or a hydrant."""
        height, radius = self.chance.uniform(0.5, 1.4), self.chance.uniform(0.1, 0.33)
        radii = [radius * self.chance.uniform(0.6, 1.15) for _ in range(4)]
        rings = [(0, 0, height * i / 3, r, r) for i, r in enumerate(radii)]
        lid = lump(
            (0, 0, height), (radii[-1], radii[-1], self.chance.uniform(0.02, 0.15)), self.material()
        )
        return Mesh.join([loft(rings, self.material()), lid])

    def plant(self) -> Mesh:
        between, noise = self.chance.uniform, self.chance.arrays()
        height, spread, count = self.chance.log_uniform(0.8, 3.5), between(0.12, 0.25), 140
        pot = loft(
            [(0, 0, 0, 0.14, 0.14), (0, 0, 0.4, 0.22, 0.22), (0, 0, 0.4, 0, 0)], self.material()
        )
        trunk = rod(
            (0, 0, 0), (0, 0, 0.7 * height), 0.025 * height, Material(np.array([0.2, 0.15, 0.1]))
        )
        radii = height * np.array([spread, spread, between(0.2, 0.35)])
        leaves = noise.normal(0, 0.5, (count, 1, 3)) * radii + (0, 0, 0.68 * height)
        points = (leaves + noise.normal(0, 0.04 * height, (count, 3, 3))).reshape(-1, 3)
        green = np.array([between(0.12, 0.35), between(0.22, 0.42), between(0.08, 0.2)])
        colours = green * noise.uniform(0.4, 1.5, (len(points), 1))
        corners = np.arange(len(points)).reshape(-1, 3)
        crown = Mesh(points, noise.normal(0, 0.5, points.shape), colours, 0 * points, corners)
        return Mesh.join([pot, trunk, crown.two_sided()])

    def tripod(self) -> Mesh:
        paint, height = self.material(0), self.chance.uniform(1.1, 1.9)
        spread, hub = (
            self.chance.uniform(0.25, 0.5),
            (0, 0, height * self.chance.uniform(0.5, 0.95)),
        )
        legs = [
            rod((spread * np.cos(a), spread * np.sin(a), 0), hub, 0.022, paint)
            for a in (0, 2.1, 4.2)
        ]
        head = lump((0, 0, height), 0.11 * self.chance.tint(0.35), self.material(), boxy=True)
        return Mesh.join([*legs, rod(hub, (0, 0, height), 0.025, paint), head])

    def sign(self) -> Mesh:
        between = self.chance.uniform
        width, bottom, top = between(0.35, 1), between(0.05, 1.1), between(1.3, 2.1)
        board = box((0, 0, bottom), (between(0.03, 0.3), width, top - bottom), self.material(0.6))
        return Mesh.join([board, *self._legs(0.05, width * between(0.1, 1), bottom)])

    def stack(self) -> Mesh:
        """Boxes, sacks or luggage, piled up to about a person's size."""
        between, parts, level = self.chance.uniform, [], 0.0
        for _ in range(self.chance.randint(1, 3)):
            size = np.array([between(0.2, 0.6), between(0.25, 0.7), between(0.3, 0.8)])
            x, y = between(-0.08, 0.08), between(-0.08, 0.08)
            if self.chance.happens(0.5):
                parts.append(box((x, y, level), size, self.material()))
            else:
                parts.append(lump((x, y, level + size[2] / 2), size / 2, self.material(), True))
            level += size[2] * 0.95
        return Mesh.join(parts)

    def railing(self) -> Mesh:
        between, paint = self.chance.uniform, self.material(0)
        half, height = between(0.7, 2), between(0.8, 1.2)
        posts = np.linspace(-half, half, self.chance.randint(2, 14))
        parts = [rod((0, y, 0), (0, y, height), 0.02, paint) for y in posts]
        rails = np.linspace(height, 0.15, self.chance.randint(1, 3))
        return Mesh.join(parts + [box((0, 0, z), (0.04, 2 * half, 0.05), paint) for z in rails])

    def bicycle(self) -> Mesh:
        frame, tyre = self.material(0), Material(np.full(3, 0.08))
        parts = [
            lump((0, -0.25, 0.95), (0.08, 0.14, 0.04), tyre),
            box((0, 0.4, 1), (0.55, 0.03, 0.03), tyre),
        ]
        for low, high in [(-0.55, -0.25), (0, -0.25), (0, 0.4), (0.55, 0.4)]:
            parts.append(rod((0, low, 0.33), (0, high, 0.95), 0.025, frame))
        angles = np.linspace(0, 2 * np.pi, 11)
        rim = 0.33 * np.column_stack([0 * angles, np.sin(angles), 1 - np.cos(angles)])
        wheel = Mesh.join([rod(a, b, 0.03, tyre) for a, b in pairwise(rim)])
        return Mesh.join([*parts, wheel.placed((0, -0.55)), wheel.placed((0, 0.55))])

    def rack(self) -> Mesh:
        """Clothes on a rail or a stand."""
        count, top = self.chance.randint(1, 7), self.chance.uniform(1.3, 1.7)
        parts = self._legs(0.05, 0.16 * count, top)
        for y in (np.arange(count) - (count - 1) / 2) * 0.16:
            half = self.chance.uniform(0.3, 0.55)
            parts.append(lump((0, y, top - half), (0.24, 0.1, half), self.material(), True))
        return Mesh.join(parts)

    def litter(self) -> Mesh:
        radii = 0.17 * self.chance.tint(0.4)
        return lump((0, 0, radii[2]), radii, self.material(), self.chance.happens(0.5))

    def parasol(self) -> Mesh:
        radius = self.chance.uniform(0.7, 1.3)
        canopy = loft([(0, 0, 2.1, radius, radius), (0, 0, 2.5, 0, 0)], self.material())
        return Mesh.join([canopy.two_sided(), rod((0, 0, 0), (0, 0, 2.4), 0.03, self.material(0))])

    def car(self) -> Mesh:
        paint, dark = self.material(0), Material(np.full(3, 0.09))
        body = (
            box((0, 0, 0.25), (1.7, 4, 0.65), paint),
            box((0, -0.2, 1.35), (1.45, 2, 0.06), paint),
        )
        wheels = [lump((0.8 * x, 1.3 * y, 0.32), (0.12, 0.33, 0.33), dark) for x, y in _CORNERS]
        return Mesh.join([*body, box((0, -0.2, 0.9), (1.5, 2.2, 0.45), dark), *wheels])

    def _legs(self, depth: float, width: float, height: float) -> list[Mesh]:
        leg = rod((0, 0, 0), (0, 0, height), self.chance.uniform(0.015, 0.04), self.material(0))
        return [leg.placed((0.45 * depth * x, 0.45 * width * y)) for x, y in _CORNERS]

    def _things(self, width: float, level: float) -> list[Mesh]:
        return [
            box(
                (0, width * self.chance.uniform(-0.4, 0.4), level),
                0.24 * self.chance.tint(0.45),
                self.material(0.3),
            )
            for _ in range(self.chance.randint(0, 3))
        ]
