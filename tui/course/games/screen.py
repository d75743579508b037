"""On this screen a person plays a task, and then sees what they did."""

import functools
import shlex
from pathlib import Path
from typing import Any, ClassVar

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.timer import Timer

from reward_lab.charts.picture import Picture
from reward_lab.charts.text import Line, Lines, Span, bold, dim, line
from reward_lab.engine.core.errors import counted
from reward_lab.engine.inference.person import PersonFit, fit_person
from reward_lab.tui.app.drawing.picture import to_lines
from reward_lab.tui.app.drawing.text import centred, indented, justified, key_hints, wrapped
from reward_lab.tui.app.jobs import Work
from reward_lab.tui.app.pages.page import waiting
from reward_lab.tui.app.screens.base import BaseScreen
from reward_lab.tui.app.screens.lab import LabScreen
from reward_lab.tui.app.state.state import Notice, State
from reward_lab.tui.app.widgets.dialogs import Menu, MenuOption, Prompt, file_prompt
from reward_lab.tui.app.widgets.pane import Pane, notice_lines
from reward_lab.tui.course.games import results
from reward_lab.tui.course.games.game import Game
from reward_lab.tui.course.games.views import ANIMATION_FRAMES, GAMES, GameMoment, keys_for

FRAME_SECONDS = 0.07
OUTCOME_SECONDS = 1.0
TEXT_WIDTH = 64
RESULTS_WIDTH = 100
PROGRESS_BAR_CELLS = 20
SCROLL_ROWS = 2

# The results have three pages, and then they open the lab.
RESULT_TITLES = ("what you did", "you among others", "a model of you", "replay your trials")
COUNTS_PAGE, COMPARISON_PAGE, ESTIMATES_PAGE = range(3)

_CONTINUE_KEYS = ("space", "enter")
_ASCII_ARROWS = {"<": "left", ">": "right"}  # in ASCII, the screen shows the arrows as these


class PlayScreen(BaseScreen):
    """The screen shows a message, an offer, an outcome, or, after the last trial, the results."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("r", "retry_saving", "try again to save"),
        Binding("s", "save_elsewhere", "save in another file"),
    ]

    def __init__(self, game: Game, command: str = "reward-lab play") -> None:
        """`command` is the command line that started the game."""
        super().__init__()
        self.game = game
        self._discards_unsaved = False  # whether the player chose to quit without saving
        self._view = GAMES[game.task.name]
        self._command = command
        self._first_path = game.path
        self._keys = keys_for(game.options)
        self._message = self._opening_message()  # paragraphs that wait for the space bar
        self._shows_outcome = False
        self._frame = ANIMATION_FRAMES
        self._timer: Timer | None = None
        self._page = COUNTS_PAGE
        self._scrolled = 0
        self._pane = Pane("body")

    def _opening_message(self) -> tuple[str, ...]:
        game = self.game
        if game.finished:
            return ()
        if game.done:
            return (*self._view.instructions, "You will continue from where you stopped.")
        real = len(game.rows) - game.practice
        length = f"There are {game.practice} practice trials, then {real} real ones."
        return (*self._view.instructions, length)

    def panes(self) -> ComposeResult:
        yield self._pane

    # Playing.

    def on_key(self, event: events.Key) -> None:
        key = event.character if event.is_printable and event.key != "space" else event.key
        if key and not self.is_too_small:
            self.attempt(lambda: self._take_key(_ASCII_ARROWS.get(key, key)))
        if self.app.screen is not self:  # the key must not act on the next screen too
            event.stop()

    def _take_key(self, key: str) -> None:
        if key == "k":
            self._show_command()
        elif self._shows_outcome or self._message:
            if key in _CONTINUE_KEYS:
                self._continue()
        elif self.game.finished:
            self._take_results_key(key)
        elif key == "?":
            self._message = self._view.instructions
        elif key in self._keys:
            self.game.move(self._view.actions(self._moment)[self._keys.index(key)])
            self._shows_outcome = not self.game.moves
            self._animate_from(0 if self._view.is_animated else ANIMATION_FRAMES)

    def _show_command(self) -> None:
        command = self._command
        if self.game.path != self._first_path:
            command = f"reward-lab play {shlex.quote(str(self.game.path))}"
        self.show_commands({"This game": command})

    def _animate_from(self, frame: int) -> None:
        if self._timer:
            self._timer.stop()
        self._frame = frame
        if frame < ANIMATION_FRAMES:
            next_frame = functools.partial(self._animate_from, frame + 1)
            self._timer = self.set_timer(FRAME_SECONDS, next_frame)
        elif self._shows_outcome:
            self._timer = self.set_timer(OUTCOME_SECONDS, self._continue)
        self.redraw()

    def _continue(self) -> None:
        """Leave an outcome or a message."""
        is_between_trials = self._shows_outcome and not self.game.finished
        self._message = self._message_before_next_trial() if is_between_trials else ()
        self._shows_outcome = False
        self._animate_from(ANIMATION_FRAMES)

    def _message_before_next_trial(self) -> tuple[str, ...]:
        game, paragraphs = self.game, []
        if game.done == game.practice:
            paragraphs.append("The practice is over. The real trials begin now.")
        last, coming = game.rows[game.done - 1], game.rows[game.done]
        if self._view.new_block and coming["block"] != last["block"]:
            paragraphs.append(self._view.new_block(coming))
        return tuple(paragraphs)

    @property
    def _shown_trial(self) -> int:
        """This is the index of the row on screen."""
        return self.game.done - 1 if self._shows_outcome else self.game.done

    @property
    def _moment(self) -> GameMoment:
        game = self.game
        return GameMoment(
            row=game.rows[self._shown_trial],
            moves=game.moves,
            frame=self._frame,
            scale=game.scenario.experiment.scale(),
            options=game.options,
        )

    # When the game cannot be saved.

    def action_retry_saving(self) -> None:
        if self.game.unsaved:
            self.attempt(self._retry_saving)

    def action_save_elsewhere(self) -> None:
        if self.game.unsaved:
            self.open(self._file_prompt(then_quit=False))

    def action_quit(self) -> None:
        if self.game.unsaved and not self.game.save():
            self.open(self._quit_menu("The game is not saved"))
        else:
            self.app.exit()

    def keep_work(self) -> None:
        if self.game.unsaved and not self._discards_unsaved:
            self.game.save_anywhere()

    def _retry_saving(self) -> Notice:
        if self.game.save():
            return Notice(f"Every trial is now saved in {self.game.path}.")
        return Notice("That did not work either. Press s to save in another file.", "warn")

    def _file_prompt(self, then_quit: bool) -> Prompt:
        def save(path: Path, overwrite: bool) -> Notice:
            self.game.save_as(path, overwrite)
            if then_quit:
                self.app.exit()
            return Notice(f"Every trial is now saved in {path}.")

        suggestion = self.game.unused_name(self.game.path.parent)
        return file_prompt("Save the game in another file or folder", str(suggestion), save)

    def _quit_menu(self, heading: str) -> Menu:
        def retry() -> Menu | None:
            if not self.game.save():
                return self._quit_menu("The game still cannot be saved")
            self.app.exit()
            return None

        def discard() -> None:
            self._discards_unsaved = True
            self.app.exit()

        acts = {
            "Save in another file, and quit": lambda: self._file_prompt(then_quit=True),
            "Try again to save, and quit": retry,
            "Go back to the game": lambda: None,
            f"Leave {counted(self.game.unsaved, 'trial')} unsaved, and quit": discard,
        }
        options = [MenuOption(text, act, about=self.game.save_error) for text, act in acts.items()]
        return Menu(heading, options)

    def _unsaved_warning(self, width: int) -> Lines:
        """Return the lines that stay on screen for as long as any trial is not saved."""
        game = self.game
        if not game.unsaved:
            return []
        trials = "1 trial is" if game.unsaved == 1 else f"{game.unsaved:,} trials are"
        summary = f"{trials} not saved. You can continue, and save later."
        reason = notice_lines(Notice(game.save_error, "bad"), width)
        return [*indented(wrapped(summary, width - 2, "bad bold")), *reason]

    # The results.

    @functools.cached_property
    def _played(self) -> results.PlayedGame:
        return self.game.result()

    @property
    def _fit(self) -> Work[PersonFit]:
        return Work("fit", fit_person, self._played.experiment, self._played.data)

    def work(self) -> list[Work[Any]]:
        """The fit runs while the player reads the first two pages of the results."""
        return [self._fit] if self.game.finished else []

    def _take_results_key(self, key: str) -> None:
        if key == "down":
            self._scrolled += SCROLL_ROWS
        elif key == "up":
            self._scrolled = max(self._scrolled - SCROLL_ROWS, 0)
        elif key == "b":
            self._page = max(self._page - 1, COUNTS_PAGE)
            self._scrolled = 0
        elif key in _CONTINUE_KEYS and self._page < ESTIMATES_PAGE:
            self._page += 1
        elif key in _CONTINUE_KEYS and self.shell.jobs.of(self._fit).done:
            self._replay()

    def _replay(self) -> None:
        """Open the player's trials in the lab, with the fitted values on the sliders."""
        if self.game.unsaved and not self.game.save():  # the lab reads them from their file
            self.action_save_elsewhere()
            return
        person = self.shell.jobs.of(self._fit).result
        estimates = person.fit.values if person else {}
        scenario = self.game.scenario.with_files([self.game.path])
        scenario = scenario.with_values({name: round(x, 4) for name, x in estimates.items()})
        words = "These are your trials, from 0, with the fitted values. Press n for the next."
        self.shell.go_to(LabScreen(State.of(scenario, self._played.data).with_notice(words)))

    # Drawing.

    def draw(self) -> None:
        game = self.game
        width, height = self.app.size
        status = [*self._unsaved_warning(width), *notice_lines(self.notice, width)]
        rows = height - 2 - len(status)  # the banner and the keys take one each
        if game.finished and not self._shows_outcome:
            place = RESULT_TITLES[self._page]
            body, hints = self._results(width, rows)
        else:
            place = self._trial_label()
            scene, hints = self._scene()
            body = [self._score_line(width)]
            body += [line()] * ((rows - 1 - len(scene)) // 2)
            body += [centred(spans, width) for spans in scene]
        body = body[:rows] + [line()] * (rows - len(body))
        lines = [*self.banner(game.scenario.title, place), *body, *status]
        self._pane.show([*lines, hints + self._saving_hints()], self.shell.look)

    def _saving_hints(self) -> Line:
        if self.game.unsaved:
            return key_hints(("r", "retry", "r"), ("s", "save elsewhere", "s"), ("q", "quit", "q"))
        if self.game.finished:
            return key_hints(("q", "quit", "q"))
        return key_hints(("q", "quit; every trial is saved", "q"))

    def _trial_label(self) -> str:
        game, number = self.game, self._shown_trial + 1
        if number <= game.practice:
            return f"practice {number}/{game.practice}"
        return f"trial {number - game.practice}/{len(game.rows) - game.practice}"

    def _score_line(self, width: int) -> Line:
        """Return the score and the progress bar. A reward is added once its animation has ended."""
        game = self.game
        first = 0 if self._shown_trial < game.practice else game.practice
        is_waiting = self._shows_outcome and self._frame < ANIMATION_FRAMES
        stop = game.done - 1 if is_waiting else game.done
        total = results.score_text(float(game.rows["reward"][first:stop].sum()))
        score = line(f" {self._view.score_name.capitalize()}: ", Span(total, "warn bold"))
        full = round(PROGRESS_BAR_CELLS * len(game.played) / (len(game.rows) - game.practice))
        bar = [Span("━" * full, "accent"), dim("─" * (PROGRESS_BAR_CELLS - full) + " ")]
        return justified(score, bar, width)

    def _scene(self) -> tuple[Lines, Line]:
        """Return the middle of the screen during the game, and the keys that act on it."""
        continue_hint = key_hints(("space", "continue", "space"))
        if self._shows_outcome:
            return self._view.outcome(self._moment), continue_hint
        if self._message:
            lines: Lines = []
            for paragraph in self._message:
                lines += [*wrapped(paragraph, TEXT_WIDTH), []]
            return [*lines, line(bold("Press space to begin."))], continue_hint
        keys = "← →" if self.game.options == 2 else " ".join(self._keys)
        hints = key_hints((keys, "choose", ""), ("?", "instructions", "?"))
        return self._view.offer(self._moment), hints

    def _results(self, width: int, height: int) -> tuple[Lines, Line]:
        """Return the visible part of the current page of results, and the keys that act on it."""
        width = min(width, RESULTS_WIDTH)
        lines = to_lines(self._results_page(width), (width - 1, height), self.shell.look.pen)
        overflow = max(len(lines) - height, 0)
        hints = [("space", RESULT_TITLES[self._page + 1], "space")]
        if self._page != COUNTS_PAGE:
            hints.append(("b", "back", "b"))
        if overflow:
            hints.append(("↑↓", "more", "down"))
        return lines[min(self._scrolled, overflow) :], key_hints(*hints)

    def _results_page(self, width: int) -> Picture:
        job = self.shell.jobs.of(self._fit)
        if self._page == COUNTS_PAGE:
            return results.counts_page(self._played, self._view.score_name, width - 8)
        if self._page == COMPARISON_PAGE:
            return results.comparison_page(self._played, width)
        if job.result is not None:
            return results.estimates_page(self._played, job.result, width)
        return waiting(job, "Fitting the model to your choices", width, can_carry_on=False)
