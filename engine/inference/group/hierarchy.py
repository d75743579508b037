"""The group model: each person's z is normal, and a link turns z into the parameter's value.

For each parameter, person i has z_i ~ Normal(μ + b·x_i, σ), where x is any covariate. The priors
are μ ~ Normal(m, s), b ~ Normal(0, s) and σ ~ half-Normal(s). The valid range gives the link:

    low to high      PROBIT   low + (high − low)·Φ(z)
    low and up       EXP      low + exp(z), or high − exp(z) for a range with only an upper end
    any number       PLAIN    z
    whole numbers    WHOLE    low + z, where the group has a share of people at each level z
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from reward_lab.engine.checks.assumptions import ParameterSize, states_group_prior
from reward_lab.engine.core.errors import InputError
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.core.parameters import HUGE, Parameter, clipped
from reward_lab.engine.inference.people.problem import Problem

PROBIT, EXP, PLAIN, WHOLE = range(4)  # plain numbers, because compiled code reads them
MAX_LEVELS = 256
PRIOR_SD_IN_SIZES = 5  # how far one s of an assumed prior reaches
NO_Z = -1  # in `routes`, for a parameter that is held


class Link(NamedTuple):
    """One parameter's link and priors: value = offset + factor × (Φ(z), exp(z) or z)."""

    name: str
    kind: int
    offset: float
    factor: float
    m: float = 0.0  # the prior's mean for μ
    s: float = 1.0  # the prior's scale for μ, σ and the slope
    levels: int = 0  # how many values a whole number can take

    def value(self, z: Array) -> Array:
        """Return the parameter's values at these z."""
        from scipy.special import ndtr

        if self.kind == PROBIT:
            z = ndtr(z)
        elif self.kind == EXP:
            z = np.exp(z)
        return np.asarray(self.offset + self.factor * z)

    def z(self, values: Array) -> Array:
        """Return the z of these values. It is infinite at the ends of the range."""
        from scipy.special import ndtri

        z = (values - self.offset) / self.factor
        with np.errstate(divide="ignore", invalid="ignore"):
            if self.kind == PROBIT:
                z = ndtri(z)
            elif self.kind == EXP:
                z = np.log(z)
        return np.asarray(z)


def links(problem: Problem) -> list[Link]:
    """Return the links of the free parameters, with the whole numbers last."""
    return sorted((_link(p, problem) for p in problem.free), key=lambda link: link.kind == WHOLE)


def _link(parameter: Parameter, problem: Problem) -> Link:
    if parameter.integer:
        return _whole_number_link(parameter, problem)
    name, (low, high) = parameter.name, parameter.valid
    if not parameter.is_endless:
        link = Link(name, PROBIT, offset=low, factor=high - low)
    elif low > -HUGE:
        link = Link(name, EXP, offset=low, factor=1)
    elif high < HUGE:
        link = Link(name, EXP, offset=high, factor=-1)
    else:
        link = Link(name, PLAIN, offset=0, factor=1)
    if states_group_prior(parameter):
        m, s = _stated_prior(link, parameter, problem.model.scale.span**parameter.reward_power)
    elif parameter.is_wide:
        m, s = _weak_prior(link, parameter, problem.sizes[name])
    else:
        m, s = 0, 1  # the median person's value is then uniform over the range
    return link._replace(m=m, s=s)


def _stated_prior(link: Link, parameter: Parameter, unit: float) -> tuple[float, float]:
    """Return m and s from the file's `group_prior`, or else from its `prior` for one person."""
    if parameter.group_prior:
        m, s = parameter.group_prior
        if link.kind == PLAIN:
            return m * unit, s * unit
        return (m + math.log(unit), s) if link.kind == EXP else (m, s)
    assert parameter.prior
    prior = parameter.prior.scaled(unit)
    if link.kind == PLAIN:
        mean, sd = prior.arguments
        return mean, sd / 2  # μ and σ share the spread that the prior allows one person
    _, scale = prior.arguments
    return math.log(max(prior.mode, scale / 2)), 1  # the gamma's mode itself may be 0


def _weak_prior(link: Link, parameter: Parameter, size: ParameterSize) -> tuple[float, float]:
    """Return an m and s that cover values of this size, and several times larger, with ease."""
    low, high = parameter.valid
    # z is infinite at an end of the range, so m stands one size inside it.
    margin = min(size.scale, (high - low) / 2)
    middle = clipped(size.centre, (low + margin, high - margin))
    inwards = 1 if middle - low <= high - middle else -1
    m, far = link.z(np.array([middle, middle + inwards * PRIOR_SD_IN_SIZES * size.scale])).tolist()
    s = abs(far - m)
    if link.kind == PROBIT and not s < 1:  # a larger s would favour the ends of the range
        s = 1
    return m, s


def _whole_number_link(parameter: Parameter, problem: Problem) -> Link:
    low, high = parameter.valid
    if high - low >= MAX_LEVELS:
        low, high = problem.bounds[parameter.name]
    if high - low >= MAX_LEVELS:
        raise InputError(
            f"{parameter.name} takes {high - low + 1:,.0f} whole values; a group fit allows "
            f"{MAX_LEVELS}. Narrow its range, or hold it with --set."
        )
    return Link(parameter.name, WHOLE, offset=low, factor=1, levels=int(high - low) + 1)


def routes(problem: Problem, linked: Sequence[Link]) -> Array:
    """Return the table by which compiled code turns z into all of the model's parameters.

    Each parameter has a row: the index of the z that it follows, and its link's kind, offset and
    factor. One that is held follows NO_Z, and its offset is its value.
    """
    indices = {link.name: index for index, link in enumerate(linked)}
    rows = []
    for parameter in problem.model.parameters:
        leader = problem.variant.tied.get(parameter.name, parameter.name)
        if leader in indices:
            link = linked[indices[leader]]
            rows.append([indices[leader], link.kind, link.offset, link.factor])
        else:
            rows.append([NO_Z, PLAIN, problem.values[parameter.name], 0])
    return np.array(rows, float)
