"""One table's trials, before they are joined with any others."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from reward_lab.engine.core.dataset import Fact
from reward_lab.engine.core.errors import InputError
from reward_lab.engine.core.findings import Finding
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.data.sheet import Sheet
from reward_lab.engine.data.table import Fields


class Part(NamedTuple):
    """What one table gave."""

    source: str
    tag: str  # its name, if it is one of several in its file
    fields: Fields
    people: list[str]
    starts: Array
    lines: Array  # each row's number in the file
    facts: list[Fact]
    findings: list[Finding]
    traits: Mapping[str, list[str]]
    options: list[str]  # the codes of its actions, where the data decide how many there are
    has_payouts: bool = False
    strays: tuple[tuple[float, InputError], ...] = ()
    unpaid: tuple[tuple[str, InputError], ...] = ()
    has_ids: bool = True  # if not, its one person is named for it
    merged: bool = False  # `--ids same` merged spellings of an ID, or copies of its trials
    sessions: Sequence[str] = ()  # each person's first, if it has such a column

    @classmethod
    def empty(cls, sheet: Sheet, facts: list[Fact]) -> "Part":
        nothing = np.zeros(1, int)
        return cls(sheet.source, sheet.tag, {}, [], nothing, nothing, facts, [], {}, [])
