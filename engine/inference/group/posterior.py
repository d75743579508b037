"""This module holds the result of a group fit, and judges whether its chains have converged.

R-hat and the bulk effective sample size follow Vehtari, Gelman, Simpson, Carpenter & Bürkner
(2021). Tests hold them to arviz-stats, which takes as long to import as a class's fit takes to run.
"""

import functools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from reward_lab.engine.core.numerics import Array, ranks
from reward_lab.engine.core.parameters import Parameter
from reward_lab.engine.inference.group.centres import Centre, ContrastCentre
from reward_lab.engine.inference.group.design import Design

MAX_RHAT, MIN_ESS = 1.01, 400
LOW_QUANTILE, HIGH_QUANTILE = 0.025, 0.975  # the ends of a 95% interval
SHORTEST_HALF_CHAIN = 4  # draws; a shorter one cannot be judged


class TermKey(NamedTuple):
    """The name of one quantity that describes a group."""

    group: str
    parameter: str  # or a contrast's expression
    term: str  # such as centre, spread or difference: docs/fitting.md lists them


class Term(NamedTuple):
    """One quantity's posterior: its mean, its standard deviation and its central 95% interval."""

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
    def key(self) -> TermKey:
        return TermKey(self.group, self.parameter, self.term)

    @property
    def has_converged(self) -> bool:
        """Whether the chains agree on this term, and have enough independent draws of it."""
        return self.rhat <= MAX_RHAT and self.ess >= MIN_ESS


class PosteriorInterval(NamedTuple):
    """A posterior mean, and the ends of the central 95% interval."""

    mean: float
    low: float
    high: float


def posterior_interval(draws: Array) -> PosteriorInterval:
    """Return the mean and the central 95% interval of all these draws."""
    low, high = np.quantile(draws, [LOW_QUANTILE, HIGH_QUANTILE]).tolist()
    return PosteriorInterval(float(draws.mean()), low, high)


def summarised(key: TermKey, draws: Array) -> Term:
    """Return the summary of a term's draws, which are [chain, draw]."""
    mean, low, high = posterior_interval(draws)
    rhat, ess = diagnose(draws)
    return Term(
        *key, mean=mean, sd=float(draws.std(ddof=1)), low=low, high=high, rhat=rhat, ess=ess
    )


@dataclass(frozen=True, eq=False)
class GroupFit:
    """The posterior of one variant's group model, for each cohort and for each person."""

    variant: str
    parameters: tuple[Parameter, ...]  # the free ones
    design: Design
    centres: Mapping[str, Centre]  # by a parameter's name or a contrast's expression
    people: tuple[str, ...]  # all in the data, with any who were left out; or else their visits
    terms: tuple[Term, ...]
    draws: Mapping[TermKey, Array]  # [chain, draw]
    people_draws: Mapping[str, Array]  # by parameter: [chain, draw, person], NaN if left out
    mostly_prior_terms: frozenset[TermKey]  # the terms that are mostly the prior
    sweeps: int  # the rounds of moves that each chain made
    # For each cohort, a function that returns the draws of its chains' z, group and shares.
    states: Sequence[Callable[[], list[Array]]] = ()

    def __getstate__(self) -> dict[str, object]:
        """Leave the chains' states out of a pickle, as the app's worker writes no draws."""
        return {**vars(self), "states": ()}

    def parameter(self, name: str) -> Parameter:
        """Return the free parameter that has this name."""
        return next(parameter for parameter in self.parameters if parameter.name == name)

    def term(self, parameter: str, term: str = "centre", group: str | None = None) -> Term:
        """Return a term of the group that is named, or else of the first group that has it."""
        return next(
            found
            for found in self.terms
            if (found.parameter, found.term) == (parameter, term) and group in (None, found.group)
        )

    @property
    def contrasts(self) -> dict[str, ContrastCentre]:
        return {name: one for name, one in self.centres.items() if isinstance(one, ContrastCentre)}

    @property
    def not_converged(self) -> tuple[str, ...]:
        """The parameters on which the chains did not come to agree in time."""
        names = {term.parameter for term in self.terms if not term.has_converged}
        return tuple(parameter.name for parameter in self.parameters if parameter.name in names)

    def can_state(self, name: str) -> bool:
        """Return whether a parameter or a contrast has a posterior, on which the chains agree."""
        parameters = self.contrasts[name].parameters if name in self.contrasts else [name]
        has_terms = any(term.parameter == name for term in self.terms)
        return has_terms and not set(parameters) & set(self.not_converged)

    @property
    def mostly_prior(self) -> tuple[str, ...]:
        """The parameters whose centre, in some group, owes little to the data."""
        names = {key.parameter for key in self.mostly_prior_terms if key.term == "centre"}
        return tuple(parameter.name for parameter in self.parameters if parameter.name in names)

    @property
    def left_out(self) -> list[str]:
        """The people who are in no cohort, as they have no answers or no value of a predictor."""
        fitted = set(np.concatenate([cohort.people for cohort in self.design.cohorts]).tolist())
        return [name for person, name in enumerate(self.people) if person not in fitted]

    @functools.cached_property
    def means(self) -> dict[str, Array]:
        """Each person's posterior mean, by parameter."""
        return {name: draws.mean(axis=(0, 1)) for name, draws in self.people_draws.items()}

    @property
    def lows(self) -> dict[str, Array]:
        """The lower end of each person's 95% interval, by parameter."""
        return self._people_quantiles(LOW_QUANTILE)

    @property
    def highs(self) -> dict[str, Array]:
        """The upper end of each person's 95% interval, by parameter."""
        return self._people_quantiles(HIGH_QUANTILE)

    def _people_quantiles(self, share: float) -> dict[str, Array]:
        return {
            name: np.quantile(draws, share, (0, 1)) for name, draws in self.people_draws.items()
        }


def diagnose(draws: Array) -> tuple[float, float]:
    """Return the rank-normalised split R-hat and the bulk effective sample size of [chain, draw].

    R-hat is the larger of that of the draws, and that of their distances from the median.
    """
    half = draws.shape[1] // 2
    if half < SHORTEST_HALF_CHAIN:
        return np.inf, 0.0
    if np.ptp(draws) == 0:  # as a contrast can be
        return 1.0, float(draws.size)
    halves = np.vstack([draws[:, :half], draws[:, -half:]])
    bulk, tails = _normal_scores(halves), _normal_scores(np.abs(halves - np.median(halves)))
    return max(_rhat(bulk), _rhat(tails)), effective_size(bulk)


def _normal_scores(draws: Array) -> Array:
    """Replace the draw of rank r among S with Φ⁻¹((r − 3/8) / (S + 1/4))."""
    from scipy.special import ndtri

    return np.asarray(ndtri((ranks(draws) - 3 / 8) / (draws.size + 1 / 4)))


def _rhat(chains: Array) -> float:
    """Return √((n − 1) / n + the variance of the chains' means / the variance within a chain)."""
    length = chains.shape[1]
    within, between = chains.var(axis=1, ddof=1).mean(), chains.mean(axis=1).var(ddof=1)
    return float(np.sqrt((length - 1) / length + between / within))


def effective_size(chains: Array) -> float:
    """Return S / τ for the S draws in [chain, draw], where τ = 2 Σ ρ(lag) − 1 from a lag of 0.

    The sum is Geyer's (1992) initial monotone sequence: the autocorrelations ρ are added in pairs,
    no pair may exceed an earlier one, and the sum stops at the first pair that is negative.
    """
    length, means = chains.shape[1], chains.mean(axis=1)
    # Padding to a power of two that is twice the length keeps the FFT from wrapping round.
    padded_length = 2 ** (2 * length - 1).bit_length()
    power = np.abs(np.fft.rfft(chains - means[:, None], padded_length)) ** 2
    covariances = np.fft.irfft(power.mean(axis=0))[:length] / length
    within = covariances[0] * length / (length - 1)
    correlations = 1 - (within - covariances) / (covariances[0] + means.var(ddof=1))
    correlations[0] = 1
    pairs = correlations[: length // 2 * 2].reshape(-1, 2).sum(axis=1)
    tau = 2 * np.minimum.accumulate(pairs).clip(0).sum() - 1
    return float(chains.size / max(tau, 1 / np.log10(chains.size)))
