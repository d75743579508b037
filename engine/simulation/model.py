"""This module defines a model, which is one learner on one task, and gives its likelihood."""

import ast
import functools
from dataclasses import dataclass

import numpy as np

from reward_lab.engine.core.dataset import Dataset, Scale
from reward_lab.engine.core.numerics import Array, Record
from reward_lab.engine.core.parameters import Parameter, Values
from reward_lab.engine.equations.batches import BatchProgram, as_batches
from reward_lab.engine.equations.lower import Form, Program, lower, run_on_unknowns
from reward_lab.engine.equations.memory import SCALE_NAMES, first_cells
from reward_lab.engine.equations.parse import EquationError, target_of
from reward_lab.engine.equations.scope import Equations, Scope
from reward_lab.engine.equations.statements import run_columns, run_start
from reward_lab.engine.simulation.learner import Learner
from reward_lab.engine.tasks.task import CHOICE_NAMES, Task
from reward_lab.engine.tasks.timing import Timing

PREDICTION = "prediction"  # the name of the reward that a conditioning learner expects


def parameters_of(task: Task, learner: Learner) -> tuple[Parameter, ...]:
    """Return the learner's parameters, and then the task's own."""
    names = {parameter.name for parameter in learner.parameters}
    return (*learner.parameters, *(p for p in task.parameters if p.name not in names))


def inputs_of(task: Task, learner: Learner) -> dict[str, tuple[float, ...]]:
    """Return the learner's [inputs], without those that the task itself shows."""
    return {name: values for name, values in learner.inputs.items() if name not in task.names}


def hidden_by(task: Task, learner: Learner) -> tuple[str, ...]:
    """Return the task's names that give way, as the learner uses them for its own values."""
    own = {
        name for parameter in learner.parameters for name in (parameter.name, *parameter.aliases)
    }
    if not learner.is_written_for(task.name):
        own |= Equations(learner.start, learner.trial, (), step=learner.step).assigned
    return tuple(name for name in task.names if name in own and name not in CHOICE_NAMES)


@dataclass(frozen=True)
class Model:
    """One learner on one task, with all that is needed to compile it and to score choices."""

    task: Task
    learner: Learner
    scale: Scale
    options: int  # how many actions or cues there are
    # These have the experiment's names, such as wm.phi where there are several learners.
    parameters: tuple[Parameter, ...]
    has_offers: bool = False  # as in a Dataset
    timing: Timing | None = None  # if the task's trials have time steps

    @functools.cached_property
    def equations(self) -> Equations:
        learner = self.learner
        equations = Equations(
            start=learner.start,
            trial=learner.trial,
            parameters=tuple((p.name, *p.aliases) for p in parameters_of(self.task, learner)),
            inputs=tuple(inputs_of(self.task, learner)),
            shows=learner.shows,
            hides=hidden_by(self.task, learner),
            has_offers=self.has_offers,
            step=learner.step,
            steps=self.timing.steps if self.timing else 0,
        )
        needs_no_code = {"", *equations.assigned}  # such a column only hides or renames a name
        computed = [
            (name, text) for name, text in learner.columns.items() if text not in needs_no_code
        ]
        return equations._replace(columns=tuple(computed))

    def can_export(self, expression: str) -> bool:
        """Return whether the expression could stand in the learner's [columns]."""
        if not expression:
            return True
        try:
            list(run_columns(self._scope_after_trial, [("", expression)]))
        except EquationError:
            return False
        return True

    @functools.cached_property
    def _scope_after_trial(self) -> Scope:
        return run_on_unknowns(self.task, self.equations, self.options).trial.scope

    def program(self, form: Form) -> Program:
        """Return one form of the learner's program, or refuse a mistake in its equations."""
        with self.learner.locating():
            return lower(self.task, self.equations, self.options, form)

    @functools.cached_property
    def is_timed(self) -> bool:
        """Whether the learner has lines that run on each time step."""
        with self.learner.locating():
            return bool(self.equations.step_block.statements)

    def batches(self, checks_every_nan: bool = False) -> BatchProgram:
        """Return a conditioning learner's program for whole tables in many lanes."""
        with self.learner.locating():
            return as_batches(self.task, self.equations, self.options, checks_every_nan)

    @functools.cached_property
    def names_its_prediction(self) -> bool:
        """Whether a conditioning learner sets a number called `prediction`."""
        return self.batches().shapes.get(PREDICTION) == ()

    @functools.cached_property
    def cue_table(self) -> str:
        """The shown name, if it holds each cue's value, and otherwise "".

        A table with a cell for each cue may hold attention, say. So unless the learner's `shows`
        names it, it must be the only such table that its `prediction` reads.
        """
        program = self.program("replay")
        tables = {n for n in program.remembered if program.places[n].shape == (self.options,)}
        read = [
            {node.id for node in ast.walk(line.value) if isinstance(node, ast.Name)}
            for block in (*self.equations.blocks, self.equations.step_block)
            for line in block.assignments()
            if target_of(line).name.id == PREDICTION
        ]
        if read and not self.learner.shows and self.names_its_prediction:
            tables &= set().union(*read)
            return program.shown if tables == {program.shown} else ""
        return program.shown if program.shown in tables else ""

    @property
    def probes_for_cue_values(self) -> bool:
        """Whether a cue's value is found by a probe of it alone, as no table holds it."""
        return self.timing is not None and not self.cue_table and self.names_its_prediction

    def reads_parameter(self, name: str) -> bool:
        """Return whether any choice or shown value can depend on a parameter, by its own name."""
        if self.is_timed or self.probes_for_cue_values:
            spellings, blocks = self.equations.spellings(), self.equations.all_blocks
            return any(spellings.get(use.id) == name for block in blocks for use in block.names())
        form: Form = "likelihood" if self.task.choice_stages else "crowd"
        return self.program(form).reads_parameter(name)

    def theta(self, values: Values) -> Array:
        """Return the values as a vector, in the order of `parameters`."""
        return np.array([values[parameter.name] for parameter in self.parameters], dtype=float)

    def given(self, values: Values) -> dict[str, float]:
        """Return the scale and the parameters, under the names that the equations use."""
        names = (*SCALE_NAMES, *self.equations.parameter_names)
        numbers = (self.scale.low, self.scale.high, self.scale.midpoint, *self.theta(values))
        return dict(zip(names, map(float, numbers), strict=True))

    def memory(self, values: Values, size: int = 0) -> Array:
        """Return a program's memory before it starts, with at least `size` cells."""
        return first_cells(self.scale, self.theta(values).tolist(), size)

    def run_start(self, values: Values, row: Record) -> Scope:
        """Run `start` on numbers, and return the names as it leaves them."""
        return run_start(self.task, self.equations, self.options, self.given(values), row)

    def nll(self, rows: Array, thetas: Array) -> Array:
        """Return one person's negative log-likelihood, for `thetas` given as [parameter, set].

        It is infinite for a set under which the equations fail.
        """
        return self.nll_by_person(
            rows, np.array([0, len(rows)]), thetas, np.array([0, thetas.shape[1]])
        )

    def nll_each(self, data: Dataset, thetas: Array) -> Array:
        """Return the nll as [person, set], for `thetas` given as [parameter, person, set]."""
        parameters, people, sets = thetas.shape
        columns, first_sets = (
            thetas.reshape(parameters, people * sets),
            np.arange(people + 1) * sets,
        )
        return self.nll_by_person(data.rows, data.starts, columns, first_sets).reshape(people, sets)

    def nll_by_person(self, rows: Array, starts: Array, thetas: Array, first_sets: Array) -> Array:
        """Return the nll of each of [parameter, set], where people have different numbers of sets.

        `starts` and `first_sets` say where each person's rows and sets begin, and where all end.
        """
        from reward_lab.engine.equations import native  # numba takes half a second to import

        self.task.require_choices()
        # Compiled code does not check its bounds.
        fits = thetas.shape == (len(self.parameters), first_sets[-1])
        if not fits or len(first_sets) != len(starts) or starts[-1] > len(rows):
            raise ValueError("thetas must have a row for each parameter, and sets for each person")
        starts, thetas = np.ascontiguousarray(starts, np.int64), np.ascontiguousarray(thetas, float)
        return native.likelihood(self._likelihood, rows, starts, thetas, first_sets, self.scale)

    @functools.cached_property
    def _likelihood(self) -> Program:
        return self.program("likelihood")

    def __getstate__(self) -> dict[str, object]:
        """Leave the cached graphs out of a pickle, as the app's worker process makes its own."""
        return {name: value for name, value in vars(self).items() if not name.startswith("_")}
