"""A face is what a player sees in place of a label that would give the answer away.

Each player has faces of their own, and new ones for the practice and for each block. They come from
a hash, and not from NumPy, so that a resumed game has the same faces under any release.
"""

import hashlib
import itertools
import re
from collections.abc import Iterable
from typing import NamedTuple, TypeVar

from reward_lab.charts.names import STYLES, WORDS
from reward_lab.engine.tasks.task import Task

PICTURE_ROWS = 3
PRACTICE_BLOCK = 0  # the real blocks are counted from 1
_COLOURS = STYLES[:5]  # the others mean good or bad

Item = TypeVar("Item")


class Face(NamedTuple):
    """This is how one value of a cue, or one action, looks."""

    name: str
    style: str = ""
    picture: tuple[str, ...] = ()  # an honest label has none


def shuffled(items: Iterable[Item], *key: object) -> list[Item]:
    """Return the items in an order that depends only on the key."""

    def rank(entry: tuple[int, Item]) -> bytes:
        place, _ = entry
        return hashlib.sha256(repr((*key, place)).encode()).digest()

    return [item for _, item in sorted(enumerate(items), key=rank)]


def masked_names(task: Task) -> tuple[str, ...]:
    """Return the names whose labels a player does not see: those that the task's file lists.

    If it has no such list, a cue is masked if a label names an action, as "go to win" does. Actions
    that come in changing offers are masked if they are bare letters or numbers, whose order often
    follows their worth.
    """
    definition = task.definition
    assert definition
    if definition.masked is not None:
        return definition.masked
    # The case of a bare letter counts, so that the action A is not found in "a big win".
    words = [re.escape(x) if len(x) == 1 else f"(?i:{re.escape(x)})" for x in definition.actions]
    an_action = re.compile(rf"(?<![^\W_])({'|'.join(words)})(?![^\W_])")
    names = [
        name
        for name, labels, _ in definition.shows
        if not task.names[name].after and any(map(an_action.search, labels))
        if labels != definition.actions or not definition.offers
    ]
    are_bare = all(re.fullmatch(r"[A-Za-z]|\d+", label) for label in definition.actions)
    return ("action", *names) if definition.offers and are_bare else tuple(names)


def _pictures() -> list[tuple[str, ...]]:
    """Return patterns of blocks that are the same on the left as on the right."""
    rows = [
        "".join((outer, inner, middle, inner, outer))
        for outer, inner, middle in itertools.product(("██", "  "), repeat=3)
    ]
    return [
        picture
        for picture in itertools.product(rows, repeat=PICTURE_ROWS)
        if all(row.strip() for row in picture) and len(set(picture)) > 1
    ]


class Faces:
    """These are one player's faces for every name that has labels."""

    def __init__(self, task: Task, seed: int) -> None:
        assert task.definition
        self._definition = task.definition
        self.masked = masked_names(task)
        sizes = [len(self._definition.labels(name)) for name in self.masked]
        self._firsts = dict(zip(self.masked, itertools.accumulate(sizes, initial=0), strict=False))
        self._per_block = sum(sizes)
        self._words = shuffled(WORDS, seed, "words")
        self._colours = shuffled(_COLOURS, seed, "colours")
        self._pictures = shuffled(_pictures(), seed, "pictures")

    def of(self, name: str, code: int, block: int) -> Face:
        """Return the face of one value of the action, or of a shown name."""
        labels = self._definition.labels(name)
        if labels == self._definition.actions and "action" in self.masked:
            name = "action"  # its values are actions, and must look as those do
        if name not in self.masked:
            return Face(labels[code])
        place = block * self._per_block + self._firsts[name] + code
        lap, word = divmod(place, len(self._words))
        has_too_few_words = 2 * self._per_block > len(self._words)
        return Face(
            f"{self._words[word]} {lap + 1}" if lap and has_too_few_words else self._words[word],
            self._colours[place % len(self._colours)],
            self._pictures[place % len(self._pictures)],
        )
