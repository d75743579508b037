"""A person does the task, and then sees their own behaviour and fit."""

import functools

from textual import events
from textual.app import ComposeResult
from textual.timer import Timer

from reward_lab.charts.behaviour import PORTRAYALS, behaviour_picture
from reward_lab.charts.behaviour import series as groups
from reward_lab.engine.behaviour import Summary, of_people
from reward_lab.engine.dataset import Dataset
from reward_lab.engine.fitting.person import Portrait, portray
from reward_lab.scenarios.games import Game
from reward_lab.tui.drawing.picture import to_lines
from reward_lab.tui.drawing.text import (
    Line,
    Lines,
    bold,
    centred,
    dim,
    indented,
    key_hints,
    line,
    wrapped,
)
from reward_lab.tui.games import GAMES
from reward_lab.tui.jobs import Job
from reward_lab.tui.pages import fit
from reward_lab.tui.pages.waiting import waiting
from reward_lab.tui.screens.base import BaseScreen
from reward_lab.tui.screens.lab import LabScreen
from reward_lab.tui.state.state import State
from reward_lab.tui.widgets.bars import notice_lines
from reward_lab.tui.widgets.pane import Pane

OUTCOME_SECONDS = 1.1
TEXT_WIDTH = 64
HONESTY = (
    "Any value in an interval explains your choices about as well as the best. 'Unclear' means "
    "that they all do. A short game leaves intervals wide, and they describe this game, not you."
)
AT_CHANCE = "These choices are too few, or too like guessing, to trust any of these values."


class PlayScreen(BaseScreen):
    def __init__(self, game: Game, command: str = "reward-lab play") -> None:
        super().__init__()
        view = GAMES[game.scenario.task.name]
        self.game, self.rules, self._command = game, view, command
        self._scenario = game.scenario.with_files([game.path])
        self._keys = ("left", "right") if view.options == 2 else tuple("123"[: view.options])
        real = len(game.rows) - game.practice
        start = f"First come {game.practice} practice trials, then {real} real ones."
        place = "You will carry on where you stopped." if game.done else start
        self._words: tuple[str, ...] = () if game.finished else (*view.instructions, place)
        self._outcome: Timer | None = None
        self._results_page = 0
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
        elif self._outcome or self._words:
            if key in ("space", "enter"):
                self._carry_on()
        elif game.finished:
            if key in ("space", "enter"):
                self._next_result()
            elif key == "b":
                self._results_page = 0
        elif key == "?":
            self._words = self.rules.instructions
        elif key in self._keys:
            choices = self.rules.offer(game.rows[game.done], game.moves)[1]
            game.move(choices[self._keys.index(key)])
            if not game.moves:
                self._outcome = self.set_timer(OUTCOME_SECONDS, self._carry_on)

    def _carry_on(self) -> None:
        game, self._words = self.game, ()
        if self._outcome and not game.finished:
            news = self.rules.interlude(game.rows[game.done], game.rows[game.done - 1])
            over = "Practice is over. From here on, it counts." * (game.done == game.practice)
            self._words = tuple(filter(None, (over, news)))
        if self._outcome:
            self._outcome.stop()
        self._outcome = None
        self.redraw()

    @functools.cached_property
    def _data(self) -> Dataset:
        return self.game.as_data()

    @functools.cached_property
    def _behaviour(self) -> Summary:
        return of_people(self._scenario.experiment, self._data)

    def _portrait(self) -> Job[Portrait]:
        return self.shell.jobs.ask("fit", portray, self._scenario.experiment, self._data)

    def _next_result(self) -> None:
        if self._results_page == 0:
            self._results_page = 1
        elif (job := self._portrait()).done:
            values = job.result.fit.values if job.result else {}
            scenario = self._scenario.with_values({n: round(v, 4) for n, v in values.items()})
            words = f"Your own trials, counted from 0: press n to step. {self.rules.names}"
            self.shell.go_to(LabScreen(State.of(scenario, self._data).saying(words)))

    def draw(self) -> None:
        game, (width, height) = self.game, self.app.size
        notice = notice_lines(self.notice, width)
        room = height - 2 - len(notice)
        if game.finished and not self._outcome:
            body, hints = self._results(width, room)
            progress = "results"
        else:
            scene, hints = self._scene()
            body = [[]] * ((room - len(scene)) // 3) + [centred(spans, width) for spans in scene]
            number = game.done + (not self._outcome)
            progress = f"trial {number - game.practice}/{len(game.rows) - game.practice}"
            progress = f"practice {number}/{game.practice}" if number <= game.practice else progress
        hints += key_hints(("q", "quit; every answered trial is saved", "q"))
        lines = [
            *self.banner(game.scenario.title, progress),
            *(body + [[]] * room)[:room],
            *notice,
            hints,
        ]
        self._pane.show(lines, self.shell.look)

    def _scene(self) -> tuple[Lines, Line]:
        game, carry_on = self.game, key_hints(("space", "continue", "space"))
        if self._outcome:
            return self.rules.outcome(
                game.rows[game.done - 1], self._scenario.experiment.scale()
            ), carry_on
        if self._words:
            paragraphs = [
                spans for words in self._words for spans in (*wrapped(words, TEXT_WIDTH), [])
            ]
            return [*paragraphs, line(bold("Press space to begin."))], carry_on
        shown = "← →" if self.rules.options == 2 else " ".join(self._keys)
        hints = key_hints((shown, "choose", ""), ("?", "instructions", "?"))
        return self.rules.offer(game.rows[game.done], game.moves)[0], hints

    def _results(self, width: int, height: int) -> tuple[Lines, Line]:
        task, job = self._scenario.task, self._portrait()
        if self._results_page == 0:
            own, room = self._behaviour, (min(width - 2, 100), height - 2)
            series = [groups.person(own, "you"), *groups.published(task)]
            chart = to_lines(behaviour_picture(task, series, room), room, self.shell.look.pen)
            return [*chart, [], line(dim(f" {PORTRAYALS[task.name].note}"))], key_hints(
                ("space", "your fit", "space")
            )
        hints = key_hints(("space", "replay your trials", "space"), ("b", "back", "b"))
        if job.result is None:
            return waiting(job, "Fitting the model to your choices", width)[:-1], hints
        result = job.result.fit
        lines = [line(bold(f"The {result.variant} model, fitted to your {result.trials} trials"))]
        lines += [*fit.estimates(self._scenario.experiment.parameters, result), []]
        lines += [
            line(p.symbol, dim(f": {p.help}"))
            for p in self._scenario.experiment.parameters
            if p.name in result.free
        ]
        verdict = (
            wrapped(AT_CHANCE, width - 2, "warn")
            if result.at_chance
            else wrapped(HONESTY, width - 2)
        )
        return indented([*lines, [], *verdict]), hints
