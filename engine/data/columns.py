"""The columns that a task can read, and which of a file's headings each one is."""

import re
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from reward_lab.engine.core.errors import InputError, unknown
from reward_lab.engine.data.questions import NONE, DataQuestion, answer, column
from reward_lab.engine.data.sheet import Sheet, Vocabulary, spelling


class Column(NamedTuple):
    name: str
    aliases: tuple[str, ...] = ()  # in order of preference
    required: bool = False
    text: bool = False  # names, as they are written
    options: int = 0  # if it holds states or choices, the most codes that it may have
    generated: bool = False  # not required when the model makes the choices
    unless: tuple[str, ...] = ()  # not required when one of these columns is there
    stands_in: bool = False  # it can take a required column's place
    given: bool = False  # it is set before the choice, so a missed trial has it too
    steady: bool = False  # it keeps its value for many trials
    otherwise: str = ""  # how it is worked out if the user says that there is none
    # (a column, the one that it makes needless): this is the first if it has `options` numbers
    doubles: tuple[str, str] = ("", "")
    asked: bool = False  # it is read only where the user names it
    about: str = ""
    hints: str = ""  # parts of an unknown heading that suggest it, with spaces between
    new_problem: bool = False  # each of its values may be a new problem to learn
    levels: tuple[float, ...] = ()  # the numbers that it is expected to hold, in order

    @property
    def spellings(self) -> list[str]:
        return [spelling(name) for name in (self.name, *self.aliases)]

    def hinted(self, heading: str) -> int:
        """How many hints begin a word of the heading. One of two letters must be the whole word."""
        words = words_of(heading)
        return sum(
            any(word == hint or (len(hint) > 2 and word.startswith(hint)) for word in words)
            for hint in self.hints.split()
        )


def words_of(heading: str) -> list[str]:
    return [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[0-9]+", heading)]


def numbered(*nouns: str) -> tuple[str, ...]:
    endings = ("", "_id", "_number", "_num", "_no", "_nr", "_n", "_idx", "_code")
    return tuple(noun + ending for noun in nouns for ending in endings)


PARTICIPANT = Column(
    "participant",
    (
        *numbered("participant", "ppt", "subject", "subj", "sub"),
        *("pid", "sona_id", "prolific_id", "prolific_pid", "worker_id", "user_id", "mturk_id"),
        *("participant_public_id", "participant_private_id", "id"),
    ),
    text=True,
    steady=True,
    about="who did the trial",
    hints="id sub partic pp ppt ppn person name user worker who animal rat mouse child student vp",
)
TRIAL = Column(
    "trial",
    (*numbered("trial"), "trials.thisN", "trial_index"),
    about="the trial's number",
    hints="trial",
)
SESSION = Column(
    "session",
    (*numbered("session", "sess", "ses"), "visit", "wave"),
    text=True,
    steady=True,
    about="the sitting",
    hints="sess date day visit wave week timepoint",
)
BLOCK = Column(
    "block",
    numbered("block"),
    text=True,
    steady=True,
    about="the block",
    hints="block blk run game round",
)
REWARD = Column(
    "reward",
    required=True,
    generated=True,
    unless=("total",),
    levels=(0, 1),
    about="what the trial paid",
    hints="rew point win won outcome pay gold coin money feedback fb treasure earn gain score",
)
TOTAL = Column("total", stands_in=True, asked=True, about="a running total of rewards")
# This names what divides people who were paid on different scales. It is not read row by row, and
# may also be `file` or `participant`.
REWARD_SCALE = Column("reward_scale", asked=True, about="groups that were paid on different scales")
MISS_FLAGS = ("missed", "timeout", "timeout_1", "timeout_2")
COMMON_COLUMNS = (
    PARTICIPANT,
    TRIAL,
    SESSION,
    BLOCK,
    Column("group", text=True, asked=True, about="groups that use the same IDs",
           hints="group grp cohort site"),
    REWARD_SCALE,
    Column("forced", text=True, asked=True, about="trials with no free choice"),
    Column("practice", ("is_practice",), options=2),
    Column("fresh"),  # in an export, where learning started afresh
    *(Column(name) for name in MISS_FLAGS),
)  # fmt: skip


def vocabulary(columns: Sequence[Column], headings: Collection[str] = ()) -> Vocabulary:
    """`headings` are further ones that the user named."""
    named = set(map(spelling, headings)) - {NONE}
    known = {name for column in columns if not column.asked for name in column.spellings}
    text = {name for column in columns if column.text for name in column.spellings}
    return Vocabulary(known | {name for name in named if not name.isdigit()}, text | named)


def match(sheet: Sheet, columns: Sequence[Column], mapping: Mapping[str, str]) -> dict[str, int]:
    """The position of each column that is there. The user's mapping comes first."""
    mapped = {name: sheet.find(heading) for name, heading in mapping.items()}
    mapped.pop(REWARD_SCALE.name, None)
    places = {name: place for name, place in mapped.items() if place is not None}
    spelt = [spelling(heading) for heading in sheet.headings]
    for wanted in columns:
        if wanted.name in mapping or wanted.asked:
            continue
        free = [name if place not in places.values() else None for place, name in enumerate(spelt)]
        if found := next((name for name in wanted.spellings if name in free), None):
            places[wanted.name] = free.index(found)
    for wanted in columns:
        other, needless = wanted.doubles
        if other in places and not {wanted.name, needless} & places.keys():
            numbers = np.unique(sheet.columns[places[other]].numbers())
            numbers = numbers[(numbers >= 0) & (numbers < 9)]
            if wanted.options <= len(numbers) <= wanted.options + 1:
                places[wanted.name] = places[other]
    return {wanted.name: places[wanted.name] for wanted in columns if wanted.name in places}


def absent(places: Collection[str], columns: Sequence[Column], generate: bool) -> list[Column]:
    return [
        wanted
        for wanted in columns
        if wanted.required
        and not any(name in places for name in (wanted.name, *wanted.unless))
        and not (generate and wanted.generated)
    ]


def check_match(sheet: Sheet, places: Mapping[str, int], mapping: Mapping[str, str]) -> None:
    for name, heading in mapping.items():
        if name not in (*places, REWARD_SCALE.name) and heading.lower() != NONE:
            error = unknown("column", heading, sheet.headings, most=len(sheet.headings))
            raise InputError(f"{sheet.source}: {name} is mapped to an {error}")
    spelt = [spelling(heading) for heading in sheet.headings]
    for name, place in places.items():
        twins = [
            other
            for other, heading in enumerate(spelt)
            if heading == spelt[place] and (other == place or other not in places.values())
        ]
        is_settled = name in mapping and (
            sheet.headings.count(mapping[name]) == 1 or mapping[name].isdigit()
        )
        if len(twins) > 1 and not is_settled:
            raise DataQuestion(
                sheet.source,
                f"{sheet.source}: two columns are named '{sheet.headings[place]}'.",
                [
                    answer(f"{name} is column {twin + 1}", column(name, sheet.name_of(twin)))
                    for twin in sorted(twins, key=lambda twin: sheet.headings[twin] != name)
                ],
            )
