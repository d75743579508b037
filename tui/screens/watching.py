"""Reloading the open scenario's file when it is edited."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from reward_lab.engine.errors import InputError
from reward_lab.scenarios.loading import builtin_names, load
from reward_lab.scenarios.scenario import Scenario
from reward_lab.tui.state.state import State


def own_file(scenario: Scenario) -> Path | None:
    is_file = scenario.origin and scenario.origin not in builtin_names()
    return Path(scenario.origin) if is_file else None


class Watch:
    def __init__(self, scenario: Scenario) -> None:
        self._path = own_file(scenario)
        self._stamp = self._look()
        self._content: Scenario | None = None
        with suppress(InputError):
            self._content = load(self._path) if self._path else None

    def _look(self) -> object:
        try:
            info = self._path and self._path.stat()
        except OSError:
            return None
        return info and (info.st_mtime_ns, info.st_size, info.st_ino)

    def reloaded(self, state: State) -> State:
        """The state as it is, unless the file has changed."""
        stamp, self._stamp = self._stamp, self._look()
        if self._path is None or stamp == self._stamp:
            return state
        try:
            edited, before = load(self._path), self._content
            # The place on screen and the data stay, unless the edit is to them.
            if before and edited.task is state.task:
                source = state.scenario.source if edited.source == before.source else edited.source
                view = state.view if edited.view == before.view else edited.view
                edited = replace(edited, view=view, source=source)
            return state.opening(edited).saying(f"Reloaded {self._path}")
        except InputError as error:
            return replace(state, file_fault=str(error), notice=None)
        except Exception as error:  # whatever is typed in another window, the class goes on
            return replace(state, file_fault=f"{self._path}: {error}", notice=None)
