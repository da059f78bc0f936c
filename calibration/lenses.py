"""Lens models: directions in the camera's frame to the normalised image plane, and back.

A distortion polynomial turns round at some radius, and would fold points from far outside the
view back into the picture. Each lens therefore also says which points it is valid for.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np

from calibration.arrays import Bools, Floats
from calibration.errors import CalibrationError

_WIDEST_PINHOLE = np.radians(85)
_WIDEST_FISHEYE = np.radians(115)
_CURVE_SAMPLES = 4096
_PINHOLE_COEFFICIENT_COUNTS = (4, 5, 8, 12, 14)


class Lens(Protocol):
    def project(self, points: Floats) -> tuple[Floats, Bools]:
        """Camera-frame points (..., 3) to plane points (..., 2), and where the model holds."""

    def unproject(self, plane: Floats) -> tuple[Floats, Bools]:
        """Plane points (..., 2) to unit directions (..., 3), and where the model holds."""


@dataclass(frozen=True)
class _RadialCurve:
    """Plane radius against angle off the axis, as far as the one grows with the other."""

    angles: Floats
    radii: Floats

    @classmethod
    def rising_part(cls, angles: Floats, radii: Floats) -> "_RadialCurve":
        falls = np.flatnonzero(~(np.diff(radii) > 0))
        end = falls[0] + 1 if len(falls) else len(radii)
        return cls(angles[:end], radii[:end])

    def project(self, points: Floats) -> tuple[Floats, Bools]:
        off_axis = np.maximum(np.hypot(points[..., 0], points[..., 1]), 1e-12)
        angle = np.arctan2(off_axis, points[..., 2])
        radius = np.interp(angle, self.angles, self.radii)
        return points[..., :2] * (radius / off_axis)[..., None], angle < self.angles[-1]

    def unproject(self, plane: Floats) -> tuple[Floats, Bools]:
        radius = np.maximum(np.hypot(plane[..., 0], plane[..., 1]), 1e-12)
        angle = np.interp(radius, self.radii, self.angles)
        sideways = plane * (np.sin(angle) / radius)[..., None]
        return np.concatenate([sideways, np.cos(angle)[..., None]], -1), radius < self.radii[-1]


@dataclass(frozen=True)
class PinholeLens:
    """OpenCV's model: k1, k2, p1, p2[, k3[, k4, k5, k6[, s1, s2, s3, s4[, tau_x, tau_y]]]]."""

    distortion: tuple[float, ...] = ()

    def __post_init__(self) -> None:
        if self.distortion and len(self.distortion) not in _PINHOLE_COEFFICIENT_COUNTS:
            raise CalibrationError(
                "a pinhole lens has 4, 5, 8, 12 or 14 distortion coefficients, "
                f"not {len(self.distortion)}"
            )
        if any(self.distortion[12:]):
            raise CalibrationError(
                "a tilted sensor (distortion coefficients 13 and 14) is not supported: "
                "calibrate without CALIB_TILTED_MODEL"
            )

    def project(self, points: Floats) -> tuple[Floats, Bools]:
        depth = np.maximum(points[..., 2], 1e-6)
        x, y = points[..., 0] / depth, points[..., 1] / depth
        r2 = x * x + y * y
        valid = (points[..., 2] > 0) & (r2 < np.tan(self._curve.angles[-1]) ** 2)
        if any(self.distortion):
            _, _, p1, p2, _, _, _, _, s1, s2, s3, s4 = self._coefficients
            x, y, r2 = x * valid, y * valid, r2 * valid
            gain = self._gain(r2)
            x, y = (
                x * gain + 2 * p1 * x * y + p2 * (r2 + 2 * x * x) + r2 * (s1 + s2 * r2),
                y * gain + 2 * p2 * x * y + p1 * (r2 + 2 * y * y) + r2 * (s3 + s4 * r2),
            )
        return np.stack([x, y], -1), valid

    def unproject(self, plane: Floats) -> tuple[Floats, Bools]:
        directions, valid = self._curve.unproject(plane)
        if any(self._coefficients[2:4]) or any(self._coefficients[8:]):
            # The terms that are not radial are small, so taking them off converges quickly.
            for _ in range(8):
                rest = self.project(directions)[0] - self._curve.project(directions)[0]
                directions, valid = self._curve.unproject(plane - rest * valid[..., None])
        return directions, valid

    @cached_property
    def _coefficients(self) -> tuple[float, ...]:
        return (*self.distortion, *[0.0] * 12)[:12]

    def _gain(self, r2: Floats) -> Floats:
        k1, k2, _, _, k3, k4, k5, k6 = self._coefficients[:8]
        return (1 + r2 * (k1 + r2 * (k2 + r2 * k3))) / (1 + r2 * (k4 + r2 * (k5 + r2 * k6)))

    @cached_property
    def _curve(self) -> _RadialCurve:
        angles = np.linspace(0, _WIDEST_PINHOLE, _CURVE_SAMPLES)
        radii = np.tan(angles)
        return _RadialCurve.rising_part(angles, radii * self._gain(radii**2))


@dataclass(frozen=True)
class FisheyeLens:
    """OpenCV's fisheye model, k1 to k4, carried on past 90 degrees."""

    distortion: tuple[float, ...] = ()

    def __post_init__(self) -> None:
        if len(self.distortion) not in (0, 4):
            raise CalibrationError(
                f"a fisheye lens has 4 distortion coefficients, not {len(self.distortion)}"
            )

    def project(self, points: Floats) -> tuple[Floats, Bools]:
        return self._curve.project(points)

    def unproject(self, plane: Floats) -> tuple[Floats, Bools]:
        return self._curve.unproject(plane)

    @cached_property
    def _curve(self) -> _RadialCurve:
        angles = np.linspace(0, _WIDEST_FISHEYE, _CURVE_SAMPLES)
        gain = np.polynomial.polynomial.polyval(angles**2, (1, *self.distortion))
        return _RadialCurve.rising_part(angles, angles * gain)


@dataclass(frozen=True)
class TsaiLens:
    """Tsai's model: undistorted = distorted (1 + kappa r^2), r being the distorted radius.

    `kappa` is for the normalised plane: Tsai's kappa1 times the squared focal length.
    """

    kappa: float = 0.0

    def project(self, points: Floats) -> tuple[Floats, Bools]:
        return self._curve.project(points)

    def unproject(self, plane: Floats) -> tuple[Floats, Bools]:
        return self._curve.unproject(plane)

    @cached_property
    def _curve(self) -> _RadialCurve:
        radii = np.tan(np.linspace(0, _WIDEST_PINHOLE, _CURVE_SAMPLES))
        angles = np.arctan(radii * (1 + self.kappa * radii**2))
        end = int(np.argmax(angles)) + 1
        return _RadialCurve(angles[:end], radii[:end])
