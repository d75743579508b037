"""A model: one learner on one task."""

import functools
from dataclasses import dataclass

import numpy as np

from reward_lab.engine.core.dataset import Dataset, Scale
from reward_lab.engine.core.numerics import Array, Record
from reward_lab.engine.core.parameters import Parameter, Values
from reward_lab.engine.equations import once
from reward_lab.engine.equations.lower import LOW, THETA, Form, Program, checked, columns, lower
from reward_lab.engine.equations.parse import EquationError
from reward_lab.engine.equations.scope import Equations, Scope
from reward_lab.engine.simulation.learner import Learner
from reward_lab.engine.tasks.task import Task


def parameters_of(task: Task, learner: Learner) -> tuple[Parameter, ...]:
    """The learner's, and then the task's own."""
    names = {parameter.name for parameter in learner.parameters}
    return (*learner.parameters, *(p for p in task.parameters if p.name not in names))


@dataclass(frozen=True)
class Model:
    task: Task
    learner: Learner
    scale: Scale
    options: int  # actions to choose among, or cues
    parameters: tuple[Parameter, ...]  # as the experiment names them: wm.phi, among several

    @functools.cached_property
    def equations(self) -> Equations:
        learner = self.learner
        equations = Equations(
            learner.start,
            learner.trial,
            tuple((p.name, *p.aliases) for p in parameters_of(self.task, learner)),
            tuple(learner.inputs),
            shows=learner.shows,
        )
        no_code = {"", *equations.assigned}  # a column that only hides or renames a name
        computed = tuple(item for item in learner.columns.items() if item[1] not in no_code)
        return equations._replace(columns=computed)

    def can_export(self, expression: str) -> bool:
        """Whether it could stand in [columns]."""
        try:
            list(columns(self._scope, [("", expression)] if expression else []))
        except EquationError:
            return False
        return True

    @functools.cached_property
    def _scope(self) -> Scope:
        return checked(self.task, self.equations, self.options)[1].scope

    def program(self, form: Form) -> Program:
        with self.learner.locating():
            return lower(self.task, self.equations, self.options, form)

    def theta(self, values: Values) -> Array:
        """Values in the order of `parameters`."""
        return np.array([values[parameter.name] for parameter in self.parameters], dtype=float)

    def memory(self, values: Values, size: int = 0) -> Array:
        """A program's cells before it starts."""
        cells = np.zeros(max(size, THETA + len(self.parameters)))
        cells[LOW:THETA] = *self.scale, self.scale.midpoint
        cells[THETA : THETA + len(self.parameters)] = self.theta(values)
        return cells

    def given(self, values: Values) -> dict[str, float]:
        """The numbers that the equations are given, under their own names."""
        names = ("low", "high", "midpoint", *(names[0] for names in self.equations.parameters))
        return dict(zip(names, self.memory(values)[LOW:].tolist(), strict=True))

    def started(self, values: Values, row: Record) -> Scope:
        return once.started(self.task, self.equations, self.options, self.given(values), row)

    def nll(self, rows: Array, thetas: Array) -> Array:
        """One person's nll for each column of `thetas`. It is infinite where the learner fails."""
        nll: Array = self._nll(rows, np.array([0, len(rows)]), thetas[:, None])[0]
        return nll

    def nll_each(self, data: Dataset, thetas: Array) -> Array:
        """[person, set], from `thetas` as [parameter, person, set]."""
        return self._nll(data.rows, np.ascontiguousarray(data.starts, np.int64), thetas)

    def _nll(self, rows: Array, starts: Array, thetas: Array) -> Array:
        from reward_lab.engine.equations import native  # numba takes half a second to import

        self.task.require_choices()
        if thetas.shape[:2] != (len(self.parameters), len(starts) - 1) or starts[-1] > len(rows):
            raise ValueError("thetas must have a row for each parameter, and one for each person")
        thetas = np.ascontiguousarray(thetas, float)
        return native.likelihood(self._likelihood, rows, starts, thetas, self.scale)

    @functools.cached_property
    def _likelihood(self) -> Program:
        return self.program("likelihood")

    def __getstate__(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if not name.startswith("_")}
