"""The group model: each person's z is normal, and a link turns z into the parameter's value."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from reward_lab.engine.core.errors import InputError
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.core.parameters import HUGE, Parameter
from reward_lab.engine.inference.people.problem import Problem

PROBIT, EXP, PLAIN, WHOLE = range(4)
MAX_LEVELS = 256


class Link(NamedTuple):
    """value = offset + factor × (Φ(z), exp(z) or z). A whole number's z is its level, from 0."""

    name: str
    kind: int
    offset: float
    factor: float
    m: float = 0.0  # the prior's mean for μ
    s: float = 1.0  # the prior's scale for μ, σ and the slope
    levels: int = 0

    def value(self, z: Array) -> Array:
        from scipy.special import ndtr

        inner = ndtr(z) if self.kind == PROBIT else np.exp(z) if self.kind == EXP else z
        return np.asarray(self.offset + self.factor * inner)

    def z(self, values: Array) -> Array:
        """Infinite at the ends of the range."""
        from scipy.special import ndtri

        inner = (values - self.offset) / self.factor
        with np.errstate(divide="ignore", invalid="ignore"):
            z = (
                ndtri(inner)
                if self.kind == PROBIT
                else np.log(inner)
                if self.kind == EXP
                else inner
            )
        return np.asarray(z)


def links(problem: Problem) -> list[Link]:
    """Of the free parameters, with the whole numbers last."""
    return sorted((_link(p, problem) for p in problem.free), key=lambda link: link.kind == WHOLE)


def _link(parameter: Parameter, problem: Problem) -> Link:
    name, (low, high) = parameter.name, parameter.valid
    unit = problem.model.scale.span**parameter.reward_power
    if parameter.integer:
        low, high = (low, high) if high - low < MAX_LEVELS else problem.bounds[name]
        if high - low >= MAX_LEVELS:
            raise InputError(
                f"{name} takes {high - low + 1:,.0f} whole values; a group fit allows "
                f"{MAX_LEVELS}. Narrow its range, or hold it with --set."
            )
        return Link(name, WHOLE, low, 1, levels=int(high - low) + 1)
    if low > -HUGE and high < HUGE:
        return Link(name, PROBIT, low, high - low, *parameter.group_prior or (0, 1))
    first, last = problem.bounds[name]
    usual = problem.model.scale.midpoint if parameter.default is None else parameter.default * unit
    prior = parameter.prior.scaled(unit)
    if low <= -HUGE and high >= HUGE:
        m, s = usual, (last - first) / 6
        if prior.distribution == "normal":
            m, s = prior.arguments[0], prior.arguments[1] / 2
        if parameter.group_prior:
            m, s = (number * unit for number in parameter.group_prior)
        return Link(name, PLAIN, 0, 1, m, s)
    end, sign = (low, 1) if low > -HUGE else (high, -1)
    typical = abs(usual - end) or (last - first) / 6
    if prior.distribution == "gamma":
        typical = max(prior.arguments[0] - 1, 0.5) * prior.arguments[1]
    m, s = parameter.group_prior or (math.log(typical / unit), 1)
    return Link(name, EXP, end, sign, m + math.log(unit), s)


def routes(problem: Problem, linked: Sequence[Link]) -> Array:
    """For each of the model's parameters: which z it follows or −1, its kind, offset and factor."""
    places = {link.name: place for place, link in enumerate(linked)}
    rows = []
    for parameter in problem.model.parameters:
        place = places.get(problem.variant.tied.get(parameter.name, parameter.name), -1)
        held = (PLAIN, problem.values[parameter.name], 0)
        rows.append([place, *(held if place < 0 else linked[place][1:4])])
    return np.array(rows, float)
