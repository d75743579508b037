"""What a file's columns and codes were taken to be, and the menus that change each."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from reward_lab.engine.core.errors import counted, listed
from reward_lab.engine.data import questions
from reward_lab.engine.data.columns import Column, absent
from reward_lab.engine.data.guessing import ranked
from reward_lab.engine.data.layouts import columns_of
from reward_lab.engine.data.questions import NONE, Answer, answer, column
from reward_lab.engine.data.sheet import Sheet
from reward_lab.engine.tasks import TASKS
from reward_lab.scenarios.importing import ImportAttempt
from reward_lab.scenarios.scenario import Scenario
from reward_lab.tui.app.widgets.dialogs import Act, Finder, Menu, MenuOption, matching

MOST_CODES = 12  # offered from each column
_RESTARTS = {"session": "with each session", "block": "with each block", "never": "never"}


def settings(scenario: Scenario, now: ImportAttempt) -> Iterator[tuple[str, str, Act]]:
    """Each thing's name and value, and the act that opens its menu. A menu gives an Answer."""
    layout = columns_of(scenario.task, scenario.experiment.inputs)
    sheet, guide = now.sheet, scenario.source.guide
    if sheet:
        lacking = absent(now.places, layout, generate=False)
        shown = [
            c for c in layout if c.required or (c.about and not c.asked) or c.name in guide.columns
        ]
        for wanted in sorted(shown, key=lambda c: (not c.required, c.name not in now.places)):
            place = now.places.get(wanted.name)
            value = sheet.name_of(place) if place is not None else "?" if wanted in lacking else "–"
            yield wanted.name, value, partial(_columns, sheet, wanted)
        codes = listed(f"{name} {code}" for name, own in guide.missing.items() for code in own)
        yield "a miss", codes or "empty, or −1", partial(_misses, now, layout)
    if "restart" in scenario.task.settings:
        restart = scenario.experiment.settings["restart"]
        yield "restarts", _RESTARTS.get(restart, "–"), _restarts
    yield "task", scenario.task.name, _tasks


def _offer(label: str, *options: questions.Option, aside: str = "") -> MenuOption:
    def give() -> Answer:
        return answer(label, *options)

    return MenuOption(label, give, aside, name=label)


def _columns(sheet: Sheet, wanted: Column) -> Menu:
    likely = [place for _, place in ranked(sheet, wanted)]
    options = []
    for place in (*likely, *(n for n in range(len(sheet.headings)) if n not in likely)):
        cells, heading = sheet.columns[place], sheet.name_of(place)
        sample = ", ".join(cells.text(row)[:12] for row in range(min(6, len(cells))))
        options.append(_offer(heading, column(wanted.name, heading), aside=sample))
    options.append(_offer("The file has no such column", column(wanted.name, NONE)))
    heading = f"Which column is {wanted.name}?" + f" ({wanted.about})" * bool(wanted.about)
    return Finder(heading, partial(matching, options), "a heading")


def _misses(now: ImportAttempt, layout: list[Column]) -> Menu:
    """The rarest values of the choices and the reward, and the reward's ends."""
    options = []
    for name in (c.name for c in layout if c.required and not c.given and c.name in now.places):
        assert now.sheet
        cells = now.sheet.columns[now.places[name]]
        label, labels = cells.take(~cells.empty()).labelled(str)
        counts = np.bincount(label, minlength=len(labels))
        numbers = cells.take(~cells.empty()).numbers()
        ends = label[[numbers.argmin(), numbers.argmax()]].tolist() if len(label) else []
        for place in list(dict.fromkeys([*ends, *np.argsort(counts).tolist()]))[:MOST_CODES]:
            if counts[place]:
                code = questions.Option("missing", labels[place], name)
                aside = counted(int(counts[place]), "row")
                options.append(_offer(f"{name} is {labels[place]}", code, aside=aside))
    return Finder(
        "Which code marks a missed trial?", partial(matching, options), "a column or code"
    )


def _restarts() -> Menu:
    options = [
        _offer(words.capitalize(), questions.Option("set", value, "restart"))
        for value, words in _RESTARTS.items()
    ]
    return Menu("When does a person's learning start afresh?", options)


def _tasks() -> Menu:
    options = [
        _offer(task.title.capitalize(), questions.Option("scenario", name), aside=name)
        for name, task in TASKS.items()
        if task.layout
    ]
    return Menu("Which task are these trials from?", options)
