"""Calibration files. A format is a module whose `read(text)` gives None for any other format."""

from collections.abc import Sequence
from pathlib import Path

from calibration.camera import Camera
from calibration.documents import read_text
from calibration.errors import CalibrationError, UserError
from calibration.formats import inline, opencv, tsai
from calibration.formats.parts import Parts, assemble

_READERS = (opencv.read, tsai.read, inline.read)


def read_camera(files: Sequence[Path], stated: inline.InlineForm) -> Camera:
    """The camera that the files describe, together with what is stated beside them."""
    sources = {str(path): _read_parts(path) for path in files}
    return assemble({**sources, "the camera's entry": stated.parts()})


def _read_parts(path: Path) -> Parts:
    text = read_text(path).lstrip("\n")
    try:
        for read in _READERS:
            if parts := read(text):
                return parts
    except UserError as error:
        raise CalibrationError(f"{path}: {error}") from None
    raise CalibrationError(
        f"{path} is in no known calibration format: use OpenCV's XML or YAML, Tsai XML, "
        "or voxtrack's inline form as YAML"
    )
