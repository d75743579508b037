"""The command `reward-lab [SCENARIO]`, and how any command starts the app in a terminal."""

import gc
import importlib
import os
import re
import shlex
import sys
from argparse import Namespace
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from reward_lab.api.request import parsed_values, with_participant
from reward_lab.engine.checks.review import notices
from reward_lab.engine.core.errors import InputError, located
from reward_lab.engine.core.export import harmless
from reward_lab.engine.core.interrupts import stop_watching_for_interrupts
from reward_lab.engine.core.parameters import typed_number
from reward_lab.engine.data.questions import DataQuestion
from reward_lab.engine.simulation.experiment import checked_values
from reward_lab.scenarios.document import Section
from reward_lab.scenarios.effects.loading import load_effects
from reward_lab.scenarios.importing import likeliest_task
from reward_lab.scenarios.loading import DEFAULT, default_scenario
from reward_lab.scenarios.previews import read_or_ask
from reward_lab.scenarios.scenario import Scenario
from reward_lab.scenarios.view import VIEW_KEYS, read_view
from reward_lab.tui.app.drawing.look import locale_is_unicode
from reward_lab.tui.cli.arguments import parse, value_by_name
from reward_lab.tui.cli.output import notice
from reward_lab.tui.cli.request import scenario_from

# Textual is loaded only once it is known that the app can start.
if TYPE_CHECKING:
    from reward_lab.tui.app.application import RewardLab
    from reward_lab.tui.app.screens.base import BaseScreen

_PIN_KEY = re.compile(r"pinned(?P<number>\d?)\.(?P<key>.+)")


def main(options: Namespace) -> int:
    """Open the home, the lab, or the screen that asks how to read data. Return the exit status."""
    if _asks_for_nothing(options):
        require_terminal("reward-lab run step")
        return launch(None, options)
    is_task_guessed = not options.scenario and bool(options.data)
    scenario = requested(options)
    try:
        is_asked_here = scenario.source.files and not has_terminal()  # or else on a screen
        data = read_or_ask(scenario) if is_asked_here else scenario.read_data()
    except DataQuestion:
        if not has_terminal():
            raise
        return _launch_import(scenario, options)
    if data:
        scenario.person(data)  # an unknown participant is refused before the app starts
    files = ["--data", *options.data] if options.data else []
    require_terminal(shlex.join(["reward-lab", "run", options.scenario, *files]))
    if is_task_guessed and scenario.origin != DEFAULT:
        return _launch_import(scenario, options)
    if data:
        for note in notices(scenario.experiment, data):
            notice(note, options.ascii)

    def lab() -> "BaseScreen":
        from reward_lab.tui.app.screens.lab import open_lab

        return open_lab(scenario, data)

    return launch(lab, options)


def _asks_for_nothing(options: Namespace) -> bool:
    """Tell whether no option is given, but for those that say how the screen looks."""
    looks = {"ascii": options.ascii, "projector": options.projector}
    return vars(options) == vars(parse([])) | looks


def _launch_import(scenario: Scenario, options: Namespace) -> int:
    from reward_lab.tui.app.screens.importing import ImportScreen
    from reward_lab.tui.app.screens.lab import open_lab

    return launch(lambda: ImportScreen(scenario, open_lab), options)


# From the options to a scenario.


def requested(options: Namespace) -> Scenario:
    """Return the scenario that the options describe. With only data, their columns suggest it."""
    if not options.scenario and options.data:
        task = likeliest_task([Path(name) for name in options.data])
        options.scenario = default_scenario(task.name).origin
    options.scenario = options.scenario or DEFAULT
    scenario, _ = scenario_from(options)
    scenario = with_participant(scenario, options.participant, bool(scenario.source.files))
    if options.simulated:
        texts = value_by_name("--simulated", options.simulated)
        given = parsed_values(scenario.task, "--simulated", texts)
        truth = {**scenario.experiment.defaults, **checked_values(scenario.experiment, given)}
        scenario = scenario.with_source(files=(), participant="", simulated=truth)
    if options.effects:
        if not scenario.task.step_names:
            raise InputError("--effects is for a conditioning scenario, such as classic-effects.")
        scenario = replace(scenario, effects=load_effects(Path(options.effects)))
    table = Section("--view", "", (), _view_table(options))
    table.allow(*VIEW_KEYS)
    return replace(scenario, view=read_view(scenario.experiment, table, scenario.view))


def _view_table(options: Namespace) -> dict[str, Any]:
    """Return `--view` and `--trial` as the [view] table of a scenario's file would hold them."""
    table: dict[str, Any] = {
        key: value for key in ("trial", "time") if (value := getattr(options, key)) is not None
    }
    pins: dict[str, dict[str, object]] = {}
    for key, text in value_by_name("--view", options.view).items():
        with located(f"--view {key}"):
            if match := _PIN_KEY.fullmatch(key):
                pin = pins.setdefault(match["number"] or "1", {})
                pin[match["key"]] = _pin_value(match["key"], text)
            else:
                table[key] = _view_value(key, text)
    if pins:
        table["pinned"] = [pins[number] for number in sorted(pins)]
    return table


def _view_value(key: str, text: str) -> object:
    if key in ("trial", "time", "zoom"):
        return typed_number(text)
    if key == "hidden":
        return [name for name in text.split(",") if name]
    if key == "window":
        is_off = text.lower() in ("false", "none")
        return False if is_off else [typed_number(end) for end in text.split(",")]
    if key == "within":
        return {"true": True, "false": False}.get(text.lower(), text)
    return False if text == "false" else text


def _pin_value(key: str, text: str) -> object:
    if key == "learner":
        return text.split(",")
    if key == "follows":
        return text.lower() == "true"
    return text if key == "label" else typed_number(text)


# Starting the app.


def has_terminal() -> bool:
    """Return whether there is a terminal that can show the app."""
    return not _terminal_fault()


def require_terminal(instead: str) -> None:
    """Raise InputError if the app cannot be shown. `instead` is a command that prints text."""
    if fault := _terminal_fault():
        raise InputError(
            f"the app needs an interactive terminal, and {fault}. Over SSH, connect with `ssh -t`. "
            f"For plain text, use `{instead}`."
        )


def _terminal_fault() -> str:
    # Textual reads standard input and paints on standard error.
    if not all(stream and stream.isatty() for stream in (sys.stdin, sys.stdout, sys.stderr)):
        return "there is none here"
    term = os.environ.get("TERM", "")
    if sys.platform != "win32" and term in ("", "dumb", "unknown"):
        return f"TERM is '{term}'"
    return ""


def launch(
    first_screen: Callable[[], "BaseScreen"] | None,
    options: Namespace,
    at_lessons: bool = False,
    make_app: Callable[..., "RewardLab"] | None = None,
) -> int:
    """Run the app, print its parting words, and return the exit status. None opens the home.

    `make_app` takes the arguments of `RewardLab`, and stands in for it.
    """
    gc.disable()  # until all is loaded
    _import_plotext_without_pillow()
    for module in "screens.lab", "pages.trials":  # nearly every first screen needs these
        importlib.import_module(f"reward_lab.tui.app.{module}")
    from reward_lab.tui.app.application import RewardLab
    from reward_lab.tui.course.home.entrance import Home

    is_ascii = options.ascii or not locale_is_unicode()
    home = Home()
    first_screen = first_screen or partial(home.screen, at_lessons)
    app = (make_app or RewardLab)(first_screen, home, is_ascii, bool(options.projector))
    app.parting_notes.add(home.parting_words)
    gc.freeze()  # what is loaded by now lives on, and scanning it would delay key presses
    gc.enable()
    gc.set_threshold(700)  # Python's default. A command's rare, long searches would delay keys
    stop_watching_for_interrupts()  # the app must restore the terminal itself
    app.run()
    for words in app.parting_words, *(note() for note in app.parting_notes):
        if words:
            print("\n".join(harmless(row) for row in words.splitlines()))
    return app.return_code or 0


def _import_plotext_without_pillow() -> None:
    """plotext loads Pillow if it can, to draw photographs. That costs 3 MB and 20 ms."""
    if "PIL" not in sys.modules:
        sys.modules["PIL"] = None  # type: ignore[assignment]
        importlib.import_module("plotext")
        del sys.modules["PIL"]
