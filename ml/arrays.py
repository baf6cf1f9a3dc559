"""Names for the array types that pass between modules."""

import numpy as np
from numpy.typing import NDArray

type Floats = NDArray[np.floating]
type Ints = NDArray[np.integer]
type Mask = NDArray[np.bool_]
#: An array with named fields. Its module gives the dtype.
type Records = NDArray[np.void]
