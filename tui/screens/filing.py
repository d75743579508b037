"""Keys that open, save and export, and reloading a scenario file when it is edited."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from reward_lab.engine.errors import InputError
from reward_lab.engine.export import as_csv
from reward_lab.engine.files import write_text
from reward_lab.engine.runs import is_anonymous, run_one
from reward_lab.scenarios import memory, saving
from reward_lab.scenarios.loading import builtin_names, builtins, load
from reward_lab.scenarios.scenario import Scenario
from reward_lab.tui.reproduce import app_command, text_command
from reward_lab.tui.widgets.dialogs import Menu, Option, Prompt

if TYPE_CHECKING:
    from reward_lab.tui.screens.lab import LabScreen


class Watch:
    """The open scenario's file, if it has one."""

    def __init__(self, scenario: Scenario) -> None:
        is_file = scenario.origin and scenario.origin not in builtin_names()
        self.path = Path(scenario.origin) if is_file else None
        self.fault = ""
        self._stamp = self._look()
        try:
            self.content = load(self.path) if self.path else None
        except InputError:
            self.content = None

    def _look(self) -> object:
        try:
            info = self.path and self.path.stat()
        except OSError:
            return None
        return info and (info.st_mtime_ns, info.st_size, info.st_ino)

    def was_edited(self) -> bool:
        before, self._stamp = self._stamp, self._look()
        return before != self._stamp


def reload_if_edited(lab: "LabScreen") -> None:
    watch = lab.watch_file
    if lab.guide or not (watch.path and watch.was_edited()):
        return
    try:
        edited, before = load(watch.path), watch.content
        # The place on screen and the data stay, unless the edit is to them.
        if before and edited.task is lab.bench.task:
            edited = replace(
                edited,
                view=lab.scenario.view if edited.view == before.view else edited.view,
                source=lab.scenario.source if edited.source == before.source else edited.source,
            )
        lab.open(edited)
        lab.say(f"Reloaded {watch.path}")
    except InputError as error:
        watch.fault = str(error)
        lab.say("")
    lab.redraw()


def choose_scenario(lab: "LabScreen") -> None:
    def show(scenario: Scenario) -> None:
        source = lab.scenario.source
        keeps_data = scenario.task is lab.bench.task and source.files and not scenario.source.files
        lab.open(replace(scenario, source=source) if keeps_data else scenario)

    def option(scenario: Scenario) -> Option:
        return Option(scenario.title, lambda: show(scenario), scenario.origin, scenario.description)

    def ask() -> None:
        lab.dialog = Prompt("Open a scenario", "TOML file:", lambda text: show(load(text)))

    scenarios = builtins()
    names = [scenario.origin for scenario in scenarios]
    options = [*map(option, scenarios), Option("A file…", ask)]
    origin = lab.scenario.origin
    lab.dialog = Menu("Scenarios", options, names.index(origin) if origin in names else 0)


def save(lab: "LabScreen") -> None:
    def write(path: Path, overwrite: bool) -> None:
        scenario = replace(lab.scenario, origin=str(path))
        saving.save(scenario, path, overwrite)
        if not lab.guide:
            lab.open(scenario)

    own = lab.watch_file.path or f"my-{lab.scenario.origin or 'scenario'}.toml"
    lab.ask_file("Save as a scenario", str(own), write)


def export(lab: "LabScreen") -> None:
    def write(path: Path, overwrite: bool) -> None:
        experiment, person = lab.bench.experiment, lab.bench.person
        columns = run_one(experiment, person).columns(is_anonymous(experiment, person, 1))
        write_text(path, as_csv([columns]), overwrite)

    options = [
        Option(
            "Trials, with every term, as CSV",
            lambda: lab.ask_file("Export CSV", "trials.csv", write),
        ),
        Option("Screen as SVG, for slides", lab.save_picture, "i"),
        Option("Command that reproduces this screen", lambda: show_command(lab), "k"),
    ]
    lab.dialog = Menu("Export", options)


def show_command(lab: "LabScreen") -> None:
    commands = {"This screen": app_command(lab.scenario, lab.lab_app.projector)}
    if lab.guide:
        commands["This step"] = lab.guide.command()
    if as_text := text_command(lab.bench):
        commands["As text"] = as_text
    lab.show_commands(commands)


def restore(lab: "LabScreen") -> None:
    if scenario := lab.unsaved:
        lab.unsaved, saved = None, lab.saved
        lab.open(scenario)
        lab.saved = saved
        lab.say("Restored. s saves it as a scenario.")


def quit(lab: "LabScreen") -> None:
    """Quitting on purpose leaves nothing to offer next time."""
    lab.saved = lab.scenario
    if lab.unsaved:
        memory.keep_unsaved(None)
    lab.app.exit()
