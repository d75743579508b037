"""What moves by itself: playing through trials, and sliders gliding to a fit."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from textual.timer import Timer

from reward_lab.engine.parameters import Values
from reward_lab.tui.pages import fit
from reward_lab.tui.screens.moving import look_at, step

if TYPE_CHECKING:
    from reward_lab.tui.screens.lab import LabScreen


PLAY_INTERVAL, GLIDE_INTERVAL, GLIDE_FRAMES = 0.25, 0.06, 10


@dataclass
class Motion:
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


def fit_person(lab: "LabScreen") -> None:
    lab.bench.task.require_choices()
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
    moved = [
        p for p in lab.bench.experiment.parameters if p.fitted and p.name in portrait.fit.values
    ]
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
