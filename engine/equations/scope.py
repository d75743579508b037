"""This module says what each name means at one point in a learner's text."""

import ast
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

from reward_lab.engine.core.dataset import input_field
from reward_lab.engine.core.errors import listed, nearest, shown
from reward_lab.engine.equations.description import TaskDescription
from reward_lab.engine.equations.graph import RESERVED, Value
from reward_lab.engine.equations.memory import SCALE_NAMES, Memory, field_place, policy_place
from reward_lab.engine.equations.parse import Block, parse
from reward_lab.engine.equations.tables import Table, number, row_of

MAX_NAMES_LISTED = 20
USED_BEFORE_SET = (
    "{} is used before it is set. Set it above, or, to remember it between trials, give it a "
    "first value in `start`."
)

_USED_BEFORE_SET_IN_A_STEP = (
    "{} is used before it is set. Set it above, or give it a first value: in `trial` to keep it "
    "from step to step, or in `start` to remember it between trials."
)


class Equations(NamedTuple):
    """The parts of a learner that decide its compiled code."""

    start: str
    trial: str
    parameters: tuple[tuple[str, ...], ...]  # each one's name, and then its aliases
    inputs: tuple[str, ...] = ()
    columns: tuple[tuple[str, str], ...] = ()  # each one's name and expression
    shows: str = ""
    hides: tuple[str, ...] = ()  # names of the task's that this learner uses for its own values
    has_offers: bool = False  # the row's `offered` has a bit for each action that is on offer
    step: str = ""  # the lines that run on each time step of a trial
    steps: int = 0  # how many of those a trial has

    @property
    def step_block(self) -> Block:
        return parse("step", self.step)

    @property
    def all_blocks(self) -> tuple[Block, ...]:
        return (*self.blocks, self.step_block)

    def step_shapes(self, cues: int) -> dict[str, tuple[int, ...]]:
        """Return the shape of each name whose value the task gives anew on every time step."""
        shapes = {"time": (), "cues": (cues,), "reward": (), "moments": (cues, self.steps)}
        own = {*self.assigned, *self.spellings(), *self.inputs}
        return {name: shape for name, shape in shapes.items() if name not in own}

    @property
    def blocks(self) -> tuple[Block, Block]:
        """`start` and `trial`, parsed."""
        return parse("start", self.start), parse("trial", self.trial)

    @property
    def parameter_names(self) -> list[str]:
        return [name for name, *_ in self.parameters]

    @property
    def assigned(self) -> set[str]:
        """The names that any of the texts sets."""
        return {name for block in self.all_blocks for name in block.assigned}

    def spellings(self) -> dict[str, str]:
        """Return the parameter that each name or alias stands for.

        An alias gives way if the learner has an input or a value of that name.
        """
        taken = {*self.inputs, *self.assigned}
        spellings: dict[str, str] = {}
        for name, *aliases in self.parameters:
            spellings |= {alias: name for alias in aliases if alias not in taken}
        return spellings | {name: name for name in self.parameter_names}


class Names:
    """The values of the names in any text. A subclass adds those that are given from outside."""

    def __init__(self) -> None:
        # A trial's choices and the task's answers are here too, so that an `if` merges them.
        self.values: dict[str, Table] = {}
        self.memory = Memory()
        self.set_on_one_side: set[str] = set()  # of an `if`
        self.before: dict[str, Table] = {}  # the remembered names, as this trial found them
        self.counts: dict[str, int] = {}  # the largest value of each field that can be a size

    def value_of(self, block: Block, use: ast.Name) -> Table:
        """Return the value of a name, or refuse a name that has none at this point."""
        name = use.id
        if name in self.memory.shapes:
            return self.memory.read(name)
        if name in self.set_on_one_side:
            raise block.error(use, f"{name} is set on only one side of an if. Set it above the if.")
        if name in self.values:
            return self.values[name]
        return self.given_value(block, use)

    def given_value(self, block: Block, use: ast.Name) -> Table:
        """Return the value of a name that the text has not set, or refuse it."""
        raise block.error(use, self.unknown(use.id, (), ""))

    def check_assignable(self, block: Block, use: ast.Name) -> None:
        """Refuse a name that the text may not set."""

    def unknown(self, name: str, given: Iterable[str], remedy: str) -> str:
        own = [key for key in (*self.values, *self.memory.shapes) if not key.startswith(RESERVED)]
        known = [*own, *given]
        closest = nearest(name, known)
        hint = f"Did you mean {closest!r}? " if closest else ""
        names = listed(known, MAX_NAMES_LISTED)
        return f"unknown name {shown(name)}. {hint}{remedy}Known here: {names}."


class Scope(Names):
    """The values of a learner's names, of its parameters and of the trial's row.

    `scope[field]` reads or writes the row, so that a task can answer a choice through the scope.
    """

    def __init__(
        self,
        task: TaskDescription,
        equations: Equations,
        options: int,  # how many actions or cues there are
        given: Mapping[str, Value],  # the parameters, and low, high and midpoint
        read_field: Callable[[str], Any],  # returns a value of the row, or a list of them
    ) -> None:
        super().__init__()
        self.task, self.equations, self.options, self.given = task, equations, options, given
        self.parameters, self._read_field = equations.spellings(), read_field
        self.task_names = [name for name in task.names if name not in equations.hides]
        own = {*self.parameters, *equations.assigned, *equations.inputs}
        self.task_names += [name for name in task.step_names if name not in own]
        self.now: dict[str, Table] = {}  # what the task gives on the present time step
        self.counts = {name: known.largest for name, known in task.names.items() if known.largest}
        self.offered = row_of([1.0] * options)  # 1 for each action that is on offer

    def __getitem__(self, field: str) -> Any:
        written = self.values.get(field_place(field))
        return self._read_field(field) if written is None else written.flat[0]

    def __setitem__(self, field: str, value: Value) -> None:
        self.values[field_place(field)] = number(value)

    @property
    def written_fields(self) -> dict[str, Value]:
        """What the task has written to the row, in answer to this trial's choices."""
        prefix = field_place("")
        return {
            name.removeprefix(prefix): table.flat[0]
            for name, table in self.values.items()
            if name.startswith(prefix)
        }

    @property
    def choices_made(self) -> int:
        return sum(
            policy_place(choice) in self.values for choice in range(len(self.task.choice_stages))
        )

    def given_value(self, block: Block, use: ast.Name) -> Table:
        name = use.id
        if name in self.task_names:
            return self._from_task(block, use)
        if name in self.parameters:
            return number(self.given[self.parameters[name]])
        if name in self.equations.inputs:
            self._refuse_in_start(block, use)
            return number(self[input_field(name)])
        raise block.error(use, self._why_unknown(name, block))

    def check_assignable(self, block: Block, use: ast.Name) -> None:
        owners = {
            "comes from the task": self.task_names,
            "is a parameter": self.parameters,
            "is an input": self.equations.inputs,
        }
        for why, names in owners.items():
            if use.id in names:
                raise block.error(use, f"{use.id} {why}, so it cannot be set. Use another name.")

    def _from_task(self, block: Block, use: ast.Name) -> Table:
        name = use.id
        if name in self.now:
            return self.now[name]
        if name == "steps" and name in self.task.step_names:
            return number(self.equations.steps)
        if name in self.task.step_names:
            raise block.error(use, f"{name} changes within a trial, so only `step` can use it.")
        variable = self.task.names[name]
        if name in self.task.constants:
            return number(self.task.constants[name])
        if name in ("actions", "cue_count"):
            return number(self.options)
        if name == "options":
            return row_of(range(self.options))
        if name in SCALE_NAMES:
            return number(self.given[name])
        if not variable.largest:
            self._refuse_in_start(block, use)
        if variable.after > self.choices_made:
            which = (
                "choose" if len(self.task.choice_stages) == 1 else f"choose number {variable.after}"
            )
            raise block.error(use, f"{name} is known only after {which}. Move this below it.")
        if name == "offered":
            return self.offered
        value = self[name]
        return row_of(value[: self.options]) if isinstance(value, list) else number(value)

    def _refuse_in_start(self, block: Block, use: ast.Name) -> None:
        if block.section == "start":
            problem = f"{use.id} changes from trial to trial, so only `trial` can use it."
            raise block.error(use, problem)

    def _why_unknown(self, name: str, block: Block) -> str:
        if name in block.assigned and block.section == "step":
            return _USED_BEFORE_SET_IN_A_STEP.format(name)
        if name in self.equations.assigned:
            return USED_BEFORE_SET.format(name)
        parameters = filter(str.isidentifier, self.parameters)  # a task's settings are not for it
        given = [*parameters, *self.task_names, *self.equations.inputs]
        return self.unknown(name, given, "Set it above, or add it under [parameters]. ")
