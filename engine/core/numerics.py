"""This module names the types of arrays and of their rows, and ranks values."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Record: TypeAlias = Any  # one row of an array with named fields


def ranks(values: Array) -> Array:
    """Return each value's rank from 1, in the same shape. Equal values share their mean rank."""
    _, places, counts = np.unique(values, return_inverse=True, return_counts=True)
    return np.asarray((counts.cumsum() - (counts - 1) / 2)[places])
