"""Pictures in, people out: a model, a back end and a rig put together."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.spatial import KDTree

from calibration.arrays import Picture
from calibration.rig import Rig
from models.detections import Detections
from models.detector.grid import Grid
from models.detector.settings import DetectorSettings
from models.detector.tables import build_tables
from models.detector.views import plan_views
from models.runtime.backend import Backend
from models.runtime.choice import choose_backend
from models.runtime.folder import ModelFolder
from models.runtime.graphs import Peaks

_NEAREST_NEIGHBOUR = 0.25  # metres; two peaks closer than this are one person


@dataclass(frozen=True)
class Detector:
    settings: DetectorSettings
    backend: Backend
    backend_name: str

    @classmethod
    def open(
        cls, model: Path | None, backend: str = "auto", cache: Path | None = None
    ) -> "Detector":
        """`model` is a model folder, or None for the packaged one; `cache` holds engines."""
        folder = ModelFolder.open(model)
        name, chosen = choose_backend(folder, backend, cache)
        return cls(folder.settings, chosen, name)

    @property
    def threshold(self) -> float:
        return self.settings.threshold

    def for_rig(self, rig: Rig) -> "RigDetector":
        """Builds the rig's tables, which is slow: call it off the hot path."""
        return RigDetector(self, rig)


class RigDetector:
    def __init__(self, detector: Detector, rig: Rig) -> None:
        self.rig = rig
        self._views = plan_views(rig, detector.settings)
        self._weakest = detector.threshold / 2
        self.picture_sizes = {name: view.picture_size for name, view in self._views.items()}
        if self._views:
            cameras = {name: view.camera for name, view in self._views.items()}
            tables = build_tables(cameras, rig, detector.settings)
            self._grid, self._run = tables.grid, detector.backend.load(tables)

    def detect(self, pictures: Mapping[str, Picture]) -> Detections:
        """The people in whole pictures of `picture_sizes`, from any of the cameras.

        For the tracker's sake this includes candidates down to half the threshold, and people in
        the margin round the area.
        """
        crops = [
            np.ascontiguousarray(view.crop(pictures[name])) if name in pictures else None
            for name, view in self._views.items()
        ]
        if all(crop is None for crop in crops):
            return Detections.empty()
        return decode(self._run(crops), self._grid, self._weakest)


def decode(peaks: Peaks, grid: Grid, weakest: float) -> Detections:
    """The peaks that score at least `weakest`, in metres, best first."""
    chosen = np.flatnonzero(peaks.scores >= weakest)
    chosen = chosen[np.argsort(-peaks.scores[chosen], kind="stable")]
    cells = np.stack(np.unravel_index(peaks.peak_cells[chosen], grid.shape)[::-1], 1)
    positions = grid.to_metres(cells + 0.5 + peaks.offsets[chosen])
    kept = np.ones(len(chosen), bool)
    kept[KDTree(positions).query_pairs(_NEAREST_NEIGHBOUR, output_type="ndarray")[:, 1]] = False
    return Detections(positions, peaks.scores[chosen], peaks.embeddings[chosen])[kept]
