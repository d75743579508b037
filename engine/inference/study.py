"""All that `fit` finds out about a set of people, for the command, the API and the app."""

import functools
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from reward_lab.engine.checks.assumptions import BoundsAndPrior
from reward_lab.engine.core.dataset import Dataset
from reward_lab.engine.core.errors import InputError
from reward_lab.engine.core.findings import Finding
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.core.work import in_parallel
from reward_lab.engine.inference.behaviour_check import (
    BehaviourCheck,
    check_behaviour,
    check_each_group,
)
from reward_lab.engine.inference.comparison import SCORES, Standing, learners_in_order, standings
from reward_lab.engine.inference.conflicts import bounds_and_priors, conflicts
from reward_lab.engine.inference.group import report
from reward_lab.engine.inference.group.contrasts import read_contrasts
from reward_lab.engine.inference.group.design import Design
from reward_lab.engine.inference.group.fit import MINUTES, checked_minutes, fit_group
from reward_lab.engine.inference.group.posterior import GroupFit
from reward_lab.engine.inference.people.fit import Fit, fit_all
from reward_lab.engine.inference.people.problem import Problem
from reward_lab.engine.inference.people.report import GROUP_METHOD, fit_columns, warnings
from reward_lab.engine.inference.predictive import FEWEST_PEOPLE, log_predictive
from reward_lab.engine.simulation.learner import NO_LEARNING


@dataclass(frozen=True, eq=False)
class VariantFit:
    """Everyone's fits under one variant."""

    problem: Problem
    alone: Sequence[Fit]  # each person's own best fit
    fits: Sequence[Fit]  # what is reported: those, or the group's posterior for each person
    group: GroupFit | None = None
    conflicts: Sequence[Finding] = ()  # where a bound or a prior overrules the data

    @property
    def method(self) -> str:
        if self.group:
            return GROUP_METHOD
        return "MAP" if self.problem.penalised else "ML"

    def findings(self) -> list[Finding]:
        """Return every reason to doubt the estimates, with any conflict first."""
        if self.group is None:
            return [*self.conflicts, *warnings(self.fits)]
        left_out = set(self.group.left_out)
        kept = [fit for fit in self.fits if fit.participant not in left_out]
        who = "sets of trials" if self.group.design.within else "people"
        return [*self.conflicts, *report.findings(self.group), *warnings(kept, True, who)]

    def bounds_and_priors(self) -> list[BoundsAndPrior]:
        return bounds_and_priors(self.problem, as_group=self.group is not None)


@dataclass(frozen=True, eq=False)
class StudyFit:
    """One set of people, fitted with each of several variants."""

    data: Dataset
    variants: Sequence[VariantFit]
    jobs: int | None = None

    @property
    def learners(self) -> list[VariantFit]:
        """The variants other than the baseline, unless it is all there is."""
        return [v for v in self.variants if v.problem.name != NO_LEARNING] or list(self.variants)

    @property
    def groups(self) -> list[GroupFit]:
        return [variant.group for variant in self.variants if variant.group]

    @functools.cached_property
    def standings(self) -> list[Standing]:
        fits = self._with_predictions([variant.alone for variant in self.variants])
        table = np.array([[getattr(fit, name) for name in SCORES] for fit in fits])
        names = [variant.problem.name for variant in self.variants]
        return standings(names, table.reshape(-1, len(names), len(SCORES)))

    @property
    def ranked_learners(self) -> list[VariantFit]:
        """The learners, with the one that the comparison chooses first."""
        if len(self.learners) == 1 or not self.standings:
            return self.learners
        by_name = {one.problem.name: one for one in self.learners}
        return [by_name[name] for name in learners_in_order(self.standings)]

    @property
    def leader(self) -> VariantFit:
        return self.ranked_learners[0]

    @functools.cached_property
    def _log_predictive(self) -> list[Array]:
        """Each variant's scores. They are found when first needed: one variant's text has none."""

        def score(one: VariantFit) -> Array:
            estimates = [None if fit.failure else fit.values for fit in one.alone]
            return log_predictive(one.problem, self.data, estimates)

        return list(in_parallel(score, self.variants, len(self.variants), self.jobs))

    def _with_predictions(self, by_variant: Sequence[Sequence[Fit]]) -> list[Fit]:
        """Return the fits with their `log_predictive`, and with each person's together."""
        return [
            replace(fits[person], log_predictive=float(scores[person]))
            for person in range(len(self.data.people))
            for fits, scores in zip(by_variant, self._log_predictive, strict=True)
        ]

    def columns(self) -> dict[str, Array]:
        fits = self._with_predictions([variant.fits for variant in self.variants])
        return fit_columns(
            [variant.problem for variant in self.variants],
            self.data,
            fits,
            [variant.method for variant in self.variants],
        )

    def behaviour_checks(self) -> list[BehaviourCheck]:
        """Compare each learner's behaviour with the people's. Each group and condition is alone."""
        checks = []
        for one in self.learners:
            if one.group:
                checks += check_each_group(one.problem, self.data, one.group)
                continue
            estimates = [fit.values or None for fit in one.fits]
            if check := check_behaviour(one.problem, self.data, estimates):
                checks.append(check)
        return checks


def one_by_one(
    posed: Sequence[Problem],
    data: Dataset,
    intervals: bool = False,
    jobs: int | None = None,
    diagnose: bool = True,
) -> StudyFit:
    """Fit each person alone, with each variant.

    Without `diagnose` there is no evidence, no test against a fixed bias and no search for
    conflicts, which together take longer than the fit.
    """
    variants = _fitted_alone(posed, data, intervals, jobs, with_evidence=diagnose)
    return _finished(variants, data, jobs) if diagnose else StudyFit(data, variants, jobs)


def _fitted_alone(
    posed: Sequence[Problem], data: Dataset, intervals: bool, jobs: int | None, with_evidence: bool
) -> list[VariantFit]:
    fits = fit_all(posed, data, intervals, jobs, with_evidence)
    variants = []
    for place, problem in enumerate(posed):
        own = fits[place :: len(posed)]
        variants.append(VariantFit(problem, alone=own, fits=own))
    return variants


def _finished(variants: Sequence[VariantFit], data: Dataset, jobs: int | None) -> StudyFit:
    """Look for conflicts, and compare the variants now, while the caller is showing progress."""
    evidence_leads = len(variants) > 1 and len(data.people) < FEWEST_PEOPLE

    def with_conflicts(one: VariantFit) -> VariantFit:
        if one.problem.name == NO_LEARNING:
            return one
        estimates = [fit.values for fit in one.alone]
        found = conflicts(one.problem, data, estimates, one.group is not None, evidence_leads)
        return replace(one, conflicts=found)

    study = StudyFit(data, [with_conflicts(one) for one in variants], jobs)
    if len(variants) > 1:
        _ = study.standings
    return study


def as_group(
    posed: Sequence[Problem],
    data: Dataset,
    design: Design,
    contrasts: Sequence[str] = (),
    minutes: float = MINUTES,
    jobs: int | None = None,
    diagnose: bool = True,
) -> StudyFit:
    """Fit the people as a group. The variants share the time, and the baseline is only compared."""
    deadline = time.monotonic() + 60 * checked_minutes(minutes)
    learners = [problem for problem in posed if problem.name != NO_LEARNING] or posed
    own_contrasts = read_contrasts(contrasts, learners, design)
    alone = StudyFit(
        data, _fitted_alone(posed, data, intervals=False, jobs=jobs, with_evidence=diagnose)
    )
    variants = list(alone.variants)
    for place, one in enumerate(alone.learners):
        if one.problem.free:
            left = max(deadline - time.monotonic(), 0) / 60 / (len(alone.learners) - place)
            seed = one.problem.experiment.seed
            group = fit_group(one.problem, data, design, seed, left, jobs, own_contrasts[place])
            fits = report.as_fits(group, one.problem, data, one.alone)
            variants[place] = VariantFit(one.problem, one.alone, fits, group)
    if not any(one.group for one in variants):
        raise InputError("a group fit needs a free parameter, and there is none.")
    return _finished(variants, data, jobs) if diagnose else StudyFit(data, variants, jobs)
