"""Keys that move sliders, the cursor, or the view."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, TypeVar

from textual.timer import Timer

from reward_lab.engine.errors import InputError
from reward_lab.engine.parameters import Values, checked_number, find, typed_number
from reward_lab.engine.settings import SEEDS
from reward_lab.scenarios.scenario import pages_of
from reward_lab.tui.pages import fit, sweep
from reward_lab.tui.views.view import FEWEST_ON_SHOW
from reward_lab.tui.widgets.dialogs import Menu, Option, Prompt

if TYPE_CHECKING:
    from reward_lab.tui.screens.lab import LabScreen

Item = TypeVar("Item")

PLAY_INTERVAL, GLIDE_INTERVAL, GLIDE_FRAMES = 0.25, 0.06, 10
SCROLL_LINES = 8


@dataclass
class Motion:
    """Something that moves by itself: playing trials, or sliders gliding to a fit."""

    timer: Timer
    destination: Values | None = None  # of a glide


def stop(lab: "LabScreen") -> None:
    if lab.motion:
        lab.motion.timer.stop()
    lab.motion = None


def finish_glide(lab: "LabScreen") -> None:
    if lab.motion and (destination := lab.motion.destination) is not None:
        stop(lab)
        lab.change(lab.scenario.with_values(destination))


def _after(items: Sequence[Item], current: Item, by: int = 1) -> Item:
    return items[(items.index(current) + by) % len(items) if current in items else 0]


def look_at(lab: "LabScreen", **changes: object) -> None:
    lab.change(lab.scenario.with_view(**changes))


def pick(lab: "LabScreen", by: int) -> None:
    look_at(lab, slider=_after(lab.bench.sliders, lab.bench.slider, by).name)


def adjust(lab: "LabScreen", steps: int) -> None:
    bench, parameter = lab.bench, lab.bench.slider
    value = parameter.stepped(bench.values[parameter.name], steps, bench.reach(parameter))
    lab.change(lab.scenario.with_values({parameter.name: value}))


def drag(lab: "LabScreen", name: str, share: float | None) -> None:
    look_at(lab, slider=name)
    if share is not None:
        parameter = find(lab.bench.model.parameters, name)
        low, high = lab.bench.reach(parameter)
        value = parameter.stepped(low, round(share * (high - low) / parameter.step), (low, high))
        lab.change(lab.scenario.with_values({name: value}))


def type_value(lab: "LabScreen") -> None:
    parameter = lab.bench.slider

    def accept(text: str) -> None:
        lab.change(lab.scenario.with_values({parameter.name: typed_number(text)}))

    current = f"{lab.bench.values[parameter.name]:.15g}"
    lab.dialog = Prompt(parameter.name, f"{parameter.symbol}: {parameter.help}", accept, current)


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


def play(lab: "LabScreen") -> None:
    def at_end() -> bool:
        return lab.bench.cursor == len(lab.bench.trials.rows) - 1

    def tick() -> None:
        if lab.scenario.view.page != "trials" or lab.dialog or at_end():
            stop(lab)
        else:
            step(lab, 1)

    if lab.motion:
        stop(lab)
        return
    look_at(lab, page="trials")
    step(lab, -(10**9) if at_end() else 1)
    lab.motion = Motion(lab.set_interval(PLAY_INTERVAL, tick))


def zoom(lab: "LabScreen", by: int) -> None:
    closest = (len(lab.bench.trials.rows) // (FEWEST_ON_SHOW + 1)).bit_length()
    look_at(
        lab, page="trials", zoom=min(max(min(lab.scenario.view.zoom, closest) + by, 0), closest)
    )


def turn_to(lab: "LabScreen", number: int) -> None:
    pages = pages_of(lab.bench.model)
    if number <= len(pages):
        look_at(lab, page=pages[number - 1])


def turn(lab: "LabScreen", by: int) -> None:
    look_at(lab, page=_after(pages_of(lab.bench.model), lab.scenario.view.page, by))


def pin(lab: "LabScreen") -> None:
    is_pinned = lab.scenario.view.pinned is not None
    look_at(lab, pinned=None if is_pinned else lab.bench.values)
    lab.say(
        "Unpinned."
        if is_pinned
        else "Pinned. Move a slider to compare, on the same draws. p unpins."
    )


def hide(lab: "LabScreen") -> None:
    learner, hidden = lab.bench.slider.group, lab.scenario.view.hidden
    if not learner:
        raise InputError("This model has one learner, so there is none to hide.")
    look_at(lab, hidden=tuple(g for g in lab.bench.model.groups if (g in hidden) != (g == learner)))


def reseed(lab: "LabScreen") -> None:
    setup = lab.bench.setup
    lab.change(replace(lab.scenario, setup=setup.with_seed((setup.seed + 1) % (SEEDS[1] + 1))))
    lab.say(f"New random draws: seed {lab.bench.setup.seed}.")


def reset(lab: "LabScreen") -> None:
    stop(lab)
    source = lab.scenario.source if lab.scenario.source.files else lab.opened.source
    view = (
        lab.opened.view if lab.guide else replace(lab.scenario.view, hidden=lab.opened.view.hidden)
    )
    lab.change(replace(lab.opened, source=source, view=view))
    lab.say("Reset.")


def choose_preset(lab: "LabScreen") -> None:
    def option(name: str) -> Option:
        values = lab.scenario.presets[name]
        setup = replace(lab.bench.setup, values={**lab.opened.setup.values, **values})
        about = ", ".join(f"{key} = {value:g}" for key, value in values.items())
        return Option(name, lambda: lab.change(replace(lab.scenario, setup=setup)), about=about)

    if not lab.scenario.presets:
        raise InputError("This scenario has no presets.")
    lab.dialog = Menu("Presets", [option(name) for name in lab.scenario.presets])


def _people(lab: "LabScreen") -> tuple[Sequence[str], str]:
    if not (lab.scenario.source.files and lab.bench.data and lab.bench.person):
        raise InputError("No people are loaded. Start with --data FILE.")
    return lab.bench.data.people, lab.bench.person.people[0]


def switch_person(lab: "LabScreen", by: int) -> None:
    lab.change(lab.scenario.with_source(participant=_after(*_people(lab), by)))


def choose_person(lab: "LabScreen") -> None:
    people, current = _people(lab)

    def option(name: str) -> Option:
        return Option(name, lambda: lab.change(lab.scenario.with_source(participant=name)))

    lab.dialog = Menu("Participants", list(map(option, people)), people.index(current))


def second_parameter(lab: "LabScreen") -> None:
    bench, view = lab.bench, lab.scenario.view
    others = [p.name for p in bench.model.parameters if p is not bench.slider]
    if view.page == "landscape":
        look_at(lab, against=_after(others, fit.landscape_pair(bench)[1].name))
    else:
        look_at(lab, page="sweep", against=_after(["", *others], view.against))


def measure_or_variant(lab: "LabScreen") -> None:
    bench, page = lab.bench, lab.scenario.view.page
    if page == "fit":
        names = [variant.name for variant in bench.model.fittable().variants]
        look_at(lab, variant=_after(names, lab.scenario.view.variant or names[0]))
    elif page == "sweep" and len(sweep.outcomes(bench)) > 1:
        look_at(lab, outcome=_after(sweep.outcomes(bench), sweep.outcome(bench)))


def fit_person(lab: "LabScreen") -> None:
    lab.bench.model.fittable()
    if lab.bench.person is None:
        lab.change(lab.scenario.with_source(simulated=lab.bench.values))
    if lab.scenario.view.page != "landscape":
        look_at(lab, page="fit")
    lab.wants_fit = True


def follow_fit(lab: "LabScreen") -> None:
    """Once the fit that was asked for arrives, glide the sliders to it."""
    if not (lab.wants_fit and lab.bench.person and (portrait := fit.portrait(lab.bench).result)):
        return
    lab.wants_fit, start = False, lab.bench.values
    frames_left = iter(range(GLIDE_FRAMES - 1, 0, -1))
    moved = [p for p in lab.bench.model.parameters if p.fitted and p.name in portrait.fit.values]
    ends = {p.name: round(portrait.fit.values[p.name], 6) for p in moved}

    def tick() -> None:
        if left := next(frames_left, 0) / GLIDE_FRAMES:
            on_way = {n: end + left * (start[n] - end) for n, end in ends.items()}
            lab.change(
                lab.scenario.with_values(
                    {p.name: round(on_way[p.name], 0 if p.integer else 3) for p in moved}
                )
            )
        else:
            finish_glide(lab)
            lab.say(
                ""
                if lab.guide
                else "The sliders are at the best fit. Page 2 compares it with the choices."
            )

    stop(lab)
    lab.motion = Motion(lab.set_interval(GLIDE_INTERVAL, tick), ends)
