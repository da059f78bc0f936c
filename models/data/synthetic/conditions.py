"""What a caller may pin about a scene."""

from dataclasses import dataclass
from typing import Literal

Split = Literal["train", "validation"]
ViewAngle = Literal["eye_level", "raised", "overhead"]
Light = Literal["normal", "dim", "monochrome"]


@dataclass(frozen=True)
class Conditions:
    """None leaves a property to chance. The first three shape random rigs only."""

    cameras: int | None = None
    view_angle: ViewAngle | None = None
    person_pixels: float | None = None  # the height of a person in the middle of the area
    light: Light | None = None
    people: int | None = None  # in the area, as far as they fit; 0 leaves nobody outside it either
    exact: bool = False  # no calibration error, and all views in step
