"""Frame sets to learn from, out of a site's recordings or live cameras."""

import logging
import math
import random
import time
from collections.abc import Generator, Sequence
from contextlib import closing
from pathlib import Path

from calibration.errors import UserError
from service.ingest.frames import FrameSet
from service.ingest.live import LiveIngest
from service.ingest.recorded import recorded_sets
from service.ingest.source import Source

log = logging.getLogger(__name__)

_LEAST_GAP = 0.3  # seconds; nearer frames teach the same
_MOST_PIXELS = 1.5e9  # held as decoded frames, at a byte and a half each
_READING_SHARE = 0.3
_PATIENCE = 20.0  # seconds without a picture from any live camera


def sampled_sets(sources: Sequence[Source], seconds: float) -> Generator[FrameSet]:
    """Sets for `seconds` from now, in such an order that stopping early leaves a fair sample."""
    deadline = time.monotonic() + seconds
    if all(isinstance(source.location, Path) for source in sources):
        sets = _spread(sources, time.monotonic() + _READING_SHARE * seconds)
        random.Random(0).shuffle(sets)
        while sets and time.monotonic() < deadline:
            yield sets.pop()
    else:
        yield from _live(sources, deadline)


def _spread(sources: Sequence[Source], deadline: float) -> list[FrameSet]:
    """Evenly spaced sets. Whenever memory is full, every other one goes."""
    kept: list[FrameSet] = []
    gap = _LEAST_GAP
    with closing(recorded_sets(sources)) as frame_sets:
        for frame_set in frame_sets:
            if not kept or frame_set.time - kept[-1].time >= gap:
                kept.append(frame_set)
                pixels = sum(math.prod(frame.size) for frame in frame_set.frames.values())
                if len(kept) * pixels > _MOST_PIXELS:
                    kept, gap = kept[::2], 2 * gap
            if time.monotonic() > deadline:
                log.info("There is time to read only the first %.0f s of footage", frame_set.time)
                break
    return kept


def _live(sources: Sequence[Source], deadline: float) -> Generator[FrameSet]:
    with closing(LiveIngest()) as ingest:
        for source in sources:
            ingest.add(source)
        latest = -math.inf
        while (left := deadline - time.monotonic()) > 0:
            frame_set = ingest.next_set(min(left, _PATIENCE))
            if frame_set and frame_set.time - latest >= _LEAST_GAP:
                latest = frame_set.time
                yield frame_set
            elif not frame_set and latest == -math.inf:
                reasons = (f"{n!r}: {s.last_error or s.state}" for n, s in ingest.status().items())
                raise UserError(f"no camera gives pictures ({'; '.join(reasons)})")
