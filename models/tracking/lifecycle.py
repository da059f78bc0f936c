"""When a track is confirmed, published, lost and ended, however detections are matched to it."""

from collections.abc import Iterator

import numpy as np

from calibration.arrays import Bools, Floats, Ints
from models.tracking.columns import Columns
from models.tracking.settings import TrackerSettings

NO_ID = -1


class Lifecycle(Columns):
    def __init__(self, settings: TrackerSettings, ids: Iterator[int]) -> None:
        self._settings = settings
        self._new_ids = ids
        self.ids: Ints = np.empty(0, np.int64)
        self.scores: Floats = np.empty(0)
        self.observed: Bools = np.empty(0, bool)  # in the latest step
        self.age: Floats = np.empty(0)  # seconds since the first detection
        self.unseen: Floats = np.empty(0)  # seconds since the last one
        self._doubted: Floats = np.empty(0)  # seconds since the last convincing one
        self._support: Floats = np.empty(0)  # seconds convincingly seen, less seconds missed

    @property
    def confirmed(self) -> Bools:
        return self.ids != NO_ID

    @property
    def ready(self) -> Bools:
        """Tentative tracks that have earned an ID."""
        earned = self._support >= self._settings.confirm_after
        return ~self.confirmed & earned & (self._doubted == 0)

    @property
    def lost(self) -> Bools:
        """Tracks missed for so long that whoever turns up near them may be somebody else."""
        return ~self.observed & (self.unseen > self._settings.lost_after)

    @property
    def published(self) -> Bools:
        # A prediction is not trusted for longer than half the time that its track was followed.
        horizon = np.minimum(self._settings.predict_for, (self.age - self.unseen) / 2)
        fresh = (self.unseen <= horizon) & (self._doubted <= self._settings.weak_for)
        return self.confirmed & fresh

    @property
    def expired(self) -> Bools:
        unfounded = (self._support < 0) | (
            ~self.observed & (self._doubted > self._settings.lost_after)
        )
        return (self.unseen > self._settings.keep_for) | (~self.confirmed & unfounded)

    def start(self, scores: Floats) -> None:
        self._append(len(scores), ids=NO_ID, scores=scores, observed=True)

    def advance(self, elapsed: float) -> None:
        self.age += elapsed
        self.unseen += elapsed
        self._doubted += elapsed

    def observe(self, rows: Ints, scores: Floats, conviction: Floats, elapsed: float) -> None:
        """Takes in this step's matches. Any match keeps a track; convincing ones confirm it."""
        self.observed[:] = False
        self.observed[rows] = True
        self.scores[rows] = scores
        self.unseen[rows] = 0
        self._doubted[rows[conviction > 0]] = 0
        self._support[rows] += conviction * elapsed
        self._support[~self.observed] -= elapsed

    def confirm(self, rows: Ints) -> None:
        self.ids[rows] = [next(self._new_ids) for _ in rows]

    def inherit(self, heirs: Ints, rows: Ints) -> None:
        """Moves hidden tracks' IDs to the tentative tracks that continue them."""
        self.ids[heirs], self.age[heirs] = self.ids[rows], self.age[rows]
        self.ids[rows], self.unseen[rows] = NO_ID, np.inf
