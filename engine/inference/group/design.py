"""A design says who is fitted with whom, and which of them are compared.

Groups that are the only predictor are fitted separately, as cohorts. Otherwise there is one cohort,
and one regression on all the predictors, so that each effect is adjusted for the others.
"""

import functools
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

import numpy as np

from reward_lab.engine.core.dataset import Dataset
from reward_lab.engine.core.errors import InputError, counted, listed, shown
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.data.cells import written
from reward_lab.engine.inference.group.predictors import Predictor

EVERYONE = "all"  # the name of the only cohort, where there are no groups
MAX_GROUPS = 20
ABSENT = -1  # in place of a visit that a person did not make
LOW_AND_HIGH_COVARIATE = (0.1, 0.9)  # the quantiles at which a slope is put into words
LEAST_OWN_VARIANCE = 1e-6  # with a smaller share, a predictor is a sum of the others

# A kind of person, as some predictors' values by name. They are average on the other predictors.
Cell: TypeAlias = Mapping[str, str | float]


class Cohort(NamedTuple):
    """People who are fitted together."""

    name: str
    visits: Array  # [person, condition]: their places in the data, or ABSENT
    covariates: Array  # [person, column], with a mean of 0

    @property
    def people(self) -> Array:
        """The places in the data of all their visits, with each person's together."""
        return np.asarray(self.visits[self.visits != ABSENT])


class Comparison(NamedTuple):
    """A predictor's effect: the value at `second`, less the value at `first`."""

    group: str  # this and `term` name it in the summary
    term: str  # difference, slope or interaction
    predictor: Predictor
    first: str | float
    second: str | float
    among: Cell | None = None  # the people to whom it is limited
    of: "Comparison | None" = None  # in an interaction, the effect that is compared


@dataclass(frozen=True, eq=False)
class Design:
    """Who is in a group fit. The predictors have no value for anyone who is left out."""

    visits: Array  # [person, condition]: everyone's places in the data, or ABSENT
    by: tuple[Predictor, ...] = ()
    within: Predictor | None = None

    @property
    def predictors(self) -> tuple[Predictor, ...]:
        return (self.within, *self.by) if self.within else self.by

    @functools.cached_property
    def conditions(self) -> list[str]:
        return self.within.levels if self.within else [EVERYONE]

    @property
    def separate(self) -> Predictor | None:
        """The predictor whose groups are fitted separately, if there is one."""
        return self.by[0] if len(self.by) == 1 and not self.by[0].is_number else None

    def of_each_person(self, predictor: Predictor) -> Array:
        """Return a predictor's value for each row of `visits`."""
        return np.asarray(predictor.column[self.visits.max(axis=1)])

    @functools.cached_property
    def cohorts(self) -> tuple[Cohort, ...]:
        if self.separate:
            groups = self.of_each_person(self.separate)
            members = {name: self.visits[groups == name] for name in self.separate.levels}
            return tuple(
                Cohort(name, one, np.zeros((len(one), 0))) for name, one in members.items()
            )
        if not self.by:
            return (Cohort(EVERYONE, self.visits, np.zeros((len(self.visits), 0))),)
        return (Cohort(EVERYONE, self.visits, np.hstack(self.centred_codes) @ self._whitening),)

    @functools.cached_property
    def centred_codes(self) -> list[Array]:
        """For each of `by`, its codes as [person, column], less their means."""
        return [self._centred(one, self.of_each_person(one)) for one in self.by]

    def _centred(self, predictor: Predictor, values: Array) -> Array:
        everyones = _codes(predictor, self.of_each_person(predictor))
        return np.asarray((_codes(predictor, values) - everyones.mean(0)) / everyones.std(0))

    @functools.cached_property
    def _whitening(self) -> Array:
        """The matrix that makes the codes uncorrelated, with standard deviations of 1.

        A prior on the slopes of such columns is Zellner's g-prior. It does not depend on the order
        of the predictors, on their units, or on which group comes first.
        """
        sizes, axes = np.linalg.eigh(np.atleast_2d(np.cov(np.hstack(self.centred_codes).T)))
        return np.asarray(axes / np.sqrt(sizes) @ axes.T)

    def weights(self, cell: Cell) -> Array:
        """Return the weights that turn a parameter's coefficients into z for such a person.

        They are [level and then differences, column]. The columns are each cohort's μ, or else the
        only cohort's μ and its slopes.
        """
        row: Array = np.ones(1)
        if self.separate:
            group = cell.get(self.separate.name)
            row = np.array([len(one.visits) * (group in (None, one.name)) for one in self.cohorts])
            row = row / row.sum()
        elif self.by:
            codes = [
                self._centred(one, np.array([cell[one.name]]))[0]
                if one.name in cell
                else np.zeros(columns.shape[1])
                for one, columns in zip(self.by, self.centred_codes, strict=True)
            ]
            row = np.append(1, np.concatenate(codes) @ self._whitening)
        all_codes = condition_codes(len(self.conditions))
        if self.within and self.within.name in cell:
            return np.outer(all_codes[self.conditions.index(str(cell[self.within.name]))], row)
        return np.outer(all_codes.mean(axis=0), row)

    def name_of(self, predictor: Predictor, level: str) -> str:
        """Return a level's name in the summary, which has its predictor's if another shares it."""
        others = (one for one in self.predictors if one is not predictor)
        is_shared = level == EVERYONE or any(level in one.levels for one in others)
        return f"{predictor.name} {level}" if is_shared else level

    def label(self, predictor: Predictor, level: str) -> str:
        """Return what a sentence calls a level."""
        return predictor.label(level) if predictor.is_coded else self.name_of(predictor, level)

    @functools.cached_property
    def cells(self) -> dict[str, Cell]:
        """The kinds of person whose centres are reported, by their names in the summary."""
        cells: dict[str, Cell] = {} if self.separate else {EVERYONE: {}}
        for one in self.predictors:
            cells |= {self.name_of(one, level): {one.name: level} for level in one.levels}
        return cells

    @functools.cached_property
    def comparisons(self) -> list[Comparison]:
        """The effects that are reported. Each level is compared with its predictor's first."""
        within = list(self._effects_of(self.within)) if self.within else []
        between = [effect for one in self.by for effect in self._effects_of(one)]
        comparisons = [*within, *between]
        for effect in within:
            for one in self.by:
                comparisons += [
                    effect._replace(
                        group=f"{effect.group} in {self.name_of(one, level)}",
                        among={one.name: level},
                    )
                    for level in one.levels
                ]
            for other in between:
                where = (
                    f"by {other.predictor.name}" if other.term == "slope" else f"in {other.group}"
                )
                group = f"{effect.group} {where}"
                comparisons.append(other._replace(group=group, term="interaction", of=effect))
        return comparisons

    def _effects_of(self, predictor: Predictor) -> Iterator[Comparison]:
        if predictor.is_number:
            values = self.of_each_person(predictor)
            name = EVERYONE if len(self.predictors) == 1 else predictor.name
            yield Comparison(
                name, "slope", predictor, values.mean(), values.mean() + values.std(ddof=1)
            )
        for level in predictor.levels[1:]:
            name = self.name_of(predictor, level)
            yield Comparison(name, "difference", predictor, predictor.levels[0], level)

    def low_and_high(self, covariate: Predictor) -> tuple[float, float]:
        """Return two round values of a covariate, between which its slope is put into words."""
        values = self.of_each_person(covariate)
        low, high = np.quantile(values, LOW_AND_HIGH_COVARIATE, method="nearest").tolist()
        if low == high:  # nearly everyone has the same value
            low, high = float(values.min()), float(values.max())
        decimals = max(0, 2 - math.floor(math.log10(high - low)))  # three digits of the distance
        return round(low, decimals), round(high, decimals)

    def subsets(self) -> dict[str, tuple[str, Array]]:
        """Return each cohort in each condition by name, with its label and its visits."""
        subsets = {}
        for cohort in self.cohorts:
            for condition, places in zip(self.conditions, cohort.visits.T, strict=True):
                parts = [(self.within, condition), (self.separate, cohort.name)]
                name = " in ".join(self.name_of(one, level) for one, level in parts if one)
                label = " in ".join(self.label(one, level) for one, level in parts if one)
                subsets[name or EVERYONE] = label, places[places != ABSENT]
        return subsets


def condition_codes(count: int) -> Array:
    """Return [condition, level and then differences]: what a visit's z takes of each of those.

    The level is the person's mean over the conditions. Each difference is from the first.
    """
    return np.column_stack([np.ones(count), np.eye(count)[:, 1:] - 1 / count])


def _codes(predictor: Predictor, values: Array) -> Array:
    """Return [value, column]: a covariate itself, or a 1 under each group but the first."""
    if predictor.is_number:
        return values.astype(float)[:, None]
    return np.asarray(values[:, None] == np.array(predictor.levels[1:], object), float)


def checked_design(
    data: Dataset, by: Sequence[Predictor] = (), within: Predictor | None = None
) -> Design:
    """Return the design of those who answered and have every predictor, or refuse an empty one."""
    person = np.arange(len(data.people))
    if within:
        numbers: dict[str, int] = {}
        person = np.array([numbers.setdefault(one.person, len(numbers)) for one in data.visits])
        by = [_for_all_visits(one, data) for one in by]
    is_kept = data.per_person(~data.rows["missed"]) > 0
    for one in by:
        is_kept &= one.is_known
    by, within = [one.only(is_kept) for one in by], within and within.only(is_kept)

    kept = np.flatnonzero(is_kept)
    conditions = within.levels if within else [EVERYONE]
    condition = [conditions.index(name) for name in within.column[kept]] if within else 0
    visits = np.full((person.max() + 1, len(conditions)), ABSENT)
    visits[person[kept], condition] = kept
    design = Design(visits[(visits != ABSENT).any(axis=1)], tuple(by), within)
    _refuse_small_groups(design)
    _refuse_confounded(design)
    _refuse_unpaired(design)
    return design


def _for_all_visits(predictor: Predictor, data: Dataset) -> Predictor:
    """Give all of a person's visits the value that any of them has. They must not disagree."""
    known: dict[str, str | float] = {}
    for visit, value, is_known in zip(
        data.visits, predictor.column.tolist(), predictor.is_known, strict=True
    ):
        if is_known and known.setdefault(visit.person, value) != value:
            both = f"{written(known[visit.person])} and {written(value)}"
            raise InputError(
                f"--by {predictor.name} needs one value for each person, and participant "
                f"{shown(visit.person)} has {both}. Give each person's "
                "value in a table, with --people."
            )
    unknown = math.nan if predictor.is_number else ""
    values = np.array([known.get(visit.person, unknown) for visit in data.visits], object)
    return predictor._replace(values=values.tolist())


def _refuse_small_groups(design: Design) -> None:
    for one in design.by:
        values = design.of_each_person(one) if len(design.visits) else np.zeros(0)
        if one.is_number:
            if len(values) < 3 or values.min() == values.max():
                raise InputError(f"a slope needs at least 3 people, who differ in {one.name}.")
            continue
        if not 2 <= len(one.levels) <= MAX_GROUPS:
            raise InputError(
                f"{one.name} has {counted(len(one.levels), 'value')} "
                f"({listed(one.levels) or 'none'}); comparing groups needs 2 to {MAX_GROUPS}."
            )
        for level in one.levels:
            if np.count_nonzero(values == level) < 2:
                raise InputError(
                    f"a group needs at least 2 people, and {one.name} {shown(level)} has 1."
                )
    if len(design.visits) < 2:
        raise InputError(
            f"a group needs at least 2 people, and the data have {len(design.visits)}."
        )


def _refuse_confounded(design: Design) -> None:
    """Refuse predictors whose effects the data cannot tell apart."""
    if len(design.by) < 2:
        return
    names, codes = [one.name for one in design.by], design.centred_codes
    fewest = sum(columns.shape[1] for columns in codes) + 2
    if len(design.visits) < fewest:
        raise InputError(
            f"the effects of {listed(names)} need at least {fewest} people, and "
            f"{len(design.visits)} have a value for each. Leave out a --by."
        )
    for place in range(1, len(names)):
        correlations = np.corrcoef(np.hstack(codes[: place + 1]).T)
        if np.linalg.eigvalsh(correlations)[0] < LEAST_OWN_VARIANCE:
            raise InputError(
                f"{names[place]} and {listed(names[:place])} divide the people in the same way, "
                "so their effects cannot be told apart. Leave out a --by."
            )


def _refuse_unpaired(design: Design) -> None:
    """Refuse a condition that too few people did together with the first."""
    if not design.within:
        return
    first, *others = design.conditions
    if not others:
        raise InputError(f"--within: needs two conditions, and only {shown(first)} has answers.")
    for cohort in design.cohorts:
        did = cohort.visits != ABSENT
        for name, count in zip(others, (did[:, :1] & did[:, 1:]).sum(axis=0), strict=True):
            if count < 2:
                where = f" in {cohort.name}" if design.separate else ""
                raise InputError(
                    f"--within: needs at least 2 people whose ID is in both {shown(first)} and "
                    f"{shown(name)}, and found {count}{where}. If those hold different people, "
                    "use --by in its place."
                )
