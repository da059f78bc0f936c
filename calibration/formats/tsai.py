"""Tsai's model in the XML of the PETS and EPFL datasets."""

from xml.etree import ElementTree

import numpy as np
from scipy.spatial.transform import Rotation

from calibration.errors import CalibrationError
from calibration.formats.parts import Parts


def read(text: str) -> Parts | None:
    if "<Geometry" not in text:
        return None
    try:
        root = ElementTree.fromstring(text)
    except ElementTree.ParseError as error:
        raise CalibrationError(f"not valid XML: {error}") from None
    width, height, dpx, dpy = _numbers(root, "Geometry", "width height dpx dpy")
    focal, kappa, cx, cy, sx = _numbers(root, "Intrinsic", "focal kappa1 cx cy sx")
    pose = np.array(_numbers(root, "Extrinsic", "rx ry rz tx ty tz"))
    if min(dpx, dpy) <= 0:
        raise CalibrationError("dpx and dpy, the size of a pixel, must be above 0")
    return Parts(
        image_size=(int(width), int(height)),
        lens="tsai",
        matrix=np.array([[sx * focal / dpx, 0, cx], [0, focal / dpy, cy], [0, 0, 1]]),
        distortion=np.array([kappa * focal**2]),
        rotation=Rotation.from_euler("xyz", pose[:3]).as_matrix(),
        translation=pose[3:],
        usual_units="mm",
    )


def _numbers(root: ElementTree.Element, tag: str, names: str) -> list[float]:
    elements = root.findall(f".//{tag}")
    if len(elements) != 1:
        raise CalibrationError(f"expected one <{tag}> element, and found {len(elements)}")
    numbers = []
    for name in names.split():
        try:
            numbers.append(float(elements[0].attrib[name]))
        except (KeyError, ValueError):
            numbers.append(np.nan)
        if not abs(numbers[-1]) < 1e12:
            raise CalibrationError(f"<{tag}> needs a number as {name}, with a point for decimals")
    return numbers
