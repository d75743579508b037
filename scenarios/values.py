"""This module reads and writes the tables that have a key for each parameter.

They are [parameters], each preset, [bounds], [priors] and [recover]. A key may be any spelling of
a parameter's name, and the result has its full name.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from reward_lab.engine.core.errors import InputError
from reward_lab.engine.core.parameters import HUGE, Parameter, Range, Values, find
from reward_lab.engine.core.priors import Exponential, Prior
from reward_lab.engine.simulation.experiment import Experiment, checked_values
from reward_lab.scenarios.document import Section
from reward_lab.scenarios.priors import read_exponential, read_prior


def read_values(experiment: Experiment, table: Section) -> Values:
    """Return a valid value for each parameter in the table."""
    table = table.flat()
    values: dict[str, float] = {}
    for key, value in table.content.items():
        with table.at(key):
            for name, checked in checked_values(experiment, {key: value}).items():
                if name in values:
                    raise InputError(f"{name} is already set here, under another name.")
                values[name] = checked
    return values


def read_ranges(experiment: Experiment, table: Section) -> dict[str, Range]:
    """Return a valid lower and upper end for each parameter in the table."""
    table = table.flat()
    ranges = {}
    for key in table.content:
        ends = table.numbers(key, (-HUGE, HUGE), count=2)
        parameter = _parameter(experiment, table, key)
        with table.at(key):
            low, high = map(parameter.checked, ends)
            if low > high:
                raise InputError(f"found {low:g} then {high:g}; the lower end comes first.")
        ranges[parameter.name] = low, high
    return ranges


def read_true_values(experiment: Experiment, table: Section) -> dict[str, Range | Exponential]:
    """Return the range or distribution that `recover` draws each parameter's true values from."""
    distributions: dict[str, Range | Exponential] = {}
    ranges = {}
    for key, value in table.content.items():
        if isinstance(value, dict) and "distribution" in value:
            parameter = _parameter(experiment, table, key)
            distributions[parameter.name] = read_exponential(table.section(key), parameter)
        else:
            ranges[key] = value
    return distributions | read_ranges(experiment, replace(table, content=ranges))


def read_priors(experiment: Experiment, table: Section) -> dict[str, Prior]:
    priors = {}
    for key in table.content:
        parameter = _parameter(experiment, table, key)
        priors[parameter.name] = read_prior(table.section(key), parameter)
    return priors


def _parameter(experiment: Experiment, table: Section, key: str) -> Parameter:
    with table.at(key):
        return find(experiment.parameters, key)


def values_table(values: Mapping[str, object]) -> dict[str, Any]:
    """Return the values as a table to save, in which `wm.phi` is `phi` inside a table `wm`."""
    table: dict[str, Any] = {}
    for name, value in values.items():
        learner, dot, own_name = name.partition(".")
        if dot:
            table.setdefault(learner, {})[own_name] = value
        else:
            table[name] = value
    return table
