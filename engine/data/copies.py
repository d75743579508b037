"""This module finds files whose every trial is in another, such as the parts of a merged file."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np

from reward_lab.engine.core.dataset import LEFT_OUT, Fact
from reward_lab.engine.core.errors import listed
from reward_lab.engine.data.table import TrialTable

TRIALS_OF_A_COPY = 20  # Two runs of this many trials do not agree by chance.
MOST_FILES_SEARCHED = 8  # Someone's trials are looked for in this many of their larger files.


def without_copies(tables: Sequence[TrialTable]) -> tuple[list[TrialTable], list[Fact]]:
    """Return the tables that count, and what to say of any copies."""
    rule = tables[0].recipe.ids
    if rule == "different" or not (copies := find_copies(tables)):
        return list(tables), []
    if rule != "same":
        return list(tables), [Fact("Copies", words_for_copies(copies), doubtful=True)]
    kept = [replace(table, has_merged_ids=True) for table in tables if table not in copies]
    sources = listed(copy.source for copy in copies)
    return kept, [Fact(LEFT_OUT, f"files whose trials are in another: {sources}")]


def is_deliberate(copies: dict[TrialTable, TrialTable], are_named: bool) -> bool:
    """Return whether a whole file seems to be given twice on purpose, as to try --by file."""
    copy, original = next(iter(copies.items()))
    are_apart = Path(copy.source).parent != Path(original.source).parent
    return (are_named or are_apart) and len(copy) == len(original)


def words_for_copies(copies: dict[TrialTable, TrialTable]) -> str:
    sources, original = listed((copy.source for copy in copies), 3), next(iter(copies.values()))
    return f"every trial of {sources} is also in another file, such as {original.source}"


def find_copies(tables: Sequence[TrialTable]) -> dict[TrialTable, TrialTable]:
    """Return, for each copy, a table at least as large that holds its first person."""
    by_id: dict[str, list[tuple[bytes, TrialTable]]] = {}
    by_signature: dict[bytes, TrialTable] = {}
    originals = {}
    for table in sorted(tables, key=lambda table: -len(table)) if len(tables) > 1 else ():
        if "action" not in table.fields or "reward" not in table.fields:
            continue
        signatures = dict(zip(table.people, _signatures(table), strict=True))
        holders = []
        for name, signature in signatures.items():
            holder = by_signature.get(signature)
            if holder is None or ("participant" in holder and "participant" in table):
                earlier = by_id.get(name, [])[:MOST_FILES_SEARCHED]  # then the IDs must agree too
                holder = next((other for whole, other in earlier if signature in whole), None)
            holders.append(holder)
        is_long_enough = np.diff(table.starts()).max() >= TRIALS_OF_A_COPY
        if holders[0] is not None and None not in holders and is_long_enough:
            originals[table] = holders[0]
            continue
        for name, signature in signatures.items():
            by_id.setdefault(name, []).append((signature, table))
            by_signature[signature] = table
    return originals


def _signatures(table: TrialTable) -> list[bytes]:
    """Return each person's rewards and switches, which no numbering of their choices changes."""
    switches = np.diff(table.fields["action"], prepend=0) != 0
    rewards = np.nan_to_num(table.fields["reward"], nan=np.pi)  # NaN has many patterns of bytes
    rows = np.column_stack([rewards, switches])
    return [rows[first + 1 : stop].tobytes() for first, stop in pairwise(table.starts())]
