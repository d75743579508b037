"""A page as a lesson's step shows it."""

from dataclasses import replace
from functools import partial

from reward_lab.charts.chart import Chart
from reward_lab.charts.picture import Leaf, Picture, leaves, mapped
from reward_lab.charts.text import line
from reward_lab.tui.app.jobs import Jobs
from reward_lab.tui.app.pages.page import Page, Size
from reward_lab.tui.app.state.state import Framing, State
from reward_lab.tui.course.lessons.marking import Veil, annotated
from reward_lab.tui.course.lessons.proving import placed
from reward_lab.tui.course.lessons.study_picture import study_picture


def undressed(page: Page, state: State, jobs: Jobs, size: Size) -> Picture:
    study = state.framing and state.framing.study
    return study_picture(study, state, jobs, size[0]) if study else page.draw(state, jobs, size)


def dressed(page: Page, state: State, jobs: Jobs, size: Size) -> Picture:
    picture = undressed(page, state, jobs, size)
    if (framing := state.framing) is None:
        return picture
    if first := next((leaf for leaf in leaves(picture) if isinstance(leaf, Chart)), None):
        picture = mapped(picture, partial(_narrowed, first, framing, state.view.page))
    if isinstance(picture, list) and state.view.page == "trials":  # a map, nearer to the words
        picture = [line()] * ((size[1] - len(picture)) // 2) + picture
    marks = framing.marks
    if any(mark.x or mark.heights or "{" in mark.label for mark in marks):
        lane = f"marks {hash(marks)}"  # so that no other step's stand in
        marks = jobs.ask(lane, placed, marks, state.scenario, framing.study).latest or ()
    return annotated(picture, marks, Veil(framing.veiled, framing.veiled_from, framing.without))


def _narrowed(first: Chart, framing: Framing, page: str, leaf: Leaf) -> Picture:
    if leaf is first and framing.heights:
        return replace(first, y=first.y._replace(limits=(framing.heights[0], framing.heights[1])))
    # A large terminal adds charts that the lesson's author never saw, and that could tell.
    is_extra = isinstance(leaf, Chart) and leaf is not first and leaf.key not in ("update", "now")
    is_guarded = framing.veiled - {"sliders"} or "cursor" in framing.without
    return [] if page == "trials" and is_extra and is_guarded else leaf
