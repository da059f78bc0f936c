"""Who is in which zone."""

from collections.abc import Mapping

import numpy as np
import shapely

from calibration.arrays import Floats


def zones_at(positions: Floats, zones: Mapping[str, shapely.Polygon]) -> list[list[str]]:
    """For each floor position (n, 2), the zones that hold it, their edges included."""
    names: list[list[str]] = [[] for _ in range(len(positions))]
    for name, zone in zones.items():
        for index in np.flatnonzero(shapely.intersects_xy(zone, *positions.T)):
            names[index].append(name)
    return names
