"""This module decides which cells each of a task's measures has.

A name with labels has a cell for each label, and a test has two. For any other `by`, the cells are
the values that it takes when agents choose at random.
"""

import ast
import functools
import itertools
import math

import numpy as np

from reward_lab.engine.core.dataset import Dataset, blank_rows
from reward_lab.engine.core.errors import listed
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.equations.measures import Grouping, Measure
from reward_lab.engine.equations.parse import (
    MEASURES,
    EquationError,
    function_name,
    parse_expression,
)
from reward_lab.engine.tasks.definition import DeclaredMeasure, TaskDefinition
from reward_lab.engine.tasks.task import Task
from reward_lab.engine.tasks.written import playing
from reward_lab.engine.tasks.written.outline import counters, names_behind

SAMPLE_TRIALS = 1500  # at least, in whole runs of the task
MAX_LEVELS, MAX_CELLS = 1000, 2000
MAX_FRACTIONS = 20  # more values than this, which are not all whole, are amounts and not kinds
FEWEST_COUNTS = 16  # a learner's streak can be longer than any that guessing gives


def measures_of(task: Task) -> list[Measure]:
    """Return the measures that a task's file declares, with their cells."""
    definition = task.definition
    assert definition
    sample = functools.cache(lambda: guessed_trials(task))

    def grouping(measure: DeclaredMeasure, place: int) -> Grouping:
        text = measure.by[place]
        _, expression = parse_expression(f"{MEASURES}.{measure.name}.by", text)
        labels = (measure.labels if place == 0 else ()) or _known_labels(definition, expression)
        if labels and measure.labels and place == 0 and not definition.builtin:
            return Grouping(text, _labelled_levels(task, measure, text, sample()), labels)
        if labels:
            return Grouping(text, tuple(range(len(labels))), labels)
        levels = _levels(task, measure, text, sample())
        return Grouping(text, levels, tuple(f"{level:g}".replace("-", "−") for level in levels))

    measures, taken = [], set[str]()
    for one in definition.measures:
        by = tuple(grouping(one, place) for place in range(len(one.by)))
        if len(taken) + math.prod(len(grouping.levels) for grouping in by) > MAX_CELLS:
            raise _mistake(one, f"by here, the measures have more than {MAX_CELLS:,} cells.")
        label = one.label or one.name.replace("_", " ").capitalize()
        measures.append(Measure(one.name, one.value, one.when, by, label))
        if twice := taken.intersection(measures[-1].cells):
            raise _mistake(one, f"{min(twice)} also names a cell of another measure.")
        taken.update(measures[-1].cells)
    return measures


def cell_labels(measure: Measure) -> list[str]:
    """Return each cell's name in words, such as "Accuracy: go to win"."""
    by_grouping = [
        [f"{one.formula} is {label}" if _says_little(label) else label for label in one.labels]
        for one in measure.by
    ]
    return [
        f"{measure.label}: {', '.join(parts)}" if parts else measure.label
        for parts in itertools.product(*by_grouping)
    ]


def _says_little(label: str) -> bool:
    return label in ("false", "true") or label.lstrip("−").replace(".", "").isdigit()


def _known_labels(definition: TaskDefinition, expression: ast.expr) -> tuple[str, ...]:
    match expression:
        case ast.Name(name):
            return definition.labels(name)
        case ast.Call(args=[earlier]) if function_name(expression) == "previous":
            return tuple(
                f"after {label}"
                for label in _known_labels(definition, earlier)
                if label not in ("false", "true")
            )
        case ast.Compare() | ast.UnaryOp(ast.Not()):
            return "false", "true"
    return ()


def guessed_trials(task: Task) -> Dataset:
    assert task.world
    trials = int(np.array(task.world.constants["trials"]))
    agents = math.ceil(SAMPLE_TRIALS / trials)
    rows, scale = blank_rows((agents, trials), task.row), task.scale({})
    task.draw({}, np.random.default_rng(0), rows)
    for own_rows in rows:
        playing.guess(task, task.defaults, scale, own_rows)
    return Dataset(rows.ravel(), np.arange(agents + 1) * trials, [""] * agents, scale)


def _values_of(task: Task, measure: DeclaredMeasure, text: str, sample: Dataset) -> Array:
    graph = task.measure_graph(task.options({}))
    value, is_given = graph.formula(f"{measure.name}.by", text)
    evaluate = graph.columns(sample, task.defaults)
    values = evaluate(value)[evaluate(is_given) != 0]
    return np.asarray(np.unique(values[np.isfinite(values)]) + 0.0)  # adding 0 turns −0 into 0


def _labelled_levels(
    task: Task, measure: DeclaredMeasure, text: str, sample: Dataset
) -> tuple[float, ...]:
    """Return the values that a measure's `labels` name: 0, 1, … or else its own, lowest first."""
    found, count = _values_of(task, measure, text, sample), len(measure.labels)
    are_whole = not (found % 1).any()
    if are_whole and (not len(found) or found[0] == 0 or 0 < found[0] <= found[-1] < count):
        return tuple(range(count))
    if len(found) == count:
        return tuple(found.tolist())
    if are_whole and found[-1] - found[0] + 1 == count:
        return tuple(range(int(found[0]), int(found[-1]) + 1))
    values = listed(f"{value:g}" for value in found)
    raise _mistake(measure, f"this takes the values {values}, and there are {count} labels.")


def _levels(task: Task, measure: DeclaredMeasure, text: str, sample: Dataset) -> tuple[float, ...]:
    assert task.definition
    found = _values_of(task, measure, text, sample)
    _, expression = parse_expression(f"{MEASURES}.{measure.name}.by", text)
    is_counted = names_behind(task.definition, [expression], False) & counters(task.definition)
    is_a_count = isinstance(expression, ast.Name) and expression.id in counters(task.definition)
    if np.isin(found, (0, 1)).all() and not (is_a_count and len(found)):
        return 0, 1
    are_whole = not (found % 1).any()
    if len(found) > (MAX_LEVELS if are_whole else MAX_FRACTIONS):
        problem = f"this has too many values for a cell each. Group them, as in ({text}) > 0."
        raise _mistake(measure, problem)
    reach = max(2 * found[-1], FEWEST_COUNTS) if is_counted else found[-1]
    has_few_gaps = reach - found[0] < (MAX_LEVELS if is_counted else 1.5 * len(found))
    if are_whole and has_few_gaps:
        return tuple(range(int(found[0]), int(reach) + 1))
    return tuple(found.tolist())


def _mistake(measure: DeclaredMeasure, problem: str) -> EquationError:
    return EquationError(f"{MEASURES}.{measure.name}.by", 1, 1, problem)
