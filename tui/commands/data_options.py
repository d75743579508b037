"""The options that name data and say how to read them."""

from argparse import Namespace

from reward_lab.engine.data.reading import checked_mapping
from reward_lab.scenarios.scenario import Scenario
from reward_lab.tui.commands.pairs import pairs


def with_data(scenario: Scenario, options: Namespace) -> Scenario:
    mapping = checked_mapping(scenario.task, pairs("--column", options.column, "NAME=HEADING"))
    scenario = scenario.with_source(columns={**scenario.source.columns, **mapping})
    if options.data:
        scenario = scenario.with_files(options.data)
    return scenario
