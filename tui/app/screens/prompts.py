"""Actions that need an answer first: a value, a choice, or the name of a file to write.

Each returns a dialog. Its answer leads to the new state, or to a notice.
"""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from reward_lab.api.figures import FIGURE_FORMATS, figure_bytes, panel_names
from reward_lab.api.request import Setup
from reward_lab.charts.picture import Picture
from reward_lab.engine.core.errors import InputError, shown
from reward_lab.engine.core.export import Columns, as_csv
from reward_lab.engine.core.files import check_destination, write_bytes, write_text
from reward_lab.engine.core.parameters import checked_number, typed_number
from reward_lab.engine.equations.parse import DRAWS, FUNCTIONS
from reward_lab.engine.simulation.editing import available_names
from reward_lab.scenarios import loading
from reward_lab.scenarios.learners.loading import learner_text
from reward_lab.tui.app.jobs import Jobs, Results, Work
from reward_lab.tui.app.pages.page import Page
from reward_lab.tui.app.screens.opening import file_kind, own_file
from reward_lab.tui.app.state import adjusting, editing, navigating
from reward_lab.tui.app.state.state import Notice, State
from reward_lab.tui.app.widgets.dialogs import Dialog, Menu, MenuOption, Prompt, file_prompt

FIGURE_SIZE = 110, 34  # a figure is the page as it would be in so many columns and rows
PAGES_OF_ONE_PERSON = ("trials", "sweep", "fit", "landscape")
TASK_NAMES = {
    "t": "the trial's number, from 0",
    "act()": "the learner chooses here",
    "action": "what it chose, from 0 (below act)",
    "actions": "how many actions there are",
    "reward": "set it below act, to pay the learner",
}
_BETWEEN_ENDS = re.compile(r"\s*(?:to|:|;|\.\.|,\s|\s)\s*")


class FigureFile(NamedTuple):
    """Where a figure is to be saved, and which of its panels if not all."""

    path: Path
    overwrite: bool
    panel: str | None = None


# Values and choices.


def exact_value(state: State) -> Prompt:
    parameter = state.slider
    return Prompt(
        parameter.name,
        f"{parameter.symbol}: {parameter.help}",
        lambda text: state.with_values({parameter.name: typed_number(text)}),
        f"{state.values[parameter.name]:.15g}",
    )


def slider_range(state: State) -> Prompt:
    def accept(text: str) -> State:
        ends = _BETWEEN_ENDS.split(text)
        if len(ends) != 2:
            raise InputError(f"found {shown(text)}; allowed are two numbers, such as -1 to 1.")
        return editing.set_range(state, typed_number(ends[0]), typed_number(ends[1]))

    low, high = state.experiment.slider_ends(state.slider, state.scale)
    question = "Its lowest and highest value, on the slider and in a fit:"
    return Prompt(
        f"The range of {state.slider.full_name}", question, accept, f"{low:g} to {high:g}"
    )


def trial(state: State) -> Prompt:
    numbers = state.trials.rows["trial"]
    first, last = int(numbers[0]), int(numbers[-1])

    def accept(text: str) -> State:
        number = checked_number(typed_number(text), (first, last), integer=True)
        return navigating.go_to_trial(state, int(number))

    return Prompt("Go to a trial", f"From {first} to {last}:", accept)


def preset(state: State) -> Menu:
    if not state.scenario.presets:
        raise InputError("This scenario has no presets.")
    options = [
        MenuOption(
            name,
            partial(adjusting.use_preset, state, name),
            about=", ".join(f"{key} = {value:g}" for key, value in values.items()),
        )
        for name, values in state.scenario.presets.items()
    ]
    return Menu("Presets", options)


def person(state: State) -> Menu:
    people, current = navigating.people(state)
    options = [MenuOption(name, partial(navigating.show_person, state, name)) for name in people]
    return Menu("Participants", options, people.index(current))


def name_to_type(state: State, insert: Callable[[str], object]) -> Dialog:
    """List the names that the equations may use, and give the chosen one to `insert`."""
    from reward_lab.tui.app.widgets.editor import Glossary

    def type_it(usage: str) -> None:
        name, bracket, _ = usage.partition("(")  # a function is typed as far as its bracket
        insert(name + bracket)

    entries = _task_names(state) if state.edits_experiment else _learner_names(state)
    return Glossary("Names and functions that this task offers", entries, type_it)


def _learner_names(state: State) -> list[tuple[str, str]]:
    learner = state.experiment.learners[state.edited_index]
    entries = [
        *available_names(state.task),
        *((name, "a column of the data") for name in learner.inputs),
    ]
    for parameter in learner.parameters:
        name = parameter.aliases[0] if parameter.aliases else parameter.name
        entries.append((name, parameter.help.rstrip(".")))
    return entries


def _task_names(state: State) -> list[tuple[str, str]]:
    entries = list(TASK_NAMES.items())
    entries += [(name, slider.help.rstrip(".")) for name, slider in state.task.sliders.items()]
    for _, _, description in (DRAWS | FUNCTIONS).values():
        usage, _, meaning = description.partition(": ")
        entries.append((usage, meaning))
    return entries


# Files.


def save_scenario(state: State) -> Prompt:
    def write(path: Path, overwrite: bool) -> State:
        scenario = replace(state.scenario, origin=str(path))
        loading.save(scenario, path, overwrite)
        # The learners are now in that file, which is where a command finds them.
        learners = [x if x.builtin else replace(x, origin="") for x in state.experiment.learners]
        scenario = replace(scenario, experiment=replace(state.experiment, learners=tuple(learners)))
        new = replace(state, scenario=scenario, opened=scenario, saved=scenario, reload_fault="")
        if state.mistakes:
            return new.with_notice(f"Saved {path}, with the last edits that worked.", "warn")
        return new.with_notice(f"Saved {path}")

    suggestion = own_file(state.scenario) or Path(f"my-{state.scenario.origin or 'scenario'}.toml")
    if file_kind(suggestion) == "task":  # a scenario must not take the place of the task's file
        suggestion = suggestion.with_stem(f"{suggestion.stem}-scenario")
    return file_prompt("Save as a scenario", str(suggestion), write)


def export_learner(state: State) -> Prompt:
    index = editing.focused_index(state)
    learner = state.experiment.learners[state.edited_index if index is None else index]
    if not learner.task:  # it was typed on an edited task, which has no file of its own
        learner = replace(learner, task=state.opened.task.origin or state.task.name)
    return file_prompt(
        f"Save {learner.title} as a learner file",
        f"my-{learner.name}.toml",
        lambda path, overwrite: write_text(path, [learner_text(learner)], overwrite),
    )


def export_trials(state: State, steps: bool = False) -> Prompt:
    def write(path: Path, overwrite: bool) -> None:
        from reward_lab.api.running import RunRequest, run

        person = state.person and replace(state.person, file_rows=None)
        request = RunRequest(Setup(state.experiment, person), compiled=False, steps=steps)
        write_text(path, as_csv(run(request).trial_tables()), overwrite)

    return file_prompt("Export CSV", "steps.csv" if steps else "trials.csv", write)


def export_table(state: State, make: Callable[[], Columns]) -> Prompt:
    text = list(as_csv([make()]))
    name = f"{state.view.page}.csv"
    return file_prompt(
        "Export CSV", name, lambda path, overwrite: write_text(path, text, overwrite)
    )


def export_figure(
    state: State, page: Page, results: Results, start_writing: Callable[[FigureFile], object]
) -> Dialog:
    """Ask for a figure's name, and then which panel if it has several.

    Drawing it takes time, so `start_writing` only sets that going.
    """
    panels = panel_names(_figure_of(state, page, results))

    def start(file: FigureFile) -> Notice:
        start_writing(file)
        return Notice(f"Drawing {file.path}…")

    def write(path: Path, overwrite: bool) -> object:
        if _file_format(path) not in FIGURE_FORMATS:
            raise InputError(f"{path}: a figure's name ends in .png, .svg or .pdf.")
        check_destination(path, overwrite)
        if len(panels) < 2:
            return start(FigureFile(path, overwrite))
        options = [
            MenuOption(
                panel or "the whole figure", partial(start, FigureFile(path, overwrite, panel))
            )
            for panel in (None, *panels)
        ]
        return Menu("Save the whole figure, or one panel?", options)

    name = f"{Path(state.scenario.origin).stem or 'figure'}-{state.view.page}.png"
    return file_prompt("Save this page as a figure: .png, .svg or .pdf", name, write)


def _figure_of(state: State, page: Page, results: Results) -> Picture:
    return page.figure(state, results) if page.figure else page.draw(state, results, FIGURE_SIZE)


async def write_figure(state: State, page: Page, jobs: Jobs, file: FigureFile) -> Notice:
    """Write the page's figure, once the work that it shows has finished."""
    title, (path, overwrite, panel) = state.scenario.title, file
    if state.person and state.has_data_files and state.view.page in PAGES_OF_ONE_PERSON:
        title += f", person {state.person.people[0]}"
    state = replace(state, projector=True, editing=False)
    try:
        results = await jobs.finish(lambda so_far: page.work(state, so_far, FIGURE_SIZE))
        picture = _figure_of(state, page, results)
        # The worker draws it, so that the app itself never loads matplotlib.
        rendering = Work("figure", figure_bytes, picture, _file_format(path), title, panel)
        results = await jobs.finish(lambda so_far: [rendering])
        write_bytes(path, [results.of(rendering).result or b""], overwrite)
    except InputError as error:
        return Notice(f"Not saved. {error}", "bad")
    return Notice(f"Saved {path}")


def _file_format(path: Path) -> str:
    return path.suffix.lower().removeprefix(".")
