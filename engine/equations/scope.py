"""What each name means at one point in a learner's text."""

import ast
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from reward_lab.engine.core.dataset import input_field
from reward_lab.engine.core.errors import listed, nearest, shown
from reward_lab.engine.equations.graph import Value
from reward_lab.engine.equations.memory import Memory
from reward_lab.engine.equations.parse import Block, parse
from reward_lab.engine.equations.tables import Table, filled, number
from reward_lab.engine.tasks.task import Task


class Equations(NamedTuple):
    """All of a learner that decides its code."""

    start: str
    trial: str
    parameters: tuple[tuple[str, ...], ...]  # each one's name, then its aliases
    inputs: tuple[str, ...] = ()
    columns: tuple[tuple[str, str], ...] = ()  # each name and expression
    shows: str = ""

    @property
    def blocks(self) -> tuple[Block, Block]:
        return parse("start", self.start), parse("trial", self.trial)

    @property
    def assigned(self) -> set[str]:
        return {name for block in self.blocks for name in block.assigned}

    def spellings(self) -> dict[str, str]:
        """The parameter behind each name. An alias gives way to any other use of its name."""
        taken = {*self.inputs, *self.assigned}
        aliases = {a: names[0] for names in self.parameters for a in names[1:] if a not in taken}
        return aliases | {names[0]: names[0] for names in self.parameters}


class Scope:
    """It also stands for the trial's row, so that a task can answer a choice through it."""

    def __init__(
        self,
        task: Task,
        equations: Equations,
        options: int,
        given: Mapping[str, Value],  # the parameters, and low, high and midpoint
        field: Callable[[str], Any],  # a value of the row, or a list of them
    ) -> None:
        self.task, self.equations, self.options, self.given = task, equations, options, given
        self.parameters, self._field = equations.spellings(), field
        # Keys with # in front, which no name can have, hold the choices and what follows from them.
        self.values: dict[str, Table] = {}
        self.memory = Memory()
        self.unsure: set[str] = set()  # set on only one side of an `if`
        self.before: dict[str, Table] = {}

    def __getitem__(self, field: str) -> Any:
        written = self.values.get(f"#row {field}")
        return self._field(field) if written is None else written.flat[0]

    def __setitem__(self, field: str, value: Value) -> None:
        self.values[f"#row {field}"] = number(value)

    @property
    def choices_made(self) -> int:
        return sum(f"#policy {move}" in self.values for move in range(len(self.task.moves)))

    def value_of(self, block: Block, name: ast.Name) -> Table:
        key = name.id
        if key in self.memory.shapes:
            return self.memory.read(key)
        if key in self.unsure:
            raise block.error(name, f"{key} is set on only one side of an if. Set it above the if.")
        if key in self.values:
            return self.values[key]
        if key in self.task.names:
            return self._from_task(block, name)
        if key in self.parameters:
            return number(self.given[self.parameters[key]])
        if key in self.equations.inputs:
            self._refuse_in_start(block, name)
            return number(self[input_field(key)])
        raise block.error(name, self._why_unknown(key))

    def check_assignable(self, block: Block, name: ast.Name) -> None:
        owners = {
            "comes from the task": self.task.names,
            "is a parameter": self.parameters,
            "is an input": self.equations.inputs,
        }
        for why, names in owners.items():
            if name.id in names:
                raise block.error(name, f"{name.id} {why}, so it cannot be set. Use another name.")

    def _from_task(self, block: Block, name: ast.Name) -> Table:
        key, known = name.id, self.task.names[name.id]
        if key in ("actions", "cue_count"):
            return number(self.options)
        if key == "options":
            return filled(range(self.options), [self.options])
        if key in ("low", "high", "midpoint"):
            return number(self.given[key])
        if not known.largest:
            self._refuse_in_start(block, name)
        if known.after > self.choices_made:
            which = "choose" if len(self.task.moves) == 1 else f"choose number {known.after}"
            raise block.error(name, f"{key} is known only after {which}. Move this below it.")
        value = self[key]
        is_table = isinstance(value, list)
        return filled(value[: self.options], [self.options]) if is_table else number(value)

    def _refuse_in_start(self, block: Block, name: ast.Name) -> None:
        if block.section == "start":
            problem = f"{name.id} changes from trial to trial, so only `trial` can use it."
            raise block.error(name, problem)

    def _why_unknown(self, key: str) -> str:
        if key in self.equations.assigned:
            return (
                f"{key} is used before it is set. Set it above, or, to remember it between "
                "trials, give it a first value in `start`."
            )
        own = [name for name in (*self.values, *self.memory.shapes) if name[0] != "#"]
        names = [*own, *self.parameters, *self.task.names, *self.equations.inputs]
        close = nearest(key, names)
        return (
            f"unknown name {shown(key)}. {f'Did you mean {close!r}? ' if close else ''}"
            f"Set it above, or add it under [parameters]. Known here: {listed(names, 20)}."
        )
