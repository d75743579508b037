"""Prior distributions, for MAP estimates and for the evidence."""

from dataclasses import dataclass

import numpy as np

from reward_lab.engine.core.numerics import Array

# Each distribution's arguments, in order.
DISTRIBUTIONS = {
    "beta": ("a", "b"),
    "gamma": ("shape", "scale"),
    "normal": ("mean", "sd"),
    "uniform": (),
}
_TINY = 1e-9  # keeps the penalty finite at the edge of a distribution's support


@dataclass(frozen=True)
class Exponential:
    """What `recover` can draw from in place of a range: `least` plus an exponential variable."""

    least: float
    mean: float


@dataclass(frozen=True)
class Prior:
    distribution: str
    arguments: tuple[float, ...] = ()

    def penalty(self, values: Array) -> Array:
        """The negative log density, up to a constant. It is the same in any unit."""
        if self.distribution == "uniform":
            return np.zeros_like(values)
        first, second = self.arguments
        if self.distribution == "normal":
            return np.square((values - first) / second) / 2
        if self.distribution == "gamma":
            values = values / second
        rising: Array = (1 - first) * np.log(np.maximum(values, _TINY))
        if self.distribution == "gamma":
            return np.asarray(rising + values)
        falling: Array = (1 - second) * np.log(np.maximum(1 - values, _TINY))
        return rising + falling

    def quantiles(self, shares: Array, low: float, high: float) -> Array:
        """Of the part of the distribution that lies from `low` to `high`."""
        from scipy import special

        ends = np.array([low, high])
        if self.distribution == "uniform":
            return low + (high - low) * shares
        first, second = self.arguments
        if self.distribution == "normal":
            below, above = special.ndtr((ends - first) / second)
            values = first + second * special.ndtri(below + (above - below) * shares)
        elif self.distribution == "gamma":
            below, above = special.gammainc(first, ends.clip(0) / second)
            values = second * special.gammaincinv(first, below + (above - below) * shares)
        else:
            below, above = special.betainc(first, second, ends.clip(0, 1))
            values = special.betaincinv(first, second, below + (above - below) * shares)
        return np.asarray(values).clip(low, high)

    def scaled(self, factor: float) -> "Prior":
        """The same belief about a parameter whose unit is `factor` times larger."""
        if self.distribution == "gamma":
            return Prior("gamma", (self.arguments[0], self.arguments[1] * factor))
        if self.distribution == "normal":
            return Prior("normal", tuple(argument * factor for argument in self.arguments))
        return self

    def __str__(self) -> str:
        pairs = zip(DISTRIBUTIONS[self.distribution], self.arguments, strict=True)
        return f"{self.distribution}({', '.join(f'{name} {value:.3g}' for name, value in pairs)})"
