"""A page as a lesson's step shows it."""

from dataclasses import replace

from reward_lab.charts.chart import Chart
from reward_lab.charts.picture import Picture, leaves, mapped
from reward_lab.charts.text import line
from reward_lab.scenarios.lessons.proving import placed
from reward_lab.tui.course.marking import Veil, annotated
from reward_lab.tui.course.study_picture import study_picture
from reward_lab.tui.jobs import Jobs
from reward_lab.tui.pages.page import Page, Size
from reward_lab.tui.state.state import State


def undressed(page: Page, state: State, jobs: Jobs, size: Size) -> Picture:
    study = state.framing and state.framing.study
    return study_picture(study, state, jobs, size[0]) if study else page.draw(state, jobs, size)


def dressed(page: Page, state: State, jobs: Jobs, size: Size) -> Picture:
    picture = undressed(page, state, jobs, size)
    if (framing := state.framing) is None:
        return picture
    if framing.heights:
        first = next((leaf for leaf in leaves(picture) if isinstance(leaf, Chart)), None)
        y = first and first.y._replace(limits=(framing.heights[0], framing.heights[1]))
        picture = mapped(
            picture, lambda leaf: replace(first, y=y) if first and y and leaf is first else leaf
        )
    if isinstance(picture, list) and state.view.page == "trials":  # a map, nearer to the words
        picture = [line()] * ((size[1] - len(picture)) // 2) + picture
    marks = framing.marks
    if any(mark.x or mark.heights or "{" in mark.label for mark in marks):
        lane = f"marks {hash(marks)}"  # so that no other step's stand in
        marks = jobs.ask(lane, placed, marks, state.scenario, framing.study).latest or ()
    return annotated(picture, marks, Veil(framing.veiled, framing.veiled_from, framing.without))
