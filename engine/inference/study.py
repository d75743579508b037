"""All that `fit` finds out about a set of people, for the command, the API and the app."""

import functools
import time
from collections.abc import Sequence
from dataclasses import dataclass

from reward_lab.engine.core.dataset import Dataset
from reward_lab.engine.core.errors import InputError, located, shown
from reward_lab.engine.core.findings import Finding
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.data.roster import read_roster, trait
from reward_lab.engine.inference.behaviour_check import BehaviourCheck, check_behaviour
from reward_lab.engine.inference.comparison import Standing, compare
from reward_lab.engine.inference.group import report
from reward_lab.engine.inference.group.by import By, from_texts
from reward_lab.engine.inference.group.fit import (
    MINUTES,
    checked_cohorts,
    checked_minutes,
    fit_group,
)
from reward_lab.engine.inference.group.posterior import GroupFit
from reward_lab.engine.inference.people.fit import Fit, fit_all
from reward_lab.engine.inference.people.problem import Problem, named
from reward_lab.engine.inference.people.report import GROUP_METHOD, fit_columns, warnings
from reward_lab.engine.simulation.experiment import Experiment
from reward_lab.engine.simulation.learner import NO_LEARNING


@dataclass(frozen=True, eq=False)
class VariantFit:
    """One variant."""

    problem: Problem
    alone: Sequence[Fit]  # each person's own best fit
    fits: Sequence[Fit]  # what is reported: those, or the group's posterior for each person
    group: GroupFit | None = None

    @property
    def method(self) -> str:
        return GROUP_METHOD if self.group else "MAP" if self.problem.penalised else "ML"

    def findings(self) -> list[Finding]:
        if self.group is None:
            return warnings(self.fits)
        left_out = set(self.group.left_out)
        kept = [fit for fit in self.fits if fit.participant not in left_out]
        return report.findings(self.group) + warnings(kept, in_group=True)


@dataclass(frozen=True, eq=False)
class StudyFit:
    data: Dataset
    variants: Sequence[VariantFit]

    @property
    def learners(self) -> list[VariantFit]:
        """Without the baseline, unless it is all there is."""
        return [v for v in self.variants if v.problem.name != NO_LEARNING] or list(self.variants)

    @property
    def groups(self) -> list[GroupFit]:
        return [variant.group for variant in self.variants if variant.group]

    @functools.cached_property
    def standings(self) -> list[Standing]:
        return compare(_by_person([variant.alone for variant in self.variants]))

    @property
    def leader(self) -> VariantFit:
        """The learner with the most evidence."""
        behind = {standing.variant: standing.delta_log_evidence for standing in self.standings}
        return min(self.learners, key=lambda one: behind.get(one.problem.name, 0))

    def columns(self) -> dict[str, Array]:
        fits = _by_person([variant.fits for variant in self.variants])
        return fit_columns(
            [variant.problem for variant in self.variants],
            self.data,
            fits,
            [variant.method for variant in self.variants],
        )

    def behaviour_checks(self) -> list[BehaviourCheck]:
        found = (
            check_behaviour(one.problem, self.data, [fit.values or None for fit in one.fits])
            for one in self.learners
        )
        return [one for one in found if one]


def _by_person(by_variant: Sequence[Sequence[Fit]]) -> list[Fit]:
    return [fit for fits in zip(*by_variant, strict=True) for fit in fits]


def one_by_one(
    posed: Sequence[Problem], data: Dataset, intervals: bool = False, jobs: int | None = None
) -> StudyFit:
    fits = fit_all(posed, data, intervals, jobs)
    own = [fits[first :: len(posed)] for first in range(len(posed))]
    return StudyFit(data, [VariantFit(p, fits, fits) for p, fits in zip(posed, own, strict=True)])


def as_group(
    posed: Sequence[Problem],
    data: Dataset,
    by: By | None = None,
    minutes: float = MINUTES,
    jobs: int | None = None,
) -> StudyFit:
    """The variants share the time. The baseline is only compared, person by person."""
    deadline = time.monotonic() + 60 * checked_minutes(minutes)
    checked_cohorts(data, by)
    alone = one_by_one(posed, data, jobs=jobs)
    variants = list(alone.variants)
    for place, one in enumerate(alone.learners):
        if one.problem.free:
            left = max(deadline - time.monotonic(), 0) / 60 / (len(alone.learners) - place)
            group = fit_group(one.problem, data, by, one.problem.experiment.seed, left, jobs)
            fits = report.as_fits(group, one.problem, data, one.alone)
            variants[place] = VariantFit(one.problem, one.alone, fits, group)
    if not any(one.group for one in variants):
        raise InputError("a group fit needs a free parameter, and there is none.")
    return StudyFit(data, variants)


def of_variant(experiment: Experiment, data: Dataset, variant: str, minutes: float) -> VariantFit:
    """For the app."""
    return as_group([named(experiment, data, variant, {})], data, minutes=minutes).variants[0]


def relating(data: Dataset, column: str | None, people: object = None) -> By | None:
    """`people` is a table with a row for each person, as a file's name or a DataFrame."""
    if column is None:
        if people is not None:
            raise InputError("a table of people is used with --by. Name one of its columns there.")
        return None
    roster = None if people is None else read_roster(people)
    with located("by"):
        texts = trait(data, column, roster)
        if roster and not any(texts):
            raise InputError(
                f"no one in the data has a {column} in {roster.source}. Its first ID is "
                f"{shown(roster.ids[0])}, and the data's is {shown(data.people[0])}."
            )
        return from_texts(column, texts)
