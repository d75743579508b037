"""A page as a lesson's step shows it."""

from reward_lab.charts.picture import Picture
from reward_lab.scenarios.lessons.proving import placed
from reward_lab.tui.course.marking import Veil, annotated
from reward_lab.tui.course.study_picture import study_picture
from reward_lab.tui.jobs import Jobs
from reward_lab.tui.pages.page import Page, Size
from reward_lab.tui.state.state import State


def dressed(page: Page, state: State, jobs: Jobs, size: Size) -> Picture:
    if (framing := state.framing) is None:
        return page.draw(state, jobs, size)
    study = framing.study
    picture = study_picture(study, state, jobs, size[0]) if study else page.draw(state, jobs, size)
    marks = framing.marks
    if any(mark.x or mark.heights or "{" in mark.label for mark in marks):
        lane = f"marks {hash(marks)}"  # so that no other step's stand in
        marks = jobs.ask(lane, placed, marks, state.scenario, study).latest or ()
    return annotated(picture, marks, Veil(framing.veiled, framing.veiled_from, framing.without))
