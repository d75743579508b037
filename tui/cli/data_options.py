"""The options that name data and say how to read them."""

from argparse import Namespace
from typing import Literal

from reward_lab.engine.data.questions import Option
from reward_lab.scenarios.scenario import Scenario
from reward_lab.tui.cli.pairs import pairs

_FORMS: dict[Literal["column", "missing", "code", "where"], str] = {
    "column": "NAME=HEADING",
    "missing": "COLUMN=VALUE",
    "code": "COLUMN=VALUE:NUMBER",
    "where": "HEADING=VALUE",
}


def with_data(scenario: Scenario, options: Namespace) -> Scenario:
    given = [
        Option(kind, value, name)
        for kind, form in _FORMS.items()
        for text in getattr(options, kind)
        for name, value in pairs(f"--{kind}", [text], form).items()
    ]
    given += [Option("table", options.table)] if options.table else []
    given += [Option("ids", options.ids)] if options.ids else []
    scenario = scenario.answered(given)
    return scenario.with_files(options.data) if options.data else scenario
