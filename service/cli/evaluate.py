"""`voxtrack evaluate`: scores a result file against the truth."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from calibration.errors import UserError

if TYPE_CHECKING:
    from models.evaluation.pairs import FramePair


def evaluate(
    result: Annotated[Path, typer.Argument(help="CSV of detections or tracks.")],
    truth: Annotated[Path, typer.Option(help="CSV of true positions. Its frames are scored.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Score detections or tracks against the truth."""
    from models.data.positions import read_positions
    from models.evaluation import metrics
    from models.evaluation.pairs import pair_frames

    reported, true = read_positions(result), read_positions(truth)
    if not true:
        raise UserError(f"{truth} lists no frames, so there is nothing to score.")
    if absent := {frame.frame for frame in true} - {frame.frame for frame in reported}:
        typer.echo(
            f"Warning: {result} lacks {len(absent)} of the truth's {len(true)} frames, from frame "
            f"{min(absent)}. They count as empty; check that both files number frames alike.",
            err=True,
        )
    scores = metrics.evaluate(reported, true)
    if as_json:
        typer.echo(json.dumps(scores))
    else:
        _print_table(scores, pair_frames(reported, true))


def _print_table(scores: dict[str, float | None], pairs: "list[FramePair]") -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table

    from models.evaluation.detection import DETECTION_DISTANCE, moda_interval
    from models.evaluation.identity import TRACKING_DISTANCE, identified_frames

    interval = moda_interval(pairs)
    intervals = {"MODA": f"{interval[0]:.1f} to {interval[1]:.1f}"} if interval else {}
    identified = len(identified_frames(pairs))
    numbers = [Column(name, justify="right") for name in ("Percent", "Matched within", "Frames")]
    table = Table("Score", *numbers, "95% interval", box=box.SIMPLE_HEAD)
    for names, distance, frames in (
        (("MODA", "MODP", "Precision", "Recall"), DETECTION_DISTANCE, len(pairs)),
        (("MOTA", "MOTP", "IDF1", "HOTA"), TRACKING_DISTANCE, identified),
    ):
        for name in names:
            score = scores[name.lower()]
            percent = "-" if score is None else f"{score:.2f}"
            table.add_row(name, percent, f"{distance:g} m", str(frames), intervals.get(name))
        table.add_section()
    if not identified:
        table.caption = "Tracking scores need IDs in both files."
    Console().print(table)
