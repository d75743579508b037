"""This module declares the columns that tasks read, and matches a file's headings to them."""

import functools
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from reward_lab.engine.core.numerics import Array
from reward_lab.engine.core.parameters import HUGE
from reward_lab.engine.data.recipe import NONE
from reward_lab.engine.data.sheet import Sheet, Vocabulary, spelling


class Column(NamedTuple):
    """A column that a task can read: what it is called, what it holds, and when it is needed."""

    name: str
    aliases: tuple[str, ...] = ()  # other headings for it, in order of preference
    about: str = ""  # what it holds, in words for a question
    hints: str = ""  # words of an unknown heading that suggest it, with spaces between them

    # What it holds. With neither `text` nor `options`, it holds numbers.
    text: bool = False  # names, which are kept as they are written
    options: int = 0  # for states or choices, the most codes that it may have
    levels: tuple[float, ...] = ()  # the numbers that it is expected to hold, in order
    is_amount: bool = False  # it may have words such as "win", or a currency's sign
    given: bool = False  # it is set before the choice, so a missed trial has it too
    steady: bool = False  # it keeps its value for many trials
    new_problem: bool = False  # each of its values may be a new problem to learn
    is_input: bool = False  # a learner reads it

    # How the decoder reads it. It makes a field of each column that has `options` or `limits`.
    limits: tuple[float, float] | None = None
    labels: tuple[str, ...] = ()  # of the options, if the task lists them
    counts_from: int | None = None  # if its codes do not show it. By default, as the others count.
    within: str = ""  # a column of two states, each of which may have its own two codes
    coded_like: tuple[str, ...] = ()  # columns with the same codes, which may show further ones
    is_open: bool = False  # the file shows how many options there are
    raw: bool = False  # the task's own rules decode it
    may_be_empty: bool = False  # on an answered trial
    excused_by: str = ""  # a flag of the trials on which it may be empty
    # For response times, this returns words for those that mark a miss, and their rows.
    timeouts: Callable[[Array], tuple[str, Array]] | None = None

    # When it is needed.
    required: bool = False
    generated: bool = False  # it is not required when the model makes the choices
    unless: tuple[str, ...] = ()  # it is not required when one of these columns is there
    otherwise: str = ""  # how it is worked out if the user says that there is none
    asked: bool = False  # it is read only if the user names it with --column
    stands_in: bool = False  # it can take a required column's place
    # If the column `found_under` has `options` numbers, it is really this one, and then the column
    # `makes_needless` may be absent.
    found_under: str = ""
    makes_needless: str = ""

    @property
    def spellings(self) -> tuple[str, ...]:
        return _spellings(self.name, self.aliases)

    def hints_in(self, heading: str) -> int:
        """Count the hints that begin a word of the heading. A short one must be a whole word."""
        words = words_of(heading)
        return sum(
            any(word == hint or (len(hint) > 2 and word.startswith(hint)) for word in words)
            for hint in self.hints.split()
        )


@functools.lru_cache(maxsize=1024)
def _spellings(name: str, aliases: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(map(spelling, (name, *aliases)))


def words_of(heading: str) -> list[str]:
    """Return the words of a heading in lower case: `leftStim_2` has left, stim and 2."""
    return [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[0-9]+", heading)]


def _with_number_endings(*nouns: str) -> tuple[str, ...]:
    endings = ("", "_id", "_number", "_num", "_no", "_nr", "_n", "_idx", "_code")
    return tuple(noun + ending for noun in nouns for ending in endings)


PARTICIPANT = Column(
    "participant",
    (
        *_with_number_endings("participant", "ppt", "subject", "subj", "sub"),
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
    (*_with_number_endings("trial"), "trials.thisN", "trial_index"),
    about="the trial's number",
    hints="trial",
)
SESSION = Column(
    "session",
    (*_with_number_endings("session", "sess", "ses"), "visit", "wave"),
    text=True,
    steady=True,
    about="the session",
    hints="sess date day visit wave week timepoint",
)
BLOCK = Column(
    "block",
    _with_number_endings("block"),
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
    is_amount=True,
    limits=(-HUGE, HUGE),
    about="what the trial paid",
    hints="rew point win won outcome pay gold coin money feedback fb treasure earn gain score",
)
TOTALS = {"total", "cum", "cumulative", "balance"}  # words of a running total's heading
TOTAL = Column(
    "total", stands_in=True, asked=True, is_amount=True, about="a running total of rewards"
)
STEP = Column(
    "step", text=True, asked=True, about="the rows of one trial", hints="stage step level"
)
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
    STEP,
    Column("forced", text=True, asked=True, about="trials with no free choice"),
    Column("practice", ("is_practice",), options=2, raw=True),
    Column("fresh"),  # in an export, where learning started afresh
    *(Column(name) for name in MISS_FLAGS),
)  # fmt: skip


def vocabulary_of(columns: Sequence[Column], headings: Collection[str] = ()) -> Vocabulary:
    """Return the headings to look for: those of these columns, and any that the user named."""
    named = set(map(spelling, headings)) - {NONE}
    known = {name for wanted in columns if not wanted.asked for name in wanted.spellings}
    text = {name for wanted in columns if wanted.text for name in wanted.spellings}
    return Vocabulary(known | {name for name in named if not name.isdigit()}, text | named)


def match_columns(
    sheet: Sheet, columns: Sequence[Column], mapping: Mapping[str, str]
) -> dict[str, int]:
    """Return the place of each column that the sheet has. The user's `mapping` comes first."""
    places = dict(sheet.computed)
    for name, heading in mapping.items():
        place = places.get(name, sheet.find(heading))
        if place is not None and name != REWARD_SCALE.name:
            places[name] = place
    spellings = [spelling(heading) for heading in sheet.headings]
    present = set(spellings)
    for wanted in (wanted for wanted in columns if not present.isdisjoint(wanted.spellings)):
        if wanted.name in (*mapping, *sheet.computed) or wanted.asked:
            continue
        # What an export only carries along is read only if it is needed, or names sessions.
        is_needed = wanted.required or wanted.name == SESSION.name
        taken = {*places.values(), *(() if is_needed else sheet.carried)}
        if wanted.is_open:  # the option chosen can also be given as one of the offers
            taken -= {places.get(one.name) for one in columns if one.asked and one.options}
        free = [None if place in taken else name for place, name in enumerate(spellings)]
        if found := next((name for name in wanted.spellings if name in free), None):
            places[wanted.name] = free.index(found)
    for wanted in columns:
        is_settled = wanted.name in places or wanted.makes_needless in places
        if wanted.found_under in places and not is_settled:
            numbers = np.unique(sheet.columns[places[wanted.found_under]].numbers())
            codes = np.count_nonzero((numbers >= 0) & (numbers < 9))
            if wanted.options <= codes <= wanted.options + 1:  # one more may mark a miss
                places[wanted.name] = places[wanted.found_under]
    return {wanted.name: places[wanted.name] for wanted in columns if wanted.name in places}


def absent_columns(
    places: Collection[str], columns: Sequence[Column], generate: bool
) -> list[Column]:
    """Return the required columns that were not found. To `generate` choices needs fewer."""
    return [
        wanted
        for wanted in columns
        if wanted.required
        and not any(name in places for name in (wanted.name, *wanted.unless))
        and not (generate and wanted.generated)
    ]
