"""A model: one learner on one task."""

from dataclasses import dataclass

import numpy as np

from reward_lab.engine.dataset import Dataset, Scale
from reward_lab.engine.learner import Learner
from reward_lab.engine.numerics import Array
from reward_lab.engine.parameters import Parameter, Values
from reward_lab.engine.task import Task


@dataclass(frozen=True)
class Model:
    task: Task
    learner: Learner
    scale: Scale
    options: int  # actions to choose among, or cues

    @property
    def parameters(self) -> tuple[Parameter, ...]:
        return self.learner.parameters

    @property
    def guessing_nll(self) -> float:
        """Per answered trial."""
        return self.task.require_choices().guessing_nll

    def theta(self, values: Values) -> Array:
        """Values in the order of `parameters`."""
        return np.array([values[parameter.name] for parameter in self.parameters], dtype=float)

    def nll(self, rows: Array, thetas: Array) -> Array:
        """One person's nll for each column of `thetas`. It is infinite where the learner fails."""
        nll = np.empty(thetas.shape[1])
        self.task.require_choices().likelihood(rows, np.ascontiguousarray(thetas), nll)
        return nll

    def nll_each(self, data: Dataset, thetas: Array) -> Array:
        """[person, set], from [parameter, person, set]."""
        return np.array([self.nll(data.rows_of(i), thetas[:, i]) for i in range(len(data.people))])
