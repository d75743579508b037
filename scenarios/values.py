"""Tables of parameter values, read and written."""

from collections.abc import Mapping
from typing import Any

from reward_lab.engine.core.errors import InputError
from reward_lab.engine.core.parameters import Values
from reward_lab.engine.simulation.experiment import Experiment, checked_values
from reward_lab.scenarios.document import Section


def read_values(experiment: Experiment, table: Section) -> Values:
    table, values = table.flat(), dict[str, float]()
    for key, value in table.content.items():
        with table.at(key):
            checked = checked_values(experiment, {key: value})
            if checked.keys() & values.keys():
                raise InputError(f"{next(iter(checked))} is already set here, under another name.")
            values |= checked
    return values


def nested(values: Mapping[str, object]) -> dict[str, Any]:
    table: dict[str, Any] = {}
    for name, value in values.items():
        group, dot, rest = name.partition(".")
        if dot:
            table.setdefault(group, {})[rest] = value
        else:
            table[name] = value
    return table
