"""This module adds the columns that are formulas in a file's headings, such as `cue - 1`.

The formulas come from the user, or from a layout of the task's whose headings the file has.
"""

import keyword
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from reward_lab.engine.core.errors import InputError, unknown
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.data.cells import Cells, as_code
from reward_lab.engine.data.recipe import NONE, Recipe
from reward_lab.engine.data.sheet import Sheet

_SIGNS_OF_A_FORMULA = set("+-*/%<>=([")


class Formulas(NamedTuple):
    """The two things that the reader needs from the compiler. Each takes a place and a formula."""

    names_in: Callable[[str, str], list[str]]
    evaluate: Callable[[str, str, Mapping[str, Array], int], Array]


def as_identifier(heading: str) -> str:
    """Return a heading as a formula writes it. `Sheet.find` pays no attention to underscores."""
    name = re.sub(r"\W", "_", heading)
    return name if name.isidentifier() and not keyword.iskeyword(name) else f"_{name}"


def matching_layout(
    sheet: Sheet, layouts: Sequence[Mapping[str, str]], formulas: Formulas
) -> Mapping[str, str]:
    """Return the first layout whose headings are all in the sheet. Our own files need none."""
    for layout in () if sheet.is_own else layouts:
        names = (name for text in layout.values() for name in formulas.names_in("layouts", text))
        if all(sheet.find(name) is not None for name in names):
            return layout
    return {}


def with_computed_columns(
    sheet: Sheet,
    layouts: Sequence[Mapping[str, str]],
    recipe: Recipe,
    formulas: Formulas,
) -> Sheet:
    """Return the sheet with a further column for each formula, headed by the formula itself."""
    layout = matching_layout(sheet, layouts, formulas)
    wanted = {name: text for name, text in layout.items() if name not in recipe.columns}
    for name, text in recipe.columns.items():
        if _is_formula(sheet, name, text, formulas):
            wanted[name] = text
    headings, columns = list(sheet.headings), list(sheet.columns)
    computed: dict[str, int] = {}
    consumed: set[int] = set()
    for name, text in wanted.items():
        used = formulas.names_in(f"--column {name}", text)
        places = {heading: place for heading in used if (place := sheet.find(heading)) is not None}
        consumed.update(places.values())
        if text in places:  # a heading alone, whose column may hold labels
            computed[name] = places[text]
            continue
        computed[name] = len(columns)
        headings.append(f"({text})")
        columns.append(_evaluated(sheet, name, text, places, recipe, formulas))
    return replace(
        sheet, headings=headings, columns=columns, computed=computed, consumed=frozenset(consumed)
    )


def _is_formula(sheet: Sheet, name: str, text: str, formulas: Formulas) -> bool:
    """Return whether `--column name=text` gives a formula, and not a heading or a position."""
    if text in sheet.headings or text.lower() == NONE or text.isidentifier():
        return False
    is_a_heading = sheet.find(text) is not None
    if is_a_heading and text.isdigit():
        return False
    must_be_one = not is_a_heading and (_SIGNS_OF_A_FORMULA & set(text) or " if " in text)
    try:
        names = formulas.names_in(f"--column {name}", text)
    except InputError:
        if must_be_one and any(heading and heading in text for heading in sheet.headings):
            raise
        return False
    absent = [heading for heading in names if sheet.find(heading) is None]
    if absent and must_be_one and len(absent) < len(names):
        error = unknown("column", absent[0], sheet.headings, most=len(sheet.headings))
        raise InputError(f"{sheet.source}: the formula for {name} uses an {error}")
    return not absent and not (text.isdigit() and int(text) > 1)  # that is a position too far


def _evaluated(
    sheet: Sheet,
    name: str,
    text: str,
    places: Mapping[str, int],
    recipe: Recipe,
    formulas: Formulas,
) -> Cells:
    """Return a formula's column. A cell that needed a word holds that word, to be refused later."""
    numbers = {heading: sheet.columns[place].numbers() for heading, place in places.items()}
    for heading, codes in recipe.missing.items():
        for used, place in places.items():
            for code in codes if sheet.find(heading) == place else ():
                numbers[used][sheet.columns[place].holding(as_code(code))] = np.nan
    result = Cells(formulas.evaluate(f"--column {name}", text, numbers, len(sheet.lines)))
    for heading, values in numbers.items():
        if np.isinf(values).any():
            words, texts = sheet.columns[places[heading]].as_text(), result.as_text()
            known, further = list(texts.texts or ()), list(words.texts or ())
            word_places = words.values.astype(int) % len(further) + len(known)
            text_places = texts.values.astype(int) % len(known)
            result = Cells(np.where(np.isinf(values), word_places, text_places), known + further)
    return result
