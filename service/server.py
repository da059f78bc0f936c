"""Puts a site on a port, until Ctrl-C or SIGTERM."""

import logging
import os
import re
import socket
from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
from pathlib import Path

import uvicorn

from calibration.errors import UserError
from models.runtime.detector import Detector
from service.api.app import create_app
from service.data_folder import DataFolder, default_folder
from service.live import LiveSite
from service.site.site_file import SiteFile

log = logging.getLogger(__name__)


def serve_site(
    site: Path,
    *,
    host: str = "127.0.0.1",
    port: int = 8000,
    redis: str | None = None,
    model: Path | None = None,
    backend: str = "auto",
    data_dir: Path | None = None,
    on_listening: Callable[[str, str], None] | None = None,
) -> None:
    """`on_listening` gets the service's address and its token, once requests can be sent."""
    with suppress(KeyboardInterrupt), ExitStack() as stack:
        site_file = SiteFile.load(site)
        for file in site_file.site.files:
            if not file.exists():
                raise UserError(f"{site} names {file}, which does not exist")
        listener = stack.enter_context(_listen(host, port))
        data = DataFolder(data_dir or default_folder(site_file.site.name))
        stack.callback(data.close)
        token = _token(data)
        live = LiveSite(site_file, lambda: _open_model(model or data.model(), backend), data, redis)
        stack.enter_context(closing(live))

        config = uvicorn.Config(
            create_app(live, token),
            log_config=None,
            access_log=False,
            lifespan="off",
            ws_max_size=4096,  # clients have nothing to say
            ws_per_message_deflate=False,  # it would compress each message once for each client
            timeout_graceful_shutdown=2,
        )
        address = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
        log.info("Serving %r at %s", site_file.site.name, address)
        if not site_file.site.sources:
            log.warning("%s has no cameras yet: add them with POST /v1/cameras", site)
        if on_listening:
            on_listening(address, token)
        uvicorn.Server(config).run([listener])
    log.info("Stopped")


def _open_model(folder: Path | None, backend: str) -> Detector:
    log.info("Model: %s", folder or "the packaged one")
    return Detector.open(folder, backend)


def _listen(host: str, port: int) -> socket.socket:
    """Before the model is loaded, so that a port in use shows at once."""
    if not host.strip():
        raise UserError("--host is empty: give 127.0.0.1, or 0.0.0.0 for every interface")
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except (OSError, TypeError) as error:
        reason = str(getattr(error, "strerror", error)).partition(" (while")[0]
        raise UserError(
            f"cannot listen on {host} port {port}: {reason}. Set another --port or --host"
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # connections inherit it
    return listener


def _token(data: DataFolder) -> str:
    token = os.environ.get("VOXTRACK_TOKEN", "").strip()
    origin = "VOXTRACK_TOKEN" if token else data.token_file
    token = token or data.token()
    if not re.fullmatch(r"[!-~]+", token):
        raise UserError(f"the token in {origin} must be printable ASCII, without spaces")
    log.info("The token is in %s", origin)
    return token
