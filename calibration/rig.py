"""A site's geometry at one moment: its cameras, its floor and its walls."""

from collections.abc import Mapping
from dataclasses import dataclass

import shapely

from calibration.arrays import Bools, Floats
from calibration.camera import Camera


@dataclass(frozen=True, eq=False)
class Rig:
    cameras: Mapping[str, Camera]
    area: shapely.Polygon | shapely.MultiPolygon  # empty while no camera defines one
    walls: tuple[Floats, ...] = ()  # polylines (n, 2) that no camera sees through

    def contains(self, positions: Floats) -> Bools:
        """Whether floor positions (..., 2) lie in the area, its edge included."""
        inside: Bools = shapely.intersects_xy(self.area, positions[..., 0], positions[..., 1])
        return inside
