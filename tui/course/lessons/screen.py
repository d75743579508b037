"""A lesson on the lab's screen."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import ClassVar

from textual import events
from textual.binding import Binding, BindingType

from reward_lab.charts.text import Line, Lines, Span, bold, line
from reward_lab.scenarios.lessons.glossary import terms_in
from reward_lab.scenarios.lessons.lesson import Step
from reward_lab.tui.app.drawing.text import indented, wrapped
from reward_lab.tui.app.jobs import Job
from reward_lab.tui.app.screens.base import BaseScreen
from reward_lab.tui.app.screens.lab import COLUMN_WIDTH, LabScreen
from reward_lab.tui.app.state.editing import open_editor, to_sliders
from reward_lab.tui.app.state.state import State
from reward_lab.tui.app.widgets.dialogs import Menu, MenuOption, TextDialog
from reward_lab.tui.course.lessons import answering, panel
from reward_lab.tui.course.lessons.progress import Attempt, Journal
from reward_lab.tui.course.lessons.proving import GoalProgress, filled, progress_to_goal, solved
from reward_lab.tui.course.lessons.session import LessonSession

KEYS = (
    ("Enter c", "continue. Before a question is answered or a goal is met, c skips it"),
    ("x", "go back a step"),
    ("j", "a goal's hint, then its solution; or a question's answer. Those count as skipping"),
    ("✓ ~ –", "in the row of steps: right at the first try, right at a later one, and skipped"),
    ("r", "put the step back as it was"),
    ("l", "leave to explore freely, or go to the list of lessons"),
)
# While a prediction is awaited, other keys would give the answer away or change the question.
_WHILE_ASKING = ("quit", "help", "commands", "picture", "go_on", "go_back", "hint", "leave")
_SLIDING = ("left", "right", "up", "down", "<", ">", "enter")
_LEAVING = ("o", "L")  # another task or learner would make nonsense of the words


class LessonScreen(LabScreen):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("c", "go_on", "continue"),
        Binding("x", "go_back", "back"),
        Binding("j", "hint", "hint"),
        Binding("l", "leave", "leave"),
        Binding("r", "restart", "reset"),
    ]

    def __init__(
        self, guide: LessonSession, home: Callable[[Journal, State, LessonSession], BaseScreen]
    ) -> None:
        self._home_screen = home
        self.guide, scenario = guide, guide.step.scenario
        self._held: list[str] = []  # keys that came before the numbers that they need
        self._words: Job[Step] | None = None
        super().__init__(self._framed(State.of(scenario, scenario.read_data())))

    def _framed(self, state: State) -> State:
        state = replace(state, framing=self.guide.framing())
        return to_sliders(open_editor(state)) if self.guide.step.editor else state

    # What is worked out elsewhere.

    def _filled(self) -> Job[Step]:
        """Kept here once done, as typing a rule makes the app forget its other results."""
        if not (
            self._words and self._words.result and self._words.request[1][0] is self.guide.step
        ):
            self._words = self.shell.jobs.ask("lesson", filled, self.guide.step)
        return self._words

    def _check(self) -> Job[GoalProgress] | None:
        guide, scenario = self.guide, self.state.scenario
        lane = f"goal {guide.index}"  # so that no other goal's result lingers
        ask = self.shell.jobs.ask
        return ask(lane, progress_to_goal, guide.step, scenario) if guide.step.goal else None

    @property
    def _is_ready(self) -> bool:
        check = self._check()
        return self._filled().done and (check is None or check.done)

    def _note_goal(self) -> None:
        guide, check, step = self.guide, self._check(), self._filled().result
        if check and check.result and check.result.reached and guide.is_open and step and step.goal:
            guide.reach_goal(step.goal.ask, self.state.experiment)

    def hear_news(self) -> None:
        self._note_goal()
        if self._is_ready:
            held, self._held = self._held, []
            for key in held:
                self.shell.press(key)
        super().hear_news()

    # Drawing.

    def panel(self, width: int) -> Lines:
        job, check = self._filled(), self._check()
        if job.result is None:
            body = wrapped(job.error or "Working out the numbers…", width - 2, "dim")
        else:
            progress = GoalProgress(False, check.error if check else "")
            progress = check.latest or progress if check else progress
            roomy = width == COLUMN_WIDTH
            body = panel.words(job.result, self.guide.effort, progress, min(width - 2, 100), roomy)
        if self.state.typing and not self.guide.is_open:
            body = [*filter(None, body), line(bold("To continue, press Tab and then Enter."))]
        return [panel.rule(self.guide, width), *indented(body)]

    def hints(self) -> Line:
        sliders = 0 if self.state.veils("sliders") else len(self.state.focusable)
        return panel.hints(self.guide, sliders)

    def help_text(self) -> tuple[Sequence[str], Iterable[tuple[str, str]]]:
        return (), (*KEYS, *super().help_text()[1])

    def action_help(self) -> None:
        state, (drawn, strip, column) = self.state, self._frame()
        rows = *strip, *column, *drawn.detail, *drawn.body, *drawn.side
        seen = "\n".join("".join(span.text for span in spans) for spans in rows)
        if state.view.page in ("trials", "sweep") and "cursor" not in self.guide.step.without:
            seen += " cursor"
        terms = terms_in(seen, self.guide.lesson.terms)
        for parameter in state.experiment.parameters:
            if parameter.help and not state.veils("sliders") and parameter in state.focusable:
                terms.setdefault(parameter.symbol, parameter.help)

        def text(width: int) -> Lines:
            lines: Lines = []
            margin = min(max(map(len, terms), default=0), 20)
            for term, meaning in terms.items():
                lines += wrapped(meaning, width, lead=Span(f"{term:<{margin}}  ", "warn bold"))
            lines += [*[line()] * bool(lines), line(bold("Keys"))]
            for shown, meaning in self.help_text()[1]:
                lines += wrapped(meaning, width, lead=Span(f"{shown:<9}", "accent bold"))
            return lines

        self.open(TextDialog("The terms on this screen", text))

    def commands(self) -> dict[str, str]:
        return {"This step": self.guide.command()} | super().commands()

    # Keys.

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        key = parameters[0] if action == "act" else None
        if (
            key in _LEAVING
            or action == "restore"
            or (self.state.veils("sliders") and key in _SLIDING)
        ):
            return False
        is_free = not self.guide.is_asking or action in _WHILE_ASKING or key == "v"
        return is_free and super().check_action(action, parameters)

    def on_key(self, event: events.Key) -> None:
        if self.is_too_small or self.state.typing:
            return
        guide = self.guide
        key = event.character if event.is_printable and event.key != "space" else event.key
        question = guide.step.question
        is_judged = answering.takes(question, key or "") if question else key in ("enter", "c")
        if key != "q" and (self._held or (guide.is_open and is_judged and not self._is_ready)):
            self._held.append(key or "")
        elif not self._take_key(key or ""):
            return
        event.stop()
        event.prevent_default()

    def _take_key(self, key: str) -> bool:
        guide, step = self.guide, self._filled().result
        self._note_goal()
        if key == "enter" and not guide.is_open:
            self.action_go_on()
            return True
        if not (guide.is_asking and step and step.question):
            return False
        question = step.question
        if not answering.takes(question, key):
            return False

        def press() -> State:
            if (answer := answering.press(question, guide.effort, key)) is not None:
                guide.answer(question, answer)
            return replace(self.state, framing=guide.framing(), notice=None)

        self.attempt(press)
        return True

    def _go(self, index: int) -> None:
        self.guide.go(index)
        self.attempt(lambda: self._framed(self.state.opening(self.guide.step.scenario)))

    def action_restart(self) -> None:
        self._go(self.guide.index)

    def action_go_back(self) -> None:
        self._go(max(self.guide.index - 1, 0))

    def _skip(self) -> None:
        step = self._filled().result
        asked = step and (step.question or step.goal)
        self.guide.note(Attempt("skipped", asked.ask if asked else ""))

    def action_go_on(self) -> None:
        guide = self.guide
        if guide.is_open:
            self._skip()
        elif (check := self._check()) and check.result and check.result.reached:
            guide.keep_rule(self.state.experiment)  # they may have gone on improving it
        if guide.is_last:
            guide.finish()
            self.attempt(self._home)
        else:
            self._go(guide.index + 1)

    def action_hint(self) -> None:
        guide, effort, goal = self.guide, self.guide.effort, self.guide.step.goal
        if goal and goal.hint and not effort.hinted:
            effort.hinted = True
        elif goal or guide.is_asking:
            if guide.is_open:
                self._skip()
            effort.shown = True
            state = self.state.showing(solved(guide.step)) if goal else self.state
            self.take(replace(state, framing=guide.framing()))
        self.redraw()

    def _explored(self) -> State:
        view = {
            "slider": self.state.slider.name if self.state.sliders else "",
            "window": None,
            "chart": "",
        }
        return self.state.opening(self.state.scenario.with_view(**view))

    def _home(self) -> BaseScreen:
        return self._home_screen(self.guide.journal, self._explored(), self.guide)

    def action_leave(self) -> None:
        def explore() -> LabScreen:
            return LabScreen(
                self._explored().saying("Explore freely. l takes you back to the lesson.")
            )

        options = [
            MenuOption("Leave the lesson, and explore these settings", explore),
            MenuOption("Go to the list of lessons", self._home),
        ]
        self.open(Menu("Your place is kept", options))
