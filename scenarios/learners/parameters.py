"""A learner's [parameters], read and written."""

import math
import unicodedata
from dataclasses import replace

from reward_lab.engine.core.errors import InputError, shown
from reward_lab.engine.core.export import harmless
from reward_lab.engine.core.parameters import (
    ASSUMED,
    HUGE,
    Parameter,
    Range,
    checked_number,
    round_step,
)
from reward_lab.engine.simulation.learner import MAX_PARAMETERS
from reward_lab.engine.tasks.task import Task
from reward_lab.scenarios.document import Section
from reward_lab.scenarios.priors import prior_table, read_prior

KEYS = (
    *("default", "range", "bounds", "integer", "unit", "step", "symbol", "label", "aliases"),
    *("help", "fitted", "prior", "plausible", "group_prior"),
)
UNITS = {"reward": 1, "1/reward": -1, "none": 0}
MAX_COMBINATIONS = 500  # of the whole-number parameters, each of which a fit tries
MAX_NAME = 60


def checked_name(text: str, task: Task) -> str:
    """As Python's parser would read it."""
    name = unicodedata.normalize("NFKC", text)
    if not name.isidentifier() or len(name) > MAX_NAME:
        raise InputError(f"found {shown(text)}; allowed is a name such as alpha or w_low.")
    if name in task.names:
        raise InputError(f"{name} is one of the task's own names. Use another.")
    return name


def read_parameters(table: Section, task: Task, owner: str) -> tuple[Parameter, ...]:
    with table.at():
        if len(table.content) > MAX_PARAMETERS:
            raise InputError(f"found {len(table.content):,}; the limit is {MAX_PARAMETERS}.")
    parameters, taken = [], set[str]()
    for key, value in table.content.items():
        entry = table.section(key) if isinstance(value, dict) else None
        with table.at(key):
            unstated = frozenset(name for name in ASSUMED if not entry or name not in entry)
            parameter = Parameter(
                checked_name(key, task), "", "", 0, owner=owner, unstated=unstated
            )
            if entry is None:
                parameter = _completed(parameter, value)
        parameters.append(_declared(entry, parameter, task) if entry else parameter)
        names = {parameters[-1].name, *parameters[-1].aliases}
        with table.at(key):
            if names & taken:
                raise InputError(f"{min(names & taken)} already names another parameter.")
        taken |= names
    ends = (p.bounds or p.valid for p in parameters if p.integer)
    if (count := math.prod(high - low + 1 for low, high in ends)) > MAX_COMBINATIONS:
        with table.at():
            raise InputError(
                f"the whole-number parameters have {count:,.0f} combinations within their bounds; "
                f"the limit is {MAX_COMBINATIONS}."
            )
    return tuple(parameters)


def _completed(parameter: Parameter, default: object) -> Parameter:
    """With its default, and with whatever follows from that and its range."""
    value = None
    if default != "midpoint":
        try:
            value = checked_number(default, parameter.valid, parameter.integer)
        except InputError as error:
            example = f"{parameter.name} = {{ default = 3, range = [0, inf], bounds = [0, 20] }}"
            raise InputError(f"{error} For another range, write {example}.") from None
    (low, high), bounds = parameter.valid, parameter.bounds
    if bounds is None and value is not None and HUGE in (-low, high):
        reach = math.ceil(max(5, 4 * abs(value)))
        bounds = (
            low if low > -HUGE else min(high, 0) - reach,
            high if high < HUGE else max(low, 0) + reach,
        )
    step = round_step(bounds or ((low, high) if value is not None else (0, 1)))
    step = max(round(step), 1) if parameter.integer else step
    return replace(parameter, default=value, symbol=parameter.name, bounds=bounds, step=step)


def _declared(entry: Section, parameter: Parameter, task: Task) -> Parameter:
    entry.allow(*KEYS)
    entry.require("default")
    integer = entry.flag("integer", False)
    valid = _range(entry, "range", (-HUGE, HUGE), integer) or (0.0, 1.0)
    if entry.content["default"] == "midpoint" and "range" not in entry:
        valid = (-HUGE, HUGE)
    parameter = replace(parameter, valid=valid, integer=integer)
    with entry.at("default"):
        _completed(parameter, entry.content["default"])
    parameter = replace(parameter, bounds=_range(entry, "bounds", valid, integer, finite=True))
    parameter = _completed(parameter, entry.content["default"])
    texts = {
        key: harmless(" ".join(entry.text(key).split())) for key in ("symbol", "label", "help")
    }
    aliases = entry.texts("aliases")
    with entry.at("aliases"):
        aliases = tuple(checked_name(alias, task) for alias in aliases)
    parameter = replace(
        parameter,
        symbol=texts["symbol"][:MAX_NAME] or parameter.name,
        label=texts["label"][:MAX_NAME],
        help=texts["help"],
        aliases=aliases,
        step=entry.number("step", (1 if integer else 1e-12, HUGE), parameter.step, integer),
        fitted=entry.flag("fitted", True),
        reward_power=UNITS.get(entry.choice("unit", list(UNITS)), 0),
        plausible=_range(entry, "plausible", valid, integer, finite=True),
    )
    if "group_prior" in entry:
        centre, spread = entry.numbers("group_prior", (-HUGE, HUGE), count=2)
        with entry.at("group_prior"):
            parameter = replace(
                parameter, group_prior=(centre, checked_number(spread, (1e-9, HUGE)))
            )
    if "prior" in entry:
        parameter = replace(parameter, prior=read_prior(entry.section("prior"), parameter))
    return parameter


def _range(
    entry: Section, key: str, within: Range, integer: bool, finite: bool = False
) -> Range | None:
    if key not in entry:
        return None
    ends = entry.numbers(key, (-HUGE, HUGE) if finite else (-math.inf, math.inf), count=2)
    with entry.at(key):
        try:
            low, high = (
                checked_number(min(max(end, -HUGE), HUGE), within, integer) for end in ends
            )
        except InputError as error:
            raise InputError(
                f"{error} `range` gives the valid values, and is 0 to 1 if absent."
            ) from None
        if low >= high:
            raise InputError(f"found {low:g} then {high:g}; the lower end comes first.")
    return low, high


def parameter_table(parameter: Parameter) -> object:
    """Only what differs from a bare default."""
    p = parameter
    default = "midpoint" if p.default is None else p.default
    bare = _completed(p, default)
    table = {
        "default": default,
        "range": p.valid != (0, 1) and [x * math.inf if abs(x) == HUGE else x for x in p.valid],
        "bounds": p.bounds,
        "integer": p.integer,
        "unit": "unit" not in p.unstated and {n: u for u, n in UNITS.items()}[p.reward_power],
        "step": p.step != bare.step and p.step,
        "symbol": p.symbol != p.name and p.symbol,
        "label": p.label,
        "aliases": p.aliases,
        "help": p.help,
        "prior": "prior" not in p.unstated and prior_table(p.prior),
        "plausible": p.plausible,
        "group_prior": p.group_prior,
    }
    kept = {key: value for key, value in table.items() if value or key == "default"}
    kept |= {} if p.fitted else {"fitted": False}
    return kept if len(kept) > 1 else default
