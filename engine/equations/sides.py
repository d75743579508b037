"""This module writes the side that an `if` took into the lines that use its result.

After `rate = alpha if reward > 0.5 else alpha * bias`, the line `x += rate * (reward - x)` reads
`x += alpha * bias * (reward - x)` on an unrewarded trial. So it shows the sliders' own names.
"""

import ast
import copy
from collections.abc import Collection
from typing import Any

from reward_lab.engine.core.numerics import Array
from reward_lab.engine.equations.assignments import Assignments
from reward_lab.engine.equations.parse import target_of


class Sides:
    """The names that only pick among parameters, as the lines of one trial run."""

    def __init__(
        self, lines: Assignments, values: dict[ast.AST, Array], parameters: Collection[str]
    ) -> None:
        """`values` has each part's value, and gains those of the parts that are rewritten."""
        self._lines, self._values, self._parameters = lines, values, parameters
        self._picks: dict[str, ast.IfExp] = {}

    def take(self, statement: ast.stmt) -> bool:
        """Note a line that has run. Return whether later lines will show its side."""
        match statement:
            case ast.Assign([ast.Name(name)], ast.IfExp() as pick) if self._is_a_pick(name, pick):
                self._picks[name] = pick
                return True
        return False

    def _is_a_pick(self, name: str, pick: ast.IfExp) -> bool:
        """Its sides must use a parameter and nothing that can change, and only it sets the name."""
        block = self._lines.block
        parts = [part for side in (pick.body, pick.orelse) for part in ast.walk(side)]
        used = {part.id for part in parts if isinstance(part, ast.Name)}
        uses = [use for use in block.names() if use.id == name]
        times_set = sum(target_of(one).name.id == name for one in block.assignments())
        is_own = name not in self._lines.scope.before and times_set == 1 < len(uses)
        is_number = not self._values[pick].ndim and not self._values[pick.test].ndim
        is_fixed = used.isdisjoint(self._lines.scope.values)
        return is_own and is_number and is_fixed and not used.isdisjoint(self._parameters)

    def written_in(self, statement: ast.stmt) -> tuple[ast.stmt, list[ast.IfExp]]:
        """Return a line with each picked side in place of its name, and the picks that it uses."""
        used: list[ast.IfExp] = []
        return (self._rewritten(statement, used) if self._picks else statement), used

    def _rewritten(self, node: Any, used: list[ast.IfExp]) -> Any:
        if isinstance(node, list):
            return [self._rewritten(item, used) for item in node]
        if isinstance(node, ast.Name) and node.id in self._picks and node in self._values:
            pick = self._picks[node.id]
            used.append(pick)
            return pick.body if self._values[pick.test] else pick.orelse
        if not isinstance(node, ast.expr | ast.stmt):
            return node
        rewritten = copy.copy(node)
        for field, part in ast.iter_fields(node):
            if not (isinstance(node, ast.If) and field != "test"):  # its lines come by themselves
                setattr(rewritten, field, self._rewritten(part, used))
        if node in self._values:
            self._values[rewritten] = self._values[node]
        return rewritten
