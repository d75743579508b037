"""These are the language's functions on arrays whose last axis is the lanes. `batches` calls them.

A number may also be a single value that all lanes share.
"""

import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from reward_lab.engine.core.numerics import Array
from reward_lab.engine.equations.formulas import ARRAY_OPERATIONS


def sum_of_products(left: Array, right: Array) -> Any:
    """Return sum(left * right), for two tables of one shape."""
    lanes, right_lanes = left.shape[-1], right.shape[-1]
    if lanes == right_lanes == 1:
        return np.vdot(left, right)
    if right_lanes == 1:
        return right.ravel().dot(left.reshape(-1, lanes))
    if lanes == 1:
        return left.ravel().dot(right.reshape(-1, right_lanes))
    return np.add.reduce((left * right).reshape(-1, lanes))


def matrix_product(left: Array, right: Array) -> Any:
    """Return left @ right, where at least one is a matrix."""
    rows = "i" if left.ndim == 3 else ""
    columns = "j" if right.ndim == 3 else ""
    return np.einsum(f"{rows}k...,k{columns}...->{rows}{columns}...", left, right)


def stacked(*items: Any) -> Array:
    return np.stack(np.broadcast_arrays(*map(np.atleast_1d, items)))


def safe_index(index: Any, size: int) -> Array:
    """Return the index as a whole number, or 0 where it is not one from 0 to size − 1."""
    return np.where((index >= 0) & (index < size) & (index % 1 == 0), index, 0).astype(int)


def part(table: Array, *indices: Array) -> Any:
    """Return the row or the cell that each lane's indices pick."""
    lanes = np.arange(table.shape[-1])
    if len(indices) == table.ndim - 1:
        return table[(*indices, lanes)]
    return table[indices[0], :, lanes].swapaxes(-1, -2)


def with_part(table: Array, value: Any, *indices: Array) -> Array:
    """Return the table with the value in the row or the cell that each lane's indices pick."""
    places = np.indices((*table.shape[:-1], 1))
    is_picked = places[0] == indices[0]
    if len(indices) > 1:
        is_picked = is_picked & (places[1] == indices[1])
    return np.where(is_picked, value, table)


def in_any_cell(condition: Any, dimensions: int) -> Any:
    return condition.any(axis=tuple(range(dimensions))) if dimensions else condition


def _softmax(logits: Array) -> Any:
    largest = logits.max(axis=0)
    weights = np.exp(np.where(logits == largest, 0, logits - largest))
    return weights / weights.sum(axis=0)


REDUCTIONS: Mapping[str, Callable[..., Any]] = {
    "sum": np.add.reduce,
    "mean": np.mean,
    "min": np.minimum.reduce,
    "max": np.maximum.reduce,
}
FUNCTIONS: Mapping[str, Callable[..., Any]] = {
    **{str(name): function for name, function in ARRAY_OPERATIONS.items()},
    "sign": np.sign,
    "normal_cdf": lambda x: ARRAY_OPERATIONS["erfc"](x * -math.sqrt(0.5)) / 2,
    "outer": lambda left, right: left[:, None] * right,
    "softmax": _softmax,
}
