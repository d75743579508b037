"""These menus change what a file's columns and codes were taken to be, on the import screen.

The act of every option returns an `Answer`, with which the file is read again.
"""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from reward_lab.engine.core.errors import counted, listed
from reward_lab.engine.data.columns import Column, absent_columns
from reward_lab.engine.data.guessing import rank_columns
from reward_lab.engine.data.questions import Answer, answer
from reward_lab.engine.data.recipe import NONE, Option, column
from reward_lab.engine.data.sheet import Sheet
from reward_lab.engine.simulation.reading import columns_of
from reward_lab.scenarios.importing import ImportAttempt
from reward_lab.scenarios.scenario import Scenario
from reward_lab.scenarios.tasks.loading import builtin_task, task_names
from reward_lab.tui.app.widgets.dialogs import Act, Finder, Menu, MenuOption, matching

MOST_CODES = 12  # that are offered from each column
SAMPLE_CELLS = 6  # that are shown beside a heading
LONGEST_SAMPLE = 12
_RESTARTS = {"session": "with each session", "block": "with each block", "never": "never"}


class ReadingChoice(NamedTuple):
    """One thing that was decided in reading a file, and the act that opens a menu to change it."""

    name: str
    value: str
    open_menu: Act


def settings(scenario: Scenario, attempt: ImportAttempt) -> Iterator[ReadingChoice]:
    """Yield each column, the code for a miss, when learning restarts, and the task."""
    if attempt.sheet:
        layout = columns_of(scenario.task, scenario.experiment.inputs)
        yield from _column_choices(scenario, attempt, attempt.sheet, layout)
        missing = scenario.source.recipe.missing
        codes = listed(f"{name} {code}" for name in missing for code in missing[name])
        menu = partial(_miss_menu, attempt, attempt.sheet, layout)
        yield ReadingChoice("a miss", codes or "empty, or −1", menu)
    if "restart" in scenario.task.settings:
        restart = scenario.experiment.settings["restart"]
        yield ReadingChoice("restarts", _RESTARTS.get(restart, "–"), _restart_menu)
    yield ReadingChoice("task", scenario.task.name, _task_menu)


def _column_choices(
    scenario: Scenario, attempt: ImportAttempt, sheet: Sheet, layout: list[Column]
) -> Iterator[ReadingChoice]:
    """Yield the columns that are worth showing: the required first, and then those found."""
    named_by_user = scenario.source.recipe.columns
    shown = [
        wanted
        for wanted in layout
        if wanted.required or (wanted.about and not wanted.asked) or wanted.name in named_by_user
    ]
    shown.sort(key=lambda wanted: (not wanted.required, wanted.name not in attempt.places))
    still_needed = absent_columns(attempt.places, layout, generate=False)
    for wanted in shown:
        if wanted.name in attempt.places:
            heading = sheet.name_of(attempt.places[wanted.name])
        elif wanted in still_needed:
            heading = "?"
        else:
            heading = "–"
        yield ReadingChoice(wanted.name, heading, partial(_column_menu, sheet, wanted))


def _answer_option(label: str, option: Option, aside: str = "") -> MenuOption:
    def give() -> Answer:
        return answer(label, option)

    return MenuOption(label, give, aside=aside, name=label)


def _column_menu(sheet: Sheet, wanted: Column) -> Menu:
    """Offer every column of the file, the likeliest first, each with its first few cells."""
    likely = [place for _, place in rank_columns(sheet, wanted)]
    others = [place for place in range(len(sheet.headings)) if place not in likely]
    options = []
    for place in likely + others:
        cells, heading = sheet.columns[place], sheet.name_of(place)
        rows = range(min(SAMPLE_CELLS, len(cells)))
        sample = ", ".join(cells.text(row)[:LONGEST_SAMPLE] for row in rows)
        options.append(_answer_option(heading, column(wanted.name, heading), aside=sample))
    options.append(_answer_option("The file has no such column", column(wanted.name, NONE)))
    question = f"Which column is {wanted.name}?"
    if wanted.about:
        question += f" ({wanted.about})"
    return Finder(question, partial(matching, options), placeholder="a heading")


def _miss_menu(attempt: ImportAttempt, sheet: Sheet, layout: list[Column]) -> Menu:
    """Offer the values of the choices and the reward that might mark a missed trial."""
    options = []
    for wanted in layout:
        if wanted.required and not wanted.given and wanted.name in attempt.places:
            for code, count in _likely_miss_codes(sheet, attempt.places[wanted.name]):
                option = Option("missing", code, wanted.name)
                label = f"{wanted.name} is {code}"
                options.append(_answer_option(label, option, aside=counted(count, "row")))
    question = "Which code marks a missed trial?"
    return Finder(question, partial(matching, options), placeholder="a column or code")


def _likely_miss_codes(sheet: Sheet, place: int) -> list[tuple[str, int]]:
    """Return a column's lowest and highest values and then its rarest, each with its count."""
    cells = sheet.columns[place]
    filled = cells.take(~cells.empty())
    index_by_row, codes = filled.labelled(str)
    if not len(index_by_row):
        return []
    counts, numbers = np.bincount(index_by_row, minlength=len(codes)), filled.numbers()
    extremes = index_by_row[[numbers.argmin(), numbers.argmax()]].tolist()
    likeliest = list(dict.fromkeys(extremes + np.argsort(counts).tolist()))[:MOST_CODES]
    return [(codes[index], int(counts[index])) for index in likeliest if counts[index]]


def _restart_menu() -> Menu:
    options = [
        _answer_option(words.capitalize(), Option("set", value, "restart"))
        for value, words in _RESTARTS.items()
    ]
    return Menu("When does a person's learning start afresh?", options)


def _task_menu() -> Menu:
    options = [
        _answer_option(task.title.capitalize(), Option("scenario", name), aside=name)
        for name, task in zip(task_names(), map(builtin_task, task_names()), strict=True)
        if task.layout
    ]
    return Menu("Which task are these trials from?", options)
