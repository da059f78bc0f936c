"""`voxtrack adapt`: fits the detector to a site's own footage, without labels."""

import time
from pathlib import Path
from typing import Annotated

import typer

from service.cli.options import SiteArgument, needs_extra


def adapt(
    site: SiteArgument,
    out: Annotated[Path, typer.Option(help="The model folder to write, or to improve on.")],
    minutes: Annotated[
        float, typer.Option(min=1, max=24 * 60, help="The time that all of it may take.")
    ] = 15,
    init: Annotated[
        Path | None, typer.Option(help="The model to start from.", show_default="the packaged one")
    ] = None,
) -> None:
    """Fit the detector to a site's recordings or live cameras. No labels are needed."""
    deadline = time.monotonic() + 60 * minutes
    with needs_extra("train"):
        from service.training.adaptation import adapt_model

    verdict = adapt_model(site, out, init, deadline)
    typer.echo(f"{'MODA within 0.5 m':<38}{'before':>8}{'after':>8}")
    for name, (before, after) in {
        f"{verdict.held_out_frames} held-out frames, model-labelled": verdict.held_out_moda,
        "Synthetic scenes, true labels": verdict.synthetic_moda,
    }.items():
        typer.echo(f"{name:<38}{before:>8.1f}{after:>8.1f}")
    if verdict.accepted:
        typer.echo(f"Wrote the adapted model to {out}. Use it with --model {out}")
    else:
        typer.echo(f"The adapted model was worse, so {out} holds the old one.")
