"""A site's own labelled frames, varied into an endless supply of samples."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import cv2
import numpy as np
import shapely

from calibration.arrays import Floats, Ints, Picture
from calibration.camera import Camera
from calibration.coverage import PERSON_HEIGHT
from calibration.rig import Rig
from models.data.sample import UNKNOWN_IDENTITY, Sample
from models.data.variations import relit, turned
from models.detector.settings import DetectorSettings
from models.detector.views import points_in_view, view_of

_WINDOW = 12.0  # metres; a step costs the same on a floor of any size
_ZOOM = 0.8, 1.2
_DROPPED_VIEWS = 0.15


@dataclass(frozen=True, eq=False)
class LabelledFrame:
    pictures: dict[str, Picture]  # whole, at the sizes that `plan_views` gives
    positions: Floats
    ids: Ints | None = None
    unsure: Floats = field(default_factory=lambda: np.empty((0, 2)))


class Footage:
    def __init__(
        self, rig: Rig, frames: Sequence[LabelledFrame], settings: DetectorSettings
    ) -> None:
        self._rig, self._frames, self._settings = rig, frames, settings
        self._ids = np.unique([i for frame in frames if frame.ids is not None for i in frame.ids])
        self._seen_floor = np.concatenate(list(points_in_view(rig, settings).values()))[:, :2]
        self._seen_floor = self._seen_floor[rig.contains(self._seen_floor)]
        self.identity_count = len(self._ids)

    def sample(self, seed: int) -> Sample:
        rng = np.random.default_rng(seed)
        points: dict[str, Floats] = {}
        while not points:
            frame = self._frames[int(rng.integers(len(self._frames)))]
            cameras = {
                name: self._rig.cameras[name].resized((picture.shape[1], picture.shape[0]))
                for name, picture in frame.pictures.items()
                if rng.random() > _DROPPED_VIEWS
            }
            rig = Rig(cameras, self._window(rng), self._rig.walls)
            points = points_in_view(rig, self._settings)

        views, pictures = {}, {}
        for name, seen in points.items():
            views[name] = _jolted(view_of(cameras[name], seen, rng.uniform(*_ZOOM)).camera, rng)
            pictures[name] = relit(_rewarped(frame.pictures[name], cameras[name], views[name]), rng)
        count = len(frame.positions)
        unknown = np.full(count, UNKNOWN_IDENTITY)
        sample = Sample(
            replace(rig, cameras=views),
            pictures,
            frame.positions,
            np.full(count, PERSON_HEIGHT),
            unknown if frame.ids is None else np.searchsorted(self._ids, frame.ids),
            unsure=frame.unsure,
        )
        return turned(sample, rng)

    def _window(self, rng: np.random.Generator) -> shapely.Polygon | shapely.MultiPolygon:
        """A part of the area, trimmed a little so that the grid falls differently each time."""
        low, high = np.reshape(self._rig.area.bounds, (2, 2))
        corner = np.clip(rng.choice(self._seen_floor) - _WINDOW / 2, None, high - _WINDOW)
        corner = np.maximum(corner, low) + rng.uniform(0, self._settings.cell, 2)
        return self._rig.area.intersection(shapely.box(*corner, *(corner + _WINDOW)))


def _jolted(camera: Camera, rng: np.random.Generator) -> Camera:
    """The camera of the same picture shifted, tilted a little and perhaps mirrored."""
    centre = (np.array(camera.image_size) - 1) / 2
    affine = np.asarray(cv2.getRotationMatrix2D(centre.tolist(), rng.normal(0, 2), 1), float)
    affine[:, 2] += rng.uniform(-8, 8, 2)
    if rng.random() < 0.5:
        affine[0] = [0, 0, 2 * centre[0]] - affine[0]
    return camera.warped(affine, camera.image_size)


def _rewarped(picture: Picture, taken_by: Camera, wanted: Camera) -> Picture:
    affine = (wanted.matrix @ np.linalg.inv(taken_by.matrix))[:2]
    warped = cv2.warpAffine(picture, affine, wanted.image_size, borderMode=cv2.BORDER_REPLICATE)
    return np.asarray(warped, np.uint8)
