"""What kernels call their arrays, and the records in them."""

import numpy as np
from numpy.typing import NDArray

Rows = NDArray[np.uint32]  # row numbers
Codes = NDArray[np.uint32]  # the ranks of a variable's values, by row
Indices = NDArray[np.uint32]  # any other positions or counts
Words = NDArray[np.int64]  # packed sums (see target.py), bits, or other 64-bit integers
Floats = NDArray[np.float64]
Records = NDArray[np.void]
Node = np.record  # one NODE
Column = np.record  # one COLUMN
Lanes = np.ndarray  # a vector in registers (see machine/vectors.py)
