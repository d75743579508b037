"""A page as a lesson's step shows it."""

from reward_lab.charts.picture import Picture
from reward_lab.scenarios.lessons.proving import placed
from reward_lab.tui.course.marking import Veil, annotated
from reward_lab.tui.jobs import Jobs
from reward_lab.tui.state.state import State


def dressed(picture: Picture, state: State, jobs: Jobs) -> Picture:
    if (framing := state.framing) is None:
        return picture
    marks = framing.marks
    if any(mark.x or mark.heights or "{" in mark.label for mark in marks):
        lane = f"marks {hash(marks)}"  # so that no other step's stand in
        marks = jobs.ask(lane, placed, marks, state.scenario).latest or ()
    return annotated(picture, marks, Veil(framing.veiled, framing.veiled_from, framing.without))
