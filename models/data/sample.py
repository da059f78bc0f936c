"""One labelled frame set."""

from dataclasses import dataclass, field, replace
from typing import Protocol

import numpy as np

from calibration.arrays import Floats, Ints, Picture
from calibration.rig import Rig

BODY_PARTS = 5
UNKNOWN_IDENTITY = -1


@dataclass(frozen=True, eq=False)
class Silhouettes:
    """Per-pixel labels of one view, each (height, width). Only a renderer knows them."""

    person: Ints  # the row of `Sample.positions` that shows at the pixel, or -1
    part: Ints  # 0 for no person, else the fifth of the body: 1 at the feet to 5 at the head


@dataclass(frozen=True, eq=False)
class Sample:
    rig: Rig  # labels are complete inside its area; people may stand outside it too
    pictures: dict[str, Picture]  # by camera, each at its camera's image size
    positions: Floats  # (n, 2), metres
    heights: Floats  # (n,), the top of the head as posed
    identities: Ints  # (n,), class numbers that hold across samples, or UNKNOWN_IDENTITY
    silhouettes: dict[str, Silhouettes] = field(default_factory=dict)
    # (m, 2): places that may or may not hold a person, and are left out of the loss
    unsure: Floats = field(default_factory=lambda: np.empty((0, 2)))


class Samples(Protocol):
    """An endless supply, which gives the same sample for the same seed."""

    identity_count: int

    def sample(self, seed: int) -> Sample: ...


class Mixture:
    """Every `period`-th sample comes from `extra`, whose identities are numbered after `main`'s."""

    def __init__(self, main: Samples, extra: Samples, period: int) -> None:
        self._main, self._extra, self._period = main, extra, period
        self.identity_count = main.identity_count + extra.identity_count

    def sample(self, seed: int) -> Sample:
        if seed % self._period:
            return self._main.sample(seed)
        sample = self._extra.sample(seed)
        known = sample.identities != UNKNOWN_IDENTITY
        return replace(sample, identities=sample.identities + known * self._main.identity_count)
