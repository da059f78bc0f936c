"""Every score of a result against the truth."""

from collections.abc import Sequence

from models.data.positions import FramePositions
from models.evaluation.detection import detection_scores
from models.evaluation.identity import tracking_scores
from models.evaluation.pairs import pair_frames


def evaluate(
    result: Sequence[FramePositions], truth: Sequence[FramePositions]
) -> dict[str, float | None]:
    """Scores in percent over the frames that the truth lists. None means undefined."""
    pairs = pair_frames(result, truth)
    return detection_scores(pairs) | tracking_scores(pairs)
