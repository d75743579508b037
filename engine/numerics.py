"""Scalar pieces that the models share."""

import math
from typing import Any, TypeAlias

from numpy.typing import NDArray

from reward_lab.engine.jit import fused_rule, inlined, rule

Array: TypeAlias = NDArray[Any]
Record: TypeAlias = Any  # one row of an array with named fields

# Parameter sets that a likelihood kernel holds at once: few enough to stay in the fastest cache.
LANES = 256


@rule
def delta_rule(value: float, rate: float, target: float) -> float:
    """Rescorla & Wagner (1972)."""
    return value + rate * (target - value)


@rule
def logistic(log_odds: float) -> float:
    """Softmax over two options, with no overflow."""
    # Past 700 the result is below 1e-304. Likelihoods use `surprise`, which has no such floor.
    return 1.0 / (1.0 + math.exp(min(-log_odds, 700.0)))


@rule
def surprise(log_odds: float) -> float:
    """−log(logistic(log_odds)), exact however extreme the odds."""
    return max(-log_odds, 0.0) + math.log1p(math.exp(-abs(log_odds)))


# A call to exp stops a loop from vectorising, so the likelihoods sum the Taylor series of
# exp(x / 128) and square it seven times.


@fused_rule
def vector_exp(x: float) -> float:
    """exp(x) to 1e-12 of its value, for |x| ≤ 50."""
    y = x * (1 / 128)
    y2 = y * y
    y4 = y2 * y2
    low = (1 + y) + y2 * (1 / 2 + y * (1 / 6))
    middle = (1 / 24 + y * (1 / 120)) + y2 * (1 / 720 + y * (1 / 5040))
    high = (1 / 40320 + y * (1 / 362880)) + y2 * (1 / 3628800 + y * (1 / 39916800))
    return _power_128(low + y4 * (middle + y4 * (high + y4 * (1 / 479001600))))


@rule
def _power_128(x: float) -> float:
    for _ in range(7):
        x *= x
    return x


@fused_rule
def _short_series(x: float) -> float:
    """For x ≤ 0. Where it is poor, its 128th power is too small to matter beside 1."""
    y = x * (1 / 128)
    return 1 + y * (1 + y * (1 / 2 + y * (1 / 6 + y * (1 / 24 + y * (1 / 120 + y * (1 / 720))))))


@inlined
def add_surprise(lanes: Array, odds: int, total: int, product: int, count: int) -> None:
    """Add `surprise` for `count` log odds, to 1e-13. Its log is left to `take_logs`.

    The other arguments are offsets into `lanes`. Short passes keep more work in flight than one.
    """
    for i in range(count):
        lanes[total + i] += max(-lanes[odds + i], 0.0)
        # 1 + exp(−40) is 1 in floating point, so the cut-off changes nothing.
        lanes[odds + i] = _short_series(max(-abs(lanes[odds + i]), -40.0))
    for i in range(count):
        lanes[product + i] += lanes[product + i] * _power_128(lanes[odds + i])


@rule
def take_logs(lanes: Array, total: int, product: int, count: int) -> None:
    for i in range(count):
        lanes[total + i] += math.log(lanes[product + i])
        lanes[product + i] = 1.0
