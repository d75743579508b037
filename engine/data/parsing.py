"""This module reads each column's cells as numbers, names or codes, with --missing and --code."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from reward_lab.engine.core.dataset import CODING
from reward_lab.engine.core.errors import InputError, listed, shown
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.data.cells import (
    AMBIGUOUS_COMMA,
    EMPTY,
    as_amount,
    as_code,
    as_name,
    natural_order,
    number,
    written,
)
from reward_lab.engine.data.columns import SESSION, Column
from reward_lab.engine.data.questions import Answer, answer, miss_answer
from reward_lab.engine.data.recipe import BLANK, DAY_FIRST, MONTH_FIRST, NONE, OWN, Option
from reward_lab.engine.data.table import TrialTable

_LOW_WORDS = re.compile(r"lo|small|no|zero|bad|stone|rock|empty|neg|fail|pun")
_HIGH_WORDS = re.compile(r"hi|large|big|gold|good|coin|pos|gain")


def parsed(table: TrialTable) -> TrialTable:
    """Return the table with its cells. A cell that --missing names is empty."""
    blanked: dict[int, Array] = {}
    marked = {}
    for place, value in _miss_codes(table):
        cells, code = table.sheet.columns[place], as_code(value)
        rows = cells.holding(code) | cells.map_texts(as_amount).holding(code)
        marked[f"{table.sheet.headings[place]} is {value}"] = rows
        blanked[place] = blanked.get(place, False) | rows
    table = replace(table, marked_missing=marked)
    for wanted in table.found:
        table = _with_cells(table, wanted, blanked.get(table.places[wanted.name]))
        if wanted.name not in table.labels:
            _refuse_text(table, wanted)
    table.flag("practice")  # this refuses any value but 0 and 1
    return table


def _miss_codes(table: TrialTable) -> list[tuple[int, str]]:
    """Return each code that --missing gives, with the place of its column."""
    sheet, found = table.sheet, []
    for name, values in table.recipe.missing.items():
        place = table.places.get(name, sheet.find(name))
        if place is not None:
            found += [(place, value) for value in values if as_code(value)]
        elif name not in table.layout:
            raise InputError(
                f"{table.source}: --missing names {shown(name)}, and there is no such column. "
                f"Its columns are: {listed(sheet.headings, len(sheet.headings))}."
            )
    return found


def _with_cells(table: TrialTable, wanted: Column, blanked: Array | None) -> TrialTable:
    name, labels = wanted.name, None
    cells, translations = table.as_written(name), _given_meanings(table, wanted)
    if translations:
        given = dict(translations)
        cells = cells.as_text().map_texts(lambda text: given.get(as_code(text) or BLANK, text))
    if wanted.options:
        values, labels = cells.labelled(as_code)
    elif wanted.text:
        values, labels = cells.labelled(as_name if name == "participant" else _name_unless_empty)
    elif wanted.is_amount:
        values = cells.map_texts(as_amount).numbers()
        words = [text for text in cells.texts or () if re.fullmatch(r"[A-Za-z _-]+", text)]
        translations |= {word: as_amount(word) for word in words if as_amount(word) != word}
    else:
        values = cells.numbers()
    if blanked is not None:
        values = np.where(blanked, np.nan if labels is None else values.dtype.type(-1), values)
    if translations:
        pairs = listed(f"{value} as {meaning}" for value, meaning in translations.items())
        table = table.noting(CODING, f"{table.heading(name)} {pairs}")
    return table.with_column(name, values, labels)


def _given_meanings(table: TrialTable, wanted: Column) -> dict[str, str]:
    """Return the numbers that --code gives to a column's values."""
    codings = {NONE, OWN} if wanted.options else {NONE}
    if wanted.name == SESSION.name:
        codings |= {DAY_FIRST, MONTH_FIRST}
    meanings = {}
    for given in table.recipe.codes.get(wanted.name, ()):
        value, _, meaning = given.rpartition(":")
        if as_code(value) and math.isfinite(number(meaning)):
            meanings[as_code(value)] = meaning
        elif given not in codings:
            raise InputError(
                f"--code {wanted.name}: found {shown(given)}; allowed is VALUE:NUMBER, such as "
                "gold:1."
            )
    return meanings


def _name_unless_empty(text: str) -> str:
    return "" if text.lower() in EMPTY else as_name(text)


def _refuse_text(table: TrialTable, wanted: Column) -> None:
    """Refuse any cell of a column of numbers that holds something else."""
    name = wanted.name
    bad = np.isinf(table[name])
    if not bad.any():
        return
    text = table.text(name, int(np.argmax(bad)))
    if AMBIGUOUS_COMMA.fullmatch(text):
        table.refuse(bad, name, "that comma could mark decimals or thousands. Save it without")
    if wanted.levels and not np.isfinite(table[name]).any():
        positions, labels = table.as_written(name).take(bad).labelled(as_code)
        words = [labels[position] for position in np.unique(positions)]
        allowed = f"allowed is a number, and it holds {listed(words)}"
        answers = recoding_answers(wanted, words)
        if not answers:
            allowed += f". Give each its number with --code {name}=VALUE:NUMBER"
        table.refuse(bad, name, allowed, *answers)
    is_code = wanted.required and not bad.all() and not any(map(str.isdigit, text))
    answers = [miss_answer(name, text)] if is_code else []
    table.refuse(bad, name, "allowed is a finite number, or an empty cell", *answers)


def recoding_answers(wanted: Column, found: Sequence[str]) -> list[Answer]:
    """Return answers that pair these values with the column's levels, in either order."""
    levels = list(map(written, wanted.levels))
    if len(found) != len(levels):
        return []
    order = sorted(found, key=lambda text: (_likely_sign(text), natural_order(text)))
    answers = []
    for values in order, order[::-1]:
        pairs = list(zip(values, levels, strict=True))
        meaning = listed(f"{value} is {level}" for value, level in pairs)
        options = (Option("code", f"{value}:{level}", wanted.name) for value, level in pairs)
        answers.append(answer(meaning, *options))
    return answers


def _likely_sign(word: str) -> int:
    """Return whether a word sounds low (−1) or high (1). It only orders the two answers."""
    if _LOW_WORDS.match(word):
        return -1
    return 1 if _HIGH_WORDS.match(word) else 0
