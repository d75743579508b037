"""This module runs a learner's lines: the assignments of any text, and also `choose`."""

import ast
import functools
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from reward_lab.engine.core.numerics import Array, Record
from reward_lab.engine.equations import tables
from reward_lab.engine.equations.assignments import Assignments, ExecutedLine
from reward_lab.engine.equations.description import TaskDescription
from reward_lab.engine.equations.expressions import Expressions
from reward_lab.engine.equations.formulas import offered_among, offered_in_bits, offers
from reward_lab.engine.equations.graph import (
    Node,
    Value,
    apply,
    below,
    both,
    is_nan,
    pick,
    same,
    select,
    truth,
)
from reward_lab.engine.equations.memory import column_place, cost_place, policy_place
from reward_lab.engine.equations.parse import (
    Block,
    EquationError,
    parse_expression,
    target_of,
)
from reward_lab.engine.equations.scope import Equations, Scope
from reward_lab.engine.equations.tables import ShapeError, Table, number, operate

SUM_TOLERANCE = 1e-6  # how far a choice's probabilities may sum from 1
NEGATIVE_TOLERANCE = 1e-12  # 1 − 0.9 − 0.1 is a little below 0
_NO_CHANCE = "none of the actions on offer has a chance. Use `offered`, which has a 1 for each."


class ChoiceCost(NamedTuple):
    """A choice's negative log-likelihood, as gap + log(total) − log(chance).

    A softmax gives the first two terms, which are exact at any β. Other policies give the third.
    """

    gap: Value = 0.0
    total: Value = 1.0
    chance: Value = 1.0


# This writes a drawn action and what follows from it, where the guard is true.
Answer: TypeAlias = Callable[[Scope, Value, Value], None]


class Statements(Assignments):
    """An evaluator for the lines of a learner's `start`, `trial` or `step`."""

    scope: Scope

    def __init__(
        self,
        scope: Scope,
        block: Block,
        generate: bool = False,
        checks_every_nan: bool = True,
        answer: Answer | None = None,
    ) -> None:
        """With `generate`, `choose` draws an action. Otherwise it scores the one in the row.

        `answer` is given for a task that is written as equations.
        """
        super().__init__(scope, block, checks_every_nan)
        self.generate, self.answer = generate, answer
        self._is_probe: Value = 0.0
        self._changed_before_choice: list[str] = []

    @property
    def learns(self) -> Value:
        """Below a probe's choice, nothing changes."""
        has_chosen = self.scope.choices_made == len(self.scope.task.choice_stages)
        return same(self._is_probe, 0) if has_chosen else 1.0

    @property
    def failures_count(self) -> Value:
        """A probe may have no reward, so nothing below its choice can fail."""
        return both(self.guard, self.learns)

    def run_all(self) -> None:
        scope, task, block = self.scope, self.scope.task, self.block
        if block.section != "start" and task.probe:
            self._is_probe = truth(scope[task.probe])
        if block.section == "trial" and task.world and task.world.offers:
            known = {name: number(scope[name]) for name in task.world.shows}
            scope.offered = offered_among(offers(task.world, known), scope.options)
        elif block.section == "trial" and scope.equations.has_offers:
            scope.offered = offered_in_bits(scope["offered"], scope.options)
        self.run(block.statements)
        self._undo_for_probe()
        if block.section == "trial" and self.scope.choices_made < len(task.choice_stages):
            needed = (
                "a choice" if len(task.choice_stages) == 1 else f"{len(task.choice_stages)} choices"
            )
            found = "only one" if self.scope.choices_made else "no"
            last_line = max((statement.lineno for statement in block.statements), default=1)
            problem = (
                f"each trial of {task.name} has {needed}, and there is {found} choose. "
                "Add one: choose(softmax(beta * Q))."
            )
            raise EquationError(block.section, last_line, 1, problem)

    def _undo_for_probe(self) -> None:
        """Put back what a probe changed on the way to its choice, which needed those changes."""
        scope = self.scope
        for name in self._changed_before_choice if self._is_probe != 0 else ():
            if name in scope.memory.shapes:
                scope.memory.write(name, scope.before[name], guard=self._is_probe)
            else:
                scope.values[name] = scope.before[name]

    def choose(self, statement: ast.stmt, argument: ast.expr) -> None:
        scope, task, choice = self.scope, self.scope.task, self.scope.choices_made
        if self.block.section == "start":
            raise ShapeError("choose belongs in `trial`.")
        if choice == len(task.choice_stages):
            count = ("no choice", "only one choice", "only two choices")[choice]
            raise ShapeError(f"a trial of {task.name} has {count}. Remove this line.")
        if task.probe:
            changes = (one for one in self.block.assignments() if one.lineno <= statement.lineno)
            changed = {target_of(one).name.id for one in changes}
            self._changed_before_choice = [name for name in scope.before if name in changed]
        policy, stage = self.value(argument), task.choice_stages[choice]
        if policy.definite().sizes != (scope.options,):
            raise self.block.error(
                argument,
                f"choose needs {scope.options} probabilities, one for each action, and this is "
                f"{policy.described}. For two actions, write choose([1 - p, p]).",
            )

        chances, softmax = policy.flat, policy.softmax_terms
        problem = functools.partial(_policy_problem, chances)
        if not softmax:
            self.fail_if(statement, same(_is_distribution(policy), 0), problem)
        elif self.checks_every_nan or self.generate:  # otherwise the NaN shows in the nll
            self.fail_if(statement, is_nan(softmax.total), problem)

        if (task.world and task.world.offers) or scope.equations.has_offers:
            policy = self._among_offers(statement, policy)
            chances, softmax = policy.flat, policy.softmax_terms
        if self.generate:
            luck = scope["luck"] if stage.luck is None else scope["luck"][stage.luck]
            if self.answer:
                self.answer(scope, _draw(chances, luck), self.guard)
            else:
                stage.answer(scope, _draw(chances, luck), {**scope.given, "actions": scope.options})
        action = scope[stage.scored or stage.column]
        if softmax:
            cost = ChoiceCost(gap=softmax.gap(action), total=softmax.total)
        else:
            chance = pick(action, chances)
            cost = ChoiceCost(chance=select(below(chance, 0), 0, chance))
        scope.values[policy_place(choice)] = policy
        scope.values[cost_place(choice)] = tables.row_of(cost)
        self.executed.append(ExecutedLine(statement, policy))

    def _among_offers(self, statement: ast.stmt, policy: Table) -> Table:
        """Give no chance to the actions that are not on offer, and rescale the others.

        A softmax is taken again over the offers alone, as their chances may have underflowed.
        """
        offered = self.scope.offered
        if policy.softmax_terms:
            logits = policy.softmax_terms.logits
            among_offers = tables.softmax(operate("select", offered, logits, number(-math.inf)))
            first_chance = among_offers.flat[0]
            self.fail_if(statement, is_nan(first_chance), lambda: _NO_CHANCE)
            return among_offers
        is_forced = number(same(tables.total(offered), 1))
        weights = operate("select", is_forced, offered, operate("mul", offered, policy))
        total = tables.total(weights)
        self.fail_if(statement, apply("le", total, 0), lambda: _NO_CHANCE)
        return operate("div", weights, number(total))


def run_start(
    task: TaskDescription,
    equations: Equations,
    options: int,
    given: Mapping[str, float],
    row: Record,
) -> Scope:
    """Run `start` on numbers, and return the names as it leaves them."""
    scope = Scope(task, equations, options, given, lambda field: row[field].tolist())
    start, _ = equations.blocks
    Statements(scope, start).run_all()
    return scope


def run_trial(scope: Scope, remembered: Mapping[str, Array], generate: bool = False) -> Statements:
    """Run `trial` on numbers, from these values, which may have more cells than are in use."""
    for name, values in remembered.items():
        table = scope.values[name]
        in_use = np.asarray(values, float)[tuple(map(slice, table.cells.shape))]
        scope.values[name] = table.like(np.ravel(in_use).tolist())
    scope.before = dict(scope.values)
    _, trial = scope.equations.blocks
    lines = Statements(scope, trial, generate)
    lines.run_all()
    return lines


def run_step(scope: Scope, values: Mapping[str, Array]) -> Statements:
    """Run `step` on numbers after `trial`, from these values of the names and of the step."""
    given = scope.equations.step_shapes(scope.options)
    for name, value in values.items():
        (scope.now if name in given else scope.values)[name] = tables.constant(value)
    lines = Statements(scope, scope.equations.step_block)
    lines.run_all()
    scope.now = {}
    return lines


def column_evaluators(
    scope: Scope, columns: Sequence[tuple[str, str]]
) -> Iterator[tuple[str, Expressions, ast.expr]]:
    """Work out each of the [columns] at the end of a trial. Yield its name, evaluator and tree."""
    computed_cells = 0  # all the columns share one limit
    for name, text in columns:
        block, expression = parse_expression(f"columns.{name}", text)
        evaluator = Expressions(scope, block)
        evaluator.computed_cells = computed_cells
        evaluator.value(expression)
        yield name, evaluator, expression
        computed_cells = evaluator.computed_cells


def run_columns(scope: Scope, columns: Sequence[tuple[str, str]]) -> Iterator[tuple[str, Table]]:
    """Yield the place and the value of each of the [columns]."""
    for name, evaluator, expression in column_evaluators(scope, columns):
        yield column_place(name), evaluator.evaluated[expression]


def _is_distribution(policy: Table) -> Value:
    is_valid = below(apply("abs", tables.total(policy) - 1), SUM_TOLERANCE)
    for chance in policy.flat:
        is_valid = both(is_valid, below(-NEGATIVE_TOLERANCE, chance))
    return is_valid


def _policy_problem(chances: Sequence[Value]) -> str:
    known = [chance for chance in chances if not isinstance(chance, Node)]
    found = f"the probabilities are [{', '.join(f'{chance:.6g}' for chance in known)}]"
    if any(map(math.isnan, known)):
        return f"{found}. NaN comes of 0 / 0, or of values that grew without limit."
    if min(known) <= -NEGATIVE_TOLERANCE:
        return f"{found}, and none may be negative. softmax( ) turns values into probabilities."
    return f"{found}, which sum to {sum(known):.7g} and not to 1. Divide them by their sum."


def _draw(chances: Sequence[Value], luck: Value) -> Value:
    """Return the action that a uniform random number picks, by inverse transform sampling."""
    if len(chances) == 2:
        return below(luck, chances[1])
    action: Value = 0.0
    cumulative: Value = 0.0
    for chance in chances[:-1]:
        cumulative += chance
        action += apply("le", cumulative, luck)
    return action
