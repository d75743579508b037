"""Prior distributions, which MAP estimates and the evidence use."""

from dataclasses import dataclass

import numpy as np

from reward_lab.engine.core.numerics import Array

# The names of each distribution's arguments, in order.
DISTRIBUTIONS = {
    "beta": ("a", "b"),
    "gamma": ("shape", "scale"),
    "normal": ("mean", "sd"),
    "cauchy": ("centre", "scale"),
    "uniform": (),
}
_TINY = 1e-9  # keeps the penalty finite at the edge of a distribution's support


@dataclass(frozen=True)
class Exponential:
    """`least` plus an exponential variable, which `recover` can draw from in place of a range."""

    least: float
    mean: float


@dataclass(frozen=True)
class Prior:
    """One of DISTRIBUTIONS, with its arguments. A fit cuts it off at the parameter's bounds."""

    distribution: str
    arguments: tuple[float, ...] = ()

    @property
    def mode(self) -> float:
        """The most probable value. For a flat prior it is taken to be 0."""
        if self.distribution == "gamma":
            shape, scale = self.arguments
            return (shape - 1) * scale
        if self.distribution == "beta":
            a, b = self.arguments
            return (a - 1) / (a + b - 2) if a + b > 2 else 0.0
        return self.arguments[0] if self.arguments else 0.0

    def penalty(self, values: Array) -> Array:
        """Return the negative log density, up to a constant. It is the same in any unit."""
        penalty = np.zeros_like(values)
        if self.distribution == "normal":
            mean, sd = self.arguments
            penalty = np.square((values - mean) / sd) / 2
        elif self.distribution == "cauchy":
            centre, scale = self.arguments
            penalty = np.log1p(np.square((values - centre) / scale))
        elif self.distribution == "gamma":
            shape, scale = self.arguments
            penalty = (1 - shape) * _log(values / scale) + values / scale
        elif self.distribution == "beta":
            a, b = self.arguments
            penalty = (1 - a) * _log(values) + (1 - b) * _log(1 - values)
        return penalty

    def quantiles(self, shares: Array, low: float, high: float) -> Array:
        """Return the quantiles of the part of the distribution that lies from `low` to `high`."""
        from scipy import special

        def among(cumulative_at_ends: Array) -> Array:
            below, above = cumulative_at_ends
            return np.asarray(below + (above - below) * shares)

        ends = np.array([low, high])
        if self.distribution == "normal":
            mean, sd = self.arguments
            values = mean + sd * special.ndtri(among(special.ndtr((ends - mean) / sd)))
        elif self.distribution == "cauchy":
            centre, scale = self.arguments
            values = centre + scale * np.tan(among(np.arctan((ends - centre) / scale)))
        elif self.distribution == "gamma":
            shape, scale = self.arguments
            cumulative = among(special.gammainc(shape, ends.clip(0) / scale))
            values = scale * special.gammaincinv(shape, cumulative)
        elif self.distribution == "beta":
            a, b = self.arguments
            values = special.betaincinv(a, b, among(special.betainc(a, b, ends.clip(0, 1))))
        else:
            values = among(ends)
        return np.asarray(values).clip(low, high)

    def scaled(self, factor: float) -> "Prior":
        """Return the same belief about a parameter whose values are `factor` times larger."""
        if self.distribution == "gamma":
            shape, scale = self.arguments
            return Prior("gamma", (shape, scale * factor))
        if self.distribution in ("normal", "cauchy"):
            return Prior(self.distribution, tuple(x * factor for x in self.arguments))
        return self

    def __str__(self) -> str:
        if not self.arguments:
            return self.distribution
        pairs = zip(DISTRIBUTIONS[self.distribution], self.arguments, strict=True)
        arguments = ", ".join(f"{name} {short_number(value)}" for name, value in pairs)
        return f"{self.distribution}({arguments})"


def short_number(number: float) -> str:
    """Return a number with three significant digits, and with no exponent below a million."""
    return f"{float(f'{number:.3g}') + 0.0:g}"


def _log(values: Array) -> Array:
    return np.asarray(np.log(np.maximum(values, _TINY)))
