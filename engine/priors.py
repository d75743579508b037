"""Prior distributions for MAP estimates."""

from dataclasses import dataclass

import numpy as np

from reward_lab.engine.numerics import Array

# Each distribution's arguments, in order.
DISTRIBUTIONS = {
    "beta": ("a", "b"),
    "gamma": ("shape", "scale"),
    "normal": ("mean", "sd"),
    "uniform": (),
}
_TINY = 1e-9  # keeps the penalty finite at the edge of a distribution's support


@dataclass(frozen=True)
class Prior:
    distribution: str
    arguments: tuple[float, ...] = ()

    def penalty(self, values: Array) -> Array:
        """The negative log density, up to a constant."""
        if self.distribution == "uniform":
            return np.zeros_like(values)
        first, second = self.arguments
        if self.distribution == "normal":
            return np.square((values - first) / second) / 2
        rising: Array = (1 - first) * np.log(np.maximum(values, _TINY))
        if self.distribution == "gamma":
            return rising + values / second
        falling: Array = (1 - second) * np.log(np.maximum(1 - values, _TINY))
        return rising + falling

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
