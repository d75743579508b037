"""Keys that move through trials, pages and people."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, TypeVar

from reward_lab.engine.errors import InputError
from reward_lab.engine.parameters import checked_number, typed_number
from reward_lab.scenarios.view import pages_of
from reward_lab.tui.pages import fit, sweep
from reward_lab.tui.views.view import FEWEST_ON_SHOW
from reward_lab.tui.widgets.dialogs import Menu, Option, Prompt

if TYPE_CHECKING:
    from reward_lab.tui.screens.lab import LabScreen

Item = TypeVar("Item")

SCROLL_LINES = 8


def after(items: Sequence[Item], current: Item, by: int = 1) -> Item:
    return items[(items.index(current) + by) % len(items) if current in items else 0]


def look_at(lab: "LabScreen", **changes: object) -> None:
    lab.change(lab.scenario.with_view(**changes))


def step(lab: "LabScreen", by: int) -> None:
    """Through the trials, or through a page too long to show."""
    if lab.scenario.view.page != "trials" and lab.overflows:
        lab.scrolled = max(lab.scrolled + by * SCROLL_LINES, 0)
    else:
        numbers, lab.stages_shown = lab.bench.trials.rows["trial"], None
        index = min(max(lab.bench.cursor + by, 0), len(numbers) - 1)
        look_at(lab, page="trials", trial=int(numbers[index]))


def wheel(lab: "LabScreen", by: int) -> None:
    if lab.overflows or lab.scenario.view.page == "trials":
        step(lab, by)


def step_stage(lab: "LabScreen", by: int) -> None:
    """Reveal the trial's arithmetic one stage at a time, and then go on to the next trial."""
    look_at(lab, page="trials")
    total = len(lab.bench.stages())
    shown = (total if lab.stages_shown is None else lab.stages_shown) + by
    if lab.stages_shown is None and by > 0:
        lab.stages_shown = 1
    elif 1 <= shown <= total:
        lab.stages_shown = shown
    else:
        step(lab, by)
        lab.stages_shown = 1 if by > 0 else None


def go_to_trial(lab: "LabScreen") -> None:
    first, last = lab.bench.trials.rows["trial"][[0, -1]].tolist()

    def accept(text: str) -> None:
        trial = checked_number(typed_number(text), (first, last), integer=True)
        look_at(lab, page="trials", trial=int(trial))

    lab.dialog = Prompt("Go to a trial", f"From {first} to {last}:", accept)


def zoom(lab: "LabScreen", by: int) -> None:
    closest = (len(lab.bench.trials.rows) // (FEWEST_ON_SHOW + 1)).bit_length()
    look_at(
        lab, page="trials", zoom=min(max(min(lab.scenario.view.zoom, closest) + by, 0), closest)
    )


def turn_to(lab: "LabScreen", number: int) -> None:
    pages = pages_of(lab.bench.task)
    if number <= len(pages):
        look_at(lab, page=pages[number - 1])


def turn(lab: "LabScreen", by: int) -> None:
    look_at(lab, page=after(pages_of(lab.bench.task), lab.scenario.view.page, by))


def _people(lab: "LabScreen") -> tuple[Sequence[str], str]:
    if not (lab.scenario.source.files and lab.bench.data and lab.bench.person):
        raise InputError("No people are loaded. Start with --data FILE.")
    return lab.bench.data.people, lab.bench.person.people[0]


def switch_person(lab: "LabScreen", by: int) -> None:
    lab.change(lab.scenario.with_source(participant=after(*_people(lab), by)))


def choose_person(lab: "LabScreen") -> None:
    people, current = _people(lab)

    def option(name: str) -> Option:
        return Option(name, lambda: lab.change(lab.scenario.with_source(participant=name)))

    lab.dialog = Menu("Participants", list(map(option, people)), people.index(current))


def second_parameter(lab: "LabScreen") -> None:
    bench, view = lab.bench, lab.scenario.view
    others = [p.name for p in bench.experiment.parameters if p is not bench.slider]
    if view.page == "landscape":
        look_at(lab, against=after(others, fit.landscape_pair(bench)[1].name))
    else:
        look_at(lab, page="sweep", against=after(["", *others], view.against))


def measure_or_variant(lab: "LabScreen") -> None:
    bench, page = lab.bench, lab.scenario.view.page
    if page == "fit":
        names = [variant.name for variant in bench.experiment.learner.variants]
        look_at(lab, variant=after(names, lab.scenario.view.variant or names[0]))
    elif page == "sweep" and len(sweep.outcomes(bench)) > 1:
        look_at(lab, outcome=after(sweep.outcomes(bench), sweep.outcome(bench)))
