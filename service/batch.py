"""Runs the pipeline over recordings, and writes what it finds to CSV files."""

import logging
import time
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from itertools import chain
from pathlib import Path

from rich.console import Console
from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

from calibration.errors import UserError
from models.data.positions import FramePositions, PositionsWriter
from models.runtime.detector import Detector
from service.ingest.frames import FrameSet
from service.ingest.recorded import recorded_sets
from service.pipeline import Pipeline, Setup
from service.site.site import load_site

log = logging.getLogger(__name__)

_PROGRESS_LOG_INTERVAL = 10.0  # seconds, where there is no terminal to draw on


def track_recordings(
    site_file: Path, out: Path, detections: Path | None, model: Path | None, backend: str
) -> None:
    site = load_site(site_file)
    for source in site.sources:
        if not isinstance(source.location, Path):
            raise UserError(f"camera {source.id!r} is a live stream: use `voxtrack serve` for it")
    inputs = [site_file, *site.files, *(model.glob("*") if model else ())]
    _check_outputs([out, detections] if detections else [out], inputs)

    with ExitStack() as stack:
        frame_sets = stack.enter_context(closing(recorded_sets(site.sources)))
        first = next(frame_sets, None)  # a bad source shows before any output is touched
        if first is None:
            raise UserError(f"camera {site.sources[0].id!r} has no frames")
        pipeline = Pipeline(Setup.build(site, Detector.open(model, backend)))
        tracks_file = stack.enter_context(_writing(out))
        detections_file = stack.enter_context(_writing(detections)) if detections else None
        for frame_set in stack.enter_context(closing(_with_progress(chain([first], frame_sets)))):
            result = pipeline.step(frame_set)
            when = frame_set.index, frame_set.time
            tracks, found = result.message.tracks, result.detections
            tracks_file.write(FramePositions(*when, tracks.positions, tracks.ids, tracks.scores))
            if detections_file:
                detections_file.write(FramePositions(*when, found.positions, None, found.scores))


def _check_outputs(outputs: Sequence[Path], inputs: Sequence[Path]) -> None:
    if len({path.resolve() for path in outputs}) < len(outputs):
        raise UserError("--out and --detections are the same file: give each its own")
    for path in outputs:
        if path.is_dir():
            raise UserError(f"{path} is a folder: name a file to write")
        if path.exists() and any(
            other.exists() and (path.samefile(other) or _is_image_in(path, other))
            for other in inputs
        ):
            raise UserError(f"{path} is an input of this run: write to another file")


def _is_image_in(path: Path, folder: Path) -> bool:
    return path.suffix.lower() != ".csv" and path.parent.samefile(folder)


@contextmanager
def _writing(path: Path) -> Iterator[PositionsWriter]:
    """A run that fails leaves an earlier result whole, and its own rows beside it."""
    if path.exists() and not path.is_file():  # a pipe, or /dev/stdout
        with PositionsWriter(path) as writer:
            yield writer
        return
    target = path.resolve()
    partial = target.with_name(f"{target.name}.partial")
    writer = PositionsWriter(partial)
    try:
        with writer:
            yield writer
        partial.replace(target)
    except BaseException as error:
        log.warning("Stopped early. The rows so far are in %s", partial)
        if isinstance(error, OSError):
            raise UserError(f"cannot write the results: {error.strerror}") from None
        raise
    log.info("Wrote %s", path)


def _with_progress(frame_sets: Iterable[FrameSet]) -> Generator[FrameSet]:
    console = Console(stderr=True)
    columns = SpinnerColumn(), TextColumn("{task.description}"), TimeElapsedColumn()
    started = logged = time.monotonic()
    with Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal
    ) as bar:
        task = bar.add_task(summary := "Tracking")
        for count, frame_set in enumerate(frame_sets, 1):
            yield frame_set
            now = time.monotonic()
            summary = (
                f"Tracked {count} frames, {frame_set.time:.0f} s of footage, "
                f"at {count / (now - started):.1f} frames a second"
            )
            bar.update(task, description=summary)
            if bar.disable and now - logged > _PROGRESS_LOG_INTERVAL:
                log.info(summary)
                logged = now
    log.info(summary)
