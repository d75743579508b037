"""The operations `fit`, `review_fits` and `recover` estimate parameters and judge the estimates.

Each takes a request, which refuses bad options as it is constructed, and returns a result that
holds no DataFrame and no text. Requests compare by value and can be sent to the app's worker.
"""

import functools
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from reward_lab.api.request import (
    Data,
    Name,
    Setup,
    SetupKeywords,
    Table,
    as_list,
    check_jobs,
    check_whole_number,
    load_setup,
)
from reward_lab.charts.fits import estimates_picture, fit_picture, study_picture
from reward_lab.charts.picture import Picture
from reward_lab.engine.checks.assumptions import BoundsAndPrior
from reward_lab.engine.core.dataset import Dataset
from reward_lab.engine.core.errors import InputError, located, shown, unknown
from reward_lab.engine.core.export import as_columns
from reward_lab.engine.core.findings import Finding
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.core.parameters import checked_number
from reward_lab.engine.data.conditions import groups_or_conditions
from reward_lab.engine.data.questions import DataQuestion
from reward_lab.engine.data.sheet import spelling
from reward_lab.engine.inference import recovery
from reward_lab.engine.inference.behaviour_check import BehaviourCheck, check_behaviour
from reward_lab.engine.inference.comparison import Standing, learners_in_order, verdict
from reward_lab.engine.inference.estimates import Estimates
from reward_lab.engine.inference.group.fit import MAX_PEOPLE, MINUTES, design_for
from reward_lab.engine.inference.group.netcdf import as_netcdf
from reward_lab.engine.inference.group.predictors import conditions_of, read_predictors
from reward_lab.engine.inference.people.fit import Fit
from reward_lab.engine.inference.people.problem import Problem, problem_named, problems
from reward_lab.engine.inference.predictive import FEWEST_PEOPLE
from reward_lab.engine.inference.recovery import RecoveryStudy
from reward_lab.engine.inference.study import StudyFit, as_group, one_by_one
from reward_lab.engine.simulation.learner import NO_LEARNING
from reward_lab.engine.simulation.runs import MAX_AGENTS

MAX_MINUTES = 7 * 24 * 60
MIN_AGENTS_TO_RECOVER = 3  # two points always have a correlation of 1 or −1


def load_study(
    name: Name, data: Data, keywords: SetupKeywords, by: Sequence[str], within: str | None
) -> Setup:
    """Return the setup of a fit, with the data read by condition if `within` names any."""
    _require_texts("--by", by)
    if within is not None:
        _require_texts("--within", [within])
        if keywords.get("participant") is not None:
            raise InputError("--within compares a group of people. Leave out --participant.")
        if within == "file" and keywords.get("ids") == "different":
            raise InputError("--within file pairs the same IDs across files. Leave out --ids.")
    try:
        return load_setup(name, data, keywords, within=within or "")
    except DataQuestion as question:
        # The reader does not know what is to be compared, so its question may be beside the point.
        is_told = keywords.get("ids") == "different" or "group" in (keywords.get("columns") or ())
        columns = () if within or is_told else by
        paired = next((one for one in columns if _holds_conditions(name, data, keywords, one)), "")
        raise (groups_or_conditions(paired).as_error() if paired else question) from None


def _holds_conditions(name: Name, data: Data, keywords: SetupKeywords, column: str) -> bool:
    """Return whether the data can be read with this column as conditions, and some ID has two."""
    try:
        visits = load_setup(name, data, keywords, within=column).require_choices().visits
    except InputError:
        return False
    return len({visit.person for visit in visits}) < len(visits)


def _require_texts(option: str, given: Sequence[object]) -> None:
    for text in given:
        if not isinstance(text, str) or not text.strip():
            allowed = "an expression" if option == "--contrast" else "a column's heading, or 'file'"
            raise InputError(f"{option}: found {shown(text)}; allowed is {allowed}.")


@dataclass(frozen=True)
class FitRequest:
    """A fit estimates each variant's parameters, person by person or for the whole group."""

    setup: Setup
    variants: Sequence[str] = ()  # by default each learner's first; "all" names every one
    compare: bool = True  # if false, only the first variant is fitted, with no baseline
    diagnose: bool = True  # if false, the evidence and conflicts are left out, for twice the speed
    prior: bool = False  # MAP estimates, in place of maximum likelihood
    intervals: bool = False  # profile-likelihood intervals
    group: bool = False  # a hierarchical fit, which the next four options are for
    by: Sequence[str] = ()  # each is "file", or a column that divides or measures the people
    contrasts: Sequence[str] = ()  # expressions in the parameters
    people: Table | None = None  # a table with a row for each person, which may hold those columns
    minutes: float | None = None  # the sampler's time limit; by default `MINUTES`
    jobs: int | None = None

    def __post_init__(self) -> None:
        for_a_group = {
            "--within": self.setup.source.recipe.within or None,
            "--by": self.by or None,
            "--contrast": self.contrasts or None,
            "--people": self.people,
            "--minutes": self.minutes,
        }
        for option, value in for_a_group.items():
            if value is not None and not self.group:
                raise InputError(f"{option} is for a group fit. Add --group.")
        if self.group and self.prior:
            raise InputError("--group has priors of its own. Leave out --prior.")
        _require_texts("--contrast", self.contrasts)
        if self.minutes is not None:
            with located("--minutes"):
                checked_number(self.minutes, (0, MAX_MINUTES))
        check_jobs(self.jobs)
        self.setup.require_choices()

    @property
    def predictors(self) -> list[str]:
        """Return each of `by` once. A column of conditions is already compared, within people."""
        columns = {spelling(column): column for column in as_list(self.by)}
        columns.pop(spelling(self.setup.source.recipe.within), None)
        return list(columns.values())

    @functools.cached_property
    def problems(self) -> list[Problem]:
        """Return what is free and what is held in each variant that will be fitted."""
        setup = self.setup
        if self.compare:
            return problems(setup.experiment, setup.data, self.variants, setup.fixed, self.prior)
        first = self.variants[0] if self.variants else None
        return [
            replace(
                problem_named(setup.experiment, setup.data, first, setup.fixed),
                penalised=self.prior,
            )
        ]


@dataclass(frozen=True, eq=False)
class FitResult:
    """A fit's result holds the estimates, and simulates from them only when that is asked for."""

    study: StudyFit

    @functools.cached_property
    def behaviour_checks(self) -> list[BehaviourCheck]:
        return self.study.behaviour_checks()

    @functools.cached_property
    def estimates(self) -> dict[str, Array]:
        """Return a row for each person and variant. Its `log_predictive` can take a while."""
        return self.study.columns()

    def warnings(self) -> dict[str, list[Finding]]:
        """Return the reasons to doubt the estimates, by variant."""
        return {variant.problem.name: variant.findings() for variant in self.study.learners}

    def bounds_and_priors(self) -> dict[str, list[BoundsAndPrior]]:
        """Return each free parameter's bounds and prior, by variant."""
        return {one.problem.name: one.bounds_and_priors() for one in self.study.learners}

    def conflicts(self) -> list[str]:
        """Return a sentence for each bound or prior that overrules the data."""
        return [
            f"{variant.problem.name}: {conflict.title}. {conflict.reason}"
            for variant in self.study.learners
            for conflict in variant.conflicts
        ]

    def draws_as_netcdf(self) -> bytes:
        """Return the first group fit's draws. Their log likelihoods can take a while."""
        first = next(one for one in self.study.variants if one.group)
        assert first.group
        return as_netcdf(first.group, first.problem, self.study.data, self.study.jobs)

    def picture(self) -> Picture:
        return study_picture(self.study, self.behaviour_checks)


def fit(request: FitRequest) -> FitResult:
    data = request.setup.require_choices()
    posed, jobs, diagnose = request.problems, request.jobs, request.diagnose
    if not request.group:
        return FitResult(one_by_one(posed, data, request.intervals, jobs, diagnose))
    within = request.setup.source.recipe.within
    by = read_predictors(data, request.predictors, request.people)
    design = design_for(data, by, conditions_of(data, within) if within else None)
    minutes = MINUTES if request.minutes is None else request.minutes
    return FitResult(as_group(posed, data, design, request.contrasts, minutes, jobs, diagnose))


def distinct_bounds_and_priors(study: StudyFit) -> list[BoundsAndPrior]:
    """Return each free parameter once, but under each variant's name if they differ about it."""
    rows = [(one, row) for one in study.ranked_learners for row in one.bounds_and_priors()]
    versions = Counter(row.parameter for row in {row for _, row in rows})
    problem_named = []
    for one, row in rows:
        if versions[row.parameter] > 1:
            row = row._replace(parameter=f"{row.parameter} in {one.problem.name}")
        problem_named.append(row)
    return list(dict.fromkeys(problem_named))


def comparison_columns(standings: Sequence[Standing]) -> dict[str, Array]:
    """Return a model comparison as a table with a row for each variant."""
    return as_columns(Standing._fields, standings)


def comparison_verdict(standings: Sequence[Standing]) -> str:
    """Return a model comparison's conclusion in words. A single variant has none."""
    return "" if len(standings) == 1 else verdict(standings)


@dataclass(frozen=True, eq=False)
class SavedFits:
    """Saved fits are estimates read back from a table, with the people whom they describe."""

    setup: Setup
    data: Dataset
    estimates: Estimates

    def behaviour_checks(self) -> list[BehaviourCheck]:
        """Compare the people's behaviour with that of each variant that learns."""
        variants = [name for name in self.estimates.variants if name != NO_LEARNING]
        checks = []
        for problem in map(self._problem, variants or [""]):
            values = self.estimates.of_people(problem, self.data)
            if found := check_behaviour(problem, self.data, values):
                checks.append(found)
        return checks

    def picture(self, standings: Sequence[Standing]) -> Picture:
        """Return the picture of `fit`, with the estimates of the leading variant that learns."""
        ranked = learners_in_order(standings)
        leader = self._problem(ranked[0] if ranked else "")
        intervals = self.estimates.intervals(leader)
        fits = [
            Fit("", leader.name, 0, leader.names, values, intervals=intervals[row])
            for row, values in self.estimates.required(leader).items()
        ]
        dots, task = estimates_picture(leader, fits), self.setup.experiment.task
        return fit_picture(task, standings, leader.name, dots, self.behaviour_checks())

    def _problem(self, variant: str) -> Problem:
        """Return the variant that is named, or with no name the table's first."""
        return self.estimates.posed(self.setup.experiment, self.data, variant, self.setup.fixed)


def review_fits(setup: Setup, fits: Table) -> SavedFits:
    return SavedFits(setup, setup.require_choices(), Estimates.read(fits))


@dataclass(frozen=True)
class RecoverRequest:
    """A recovery study simulates agents from each variant, and fits every variant to them."""

    setup: Setup  # its data are not used
    variants: Sequence[str] = ()  # by default, all that agree with the values that were set
    agents: int | None = None  # from each variant; by default `recovery.AGENTS`
    prior: bool = False
    fits: Table | None = None  # real people's estimates, to take the true values from
    group: bool = False  # whether the first variant's agents are also fitted as a group
    criterion: str | None = None  # a confusion matrix that is needed; "evidence" takes longer
    jobs: int | None = None

    def __post_init__(self) -> None:
        most = MAX_PEOPLE if self.group else MAX_AGENTS
        check_whole_number("--agents", self.agents, (MIN_AGENTS_TO_RECOVER, most))
        check_jobs(self.jobs)
        if self.criterion not in (None, *recovery.CRITERIA):
            raise unknown("criterion", self.criterion, recovery.CRITERIA)
        if self.criterion == "predictive" and (self.agents or recovery.AGENTS) < FEWEST_PEOPLE:
            raise InputError(
                f"the criterion 'predictive' needs at least {FEWEST_PEOPLE} agents. Raise --agents."
            )
        self.setup.experiment.task.require_choices()


def recover(request: RecoverRequest) -> RecoveryStudy:
    return recovery.recover(
        request.setup.experiment,
        request.variants,
        request.setup.fixed,
        agents=int(request.agents or recovery.AGENTS),
        prior=request.prior,
        jobs=request.jobs,
        real=None if request.fits is None else Estimates.read(request.fits),
        group=request.group,
        evidence=request.criterion == "evidence",
    )


def recovery_verdicts(study: RecoveryStudy) -> dict[str, str]:
    """Return what `fit` would conclude about the agents of each true variant."""
    return dict(zip(study.variants, map(comparison_verdict, study.comparisons), strict=True))
