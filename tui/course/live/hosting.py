"""The host is what the lecturer's screens know of the class, and how they speak to it."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from reward_lab.engine.core.errors import InputError
from reward_lab.scenarios.lessons.exercises import Exercise
from reward_lab.scenarios.lessons.lesson import Lesson
from reward_lab.scenarios.scenario import Scenario
from reward_lab.tui.course.games.design import GameDesign
from reward_lab.tui.course.live import documents
from reward_lab.tui.course.live.meeting import Meeting
from reward_lab.tui.course.live.record import Answer, short_id
from reward_lab.tui.course.live.server import ClassServer
from reward_lab.tui.course.live.stage import Stage
from reward_lab.tui.course.live.wire import encoded


class Host:
    """A host opens the class's socket. `folder` is where the lecturer wants the answers."""

    def __init__(
        self, meeting: Meeting, folder: Path | None = None, show_names: bool = False
    ) -> None:
        self.meeting, self.folder, self.show_names = meeting, folder, show_names
        self.record = meeting.record
        self.server = ClassServer(meeting.bookmark.code, self.record)
        self.command = f"reward-lab join {meeting.bookmark.code}"
        self.game = ""  # the ID of the game that is being played now
        self.fault = ""  # why the students cannot follow the screen, if they cannot
        meeting.bookmark = meeting.bookmark._replace(socket=self.server.name)
        meeting.keep_bookmark()

    def open_lesson(self, lesson: Lesson) -> str:
        """Send a lesson to the class, and return its ID. Raises InputError if it cannot travel."""
        name = Path(lesson.name).name
        message = encoded(
            "lesson", documents.lesson_text(lesson), name=name, id=short_id(lesson.name)
        )
        self.server.publish("lesson", message)
        return self.record.begin(lesson)

    def open_game(self, design: GameDesign) -> str:
        """Send a game, and return its ID. The same design is the same game, which is resumed."""
        text = documents.game_text(design)
        game = short_id(f"{self.record.name} {text}")
        self.server.publish("game", encoded("game", text, id=game))
        self.record.add("game", game=game, design=text)
        return game

    def reopen_game(self, game: str) -> None:
        """Go on with a game that was being played when the class was cut off."""
        self.server.publish("game", encoded("game", self.record.designs[game], id=game))

    def show(self, stage: Stage, scenario: Scenario | None) -> None:
        """Lead the class to a stage. With no scenario, a lesson's step is as it opens."""
        stage, text = stage._replace(game=self.game), ""
        try:
            text = documents.scenario_text(scenario) if scenario else ""
            message, self.fault = encoded("stage", text, **stage._asdict()), ""
        except InputError as error:
            self.fault = f"The students cannot follow this screen: {error}"
            return
        self.server.publish("stage", message)
        before = self.meeting.bookmark
        self.meeting.bookmark = before._replace(stage=stage, scenario=text)
        if stage.place != before.stage.place:  # a slider can wait for the app's timer
            self.meeting.keep_bookmark()

    def end(self) -> None:
        self.meeting.end()
        self.server.say_goodbye()

    def class_size(self, also: Mapping[int, object]) -> int:
        """Return how many students are here, or have done this before they left."""
        return len(self.server.present | also.keys())

    def answers(self, lesson: str, exercise: Exercise | None) -> Mapping[int, Sequence[Answer]]:
        return self.record.answers(lesson, exercise) if exercise else {}

    def at_goal(self, lesson: str, exercise: Exercise | None) -> dict[int, Sequence[Answer]]:
        """Return the attempts of those who have met a goal, by account."""
        answers = self.answers(lesson, exercise)
        return {who: own for who, own in answers.items() if own[-1].attempt.result == "right"}

    def parting_words(self) -> str:
        """Save the answers, and say where they are and whether the class can go on."""
        words = [self.meeting.save_anywhere(self.folder)]
        if self.meeting.folder and not self.meeting.has_ended:
            words.append("The class is not ended. To go on with it, run the same command again.")
        return "\n".join(filter(None, words))

    def last_scenario(self) -> Scenario | None:
        """Return what was on screen when the class was cut off, unless a step was as it opens."""
        with suppress(InputError):
            return documents.received_scenario(self.meeting.bookmark.scenario)
        return None
