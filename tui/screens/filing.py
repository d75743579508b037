"""Actions that open, save and export."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from reward_lab.engine.export import as_csv
from reward_lab.engine.files import write_text
from reward_lab.engine.runs import is_anonymous, run_one
from reward_lab.scenarios import saving
from reward_lab.scenarios.loading import builtins, load
from reward_lab.scenarios.scenario import Scenario
from reward_lab.tui.screens.watching import own_file
from reward_lab.tui.state.state import State
from reward_lab.tui.widgets.dialogs import Menu, Option, Prompt
from reward_lab.tui.widgets.filing import file_prompt


def choose_scenario(state: State) -> Menu:
    def show(scenario: Scenario) -> State:
        source = state.scenario.source
        keeps_data = scenario.task is state.task and source.files and not scenario.source.files
        return state.opening(replace(scenario, source=source) if keeps_data else scenario)

    def ask() -> Prompt:
        return Prompt("Open a scenario", "TOML file:", lambda text: show(load(text)))

    scenarios = builtins()
    names, origin = [scenario.origin for scenario in scenarios], state.scenario.origin
    options = [Option(s.title, partial(show, s), s.origin, s.description) for s in scenarios]
    options.append(Option("A file…", ask))
    return Menu("Scenarios", options, names.index(origin) if origin in names else 0)


def save(state: State) -> Prompt:
    def write(path: Path, overwrite: bool) -> State:
        scenario = replace(state.scenario, origin=str(path))
        saving.save(scenario, path, overwrite)
        kept = replace(state, scenario=scenario, opened=scenario, saved=scenario, file_fault="")
        return (state if state.framing else kept).saying(f"Saved {path}")

    own = own_file(state.scenario) or f"my-{state.scenario.origin or 'scenario'}.toml"
    return file_prompt("Save as a scenario", str(own), write)


def export_trials(state: State) -> Prompt:
    def write(path: Path, overwrite: bool) -> None:
        experiment, person = state.experiment, state.person
        columns = run_one(experiment, person).columns(is_anonymous(experiment, person, 1))
        write_text(path, as_csv([columns]), overwrite)

    return file_prompt("Export CSV", "trials.csv", write)
