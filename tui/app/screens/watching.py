"""Reloading the open scenario's file, or a learner's, when it is edited."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from reward_lab.engine.core.errors import InputError
from reward_lab.scenarios.learners.loading import load_learner
from reward_lab.scenarios.loading import builtin_names, load
from reward_lab.scenarios.revising import switched
from reward_lab.scenarios.scenario import Scenario
from reward_lab.tui.app.state.state import State


def own_file(scenario: Scenario) -> Path | None:
    is_file = scenario.origin and scenario.origin not in builtin_names()
    return Path(scenario.origin) if is_file else None


class Watch:
    def __init__(self, scenario: Scenario) -> None:
        self._path = own_file(scenario)
        self._stamps: dict[Path, object] = {}
        self._content: Scenario | None = None
        for path in self._files(scenario):
            self._was_edited(path)
        with suppress(InputError):
            self._content = load(self._path) if self._path else None

    def _files(self, scenario: Scenario) -> list[Path]:
        learners = (x for x in scenario.experiment.learners if x.source[0] and not x.builtin)
        paths = [self._path, *(Path(x.origin) for x in learners if x.origin)]
        return [path for path in paths if path]

    def _was_edited(self, path: Path) -> bool:
        stamp = None
        with suppress(OSError):
            info = path.stat()
            stamp = info.st_mtime_ns, info.st_size, info.st_ino
        before, self._stamps[path] = self._stamps.get(path, stamp), stamp
        return before != stamp

    def reloaded(self, state: State) -> State:
        """The state as it is, unless a file has changed."""
        path = next(filter(self._was_edited, self._files(state.scenario)), None)
        if path is None:
            return state
        try:
            new = (
                self._with_scenario(state, path)
                if path == self._path
                else _with_learner(state, path)
            )
        except InputError as error:
            return replace(state, file_fault=str(error), notice=None)
        except Exception as error:  # whatever is typed in another window, the class goes on
            return replace(state, file_fault=f"{path}: {error}", notice=None)
        return replace(new, file_fault="").saying(f"Reloaded {path}")

    def _with_scenario(self, state: State, path: Path) -> State:
        """The place on screen and the data stay, unless the edit is to them."""
        edited, before = load(path), self._content
        if before and edited.task is state.task:
            now = state.scenario.with_experiment(edited.experiment)
            source = now.source if edited.source == before.source else edited.source
            view = now.view if edited.view == before.view else edited.view
            edited = replace(edited, view=view, source=source)
        return state.opening(edited)


def _with_learner(state: State, path: Path) -> State:
    learners = [
        load_learner(path) if Path(x.origin) == path else x for x in state.experiment.learners
    ]
    return state.showing(switched(state.scenario, learners))
