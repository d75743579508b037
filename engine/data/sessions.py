"""This module joins the files that are one person's sessions, in the order that they happened."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from reward_lab.engine.core.dataset import Dataset, Fact
from reward_lab.engine.core.errors import counted, listed
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.data.cells import natural_order
from reward_lab.engine.data.columns import words_of
from reward_lab.engine.data.dates import DATE, readings_of
from reward_lab.engine.data.recipe import EACH_FILE
from reward_lab.engine.data.roster import short_file_names
from reward_lab.engine.data.table import TrialTable

# This, or a date, is the part of a file's or a folder's name that says which session it is.
SESSION_MARK = re.compile(
    r"[ _.-]*(?<![a-z])(?:ses-[a-z0-9]+|(?:ses|sess|session|day|visit|wave|week|run|block|part)"
    r"[ _-]?\d+|(?:pre|post)(?:test)?(?![a-z])|baseline|follow.?up|retest)",
    re.I,
)
FIRST_SESSION = re.compile(r"(?<![a-z])(pre|baseline)", re.I)
LAST_SESSION = re.compile(r"follow.?up|retest", re.I)


class Session(NamedTuple):
    """One person's trials in one file."""

    person: int  # their place in the dataset before files are joined
    table: TrialTable
    label: str  # from the file's session column, if it has one
    date: str  # from that label, a column of dates or the file's name, if any has one
    first_trial: int
    last_trial: int

    @property
    def marks(self) -> list[str]:
        return SESSION_MARK.findall(self.table.source)

    @property
    def unmarked_path(self) -> str:
        """The file's path without its session marks, which a person's files have in common."""
        path = Path(self.table.source).absolute()
        name = _unmarked(path.stem + self.table.sheet.tag) or "trials"
        return str(Path(_unmarked(str(path.parent)), name + ".csv"))


def _unmarked(name: str) -> str:
    return DATE.sub("", SESSION_MARK.sub("", name)).rstrip("_- ")


def person_names(path: Path) -> list[str]:
    """Return what the person in a file with no IDs may be called, if their sessions are joined."""
    return [
        re.sub(r"^(sub-[^_]+).*", r"\1", _unmarked(name)).strip("_- ")
        for name in (path.stem, *path.parent.parts)
    ]


def sessions_by_person(data: Dataset, tables: Sequence[TrialTable]) -> dict[str, list[Session]]:
    """Return each person's sessions by their name, or nothing if files hold different people."""
    rule, within = tables[0].recipe.ids, tables[0].recipe.within
    if len(tables) < 2 or rule == "different":
        return {}
    if within == EACH_FILE or (within and "participant" not in tables[0]):  # they are conditions
        return {}
    people: dict[tuple[str, str], list[Session]] = {}  # by ID and, if that is not enough, by path
    for own_id, sessions in _sessions_by_id(data, tables).items():
        # Nobody has two first days, so then the rest of a file's name tells people apart.
        times = [(one.label, *one.marks, *DATE.findall(one.table.source)) for one in sessions]
        goes_by_path = not own_id or 1 < len(set(times)) < len(times)
        for session in sessions:
            key = own_id, session.unmarked_path if goes_by_path else ""
            people.setdefault(key, []).append(session)
    in_order = _in_order(list(people.values()))
    in_several = [sessions for sessions in in_order if len(sessions) > 1]
    # `--ids same` may have been the answer about spellings or copies, and say nothing of files.
    is_meant = rule == "same" and not any(table.has_merged_ids for table in tables)
    if not (any(map(look_like_sessions, in_several)) or (in_several and is_meant)):
        return {}
    return dict(zip(_names(data, people), in_order, strict=True))


def _sessions_by_id(data: Dataset, tables: Sequence[TrialTable]) -> dict[str, list[Session]]:
    firsts, lasts = data.rows["trial"][data.starts[:-1]], data.rows["trial"][data.starts[1:] - 1]
    entries = ((table, row) for table in tables for row in table.starts()[:-1])
    by_id: dict[str, list[Session]] = {}
    for person, (table, row) in enumerate(entries):
        origin = data.origins[data.people[person]]
        label = table.text("session", row) if "session" in table else ""
        columns = (text for heading, text in origin.traits.items() if "date" in words_of(heading))
        dates = (DATE.search(text) for text in (label, *columns, origin.file))
        date = next((found.group() for found in dates if found), "")
        session = Session(person, table, label, date, firsts[person], lasts[person])
        own_id = origin.id.casefold() if "participant" in table else ""
        by_id.setdefault(own_id, []).append(session)
    return by_id


def _in_order(people: Sequence[list[Session]]) -> list[list[Session]]:
    """Sort each person's sessions: by a numbered label, by date, by name, and by trial number."""
    dates = [one.date for sessions in people if len(sessions) > 1 for one in sessions if one.date]
    readings = readings_of(dates, people[0][0].table.recipe)
    times = dict(zip(dates, next(iter(readings.values()), []), strict=False))

    def when(session: Session) -> tuple[Any, ...]:
        marks, label = "".join(session.marks), session.label
        number = label if re.search(r"\d", label) and not DATE.search(label) else ""
        stage = bool(LAST_SESSION.search(label or marks)) - bool(
            FIRST_SESSION.search(label or marks)
        )
        time = times.get(session.date, 0)
        return stage, natural_order(number), time, natural_order(marks), session.first_trial

    return [sorted(sessions, key=when) if len(sessions) > 1 else sessions for sessions in people]


def look_like_sessions(sessions: Sequence[Session]) -> bool:
    """Return whether the files' names, their session labels or their trial numbers follow on."""
    return any(
        earlier.unmarked_path == later.unmarked_path
        or (earlier.label and later.label and earlier.label != later.label)
        or later.first_trial == earlier.last_trial + 1 > 2
        for earlier, later in pairwise(sessions)
    )


def _names(data: Dataset, people: Mapping[tuple[str, str], list[Session]]) -> list[str]:
    """Return each person's ID or, for files that have none, what their names have in common."""
    short_names = short_file_names([path for _, path in people if path])
    names: dict[str, None] = {}
    for (own_id, path), sessions in people.items():
        name = data.origins[data.people[sessions[0].person]].id
        if path:
            short_name = short_names[path].strip("_- ")
            bids_id = re.match(r"sub-[^_.]+", Path(path).name)
            if own_id:
                name = f"{name} ({short_name})"
            else:
                name = bids_id.group() if bids_id else short_name
        while name in names:
            name += "+"
        names[name] = None
    return list(names)


def joined_sessions(
    data: Dataset, people: Mapping[str, list[Session]], restart: str | None
) -> tuple[Dataset, Fact]:
    """Return the data with each person's sessions as one run, and a fact that says so.

    `restart` is the task's setting, or None if the task starts afresh in every block.
    """
    data_in_order = data.picked(one.person for sessions in people.values() for one in sessions)
    starts, origins = [0], {}
    for name, sessions in people.items():
        *joins, size = np.cumsum([len(data.rows_of(session.person)) for session in sessions])
        if joins:
            _run_on(data_in_order.rows[starts[-1] : starts[-1] + size], np.array(joins), restart)
        starts.append(starts[-1] + size)
        first, *rest = (data.origins[data.people[session.person]] for session in sessions)
        lasting_traits = {
            heading: value
            for heading, value in first.traits.items()
            if all(later.traits.get(heading, value) == value for later in rest)
        }
        origins[name] = first._replace(id=name, traits=lasting_traits)
    in_several = [name for name, sessions in people.items() if len(sessions) > 1]
    count, example = counted(len(in_several), "person", "people"), in_several[0]
    sources = listed((session.table.source for session in people[example]), 4)
    text = f"files were joined for {count}, in this order for {example}: {sources}"
    joined = replace(data_in_order, starts=np.array(starts), people=list(origins), origins=origins)
    is_by_name = any(
        not (later.label or later.date or later.marks or later.first_trial > earlier.last_trial)
        for sessions in people.values()
        for earlier, later in pairwise(sessions)
    )
    if is_by_name and restart == "never":
        text += ". Nothing shows their order, so it is the order in which they were given or found"
    return joined, Fact("Sessions", text, doubtful=is_by_name and restart == "never")


def _run_on(rows: Array, joins: Array, restart: str | None) -> None:
    """Make one run of a person's rows, in which a later session begins at each of `joins`."""
    rows["fresh"][joins] = restart != "never"
    if (np.diff(rows["trial"]) <= 0).any():
        rows["trial"] = np.arange(len(rows))
    if restart is None and (rows["block"][joins] <= rows["block"][joins - 1]).any():
        rows["block"] = np.cumsum(rows["fresh"]) + 1
