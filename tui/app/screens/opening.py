"""Finding something to open: a scenario, a learner or data."""

import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from reward_lab.engine.core.errors import InputError
from reward_lab.engine.data.opening import ENDINGS
from reward_lab.engine.data.questions import DataQuestion
from reward_lab.scenarios.document import read_document
from reward_lab.scenarios.importing import likeliest_task
from reward_lab.scenarios.learners.loading import builtin, builtin_learners, load_learner
from reward_lab.scenarios.loading import builtins, load, plainest
from reward_lab.scenarios.scenario import Scenario
from reward_lab.tui.app.state import editing
from reward_lab.tui.app.state.navigating import arriving
from reward_lab.tui.app.state.state import State
from reward_lab.tui.app.widgets.dialogs import MenuOption
from reward_lab.tui.app.widgets.finder import Finder, matching

MOST_ENTRIES, MOST_LISTED = 20_000, 300  # of one folder
LARGEST_PEEK = 100_000  # bytes of TOML that are read just to say what a file is


class Unread(NamedTuple):
    """Its files need an answer first."""

    scenario: Scenario


def finder(state: State, text: str = "") -> Finder:
    scenarios = builtins()
    own = [
        MenuOption(
            s.title, partial(_show, state, s), f"scenario {s.origin}", s.description, s.origin
        )
        for s in scenarios
    ]
    own += _learners(state)
    listing = cache(partial(_listing, state))
    names, origin = [scenario.origin for scenario in scenarios], state.scenario.origin
    index = names.index(origin) if origin in names and not text else 0
    placeholder = "a scenario, a learner, a data file, or a path"
    return Finder("Open", partial(_found, state, own, listing), placeholder, index, text)


def learner_finder(state: State) -> Finder:
    """The task's built-in learners, and files."""

    def listing(folder: str) -> list[MenuOption]:
        return [option for option in files(folder) if option.aside in ("learner", "TOML file")]

    own, files = _learners(state), cache(partial(_listing, state))
    names = [option.name for option in own]
    current = ",".join(learner.name for learner in state.experiment.learners)
    index = names.index(current) if current in names else 0
    find = partial(_found, state, own, listing)
    return Finder("Switch learner (p first, to compare)", find, "a name or a path", index)


def _learners(state: State) -> list[MenuOption]:
    usual = [builtin(name) for name in state.task.learners]
    teams = [*[usual] * (len(usual) > 1), *([one] for one in builtin_learners(state.task))]
    return [
        MenuOption(
            ", ".join(learner.title for learner in team),
            partial(editing.switch, state, team),
            f"learner {(name := ','.join(learner.name for learner in team))}",
            " ".join(team[0].about.split()) if len(team) == 1 else "Side by side.",
            name,
        )
        for team in teams
    ]


def _found(
    state: State, own: Sequence[MenuOption], listing: Callable[[str], list[MenuOption]], text: str
) -> list[MenuOption]:
    folder, slash, rest = text.strip().rpartition("/")
    found = matching([*([] if slash else own), *listing(folder + slash)], rest)[:MOST_LISTED]
    typed = Path(os.path.expanduser(text.strip()))  # noqa: PTH111 (it never raises)
    if slash and not rest:
        everything = partial(_open_data, state, typed)
        return [MenuOption("All the data files in this folder", everything, "data"), *found]
    if not found and text.strip():  # it may be hidden, or end unusually
        return [MenuOption(text.strip(), partial(_open, state, typed), "file")]
    return found


def _listing(state: State, folder: str) -> list[MenuOption]:
    """Files that can be opened, and then folders."""
    place, folders = Path(os.path.expanduser(folder)), []  # noqa: PTH111
    files: list[MenuOption] = []
    with suppress(OSError, ValueError), os.scandir(place) as entries:
        for entry in sorted(islice(entries, MOST_ENTRIES), key=lambda entry: entry.name.lower()):
            name, path = entry.name, place / entry.name
            if name.startswith((".", "__")):
                continue
            if entry.is_dir():
                inside = partial(finder, state, f"{folder}{name}/")
                folders.append(MenuOption(f"{name}/", inside, "folder", name=name))
            elif entry.is_file() and (kind := _kind(path, len(files) < MOST_LISTED)):
                files.append(MenuOption(name, partial(_open, state, path), kind, name=name))
    return files + folders


def _kind(path: Path, may_read: bool = True) -> str:
    """Empty if it is nothing of ours."""
    if path.suffix.lower() != ".toml":
        return "data" if path.suffix.lower() in ENDINGS else ""
    with suppress(InputError, OSError, ValueError):
        if may_read and path.stat().st_size < LARGEST_PEEK:
            top = read_document(path)
            kinds = {"steps": "lesson", "model": "scenario", "trial": "learner"}
            return next((kind for key, kind in kinds.items() if key in top), "")
    return "TOML file"


def _open(state: State, path: Path) -> object:
    if path.suffix.lower() != ".toml":
        return _open_data(state, path)
    if _kind(path) != "learner":
        return _show(state, load(path))
    learner = load_learner(path)
    if learner.task != state.task.name:
        state = state.opening(plainest(learner.task))
    return editing.switch(state, [learner])


def _show(state: State, scenario: Scenario) -> State | Unread:
    source = state.scenario.source
    keeps_data = scenario.task is state.task and source.files and not scenario.source.files
    scenario = replace(scenario, source=source) if keeps_data else scenario
    try:
        return arriving(state.opening(scenario))
    except DataQuestion:
        return Unread(scenario)


def _open_data(state: State, path: Path) -> object:
    scenario = state.scenario.with_files([path]).with_view(trial=None)
    if not state.task.moves and (task := likeliest_task([path])).moves:  # not just rewards, then
        return Unread(plainest(task.name).with_files([path]))
    try:
        return arriving(replace(state.opening(scenario), saved=state.saved))
    except DataQuestion:
        return Unread(scenario)
