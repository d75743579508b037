"""A lesson on screen: each step's page in the lab's frame, with its words beside or below it."""

from dataclasses import replace
from typing import Any, ClassVar

from textual import events
from textual.binding import Binding, BindingType

from reward_lab.charts.text import Line, Lines, Span, bold, line
from reward_lab.scenarios.drafts import DraftPlace
from reward_lab.scenarios.lessons.course import terms_in
from reward_lab.scenarios.lessons.lesson import LessonStep
from reward_lab.tui.app.drawing.text import indented, wrapped
from reward_lab.tui.app.jobs import Job, Work
from reward_lab.tui.app.screens import frame, keys
from reward_lab.tui.app.screens.editor_view import editor_hints
from reward_lab.tui.app.screens.lab import LabScreen
from reward_lab.tui.app.screens.scenario_screen import ScenarioScreen
from reward_lab.tui.app.state.editing import open_editor, to_sliders
from reward_lab.tui.app.state.state import State
from reward_lab.tui.app.widgets.borders import OPEN, border
from reward_lab.tui.app.widgets.dialogs import Act, Menu, MenuOption, TextDialog
from reward_lab.tui.app.widgets.keyboard import key_event
from reward_lab.tui.app.widgets.pane import HOME_HINT, notice_lines
from reward_lab.tui.course.lessons import panel, saving
from reward_lab.tui.course.lessons.progress import Attempt
from reward_lab.tui.course.lessons.proving import GoalProgress, filled, progress_to_goal, solved
from reward_lab.tui.course.lessons.session import LessonSession, answer_keys
from reward_lab.tui.course.lessons.step_page import (
    ARITHMETIC,
    CHART,
    SLIDERS,
    StepPage,
    narrowed_to,
)

COLUMN_FROM, COLUMN_WIDTH = 124, 44  # in a terminal this wide, the words get a column of their own
WIDEST_TEXT, WIDEST_TERM = 100, 20
SAVE_INTERVAL = 1  # seconds between tries, while the journal cannot be saved
ROWS_ABOVE_EDITOR = 7  # fewer than in the lab, as the words have taken some already

LESSON_KEYS = (
    ("Enter c", "continue. Before a question is answered or a goal is met, c skips it"),
    ("x", "go to the previous step"),
    ("j", "a goal's hint, then its solution; or a question's answer. Those count as skipping"),
    ("✓ ~ –", "in the row of steps: right at the first try, right at a later one, and skipped"),
    ("r", "put the step back as it was"),
    ("l", "leave to explore freely, or go to the list of lessons"),
)
# While a prediction is awaited, other actions would give the answer away or change the question.
_ACTIONS_WHILE_ASKING = (
    *("back", "home", "help", "commands", "picture"),
    *("go_on", "go_back", "hint", "leave"),
)
_SLIDER_KEYS = ("left", "right", "up", "down", "<", ">", "enter")
_OPENING_KEYS = ("o", "L")  # another task or learner would make nonsense of the words
ONLY_THIS_PAGE = "This step has only this chart. To see the lab's other pages, press l."
# The help leaves out these keys of the lab, which in a lesson do nothing or do something else.
_UNUSED_KEYS = ("1", "tab", "l", "c", "x", "j", "r", *_OPENING_KEYS)


class LessonScreen(ScenarioScreen):
    """The screen of one lesson, at the step that its session has reached."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("c", "go_on", "continue"),
        Binding("x", "go_back", "previous step"),
        Binding("j", "hint", "hint"),
        Binding("l", "leave", "leave"),
        Binding("r", "restart", "reset"),
    ]

    def __init__(self, session: LessonSession) -> None:
        self.session = session
        self._early_keys: list[str] = []  # they came before the numbers that they need
        self._filled_job: Job[LessonStep] | None = None
        scenario = session.step.scenario
        super().__init__(self._at_step(State.of(scenario, scenario.read_data())))

    def on_mount(self) -> None:
        self.shell.home.remember(self.session)
        self.shell.parting_notes.add(self.session.journal.parting_words)
        self.set_interval(SAVE_INTERVAL, self._try_again_to_save)

    def _at_step(self, state: State) -> State:
        state = narrowed_to(self.session.step, state)
        return to_sliders(open_editor(state)) if self.session.step.editor else state

    @property
    def _step_page(self) -> StepPage:
        return StepPage(self.session.step, self.session.is_asking)

    def draft_place(self) -> DraftPlace:
        session = self.session
        return super().draft_place()._replace(lesson=session.lesson.title, step=session.index + 1)

    def commands(self) -> dict[str, str]:
        return {"This step": self.session.command()} | super().commands()

    def keep_work(self) -> None:
        super().keep_work()
        self.session.journal.save()

    def _try_again_to_save(self) -> None:
        journal = self.session.journal
        if journal.save_error and journal.save():
            self.redraw()

    # The numbers in the words, and whether the goal is met.

    def _filled(self) -> Job[LessonStep]:
        """Return the job that fills in the step's numbers."""
        work, kept = Work("lesson", filled, self.session.step), self._filled_job
        return kept if kept and kept.work.is_same_call(work) else self.shell.jobs.of(work)

    def _goal_check(self) -> Job[GoalProgress] | None:
        session = self.session
        if session.step.goal is None:
            return None
        lane = f"goal {session.index}"  # so that no other goal's result stands in for this one's
        return self.shell.jobs.of(Work(lane, progress_to_goal, session.step, self.state.scenario))

    def work(self) -> list[Work[Any]]:
        jobs: list[Job[Any] | None] = [self._filled(), self._goal_check()]
        return [*(job.work for job in jobs if job and not job.done), *super().work()]

    @property
    def _is_ready(self) -> bool:
        check = self._goal_check()
        return self._filled().done and (check is None or check.done)

    @property
    def _is_at_goal(self) -> bool:
        check = self._goal_check()
        return bool(check and check.result and check.result.reached)

    def _note_goal(self) -> None:
        step = self._filled().result
        if step and step.goal and self.session.is_open and self._is_at_goal:
            self.session.reach_goal(step.goal.ask, self.state.experiment)

    def hear_news(self) -> None:
        if self._filled().result:  # it is kept here, as typing a rule makes the app forget results
            self._filled_job = self._filled()
        self._note_goal()
        if self._is_ready and self._early_keys:
            self.run_worker(self._press_early_keys())
        super().hear_news()

    async def _press_early_keys(self) -> None:
        """Let the keys that are on their way join the early ones first, so that none overtakes."""
        await self.shell.waiting_keys.join()
        early, self._early_keys = self._early_keys, []
        for key in early:
            self.shell.waiting_keys.put_nowait(key_event(key))

    # Drawing.

    def contents(self) -> frame.Contents:
        width, page = self.app.size.width, self._step_page
        contents = frame.Contents(
            page.page(),
            top=[self._title(width)],
            bottom=[*self._status(width), self._hints()],
            has_sliders=SLIDERS not in page.hidden,
            has_slider_notes=False,
            has_editor_arithmetic=ARITHMETIC not in page.hidden,
            rows_above_editor=ROWS_ABOVE_EDITOR,
        )
        if width < COLUMN_FROM:
            footing = panel.step_heading(self.session, width - 2)
            return replace(contents, footing=footing, below=self._words(width, roomy=False))
        heading = border(OPEN, COLUMN_WIDTH, panel.step_heading(self.session, COLUMN_WIDTH - 2))
        column = [heading, *self._words(COLUMN_WIDTH, roomy=True)]
        return replace(contents, beside=column, beside_width=COLUMN_WIDTH)

    def _title(self, width: int) -> Line:
        facts = [frame.person_fact(self.state)]
        if "cursor" not in self.session.step.without:
            facts.append(frame.trial_fact(self.state))
        return frame.title_bar(self.state, self.session.lesson.title, facts, width, [*HOME_HINT])

    def _status(self, width: int) -> Lines:
        notice = frame.pressing_notice(self.state)
        if notice and notice.is_tip:  # the lesson's own words say what to do next
            notice = frame.pressing_notice(replace(self.state, notice=None))
        return notice_lines(notice, width)

    def _hints(self) -> Line:
        if self.state.typing:
            return editor_hints(self.state)
        sliders = 0 if SLIDERS in self._step_page.hidden else len(self.state.focusable)
        back = ("q", "hide the rule", "q") if self.state.editing else self.back_hint
        return panel.step_hints(self.session, sliders, back)

    def _words(self, width: int, roomy: bool) -> Lines:
        job, session = self._filled(), self.session
        if job.result is None:
            words = wrapped(job.error or "Working out the numbers…", width - 2, "dim")
        else:
            progress = GoalProgress(False, "")
            if check := self._goal_check():
                progress = check.latest or GoalProgress(False, check.error)
            text_width = min(width - 2, WIDEST_TEXT)
            words = panel.step_words(job.result, session.effort, progress, text_width, roomy)
        if self.state.typing and not session.is_open:
            words = [*filter(None, words), line(bold("To continue, press Tab and then Enter."))]
        warning = saving.warning_lines(session.journal, width)
        return [*warning, *indented(words)]

    # Keys.

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        key = parameters[0] if action == "act" else None
        if key in _OPENING_KEYS or (key in _SLIDER_KEYS and SLIDERS in self._step_page.hidden):
            return False
        if key == "enter" and self.state.view.page == "effects":  # it would open other designs
            return False
        if self.session.is_asking and action not in _ACTIONS_WHILE_ASKING and key != "v":
            return False
        return super().check_action(action, parameters)

    def take(self, result: object) -> None:
        """Refuse any key that would leave the step's page, as the words are about that page."""
        if isinstance(result, State) and result.view.page != self.session.step.scenario.view.page:
            result = self.state.with_notice(ONLY_THIS_PAGE)
        super().take(result)

    def on_key(self, event: events.Key) -> None:
        if self.is_too_small or self.state.typing:
            return
        key = keys.key_of(event)
        if self._must_wait(key):
            self._early_keys.append(key)
        elif not self._take_key(key):
            return
        event.stop()
        event.prevent_default()

    def _must_wait(self, key: str) -> bool:
        """Return whether a key needs numbers that have not come, or follows one that does."""
        if key in ("q", "M"):
            return False
        question = self.session.step.question
        is_judged = key in (answer_keys(question) if question else ("enter", "c"))
        return bool(self._early_keys) or (is_judged and self.session.is_open and not self._is_ready)

    def _take_key(self, key: str) -> bool:
        """Act on a key that continues or answers. Return whether it was such a key."""
        session, step = self.session, self._filled().result
        self._note_goal()
        if key == "enter" and not session.is_open:
            self.action_go_on()
            return True
        question = step.question if step and session.is_asking else None
        if question is None or key not in answer_keys(question):
            return False

        def press() -> State:
            answer = session.effort.press(question, key)
            if answer is not None:
                session.answer(question, answer)
            return replace(self.state, notice=None)

        self.attempt(press)
        return True

    # From step to step.

    def _go(self, index: int) -> None:
        def open_step() -> State:
            self.session.go(index)
            return self._at_step(self.state.opening(self.session.step.scenario))

        self.attempt(open_step)

    def _note_skip(self) -> None:
        step = self._filled().result
        asked = (step.question or step.goal) if step else None
        self.session.note(Attempt("skipped", asked.ask if asked else ""))

    def action_restart(self) -> None:
        self._go(self.session.index)

    def action_go_back(self) -> None:
        self._go(max(self.session.index - 1, 0))

    def action_go_on(self) -> None:
        session = self.session
        if session.is_open:
            self._note_skip()
        elif self._is_at_goal:
            session.keep_rule(self.state.experiment)  # they may have gone on improving it
        if session.is_last:
            session.finish()
            self.attempt(lambda: self.shell.home.screen(at_lessons=True))
        else:
            self._go(session.index + 1)

    def action_hint(self) -> None:
        """Give a goal's hint and then its solution, or a question's answer."""
        session, effort, goal = self.session, self.session.effort, self.session.step.goal
        if goal and goal.hint and not effort.hinted:
            effort.hinted = True
        elif goal or session.is_asking:
            if session.is_open:
                self._note_skip()
            effort.shown = True
            if goal:
                solution = self.state.with_scenario(solved(session.step))
                self.take(replace(solution, unedited=self.state.unedited))  # as if it were typed
        self.redraw()

    # Dialogs, and leaving.

    def leave(self, go: Act, doing: str) -> object:
        return saving.leave_or_ask(self.session.journal, go, doing)

    def action_picture(self) -> None:
        if CHART in self._step_page.hidden:
            self.say("Make your prediction first.", "bad")
        else:
            super().action_picture()

    def action_help(self) -> None:
        terms = self._terms_on_screen()
        meanings = self.more_keys() | {"In a lesson": LESSON_KEYS}
        unused = {row.help for row in keys.KEYS if not row.actions.keys().isdisjoint(_UNUSED_KEYS)}
        for heading, rows in keys.key_meanings(self.state).items():
            meanings[heading] = [(key, does) for key, does in rows if does not in unused]

        def text(width: int) -> Lines:
            lines: Lines = []
            margin = min(max(map(len, terms), default=0), WIDEST_TERM)
            for term, meaning in terms.items():
                lines += wrapped(meaning, width, lead=Span(f"{term:<{margin}}  ", "warn bold"))
            if lines:
                lines.append([])
            return lines + keys.key_table(meanings, width, self.shell.look)

        self.open(TextDialog("The terms on this screen", text))

    def _terms_on_screen(self) -> dict[str, str]:
        state, results, pen, laid_out = self.state, self.shell.jobs, self.shell.look.pen, self.frame
        body, _ = frame.body_lines(state, results, laid_out, pen)
        side = frame.side_lines(state, results, laid_out, pen)
        rows = laid_out.contents.below + laid_out.contents.beside + laid_out.detail + body + side
        seen = "\n".join("".join(span.text for span in row) for row in rows)
        if state.view.page in ("trials", "sweep") and "cursor" not in self.session.step.without:
            seen += " cursor"
        terms = terms_in(seen, self.session.lesson.terms)
        if laid_out.contents.has_sliders:
            for parameter in state.focusable:
                if parameter.help:
                    terms.setdefault(parameter.symbol, parameter.help)
        return terms

    def _state_for_lab(self) -> State:
        """Return the step's settings as the lab would open them, with all of their sliders."""
        slider = self.state.slider.name if self.state.sliders else ""
        scenario = self.state.scenario.with_view(slider=slider, window=None, chart="")
        return self.state.opening(scenario)

    def action_leave(self) -> None:
        def explore() -> LabScreen:
            words = "Explore freely. l takes you back to the lesson."
            return LabScreen(self._state_for_lab().with_notice(words))

        options = [
            MenuOption("Leave the lesson, and explore these settings", explore),
            MenuOption("Go home, to the list of lessons", self.shell.home.screen),
        ]
        self.open(Menu("Your place is kept", options))
