"""What the tracker hands on."""

from dataclasses import dataclass

import numpy as np

from calibration.arrays import Bools, Floats, Ints


@dataclass(frozen=True, eq=False)
class Tracks:
    """The confirmed tracks of one step, as parallel arrays."""

    ids: Ints  # (n,)
    positions: Floats  # (n, 2), metres
    velocities: Floats  # (n, 2), metres a second
    scores: Floats  # (n,), of each track's latest detection
    observed: Bools  # (n,); False where the position is a prediction
    ended: Ints  # (m,), IDs that ended in this step and never come back

    @classmethod
    def empty(cls) -> "Tracks":
        no_ids, no_points = np.empty(0, np.int64), np.empty((0, 2))
        return cls(no_ids, no_points, no_points, np.empty(0), np.empty(0, bool), no_ids)

    def __len__(self) -> int:
        return len(self.ids)

    def __getitem__(self, chosen: Bools | Ints) -> "Tracks":
        """Some of the tracks. `ended` is kept whole."""
        return Tracks(
            self.ids[chosen],
            self.positions[chosen],
            self.velocities[chosen],
            self.scores[chosen],
            self.observed[chosen],
            self.ended,
        )
