"""Options that several commands share."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from calibration.errors import UserError

SiteArgument = Annotated[Path, typer.Argument(metavar="SITE", help="The site file.")]
ModelOption = Annotated[
    Path | None, typer.Option(help="A model folder.", show_default="the packaged model")
]
BackendOption = Annotated[
    str, typer.Option(help="What runs the network. auto takes the fastest that works here.")
]
HostOption = Annotated[str, typer.Option(help="The address to listen on.")]
PortOption = Annotated[int, typer.Option(min=0, max=65535, help="0 takes a free one.")]


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        raise UserError(
            f"this command needs the module {error.name}: install voxtrack's `{extra}` extra, "
            f'with `pip install ".[{extra}]"` in its checkout'
        ) from None
