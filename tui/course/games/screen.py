"""On this screen a person plays a task, and then sees what they did."""

import functools
import shlex
from pathlib import Path
from typing import Any, ClassVar

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.timer import Timer

from reward_lab.charts.text import Line, Lines, Span, bold, dim, line
from reward_lab.engine.core.errors import counted
from reward_lab.tui.app.drawing.picture import to_lines
from reward_lab.tui.app.drawing.text import centred, indented, justified, key_hints, wrapped
from reward_lab.tui.app.jobs import Work
from reward_lab.tui.app.screens.base import BaseScreen
from reward_lab.tui.app.screens.lab import LabScreen
from reward_lab.tui.app.state.state import Notice, State
from reward_lab.tui.app.widgets.dialogs import Act, Menu, MenuOption, Prompt, file_prompt
from reward_lab.tui.app.widgets.pane import Pane, notice_lines
from reward_lab.tui.course.games import results
from reward_lab.tui.course.games.game import Game
from reward_lab.tui.course.games.played import score_of
from reward_lab.tui.course.games.result_pages import (
    COUNTS_PAGE,
    ESTIMATES_PAGE,
    RESULT_TITLES,
    ResultPages,
)
from reward_lab.tui.course.games.view import ANIMATION_FRAMES, ARROW_SIGNS, GameMoment
from reward_lab.tui.course.games.views import view_of

FRAME_SECONDS = 0.07
OUTCOME_SECONDS = 1.0
TEXT_WIDTH = 64
RESULTS_WIDTH = 100
PROGRESS_BAR_CELLS = 20
SCROLL_ROWS = 2
MOST_KEYS_LISTED = 10
FRAME_ROWS = 3  # the banner, the score and the keys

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
        self._view = view_of(game)
        self._command = command
        self._first_path = game.path
        self._message = self._opening_message()  # paragraphs that wait for the space bar
        self._message_page = 0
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
        if game.practice:
            length = f"There are {game.practice} practice trials, then {real} real ones."
        else:
            length = f"You have {counted(real, results.trial_name(game.task))}."
        return (*self._view.instructions, f"{length} {self._view.practice_note}")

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
        elif self._message_page + 1 < len(self._message_pages):
            if key in _CONTINUE_KEYS:
                self._message_page += 1
        elif self._shows_outcome or self._message:
            if key in _CONTINUE_KEYS:
                self._continue()
        elif self.game.finished:
            self._take_results_key(key)
        elif self.game.fault:
            return
        elif key == "?":
            self._message = self._view.instructions
        elif key in (choices := self._view.choices(self._moment)):
            self._choose(choices[key])

    def _choose(self, action: int) -> None:
        self.game.move(action)
        self._shows_outcome = not self.game.moves
        if self._shows_outcome and not self._view.pause(self._moment) and not self.game.finished:
            self._continue()
        else:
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
            seconds = OUTCOME_SECONDS * max(self._view.pause(self._moment), 1)
            self._timer = self.set_timer(seconds, self._continue)
        self.redraw()

    def _continue(self) -> None:
        """Leave an outcome or a message."""
        is_between_trials = self._shows_outcome and not self.game.finished and not self.game.fault
        self._shows_outcome = False
        self._message_page = 0
        self._message = self._message_before_next_trial() if is_between_trials else ()
        self._animate_from(ANIMATION_FRAMES)

    def _message_before_next_trial(self) -> tuple[str, ...]:
        news = self._view.news(self._moment)
        if self.game.done == self.game.practice:
            return "The practice is over. The real trials begin now.", *news
        return tuple(news)

    @property
    def _shown_trial(self) -> int:
        """This is the index of the row on screen."""
        return self.game.done - 1 if self._shows_outcome else self.game.done

    @property
    def _moment(self) -> GameMoment:
        game, is_practice = self.game, self._shown_trial < self.game.practice
        width, height = self.app.size
        return GameMoment(
            rows=game.rows[0 if is_practice else game.practice : self._shown_trial + 1],
            is_practice=is_practice,
            moves=game.moves,
            frame=self._frame,
            scale=game.scenario.experiment.scale(),
            options=game.options,
            size=(width, height - FRAME_ROWS - len(self._unsaved_warning(width))),
        )

    # When the game cannot be saved.

    def action_retry_saving(self) -> None:
        if self.game.unsaved:
            self.attempt(self._retry_saving)

    def action_save_elsewhere(self) -> None:
        if self.game.unsaved:
            self.open(self._file_prompt(then=lambda: None))

    def leave(self, go: Act, doing: str) -> object:
        if self.game.unsaved and not self.game.save():
            return self._leaving_menu("The game is not saved", go, doing)
        return go()

    def keep_work(self) -> None:
        if self.game.unsaved and not self._discards_unsaved:
            self.game.save_anywhere()

    def _retry_saving(self) -> Notice:
        if self.game.save():
            return Notice(f"Every trial is now saved in {self.game.path}.")
        return Notice("That did not work either. Press s to save in another file.", "warn")

    def _file_prompt(self, then: Act) -> Prompt:
        def save(path: Path, overwrite: bool) -> object:
            self.game.save_as(path, overwrite)
            return then() or Notice(f"Every trial is now saved in {path}.")

        suggestion = self.game.unused_name(self.game.path.parent)
        return file_prompt("Save the game in another file or folder", str(suggestion), save)

    def _leaving_menu(self, heading: str, go: Act, doing: str) -> Menu:
        def retry() -> object:
            if not self.game.save():
                return self._leaving_menu("The game still cannot be saved", go, doing)
            return go()

        def discard() -> object:
            self._discards_unsaved = True
            return go()

        acts: dict[str, Act] = {
            f"Save in another file, and {doing}": lambda: self._file_prompt(then=go),
            f"Try again to save, and {doing}": retry,
            "Go back to the game": lambda: None,
            f"Leave {counted(self.game.unsaved, 'trial')} unsaved, and {doing}": discard,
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
    def _pages(self) -> ResultPages:
        return ResultPages(self.game.result(), self._view)

    def work(self) -> list[Work[Any]]:
        return self._pages.work if self.game.finished else []

    def _take_results_key(self, key: str) -> None:
        if key == "down":
            _, overflow = self._results_lines()
            self._scrolled = min(self._scrolled + SCROLL_ROWS, overflow)
        elif key == "up":
            self._scrolled = max(self._scrolled - SCROLL_ROWS, 0)
        elif key == "b":
            self._page = max(self._page - 1, COUNTS_PAGE)
            self._scrolled = 0
        elif key in _CONTINUE_KEYS and self._page < ESTIMATES_PAGE:
            self._page += 1
            self._scrolled = 0
        elif key in _CONTINUE_KEYS and self.shell.jobs.of(self._pages.fit).done:
            self._replay()

    def _replay(self) -> None:
        """Open the player's trials in the lab, with the fitted values on the sliders."""
        if self.game.unsaved and not self.game.save():  # the lab reads them from their file
            self.action_save_elsewhere()
            return
        person = self.shell.jobs.of(self._pages.fit).result
        estimates = person.fit.values if person else {}
        scenario = self.game.scenario.with_files([self.game.path])
        scenario = scenario.with_values({name: round(x, 4) for name, x in estimates.items()})
        words = "These are your trials, from 0, with the fitted values. Press n for the next."
        self.shell.go_to(LabScreen(State.of(scenario, self._pages.played.data).with_notice(words)))

    # Drawing.

    def draw(self) -> None:
        game = self.game
        width, rows = self.app.size.width, self._body_rows
        if game.finished and not self._shows_outcome:
            place = RESULT_TITLES[self._page]
            body, hints = self._results()
        else:
            place = self._trial_label()
            scene, hints = self._scene()
            body = [self._score_line(width)]
            body += [line()] * ((rows - 1 - len(scene)) // 2)
            body += [centred(spans, width) for spans in scene]
        body = body[:rows] + [line()] * (rows - len(body))
        lines = [*self.banner(game.scenario.title, place), *body, *self._status]
        self._pane.show([*lines, hints + self._saving_hints()], self.shell.look)

    @property
    def _status(self) -> Lines:
        width = self.app.size.width
        return [*self._unsaved_warning(width), *notice_lines(self.notice, width)]

    @property
    def _body_rows(self) -> int:
        return self.app.size.height - 2 - len(self._status)  # the banner and the keys take one each

    def _saving_hints(self) -> Line:
        if self.game.unsaved:
            return key_hints(("r", "retry", "r"), ("s", "save elsewhere", "s"), self.back_hint)
        if self.game.finished:
            return key_hints(self.back_hint)
        key, does, _ = self.back_hint
        return key_hints((key, f"{does}; every trial is saved", key))

    def _trial_label(self) -> str:
        game, number = self.game, self._shown_trial + 1
        if number <= game.practice:
            return f"practice {number}/{game.practice}"
        name = results.trial_name(game.task)
        return f"{name} {number - game.practice}/{len(game.rows) - game.practice}"

    def _score_line(self, width: int) -> Line:
        """Return the score and the progress bar. A reward is added once its animation has ended."""
        game = self.game
        first = 0 if self._shown_trial < game.practice else game.practice
        is_waiting = self._shows_outcome and self._frame < ANIMATION_FRAMES
        stop = game.done - 1 if is_waiting else game.done
        total = results.score_text(score_of(game.task, game.rows[first:stop]))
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
            pages = self._message_pages
            page = min(self._message_page, len(pages) - 1)
            prompt = (
                "Press space to begin." if page == len(pages) - 1 else "Press space to read on."
            )
            return [*pages[page], line(bold(prompt))], continue_hint
        if self.game.fault:
            return wrapped(f"The task cannot go on. {self.game.fault}", TEXT_WIDTH, "bad"), []
        signs = [ARROW_SIGNS.get(key, key) for key in self._view.choices(self._moment)]
        keys = " ".join(signs) if len(signs) <= MOST_KEYS_LISTED else f"{signs[0]} … {signs[-1]}"
        hints = key_hints((keys, "choose", ""), ("?", "instructions", "?"))
        return self._view.offer(self._moment), hints

    @property
    def _message_pages(self) -> list[Lines]:
        """This is the message in as many screenfuls as it needs."""
        lines: Lines = []
        for paragraph in self._message:
            lines += [*wrapped(paragraph, TEXT_WIDTH), []]
        rows = max(self._body_rows - 2, 1)  # the score and the prompt take one each
        return [lines[first : first + rows] for first in range(0, len(lines), rows)]

    def _results(self) -> tuple[Lines, Line]:
        """Return the visible part of the current page of results, and the keys that act on it."""
        lines, overflow = self._results_lines()
        hints = [("space", RESULT_TITLES[self._page + 1], "space")]
        if self._page != COUNTS_PAGE:
            hints.append(("b", "previous", "b"))
        if overflow:
            hints.append(("↑↓", "more", "down"))
        return lines[min(self._scrolled, overflow) :], key_hints(*hints)

    def _results_lines(self) -> tuple[Lines, int]:
        """Return all the lines of the current page of results, and how many do not fit."""
        width, rows = min(self.app.size.width, RESULTS_WIDTH), self._body_rows
        page = self._pages.picture(self._page, self.shell.jobs, width)
        lines = to_lines(page, (width - 1, rows), self.shell.look.pen)
        return lines, max(len(lines) - rows, 0)
