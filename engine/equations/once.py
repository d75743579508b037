"""One trial on numbers, keeping every part's value: to show it, or to say why it failed."""

from collections.abc import Mapping

import numpy as np

from reward_lab.engine.core.numerics import Array, Record
from reward_lab.engine.equations.scope import Equations, Scope
from reward_lab.engine.equations.statements import Statements
from reward_lab.engine.equations.tables import Table
from reward_lab.engine.tasks.task import Task


def started(
    task: Task, equations: Equations, options: int, given: Mapping[str, float], row: Record
) -> Scope:
    """The names as `start` leaves them."""
    scope = Scope(task, equations, options, given, lambda field: row[field].tolist())
    Statements(scope, equations.blocks[0]).run_all()
    return scope


def one_trial(scope: Scope, remembered: Mapping[str, Array], generate: bool = False) -> Statements:
    """Run `trial` from these values, which may have more cells than are in use."""
    for name, values in remembered.items():
        table = scope.values[name]
        in_use = np.asarray(values, float)[tuple(map(slice, table.cells.shape))]
        scope.values[name] = table.like(np.ravel(in_use).tolist())
    scope.before = dict(scope.values)
    lines = Statements(scope, scope.equations.blocks[1], generate)
    lines.run_all()
    return lines


def numbers(table: Table) -> Array:
    return table.cells.astype(float)
