"""Where a standing person shows in a picture, as a box: left, top, right, bottom."""

from collections.abc import Sequence

import numpy as np

from calibration.arrays import Bools, Floats
from calibration.camera import Camera
from calibration.coverage import at_height, visible

_BODY = 0.22 * np.array([[1, 0], [0, 1], [-1, 0], [0, -1]])  # metres


def person_boxes(
    camera: Camera, positions: Floats, heights: Floats, walls: Sequence[Floats]
) -> tuple[Floats, Bools]:
    """Each person's box, cut to the picture, and who is in view."""
    ring = positions[:, None] + _BODY
    outline = np.concatenate([at_height(ring, 0), at_height(ring, heights[:, None])], 1)
    pixels, valid = camera.project(outline)
    pixels = np.clip(pixels + 0.5, 0, np.array(camera.image_size) - 1e-3)
    in_view = np.asarray(valid.all(1) & visible(camera, outline, walls).any(1))
    return np.concatenate([pixels.min(1), pixels.max(1)], 1), in_view


def areas(boxes: Floats) -> Floats:
    return (boxes[:, 2:] - boxes[:, :2]).prod(1)


def shared_areas(first: Floats, second: Floats) -> Floats:
    """(first, second): the area that each pair of boxes has in common."""
    low = np.maximum(first[:, None, :2], second[:, :2])
    return np.maximum(np.minimum(first[:, None, 2:], second[:, 2:]) - low, 0).prod(2)
