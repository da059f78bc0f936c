"""Names for the array types that cross module borders."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]
Picture = NDArray[np.uint8]  # (height, width, 3), RGB
Size = tuple[int, int]  # width, height
