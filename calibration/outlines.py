"""Where a standing person shows in a picture, as a box: left, top, right, bottom."""

from collections.abc import Sequence

import numpy as np

from calibration.arrays import Bools, Floats
from calibration.camera import Camera
from calibration.coverage import at_height, visible

_BODY = 0.22 * np.array([[1, 0], [0, 1], [-1, 0], [0, -1]])  # metres


def person_boxes(camera: Camera, positions: Floats, heights: Floats | float) -> Floats:
    """(n, 4), cut to the picture."""
    pixels = camera.project(_outline(positions, heights))[0]
    pixels = np.clip(pixels + 0.5, 0, np.array(camera.image_size) - 1e-3)
    return np.concatenate([pixels.min(1), pixels.max(1)], 1)


def in_view(camera: Camera, positions: Floats, heights: Floats, walls: Sequence[Floats]) -> Bools:
    """Whether some of each person shows, and the lens model holds for all of them."""
    outline = _outline(positions, heights)
    return np.asarray(camera.project(outline)[1].all(1) & visible(camera, outline, walls).any(1))


def _outline(positions: Floats, heights: Floats | float) -> Floats:
    ring = positions[:, None] + _BODY
    return np.concatenate([at_height(ring, 0), at_height(ring, np.reshape(heights, (-1, 1)))], 1)


def areas(boxes: Floats) -> Floats:
    return (boxes[:, 2:] - boxes[:, :2]).prod(1)


def shared_areas(first: Floats, second: Floats) -> Floats:
    """(first, second): the area that each pair of boxes has in common."""
    left, top, right, bottom = first.T[..., None]
    width = np.minimum(right, second[:, 2]) - np.maximum(left, second[:, 0])
    height = np.minimum(bottom, second[:, 3]) - np.maximum(top, second[:, 1])
    return width.clip(0) * height.clip(0)


def overlaps(boxes: Floats) -> Floats:
    """(n, n): intersection over union."""
    shared, own = shared_areas(boxes, boxes), areas(boxes)
    return shared / np.maximum(own[:, None] + own - shared, 1e-6)
