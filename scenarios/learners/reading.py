"""A learner's table, read with every key checked, and written."""

import re
from dataclasses import replace
from typing import Any, Literal, cast

from reward_lab.engine.core.errors import InputError, shown
from reward_lab.engine.core.export import harmless
from reward_lab.engine.core.parameters import HUGE, Parameter, find
from reward_lab.engine.simulation.learner import NO_LEARNING, STARTS, Check, Learner, Variant
from reward_lab.engine.tasks import TASKS
from reward_lab.engine.tasks.task import Task
from reward_lab.scenarios.document import Section
from reward_lab.scenarios.learners.parameters import (
    MAX_NAME,
    checked_name,
    parameter_table,
    read_parameters,
)

KEYS = (
    *("format", "name", "title", "about", "task", "start", "trial", "parameters", "inputs"),
    *("variants", "shows", "starts", "columns", "checks"),
)
MAX_ENTRIES = {"inputs": 16, "variants": 32, "columns": 100, "checks": 32}


def read_learner(table: Section, name: str, task: Task | None = None) -> Learner:
    """`task` is that of the scenario which holds it inline."""
    if "model" in table and task is None:
        raise InputError(f"{table.source}: is a scenario, not a learner. Name it first instead.")
    table.allow(*KEYS)
    table.require("trial", *(() if task else ("task",)))
    task = TASKS[table.choice("task", list(TASKS), task.name if task else "")]
    for key, most in MAX_ENTRIES.items():
        if isinstance(entries := table.content.get(key), list | dict) and len(entries) > most:
            with table.at(key):
                raise InputError(f"found {len(entries):,}; the limit is {most}.")
    # It heads columns and starts options, so it starts with a letter or a digit.
    name = re.sub(r"^\W+", "", harmless(table.text("name", name)))[:MAX_NAME] or "learner"
    parameters = read_parameters(table.cased("parameters"), task, name)
    with table.at("shows"):
        shows = table.content.get("shows", "") and checked_name(str(table.content["shows"]), task)
    return Learner(
        name,
        harmless(table.text("title", name)),
        task.name,
        table.text("start"),
        table.text("trial"),
        parameters,
        _variants(table.cased("variants"), parameters) or (Variant(name),),
        about=harmless(" ".join(table.text("about").split())),
        inputs=_inputs(table.cased("inputs"), task, parameters),
        columns=_columns(table.cased("columns"), task),
        checks=tuple(map(_check, table.sections("checks"))),
        shows=shows,
        starts=int(table.number("starts", (1, 1000), STARTS, integer=True)),
        source=(table.source, table.document),
    )


def as_someones(learner: Learner, rename: bool) -> Learner:
    """Nothing shows that its own `no-learning` learns nothing, so the task's is used."""
    first, *rest = [v for v in learner.variants if v.name != NO_LEARNING] or [Variant(learner.name)]
    if rename and learner.name not in (variant.name for variant in rest):
        first = replace(first, name=learner.name)
    if first.name == NO_LEARNING:
        raise InputError(f"{learner.source[0]}: {NO_LEARNING} is the task's own. Use another name.")
    return replace(learner, variants=(first, *rest))


def _variants(table: Section, parameters: tuple[Parameter, ...]) -> tuple[Variant, ...]:
    variants = []
    for name in table.content:
        entry, fixed, tied = table.cased(name), {}, {}
        for key, value in entry.content.items():
            with entry.at(key):
                parameter = find(parameters, key)
                if not isinstance(value, str):
                    fixed[parameter.name] = parameter.checked(value)
                    continue
                leader = find(parameters, value)
                if leader.valid != parameter.valid or leader.integer != parameter.integer:
                    raise InputError("it can follow only a parameter with the same range.")
                tied[parameter.name] = leader.name
        with entry.at():
            if name == "all" or tied.keys() & {*tied.values()}:
                what = (
                    "`all` stands for every variant" if name == "all" else "a leader cannot follow"
                )
                raise InputError(f"{what}. Change this variant.")
        variants.append(Variant(harmless(name), fixed, tied))
    return tuple(variants)


def _inputs(
    table: Section, task: Task, parameters: tuple[Parameter, ...]
) -> dict[str, tuple[float, ...]]:
    inputs = {}
    for key in table.content:
        values = table.numbers(key, (-HUGE, HUGE))
        with table.at(key):
            if (name := checked_name(key, task)) in (p.name for p in parameters):
                raise InputError(f"{name} is also a parameter. Use another name.")
        inputs[name] = values
    return inputs


def _columns(table: Section, task: Task) -> dict[str, str]:
    columns = {}
    for key, value in table.content.items():
        with table.at(key):
            if value is not False and not (isinstance(value, str) and value.strip()):
                raise InputError(
                    f"found {shown(value)}; allowed is an expression in quotes, or false."
                )
            columns[checked_name(key, task)] = (value or "").strip()
    return columns


def _check(entry: Section) -> Check:
    entry.allow(*Check._fields)
    entry.require("when", "title")
    level = entry.choice("level", ("problem", "caution", "note"), "problem")
    texts = (harmless(" ".join(entry.text(key).split())) for key in ("title", "reason", "remedy"))
    return Check(entry.text("when"), cast("Literal['problem', 'caution', 'note']", level), *texts)


def learner_table(learner: Learner) -> dict[str, Any]:
    variants = {variant.name: {**variant.fixed, **variant.tied} for variant in learner.variants}
    optional = {
        "about": learner.about,
        "shows": learner.shows,
        "starts": learner.starts != STARTS and learner.starts,
        "start": learner.start,
        "trial": learner.trial,
        "parameters": {p.name: parameter_table(p) for p in learner.parameters},
        "inputs": dict(learner.inputs),
        "variants": variants if variants != {learner.name: {}} else {},
        "columns": {name: text or False for name, text in learner.columns.items()},
        "checks": [check._asdict() for check in learner.checks],
    }
    head = {"name": learner.name, "title": learner.title, "task": learner.task}
    return head | {key: value for key, value in optional.items() if value or key == "trial"}
