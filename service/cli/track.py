"""`voxtrack track`: every frame of a site's recordings, as fast as possible."""

from pathlib import Path
from typing import Annotated

import typer

from service.cli.options import BackendOption, ModelOption, SiteArgument


def track(
    site: SiteArgument,
    out: Annotated[Path, typer.Option(help="The CSV to write tracks to.")],
    detections: Annotated[Path | None, typer.Option(help="A CSV for the detections.")] = None,
    model: ModelOption = None,
    backend: BackendOption = "auto",
) -> None:
    """Track everybody in recorded videos or image folders."""
    from service.batch import track_recordings

    track_recordings(site, out, detections, model, backend)
