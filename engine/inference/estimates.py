"""People's estimates, read back from a table such as `fit` writes."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from reward_lab.engine.core.dataset import Dataset
from reward_lab.engine.core.errors import InputError, listed, located, shown
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.core.parameters import Range, Values, lookup
from reward_lab.engine.data.roster import Roster, read_roster
from reward_lab.engine.inference.people.problem import Problem, problem_named
from reward_lab.engine.inference.people.report import (
    GROUP_METHOD,
    METHOD,
    REWARD_RANGE,
    TASK,
    heading,
    interval_headings,
)
from reward_lab.engine.simulation.experiment import Experiment
from reward_lab.engine.simulation.learner import NO_LEARNING


@dataclass(frozen=True, eq=False)
class Estimates:
    roster: Roster
    labels: Sequence[str]  # each row's variant; empty if the table does not say

    @classmethod
    def read(cls, table: object) -> "Estimates":
        """From a file's name or a DataFrame."""
        roster = read_roster(table)
        return cls(
            roster, roster.texts("variant") if "variant" in roster else [""] * len(roster.ids)
        )

    @property
    def variants(self) -> list[str]:
        return [name for name in dict.fromkeys(self.labels) if name]

    def posed(
        self, experiment: Experiment, data: Dataset | None, variant: str | None, fixed: Values
    ) -> Problem:
        """The variant named, or else the table's first."""
        every = [*experiment.variants, NO_LEARNING]
        name = variant or next(iter(self.variants), every[0])
        if name not in every and name in self.variants:
            raise InputError(
                f"{self.roster.source}: holds fits of {shown(name)}, which is not among "
                f"{listed(every)}. Add the --learner that was fitted."
            )
        if self.variants and name not in self.variants:
            raise InputError(
                f"{self.roster.source}: has no fits of {shown(name)}, "
                f"only of {listed(self.variants)}."
            )
        return problem_named(experiment, data, name, fixed)

    def by_row(self, problem: Problem) -> dict[int, Values]:
        """That variant's fitted rows, in the problem's unit of reward. Fixed values stay."""
        roster, parameters = self.roster, problem.model.parameters
        if others := set(self._texts(TASK)) - {"", problem.model.task.name}:
            raise InputError(
                f"{roster.source}: holds fits to the task {shown(min(others))}, and this "
                f"scenario's task is {problem.model.task.name}."
            )
        plain = [h for h in roster.headings if heading(h) == h]
        headings = {p.name: h for h in plain if (p := lookup(parameters, h))}
        headings |= {p.name: heading(p.name) for p in parameters if heading(p.name) in plain}
        if lacking := [name for name in problem.names if name not in headings]:
            raise InputError(
                f"{roster.source}: has no column for {listed(lacking)}. Give a table that `fit` "
                "wrote for this task and learner, or hold what it lacks with --set."
            )
        ratios = self._ratios(problem)
        columns = {name: roster.numbers(own) for name, own in headings.items()}
        rows: dict[int, Values] = {}
        for row, label in enumerate(self.labels):
            given = {
                name: float(own[row]) for name, own in columns.items() if np.isfinite(own[row])
            }
            if (
                label not in ("", problem.name)
                or not given
                or given.keys().isdisjoint(problem.names or given)
            ):
                continue
            ratio, values = ratios[row], {}
            for p in parameters:
                # A value on the reward scale itself, such as q_init, cannot move to another.
                moves = p.default is not None or math.isclose(ratio, 1)
                if p.name in given and p.name not in problem.fixed and moves:
                    value = given[p.name] * ratio**p.reward_power
                    with located(f"{roster.source}, row {roster.lines[row]}, {headings[p.name]}"):
                        values[p.name] = p.checked(round(value) if p.integer else value)
            rows[row] = problem.completed(values)
        return rows

    def intervals(self, problem: Problem) -> list[dict[str, Range]]:
        """Each row's, for those free parameters that have them."""
        names = [parameter.name for parameter in problem.model.parameters]
        found: list[dict[str, Range]] = [{} for _ in self.labels]
        for p in problem.free:
            if all(h in self.roster.headings for h in interval_headings(p.name, names)):
                ends = np.array([self.roster.numbers(h) for h in interval_headings(p.name, names)])
                ends *= self._ratios(problem) ** p.reward_power
                for row in np.flatnonzero(np.isfinite(ends).all(axis=0)).tolist():
                    found[row][p.name] = ends[0, row], ends[1, row]
        return found

    @property
    def are_pooled(self) -> list[bool]:
        """Whether each row is from a group fit."""
        return [method == GROUP_METHOD for method in self._texts(METHOD)]

    def _texts(self, name: str) -> list[str]:
        return self.roster.texts(name) if name in self.roster.headings else [""] * len(self.labels)

    def _ratios(self, problem: Problem) -> Array:
        """Of the problem's reward range to each row's."""
        if REWARD_RANGE not in self.roster:
            return np.ones(len(self.labels))
        spans, span = self.roster.numbers(REWARD_RANGE), problem.model.scale.span
        return np.asarray(span / np.where(spans > 0, spans, span))

    def required(self, problem: Problem) -> dict[int, Values]:
        if not (rows := self.by_row(problem)):
            raise InputError(f"{self.roster.source}: has no one's estimates for {problem.name}.")
        return rows

    def of_people(self, problem: Problem, data: Dataset) -> list[Values | None]:
        """None for someone whom the table lists, but who could not be fitted."""
        rows, found = self.required(problem), []
        for person, own in zip(data.people, self.roster.rows_of(data), strict=True):
            own = [row for row in own if self.labels[row] in ("", problem.name)]
            if len(own) != 1:
                raise InputError(
                    f"{self.roster.source}: has {len(own) or 'no'} rows for participant "
                    f"{shown(person)} under {problem.name}; each person in the data needs one."
                )
            found.append(rows.get(own[0]))
        return found
