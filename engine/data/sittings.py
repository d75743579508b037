"""People whose trials are in several files: as their sessions, or twice over."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from reward_lab.engine.core.dataset import Dataset, Fact, Origin
from reward_lab.engine.core.errors import InputError, counted, listed, shown
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.data.cells import natural
from reward_lab.engine.data.part import Part
from reward_lab.engine.data.questions import DataQuestion, Option, ReadingInstructions, answer
from reward_lab.engine.data.roster import file_tags

# The part of a file's or folder's name that says which sitting it is.
SITTING = re.compile(
    r"[ _.-]*(?:(?<![a-z])(?:ses-[a-z0-9]+|(?:ses|sess|session|day|visit|wave|week|run|block|part)"
    r"[ _-]?\d+|(?:pre|post)(?:test)?(?![a-z])|baseline|follow.?up|retest)"
    r"|(?<!\d)\d{4}-\d\d-\d\d(?:_\d\dh[\d.]*\d)?)",
    re.I,
)
EARLIEST = re.compile(r"(?<![a-z])(pre|baseline)", re.I)
ENOUGH = 20  # trials, for two runs of them not to agree by chance
SAME, DIFFERENT = Option("ids", "same"), Option("ids", "different")
_Who: TypeAlias = tuple[str, str]  # an ID, and where that does not tell people apart, a path


class _Sitting(NamedTuple):
    person: int  # in the dataset, before joining
    part: Part
    session: str
    first: int  # trial numbers
    last: int

    @property
    def when(self) -> tuple[Any, ...]:
        named = "".join(_dates(self.part))
        session = self.session if re.search(r"\d", self.session) else ""
        is_later = not EARLIEST.search(self.session or named)
        return is_later, natural(session), natural(named), self.first


def _undated(part: Part) -> str:
    path = Path(part.source).absolute()
    name = SITTING.sub("", path.stem + part.tag) or "trials"
    return str(Path(SITTING.sub("", str(path.parent)), name + ".csv"))


def file_names(path: Path) -> list[str]:
    """What the person in a file with no IDs may be called, if their sessions are joined."""
    return [
        re.sub(r"^(sub-[^_]+).*", r"\1", SITTING.sub("", name)).strip("_- ")
        for name in (path.stem, *path.parent.parts)
    ]


def _dates(part: Part) -> list[str]:
    return SITTING.findall(part.source)


def without_copies(
    parts: Sequence[Part], guide: ReadingInstructions, are_named: bool
) -> tuple[list[Part], list[Fact]]:
    """Without files whose every trial is in another, such as the parts of a merged file."""
    if len(parts) < 2 or guide.ids == "different":
        return list(parts), []
    by_id: dict[str, list[tuple[bytes, Part]]] = {}
    by_trials: dict[bytes, Part] = {}
    copies: dict[str, Part] = {}
    for part in sorted(parts, key=lambda part: -part.starts[-1]):
        if not {"action", "reward"} <= part.fields.keys():
            continue
        own = dict(zip(part.people, _signatures(part), strict=True))
        holders = []
        for id, trials in own.items():
            holder = by_trials.get(trials)
            if not holder or (holder.has_ids and part.has_ids):
                holder = next((p for t, p in by_id.get(id, [])[:8] if trials in t), None)
            holders.append(holder)
        if holders[0] and all(holders) and np.diff(part.starts).max() >= ENOUGH:
            copies[part.source] = holders[0]
            continue
        for id, trials in own.items():
            by_id.setdefault(id, []).append((trials, part))
            by_trials[trials] = part
    if not copies:
        return list(parts), []
    kept = [part._replace(merged=True) for part in parts if part.source not in copies]
    if guide.ids == "same":
        return kept, [Fact("Left out", f"files whose trials are in another: {listed(copies)}")]
    copy = next(part for part in parts if part.source in copies)
    holder = copies[copy.source]
    problem = f"every trial of {listed(copies, 3)} is also in another file, such as {holder.source}"
    is_placed = are_named or Path(copy.source).parent != Path(holder.source).parent
    if is_placed and copy.starts[-1] == holder.starts[-1]:  # it may be meant, to try --by file
        return list(parts), [Fact("Copies", problem, doubtful=True)]
    answers = [answer("each trial should count once", SAME), answer("both should count", DIFFERENT)]
    raise DataQuestion(copy.source, f"{problem}.", answers)


def _signatures(part: Part) -> list[bytes]:
    """Each person's rewards and switches, which are the same however their choices are numbered."""
    switches = np.diff(part.fields["action"], prepend=0) != 0
    rows = np.column_stack([np.nan_to_num(part.fields["reward"], nan=np.pi), switches])
    return [rows[first + 1 : stop].tobytes() for first, stop in pairwise(part.starts)]


def sittings_joined(
    data: Dataset, parts: Sequence[Part], guide: ReadingInstructions, settings: Mapping[str, Any]
) -> Dataset:
    """One person for each ID, if files are sessions. Then its `account` says so."""
    if len(parts) < 2 or guide.ids == "different":
        return data
    people = _people(data, parts)
    several = [own for own in people.values() if len(own) > 1]
    likely = [own for own in several if _look_like_sessions(own)]
    # `--ids same` may have been the answer about spellings or copies, and say nothing of files.
    is_meant = guide.ids == "same" and not any(part.merged for part in parts)
    if not (likely or (several and is_meant)):
        return data
    names = _names(data, people)
    who, own = next((who, own) for who, own in people.items() if own is (likely or several)[0])
    files = listed((sitting.part.source for sitting in own), 4)
    restart = settings.get("restart")
    if guide.ids != "same" or restart == "":
        same = [SAME] * (guide.ids != "same")
        answers = [answer("those are one person's sessions", SAME)]
        if restart == "":
            answers = [
                answer(
                    f"those are one person's sessions, and {how}",
                    *same,
                    Option("set", to, "restart"),
                )
                for to, how in (
                    ("session", "learning starts afresh"),
                    ("never", "learning carries on"),
                )
            ]
        raise DataQuestion(
            own[1].part.source,
            f"participant {shown(names[who])} has trials in several files: {files}.",
            [*answers, answer("each file holds different people", DIFFERENT)],
        )
    if restart == "never" and data.rows["fresh"][data.starts[:-1]].any():
        raise InputError(f"{files}: to carry several pairs' learning on, put these in one file.")
    order = [sitting.person for own in people.values() for sitting in own]
    rows = data.picked(order).rows
    starts, origins = [0], {}
    for key, sittings in people.items():
        edges = np.cumsum([0, *(len(data.rows_of(sitting.person)) for sitting in sittings)])
        _continue(rows[starts[-1] : starts[-1] + edges[-1]], edges[1:-1], restart)
        starts.append(starts[-1] + edges[-1])
        first, *rest = (data.origins[data.people[sitting.person]] for sitting in sittings)
        traits = {
            h: v for h, v in first.traits.items() if all(o.traits.get(h, v) == v for o in rest)
        }
        origins[names[key]] = Origin(names[key], first.file, traits)
    count = counted(len(several), "person", "people")
    fact = Fact(
        "Sessions", f"files were joined for {count}, in this order for {names[who]}: {files}"
    )
    return replace(
        data,
        rows=rows,
        starts=np.array(starts),
        people=list(origins),
        origins=origins,
        account=(fact,),
    )


def _people(data: Dataset, parts: Sequence[Part]) -> dict[_Who, list[_Sitting]]:
    """Each person's sittings, in order."""
    firsts, lasts = (data.rows["trial"][rows] for rows in (data.starts[:-1], data.starts[1:] - 1))
    entries = ((part, place, id) for part in parts for place, id in enumerate(part.people))
    by_id: dict[str, list[_Sitting]] = {}
    for n, (part, place, id) in enumerate(entries):
        session = part.sessions[place] if part.sessions else ""
        sitting = _Sitting(n, part, session, firsts[n], lasts[n])
        by_id.setdefault(id.casefold() if part.has_ids else "", []).append(sitting)
    people: dict[_Who, list[_Sitting]] = {}
    for id, own in by_id.items():
        # Nobody has two first days, so then the rest of a file's name tells people apart.
        times = [(one.session, *_dates(one.part)) for one in own]
        by_name = not id or 1 < len(set(times)) < len(times)
        for sitting in own:
            people.setdefault((id, _undated(sitting.part) if by_name else ""), []).append(sitting)
    return {
        who: sorted(own, key=lambda one: one.when) if own[1:] else own
        for who, own in people.items()
    }


def _look_like_sessions(own: Sequence[_Sitting]) -> bool:
    return any(
        _undated(one.part) == _undated(other.part)
        or (one.session != other.session and one.session and other.session)
        or other.first == one.last + 1 > 2
        for one, other in pairwise(own)
    )


def _names(data: Dataset, people: Mapping[_Who, list[_Sitting]]) -> dict[_Who, str]:
    """The ID, or for files that have none, what their names have in common."""
    tags = file_tags([path for _, path in people if path])
    names: dict[_Who, str] = {}
    taken = set()
    for (id, path), own in people.items():
        name = data.origins[data.people[own[0].person]].id
        if path:
            tag = tags[path].strip("_- ")
            bids = re.match(r"sub-[^_.]+", Path(path).name)
            name = f"{name} ({tag})" if id else bids[0] if bids else tag
        while name in taken:
            name += "+"
        names[id, path] = name
        taken.add(name)
    return names


def _continue(rows: Array, joins: Array, restart: str | None) -> None:
    """Make one run of a person's sittings. A task with no `restart` has one in each block."""
    if not len(joins):
        return
    rows["fresh"][joins] = restart != "never"
    if (np.diff(rows["trial"]) <= 0).any():
        rows["trial"] = np.arange(len(rows))
    if restart is None and (rows["block"][joins] <= rows["block"][joins - 1]).any():
        rows["block"] = np.cumsum(rows["fresh"]) + 1
