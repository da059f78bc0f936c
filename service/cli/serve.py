"""`voxtrack serve`: the service."""

from pathlib import Path
from typing import Annotated

import typer

from service.cli.options import BackendOption, HostOption, ModelOption, PortOption, SiteArgument


def serve(
    site: SiteArgument,
    host: HostOption = "127.0.0.1",
    port: PortOption = 8000,
    redis: Annotated[
        str | None, typer.Option(metavar="URL", help="Also publish to this Redis.")
    ] = None,
    model: ModelOption = None,
    backend: BackendOption = "auto",
    data_dir: Annotated[
        Path | None,
        typer.Option(
            help="Keeps the token, and which IDs are used up.",
            show_default="~/.local/state/voxtrack/site-NAME",
        ),
    ] = None,
) -> None:
    """Track people live, and publish them over WebSocket, REST and Redis."""
    from service.server import serve_site

    serve_site(
        site, host=host, port=port, redis=redis, model=model, backend=backend, data_dir=data_dir
    )
