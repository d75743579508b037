"""These are the 95% intervals of what a player, or a class, did."""

import math
from typing import NamedTuple

from reward_lab.engine.core.errors import counted
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.core.parameters import Range

Z_95 = 1.96  # the normal deviate for a 95% interval
FEWEST_FOR_INTERVAL = 3
NO_INTERVAL = (math.nan, math.nan)


class Proportion(NamedTuple):
    """A player did something `times` times in `out_of` trials."""

    times: int
    out_of: int

    def __str__(self) -> str:
        return f"{counted(self.times, 'time')} in {self.out_of}"

    @property
    def share(self) -> float:
        return self.times / self.out_of if self.out_of else math.nan

    @property
    def interval(self) -> Range:
        """This is Wilson's 95% score interval, which holds for small counts.

        For k times in n, and p = k / n, it is (k + z²/2 ± z √(k (1 − p) + z²/4)) / (n + z²).
        Wilson (1927), Journal of the American Statistical Association 22, 209–212.
        """
        if not self.out_of:
            return 0, 1
        centre = self.times + Z_95**2 / 2
        half_width = Z_95 * math.sqrt(self.times * (1 - self.share) + Z_95**2 / 4)
        total = self.out_of + Z_95**2
        return (centre - half_width) / total, (centre + half_width) / total


def mean_interval(values: Array) -> Range:
    """Return Student's 95% interval for the mean of n values: mean ± t(n − 1) × sd / √n.

    Values that are very few, or all the same, say nothing about their spread, and have no interval.
    """
    if len(values) < FEWEST_FOR_INTERVAL or values.min() == values.max():
        return NO_INTERVAL
    from scipy.special import stdtrit  # a game should not wait for SciPy before it starts

    reach = stdtrit(len(values) - 1, 0.975) * values.std(ddof=1) / math.sqrt(len(values))
    return float(values.mean() - reach), float(values.mean() + reach)
