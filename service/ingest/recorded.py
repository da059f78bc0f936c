"""Frame sets from recordings, as fast as they are consumed."""

import math
from collections import deque
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

from service.ingest.files import read_file
from service.ingest.frames import Frame, FrameSet
from service.ingest.pairing import nearest
from service.ingest.source import Source, SourceError

READ_AHEAD = 4  # frames for each camera


def recorded_sets(sources: Sequence[Source]) -> Generator[FrameSet]:
    """One set for each frame of the first source. The recordings are taken to start together."""
    if not sources:
        raise SourceError("there are no cameras to read: add one to the site file")
    with ExitStack() as stack:
        first, *others = [stack.enter_context(closing(_read_ahead(source))) for source in sources]
        cursors = {
            source.id: _Cursor(frames) for source, frames in zip(sources[1:], others, strict=True)
        }
        for index, (time, frame) in enumerate(first):
            frames = {sources[0].id: frame}
            for camera_id, cursor in cursors.items():
                if (paired := cursor.frame_at(time)) is not None:
                    frames[camera_id] = paired
            yield FrameSet(time, frames, index)


class _Cursor:
    """Moves forward through one recording."""

    def __init__(self, frames: Iterator[tuple[float, Frame]]) -> None:
        self._frames = frames
        self._around: deque[tuple[float, Frame]] = deque(maxlen=2)
        self._newest = -math.inf

    def frame_at(self, instant: float) -> Frame | None:
        while self._newest < instant and (timed := next(self._frames, None)):
            self._around.append(timed)
            self._newest = timed[0]
        index = nearest([time for time, _ in self._around], instant)
        return None if index is None else self._around[index][1]


def _read_ahead(source: Source) -> Generator[tuple[float, Frame]]:
    """Decodes on a thread of its own, while the consumer is busy with earlier frames."""
    with closing(read_file(source)) as frames, ThreadPoolExecutor(1, "decode") as decoder:
        pending = deque(decoder.submit(next, frames, None) for _ in range(READ_AHEAD))
        try:
            while timed := pending.popleft().result():
                pending.append(decoder.submit(next, frames, None))
                time, frame = timed
                if misfit := source.misfit(frame.size):
                    raise SourceError(misfit)
                yield time - source.delay, frame
        except SourceError as error:
            raise SourceError(f"camera {source.id!r}: {error}") from None
