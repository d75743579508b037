"""This module names the types of arrays and of their rows."""

from typing import Any, TypeAlias

from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Record: TypeAlias = Any  # one row of an array with named fields
