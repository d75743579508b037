"""Drafts: edits that were typed and not saved. Each is kept until it is saved or discarded.

A draft is one file in the user's state folder, and that file is never changed. A newer version is
written under a new random name, and only then is the older one removed. So a killed process
leaves a whole version behind, and two open copies of the app cannot write over each other, with
no lock between them.
"""

import os
import secrets
import time
import tomllib
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any, Final, Literal, NamedTuple, TypeAlias

import tomli_w

from reward_lab.engine.core.errors import InputError
from reward_lab.engine.core.files import write_text
from reward_lab.scenarios.document import FORMAT, parse_document
from reward_lab.scenarios.experiment_texts import Texts
from reward_lab.scenarios.loading import as_toml, builtin_names, read_scenario
from reward_lab.scenarios.memory import read_own_text, state_folder
from reward_lab.scenarios.scenario import Scenario
from reward_lab.scenarios.tasks.loading import task_names

DRAFT_FILES = "draft-*.toml"
# Release 0.2.0 kept the texts in such a file, and the scenario in a .toml file of the same name.
OLDER_DRAFT_FILES = "typed-*.drafts"

_builtin_names = cache(builtin_names)  # a place is worked out at every key press


# What is edited: a learner, by its index in the scenario, or the experiment.
Subject: TypeAlias = int | Literal["experiment"]
EXPERIMENT: Final = "experiment"
Typed: TypeAlias = Mapping[Subject, Texts]


class DraftPlace(NamedTuple):
    """Where equations were typed, which is the only place where they are offered again."""

    task: str
    title: str
    origin: str = ""  # a built-in scenario's name, or a file's full path
    lesson: str = ""  # its title, if they were typed in a lesson
    step: int = 0  # of that lesson, from 1

    @classmethod
    def of(cls, scenario: Scenario) -> "DraftPlace":
        origin = scenario.origin
        if origin and origin not in _builtin_names():
            origin = os.path.realpath(origin)
        return cls(scenario.task.name, scenario.title, origin)

    def is_offered_at(self, here: "DraftPlace") -> bool:
        """Return whether a draft that was typed at this place belongs to the place `here`."""
        if (self.task, self.lesson) != (here.task, here.lesson):
            return False
        if self.step:
            return self.step == here.step
        if self.origin in _builtin_names() or os.path.exists(self.origin):  # noqa: PTH110
            return self.origin == here.origin
        # The scenario's file has been moved, or the draft does not name one.
        return self.title == here.title


@dataclass(eq=False)
class Draft:
    """Typed equations, with the scenario as it stood: its sliders, ranges, pins and data."""

    place: DraftPlace
    typed: Typed
    scenario: Scenario | str  # in a stored draft, TOML that is parsed only if it is restored
    changed_at: float  # seconds since the epoch
    file: Path | None = None  # it holds this version, or an earlier one
    is_written: bool = False  # whether the file holds this version

    def read_scenario(self) -> Scenario:
        """Return the scenario. Raises InputError if it is damaged or names a file that has gone."""
        if isinstance(self.scenario, Scenario):
            return self.scenario
        assert self.file
        return read_scenario(parse_document(self.scenario, str(self.file)), self.file)


def stored_drafts(place: DraftPlace) -> list[Draft]:
    """Return the drafts on disk that belong to a place. A damaged file is left where it is."""
    folder = state_folder()
    if folder is None:
        return []
    drafts = []
    for file in (*folder.glob(DRAFT_FILES), *folder.glob(OLDER_DRAFT_FILES)):
        with suppress(InputError, OSError, AttributeError, KeyError, TypeError, ValueError):
            draft = _read(file)
            if draft.typed and draft.place.is_offered_at(place):
                drafts.append(draft)
    return drafts


def _read(file: Path) -> Draft:
    content = tomllib.loads(read_own_text(file))
    typed: dict[Subject, Texts] = {
        int(entry.pop("learner")): _texts(entry) for entry in content["drafts"]
    }
    if EXPERIMENT in content:
        typed = {EXPERIMENT: _texts(content[EXPERIMENT]), **typed}
    if file.match(OLDER_DRAFT_FILES):
        place, scenario = _older_place(str(content["key"])), ""
        with suppress(InputError):  # the equations are worth having without it
            scenario = read_own_text(file.with_suffix(".toml"))
    else:
        place, scenario = DraftPlace(**content["place"]), str(content["scenario"])
    return Draft(place, typed, scenario, file.stat().st_mtime, file, is_written=True)


def _texts(table: Mapping[str, object]) -> Texts:
    return {name: str(text) for name, text in dict(table).items()}


def _older_place(key: str) -> DraftPlace:
    """Read release 0.2.0's `lesson/task/title`, in which either title may hold a slash."""
    parts = key.split("/")
    for index in range(1, len(parts) - 1):
        if parts[index] in task_names():
            lesson, title = "/".join(parts[:index]), "/".join(parts[index + 1 :])
            return DraftPlace(parts[index], title, lesson=lesson)
    raise ValueError(key)


def _write(draft: Draft) -> None:
    """Write a new file, and then remove the earlier one. Raises InputError with the reason."""
    folder = state_folder()
    if folder is None:
        raise InputError("There is no private folder to keep them in.")
    assert isinstance(draft.scenario, Scenario)
    content: dict[str, Any] = {
        "format": FORMAT,
        "scenario": as_toml(draft.scenario, folder),
        "place": draft.place._asdict(),
        "drafts": [
            {"learner": subject, **texts}
            for subject, texts in draft.typed.items()
            if subject != EXPERIMENT
        ],
    }
    if EXPERIMENT in draft.typed:
        content[EXPERIMENT] = dict(draft.typed[EXPERIMENT])
    file = folder / DRAFT_FILES.replace("*", secrets.token_hex(8))
    try:
        write_text(file, [tomli_w.dumps(content)])
    except InputError as error:
        reason = str(error).rpartition(": ")[2]  # the file's random name would not help
        raise InputError(f"{folder} cannot be written: {reason}") from None
    with suppress(OSError):
        _remove_file(draft)
    draft.file, draft.is_written = file, True


def _remove_file(draft: Draft) -> None:
    if draft.file:
        draft.file.unlink(missing_ok=True)
        if draft.file.match(OLDER_DRAFT_FILES):
            draft.file.with_suffix(".toml").unlink(missing_ok=True)


class DraftKeeper:
    """The drafts of one running app: the one on screen, and any that the disk has refused."""

    def __init__(self) -> None:
        self.on_screen: Draft | None = None
        self._unwritten: list[Draft] = []  # they have left the screen, and are not on disk yet

    def hold(self, place: DraftPlace, scenario: Scenario, typed: Typed) -> None:
        """Note the latest version of the draft on screen. `write` puts it on disk."""
        draft = self.on_screen
        if draft is None:
            self.on_screen = Draft(place, typed, scenario, time.time())
        elif not _is_same_version(draft, place, scenario, typed):
            self.on_screen = Draft(place, typed, scenario, time.time(), draft.file)

    def set_aside(self) -> Draft | None:
        """Keep the draft on screen as it is, so that later typing begins another. Return it."""
        draft, self.on_screen = self.on_screen, None
        if draft:
            self._unwritten.append(draft)
            self.write()
        return draft

    def take_up(self, draft: Draft) -> None:
        """Make a draft the one on screen, so that later typing continues it."""
        if draft in self._unwritten:
            self._unwritten.remove(draft)
        self.set_aside()
        self.on_screen = replace(draft)

    def discard(self, draft: Draft) -> None:
        """Forget a draft for good. Raises InputError if its file cannot be removed."""
        if draft is self.on_screen:
            self.on_screen = None
        elif draft in self._unwritten:
            self._unwritten.remove(draft)
        try:
            _remove_file(draft)
        except OSError as error:
            raise InputError(f"{draft.file}: cannot be removed: {error.strerror}.") from None

    def offered_at(self, place: DraftPlace) -> list[Draft]:
        """Return the drafts of a place that are not on screen, with the newest first."""
        own_files = {draft.file for draft in self._held()}
        drafts = [draft for draft in stored_drafts(place) if draft.file not in own_files]
        drafts += [draft for draft in self._unwritten if draft.place.is_offered_at(place)]
        return sorted(drafts, key=lambda draft: draft.changed_at, reverse=True)

    def write(self) -> str:
        """Put on disk whatever is not there. Return why that failed, or else an empty text."""
        fault = ""
        for draft in self._held():
            try:
                if not _is_on_disk(draft):
                    _write(draft)
            except InputError as error:
                fault = str(error)
        self._unwritten = [draft for draft in self._unwritten if not _is_on_disk(draft)]
        return fault

    def parting_words(self) -> str:
        """Return any equations that still cannot be kept, to be printed as the app ends."""
        fault = self.write()
        if not fault:
            return ""
        rows = [f"These edits could not be kept. {fault} Copy them from here."]
        for draft in self._held():
            if not _is_on_disk(draft):
                for texts in draft.typed.values():
                    for name, text in texts.items():
                        rows += ["", f"# {draft.place.title}: {name}", text.rstrip()]
        return "\n".join(rows)

    def _held(self) -> list[Draft]:
        return [*self._unwritten, self.on_screen] if self.on_screen else [*self._unwritten]


def _is_same_version(draft: Draft, place: DraftPlace, scenario: Scenario, typed: Typed) -> bool:
    """A move of the cursor or to another page is not worth a write."""
    if not isinstance(draft.scenario, Scenario):
        return False
    before = (draft.place, draft.scenario.experiment, draft.typed)
    return before == (place, scenario.experiment, typed)


def _is_on_disk(draft: Draft) -> bool:
    """The file may have gone because another copy of the app restored or discarded it."""
    return draft.is_written and os.path.exists(draft.file or "")  # noqa: PTH110 (it never raises)
