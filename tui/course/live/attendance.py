"""Attendance is what a student's app knows of the class: the lesson, the game and the stage."""

import os
from contextlib import suppress
from pathlib import Path

from platformdirs import user_state_path

from reward_lab.engine.core.errors import InputError, counted
from reward_lab.engine.core.files import private_folder, write_text
from reward_lab.scenarios.lessons.course import builtin_lessons
from reward_lab.scenarios.lessons.lesson import Lesson, LessonQuestion
from reward_lab.scenarios.scenario import Scenario
from reward_lab.tui.course.games.game import Game
from reward_lab.tui.course.lessons.progress import Attempt, Journal
from reward_lab.tui.course.lessons.session import LessonSession
from reward_lab.tui.course.live import documents
from reward_lab.tui.course.live.address import account_name
from reward_lab.tui.course.live.client import ClassClient
from reward_lab.tui.course.live.server import LONGEST_WORDS
from reward_lab.tui.course.live.stage import Stage, read_stage
from reward_lab.tui.course.live.wire import Message, token


class ClassSession(LessonSession):
    """In this session, each attempt goes to the lecturer as well as into the student's journal."""

    def __init__(self, lesson: Lesson, lesson_id: str, index: int, client: ClassClient) -> None:
        super().__init__(lesson, Journal(), index)
        self.lesson_id, self._client = lesson_id, client
        self._value: dict[str, float] = {}  # of the answer that is being recorded

    def answer(self, question: LessonQuestion, answer: float) -> None:
        self._value = {"value": answer}
        super().answer(question, answer)

    def note(self, attempt: Attempt) -> None:
        assert self.exercise
        words = {key: text[:LONGEST_WORDS] for key, text in attempt._asdict().items()}
        facts = {"lesson": self.lesson_id, "exercise": self.exercise.key, **self._value, **words}
        self._value = {}
        self._client.hand_in("answer", "", **facts)
        super().note(attempt)


class Attendance:
    """This holds the latest of what the lecturer sent. A text is loaded only when it is needed."""

    def __init__(self, client: ClassClient) -> None:
        self.client = client
        self.lecturer = account_name(client.code.lecturer)
        self.stage: Stage | None = None  # until the first one comes
        self.scenario_text = ""
        self.greeting = ""  # for the first screen to say
        self.games: dict[str, Game] = {}  # by ID
        self._documents: dict[str, Message] = {}  # by kind
        self._session: tuple[Message, ClassSession] | None = None

    def take(self, message: Message) -> None:
        """Keep a message from the lecturer. Raises InputError if it is garbled."""
        if message.kind == "stage":
            self.stage, self.scenario_text = read_stage(message.table), message.text
        elif message.kind in ("lesson", "game"):
            self._documents[message.kind] = message

    def _document(self, kind: str, wanted: str) -> Message:
        message = self._documents.get(kind)
        if message is None or token(message.table, "id") != wanted:
            raise InputError(f"the {kind} has not come.")
        return message

    def scenario(self) -> Scenario:
        return documents.received_scenario(self.scenario_text)

    def session(self, stage: Stage) -> ClassSession:
        """Return the student's sitting of the stage's lesson. It outlasts a lost connection."""
        message = self._document("lesson", stage.lesson)
        if self._session is None or self._session[0] != message:
            lesson = self._lesson(message)
            self._session = message, ClassSession(lesson, stage.lesson, stage.step, self.client)
        _, session = self._session
        if stage.step >= len(session.lesson.steps):
            raise InputError(f"the lesson has no step {stage.step + 1}.")
        return session

    def _lesson(self, message: Message) -> Lesson:
        """Load a lesson. A lecturer's own is also kept, so that the student can go back to it."""
        name = message.table.text("name")
        if name in builtin_lessons():
            return documents.received_lesson(message.text, name)
        folder = user_state_path("reward-lab") / "lessons" / documents.file_name(self.lecturer)
        path = (private_folder(folder) or folder) / documents.file_name(name)
        lesson = documents.received_lesson(message.text, str(path))
        if private_folder(folder):
            with suppress(InputError):
                write_text(path, [message.text], overwrite=True)
        return lesson

    def game(self, game_id: str) -> Game:
        """Return the student's game, which is saved in the current folder as `play` saves one."""
        if game_id not in self.games:
            design = documents.received_game(self._document("game", game_id).text)
            player = account_name(os.geteuid())
            name = documents.file_name(f"{design.scenario.task.name}-{player}-{game_id}.csv")
            self.games[game_id] = Game(design.scenario, player, Path(name), design.trials)
        return self.games[game_id]

    def whereabouts(self) -> str:
        """Say what the class is doing, for a student who is not following it."""
        stage = self.stage or Stage()
        if stage.game:
            return "The class is playing a game."
        if not stage.lesson:
            return ""
        session = self._session[1] if self._session else None
        if session is None or session.lesson_id != stage.lesson:
            return "The class is in another lesson."
        kinds = [f", a {x.kind}" for x in session.lesson.exercises if x.step == stage.step + 1]
        return f"The class is at step {stage.step + 1}{''.join(kinds)}."

    def parting_words(self) -> str:
        """Say if the lecturer lacks anything that the student did."""
        client = self.client
        if not client.undelivered:
            return ""
        lacking = f"The lecturer does not have {counted(client.undelivered, 'answer')} of yours."
        if client.farewell == "end":
            return f"{lacking} To hand in a report, run: reward-lab learn --report -o NAME.csv"
        return (
            f"{lacking} To send that, run this while the class is on: reward-lab join {client.code}"
        )
