"""The result of a group fit."""

import functools
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from reward_lab.engine.core.numerics import Array
from reward_lab.engine.core.parameters import Parameter
from reward_lab.engine.inference.group.by import By, Cohort
from reward_lab.engine.inference.group.hierarchy import Link
from reward_lab.engine.inference.group.mixing import diagnose

MAX_RHAT, MIN_ESS = 1.01, 400
ENDS = (0.025, 0.975)


class TermKey(NamedTuple):
    group: str
    parameter: str
    term: str  # centre, spread, slope, difference, or a whole number's share_N


class Term(NamedTuple):
    group: str
    parameter: str
    term: str
    mean: float
    sd: float
    low: float
    high: float
    rhat: float
    ess: float

    @property
    def is_settled(self) -> bool:
        return self.rhat <= MAX_RHAT and self.ess >= MIN_ESS


def summarised(key: TermKey, draws: Array) -> Term:
    """From [chain, draw]."""
    low, high = np.quantile(draws, ENDS).tolist()
    return Term(*key, float(draws.mean()), float(draws.std(ddof=1)), low, high, *diagnose(draws))


@dataclass(frozen=True, eq=False)
class GroupFit:
    variant: str
    parameters: tuple[Parameter, ...]  # the free ones
    links: Mapping[str, Link]
    by: By | None
    cohorts: tuple[Cohort, ...]
    people: tuple[str, ...]  # all in the data, with any who were left out
    terms: tuple[Term, ...]
    draws: Mapping[TermKey, Array]  # [chain, draw]
    own_draws: Mapping[str, Array]  # by parameter: [chain, draw, person], NaN if left out
    prior_led: frozenset[TermKey]  # where the answer is mostly the prior
    sweeps: int  # of every move, in each chain

    def parameter(self, name: str) -> Parameter:
        """Return the free parameter that has this name."""
        return next(parameter for parameter in self.parameters if parameter.name == name)

    def term(self, parameter: str, term: str = "centre", group: str | None = None) -> Term:
        """Of the first group that has it, unless one is named."""
        wanted = (t for t in self.terms if (t.parameter, t.term) == (parameter, term))
        return next(t for t in wanted if group in (None, t.group))

    def centre_at(self, parameter: str, x: Array) -> Array:
        """[x, draw]: the median person at these standardised values of the covariate."""
        link, group = self.links[parameter], self.cohorts[0].name
        centre, slope = (
            self.draws[TermKey(group, parameter, t)].ravel() for t in ("centre", "slope")
        )
        return link.value(link.z(centre) + np.outer(x, slope))

    @property
    def unsettled(self) -> tuple[str, ...]:
        """The parameters on which the chains did not come to agree in time."""
        return tuple(dict.fromkeys(term.parameter for term in self.terms if not term.is_settled))

    @property
    def mostly_prior(self) -> tuple[str, ...]:
        """The parameters whose centre, in some group, owes little to the data."""
        led = {key.parameter for key in self.prior_led if key.term == "centre"}
        return tuple(p.name for p in self.parameters if p.name in led)

    @property
    def left_out(self) -> list[str]:
        fitted = set(np.concatenate([cohort.people for cohort in self.cohorts]).tolist())
        return [name for place, name in enumerate(self.people) if place not in fitted]

    @functools.cached_property
    def means(self) -> dict[str, Array]:
        return {name: draws.mean(axis=(0, 1)) for name, draws in self.own_draws.items()}

    @property
    def lows(self) -> dict[str, Array]:
        return self._quantiles(ENDS[0])

    @property
    def highs(self) -> dict[str, Array]:
        return self._quantiles(ENDS[1])

    def _quantiles(self, share: float) -> dict[str, Array]:
        return {name: np.quantile(own, share, (0, 1)) for name, own in self.own_draws.items()}
