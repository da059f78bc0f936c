"""Calibrations that parse, but cannot be true: mend those that can be, refuse the rest."""

import logging
from dataclasses import replace

import numpy as np

from calibration.area import Area, share_seen
from calibration.camera import Camera
from calibration.errors import CalibrationError
from calibration.formats.parts import METRES_PER_UNIT

log = logging.getLogger(__name__)

LOWEST_CAMERA = 0.2
HIGHEST_CAMERA = 100.0
_USUAL_HEIGHTS = (1.0, 20.0)
_LEVEL = np.radians(10)  # an installer gets a camera at least this level
_OVERHEAD = np.radians(65)  # looking down more steeply than this, any roll is usual
_REVERSED = (
    "the pose looks like camera-to-world. Give world-to-camera: "
    "the rotation R transposed, and the translation -R^T t"
)


def facing_the_floor(camera: Camera, area: Area | None) -> Camera:
    """The camera, converted if its visible points have negative depth.

    Tools with a left-handed world, such as Unity, write those. Negating the pose moves no pixel
    and keeps the camera's place, but leaves a rotation whose determinant is -1.
    """
    turned = replace(camera, rotation=-camera.rotation, translation=-camera.translation)
    _, down, forward = camera.rotation[:, 2]
    if forward > 0 and (down > 0.5 or forward > 0.5):  # upside down, and looking at the sky
        return turned
    upright = down < -0.5
    if area is None or upright or forward < -np.sin(_LEVEL):
        return camera
    return turned if share_seen(turned, area) > 2 * share_seen(camera, area) else camera


def check_pose(name: str, camera: Camera, area: Area | None) -> None:
    """Refuse a camera that is in no possible place, or whose pose is the wrong way round."""
    height = camera.position[2]
    inverse = _inverse(camera)
    inverse_fits = _usually_mounted(inverse)
    if not LOWEST_CAMERA <= height <= HIGHEST_CAMERA:
        side = "below" if height < 0 else "above"
        cause = _REVERSED if inverse_fits else _cause_of_height(height)
        raise CalibrationError(f"it would be {abs(height):.4g} m {side} the floor: {cause}")
    if not inverse_fits:
        return
    roll = _roll(camera)
    rolled = abs(roll) > _LEVEL and camera.rotation[2, 2] > -np.sin(_OVERHEAD)
    # Cameras are mounted on their side or upside down on purpose, but hardly ever askew.
    askew = rolled and abs((roll + np.pi / 4) % (np.pi / 2) - np.pi / 4) > _LEVEL
    how = f"rolled by {np.degrees(abs(roll)):.0f} degrees, {height:.1f} m above the floor"
    if area is not None:
        seen, seen_by_inverse = share_seen(camera, area), share_seen(inverse, area)
        margin = 0.5 if askew else 3.0
        if rolled and seen_by_inverse > max(margin * seen, 0.02):
            raise CalibrationError(
                f"it would be {how}, and see {seen:.0%} of the area: {_REVERSED}. "
                "If it is really mounted so, add `trusted: true` to its calibration"
            )
    elif askew:
        raise CalibrationError(
            f"it would be {how}: {_REVERSED}. "
            "If it is really mounted so, add `trusted: true` to its calibration"
        )
    if rolled:
        log.warning("Camera %r is %s. If it is not, %s", name, how, _REVERSED)


def why_unseen(camera: Camera, area: Area) -> str:
    """What to look at, when a camera sees none of the area."""
    inverse = _inverse(camera)
    x, y, height = camera.position
    place = f"it is at x = {x:.1f}, y = {y:.1f}, {height:.1f} m above the floor"
    if _usually_mounted(inverse) and share_seen(inverse, area) > 0:
        return f"{place}, and {_REVERSED}"
    return f"{place}; check that the area is in metres and in the calibration's frame, and `units`"


def _inverse(camera: Camera) -> Camera:
    handedness = np.sign(np.linalg.det(camera.rotation))
    return replace(camera, rotation=camera.rotation.T, translation=handedness * camera.position)


def _roll(camera: Camera) -> float:
    right, down, _ = camera.rotation[:, 2]
    return float(np.arctan2(right, -down))


def _usually_mounted(camera: Camera) -> bool:
    low, high = _USUAL_HEIGHTS
    level = abs(_roll(camera)) < _LEVEL or camera.rotation[2, 2] < -np.sin(_OVERHEAD)
    return bool(low <= camera.position[2] <= high and level)


def _cause_of_height(height: float) -> str:
    low, high = _USUAL_HEIGHTS
    if height < 0:
        return f"z must point up from the floor. If it does, {_REVERSED}"
    for unit, word in (("cm", "centimetres"), ("mm", "millimetres")):
        if low <= height * METRES_PER_UNIT[unit] <= high / 2:
            return f"the translation is probably in {word}. Set `units: {unit}`"
    return (
        f"cameras can be {LOWEST_CAMERA:g} to {HIGHEST_CAMERA:g} m high. "
        "Check `units`, and that the floor is at z = 0"
    )
