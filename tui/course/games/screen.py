"""A person does the task, and then sees what they did."""

import functools

from textual import events
from textual.app import ComposeResult
from textual.timer import Timer

from reward_lab.charts.picture import Picture
from reward_lab.charts.text import Line, Lines, Span, bold, dim, line
from reward_lab.engine.core.errors import InputError
from reward_lab.engine.inference.people.person import PersonFit, fit_person
from reward_lab.tui.app.drawing.picture import to_lines
from reward_lab.tui.app.drawing.text import centred, indented, justified, key_hints, wrapped
from reward_lab.tui.app.jobs import Job
from reward_lab.tui.app.pages.waiting import waiting
from reward_lab.tui.app.screens.base import BaseScreen
from reward_lab.tui.app.screens.lab import LabScreen
from reward_lab.tui.app.state.state import State
from reward_lab.tui.app.widgets.bars import notice_lines
from reward_lab.tui.app.widgets.pane import Pane
from reward_lab.tui.course.games import Game, result_pages
from reward_lab.tui.course.games.results import Played
from reward_lab.tui.course.games.views import GAMES
from reward_lab.tui.course.games.views.view import Moment, keys_for

FRAMES, FRAME_SECONDS, OUTCOME_SECONDS = 6, 0.07, 1.0
TEXT_WIDTH, RESULTS_WIDTH = 64, 100
RESULTS = ("what you did", "you among others", "a model of you", "replay your trials")


class PlayScreen(BaseScreen):
    def __init__(self, game: Game, command: str = "reward-lab play") -> None:
        super().__init__()
        self.game, self.rules, self._command = game, GAMES[game.task.name], command
        self._keys = keys_for(game.options)
        real = len(game.rows) - game.practice
        start = f"First come {game.practice} practice trials, then {real} real ones."
        place = "You will carry on where you stopped." if game.done else start
        self._words: tuple[str, ...] = () if game.finished else (*self.rules.instructions, place)
        self._is_outcome, self._frame = False, FRAMES
        self._timer: Timer | None = None
        self._page, self._scrolled = 0, 0
        self._pane = Pane("body")

    def panes(self) -> ComposeResult:
        yield self._pane

    def on_key(self, event: events.Key) -> None:
        key = event.character if event.is_printable and event.key != "space" else event.key
        if not self.is_too_small:
            self.attempt(lambda: self._handle(key or ""))
        if self.app.screen is not self:  # the key must not act on the next screen too
            event.stop()

    def _handle(self, key: str) -> None:
        game, key = self.game, {"<": "left", ">": "right"}.get(key, key)  # as ASCII shows them
        if key == "k":
            self.show_commands({"This game": self._command})
        elif self._is_outcome or self._words:
            if key in ("space", "enter"):
                self._carry_on()
        elif game.finished:
            self._turn(key)
        elif key == "?":
            self._words = self.rules.instructions
        elif key in self._keys:
            game.move(self.rules.choices(self._moment)[self._keys.index(key)])
            self._is_outcome = not game.moves
            self._play_from(0 if self.rules.flies else FRAMES)

    def _play_from(self, frame: int) -> None:
        if self._timer:
            self._timer.stop()
        self._frame = frame
        if frame < FRAMES:
            self._timer = self.set_timer(
                FRAME_SECONDS, functools.partial(self._play_from, frame + 1)
            )
        elif self._is_outcome:
            self._timer = self.set_timer(OUTCOME_SECONDS, self._carry_on)
        self.redraw()

    def _carry_on(self) -> None:
        game, self._words = self.game, ()
        if self._is_outcome and not game.finished:
            news = self.rules.interlude(game.rows[game.done], game.rows[game.done - 1])
            over = "Practice is over. From here on, it counts." * (game.done == game.practice)
            self._words = tuple(filter(None, (over, news)))
        self._is_outcome = False
        self._play_from(FRAMES)

    @property
    def _moment(self) -> Moment:
        game = self.game
        row, scale = game.rows[game.done - self._is_outcome], game.scenario.experiment.scale()
        return Moment(row, game.moves, self._frame / FRAMES, scale, game.options)

    @functools.cached_property
    def _played(self) -> Played:
        return self.game.result()

    def _portrait(self) -> Job[PersonFit]:
        return self.shell.jobs.ask("fit", fit_person, self._played.experiment, self._played.data)

    def _turn(self, key: str) -> None:
        if key in ("up", "down"):
            self._scrolled = max(self._scrolled + (2 if key == "down" else -2), 0)
        elif key == "b":
            self._page, self._scrolled = max(self._page - 1, 0), 0
        elif key in ("space", "enter") and self._page < 2:
            self._page += 1
        elif key in ("space", "enter") and (job := self._portrait()).done:
            values = job.result.fit.values if job.result else {}
            scenario = self.game.scenario.with_files([self.game.path])
            scenario = scenario.with_values({n: round(v, 4) for n, v in values.items()})
            words = "Your own trials, counted from 0, with the fitted values. Press n to step."
            self.shell.go_to(LabScreen(State.of(scenario, self._played.data).saying(words)))

    def draw(self) -> None:
        game, (width, height) = self.game, self.app.size
        notice = notice_lines(self.notice, width)
        room = height - 2 - len(notice)
        if game.finished and not self._is_outcome:
            progress, (body, hints) = RESULTS[self._page], self._results(width, room)
        else:
            scene, hints = self._scene()
            above = [self._score(width), *[line()] * ((room - 1 - len(scene)) // 2)]
            body = above + [centred(spans, width) for spans in scene]
            number = game.done + (not self._is_outcome)
            progress = f"trial {number - game.practice}/{len(game.rows) - game.practice}"
            progress = f"practice {number}/{game.practice}" if number <= game.practice else progress
        hints += key_hints(("q", "quit" if game.finished else "quit; every trial is saved", "q"))
        lines = [*self.banner(game.scenario.title, progress), *(body + [[]] * room)[:room]]
        self._pane.show([*lines, *notice, hints], self.shell.look)

    def _score(self, width: int) -> Line:
        """It rises when the ship lands, and not before."""
        game, is_landing = self.game, self._is_outcome and self._frame < FRAMES
        first = 0 if game.done + (not self._is_outcome) <= game.practice else game.practice
        total = float(game.rows["reward"][first : game.done - is_landing].sum())
        score = line(
            f" {self.rules.score.capitalize()}: ", Span(result_pages.score_text(total), "warn bold")
        )
        done = round(20 * len(game.played) / (len(game.rows) - game.practice))
        return justified(score, [Span("━" * done, "accent"), dim("─" * (20 - done) + " ")], width)

    def _scene(self) -> tuple[Lines, Line]:
        carry_on = key_hints(("space", "continue", "space"))
        if self._is_outcome:
            return self.rules.outcome(self._moment), carry_on
        if self._words:
            paragraphs = [s for words in self._words for s in (*wrapped(words, TEXT_WIDTH), [])]
            return [*paragraphs, line(bold("Press space to begin."))], carry_on
        shown = "← →" if self.game.options == 2 else " ".join(self._keys)
        hints = key_hints((shown, "choose", ""), ("?", "instructions", "?"))
        return self.rules.offer(self._moment), hints

    def _results(self, width: int, height: int) -> tuple[Lines, Line]:
        width = min(width, RESULTS_WIDTH)
        try:
            lines = to_lines(self._result(width), (width - 1, height), self.shell.look.pen)
        except InputError as error:  # the file has gone, or was changed
            lines = [[], *indented(wrapped(str(error), width - 2, "bad"))]
        hints = [
            ("space", RESULTS[self._page + 1], "space"),
            *[("b", "back", "b")] * bool(self._page),
        ]
        overflow = max(len(lines) - height, 0)
        hints += [("↑↓", "more", "down")] * bool(overflow)
        return lines[min(self._scrolled, overflow) :], key_hints(*hints)

    def _result(self, width: int) -> Picture:
        game, job = self._played, self._portrait()  # it is fitted while the first pages are read
        if self._page == 0:
            return result_pages.story(game, self.rules.score, width - 8)
        if self._page == 1:
            return result_pages.among_people(game, width)
        if job.result is None:
            return waiting(job, "Fitting the model to your choices", width)[
                : None if job.error else -1
            ]
        return result_pages.estimates(game, job.result, width)
