"""Saying which of a file's columns were read as what, and which were not used."""

import difflib
from collections.abc import Iterator

from reward_lab.engine.core.dataset import Fact
from reward_lab.engine.core.errors import listed
from reward_lab.engine.data.columns import REWARD_SCALE
from reward_lab.engine.data.sheet import spelling
from reward_lab.engine.data.table import TrialTable


def columns_read(table: TrialTable) -> Iterator[Fact]:
    renamed = [
        f"{table.heading(name)} as {name}"
        for name in table.places
        if spelling(table.heading(name)) != spelling(name)
    ]
    if renamed:
        yield Fact("Columns read", ", ".join(renamed))


def columns_unused(table: TrialTable) -> Iterator[Fact]:
    lacking = [name for name in table.layout if name not in table and not table.layout[name].asked]
    unused, is_doubtful = [], False
    for heading, _ in table.unused():
        if heading == table.guide.columns.get(REWARD_SCALE.name):
            continue
        close = difflib.get_close_matches(heading.lower(), lacking, n=1, cutoff=0.85)
        close = [name for name in close if name[:-1] != heading.lower()[:-1] or name[-1].isalpha()]
        close = [name for name in close if name != heading.lower()]
        unused.append(f"{heading} (a misspelling of {close[0]}?)" if close else heading)
        is_doubtful |= bool(close)
    if unused:
        yield Fact("Columns not used", listed(unused, 40), is_doubtful)
