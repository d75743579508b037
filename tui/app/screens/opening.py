"""Opening a scenario, task, learner or data, and reloading a file when it is edited elsewhere."""

import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from reward_lab.api.editing import switched
from reward_lab.engine.core.errors import InputError
from reward_lab.engine.data.opening import ENDINGS
from reward_lab.engine.data.questions import DataQuestion
from reward_lab.engine.equations.parse import parse
from reward_lab.engine.simulation.learner import Learner
from reward_lab.engine.tasks.task import Task
from reward_lab.scenarios.document import read_document
from reward_lab.scenarios.importing import likeliest_task, task_with_every_column
from reward_lab.scenarios.learners.loading import builtin, builtin_learners, load_learner
from reward_lab.scenarios.learners.loading import builtin_names as learner_names
from reward_lab.scenarios.loading import builtin_names, builtins, default_scenario, load
from reward_lab.scenarios.scenario import Scenario
from reward_lab.scenarios.tasks.file_format import is_task
from reward_lab.scenarios.tasks.loading import builtin_task
from reward_lab.tui.app.state import editing
from reward_lab.tui.app.state.navigating import announce_data
from reward_lab.tui.app.state.state import State
from reward_lab.tui.app.widgets.dialogs import Finder, MenuOption, matching

MOST_SCANNED, MOST_LISTED = 20_000, 300  # entries of one folder
LARGEST_PEEK = 100_000  # bytes of TOML that are read just to say what a file is
UNKNOWN_TOML = "TOML file"
_KINDS_BY_KEY = {"steps": "lesson", "model": "scenario", "trial": "learner"}


class NeedsAnswers(NamedTuple):
    """A scenario whose data files cannot be read until the user has answered a question."""

    scenario: Scenario


# The lists of things to open.


def finder(state: State, text: str = "") -> Finder:
    """Return the list that `o` opens: built-in scenarios and learners, and then files."""
    scenarios = builtins()
    built_in = [
        MenuOption(
            scenario.title,
            partial(_open_scenario, state, scenario),
            aside=f"scenario {scenario.origin}",
            about=scenario.description,
            name=scenario.origin,
        )
        for scenario in scenarios
    ]
    built_in += _learner_options(state)
    find = partial(_matches, state, built_in, cache(partial(_folder_options, state)))
    index = 0 if text else _index_of(built_in, state.scenario.origin)
    return Finder("Open", find, "a scenario, task, learner, data file, or path", index, text)


def learner_finder(state: State) -> Finder:
    """Return the list that `L` opens: the task's built-in learners, and then learners' files."""

    @cache
    def learner_files(folder: str) -> list[MenuOption]:
        options = _folder_options(state, folder)
        return [option for option in options if option.aside in ("learner", UNKNOWN_TOML)]

    built_in = _learner_options(state)
    find = partial(_matches, state, built_in, learner_files)
    index = _index_of(built_in, _names(state.experiment.learners))
    return Finder("Switch learner (p first, to compare)", find, "a name or a path", index)


def data_finder(state: State, text: str = "") -> Finder:
    """Return the list of data files and folders that "Check my data" opens."""

    @cache
    def data_files(folder: str) -> list[MenuOption]:
        options = _folder_options(state, folder, data_finder)
        return [option for option in options if option.aside in ("data", "folder")]

    find = partial(_matches, state, [], data_files)
    return Finder("Check my data", find, "part of a data file's name, or a path", text=text)


def _index_of(options: Sequence[MenuOption], name: str) -> int:
    return next((index for index, option in enumerate(options) if option.name == name), 0)


def _names(learners: Sequence[Learner]) -> str:
    return ",".join(learner.name for learner in learners)


def _learner_options(state: State) -> list[MenuOption]:
    """Return each built-in learner, after the task's usual ones side by side if it has several."""
    choices = [[learner] for learner in _suitable_learners(state.task)]
    if len(state.task.learners) > 1:
        choices.insert(0, [builtin(name) for name in state.task.learners])
    return [
        MenuOption(
            ", ".join(learner.title for learner in learners),
            partial(editing.switch, state, learners),
            aside=f"learner {_names(learners)}",
            about=" ".join(learners[0].about.split()) if len(learners) == 1 else "Side by side.",
            name=_names(learners),
        )
        for learners in choices
    ]


def _suitable_learners(task: Task) -> list[Learner]:
    """Return a task's built-in learners and then, for a task's file, any others that it can run."""
    own = builtin_learners(task)
    if task.kind != "written":
        return own
    others = [learner for learner in map(builtin, learner_names()) if learner not in own]
    return own + [learner for learner in others if _has_its_names(task, learner)]


def _has_its_names(task: Task, learner: Learner) -> bool:
    """Tell whether a task gives all the names that a built-in learner takes from its own task."""
    own_task = builtin_task(learner.task)
    blocks = parse("start", learner.start), parse("trial", learner.trial)
    used = {use.id for block in blocks for use in block.names()}
    return len(own_task.choice_stages) == 1 and used & own_task.names.keys() <= task.names.keys()


def _matches(
    state: State,
    built_in: Sequence[MenuOption],
    options_in: Callable[[str], list[MenuOption]],
    text: str,
) -> list[MenuOption]:
    """Return what matches the typed text. With a slash in it, only files do."""
    text = text.strip()
    folder, slash, name = text.rpartition("/")
    options = options_in(folder + slash) if slash else [*built_in, *options_in("")]
    found = matching(options, name)[:MOST_LISTED]
    if slash and not name:
        open_all = partial(_open_data, state, _expanded(text))
        return [MenuOption("All the data files in this folder", open_all, "data"), *found]
    if text and not found:  # the file may be hidden, or end unusually
        return [MenuOption(text, partial(_open_file, state, _expanded(text)), "file")]
    return found


def _expanded(text: str) -> Path:
    return Path(os.path.expanduser(text))  # noqa: PTH111 (unlike Path's method, it never raises)


def _folder_options(
    state: State, folder: str, look_in: Callable[[State, str], Finder] = finder
) -> list[MenuOption]:
    """Return the files that can be opened, and then the folders, which `look_in` lists."""
    files: list[MenuOption] = []
    folders: list[MenuOption] = []
    with suppress(OSError, ValueError), os.scandir(_expanded(folder)) as entries:
        for entry in sorted(islice(entries, MOST_SCANNED), key=lambda entry: entry.name.lower()):
            name, path = entry.name, _expanded(folder) / entry.name
            if name.startswith((".", "__")):
                continue
            if entry.is_dir():
                look_inside = partial(look_in, state, f"{folder}{name}/")
                folders.append(MenuOption(f"{name}/", look_inside, "folder", name=name))
            elif entry.is_file() and (kind := file_kind(path, may_read=len(files) < MOST_LISTED)):
                files.append(MenuOption(name, partial(_open_file, state, path), kind, name=name))
    return files + folders


def file_kind(path: Path, may_read: bool = True) -> str:
    """Return what a file is, or an empty text if it is nothing that the app opens."""
    if path.suffix.lower() != ".toml":
        return "data" if path.suffix.lower() in ENDINGS else ""
    with suppress(InputError, OSError, ValueError):
        if may_read and path.stat().st_size < LARGEST_PEEK:
            top = read_document(path)
            if is_task(top):
                return "task"
            return next((kind for key, kind in _KINDS_BY_KEY.items() if key in top), "")
    return UNKNOWN_TOML


# Opening one of them.


def _open_file(state: State, path: Path) -> State | NeedsAnswers:
    if path.suffix.lower() != ".toml":
        return _open_data(state, path)
    if file_kind(path) != "learner":
        return _open_scenario(state, load(path))
    learner = load_learner(path)
    try:
        return editing.switch(state, [learner])
    except InputError:  # it may use names that only its own task gives
        if learner.is_written_for(state.task.name):
            raise
    return editing.switch(state.opening(default_scenario(learner.task)), [learner])


def _is_same_task(one: Task, other: Task) -> bool:
    """Tell whether two tasks are equal, or differ only by their settings or by an edit."""
    return one == other or one.origin == other.origin


def _open_scenario(state: State, scenario: Scenario) -> State | NeedsAnswers:
    """The open data stay, if the scenario is for the same task and names none of its own."""
    is_same_task = _is_same_task(scenario.task, state.task)
    if is_same_task and state.has_data_files and not scenario.source.files:
        scenario = replace(scenario, source=state.scenario.source)
    try:
        return announce_data(state.opening(scenario))
    except DataQuestion:
        return NeedsAnswers(scenario)


def _open_data(state: State, path: Path) -> State | NeedsAnswers:
    if task := _better_task(state, path):
        return NeedsAnswers(default_scenario(task.name).with_files([path]))
    scenario = state.scenario.with_files([path]).with_view(trial=None)
    try:
        opened = state.opening(scenario)
    except DataQuestion:
        return NeedsAnswers(scenario)
    return announce_data(replace(opened, saved=state.saved).with_typing_of(state))


def _better_task(state: State, path: Path) -> Task | None:
    """Return the built-in task that a data file is plainly from, unless that is the open one."""
    if not state.task.choice_stages:
        likeliest = likeliest_task([path])
        return likeliest if likeliest.choice_stages else None
    if not state.task.is_builtin or state.experiment.inputs:  # the user has said what it holds
        return None
    task = task_with_every_column([path])
    return task if task and task.name != state.task.name else None


# Reloading.


def own_file(scenario: Scenario) -> Path | None:
    """Return the file that a scenario came from, unless it is built in or has none."""
    if scenario.origin and scenario.origin not in builtin_names():
        return Path(scenario.origin)
    return None


class FileWatcher:
    """It notices when another program saves the file of the scenario, its task or a learner."""

    def __init__(self, scenario: Scenario) -> None:
        self._path = own_file(scenario)
        self._stamps = {path: _stamp(path) for path in self._files(scenario)}
        self._as_loaded: Scenario | None = None
        if self._path:
            with suppress(InputError):
                self._as_loaded = load(self._path)

    def reloaded(self, state: State) -> State:
        """Return the state as it is, unless a file has changed."""
        path = next(filter(self._has_changed, self._files(state.scenario)), None)
        if path is None:
            return state
        try:
            if self._path and path in (self._path, Path(state.task.origin)):
                new = self._with_scenario_from(state, self._path)
            else:
                new = _with_learner_from(state, path)
        except InputError as error:
            return replace(state, reload_fault=str(error), notice=None)
        except Exception as error:  # whatever is typed in another window, the class goes on
            return replace(state, reload_fault=f"{path}: {error}", notice=None)
        return replace(new, reload_fault="").with_notice(f"Reloaded {path}")

    def _files(self, scenario: Scenario) -> list[Path]:
        files = [self._path] if self._path else []
        if self._path and not scenario.task.is_builtin and scenario.task.origin:
            files.append(Path(scenario.task.origin))
        for learner in scenario.experiment.learners:
            if learner.source[0] and learner.origin and not learner.builtin:
                files.append(Path(learner.origin))
        return files

    def _has_changed(self, path: Path) -> bool:
        now = _stamp(path)
        before = self._stamps.get(path, now)
        self._stamps[path] = now
        return before != now

    def _with_scenario_from(self, state: State, path: Path) -> State:
        """The view and the data stay as they are on screen, unless the edit is to them.

        So do the learners, if the edit is to the task's equations.
        """
        edited, before = load(path), self._as_loaded
        if before and _is_same_task(edited.task, state.task):
            is_task_edited = not edited.task.is_builtin and edited.task != before.task
            if is_task_edited and edited.experiment.learners == before.experiment.learners:
                with suppress(InputError):  # the task may no longer give their names
                    edited = edited.with_learners(state.experiment.learners)
            on_screen = state.scenario.with_experiment(edited.experiment)
            source = on_screen.source if edited.source == before.source else edited.source
            view = on_screen.view if edited.view == before.view else edited.view
            edited = replace(edited, view=view, source=source)
        return state.opening(edited)


def _stamp(path: Path) -> object:
    """Return something that changes whenever the file is saved."""
    try:
        info = path.stat()
    except OSError:
        return None
    return info.st_mtime_ns, info.st_size, info.st_ino


def _with_learner_from(state: State, path: Path) -> State:
    learners = [
        load_learner(path) if Path(learner.origin) == path else learner
        for learner in state.experiment.learners
    ]
    return state.with_scenario(switched(state.scenario, learners))
