"""This module turns the sampler's draws into the terms that a group fit reports."""

import functools
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from reward_lab.engine.core.numerics import Array
from reward_lab.engine.inference.group.centres import (
    Centre,
    ContrastCentre,
    ParameterCentre,
    applies,
    correlated,
    two_sides,
)
from reward_lab.engine.inference.group.contrasts import Contrast
from reward_lab.engine.inference.group.design import EVERYONE, Cohort, Design
from reward_lab.engine.inference.group.hierarchy import WHOLE, Link
from reward_lab.engine.inference.group.layout import CHAINS, SPREAD
from reward_lab.engine.inference.group.paired import Pairing
from reward_lab.engine.inference.group.posterior import TermKey

SHARES_LISTED = 8  # a whole number with more values than this gets a centre and a spread only
HALF_NORMAL_MEAN, HALF_NORMAL_SD = math.sqrt(2 / math.pi), math.sqrt(1 - 2 / math.pi)


class CohortDraws(NamedTuple):
    """What one cohort's sampler has drawn. Its rows are those of `pairing.links`."""

    cohort: Cohort
    pairing: Pairing
    group: Array  # [draw, MEAN | each slope | SPREAD, row, chain]
    shares: Mapping[int, Array]  # by a whole number's row: [draw, level, chain]

    def coefficients(self, link: Link) -> Array:
        """Return μ and any slopes, as [level and then differences, column, chain, draw]."""
        rows = self.pairing.rows_of(link.name)
        if link.kind == WHOLE:
            mean_level = np.tensordot(self.shares[rows[0]], np.arange(link.levels), (1, 0))
            return np.asarray(mean_level.T[None, None])
        return self.group[:, :SPREAD, rows].transpose(2, 1, 3, 0)


@dataclass(frozen=True, eq=False)
class GroupDraws:
    """Every cohort's draws. A term's draws are [chain, draw]."""

    design: Design
    links: Sequence[Link]  # in the order of the report
    cohorts: Sequence[CohortDraws]

    @functools.cached_property
    def centres(self) -> dict[str, ParameterCentre]:
        return {
            link.name: ParameterCentre(
                self.design,
                link,
                np.concatenate([one.coefficients(link) for one in self.cohorts], axis=1),
            )
            for link in self.links
        }

    @functools.cached_property
    def terms(self) -> dict[TermKey, Array]:
        """Each parameter's centres, its spreads and then its effects."""
        terms: dict[TermKey, Array] = {}
        for name, centre in self.centres.items():
            terms |= self._values(name, centre, "centre")
            for one in self.cohorts:
                terms |= self._spreads(centre.link, one)
            terms |= self._effects(name, centre)
        return terms

    def _values(self, name: str, centre: Centre, term: str) -> dict[TermKey, Array]:
        cells = {
            group: cell
            for group, cell in self.design.cells.items()
            if all(map(centre.depends_on, cell))
        }
        cells = cells or {EVERYONE: {}}
        return {TermKey(group, name, term): centre.at(cell) for group, cell in cells.items()}

    def _effects(self, name: str, centre: Centre) -> dict[TermKey, Array]:
        effects = {}
        for comparison in self.design.comparisons:
            if applies(centre, comparison):
                first, second = two_sides(centre, comparison, comparison.predictor.is_number)
                effects[TermKey(comparison.group, name, comparison.term)] = second - first
        return effects

    def _spreads(self, link: Link, own: CohortDraws) -> dict[TermKey, Array]:
        """Return how far a cohort's people differ: in the parameter, and in its differences."""
        design, (level, *differences) = self.design, own.pairing.rows_of(link.name)
        group = design.name_of(design.separate, own.cohort.name) if design.separate else EVERYONE
        if link.kind == WHOLE:
            terms = _whole_number_terms(link, own.shares[level])
            return {TermKey(group, link.name, term): draws.T for term, draws in terms.items()}
        spreads = {TermKey(group, link.name, "spread"): own.group[:, SPREAD, level].T}
        for condition, row in zip(design.conditions[1:], differences, strict=False):
            assert design.within
            name = design.name_of(design.within, condition)
            name = f"{name} in {group}" if design.separate else name
            spreads[TermKey(name, link.name, "difference_spread")] = own.group[:, SPREAD, row].T
        return spreads

    def contrast_centres(
        self, contrasts: Sequence[Contrast], people: Sequence[Array]
    ) -> dict[str, ContrastCentre]:
        """Return each contrast's centre. `people` has each cohort's z, as [draw, row, lane]."""
        if not contrasts:
            return {}
        # This is [row, draw in any chain, person].
        z = np.concatenate([own.reshape(*own.shape[:2], -1, CHAINS) for own in people], axis=2)
        z = z.transpose(1, 0, 3, 2).reshape(z.shape[1], -1, z.shape[2])
        rows_of = self.cohorts[0].pairing.rows_of
        continuous = {link.name: z[rows_of(link.name)] for link in self.links if link.kind != WHOLE}
        return {
            one.text: ContrastCentre(
                one, correlated({name: self.centres[name] for name in one.parameters}, continuous)
            )
            for one in contrasts
        }

    def contrast_terms(self, contrasts: Mapping[str, ContrastCentre]) -> dict[TermKey, Array]:
        """Return the contrasts' values and effects. One that is not always finite has none."""
        terms: dict[TermKey, Array] = {}
        for name, centre in contrasts.items():
            with np.errstate(invalid="ignore"):
                own = self._values(name, centre, "contrast") | self._effects(name, centre)
            if all(np.isfinite(draws).all() for draws in own.values()):
                terms |= own
        return terms

    def people_values(self, people: Sequence[Array], count: int) -> dict[str, Array]:
        """Return each parameter's [chain, draw, place in the data], with NaN for those left out."""
        shape = CHAINS, len(people[0]), count
        values = {link.name: np.full(shape, np.nan) for link in self.links}
        for own, z in zip(self.cohorts, people, strict=True):
            by_link = own.pairing.of_visits(z).swapaxes(0, 1)
            for link, draws in zip(own.pairing.visit_links, by_link, strict=True):
                by_visit = link.value(draws).reshape(len(z), -1, CHAINS)
                values[link.name][..., own.cohort.people] = by_visit.transpose(2, 0, 1)
        return values

    def mostly_prior(self) -> Iterator[TermKey]:
        """Yield the terms whose prior has neither lost half its variance nor moved by its sd."""
        for name, centre in self.centres.items():
            for key, draws, prior_mean, prior_sd in self._with_priors(name, centre):
                if draws.var() > prior_sd**2 / 2 and abs(draws.mean() - prior_mean) < prior_sd:
                    yield key

    def _with_priors(
        self, name: str, centre: ParameterCentre
    ) -> Iterator[tuple[TermKey, Array, float, float]]:
        """Yield terms with their draws on the link's scale, and their prior's mean and sd."""
        design, link = self.design, centre.link
        m, s = link.m, link.s
        if link.kind == WHOLE:
            levels = np.arange(link.levels)
            m, s = levels.mean(), levels.std() / math.sqrt(link.levels + 1)
        for column, own in enumerate(self.cohorts):
            yield TermKey(own.cohort.name, name, "centre"), centre.coefficients[0, column], m, s
            if link.kind != WHOLE:
                for key, draws in self._spreads(link, own).items():
                    yield key, draws, HALF_NORMAL_MEAN * s, HALF_NORMAL_SD * s
        for comparison in design.comparisons:
            if applies(centre, comparison) and link.kind != WHOLE:
                # The prior of an effect follows from the weights that it puts on the coefficients.
                weights = np.eye(design.weights({}).size).reshape(*design.weights({}).shape, 1, -1)
                low, high = two_sides(ParameterCentre(design, link, weights), comparison, True)
                first, second = two_sides(centre, comparison, linear=True)
                key = TermKey(comparison.group, name, comparison.term)
                yield key, second - first, 0, s * float(np.linalg.norm(high - low))


def _whole_number_terms(link: Link, shares: Array) -> dict[str, Array]:
    """Return the deviation and the shares, from shares as [draw, level, chain]."""
    values = link.value(np.arange(link.levels))
    mean = (shares * values[:, None]).sum(axis=1)
    variance = (shares * (values[:, None] - mean[:, None]) ** 2).sum(axis=1)
    terms = {"spread": np.sqrt(variance)}
    if link.levels <= SHARES_LISTED:
        terms |= {f"share_{value:g}": shares[:, level] for level, value in enumerate(values)}
    return terms
