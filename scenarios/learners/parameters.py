"""Reading and writing a learner's [parameters] table."""

import math
import unicodedata
from dataclasses import replace

from reward_lab.engine.core.errors import InputError, shown
from reward_lab.engine.core.export import harmless
from reward_lab.engine.core.parameters import (
    ANY_NUMBER,
    HUGE,
    ZERO_TO_ONE,
    Parameter,
    Range,
    checked_number,
    clipped,
    round_step,
)
from reward_lab.engine.simulation.learner import MAX_PARAMETERS
from reward_lab.engine.tasks.task import Task
from reward_lab.scenarios.document import Section
from reward_lab.scenarios.priors import SMALLEST_SCALE, prior_table, read_prior

KEYS = (
    "default", "range", "bounds", "integer", "unit", "step", "symbol", "label", "aliases",
    "help", "fitted", "prior", "plausible", "group_prior",
)  # fmt: skip
MIDPOINT = "midpoint"  # the default of a parameter that follows the reward scale
REWARD_POWERS = {"reward": 1, "1/reward": -1, "none": 0}  # by unit
MAX_COMBINATIONS = 500  # of the whole-number parameters' values, each of which a fit tries
MAX_NAME = 60
SMALLEST_STEP = 1e-12


def checked_name(text: str, task: Task) -> str:
    """Return a name as Python's parser would read it, or raise InputError if it cannot be used."""
    name = unicodedata.normalize("NFKC", text)
    if not name.isidentifier() or len(name) > MAX_NAME:
        raise InputError(f"found {shown(text)}; allowed is a name such as alpha or w_low.")
    if name in task.names:
        raise InputError(f"{name} is one of the task's own names. Use another.")
    return name


def one_line(text: str) -> str:
    """Return a file's text with no line breaks, and with nothing that could control a terminal."""
    return harmless(" ".join(text.split()))


def read_parameters(table: Section, task: Task, owner: str) -> tuple[Parameter, ...]:
    """Read the parameters of the learner called `owner`. Each is a bare default or a table."""
    with table.at():
        if len(table.content) > MAX_PARAMETERS:
            raise InputError(f"found {len(table.content):,}; the limit is {MAX_PARAMETERS}.")
    parameters, taken = [], set[str]()
    for key, value in table.content.items():
        with table.at(key):
            name = checked_name(key, task)
        parameter = Parameter(name, symbol=name, help="", default=0, owner=owner)
        if isinstance(value, dict):
            parameter = _read_declaration(table.section(key), parameter, task)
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


def _read_declaration(entry: Section, parameter: Parameter, task: Task) -> Parameter:
    entry.allow(*KEYS)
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
        aliases = tuple(checked_name(alias, task) for alias in aliases)
    smallest_step = 1 if integer else SMALLEST_STEP
    prior = read_prior(entry.section("prior"), parameter) if "prior" in entry else None
    # A beta distribution says as plainly as `range` does that the values run from 0 to 1.
    has_beta_prior = prior is not None and prior.distribution == "beta"
    return replace(
        parameter,
        symbol=one_line(entry.text("symbol"))[:MAX_NAME] or parameter.name,
        label=one_line(entry.text("label"))[:MAX_NAME],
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


def parameter_table(parameter: Parameter) -> object:
    """Return what a file holds for a parameter. What was only assumed is not written."""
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
    for key in "bounds", "integer", "label", "aliases", "help", "plausible", "group_prior":
        if value := getattr(parameter, key):
            table[key] = value
    if parameter.prior:
        table["prior"] = prior_table(parameter.prior)
    if not parameter.fitted:
        table["fitted"] = False
    return table if len(table) > 1 else default
