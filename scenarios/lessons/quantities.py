"""The engine's numbers for one scenario, by name, each computed only if a lesson asks."""

import functools
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from reward_lab.engine.checks.long_run import long_run_forms
from reward_lab.engine.core.dataset import Dataset
from reward_lab.engine.core.errors import InputError, unknown
from reward_lab.engine.core.parameters import checked_number, find, lookup
from reward_lab.engine.inference.people.fit import Fit, fit_one
from reward_lab.engine.inference.people.problem import pose
from reward_lab.engine.simulation.behaviour import Summary, like_data, of_live_group
from reward_lab.engine.simulation.runs import Run, run_one
from reward_lab.scenarios.lessons.remembering import remembered
from reward_lab.scenarios.lessons.study import SimulatedStudy, alone, contest, together
from reward_lab.scenarios.loading import load
from reward_lab.scenarios.scenario import Scenario
from reward_lab.scenarios.view import View

KEPT_TRIALS = 200_000


OF_A_STUDY = ("piled", "median", "centre", "miss_alone", "miss_in_group", "wins")
DIFFERENCES = {"difference": "mean", "difference_low": "low", "difference_high": "high"}


@remembered
def _fitted(scenario: Scenario) -> Fit:
    experiment, data = scenario.experiment, Quantities(scenario).run.data
    problem = pose(experiment, data, experiment.variant(scenario.view.variant or None), {}, False)
    return fit_one(problem, "", data.rows, intervals=True)


class Quantities:
    def __init__(self, scenario: Scenario, study: SimulatedStudy | None = None) -> None:
        self.scenario, self.study = scenario, study
        self._variations: dict[str, Quantities] = {}
        # Shared with every variation, and bounded: a step may ask about many long runs.
        self._runs: dict[object, tuple[Dataset | None, Run]] = {}
        self._key = object()  # not itself, as a cycle would keep the runs alive after it

    def of(self, scenario: Scenario) -> "Quantities":
        other = Quantities(scenario, self.study)
        other._runs = self._runs
        return other

    def _traced(self) -> tuple[Dataset | None, Run]:
        if self._key not in self._runs:
            while sum(len(run.rows) for _, run in self._runs.values()) > KEPT_TRIALS:
                del self._runs[next(iter(self._runs))]
            data = self.scenario.read_data()
            person = data and self.scenario.person(data)
            self._runs[self._key] = person, run_one(self.scenario.experiment, person)
        return self._runs[self._key]

    @property
    def person(self) -> Dataset | None:
        source = self.scenario.source
        return self._traced()[0] if source.files or source.simulated is not None else None

    @property
    def run(self) -> Run:
        return self._traced()[1]

    @functools.cached_property
    def group(self) -> Summary:
        return of_live_group(like_data(self.scenario.experiment, self.person))

    @functools.cached_property
    def fit(self) -> Fit:
        scenario = self.scenario
        return _fitted(replace(scenario, view=View(variant=scenario.view.variant)))

    def changed(self, changes: Mapping[str, object]) -> "Quantities":
        if repr(changes) not in self._variations:
            rest, scenario = dict(changes), self.scenario
            if "scenario" in rest:
                scenario = load(str(rest.pop("scenario")))
            if "trial" in rest:
                trial = checked_number(rest.pop("trial"), (-1e15, 1e15), integer=True)
                scenario = scenario.with_view(trial=int(trial))
            if "seed" in rest:
                scenario = replace(
                    scenario, experiment=scenario.experiment.with_seed(rest.pop("seed"))
                )
            preset = str(rest.pop("preset", ""))
            self._variations[repr(changes)] = self.of(scenario.adjusted(preset, rest, None)[0])
        return self._variations[repr(changes)]

    def named(self, name: str) -> float:
        task, experiment = self.scenario.task, self.scenario.experiment
        values = experiment.resolved(experiment.scale(self.person))
        forms = {"trials": experiment.trials, **long_run_forms(experiment, values)}
        if name in forms:
            return float(forms[name])
        if name in experiment.outcomes:
            return self.group.outcome(name).mean
        if name in experiment.measures:
            return self.group.means[name]
        if parameter := lookup(experiment.parameters, name):
            return values[parameter.name]
        if name == "total_nll" and task.moves:
            return float(self.run.nll()[0])
        columns = self.run.columns(anonymous=True)
        if name not in columns:
            raise unknown(
                "name",
                name,
                [*values, *columns, *forms, *experiment.outcomes, *experiment.measures],
            )
        trial = self.scenario.view.trial
        return float(
            columns[name][
                self.run.data.nearest(None) if trial is None else self.run.data.index_of(trial)
            ]
        )

    def about(self, function: str, name: str) -> float:
        """`error` of an outcome, what `people` score, or a parameter's fit or truth."""
        task, experiment = self.scenario.task, self.scenario.experiment
        if function in (*OF_A_STUDY, *DIFFERENCES):
            return self._of_study(function, name)
        if function == "error":
            if name not in experiment.outcomes:
                raise unknown("outcome", name, experiment.outcomes)
            return self.group.outcome(name).error
        if function == "people":
            if name not in task.humans:
                raise unknown("human figure", name, task.humans)
            return task.humans[name]
        name = find(experiment.parameters, name).name
        if function == "true":
            return (self.scenario.truth or {}).get(name, self.named(name))
        if name not in self.fit.intervals:
            raise InputError(f"{name} is not estimated in this fit.")
        low, high = self.fit.intervals[name]
        return {"fitted": self.fit.values[name], "low": low, "high": high}[function]

    def _of_study(self, function: str, name: str) -> float:
        """`name` is a group, or `everyone`."""
        study, experiment = self.study, self.scenario.experiment
        if study is None:
            raise InputError(f"{function}() needs a [steps.study].")
        if function == "wins":
            if name not in (wins := contest(study, experiment)):
                raise unknown("winner", name, wins)
            return wins[name]
        among = study.among("" if name == "everyone" else name)
        if function in DIFFERENCES:
            if (difference := together(study, experiment).difference) is None:
                raise InputError(f"{function}() needs two groups.")
            return float(getattr(difference, DIFFERENCES[function]))
        if function == "centre":
            return together(study, experiment).centres[str(study.names[among][0])].mean
        own = alone(study, experiment)
        if function == "piled":
            return float(own.at_bound[among].sum())
        if function == "median":
            return float(np.median(own.fitted[among]))
        fitted = own.fitted if function == "miss_alone" else together(study, experiment).fitted
        return float(np.abs(fitted - own.true)[among].mean())
