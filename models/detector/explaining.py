"""Explaining away: a peak loses score where a stronger one accounts for what the cameras see.

A ghost stands where the lines of sight to real people cross, and a double stands on one of them.
Both look like a person in every view. That those pixels are taken shows only in the pictures,
where the rival may be metres away on the floor and so beyond the decoder's reach.
"""

from collections.abc import Iterable, Sequence

import numpy as np

from calibration.arrays import Floats
from calibration.camera import Camera
from calibration.coverage import PERSON_HEIGHT, at_height, visible
from calibration.outlines import overlaps, person_boxes

# Log odds, from a logistic fit on synthetic validation scenes.
UNRIVALLED = 1.2
_FULLY_EXPLAINED = -5.5


def explaining_away(
    cameras: Iterable[Camera], walls: Sequence[Floats], positions: Floats, scores: Floats
) -> Floats:
    """What to add to each peak's log odds."""
    explained, views = np.zeros((2, len(scores)))
    waists = at_height(positions, PERSON_HEIGHT / 2)
    for camera in cameras:
        seen = np.flatnonzero(visible(camera, waists, walls))
        boxes = person_boxes(camera, positions[seen], PERSON_HEIGHT)
        stronger = scores[seen] * (scores[seen] > scores[seen, None])
        explained[seen] += (overlaps(boxes) ** 2 * stronger).max(1, initial=0)
        views[seen] += 1
    return UNRIVALLED + _FULLY_EXPLAINED * explained / np.maximum(views, 1)
