"""Which of a camera's frames stands for an instant. Recorded and live sets share this rule."""

from bisect import bisect_left
from collections.abc import Sequence

MAX_SKEW = 0.25  # seconds; still pairs unsynchronised cameras at 2 fps
MAX_OVERHANG = 0.1  # seconds before a camera's first frame or after its last: 15 cm of a walk


def nearest(times: Sequence[float], instant: float) -> int | None:
    """The index into ascending `times` to use for `instant`; None if all are too far off."""
    if not times:
        return None
    after = bisect_left(times, instant)
    around = range(max(after - 1, 0), min(after + 1, len(times)))
    best = min(around, key=lambda index: abs(times[index] - instant))
    limit = MAX_SKEW if len(around) == 2 else MAX_OVERHANG
    return best if abs(times[best] - instant) <= limit else None
