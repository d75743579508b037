"""The lecturer's app: the lab and the lessons as they always are, which the class follows."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any, ClassVar, cast

from textual.binding import Binding, BindingType
from textual.screen import Screen

from reward_lab.charts.text import Line
from reward_lab.engine.core.errors import InputError
from reward_lab.engine.core.parameters import checked_number, typed_number
from reward_lab.scenarios.scenario import Scenario
from reward_lab.tui.app.drawing.text import key_hints
from reward_lab.tui.app.jobs import Results, Work
from reward_lab.tui.app.screens.frame import Contents
from reward_lab.tui.app.screens.keys import KeyMeanings
from reward_lab.tui.app.screens.lab import LabScreen
from reward_lab.tui.app.screens.scenario_screen import ScenarioScreen
from reward_lab.tui.app.state.state import Notice, State
from reward_lab.tui.app.widgets.dialogs import Act, Menu, MenuOption, Prompt
from reward_lab.tui.course.games.design import MAX_TRIALS, GameDesign, design_of
from reward_lab.tui.course.lessons.progress import Attempt
from reward_lab.tui.course.lessons.screen import LessonScreen
from reward_lab.tui.course.lessons.session import LessonSession, answer_keys
from reward_lab.tui.course.live import boards, pictures
from reward_lab.tui.course.live.class_app import ClassApp, with_hints
from reward_lab.tui.course.live.hosting import Host
from reward_lab.tui.course.live.record import checked_games
from reward_lab.tui.course.live.stage import Stage, following

SHARING_DELAY = 0.04  # seconds, in which the lecturer's own drawing goes first
NEWS_INTERVAL, BOOKMARK_INTERVAL = 0.2, 1  # seconds

CLASS_KEYS = (
    ("Enter", "at a question or a goal, show the class's answers or curves; then continue"),
    ("A", "show those again, or the players of the last game"),
    ("C", "show how to join and who has. There, s saves the answers and w shows names"),
    ("G", "let everyone play this task as a game"),
    ("q", "end the class, or leave it for a while"),
)


class LecturerApp(ClassApp):
    """This app keeps the class's socket open, whichever screen is showing."""

    def __init__(self, host: Host, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.host = host
        self.parting_notes.add(host.parting_words)
        self._changes_seen = 0
        self._is_sharing_due = False

    def on_mount(self) -> None:
        self.run_worker(self.host.server.serve())
        self.run_worker(self._check_games())
        self.set_interval(NEWS_INTERVAL, self._look_at_class)
        self.set_interval(BOOKMARK_INTERVAL, self._keep_class)

    def in_class(self, screen: Screen[Any]) -> Screen[Any]:
        if type(screen) is LabScreen:
            return TaughtLab(screen.state)
        if type(screen) is LessonScreen:
            session = screen.session
            return TaughtLesson(LecturersSession(session.lesson, session.journal, session.index))
        return screen

    def share_soon(self) -> None:
        """Send the screen to the class. Changes that come together are sent once."""
        if not self._is_sharing_due:
            self._is_sharing_due = True
            asyncio.get_running_loop().call_later(SHARING_DELAY, self.share)

    def share(self) -> None:
        self._is_sharing_due = False
        for screen in self.screen_stack:
            if isinstance(screen, TaughtScreen):
                self.host.show(*screen.staged())

    def _look_at_class(self) -> None:
        if self._changes_seen != self.host.server.changes:
            self._changes_seen = self.host.server.changes
            for screen in self.screen_stack:
                if isinstance(screen, TaughtScreen):
                    screen.hear_class()
                elif isinstance(screen, boards.Board):
                    screen.redraw()

    def _keep_class(self) -> None:
        self.host.record.log.write()
        self.host.meeting.keep_bookmark()

    async def _check_games(self) -> None:
        """Read the games that come in. That takes pandas, so the worker does it."""
        record = self.host.record
        while True:
            if games := record.unchecked_games():
                work = Work("games", checked_games, games)
                with suppress(InputError):  # the worker was stopped, so they are tried again
                    results = await self.jobs.finish(partial(_only, work))
                    record.games |= results.of(work).result or {}
                    self.host.server.changes += 1
            await asyncio.sleep(NEWS_INTERVAL)


def _only(work: Work[Any], results: Results) -> list[Work[Any]]:
    return [work]


class TaughtScreen(ScenarioScreen):
    """This adds the class to the lab's screen or a lesson's."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("A", "answers", "the class's answers"),
        Binding("C", "room", "the class"),
        Binding("G", "game", "play a game"),
    ]
    opening: Callable[[], object] | None = None  # it is done once the screen is there
    _bar: object = None  # as it was last drawn

    @property
    def lecturer(self) -> LecturerApp:
        return cast(LecturerApp, self.app)

    @property
    def host(self) -> Host:
        return self.lecturer.host

    def on_mount(self) -> None:
        self.call_later(self.attempt, self.opening)

    # What the class sees of the screen.

    def staged(self) -> tuple[Stage, Scenario | None]:
        return Stage().showing(self.state), self.state.scenario

    def take(self, result: object) -> None:
        if isinstance(result, boards.Board):
            self.app.push_screen(result)
        else:
            super().take(result)
        self.lecturer.share_soon()

    def resume(self, stage: Stage, scenario: Scenario | None) -> State:
        """Return the state as it was when the class was cut off."""
        state = self.state
        if scenario is None:
            return state
        resumed = following(state, stage, scenario)
        is_same_task = scenario.task == state.task
        return replace(resumed, opened=state.opened) if is_same_task else resumed

    # What the screen shows of the class.

    def count(self) -> str:
        return ""

    def hear_class(self) -> None:
        if self._bar != boards.class_bar(self.host, self.count(), self.app.size.width):
            self.redraw()

    def contents(self) -> Contents:
        contents = super().contents()
        self._bar = bar = boards.class_bar(self.host, self.count(), self.app.size.width)
        return replace(contents, top=[*contents.top, *bar])

    def more_keys(self) -> KeyMeanings:
        return {"Teaching a class": CLASS_KEYS}

    def work(self) -> list[Work[Any]]:
        above = [screen for screen in self.app.screen_stack if isinstance(screen, boards.Board)]
        return [*super().work(), *(work for board in above for work in board.own_work())]

    def draw(self) -> None:
        if not isinstance(self.app.screen, boards.Board):  # nothing of this screen would be seen
            super().draw()

    def on_screen_resume(self) -> None:
        self.lecturer.share_soon()  # a game may have ended
        self.redraw()

    # Keys.

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        is_ours = action in ("answers", "room", "game") and not self.is_too_small
        return is_ours or super().check_action(action, parameters)

    def room(self, onward: str = "go back", words: str = "") -> boards.Board:
        board = boards.RoomBoard(self.host, self, "A live class", onward)
        board.words = words
        return board

    def action_room(self) -> None:
        self.attempt(self.room)

    def answers_board(self) -> object:
        if not self.host.record.designs:
            return Notice("There is no question, goal or game here to show.", "warn")
        return boards.GameBoard(self.host, self, list(self.host.record.designs)[-1])

    def action_answers(self) -> None:
        self.attempt(self.answers_board)

    def play(self, design: GameDesign) -> boards.Board:
        return self.game_board(self.host.open_game(design))

    def game_board(self, game: str) -> boards.Board:
        """Return the board of a game that the class plays for as long as the board is open."""
        self.host.game = game
        return boards.GameBoard(self.host, self, game)

    def action_game(self) -> None:
        scenario = self.state.scenario

        def start(text: str) -> boards.Board:
            trials = checked_number(typed_number(text), (1, MAX_TRIALS), integer=True)
            return self.play(design_of(scenario, int(trials)))

        def ask() -> Prompt:
            scenario.task.require_choices()
            usual = min(scenario.experiment.trials, MAX_TRIALS)
            with suppress(InputError):
                usual = design_of(scenario).trials
            return Prompt(
                f"Everyone plays: {scenario.title}", "How many trials?", start, str(usual)
            )

        self.attempt(ask)

    @property
    def goes_back_home(self) -> bool:
        return False

    def leave(self, go: Act, doing: str) -> object:
        leave = partial(super().leave, go, doing)

        def end() -> object:
            self.host.end()
            return leave()

        if doing != "quit" or self.is_too_small:
            return leave()
        options = [
            MenuOption(
                "End the class", end, about="The answers are saved, and the code stops working."
            ),
            MenuOption(
                "Leave for a while", leave, about="Students wait. The same command goes on."
            ),
            MenuOption("Go back", lambda: None),
        ]
        return Menu("Quit", options)


class TaughtLab(TaughtScreen, LabScreen):
    """This is the lab, with a class that follows it."""

    def contents(self) -> Contents:
        contents, state = super().contents(), self.state
        if state.editing or state.projector:
            return contents
        hints = [("↑↓←→", "sliders", "right"), ("=", "rule", "=")]
        hints += [("G", "game", "G")] if state.task.choice_stages else []
        hints += [("C", "class", "C"), ("v", "projector", "v"), ("?", "help", "?"), self.back_hint]
        return with_hints(contents, key_hints(*hints))


class LecturersSession(LessonSession):
    """A lecturer answers nothing, so what they reveal or pass is not in their own progress."""

    def note(self, attempt: Attempt) -> None:
        """Record nothing."""


class TaughtLesson(TaughtScreen, LessonScreen):
    """This is a lesson, with a class that follows it and answers its questions."""

    def __init__(self, session: LessonSession) -> None:
        super().__init__(session)
        self.lesson_id = self.host.open_lesson(session.lesson)
        self._shown: set[int] = set()  # the steps whose answers or curves the class has seen

    def staged(self) -> tuple[Stage, Scenario | None]:
        session, state = self.session, self.state
        is_finished = self.host.record.lessons[self.lesson_id].is_finished
        stage = Stage(self.lesson_id, session.index, is_finished).showing(state)
        step = self._filled().result
        if step and step.question and session.index in self._shown:
            answers = self.host.answers(self.lesson_id, session.exercise)
            firsts = pictures.first_answers(step.question, answers)
            [right] = [x.accounts for x in pictures.spread(step.question, firsts) if x.is_right]
            stage = stage._replace(answered=len(firsts), right=len(right))
        return stage, None if state.scenario == session.step.scenario else state.scenario

    def resume(self, stage: Stage, scenario: Scenario | None) -> State:
        return self.state if self.session.is_asking else super().resume(stage, scenario)

    def count(self) -> str:
        return boards.answered_count(self.host, self.lesson_id, self.session)

    def hear_class(self) -> None:
        super().hear_class()
        if self.session.step.question and self.session.index in self._shown:
            self.lecturer.share_soon()

    @property
    def _is_to_be_shown(self) -> bool:
        return self.session.exercise is not None and self.session.index not in self._shown

    def contents(self) -> Contents:
        contents = super().contents()
        return contents if self.state.typing else with_hints(contents, self._class_hints())

    def _class_hints(self) -> Line:
        session = self.session
        what = "answers" if session.step.question else "curves"
        if self._is_to_be_shown:
            hints = [("Enter", f"show the {what}", "enter"), ("c", "skip", "c")]
        else:
            hints = [("Enter", "finish" if session.is_last else "continue", "enter")]
            hints += [("A", what, "A")] if session.exercise else []
        if session.step.goal:
            hints.append(("j", "solve" if session.effort.hinted else "hint", "j"))
        elif session.index:
            hints.append(("x", "previous", "x"))
        return key_hints(*hints, ("C", "class", "C"), ("?", "help", "?"), self.back_hint)

    def _take_key(self, key: str) -> bool:
        """Enter shows what the class has done, and then continues. The lecturer gives no answer."""
        question = self.session.step.question
        if key == "enter":
            if self._is_to_be_shown:
                self.action_answers()
            else:
                self.action_go_on()
            return True
        if question and self.session.is_asking and key in answer_keys(question):
            self.say("The students answer on their own screens. Enter shows what they said.")
            return True
        return False

    def answers_board(self) -> object:
        session, step = self.session, self._filled().result
        if session.exercise is None:
            return super().answers_board()
        if step is None:
            return Notice("The step's numbers are not ready yet.", "warn")
        self._shown.add(session.index)
        if step.question:
            session.effort.right = True
            return boards.SpreadBoard(self.host, self, self.lesson_id, session, step.question)
        assert step.goal
        return boards.GoalBoard(self.host, self, self.lesson_id, session, step.goal.ask)

    def _go(self, index: int) -> None:
        super()._go(index)
        self.lecturer.share()  # a new step takes a while to draw, so everyone starts at once

    def action_hint(self) -> None:
        if self.session.is_asking:
            self.action_answers()
        else:
            super().action_hint()

    def action_go_on(self) -> None:
        if not self.session.is_last:
            super().action_go_on()
            return
        self.host.record.add("finished", lesson=self.lesson_id)
        words = "That was the last step. M goes to the other lessons. To quit, press q twice."
        self.attempt(lambda: self.room(words=words))
