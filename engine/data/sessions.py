"""This module deals with people whose trials are in several files, as sessions or as copies."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from reward_lab.engine.core.dataset import LEFT_OUT, Dataset, Fact, Origin
from reward_lab.engine.core.errors import InputError, counted, listed, shown
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.data.cells import natural_order
from reward_lab.engine.data.order import restart_option
from reward_lab.engine.data.questions import (
    DIFFERENT_PEOPLE,
    SAME_PERSON,
    Answer,
    DataQuestion,
    ReadingInstructions,
    answer,
)
from reward_lab.engine.data.roster import short_file_names
from reward_lab.engine.data.table import FileTrials

# This is the part of a file's or a folder's name that says which session it is.
SESSION_MARK = re.compile(
    r"[ _.-]*(?:(?<![a-z])(?:ses-[a-z0-9]+|(?:ses|sess|session|day|visit|wave|week|run|block|part)"
    r"[ _-]?\d+|(?:pre|post)(?:test)?(?![a-z])|baseline|follow.?up|retest)"
    r"|(?<!\d)\d{4}-\d\d-\d\d(?:_\d\dh[\d.]*\d)?)",
    re.I,
)
FIRST_SESSION = re.compile(r"(?<![a-z])(pre|baseline)", re.I)
TRIALS_OF_A_COPY = 20  # Two runs of this many trials do not agree by chance.
MOST_FILES_SEARCHED = 8  # Someone's trials are looked for in this many of their larger files.


class _PersonKey(NamedTuple):
    """What tells one person from another across files."""

    id: str
    path: str  # their files' path without its session marks, if the ID is not enough


class _Session(NamedTuple):
    """One person's trials in one file."""

    person: int  # their place in the dataset before files are joined
    file: FileTrials
    label: str  # from the file's session column, if it has one
    first_trial: int
    last_trial: int

    @property
    def marks(self) -> list[str]:
        return SESSION_MARK.findall(self.file.source)

    @property
    def when(self) -> tuple[Any, ...]:
        """The key that puts a person's sessions in order."""
        marks = "".join(self.marks)
        numbered_label = self.label if re.search(r"\d", self.label) else ""
        is_later = not FIRST_SESSION.search(self.label or marks)
        return is_later, natural_order(numbered_label), natural_order(marks), self.first_trial

    @property
    def unmarked_path(self) -> str:
        """The file's path without its session marks, which a person's files have in common."""
        path = Path(self.file.source).absolute()
        name = SESSION_MARK.sub("", path.stem + self.file.tag) or "trials"
        return str(Path(SESSION_MARK.sub("", str(path.parent)), name + ".csv"))


def person_names(path: Path) -> list[str]:
    """Return what the person in a file with no IDs may be called, if their sessions are joined."""
    return [
        re.sub(r"^(sub-[^_]+).*", r"\1", SESSION_MARK.sub("", name)).strip("_- ")
        for name in (path.stem, *path.parent.parts)
    ]


def without_copies(
    files: Sequence[FileTrials], instructions: ReadingInstructions, are_named: bool
) -> tuple[list[FileTrials], list[Fact]]:
    """Return the files without those whose every trial is in another, and what to say of that.

    Such files are often the parts of a merged file. `are_named` says that the user named each file,
    and gave no folder.
    """
    if len(files) < 2 or instructions.ids == "different":
        return list(files), []
    originals = _find_copies(files)
    if not originals:
        return list(files), []
    if instructions.ids == "same":
        kept = [replace(one, has_merged_ids=True) for one in files if one.source not in originals]
        return kept, [Fact(LEFT_OUT, f"files whose trials are in another: {listed(originals)}")]
    copy = next(file for file in files if file.source in originals)
    original = originals[copy.source]
    problem = (
        f"every trial of {listed(originals, 3)} is also in another file, such as {original.source}"
    )
    is_deliberate = are_named or Path(copy.source).parent != Path(original.source).parent
    if is_deliberate and copy.size == original.size:  # it may be meant, to try --by file
        return list(files), [Fact("Copies", problem, doubtful=True)]
    answers = [
        answer("each trial should count once", SAME_PERSON),
        answer("both should count", DIFFERENT_PEOPLE),
    ]
    raise DataQuestion(copy.source, f"{problem}.", answers)


def _find_copies(files: Sequence[FileTrials]) -> dict[str, FileTrials]:
    """Return, by each copy's source, a file at least as large that holds its first person."""
    by_id: dict[str, list[tuple[bytes, FileTrials]]] = {}
    by_signature: dict[bytes, FileTrials] = {}
    originals = {}
    for file in sorted(files, key=lambda file: -file.size):
        if "action" not in file.fields or "reward" not in file.fields:
            continue
        signatures = dict(zip(file.people, _signatures(file), strict=True))
        holders = []
        for name, signature in signatures.items():
            holder = by_signature.get(signature)
            if not holder or (holder.has_ids and file.has_ids):  # then the IDs must agree too
                earlier = by_id.get(name, [])[:MOST_FILES_SEARCHED]
                holder = next((other for whole, other in earlier if signature in whole), None)
            holders.append(holder)
        if holders[0] and all(holders) and np.diff(file.starts).max() >= TRIALS_OF_A_COPY:
            originals[file.source] = holders[0]
            continue
        for name, signature in signatures.items():
            by_id.setdefault(name, []).append((signature, file))
            by_signature[signature] = file
    return originals


def _signatures(file: FileTrials) -> list[bytes]:
    """Return each person's rewards and switches, which no numbering of their choices changes."""
    switches = np.diff(file.fields["action"], prepend=0) != 0
    rewards = np.nan_to_num(file.fields["reward"], nan=np.pi)  # NaN has many patterns of bytes
    rows = np.column_stack([rewards, switches])
    return [rows[first + 1 : stop].tobytes() for first, stop in pairwise(file.starts)]


def join_sessions(
    data: Dataset,
    files: Sequence[FileTrials],
    instructions: ReadingInstructions,
    restart: str | None,
) -> tuple[Dataset, Fact | None]:
    """Return the data with one person for each ID, if files are sessions, and a fact that says so.

    `restart` is the task's setting. It is empty if the user has not set it, and None if the task
    has no such setting because it starts afresh in every block.
    """
    if len(files) < 2 or instructions.ids == "different":
        return data, None
    people = _sessions_by_person(data, files)
    in_several = [key for key, sessions in people.items() if len(sessions) > 1]
    likely = [key for key in in_several if _look_like_sessions(people[key])]
    is_told = instructions.ids == "same"
    # `--ids same` may have been the answer about spellings or copies, and say nothing of files.
    is_meant = is_told and not any(file.has_merged_ids for file in files)
    if not (likely or (in_several and is_meant)):
        return data, None
    names, example = _names(data, people), (likely or in_several)[0]
    sources = listed((session.file.source for session in people[example]), 4)
    if not is_told or restart == "":
        raise DataQuestion(
            people[example][1].file.source,
            f"participant {shown(names[example])} has trials in several files: {sources}.",
            _session_answers(is_told, needs_restart=restart == ""),
        )
    if restart == "never" and data.rows["fresh"][data.starts[:-1]].any():
        raise InputError(f"{sources}: to carry several pairs' learning on, put these in one file.")
    count = counted(len(in_several), "person", "people")
    text = f"files were joined for {count}, in this order for {names[example]}: {sources}"
    by_name = {names[key]: sessions for key, sessions in people.items()}
    return _joined(data, by_name, restart), Fact("Sessions", text)


def _session_answers(is_told: bool, needs_restart: bool) -> list[Answer]:
    meaning = "those are one person's sessions"
    different = answer("each file holds different people", DIFFERENT_PEOPLE)
    if not needs_restart:
        return [answer(meaning, SAME_PERSON), different]
    same = [] if is_told else [SAME_PERSON]
    return [
        answer(f"{meaning}, and learning starts afresh", *same, restart_option("session")),
        answer(f"{meaning}, and learning carries on", *same, restart_option("never")),
        different,
    ]


def _sessions_by_person(
    data: Dataset, files: Sequence[FileTrials]
) -> dict[_PersonKey, list[_Session]]:
    """Return each person's sessions, in order."""
    firsts, lasts = data.rows["trial"][data.starts[:-1]], data.rows["trial"][data.starts[1:] - 1]
    entries = ((file, place) for file in files for place in range(len(file.people)))
    by_id: dict[str, list[_Session]] = {}
    for person, (file, place) in enumerate(entries):
        label = file.sessions[place] if file.sessions else ""
        session = _Session(
            person, file, label, first_trial=firsts[person], last_trial=lasts[person]
        )
        by_id.setdefault(file.people[place].casefold() if file.has_ids else "", []).append(session)
    people: dict[_PersonKey, list[_Session]] = {}
    for own_id, sessions in by_id.items():
        # Nobody has two first days, so then the rest of a file's name tells people apart.
        times = [(session.label, *session.marks) for session in sessions]
        goes_by_path = not own_id or 1 < len(set(times)) < len(times)
        for session in sessions:
            key = _PersonKey(own_id, session.unmarked_path if goes_by_path else "")
            people.setdefault(key, []).append(session)
    for sessions in people.values():
        if len(sessions) > 1:
            sessions.sort(key=lambda session: session.when)
    return people


def _look_like_sessions(sessions: Sequence[_Session]) -> bool:
    """Return whether the files' names, their session labels or their trial numbers follow on."""
    return any(
        earlier.unmarked_path == later.unmarked_path
        or (earlier.label and later.label and earlier.label != later.label)
        or later.first_trial == earlier.last_trial + 1 > 2
        for earlier, later in pairwise(sessions)
    )


def _names(data: Dataset, people: Mapping[_PersonKey, list[_Session]]) -> dict[_PersonKey, str]:
    """Return each person's ID or, for files that have none, what their names have in common."""
    short_names = short_file_names([key.path for key in people if key.path])
    names: dict[_PersonKey, str] = {}
    taken = set()
    for key, sessions in people.items():
        name = data.origins[data.people[sessions[0].person]].id
        if key.path:
            short_name = short_names[key.path].strip("_- ")
            bids_id = re.match(r"sub-[^_.]+", Path(key.path).name)
            if key.id:
                name = f"{name} ({short_name})"
            else:
                name = bids_id.group() if bids_id else short_name
        while name in taken:
            name += "+"
        names[key] = name
        taken.add(name)
    return names


def _joined(data: Dataset, people: Mapping[str, list[_Session]], restart: str | None) -> Dataset:
    rows = data.picked(one.person for sessions in people.values() for one in sessions).rows
    starts, origins = [0], {}
    for name, sessions in people.items():
        *joins, size = np.cumsum([len(data.rows_of(session.person)) for session in sessions])
        if joins:
            _run_on(rows[starts[-1] : starts[-1] + size], np.array(joins), restart)
        starts.append(starts[-1] + size)
        first, *rest = (data.origins[data.people[session.person]] for session in sessions)
        lasting_traits = {
            heading: value
            for heading, value in first.traits.items()
            if all(later.traits.get(heading, value) == value for later in rest)
        }
        origins[name] = Origin(name, first.file, lasting_traits)
    return replace(data, rows=rows, starts=np.array(starts), people=list(origins), origins=origins)


def _run_on(rows: Array, joins: Array, restart: str | None) -> None:
    """Make one run of a person's rows, in which a later session begins at each of `joins`."""
    rows["fresh"][joins] = restart != "never"
    if (np.diff(rows["trial"]) <= 0).any():
        rows["trial"] = np.arange(len(rows))
    if restart is None and (rows["block"][joins] <= rows["block"][joins - 1]).any():
        rows["block"] = np.cumsum(rows["fresh"]) + 1
