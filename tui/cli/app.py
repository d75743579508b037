"""`reward-lab [SCENARIO]`."""

import re
import shlex
from argparse import Namespace
from dataclasses import replace
from pathlib import Path
from typing import Any

from reward_lab.engine.checks.review import notices
from reward_lab.engine.core.errors import located
from reward_lab.engine.core.parameters import typed_number
from reward_lab.engine.data.questions import DataQuestion
from reward_lab.engine.simulation.experiment import checked_values
from reward_lab.scenarios.document import Section
from reward_lab.scenarios.importing import likeliest_task
from reward_lab.scenarios.loading import DEFAULT, plainest
from reward_lab.scenarios.scenario import Scenario
from reward_lab.scenarios.view import VIEW_KEYS, read_view
from reward_lab.tui.app.terminal import has_terminal, launch, require_terminal
from reward_lab.tui.cli.output import notice
from reward_lab.tui.cli.pairs import pairs
from reward_lab.tui.cli.request import adjusted, settings, with_participant


def main(options: Namespace) -> int:
    is_proposed = not options.scenario and bool(options.data)
    scenario = requested(options)
    try:
        data = scenario.read_data()
    except DataQuestion:
        if not has_terminal():
            raise
        return _importing(scenario, options)
    if data:
        scenario.person(data)
    files = ["--data", *options.data] if options.data else []
    require_terminal(shlex.join(["reward-lab", "run", options.scenario, *files]))
    if is_proposed and scenario.origin != DEFAULT:
        return _importing(scenario, options)
    for note in notices(scenario.experiment, data) if data else ():
        notice(note, options.ascii)

    from reward_lab.tui.app.screens.lab import LabScreen, arrival

    return launch(lambda: LabScreen(arrival(scenario, data)), options)


def _importing(scenario: Scenario, options: Namespace) -> int:
    from reward_lab.tui.app.screens.importing import ImportScreen
    from reward_lab.tui.app.screens.lab import LabScreen, arrival

    return launch(lambda: ImportScreen(scenario, lambda *read: LabScreen(arrival(*read))), options)


def requested(options: Namespace) -> Scenario:
    if not options.scenario and options.data:
        task = likeliest_task([Path(name) for name in options.data])
        options.scenario = plainest(task.name).origin
    options.scenario = options.scenario or DEFAULT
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
                pins.setdefault(pin[1] or "1", {})[pin[2]] = _pin_entry(pin[2], text)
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


def _pin_entry(key: str, text: str) -> object:
    words = {"learner": text.split(","), "label": text, "follows": text.lower() == "true"}
    return words[key] if key in words else typed_number(text)
