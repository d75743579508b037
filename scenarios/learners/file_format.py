"""A learner's TOML table: reading it with every key checked, and writing it back."""

import math
import unicodedata
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

from reward_lab.engine.core.errors import InputError, shown
from reward_lab.engine.core.export import harmless
from reward_lab.engine.core.findings import LEVELS, Level
from reward_lab.engine.core.parameters import (
    ANY_NUMBER,
    HUGE,
    ZERO_TO_ONE,
    Parameter,
    Range,
    checked_number,
    clipped,
    find,
    round_step,
)
from reward_lab.engine.simulation.learner import (
    ALL_VARIANTS,
    MAX_PARAMETERS,
    NO_LEARNING,
    STARTS,
    DeclaredCheck,
    Learner,
    Variant,
)
from reward_lab.engine.tasks import TASKS
from reward_lab.engine.tasks.task import CHOICE_NAMES, Task
from reward_lab.scenarios.document import MAX_NAME, Section, one_line
from reward_lab.scenarios.priors import SMALLEST_SCALE, prior_table, read_prior
from reward_lab.scenarios.tasks.file_format import is_task
from reward_lab.scenarios.tasks.loading import task_reference

LEARNER_KEYS = (
    "format", "name", "title", "about", "task", "start", "trial", "step", "parameters", "inputs",
    "variants", "shows", "starts", "columns", "checks",
)  # fmt: skip
PARAMETER_KEYS = (
    "default", "range", "bounds", "integer", "unit", "step", "symbol", "label", "title",
    "aliases", "help", "fitted", "prior", "plausible", "group_prior",
)  # fmt: skip
MIDPOINT = "midpoint"  # the default of a parameter that follows the reward scale
REWARD_POWERS = {"reward": 1, "1/reward": -1, "none": 0}  # by unit
MAX_COMBINATIONS = 500  # of the whole-number parameters' values, each of which a fit tries
SMALLEST_STEP = 1e-12
MAX_ENTRIES = {
    "parameters": MAX_PARAMETERS,
    "inputs": 16,
    "variants": 32,
    "columns": 100,
    "checks": 32,
}
MAX_STARTS = 1000


def read_learner(table: Section, name: str, task: Task | None = None) -> Learner:
    """Read a learner, which is called `name` unless its table says otherwise.

    For a learner inside a scenario, `task` is that scenario's.
    """
    if "model" in table and task is None:
        raise InputError(f"{table.source}: is a scenario, not a learner. Name it first instead.")
    if is_task(table):
        raise InputError(f"{table.source}: is a task, not a learner. Name it first instead.")
    table.allow(*LEARNER_KEYS)
    if "step" not in table:
        table.require("trial")
    if not task:
        table.require("task")
    default_task = task.name if task else ""
    if "task" in table:
        default_task = task_reference(table, "task", Path(table.source).parent)
    given = TASKS[default_task].names if default_task in TASKS else CHOICE_NAMES
    table.limit_entries(MAX_ENTRIES)
    name = table.own_name(name) or "learner"
    parameters = _read_parameters(table.cased("parameters"), given, name)
    shows = table.content.get("shows")
    with table.at("shows"):
        shows = _checked_name(str(shows), given) if shows else ""
    return Learner(
        name=name,
        title=harmless(table.text("title", name)),
        task=default_task,
        start=table.text("start"),
        trial=table.text("trial"),
        step=table.text("step"),
        parameters=parameters,
        variants=_read_variants(table.cased("variants"), parameters) or (Variant(name),),
        about=one_line(table.text("about")),
        inputs=_read_inputs(table.cased("inputs"), given, parameters),
        columns=_read_columns(table.cased("columns"), given),
        checks=tuple(map(_read_check, table.sections("checks"))),
        shows=shows,
        starts=int(table.number("starts", (1, MAX_STARTS), STARTS, integer=True)),
        source=(table.source, table.document),
    )


def as_users_learner(learner: Learner, rename: bool) -> Learner:
    """Return a learner that is not built in, without any `no-learning` variant of its own.

    Nothing shows that such a variant learns nothing, so the task's is used in its place. With
    `rename`, the default variant takes the learner's name.
    """
    variants = [variant for variant in learner.variants if variant.name != NO_LEARNING]
    default, *others = variants or [Variant(learner.name)]
    if rename and learner.name not in (variant.name for variant in others):
        default = replace(default, name=learner.name)
    if default.name == NO_LEARNING:
        file, _ = learner.source
        raise InputError(f"{file}: {NO_LEARNING} is the task's own. Use another name.")
    return replace(learner, variants=(default, *others))


def _checked_name(text: str, given: Collection[str]) -> str:
    """Return a name as Python's parser would read it, or raise InputError if it cannot be used."""
    name = unicodedata.normalize("NFKC", text)
    if not name.isidentifier() or len(name) > MAX_NAME:
        raise InputError(f"found {shown(text)}; allowed is a name such as alpha or w_low.")
    if name in given:
        raise InputError(f"{name} is one of the task's own names. Use another.")
    return name


def _read_parameters(table: Section, given: Collection[str], owner: str) -> tuple[Parameter, ...]:
    """Read the parameters of the learner called `owner`. Each is a bare default or a table."""
    parameters, taken = [], set[str]()
    for key, value in table.content.items():
        with table.at(key):
            name = _checked_name(key, given)
        parameter = Parameter(name, symbol=name, help="", default=0, owner=owner)
        if isinstance(value, dict):
            parameter = _read_declaration(table.section(key), parameter, given)
        else:
            with table.at(key):
                parameter = _with_range_and_default(parameter, None, value)
            parameter = replace(parameter, step=_usual_step(parameter))
        names = {parameter.name, *parameter.aliases}
        with table.at(key):
            if names & taken:
                raise InputError(f"{min(names & taken)} already names another parameter.")
        taken |= names
        parameters.append(parameter)
    whole_ranges = (parameter.slider_range for parameter in parameters if parameter.integer)
    combinations = math.prod(high - low + 1 for low, high in whole_ranges)
    with table.at():
        if combinations > MAX_COMBINATIONS:
            raise InputError(
                f"the whole-number parameters have {combinations:,.0f} combinations within their "
                f"bounds; the limit is {MAX_COMBINATIONS}."
            )
    return tuple(parameters)


def _with_range_and_default(
    parameter: Parameter, stated_range: Range | None, default: object
) -> Parameter:
    if default == MIDPOINT:
        return replace(parameter, default=None, valid=stated_range or ANY_NUMBER)
    valid = stated_range or ZERO_TO_ONE
    try:
        value = checked_number(default, valid, parameter.integer)
    except InputError as error:
        example = f"{parameter.name} = {{ default = 3, range = [0, inf] }}"
        raise InputError(f"{error} For another range, write {example}.") from None
    return replace(parameter, default=value, valid=valid, range_is_assumed=stated_range is None)


def _usual_step(parameter: Parameter) -> float:
    step = round_step(parameter.slider_range)
    return max(round(step), 1) if parameter.integer else step


def _read_declaration(entry: Section, parameter: Parameter, given: Collection[str]) -> Parameter:
    entry.allow(*PARAMETER_KEYS)
    entry.require("default")
    integer = entry.flag("integer", False)
    stated_range = _read_range(entry, "range", ANY_NUMBER, integer)
    with entry.at("default"):
        parameter = _with_range_and_default(
            replace(parameter, integer=integer), stated_range, entry.content["default"]
        )
    parameter = replace(parameter, bounds=_read_range(entry, "bounds", parameter.valid, integer))
    aliases = entry.texts("aliases")
    with entry.at("aliases"):
        aliases = tuple(_checked_name(alias, given) for alias in aliases)
    smallest_step = 1 if integer else SMALLEST_STEP
    prior = read_prior(entry.section("prior"), parameter) if "prior" in entry else None
    # A beta distribution says as plainly as `range` does that the values run from 0 to 1.
    has_beta_prior = prior is not None and prior.distribution == "beta"
    return replace(
        parameter,
        symbol=one_line(entry.text("symbol"))[:MAX_NAME] or parameter.name,
        label=one_line(entry.text("label"))[:MAX_NAME],
        title=one_line(entry.text("title"))[:MAX_NAME],
        help=one_line(entry.text("help")),
        aliases=aliases,
        step=entry.number("step", (smallest_step, HUGE), _usual_step(parameter), integer),
        fitted=entry.flag("fitted", True),
        reward_power=REWARD_POWERS.get(entry.choice("unit", list(REWARD_POWERS)), 0),
        plausible=_read_range(entry, "plausible", parameter.valid, integer),
        prior=prior,
        group_prior=_read_group_prior(entry),
        range_is_assumed=parameter.range_is_assumed and not has_beta_prior,
    )


def _read_group_prior(entry: Section) -> tuple[float, float] | None:
    if "group_prior" not in entry:
        return None
    mean, scale = entry.numbers("group_prior", ANY_NUMBER, count=2)
    with entry.at("group_prior"):
        return mean, checked_number(scale, (SMALLEST_SCALE, HUGE))


def _read_range(entry: Section, key: str, within: Range, integer: bool) -> Range | None:
    """Read a pair of ends. Only those of `range` itself may be infinite."""
    if key not in entry:
        return None
    ends = entry.numbers(key, (-math.inf, math.inf) if key == "range" else ANY_NUMBER, count=2)
    with entry.at(key):
        try:
            low, high = (checked_number(clipped(end, ANY_NUMBER), within, integer) for end in ends)
        except InputError as error:
            raise InputError(
                f"{error} `range` gives the valid values, and is 0 to 1 if absent."
            ) from None
        if low >= high:
            raise InputError(f"found {low:g} then {high:g}; the lower end comes first.")
    return low, high


def _read_variants(table: Section, parameters: tuple[Parameter, ...]) -> tuple[Variant, ...]:
    """Read variants, in which a number holds a parameter and a name ties it to that leader."""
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
            if name == ALL_VARIANTS:
                raise InputError(f"`{ALL_VARIANTS}` stands for every variant. Change this variant.")
            if any(leader in tied for leader in tied.values()):
                raise InputError("a leader cannot follow. Change this variant.")
        variants.append(Variant(harmless(name), fixed, tied))
    return tuple(variants)


def _read_inputs(
    table: Section, given: Collection[str], parameters: tuple[Parameter, ...]
) -> dict[str, tuple[float, ...]]:
    inputs = {}
    for key in table.content:
        values = table.numbers(key, ANY_NUMBER)
        with table.at(key):
            name = _checked_name(key, given)
            if any(parameter.name == name for parameter in parameters):
                raise InputError(f"{name} is also a parameter. Use another name.")
        inputs[name] = values
    return inputs


def _read_columns(table: Section, given: Collection[str]) -> dict[str, str]:
    columns = {}
    for key, value in table.content.items():
        with table.at(key):
            if value is False:
                expression = ""
            elif isinstance(value, str) and value.strip():
                expression = value.strip()
            else:
                raise InputError(
                    f"found {shown(value)}; allowed is an expression in quotes, or false."
                )
            columns[_checked_name(key, given)] = expression
    return columns


def _read_check(entry: Section) -> DeclaredCheck:
    entry.allow(*DeclaredCheck._fields)
    entry.require("when", "title")
    return DeclaredCheck(
        when=entry.text("when"),
        level=cast("Level", entry.choice("level", LEVELS, "problem")),
        title=one_line(entry.text("title")),
        reason=one_line(entry.text("reason")),
        remedy=one_line(entry.text("remedy")),
    )


def learner_table(learner: Learner) -> dict[str, Any]:
    """Return the table that `read_learner` reads back. Keys at their defaults are left out."""
    variants = {variant.name: {**variant.fixed, **variant.tied} for variant in learner.variants}
    parameters: dict[str, Any] = {p.name: _parameter_table(p) for p in learner.parameters}
    # TOML writes plain values before tables, so a mixture would change the parameters' order.
    if all(list(table) == ["default"] for table in parameters.values()):
        parameters = {name: table["default"] for name, table in parameters.items()}
    table = {
        "name": learner.name,
        "title": learner.title,
        "task": learner.task,
        "about": learner.about,
        "shows": learner.shows,
        "starts": learner.starts if learner.starts != STARTS else None,
        "start": learner.start,
        "trial": learner.trial,
        "step": learner.step,
        "parameters": parameters,
        "inputs": dict(learner.inputs),
        "variants": variants if variants != {learner.name: {}} else None,
        "columns": {name: text or False for name, text in learner.columns.items()},
        "checks": [check._asdict() for check in learner.checks],
    }
    return {key: value for key, value in table.items() if value or key in ("title", "trial")}


def _parameter_table(parameter: Parameter) -> dict[str, object]:
    """Return a parameter's declaration. What was only assumed is not written."""
    default = MIDPOINT if parameter.default is None else parameter.default
    table: dict[str, object] = {"default": default}
    if not parameter.range_is_assumed:
        table["range"] = [end * math.inf if abs(end) == HUGE else end for end in parameter.valid]
    if parameter.reward_power:
        units = {power: unit for unit, power in REWARD_POWERS.items()}
        table["unit"] = units[parameter.reward_power]
    if parameter.step != _usual_step(parameter):
        table["step"] = parameter.step
    if parameter.symbol != parameter.name:
        table["symbol"] = parameter.symbol
    for key in "bounds", "integer", "label", "title", "aliases", "help", "plausible", "group_prior":
        if value := getattr(parameter, key):
            table[key] = value
    if parameter.prior:
        table["prior"] = prior_table(parameter.prior)
    if not parameter.fitted:
        table["fitted"] = False
    return table
