"""Places on the floor that explain the teacher's boxes in all views at once."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial import KDTree

from calibration.arrays import Floats, Ints
from calibration.camera import Camera
from calibration.coverage import person_pixels
from calibration.outlines import in_view, person_boxes
from calibration.rig import Rig
from models.detections import Detections
from models.detector.grid import Grid
from models.training.adaptation.teacher import Boxes

_SPACING = 0.1  # metres
_MARGIN = 1.5  # metres; people just outside the area must be able to claim their own boxes
_HEIGHTS = 1.55, 1.7, 1.85
# How far a box's middle, top and bottom may be off, as shares of the person's height.
_SPREADS = np.array([0.115, 0.09, 0.1], np.float32)
_HIDDEN_FEET = 1.5  # the most that a box is faulted for ending too high
_NEAREST = 0.35  # metres between two people
_LEAST_SUPPORT = 0.3
_HINT_WEIGHT = 0.8
_HINT_SPREAD = 0.25  # metres


@dataclass(frozen=True, eq=False)
class Places:
    positions: Floats
    support: Floats  # each view adds up to 1, by how well one of its boxes fits


class Triangulation:
    """`rig` holds the cameras of the pictures that the teacher sees."""

    def __init__(self, rig: Rig) -> None:
        floor = replace(rig, area=rig.area.buffer(_MARGIN))
        spots = Grid.over(floor.area, _SPACING).centres()
        self._spots = spots[floor.contains(spots)]
        self._tree = KDTree(self._spots)
        # A figure is a person of one of the heights on one of the spots.
        positions = np.repeat(self._spots, len(_HEIGHTS), 0)
        heights = np.tile(_HEIGHTS, len(self._spots))
        self._views = {
            name: _View(camera, positions, heights, rig) for name, camera in rig.cameras.items()
        }

    def places(self, boxes: Mapping[str, Boxes], hints: Detections) -> Places:
        """Take the best place, remove the boxes that it explains, and repeat.

        With few views, wrong pairs of boxes meet as well as right ones. `hints` break such ties.
        """
        views = [
            (self._views[name].figures, self._views[name].fits(b)) for name, b in boxes.items()
        ]
        support = np.zeros(len(self._spots) * len(_HEIGHTS))
        for figures, fits in views:
            support[figures] += fits.max(0, initial=0)
        bonus = np.repeat(self._bonus(hints), len(_HEIGHTS))

        positions, supports = [], []
        while support.max() >= _LEAST_SUPPORT:
            best = np.argmax(np.where(support >= _LEAST_SUPPORT, support + bonus, 0))
            positions.append(self._spots[best // len(_HEIGHTS)])
            supports.append(support[best])
            for figures, fits in views:
                _claim_box(best, figures, fits, support)
            taken = self._tree.query_ball_point(positions[-1], _NEAREST)
            support.reshape(-1, len(_HEIGHTS))[taken] = -np.inf
        return Places(np.reshape(positions, (-1, 2)), np.array(supports))

    def _bonus(self, hints: Detections) -> Floats:
        bonus = np.zeros(len(self._spots))
        for position, score in zip(hints.positions, hints.scores, strict=True):
            near = self._tree.query_ball_point(position, 3 * _HINT_SPREAD)
            gaps = np.linalg.norm(self._spots[near] - position, axis=1) / _HINT_SPREAD
            bonus[near] = np.maximum(bonus[near], _HINT_WEIGHT * score * np.exp(-(gaps**2) / 2))
        return bonus


class _View:
    def __init__(self, camera: Camera, positions: Floats, heights: Floats, rig: Rig) -> None:
        self.figures: Ints = np.flatnonzero(in_view(camera, positions, heights, rig.walls))
        positions, heights = positions[self.figures], heights[self.figures]
        self._marks = _marks(person_boxes(camera, positions, heights))
        self._scales = person_pixels(camera, positions).astype(np.float32)

    def fits(self, boxes: Boxes) -> Floats:
        """(boxes, figures), from 0 to the box's score."""
        errors = _marks(boxes.corners)[..., None] - self._marks[:, None]
        middle, top, bottom = errors / self._scales / _SPREADS[:, None, None]
        low_end = np.where(bottom < 0, np.minimum(bottom**2, _HIDDEN_FEET - bottom / 4), bottom**2)
        cost = np.minimum(middle**2 + top**2 + low_end, 50)
        fits: Floats = boxes.scores[:, None] * np.exp(-cost / 2)
        return fits


def _marks(corners: Floats) -> Floats:
    """(3, boxes): middle, top and bottom. Width is left out, since arms and strides change it."""
    left, top, right, bottom = corners.astype(np.float32).T
    return np.stack([(left + right) / 2, top, bottom])


def _claim_box(figure: np.intp, figures: Ints, fits: Floats, support: Floats) -> None:
    """Give `figure` its box in one view, and take that box's support from all the others."""
    column = np.searchsorted(figures, figure)
    if figure not in figures[column : column + 1] or fits[:, column].max(initial=0) < 0.05:
        return
    box = fits[:, column].argmax()
    rivals = np.flatnonzero(fits[box] > 0.01)
    before = fits[:, rivals].max(0)
    fits[box] = 0
    support[figures[rivals]] += fits[:, rivals].max(0) - before
