"""The bundled scene."""

from pathlib import Path

SCENE = Path(__file__).parent / "scene"
