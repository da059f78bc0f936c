"""Small sites for tests: a 6 m square, and cameras that look at its middle."""

import json
from dataclasses import replace

import cv2
import numpy as np

from calibration.camera import Camera
from calibration.formats.inline import InlineForm
from calibration.lenses import PinholeLens

AREA = {"x": [0, 6], "y": [0, 6]}
CORNERS = ((-2, -1, 3), (8, -1.5, 3.2), (7, 8, 2.8), (-1, 8, 3))


def corner_camera(corner=0, size=(640, 360), lens=None):
    position = np.array(CORNERS[corner], float)
    return Camera.looking_at(position, [3, 3, 0], 0.8 * max(size), size, lens or PinholeLens())


def rolled(camera, degrees):
    turn = cv2.Rodrigues(np.array([0, 0, np.radians(degrees)]))[0]
    return replace(camera, rotation=turn @ camera.rotation, translation=turn @ camera.translation)


def inline(camera, **changes):
    return {**InlineForm.of(camera).model_dump(mode="json", exclude_none=True), **changes}


def entry(name="door", source="door.mp4", camera=None, **keys):
    calibration = inline(camera or corner_camera())
    return {"id": name, "source": str(source), "calibration": calibration, **keys}


def write_site(folder, *cameras, **keys):
    path = folder / "lobby.yaml"
    site = {"version": 1, "area": AREA, "cameras": cameras, **keys}
    path.write_text(json.dumps(site, ensure_ascii=False), encoding="utf-8")
    return path
