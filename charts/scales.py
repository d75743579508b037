"""Round limits and ticks."""

import math
from collections.abc import Iterable, Sequence

import numpy as np

from reward_lab.engine.core.numerics import Array
from reward_lab.engine.core.parameters import Range

FARTHEST = 1e100  # a learner that diverges must not overflow the scale


def round_step(span: float, most: int) -> float:
    """The smallest round step that cuts the span into at most that many parts."""
    rough = span / max(most, 1) if 1e-12 < span < math.inf else 1
    unit = 10.0 ** math.floor(math.log10(rough))
    sizes = (1, 2, 2.5, 5, 10) if unit != 1 else (1, 2, 5, 10)
    return next(size * unit for size in sizes if size * unit >= rough * (1 - 1e-9))


def ticks(limits: Range, most: int, least_step: float = 0) -> list[float]:
    step = max(round_step(limits[1] - limits[0], most), least_step)
    first, last = math.ceil(limits[0] / step - 1e-9), math.floor(limits[1] / step + 1e-9)
    return [count * step for count in range(first, min(last, first + 50) + 1)]


def rounded_out(low: float, high: float) -> Range:
    """Round limits that hold the range."""
    if not high - low > 1e-9 * max(abs(low), 1):
        low, high = (low - 0.5, low + 0.5) if math.isfinite(low) else (0, 1)
    step = round_step(high - low, 8)
    return math.floor(low / step + 1e-9) * step, math.ceil(high / step - 1e-9) * step


def holding(values: Iterable[Array | Sequence[float]], least: Range | None = None) -> Range:
    """Round limits that show every finite value, and at least the given range."""
    known = np.concatenate([least or (), *(np.ravel(part) for part in values)])
    known = known[np.isfinite(known)].clip(-FARTHEST, FARTHEST)
    low, high = (float(known.min()), float(known.max())) if len(known) else (0, 1)
    if least and low > least[0] - 1e-9 and high < least[1] + 1e-9:
        return least
    return rounded_out(low, high)
