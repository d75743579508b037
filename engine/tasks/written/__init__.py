"""This package makes a task from its definition, so that it needs no Python of its own.

`outline` reads the world's equations, `luck` draws its random numbers, `playing` runs it on given
choices, `cells` lays out its measures, and `reading` decodes its data files.
"""

import functools
from dataclasses import replace

import numpy as np

from reward_lab.engine.core.dataset import Dataset, Scale, SignedScale, record
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.core.parameters import ANY_NUMBER, Parameter, round_step
from reward_lab.engine.equations.description import ChoiceStage, TaskVariable, World
from reward_lab.engine.equations.formulas import field, fixed_names
from reward_lab.engine.equations.measures import Measure
from reward_lab.engine.equations.tables import Table, arranged, number
from reward_lab.engine.equations.world import (
    DRAWS_FIELD,
    RECORDED_FIELD,
    SWITCHES,
    TRIAL_FIELD,
    cell_names,
    hidden_field,
    slider_name,
)
from reward_lab.engine.tasks.definition import (
    DEFAULT_TRIALS,
    Setting,
    SettingValue,
    TaskDefinition,
)
from reward_lab.engine.tasks.schedules import MAX_TRIALS
from reward_lab.engine.tasks.task import CHOICE_NAMES, RESTART, Outcome, Settings, Task, TaskSetting
from reward_lab.engine.tasks.written import cells, findings, luck, reading
from reward_lab.engine.tasks.written.outline import Outline, fixed_settings, outline_of

MEAN_REWARD = "mean_reward"
MOST_OUTCOME_CELLS = 32  # a measure with more is a curve, whose points get no error of their own
_SMALLEST_SLIDER = 5  # a whole number's slider reaches at least this far

Constants = tuple[tuple[str, SettingValue], ...]


def task_of(definition: TaskDefinition, settings: Settings | None = None) -> Task:
    """Return the task for these settings, or refuse any mistake that shows before a run.

    A setting that decides a size is part of the compiled code, so the task depends on its value.
    """
    values = {"trials": DEFAULT_TRIALS} | {one.name: one.default for one in definition.settings}
    values |= settings or {}
    with definition.locating():
        constants = tuple((name, values[name]) for name in fixed_settings(definition))
        return _cached_task(definition, definition.source, constants)


@functools.lru_cache(maxsize=64)
def _cached_task(definition: TaskDefinition, source: object, constants: Constants) -> Task:
    """Equal definitions can come from different files, whose messages differ, hence `source`."""
    return replace(
        findings.with_findings(built(definition, constants)),
        configured=functools.partial(task_of, definition),
        recipe=(_cached_task, (definition, source, constants)),
        identity=(definition, constants),
    )


def built(definition: TaskDefinition, constants: Constants) -> Task:
    """Return a new task, in which these settings are constants and the others are sliders."""
    fixed = dict(constants)
    sliders = [one for one in definition.settings if one.name not in (*fixed, "trials")]
    world, outline = outline_of(definition, fixed, tuple(one.name for one in sliders))
    hidden = [cell for name, shape in outline.hidden.items() for cell in cell_names(name, shape)]
    measured = [
        cell
        for name, shape in outline.hidden.items()
        if name in world.measured
        for cell in cell_names(name, shape)
    ]
    scale = Scale(*definition.rewards)
    shown_first = [name for name in world.shows if name in outline.shown_first]
    task = Task(
        name=definition.name,
        title=definition.title,
        kind="written",
        definition=definition,
        world=world,
        names=_names(definition, outline),
        constants={f"{name}_count": count for name, count in world.shows.items() if count},
        probe="probe" if "probe" in world.shows else "",
        choice_stages=(ChoiceStage("action"),),
        learners=definition.learners,
        baseline="bandit-biases",
        settings=_settings(definition, fixed),
        parameters=tuple(map(_slider, sliders)),
        row=_row(world, outline, hidden),
        columns=(
            *shown_first,
            "action",
            "reward",
            *(n for n in world.shows if n not in shown_first),
        ),
        derived=functools.partial(_hidden_columns, hidden),
        length=lambda settings: int(settings["trials"]),
        options=lambda _: world.actions,
        scale=lambda _: SignedScale(*scale) if scale.has_both_signs else scale,
        zero_is_neutral=True,
        draw=functools.partial(luck.draw, outline.draws),
        redraw=functools.partial(luck.redraw, outline.draws, world.takes_recorded_cues),
        measure_names=_measure_names(world, outline),
        measures=(),
        outcomes={},
        layout=reading.layout(definition, shown_first, measured),
        reading_rules=reading.rules(world, measured),
        responses=("action",),
    )
    return with_measures(task, cells.measures_of(task))


def with_measures(task: Task, declared: list[Measure]) -> Task:
    """Return the task with these measures, and with the mean reward unless it is one of them."""
    if MEAN_REWARD not in (measure.name for measure in declared):
        when = "not probe" if task.probe else ""
        declared = [*declared, Measure(MEAN_REWARD, "reward", when, label="Mean reward")]
    outcomes = {
        cell: Outcome(label, {cell: 1})
        for measure in declared
        if len(measure.cells) <= MOST_OUTCOME_CELLS
        for cell, label in zip(measure.cells, cells.cell_labels(measure), strict=True)
    }
    names = tuple(cell for measure in declared for cell in measure.cells)
    task = replace(task, declared=tuple(declared), measures=names, outcomes=outcomes)
    task.declared_tally(task.options({}))  # this refuses a mistake in their formulas
    return task


def _names(definition: TaskDefinition, outline: Outline) -> dict[str, TaskVariable]:
    names = {}
    for name, labels, about in definition.shows:
        meanings = ", ".join(f"{code} is {label}" for code, label in enumerate(labels))
        names[name] = TaskVariable(about or meanings, after=int(name not in outline.shown_first))
        if labels:
            names[f"{name}_count"] = TaskVariable(f"how many values {name} has")
    offered = TaskVariable("a table with 1 for each action that is on offer")
    return {**names, "offered": offered, **CHOICE_NAMES}


def _settings(definition: TaskDefinition, fixed: Settings) -> dict[str, TaskSetting]:
    settings = {"trials": TaskSetting(DEFAULT_TRIALS, (1, MAX_TRIALS))}
    for one in definition.settings:
        if one.name == "trials":
            settings["trials"] = TaskSetting(one.default, (1, MAX_TRIALS))
        elif one.name in fixed:
            settings[one.name] = TaskSetting(one.default, one.valid or ANY_NUMBER, integer=False)
    return settings | {"restart": RESTART}


def _slider(setting: Setting) -> Parameter:
    """Return a setting as a parameter of the task. With no range, its default suggests one."""
    default = setting.default
    assert not isinstance(default, tuple)
    is_count = isinstance(default, int) and abs(default) > 1
    reach = max(2 * abs(default), _SMALLEST_SLIDER) if abs(default) > 1 else 1
    ends = (-reach if default < 0 else 0, reach)
    if setting.valid:
        low, high = setting.valid
        ends = (
            ends[0] if low == ANY_NUMBER[0] else low,
            ends[1] if high == ANY_NUMBER[1] else high,
        )
    step = round_step(ends)
    return Parameter(
        name=slider_name(setting.name),
        symbol=setting.name,
        help=setting.help or "a setting of the task.",
        default=float(default),
        valid=setting.valid or ANY_NUMBER,
        bounds=ends,
        step=setting.step or (max(round(step), 1) if is_count else step),
        fitted=False,
    )


def _row(world: World, outline: Outline, hidden: list[str]) -> np.dtype[np.void]:
    shown = {name: "i2" if labels else "f8" for name, labels in world.shows.items()}
    draws = sum(len(draw.cells) for draw in outline.draws.values())
    return record(
        **{"trial": "i8", "missed": "?", RECORDED_FIELD: "?", "action": "i1", TRIAL_FIELD: "i4"},
        **shown | dict.fromkeys(SWITCHES, "?"),
        **{"reward": "f8", "luck": "f8", DRAWS_FIELD: ("f8", (draws,))},
        **{hidden_field(cell): "f8" for cell in hidden},
    )


def _measure_names(world: World, outline: Outline) -> dict[str, Table]:
    names = {name: number(field(name)) for name in ("action", "reward", *world.shows)}
    for name, shape in outline.hidden.items():
        values = (field(hidden_field(cell)) for cell in cell_names(name, shape))
        names[name] = Table(arranged(values, shape), tuple(map(float, shape)))
    return fixed_names(world) | names


def _hidden_columns(hidden: list[str], data: Dataset, settings: Settings) -> dict[str, Array]:
    return {reading.hidden_heading(cell): data.rows[hidden_field(cell)] for cell in hidden}
