"""Whether an adapted model may replace the old one."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist

from calibration.rig import Rig
from models.detections import Detections
from models.training.adaptation.labels import SAME_PERSON, Labeller
from models.training.adaptation.teacher import Boxes
from models.training.validation import Outcome, scores_at

# Points of MODA. The first is within the held-out frames' noise; the second is what a model may
# give up on other rigs to be better on its own.
SITE_TOLERANCE = 0.5
SYNTHETIC_TOLERANCE = 8.0


@dataclass(frozen=True)
class Verdict:
    training_frames: int
    held_out_frames: int
    held_out_moda: tuple[float, float]  # before and after, against model-made labels
    synthetic_moda: tuple[float, float]

    @property
    def accepted(self) -> bool:
        return (
            self.held_out_moda[1] >= self.held_out_moda[0] - SITE_TOLERANCE
            and self.synthetic_moda[1] >= self.synthetic_moda[0] - SYNTHETIC_TOLERANCE
        )


def held_out_moda(
    rig: Rig,
    labeller: Labeller,
    boxes: Sequence[Mapping[str, Boxes]],
    found: tuple[Sequence[Detections], Sequence[Detections]],
    thresholds: tuple[float, float],
) -> tuple[float, float]:
    """Each model's MODA on labels to which both contribute: one's own labels would flatter it."""
    labels = [
        labeller.label(seen, _joined(*pair)) for seen, *pair in zip(boxes, *found, strict=True)
    ]

    def moda(frames: Sequence[Detections], threshold: float) -> float:
        pairs = zip(frames, labels, strict=True)
        outcomes = [Outcome.within(rig, one, true.positions, true.unsure) for one, true in pairs]
        return scores_at(outcomes, threshold)["moda"] or 0.0

    return moda(found[0], thresholds[0]), moda(found[1], thresholds[1])


def _joined(first: Detections, second: Detections) -> Detections:
    scores = np.concatenate([first.scores, second.scores])
    positions = np.vstack([first.positions, second.positions])
    # Of two finds of one person only the stronger stays, or the other would claim a second place.
    same = cdist(first.positions, second.positions) < SAME_PERSON
    stronger = first.scores[:, None] >= second.scores
    beaten = np.append((same & ~stronger).any(1), (same & stronger).any(0))
    return Detections(positions, scores, np.empty((len(scores), 0)))[~beaten]
