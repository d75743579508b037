"""A type of trial is written as its cues' letters and then its outcome, such as "B>A+50%"."""

import functools
import math
import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from reward_lab.engine.core.errors import InputError, shown
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.core.parameters import HUGE, typed_number

MAX_PERIODS = 16
FORMS = "A+ (reward), A- (none), A? (probe), AB+, B>A+, A+0.5 or A+50%"

_TYPESET_SIGNS = str.maketrans("−–—→＋", "--->+")
_TYPE = re.compile(r"(?P<cues>[A-Z>]*)(?P<sign>[-+?]?)(?P<rest>.*)", re.DOTALL)
_AMOUNT = re.compile(r"(?P<number>\d*[.,]?\d+)(?P<percent>%?)")


class TrialType(NamedTuple):
    """The cues and the outcome of one type of trial."""

    periods: tuple[str, ...]  # the letters of the cues that are on in each
    size: float  # of the reward. A probe's is NaN.
    chance: float = 1.0

    @property
    def cues(self) -> set[str]:
        return set("".join(self.periods))

    @property
    def is_probe(self) -> bool:
        return math.isnan(self.size)

    def __str__(self) -> str:
        if self.is_probe:
            outcome = "?"
        elif self.chance != 1:
            outcome = f"+{_decimal(100 * self.chance)}%"
        elif self.size in (0, 1):
            outcome = "+" if self.size else "-"
        else:
            outcome = f"+{_decimal(self.size)}"
        return ">".join(self.periods) + outcome


def _decimal(number: float) -> str:
    return np.format_float_positional(number, 15, fractional=False, trim="-")


class TypeMistake(InputError):
    """A mistake in a type's text, with the index of the character at which it begins."""

    def __init__(self, problem: str, index: int = 0) -> None:
        super().__init__(problem)
        self.index = index


def plain_signs(text: str) -> str:
    """Return the text with ASCII in place of the signs that a paper or a word processor has."""
    return text.translate(_TYPESET_SIGNS)


@functools.lru_cache(maxsize=4096)
def trial_type(text: str) -> TrialType:
    """Return the type that a text with no spaces stands for, or raise TypeMistake."""
    parts = _TYPE.fullmatch(re.sub("[a-z]+", lambda word: word[0].upper(), plain_signs(text)))
    assert parts
    cues, sign, rest = parts.groups()
    if cues and not sign and not rest:
        raise TypeMistake(
            f"{shown(text)} has no outcome. End it with + for a reward, - for none, or ? for a "
            "probe, with no space before that.",
            len(text),
        )
    if not sign:
        raise TypeMistake(
            f"found {shown(text)}; a cue is one letter from A to Z. Allowed are forms such as "
            f"{FORMS}.",
            len(cues),
        )
    periods = tuple(cues.split(">"))
    if len(periods) > MAX_PERIODS:
        raise TypeMistake(f"found {len(periods)} periods in one trial; the limit is {MAX_PERIODS}.")
    if twice := re.search(r"([A-Z])[A-Z]*?(\1)", cues):
        raise TypeMistake(
            f"{shown(text)} has the cue {twice[1]} twice. Each letter is a cue of its own.",
            twice.start(2),
        )
    if not rest:
        return TrialType(periods, {"+": 1.0, "-": 0.0, "?": math.nan}[sign])
    try:
        return TrialType(periods, *_size_and_chance(cues, sign, rest))
    except InputError as error:
        raise TypeMistake(str(error), parts.start("rest")) from None


def _size_and_chance(cues: str, sign: str, rest: str) -> tuple[float, float]:
    amount = _AMOUNT.fullmatch(rest)
    if re.match(r"-[\d.]", rest) or (amount and sign == "-"):
        raise InputError(
            f"a reward cannot be negative, and only + takes a number. Write {cues}- for no reward, "
            f"or {cues}+{rest.lstrip('-')} for a reward."
        )
    if re.fullmatch(r"[\d.]+E[-+]?\d+", rest):
        raise InputError(f"found {shown(rest.lower())}; write the reward in plain digits.")
    if not amount and re.match(r"[\d.%]*[A-Z]", rest):
        raise InputError(
            f"{shown(rest)} follows the outcome. Put a space between two types, as in A+ B-, or "
            "write cues that come together with nothing between them, as in AB+."
        )
    if not amount:
        raise InputError(
            f"found {shown(rest)} after the {sign}. Allowed are forms such as {FORMS}."
        )
    if sign != "+":
        raise InputError(f"only + takes a number. For such a reward, write {cues}+{rest}.")
    if amount["percent"]:
        return 1.0, chance_of(amount["number"])
    size = typed_number(amount["number"])
    if size > HUGE:
        raise InputError(f"found a reward of {size:g}; the limit is {HUGE:g}.")
    return size, 1.0


def chance_of(percent: str) -> float:
    """Return the chance that a typed percentage, without its sign, stands for."""
    number = typed_number(percent)
    if not 0 <= number <= 100:
        raise InputError(f"found {number:g}%; allowed is a chance from 0% to 100%.")
    return float(f"{number / 100:.15g}")  # so that 7% is the 0.07 of a file


def draw_types(
    types: Sequence[str], shuffle: bool, rng: np.random.Generator, shape: tuple[int, ...]
) -> tuple[Array, Array]:
    """Return which of the types each trial has, and its reward, as [agent, trial]."""
    known = list(map(trial_type, types))
    turns = np.broadcast_to(np.arange(shape[1]) % len(types), shape)
    if shuffle:  # each type keeps its number of trials
        turns = turns[0][rng.random(shape).argsort(axis=1)]
    rewards = np.array([one.size for one in known])[turns]
    if any(one.chance < 1 for one in known):
        [luck] = rng.spawn(1)
        rewards[luck.random(shape) >= np.array([one.chance for one in known])[turns]] = 0
    return turns, rewards
