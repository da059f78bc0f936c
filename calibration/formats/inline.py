"""voxtrack's own form: in a site file, in a REST body, or in a YAML file of its own."""

import re
from typing import Annotated

import cv2
import numpy as np
from pydantic import Field, field_validator

from calibration.camera import Camera
from calibration.documents import Number, Strict, parse_yaml, validate
from calibration.formats.parts import LensName, Parts, Units
from calibration.lenses import FisheyeLens, PinholeLens, TsaiLens

Triple = tuple[Number, Number, Number]


class InlineForm(Strict):
    """OpenCV's conventions, world to camera."""

    image_size: tuple[int, int] | None = Field(
        default=None, description="Width and height, as calibrated"
    )
    lens: LensName | None = Field(default=None, description="Default: pinhole")
    matrix: tuple[Triple, Triple, Triple] | None = Field(default=None, description="In pixels")
    distortion: Annotated[tuple[Number, ...], Field(max_length=14)] | None = None
    rotation: Triple | None = Field(default=None, description="Rodrigues vector, in radians")
    translation: Triple | None = None
    units: Units | None = Field(default=None, description="Of the translation. Default: m")

    @field_validator("lens", "units", mode="before")
    @classmethod
    def _any_case(cls, word: object) -> object:
        return word.lower() if isinstance(word, str) else word

    @classmethod
    def of(cls, camera: Camera) -> "InlineForm":
        # A mirrored world goes back to the negative depths that it came with.
        sign = np.sign(np.linalg.det(camera.rotation))
        lens: LensName
        match camera.lens:
            case TsaiLens(kappa):
                lens, distortion = "tsai", [kappa]
            case FisheyeLens(coefficients):
                lens, distortion = "fisheye", list(coefficients)
            case PinholeLens(coefficients):
                lens, distortion = "pinhole", list(coefficients)
        return cls(
            image_size=camera.image_size,
            lens=lens,
            matrix=camera.matrix.tolist(),
            distortion=tuple(distortion),
            rotation=cv2.Rodrigues(sign * camera.rotation)[0].ravel().tolist(),
            translation=(sign * camera.translation).tolist(),
        )

    def parts(self) -> Parts:
        matrix, distortion, rotation, translation = (
            None if numbers is None else np.array(numbers, float)
            for numbers in (self.matrix, self.distortion, self.rotation, self.translation)
        )
        return Parts(
            self.image_size,
            self.lens,
            matrix,
            distortion,
            rotation,
            translation,
            self.units,
            usual_units=None if translation is None else "m",
            usual_lens=None if distortion is None else "pinhole",
        )


def read(text: str) -> Parts | None:
    if not re.search(r"\b(matrix|rotation|translation)\W?\s*:", text):
        return None
    return validate(InlineForm, parse_yaml(text)).parts()
