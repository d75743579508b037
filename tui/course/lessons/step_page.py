"""The page that a lesson's step shows, composed from the lab's own pictures.

The lab knows nothing of this. A step takes the plainest form of one of the lab's pages, or a
simulated study. It lays its marks over that, and hides the answer until a prediction is made.
"""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from reward_lab.charts.chart import Chart
from reward_lab.charts.picture import Leaf, Picture, Stack, leaves, mapped
from reward_lab.charts.text import Lines, dim, line
from reward_lab.charts.views.scene import ArithmeticLine, Scene
from reward_lab.charts.views.stages import Stage, stages_of
from reward_lab.scenarios.lessons.lesson import LessonMark, LessonStep
from reward_lab.tui.app import tracing
from reward_lab.tui.app.drawing.arithmetic import Arithmetic
from reward_lab.tui.app.jobs import Results, Work
from reward_lab.tui.app.pages import behaviour, trials
from reward_lab.tui.app.pages.page import Page, Size, page_named
from reward_lab.tui.app.state.state import LabelledPin, State
from reward_lab.tui.course.lessons.composing import bar_lines, in_panels, restyled
from reward_lab.tui.course.lessons.marking import LEARNERS, Concealment, annotated
from reward_lab.tui.course.lessons.proving import placed
from reward_lab.tui.course.lessons.study_picture import study_picture, study_work

# A question may hide these whole parts of the screen, as well as things in them by their keys.
CHART, SLIDERS, ARITHMETIC = WHOLE_PARTS = ("chart", "sliders", "arithmetic")
# The other pages print their results as well as drawing them, so hiding curves is not enough.
PAGES_THAT_ONLY_DRAW = ("trials", "behaviour", "sweep")
CHARTS_OF_ONE_TRIAL = ("update", "now")


def narrowed_to(step: LessonStep, state: State) -> State:
    """Return the state with only the step's sliders, and with the runs that it compares."""
    pins = tuple(LabelledPin(label, experiment) for label, experiment in step.beside)
    return replace(state, only_sliders=step.sliders or (), fixed_pins=pins, offers_time_steps=False)


def line_names(scene: Scene) -> list[str]:
    """Return the names by which a lesson can point at the lines of a trial's arithmetic."""
    return [_line_name(worked) for worked in _worked_lines(scene)]


def _worked_lines(scene: Scene) -> list[ArithmeticLine]:
    return [worked for stage in stages_of(scene, whole=True) for worked in stage.lines]


def _line_name(worked: ArithmeticLine) -> str:
    return worked.step.name or worked.step.kind


@dataclass(frozen=True)
class StepPage:
    """How a step is drawn, before or after its question has been answered."""

    step: LessonStep
    is_asking: bool

    def page(self) -> Page:
        """Return it in the form that the lab's frame takes."""
        return Page(self.draw, work=self.work, detail=self.detail, click=self.click)

    @property
    def hidden(self) -> frozenset[str]:
        """Whole parts of the screen, and the keys of things in them, that are not shown yet."""
        step = self.step
        hidden = {SLIDERS} if step.sliders == () else set[str]()
        if step.question and self.is_asking:
            if step.question.hide is not None:
                hidden.update(step.question.hide)
            elif step.scenario.view.page in PAGES_THAT_ONLY_DRAW:
                hidden.update((SLIDERS, ARITHMETIC, LEARNERS))
            else:
                hidden.update((SLIDERS, ARITHMETIC, CHART))
        return frozenset(hidden)

    @property
    def marks(self) -> tuple[LessonMark, ...]:
        """A question's own marks would give its answer away, so they come once it is answered."""
        if self.step.question and not self.is_asking:
            return self.step.question.marks + self.step.marks
        return self.step.marks

    @property
    def _hides_an_answer(self) -> bool:
        return bool(self.hidden - {SLIDERS})

    # The lab's picture, in its plainest form.

    def plain_picture(self, state: State, results: Results, size: Size) -> Picture:
        """Return the picture with nothing marked and nothing hidden."""
        page = state.view.page
        if self.step.study:
            return study_picture(self.step, state, results, size[0], self.hidden)
        if page == "trials":
            get_scene = trials.lit_scene if self._has_labs_arithmetic else tracing.scene
            if scene := get_scene(state, results):
                scene = replace(scene, omitted=self.step.without)
            return trials.picture(state, scene, size, partial(in_panels, self.step.panels))
        if page == "behaviour":
            return behaviour.picture(state, results, size, state.view.chart)
        # These two load all of fitting, which the first screen of a lesson must not wait for.
        if page == "fit":
            from reward_lab.tui.app.pages import fit

            return fit.draw(state, results, size, estimates_only=True)
        if page == "recover":
            from reward_lab.tui.app.pages import recover

            return recover.draw(state, results, size, compare_variants=False)
        return page_named(page).draw(state, results, size)

    def work(self, state: State, results: Results, size: Size) -> list[Work[Any]]:
        page = state.view.page
        wanted = tracing.work(state, results) if page == "trials" else []
        if CHART in self.hidden:
            return wanted
        if self.step.study:
            wanted += study_work(self.step, state, results)
        elif page == "behaviour":
            wanted += behaviour.behaviour_work(state, results)
        elif page != "trials":
            wanted += page_named(page).work(state, results, size)
        if placing := self._placing_marks(state):
            wanted.append(placing)
        return wanted

    # What the step lays over it.

    def draw(self, state: State, results: Results, size: Size) -> Picture:
        width, height = size
        if CHART in self.hidden:
            words = "Predict first. Then the chart appears.".center(width)
            return [*_blank_lines(height // 2), line(dim(words))]
        bar_rows = sum(mark.kind == "bar" for mark in self.marks)
        height -= bar_rows
        picture = restyled(self.plain_picture(state, results, (width, height)), self.step)
        is_trials = state.view.page == "trials"
        if first := next((leaf for leaf in leaves(picture) if isinstance(leaf, Chart)), None):
            picture = mapped(picture, partial(self._adapted, first, is_trials))
        if is_trials and isinstance(picture, list):  # a map alone goes nearer to the words
            picture = _blank_lines((height - len(picture)) // 2) + picture
        marks = self.marks
        if placing := self._placing_marks(state):
            marks = results.of(placing).latest or ()
        question = self.step.question
        hidden_from = question.hide_from if question and self.is_asking else None
        concealment = Concealment(self.hidden, hidden_from, self.step.without)
        picture = annotated(picture, marks, concealment)
        if not bar_rows:
            return picture
        bars = bar_lines([mark for mark in marks if mark.kind == "bar"], concealment, width)
        return Stack([picture, bars or _blank_lines(bar_rows)])

    def _adapted(self, first: Chart, is_trials: bool, leaf: Leaf) -> Picture:
        """Give the first chart the step's y axis, and drop others that could tell too much.

        A chart's panels share its key, and count as the same chart.
        """
        if isinstance(leaf, Chart) and (leaf is first or (first.key and leaf.key == first.key)):
            if not self.step.heights:
                return leaf
            low, high = self.step.heights
            return replace(leaf, y=leaf.y._replace(limits=(low, high)))
        # A large terminal adds charts that the lesson's author never saw.
        is_extra = is_trials and isinstance(leaf, Chart) and leaf.key not in CHARTS_OF_ONE_TRIAL
        if is_extra and (self._hides_an_answer or "cursor" in self.step.without):
            return []
        return leaf

    def _placing_marks(self, state: State) -> Work[tuple[LessonMark, ...]] | None:
        """Return the work of turning the marks' expressions into numbers, if they have any."""
        marks = self.marks
        if not any(mark.x or mark.heights or "{" in mark.label for mark in marks):
            return None
        lane = f"marks {hash(marks)}"  # so that no other step's marks stand in for these
        return Work(lane, placed, marks, state.scenario, self.step.study)

    def click(self, state: State, results: Results, size: Size, cell: tuple[int, int]) -> State:
        if state.view.page == "trials":
            return trials.go_to_clicked_trial(state, self.draw(state, results, size), size, cell)
        return page_named(state.view.page).click(state, results, size, cell)

    # The arithmetic.

    @property
    def _marked_lines(self) -> list[str]:
        return [mark.of for mark in self.marks if mark.kind == "line"]

    @property
    def _has_labs_arithmetic(self) -> bool:
        """Whether the arithmetic is as the lab has it, so that it lights up the map."""
        is_changed = self.step.lines or self._marked_lines or self._hides_an_answer
        return self.step.arithmetic and not is_changed

    def detail(self, state: State, results: Results, most: Size) -> Lines:
        """Return the arithmetic. On the Effects page, that is an effect's two predictions."""
        if state.view.page != "effects":
            return self.arithmetic(state, results, most)
        is_shown = self.step.arithmetic and not self._hides_an_answer
        return page_named("effects").detail(state, results, most) if is_shown else []

    def arithmetic(self, state: State, results: Results, most: Size) -> Lines:
        """Return the step's lines of the arithmetic, with some marked and any answer held back."""
        if state.view.page != "trials" or not self.step.arithmetic or ARITHMETIC in self.hidden:
            return []
        scene = tracing.scene(state, results)
        if scene is None:
            return []
        lines = _worked_lines(scene)
        if self._has_labs_arithmetic and len(lines) > trials.FEW_LINES:
            return trials.arithmetic_lines(state, results, most)
        # The task's own lines would crowd out the chart, so a step must ask for them.
        named = {*self.step.lines, *self._marked_lines, *self.hidden}
        lines = [
            worked
            for worked in _without_answers(lines, self.hidden)
            if not worked.is_of_task or _line_name(worked) in named
        ]
        if self.step.lines:
            lines = [worked for worked in lines if _line_name(worked) in self.step.lines]
        arithmetic = Arithmetic(state.task_view, scene, most[0] - 1, marked=self._marked_lines)
        return arithmetic.few([Stage("", lines)], None, rows=0)


def _without_answers(lines: list[ArithmeticLine], hidden: frozenset[str]) -> list[ArithmeticLine]:
    """Put a ? in the hidden lines, and in later lines whose numbers would give those away."""
    held_back: set[str] = set()
    shown = []
    for worked in lines:
        name, step = _line_name(worked), worked.step._replace(comment="")
        if name in hidden or name in held_back or step.reads & held_back:
            held_back.add(name)
            step = step._replace(filled="", cells=(), because="", result="?")
        shown.append(worked._replace(step=step))
    return shown


def _blank_lines(count: int) -> Lines:
    return [line() for _ in range(count)]
