"""Who `run` runs: agents, people, or people with their own fitted values."""

import functools
import operator
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from reward_lab.engine.core.dataset import Dataset
from reward_lab.engine.core.errors import InputError, counted, listed
from reward_lab.engine.core.jit import PLAIN_TRIALS
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.core.parameters import Values
from reward_lab.engine.core.work import on_progress, refuse_if_too_large
from reward_lab.engine.inference.estimates import Estimates
from reward_lab.engine.simulation import behaviour
from reward_lab.engine.simulation.behaviour import Summary
from reward_lab.engine.simulation.experiment import Experiment
from reward_lab.engine.simulation.runs import Run, draw, run_all

MAX_DRAWN_TRIALS = 5_000_000


@dataclass(frozen=True, eq=False)
class RunPlan:
    experiment: Experiment
    data: Dataset | None
    agents: int = 1
    generate: bool = False
    own_values: Sequence[Values] = ()  # of each person in the data, if they differ
    notes: Sequence[str] = ()

    @property
    def trials(self) -> int:
        return self.agents * (len(self.data.rows) if self.data else self.experiment.trials)

    def with_fits(self, table: object, variant: str | None, fixed: Values) -> "RunPlan":
        """With no data, everyone in the table does the scenario's task."""
        estimates, data = Estimates.read(table), self.data
        problem, source = (
            estimates.posed(self.experiment, data, variant, fixed),
            estimates.roster.source,
        )
        notes = [f"Each person has their own {problem.name} estimates, from {source}."]
        if data is None:
            rows, trials = estimates.required(problem), problem.experiment.trials
            refuse_if_too_large(
                len(rows) * trials, counted(len(rows), "person", "people"), MAX_DRAWN_TRIALS
            )
            ids = estimates.roster.ids
            if len(names := dict.fromkeys(ids[row] for row in rows)) < len(rows):
                raise InputError(f"{source}: has more than one {problem.name} row for someone.")
            drawn = replace(draw(problem.experiment, range(len(rows))), people=list(names))
            return RunPlan(problem.experiment, drawn, self.agents, True, list(rows.values()), notes)
        values = estimates.of_people(problem, data)
        fitted = {person: own for person, own in enumerate(values) if own}
        if not fitted:
            raise InputError(f"{source}: has estimates for no one in the data.")
        if absent := [name for name, own in zip(data.people, values, strict=True) if not own]:
            data = data.picked(fitted)
            notes.append(f"Left out, as they were not fitted: {listed(absent)}.")
        return RunPlan(
            problem.experiment, data, self.agents, self.generate, list(fitted.values()), notes
        )

    def _parts(self) -> Iterator[tuple[Experiment, Dataset | None]]:
        if not (self.data and self.own_values):
            yield self.experiment, self.data
            return
        for person, values in enumerate(self.own_values):
            yield replace(self.experiment, values=values), self.data.only(person)

    def runs(self, compiled: bool | None = None) -> Iterator[Run]:
        if compiled is None and self.own_values:
            compiled = self.trials > PLAIN_TRIALS
        done, report = 0, on_progress.get()
        for experiment, data in self._parts():
            for run in run_all(experiment, data, self.agents, self.generate, compiled):
                report(done := done + len(run.rows), self.trials)
                yield run

    def summary(self, jobs: int | None = None) -> Summary:
        """Runs with values of their own each count once, as people do."""
        if self.data is None:
            return behaviour.of_agents(self.experiment, self.agents, jobs)
        if not self.generate:
            return behaviour.of_people(self.experiment, self.data)
        parts = (
            behaviour.of_stand_ins(experiment, data, self.agents, pooled=not self.own_values)
            for experiment, data in self._parts()
            if data
        )
        return functools.reduce(operator.add, parts)

    def scores(self) -> dict[str, Array]:
        """Each person's trials, misses, and nll under each learner."""
        assert self.data
        missed = self.data.per_person(self.data.rows["missed"]).astype(int)
        table = self.data.identities() | {
            "trials": np.diff(self.data.starts) - missed,
            "missed": missed,
        }
        names = [f"{group}_nll" for group in self.experiment.prefixes] or ["nll"]
        nll = np.hstack([[run.nll(index) for index in range(len(names))] for run in self.runs()])
        return table | dict(zip(names, nll, strict=True))

    def measures(self) -> dict[str, Array]:
        """Each person's behaviour, without what no one's trials measure."""
        assert self.data
        columns = behaviour.people_columns(self.experiment, self.data)
        return {name: own for name, own in columns.items() if not np.isnan(own).all()}
