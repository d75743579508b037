"""Does the model behave like the people? Each is simulated from their own estimates."""

import math
from collections.abc import Sequence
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
from reward_lab.engine.inference.people.problem import Problem
from reward_lab.engine.simulation.behaviour import like_data, people_columns
from reward_lab.engine.simulation.experiment import Experiment
from reward_lab.engine.simulation.runs import behave, draw, lacking_payouts, stand_ins

SIMULATED_TRIALS = 1_000_000  # in all, within these limits on the runs for each person
FEWEST_RUNS, MOST_RUNS = 10, 200
LEVEL = 0.05  # of a false miss among the outcomes, and again among the measures
UNJUDGED = (
    "No verdict: the data do not say what other choices would have paid, and the scenario's task "
    "may differ from theirs."
)


class Compared(NamedTuple):
    """Means over people, each with how far its 95% interval reaches either way."""

    measure: str
    people: float
    people_error: float
    model: float
    model_error: float
    missed: bool


@dataclass(frozen=True)
class BehaviourCheck:
    variant: str
    people: int
    outcomes: Sequence[Compared]
    measures: Sequence[Compared]  # those that are not outcomes too
    labels: dict[str, str]  # of the outcomes
    on_own_trials: bool  # or else on the scenario's task, where no miss can be judged
    faults: Sequence[str]  # one for each person who could not be simulated

    def findings(self) -> list[Finding]:
        who = counted(len(self.faults), "person is", "people are")
        title = f"{self.variant} fails when {who} simulated"
        remedy = "They are left out of this check."
        return [Finding("caution", title, f, remedy) for f in self.faults[:1]] + self._misses()

    def missed_outcomes(self) -> str:
        missed = "; ".join(self.labels[row.measure] for row in self.outcomes if row.missed)
        return missed and f"{self.variant} misses: {missed}."

    def _misses(self) -> list[Finding]:
        missed = [row for row in self.outcomes if row.missed]
        finer = [row for row in self.measures if row.missed]
        if not missed and not finer:
            return []
        finer.sort(key=lambda row: -abs(row.people - row.model))
        reasons = [
            f"{self.labels[row.measure]}: {row.model:.2g}, where people show {row.people:.2g}."
            for row in missed
        ]
        if finer:
            names = listed((row.measure for row in finer), 4)
            reasons.append(f"Of {len(self.measures)} single measures, it misses {names}.")
        title = f"{self.variant} misses some of what people do"
        return [
            Finding("caution" if missed else "note", title, "\n".join(reasons).replace(" -", " −"))
        ]


def check_behaviour(
    problem: Problem, data: Dataset, values: Sequence[Values | None]
) -> BehaviourCheck | None:
    """`values` are each person's, or None. With nothing fair to simulate, there is no result."""
    experiment, report = problem.experiment, on_progress.get()
    fitted, task = [(person, own) for person, own in enumerate(values) if own], experiment.task
    if not fitted:
        return None
    if lacking_payouts(experiment, data):
        data = task.payouts_like(data, np.random.default_rng(experiment.seed))
    design, on_own = like_data(experiment, data), not lacking_payouts(experiment, data)
    if task.scheduled and not on_own:  # every study has a schedule of its own
        return None
    runs = min(max(SIMULATED_TRIALS // len(data.rows), FEWEST_RUNS), MOST_RUNS)

    def measured(trials: Dataset) -> Array:
        return np.column_stack(list(people_columns(experiment, trials).values()))

    def acted(agent: Experiment, block: Dataset) -> Array:
        behave(agent, block, compiled=True)
        return measured(block)

    seen, means, variances, faults = [], [], [], []
    for done, (person, own) in enumerate(fitted):
        report(done, len(fitted))
        agent = replace(experiment if on_own else design, values=problem.whole(own))
        if on_own:
            blocks = stand_ins(agent, data.only(person), runs)
        else:
            blocks = iter([draw(agent, range(person * runs, (person + 1) * runs))])
        try:
            simulated = np.ma.masked_invalid(np.vstack([acted(agent, block) for block in blocks]))
        except InputError as error:  # values that suit a person's trials may fail on others
            faults.append(str(error))
            continue
        seen.append(measured(data.only(person))[0])
        means.append(simulated.mean(axis=0).filled(math.nan))
        variances.append(simulated.var(axis=0).filled(math.nan) * (runs + 1) / (runs - 1))
    labels = {name: outcome.label for name, outcome in experiment.outcomes.items()}
    names = labels | dict.fromkeys(experiment.measures)
    parts = (np.reshape(x, (-1, len(names))).T for x in (seen, means, variances))
    columns = list(zip(names, *parts, strict=True))
    split = len(labels)
    outcomes, measures = _compared(columns[:split], on_own), _compared(columns[split:], on_own)
    return BehaviourCheck(problem.name, len(seen), outcomes, measures, labels, on_own, faults)


def _compared(columns: Sequence[tuple[str, Array, Array, Array]], judge: bool) -> list[Compared]:
    """A paired test, whose error is never less than the model's own luck would give."""
    usable = [
        (*column, both) for column in columns if (both := np.isfinite(column[1] + column[2])).any()
    ]
    rows = []
    for name, seen, means, variances, both in usable:
        seen, means, luck = seen[both], means[both], math.sqrt(variances[both].sum()) / both.sum()
        limit = NormalDist().inv_cdf(1 - LEVEL / 2 / len(usable)) * max(_error(seen - means), luck)
        missed = judge and bool(abs((seen - means).mean()) > limit > 0)
        spread = 1.96 * math.hypot(_error(means), luck)
        rows.append(Compared(name, seen.mean(), 1.96 * _error(seen), means.mean(), spread, missed))
    return rows


def _error(values: Array) -> float:
    return float(values.std(ddof=1)) / math.sqrt(len(values)) if len(values) > 1 else 0.0


def behaviour_check_columns(found: Sequence[BehaviourCheck]) -> dict[str, Array]:
    rows = [(one.variant, *row) for one in found for row in (*one.outcomes, *one.measures)]
    return as_columns(("variant", *Compared._fields), rows)
