"""This module checks whether a fitted model behaves like the people.

It is a posterior predictive check (Gelman, Meng & Stern 1996). Each person is simulated on their
own trials, from draws of their parameters under the group model. Their point estimates would not
do. A measure is a curved function of the parameters, so the estimates' noise biases it, and that
bias stays the same however many people there are, while the standard error shrinks.

For each measure, d_i is person i's value less the mean of their simulations. Over n people, the
model misses the measure if

    |mean(d)| > s × (z / √n + TOLERANCE).

s is the standard deviation of d, or what the model's own luck would give if that is larger. z is
the normal quantile for LEVEL, after Bonferroni's correction. TOLERANCE makes this a test of a
minimum effect (Hodges & Lehmann 1954), which allows for a group that is not quite normal.
"""

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from reward_lab.engine.core.dataset import Dataset
from reward_lab.engine.core.errors import InputError, counted, listed
from reward_lab.engine.core.export import as_columns
from reward_lab.engine.core.findings import Finding
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.core.parameters import Values
from reward_lab.engine.core.work import on_progress
from reward_lab.engine.inference.group.design import EVERYONE
from reward_lab.engine.inference.group.layout import CHAINS
from reward_lab.engine.inference.group.posterior import GroupFit
from reward_lab.engine.inference.group.sampler import short_run
from reward_lab.engine.inference.people.problem import Problem
from reward_lab.engine.simulation.acting import act
from reward_lab.engine.simulation.behaviour import matched_to_data, measures_by_person
from reward_lab.engine.simulation.experiment import drawn_inputs_note
from reward_lab.engine.simulation.runs import draw, lacking_payouts, trials_for_agents

LEVEL = 0.05  # the chance of any false miss in a study, at most
TOLERANCE = 0.1  # in standard deviations of one person's difference
Z_95 = NormalDist().inv_cdf(0.975)
FEWEST_FOR_DRAWS = 20  # people; with fewer, the estimates' bias is lost in the standard error
SIMULATED_TRIALS = 400_000  # in all, but each draw gets from 1 to MOST_RUNS_PER_DRAW runs
MOST_RUNS_PER_DRAW = 25
MEASURES_NAMED = 4
UNJUDGED = (
    "No verdict: the data do not say what other choices would have paid, and the scenario's task "
    "may differ from theirs."
)


class MeasureComparison(NamedTuple):
    """One measure's mean in the people and in the model. An error is half of a 95% interval."""

    measure: str
    people: float
    people_error: float
    model: float
    model_error: float
    missed: bool


@dataclass(frozen=True)
class BehaviourCheck:
    """How one variant's behaviour compares with that of one group of people."""

    variant: str
    people: int
    outcomes: Sequence[MeasureComparison]
    measures: Sequence[MeasureComparison]  # those that are not outcomes too
    labels: dict[str, str]  # of the outcomes
    on_own_trials: bool  # or else on the scenario's task, where no miss can be judged
    faults: Sequence[str]  # one for each person who could not be simulated
    group: str = EVERYONE
    where: str = ""  # words such as " in adults", if this is one of several groups
    assumptions: Sequence[str] = ()  # sentences on what the simulations did not take from the data

    def findings(self) -> list[Finding]:
        """Return a warning if some people could not be simulated, and one for what is missed."""
        return [*self._failures(), *self._misses()]

    def missed_outcomes(self) -> str:
        """Return a sentence that names the missed outcomes, or "" if there are none."""
        missed = "; ".join(self.labels[row.measure] for row in self.outcomes if row.missed)
        return f"{self.variant} misses{self.where}: {missed}." if missed else ""

    def _failures(self) -> Iterator[Finding]:
        if self.faults:
            who = counted(len(self.faults), "person is", "people are")
            title = f"{self.variant} fails when {who} simulated{self.where}"
            yield Finding("caution", title, self.faults[0], "They are left out of this check.")

    def _misses(self) -> Iterator[Finding]:
        outcomes = [row for row in self.outcomes if row.missed]
        measures = [row for row in self.measures if row.missed]
        reasons = []
        for row in outcomes:
            model, people = _told_apart(row.model, row.people)
            reasons.append(f"{self.labels[row.measure]}: {model}, where people show {people}.")
        if measures:
            measures.sort(key=lambda row: abs(row.people - row.model), reverse=True)
            names = listed((row.measure for row in measures), MEASURES_NAMED)
            reasons.append(f"Of {len(self.measures)} single measures, it misses {names}.")
        if reasons:
            title = f"{self.variant} misses some of what people do{self.where}"
            yield Finding("caution" if outcomes else "note", title, "\n".join(reasons))


def _told_apart(first: float, second: float) -> list[str]:
    """Return two numbers as text, with two decimals or as many as their difference needs."""
    decimals = max(2, math.ceil(-math.log10(abs(first - second))))
    return [f"{number:z.{decimals}f}".replace("-", "−") for number in (first, second)]


def check_behaviour(
    problem: Problem, data: Dataset, values: Sequence[Values | None]
) -> BehaviourCheck | None:
    """Check a variant from each person's estimates, which are None where there are none.

    Return None if there is nothing fair to simulate.
    """
    estimates = {person: own for person, own in enumerate(values) if own}
    simulator = _simulator(problem, data)
    if simulator is None or not estimates:
        return None
    return _check(simulator, _draws_from_estimates(problem, data, estimates), LEVEL)


def check_each_group(problem: Problem, data: Dataset, fit: GroupFit) -> list[BehaviourCheck]:
    """Check a group fit from its own draws. Each group is checked alone, and they share LEVEL."""
    simulator = _simulator(problem, data)
    if simulator is None:
        return []
    last_draws = {name: draws[:, -1] for name, draws in fit.people_draws.items()}
    checks, subsets = [], fit.design.subsets()
    for name, (label, people) in subsets.items():
        draws = {person: _draws_of(problem, last_draws, person) for person in people}
        check = _check(simulator, draws, LEVEL / len(subsets))
        if label:
            check = replace(check, group=name, where=f" in {label}")
        checks.append(check)
    return checks


def by_group(checks: Sequence[BehaviourCheck]) -> list[list[BehaviourCheck]]:
    """Return the checks of each group of people in turn, as a picture shows one group."""
    groups: dict[str, list[BehaviourCheck]] = {}
    for check in checks:
        groups.setdefault(check.where, []).append(check)
    return list(groups.values())


def behaviour_check_columns(checks: Sequence[BehaviourCheck]) -> dict[str, Array]:
    """Return a table with a row for each variant, group and measure."""
    rows = [
        (check.variant, *row, check.group)
        for check in checks
        for row in (*check.outcomes, *check.measures)
    ]
    return as_columns(("variant", *MeasureComparison._fields, "group"), rows)


def _draws_from_estimates(
    problem: Problem, data: Dataset, estimates: Mapping[int, Values]
) -> dict[int, list[Values]]:
    """Return posterior draws for each person, from a short run that starts at their estimates.

    A parameter that has one value for everyone was held in the fit, and is held here too. Where the
    group model is not needed or does not apply, each person's estimates are their only draw.
    """
    complete = {
        person: problem.rounded({**problem.values, **own}) for person, own in estimates.items()
    }
    only_estimates: dict[int, list[Values]] = {person: [own] for person, own in complete.items()}
    columns = {name: np.array([own[name] for own in complete.values()]) for name in problem.values}
    varying = {name for name, column in columns.items() if column.min() < column.max()}
    varying -= set(problem.variant.tied)
    if len(estimates) < FEWEST_FOR_DRAWS or not varying or not varying <= set(problem.names):
        return only_estimates
    as_fitted = replace(
        problem,
        free=tuple(parameter for parameter in problem.free if parameter.name in varying),
        values=next(iter(complete.values())),
    )
    try:
        draws = short_run(as_fitted, data.picked(estimates), columns)
    except InputError:  # a whole number has too many values for the group model
        return only_estimates
    return {person: _draws_of(as_fitted, draws, place) for place, person in enumerate(estimates)}


def _draws_of(problem: Problem, draws: Mapping[str, Array], person: int) -> list[Values]:
    """Return one person's parameter sets, from the free parameters' draws as [chain, person]."""
    return [
        problem.completed({name: float(values[chain, person]) for name, values in draws.items()})
        for chain in range(CHAINS)
    ]


class _Simulator:
    """A simulator measures the people, and agents who choose in each person's place."""

    def __init__(self, problem: Problem, data: Dataset, on_own_trials: bool) -> None:
        self.problem, self.data, self.on_own_trials = problem, data, on_own_trials
        self._design = (
            problem.experiment if on_own_trials else matched_to_data(problem.experiment, data)
        )
        self._model = problem.model if on_own_trials else self._design.model()
        runs_per_draw = SIMULATED_TRIALS // (CHAINS * len(data.rows))
        self._runs = CHAINS * min(max(runs_per_draw, 1), MOST_RUNS_PER_DRAW)
        self.observed = self._measured(data)

    @property
    def assumptions(self) -> list[str]:
        experiment, world = self._design, self._design.task.world
        if not self.on_own_trials:
            return [drawn_inputs_note(experiment.inputs)] if experiment.inputs else []
        if not world:
            return []
        settings = [
            f"{name} = {experiment.values[one.name]:g}"
            for name, one in experiment.task.sliders.items()
        ]
        sentences = ["The task's equations decide what each simulated choice pays."]
        if settings:
            sentences.append(f"They assume {listed(settings)}. If the study differed, use --set.")
        if not world.takes_recorded_cues:
            sentences.append("They also decide what is shown, in place of what people saw.")
        return sentences

    def _measured(self, trials: Dataset) -> Array:
        """Return [person, measure], with the outcomes first, and NaN where no trial counts."""
        return np.column_stack(list(measures_by_person(self.problem.experiment, trials).values()))

    def simulated(self, person: int, draws: Sequence[Values]) -> Array:
        """Return [run, measure] for one person. The runs are shared evenly among the draws."""
        if self.on_own_trials:
            blocks = trials_for_agents(self._design, self.data.only(person), self._runs)
        else:
            agents = range(person * self._runs, (person + 1) * self._runs)
            blocks = iter([draw(self._design, agents)])
        measures, turns = [], itertools.cycle(draws)
        for block in blocks:
            for runs in block.batches(math.ceil(len(block.rows) / len(draws))):
                act(self._model, next(turns), runs, compiled=True)
            measures.append(self._measured(block))
        return np.vstack(measures)


def _simulator(problem: Problem, data: Dataset) -> _Simulator | None:
    """Return None if the payouts are unknown, in a task whose every study has its own schedule."""
    experiment = problem.experiment
    if lacking_payouts(experiment, data):
        data = experiment.task.payouts_like(data, np.random.default_rng(experiment.seed))
    on_own_trials = not lacking_payouts(experiment, data)
    if experiment.task.scheduled and not on_own_trials:
        return None
    return _Simulator(problem, data, on_own_trials)


def _check(
    simulator: _Simulator, draws: Mapping[int, Sequence[Values]], level: float
) -> BehaviourCheck:
    """Simulate each person in `draws` from their parameter sets, and compare every measure."""
    experiment, report = simulator.problem.experiment, on_progress.get()
    labels = {name: outcome.label for name, outcome in experiment.outcomes.items()}
    names = list(dict.fromkeys([*labels, *experiment.measures]))
    observed = simulator.observed[list(draws)]
    # A person who cannot be simulated keeps rows of NaN, and so counts in no measure.
    expected, variances = np.full((2, *observed.shape), np.nan)
    faults = []
    for place, (person, own_draws) in enumerate(draws.items()):
        report(place, len(draws))
        try:
            runs = simulator.simulated(person, own_draws)
        except InputError as error:  # values that suit a person's trials may fail on others
            faults.append(str(error))
            continue
        expected[place], variances[place] = predictive_moments(runs)

    is_known = np.isfinite(observed) & np.isfinite(expected)

    def compared(family: Sequence[str]) -> list[MeasureComparison]:
        """Compare the outcomes, or the single measures. Each family has half of the level."""
        columns = [j for j, name in enumerate(names) if name in family and is_known[:, j].any()]
        rows = []
        for j in columns:
            people = is_known[:, j]
            row = compare_measure(
                names[j],
                observed[people, j],
                expected[people, j],
                variances[people, j],
                level=level / 2 / len(columns),
            )
            rows.append(row if simulator.on_own_trials else row._replace(missed=False))
        return rows

    return BehaviourCheck(
        variant=simulator.problem.name,
        people=len(draws) - len(faults),
        outcomes=compared(list(labels)),
        measures=compared([name for name in names if name not in labels]),
        labels=labels,
        on_own_trials=simulator.on_own_trials,
        faults=faults,
        assumptions=simulator.assumptions,
    )


def predictive_moments(runs: Array) -> tuple[Array, Array]:
    """Return the mean of [run, measure], and the variance of one more run's distance from it.

    For k runs with sample variance v, that is v × (1 + 1/k). A NaN is not counted as a run.
    """
    counts = np.isfinite(runs).sum(axis=0)
    with np.errstate(invalid="ignore"):  # a measure with no runs has a mean of NaN
        means = np.nansum(runs, axis=0) / counts
    sample_variances = np.nansum((runs - means) ** 2, axis=0) / np.maximum(counts - 1, 1)
    return means, sample_variances * (1 + 1 / np.maximum(counts, 1))


def compare_measure(
    name: str, observed: Array, expected: Array, variances: Array, level: float
) -> MeasureComparison:
    """Compare each person's value with their `predictive_moments`, by a two-sided paired test."""
    root_n, differences = math.sqrt(len(observed)), observed - expected
    luck = math.sqrt(variances.mean())
    # Without this floor, people who are all at a ceiling would make any gap look certain.
    deviation = max(_deviation(differences), luck)
    limit = deviation * (NormalDist().inv_cdf(1 - level / 2) / root_n + TOLERANCE)
    return MeasureComparison(
        name,
        people=float(observed.mean()),
        people_error=Z_95 * _deviation(observed) / root_n,
        model=float(expected.mean()),
        model_error=Z_95 * math.hypot(_deviation(expected), luck) / root_n,
        missed=bool(abs(differences.mean()) > limit > 0),
    )


def _deviation(values: Array) -> float:
    return float(values.std(ddof=1)) if len(values) > 1 else 0.0
