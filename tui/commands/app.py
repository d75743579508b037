"""`reward-lab [SCENARIO]`."""

import re
from argparse import Namespace
from dataclasses import replace
from typing import Any

from reward_lab.engine.checks import notices
from reward_lab.engine.errors import located
from reward_lab.engine.experiment import checked_values
from reward_lab.engine.parameters import typed_number
from reward_lab.scenarios.document import Section
from reward_lab.scenarios.scenario import Scenario
from reward_lab.scenarios.view import VIEW_KEYS, read_view
from reward_lab.tui.commands.output import notice
from reward_lab.tui.commands.pairs import pairs
from reward_lab.tui.commands.request import adjusted, settings, with_participant
from reward_lab.tui.terminal import launch, require_terminal


def main(options: Namespace) -> int:
    scenario = requested(options)
    data = scenario.read_data()
    if data:
        scenario.person(data)
    require_terminal(f"reward-lab run {options.scenario}")
    for note in notices(scenario.experiment, data) if data else ():
        notice(note, options.ascii)

    from reward_lab.tui.screens.lab import LabScreen, arrival

    return launch(lambda: LabScreen(arrival(scenario, data)), options)


def requested(options: Namespace) -> Scenario:
    scenario = with_participant(adjusted(options)[0], options)
    if options.simulated:
        truth = checked_values(
            scenario.experiment, settings(scenario.task, "--simulated", options.simulated)
        )
        truth = {**scenario.experiment.defaults, **truth}
        scenario = scenario.with_source(files=(), participant="", simulated=truth)
    content: dict[str, Any] = {} if options.trial is None else {"trial": options.trial}
    pins: dict[str, dict[str, object]] = {}
    for key, text in pairs("--view", options.view, "KEY=VALUE").items():
        with located(f"--view {key}"):
            if pin := re.fullmatch(r"pinned(\d?)\.(.+)", key):
                pins.setdefault(pin[1] or "1", {})[pin[2]] = typed_number(text)
            elif key == "window":
                is_off = text.lower() in ("false", "none")
                content[key] = not is_off and [typed_number(end) for end in text.split(",")]
            elif key == "hidden":
                content[key] = list(filter(None, text.split(",")))
            else:
                is_number = key in ("trial", "zoom")
                content[key] = typed_number(text) if is_number else text != "false" and text
    if pins:
        content["pinned"] = [pins[place] for place in sorted(pins)]
    table = Section("--view", "", (), content)
    table.allow(*VIEW_KEYS)
    return replace(scenario, view=read_view(scenario.experiment, table, scenario.view))
