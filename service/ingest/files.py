"""Reads video files and image folders."""

import logging
import re
from collections.abc import Generator, Iterator
from pathlib import Path

import av
import cv2
import numpy as np

from service.ingest.frames import Frame, Scaler
from service.ingest.source import Source, SourceError

log = logging.getLogger(__name__)

IMAGE_SUFFIXES = {".bmp", ".jpeg", ".jpg", ".png", ".ppm", ".tif", ".tiff", ".webp"}


def read_file(source: Source) -> Generator[tuple[float, Frame]]:
    """Every frame, with its time in seconds after the first. There is at least one."""
    path = source.location
    if not isinstance(path, Path):
        raise SourceError("this is a live stream, and a video file or an image folder is needed")
    scaler = Scaler()
    empty = True
    try:
        for time, decoded in (_images if path.is_dir() else _video)(path, source.fps):
            empty = False
            yield time, Frame(decoded, scaler)
    except (av.FFmpegError, OSError) as error:
        raise SourceError(f"cannot read {path}: {error.strerror}") from None
    if empty:
        raise SourceError(f"{path} holds no pictures")


def _video(path: Path, fps: float | None) -> Iterator[tuple[float, av.VideoFrame]]:
    options = {"protocol_whitelist": "file"}
    with av.open(str(path.absolute()), options=options) as container:
        if not container.streams.video:
            raise SourceError(f"{path} has no video track")
        stream = container.streams.video[0]
        rate = fps or float(stream.guessed_rate or 25)
        first, time = None, -1 / rate
        for index, decoded in enumerate(_decode(container.demux(stream), path)):
            if fps or decoded.time is None:
                time = index / rate
            else:
                first = decoded.time if first is None else first
                if decoded.time - first <= time:  # recordings joined end to end
                    first = decoded.time - time - 1 / rate
                time = decoded.time - first
            yield time, decoded


def _decode(packets: Iterator[av.Packet], path: Path) -> Iterator[av.VideoFrame]:
    for packet in packets:
        try:
            yield from packet.decode()
        except av.InvalidDataError:
            log.warning("Skipped a damaged frame in %s", path)


def _images(folder: Path, fps: float | None) -> Iterator[tuple[float, av.VideoFrame]]:
    if not fps:
        raise SourceError(f"{folder} is a folder of images, so the camera needs `fps`")
    paths = [
        path
        for path in folder.iterdir()
        if path.suffix.lower() in IMAGE_SUFFIXES and not path.name.startswith(".")
    ]
    for index, path in enumerate(sorted(paths, key=_natural_order)):
        encoded = np.fromfile(path, np.uint8)
        image = cv2.imdecode(encoded, cv2.IMREAD_COLOR) if encoded.size else None
        if image is None:
            raise SourceError(f"{path} is not a readable image: replace or remove it")
        yield (
            index / fps,
            av.VideoFrame.from_numpy_buffer(np.asarray(image, np.uint8), format="bgr24"),
        )


def _natural_order(path: Path) -> list[str | int]:
    """Sorts 2.png before 10.png."""
    parts = re.split(r"(\d+)", path.name.lower())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)]
