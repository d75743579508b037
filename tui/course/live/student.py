"""A student's app follows the lecturer's screen, until the student changes something themselves."""

import shlex
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from time import monotonic
from typing import Any, ClassVar, cast

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.screen import Screen

from reward_lab.charts.text import Line, Lines, Span, dim, line
from reward_lab.engine.core.errors import InputError
from reward_lab.tui.app.drawing.text import indented, justified, key_hints, wrapped
from reward_lab.tui.app.screens.base import BaseScreen
from reward_lab.tui.app.screens.frame import Contents
from reward_lab.tui.app.screens.keys import KeyMeanings, key_of
from reward_lab.tui.app.screens.lab import LabScreen
from reward_lab.tui.app.screens.scenario_screen import ScenarioScreen
from reward_lab.tui.app.state.state import Notice, State
from reward_lab.tui.app.widgets.pane import Pane, banner
from reward_lab.tui.course.games.game import Game
from reward_lab.tui.course.games.screen import PlayScreen
from reward_lab.tui.course.home.visits import where_trials_are
from reward_lab.tui.course.lessons.screen import LessonScreen
from reward_lab.tui.course.lessons.session import answer_keys
from reward_lab.tui.course.live.attendance import Attendance, ClassSession
from reward_lab.tui.course.live.class_app import ClassApp, with_hints
from reward_lab.tui.course.live.sketches import goal_charts, sketch_of, sketch_table
from reward_lab.tui.course.live.stage import Stage, following, shows_the_same
from reward_lab.tui.course.live.wire import Message, encoded

SKETCH_INTERVAL, LATE_SECONDS = 0.5, 2  # seconds
FOLLOW_HINT = ("F", "follow the class", "F")
CLASS_KEYS = (
    ("any change", "takes you off on your own, to try something. Nobody else sees it"),
    ("F", "follow the lecturer's screen again"),
)
_MOVED_ON = "You are in a live class, so the lecturer goes to the next step."


class StudentApp(ClassApp):
    """This app stays in touch with the class, whichever screen is showing."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("F", "follow", "follow the class")]

    def __init__(self, attendance: Attendance, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.attendance = attendance
        self.is_following = True
        self.fault = ""  # why the lecturer's screen cannot be followed, if it cannot
        self.is_led = False  # whether the change that is being made now is the lecturer's
        self._aside_at: object = None  # the place where they are alone until the class moves on
        self._is_trying_goal = False
        self._followed: object = None  # what the screen was last brought into line with
        self._is_catching_up_due = False
        self.parting_notes |= {attendance.parting_words, self._where_games_are}

    def on_mount(self) -> None:
        self.run_worker(self.attendance.client.run(self._hear))

    def _where_games_are(self) -> str:
        return "\n".join(filter(None, map(where_trials_are, self.attendance.games.values())))

    def _hear(self, message: Message | None) -> None:
        if message:
            self.attendance.take(message)
        self.catch_up_soon()

    # Following, and breaking away.

    @property
    def is_in_class(self) -> bool:
        return not self.attendance.client.farewell

    def break_away(self, for_this_step: bool = False, at_goal: bool = False) -> None:
        """Stop following. If that is only for this step, the next one fetches the student back."""
        stage, self._is_trying_goal = self.attendance.stage, at_goal
        if not for_this_step:
            self._aside_at = None
        elif self.is_following and stage:
            self._aside_at = stage.place
        self.is_following = False

    def action_follow(self) -> None:
        if self.is_in_class:
            self.is_following, self._aside_at, self._followed = True, None, None
            self._catch_up()

    def in_class(self, screen: Screen[Any]) -> Screen[Any]:
        if self.is_led:
            return screen
        self.break_away()
        if type(screen) is LabScreen:
            return FollowedLab(screen.state)
        if type(screen) is LessonScreen:
            return FollowedLesson(screen.session)
        if isinstance(screen, BaseScreen) and self.is_in_class:
            screen.notice = screen.notice or Notice("The class goes on.", "warn", *FOLLOW_HINT[:2])
        return screen

    def catch_up_soon(self) -> None:
        """Messages that come together are caught up with once."""
        if not self._is_catching_up_due:
            self._is_catching_up_due = self.call_later(self._catch_up)

    def _catch_up(self) -> None:
        self._is_catching_up_due = False
        screen, stage = self.screen, self.attendance.stage
        if not isinstance(screen, BaseScreen):  # a dialog holds the state that it saw
            return
        if stage and self._aside_at and self._aside_at != stage.place:
            self.is_following, self._aside_at = True, None
        if isinstance(screen, FollowedGame) and screen.is_under_way and self._followed:
            self.is_following = bool(stage and stage.game == screen.game_id)
        if stage and self.is_following and self.is_in_class:
            is_asking = isinstance(screen, FollowedLesson) and screen.session.is_asking
            wanted = stage, self.attendance.scenario_text, is_asking
            if wanted != self._followed:
                self._followed = wanted
                self._follow(screen, stage)
        screen.redraw()

    def _follow(self, screen: BaseScreen, stage: Stage) -> None:
        if isinstance(screen, ScenarioScreen):
            screen.collect_typing()
        try:
            with self._led():
                screen.take(self._followed_screen(screen, stage))
            self.fault = ""
        except InputError as error:
            self.fault = f"The lecturer's screen cannot be shown: {error}"

    @contextmanager
    def _led(self) -> Iterator[None]:
        self.is_led = True
        try:
            yield
        finally:
            self.is_led, self.is_following = False, True

    def _followed_screen(self, screen: BaseScreen, stage: Stage) -> object:
        """Return the state in which this screen shows the stage, or else another screen."""
        attendance = self.attendance
        if stage.game:
            is_playing = isinstance(screen, FollowedGame) and screen.game_id == stage.game
            return None if is_playing else FollowedGame(attendance.game(stage.game), stage.game)
        if stage.lesson:
            session = attendance.session(stage)
            if isinstance(screen, FollowedLesson) and screen.session is session:
                return screen.at_stage(stage)
            session.go(stage.step)
            self._followed = None  # the new screen catches up with the sliders
            return FollowedLesson(session)
        scenario = attendance.scenario()
        if isinstance(screen, FollowedLab):
            return following(screen.state, stage, scenario)
        return FollowedLab(following(State.of(scenario, scenario.read_data()), stage, scenario))

    # What the screens say of the class.

    def class_bar(self, width: int) -> Lines:
        """Return the row that says whether the student is following, and any warning below it."""
        client, stage = self.attendance.client, self.attendance.stage or Stage()
        right: Line = [] if self.is_following else key_hints(FOLLOW_HINT)
        if client.farewell == "end":
            left, right = (
                Span("The class has ended. You can go on alone, or quit.", "warn bold"),
                [],
            )
        elif client.farewell:
            left, right = (
                Span("You have joined from other terminals, so this one has left.", "warn"),
                [],
            )
        elif not client.is_connected:
            left = Span("○ Waiting for the lecturer. Your answers are kept.", "warn bold")
        elif self.is_following:
            left = Span(f"● Following {self.attendance.lecturer}'s screen", "good")
            if stage.answered:
                right = line(
                    f"The class: {stage.right} of {stage.answered} right at the first try "
                )
            elif stage.has_data:
                right = line(dim("Their data are not sent, so you see an agent. "))
        elif self._aside_at and self._is_trying_goal:
            left = Span("● Try the goal. The lecturer sees your curve.", "good")
        elif self._aside_at:
            left = Span("● Looking around. The next step fetches you back.", "good")
        else:
            left = Span(f"○ On your own. {self.attendance.whereabouts()}", "warn bold")
        return [
            justified(line(" ", left), right, width),
            *indented(wrapped(self.fault, width - 2, "bad")),
        ]


class _InClass(BaseScreen):
    """This is any screen of a student's that the lecturer's can replace."""

    @property
    def student(self) -> StudentApp:
        return cast(StudentApp, self.app)

    def on_screen_resume(self) -> None:
        self.student.catch_up_soon()


class WaitingScreen(_InClass):
    """This shows until the lecturer's screen has come."""

    def __init__(self) -> None:
        super().__init__()
        self._pane = Pane("body")

    def panes(self) -> ComposeResult:
        yield self._pane

    def draw(self) -> None:
        width = self.app.size.width
        top = [banner("A live class", "", width), *self.student.class_bar(width)]
        self._pane.show([*top, [], key_hints(self.back_hint)], self.shell.look)


class _FollowedScreen(_InClass, ScenarioScreen):
    """This adds the class to the lab's screen or a lesson's."""

    def on_mount(self) -> None:
        attendance = self.student.attendance
        if attendance.greeting:
            self.state = self.state.with_notice(attendance.greeting, "warn")
            attendance.greeting = ""

    @property
    def _is_with_class(self) -> bool:
        """Whether this is the step of a lesson that the class is at."""
        return False

    @property
    def is_at_classes_goal(self) -> bool:
        return False

    def take(self, result: object) -> None:
        before = self.state
        super().take(result)
        if not self.student.is_led:
            if not shows_the_same(before, self.state):
                # A lesson may ask for a look at other trials, and that is no wish to leave.
                only_looks = self._is_with_class and before.experiment == self.state.experiment
                at_goal = self.is_at_classes_goal
                self.student.break_away(only_looks or at_goal, at_goal)
            self.student.catch_up_soon()  # after an answer, the lecturer's sliders may be shown

    def contents(self) -> Contents:
        contents = super().contents()
        return replace(contents, top=[*contents.top, *self.student.class_bar(self.app.size.width)])

    def more_keys(self) -> KeyMeanings:
        return {"In a live class": CLASS_KEYS}


class FollowedLab(_FollowedScreen, LabScreen):
    """This is the lab, as the lecturer has it or as the student has changed it."""


class FollowedLesson(_FollowedScreen, LessonScreen):
    """This is a lesson. If it is the class's, the student can go back in it but not ahead."""

    _is_sketch_due = False
    _late_keys: tuple[str, ...] = ()  # those of a question that the class has just left
    _late_until = 0.0

    def on_mount(self) -> None:
        self.set_interval(SKETCH_INTERVAL, self._send_sketch)

    def on_key(self, event: events.Key) -> None:
        """The end of an answer to the last question must not answer the next one."""
        if monotonic() < self._late_until and key_of(event) in self._late_keys:
            self._late_until = monotonic() + LATE_SECONDS
            self.say("The class has moved on. x goes back to the last question.", "warn")
            event.stop()
            event.prevent_default()

    @property
    def _stage(self) -> Stage | None:
        """This is the class's stage, if that is in this screen's lesson."""
        session, stage = self.session, self.student.attendance.stage
        is_ours = isinstance(session, ClassSession) and stage and stage.lesson == session.lesson_id
        return stage if is_ours and self.student.is_in_class else None

    @property
    def _is_with_class(self) -> bool:
        return self._stage is not None and self._stage.step == self.session.index

    @property
    def is_at_classes_goal(self) -> bool:
        return self._is_with_class and self.session.step.goal is not None

    def at_stage(self, stage: Stage) -> State:
        """Go to the stage's step. The lecturer's sliders wait until a question is answered."""
        session, attendance = self.session, self.student.attendance
        if stage.step != session.index:
            has_begun = session.effort.typed or session.effort.highlighted is not None
            if session.is_asking and has_begun and session.step.question:
                self._late_keys = answer_keys(session.step.question)
                self._late_until = monotonic() + LATE_SECONDS
            self._go(stage.step)
        if stage.is_finished and not session.record.ended:
            session.finish()
        if session.is_asking:
            return self.state
        scenario = attendance.scenario() if attendance.scenario_text else session.step.scenario
        return following(self.state, stage, scenario)

    def _go(self, index: int) -> None:
        if not self.student.is_led and index != self.session.index:
            self.student.break_away()
        super()._go(index)

    def action_go_on(self) -> None:
        stage = self._stage
        if stage is None or stage.is_finished or self.session.index < stage.step - 1:
            super().action_go_on()
        elif self.session.index == stage.step - 1:
            self.student.action_follow()
        else:
            self.say(_MOVED_ON, "warn")

    def _note_goal(self) -> None:
        """A goal that the lecturer's sliders meet is solved for the student, and not by them."""
        if self._stage and self.student.is_following:
            if self.session.step.goal:
                self.session.effort.shown = self._is_at_goal
        else:
            super()._note_goal()

    def contents(self) -> Contents:
        contents, stage = super().contents(), self._stage
        if stage is None or stage.is_finished or self.state.typing or not self._is_with_class:
            return contents
        # The lesson's keys stay, but for those that would go on to the next step.
        hints = [span for span in contents.bottom[-1] if span.key != "c"]
        if not self.session.is_asking:
            hints = [span for span in hints if span.key != "enter"]
        return with_hints(contents, hints)

    def hear_news(self) -> None:
        self._is_sketch_due = True
        super().hear_news()

    def take(self, result: object) -> None:
        self._is_sketch_due = True
        super().take(result)

    def _send_sketch(self) -> None:
        stage, student = self._stage, self.student
        if not (stage and self._is_sketch_due and self.is_at_classes_goal and self._is_ready):
            return
        if student.is_following and student.attendance.scenario_text:  # they are not their own
            return
        self._is_sketch_due = False
        with suppress(InputError):  # their rule breaks down, and their own screen says so
            charts = goal_charts(
                self.session.step, self.state, self.shell.jobs, self.frame.body_size
            )
            curves = sketch_table(sketch_of(charts))
            is_own = self._is_at_goal and not self.session.effort.shown
            facts = {"lesson": stage.lesson, "step": stage.step, "is_at_goal": is_own}
            student.attendance.client.show(encoded("sketch", "", curves=curves, **facts))


class FollowedGame(_InClass, PlayScreen):
    """This is the class's game. Its file goes to the lecturer when it is finished."""

    def __init__(self, game: Game, game_id: str) -> None:
        super().__init__(game, shlex.join(["reward-lab", "play", str(game.path)]))
        self.game_id = game_id
        self._is_handed_in = False

    @property
    def is_under_way(self) -> bool:
        """Whether the student would lose something if the class took them away now."""
        return bool(self.game.unsaved or (self.game.done and not self.game.finished))

    def on_mount(self) -> None:
        self.attempt(None)

    def attempt(self, act: Any) -> None:
        super().attempt(act)
        if self.game.finished and not self._is_handed_in:
            self._is_handed_in = True
            super().attempt(self._hand_in)

    def _hand_in(self) -> None:
        try:
            self.student.attendance.client.hand_in("played", self.game.text, game=self.game_id)
        except InputError as error:
            raise InputError(f"Hand in your game's file yourself, as {error}") from None

    @property
    def _status(self) -> Lines:
        student = self.student
        is_all_well = student.is_following and student.attendance.client.is_connected
        return [*super()._status, *([] if is_all_well else student.class_bar(self.app.size.width))]
