"""A game is a task that a person plays. After every trial it is saved, as `--data` reads it.

If a save fails, the game goes on: it keeps every trial in memory, and the next save that works
writes them all.
"""

import itertools
import os
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np

from reward_lab.engine.core.dataset import blank_rows
from reward_lab.engine.core.errors import InputError
from reward_lab.engine.core.export import as_csv, harmless
from reward_lab.engine.core.files import as_text, read_bytes, write_text
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.data.cells import as_name
from reward_lab.engine.simulation.experiment import SEEDS, Experiment
from reward_lab.engine.simulation.runs import draw
from reward_lab.engine.tasks.schedules import reflected
from reward_lab.scenarios.scenario import Scenario
from reward_lab.tui.course.games.results import PlayedGame, played_game
from reward_lab.tui.course.games.saved import (
    DESIGN_COLUMN,
    LEADING_COLUMNS,
    GameFile,
    column,
    design_of,
    read_game,
    task_columns,
)

PRACTICE_TRIALS = 5
MAX_BYTES = 10_000_000


class Game:
    """A game holds one player's trials. If its file exists, it resumes from there."""

    def __init__(
        self, scenario: Scenario, participant: str, path: Path, trials: int | None = None
    ) -> None:
        self._design = design_of(scenario, trials)
        self.scenario = self._design.scenario
        self.task = scenario.task
        self.participant = harmless(participant)
        self.path = path
        self.options = self.scenario.experiment.model().options

        experiment = _seeded_for(participant, self.scenario.experiment)
        practice = _practice_rows(experiment, self.options)
        real = draw(experiment, range(1)).rows[: self._design.trials]
        self.practice = len(practice)  # how many of the rows are for practice
        self.rows: Array = np.concatenate([practice, real])
        self.done = 0  # how many trials have been answered
        self.moves: list[int] = []  # the choices made so far in the current trial

        self.holds_design = True  # whether the file can be resumed with no other settings
        self._columns = task_columns(self.task, self.options)
        self._saved_text = self._text_on_disk()  # the file, as this game last saw it
        self.text = self._saved_text  # what the file should hold
        if self.text:
            self._resume()
        self._saved_trials = self.done
        self.save_error = ""  # why the last save failed, if it did

    @property
    def finished(self) -> bool:
        return self.done == len(self.rows)

    @property
    def played(self) -> Array:
        """These are the answered trials that count, which are all but the practice."""
        return self.rows[self.practice : self.done]

    @property
    def unsaved(self) -> int:
        """This is the number of answered trials that are only in memory."""
        return self.done - self._saved_trials

    def move(self, choice: int) -> None:
        """Make the current trial's next choice. If that ends the trial, try to save the game."""
        self.moves.append(choice)
        self.task.respond(self.rows[self.done], self.moves, self.scenario.experiment.values)
        if len(self.moves) < len(self.task.choice_stages):
            return
        if self.text and not self.text.endswith("\n"):
            self.text += "\n"
        self.text += self._trial_as_csv()
        self.done += 1
        self.moves = []
        self.save()

    def result(self) -> PlayedGame:
        """Return the answered trials as data, just as reading them from the file would."""
        rows = blank_rows(self.done, self.task.row)
        for name in ("trial", *self._columns):
            column(rows, name)[:] = column(self.rows[: self.done], name)
        file = GameFile(
            path=self.path,
            task=self.task,
            participant=as_name(self.participant),
            columns=self._columns,
            rows=rows,
            practice=np.arange(self.done) < self.practice,
            design=self._design,
        )
        return played_game(file)

    # Saving.

    def save(self) -> bool:
        """Write every trial to the game's file. On failure, set `save_error` and return False."""
        try:
            # A file that is gone or empty holds nobody's work, so it is simply written again.
            if self._text_on_disk() not in ("", self._saved_text):
                raise InputError(
                    f"{self.path}: another program has changed this file, so it is left alone."
                )
            self.save_as(self.path, overwrite=True)
        except InputError as error:
            self.save_error = str(error)
        return not self.save_error

    def save_as(self, path: Path, overwrite: bool = False) -> None:
        """Write every trial to `path`, making its folder if needed, and save there from now on."""
        with suppress(OSError, ValueError):  # writing the file will say what is wrong
            path.parent.mkdir(parents=True, exist_ok=True)
        write_text(path, [self.text], overwrite)
        self.path = path
        self._saved_text = self.text
        self._saved_trials = self.done
        self.save_error = ""

    def save_anywhere(self) -> bool:
        """Save in the game's file, or else in a new one in the first folder that takes it.

        This is for a game that is being closed with no time to ask the player.
        """
        if self.save():
            return True
        for folder in _spare_folders(self.path):
            with suppress(InputError):
                self.save_as(self.unused_name(folder))
                return True
        return False

    def unused_name(self, folder: Path) -> Path:
        """Return a path in the folder that no file has: ana-2.csv for ana.csv, then ana-3.csv."""
        paths = (folder / f"{self.path.stem}-{number}.csv" for number in itertools.count(2))
        return next(path for path in paths if not os.path.lexists(path))

    def _trial_as_csv(self) -> str:
        is_first = self.done == 0
        row = self.rows[self.done : self.done + 1]
        table = {
            "participant": np.array([self.participant], object),
            "trial": row["trial"],
            "practice": np.array([int(self.done < self.practice)]),
        }
        table |= {name: column(row, name) for name in self._columns}
        if self.holds_design:
            table[DESIGN_COLUMN] = np.array([self._design.as_json() if is_first else ""], object)
        return "".join(as_csv([table], header=is_first))

    def _text_on_disk(self) -> str:
        if not os.path.exists(self.path):  # noqa: PTH110 (Path.exists raises in a closed folder)
            return ""
        return as_text(read_bytes(self.path, MAX_BYTES), self.path)

    # Resuming.

    def _resume(self) -> None:
        try:
            file = read_game(self.path)
        except InputError as error:
            raise InputError(f"{error} It was not changed. Use -o for a new file.") from None
        if not self._is_same_game(file):
            how = f"with `reward-lab play {self.path}`" if file.design else "as it was started"
            raise InputError(
                f"{self.path}: exists, and is not this game as '{self.participant}' left it. "
                f"It was not changed. Resume it {how}, or use -o for a new file."
            )
        self._columns = file.columns
        self.holds_design = file.design is not None
        self.done = len(file.rows)
        if not self.finished:
            self._check_header()
        for part in slice(None, self.practice), slice(self.practice, None):
            _join_to_played(self.scenario.experiment, self.rows[part], file.rows[part])
        for name in file.columns:
            column(self.rows, name)[: self.done] = column(file.rows, name)
        if "stimuli_first" in self.task.columns and "stimuli_first" not in file.columns:
            self.rows["stimuli_first"] = 0  # the file could not record that the ships changed sides

    def _check_header(self) -> None:
        """Refuse a file to which a row in the game's own layout could not be added."""
        headings = [*LEADING_COLUMNS, *self._columns]
        if self.holds_design:
            headings.append(DESIGN_COLUMN)
        header = ",".join(headings)
        if self.text.partition("\n")[0] != header:
            raise InputError(
                f"{self.path}: another program has saved it in another layout, so no trial can be "
                f"added. It was not changed. Save it with commas, and the header: {header}"
            )

    def _is_same_game(self, file: GameFile) -> bool:
        """Return whether the file is this game's, judging only by what is not random."""
        done = len(file.rows)
        if file.task is not self.task or file.participant != as_name(self.participant):
            return False
        if done > len(self.rows) or (file.practice != (np.arange(done) < self.practice)).any():
            return False
        fixed = ["trial", *(name for name in ("block", "set_size") if name in file.columns)]
        if any((file.rows[name] != self.rows[name][:done]).any() for name in fixed):
            return False
        if file.design:
            return file.design.has_same_trials(self._design)
        return _could_pay(self.scenario.experiment, file.rows["reward"])


def _seeded_for(participant: str, experiment: Experiment) -> Experiment:
    """Return the experiment with a seed that gives each name its own draws."""
    offset = zlib.crc32(participant.encode(errors="replace"))
    _, largest_seed = SEEDS
    return experiment.with_seed((experiment.seed + offset) % (largest_seed + 1))


def _practice_rows(experiment: Experiment, options: int) -> Array:
    """Return the first trials of a second agent, whose draws differ from the real game's."""
    rows = draw(experiment, range(1, 2)).rows[:PRACTICE_TRIALS]
    if "block" in experiment.task.columns:
        rows["block"] = 0  # the real blocks are counted from 1
    if "payouts" in experiment.task.payouts:
        # A bandit's arms change places on every trial, so that practice does not reveal the best.
        for row in rows:
            for arms in row["payouts"], row["chances"]:
                arms[:options] = np.roll(arms[:options], row["trial"])
    return rows


def _could_pay(experiment: Experiment, rewards: Array) -> bool:
    """Return whether the rewards are on the experiment's scale, and whole only if it pays so."""
    scale = experiment.scale()
    are_whole = not (rewards % 1).any()
    if experiment.settings.get("whole_points", are_whole) != are_whole:
        return False
    return bool(scale.low <= rewards.min() and rewards.max() <= scale.high)


def _spare_folders(path: Path) -> Iterator[Path]:
    """Yield the folders in which to try a new file, starting with the nearest to `path`."""
    yield path.parent
    with suppress(RuntimeError):  # the user has no home
        if os.path.isdir(Path.home()):  # noqa: PTH112 (Path.is_dir raises in a closed folder)
            yield Path.home()
    with suppress(OSError):
        yield Path(tempfile.mkdtemp(prefix="reward-lab-"))


def _join_to_played(experiment: Experiment, drawn: Array, played: Array) -> None:
    """Alter the drawn trials that are still to come, so that they follow on from those played.

    NumPy does not promise that a seed gives the same draws in every release. If they have changed,
    what the player has learned must stay true: payouts drift on from where they were, and each
    stimulus keeps its answer. If they have not changed, this alters nothing.
    """
    if not 0 < len(played) < len(drawn):
        return
    if "correct_action" in experiment.task.payouts:
        _keep_correct_actions(drawn, played)
    elif "payouts" in experiment.task.payouts:
        _continue_arms(experiment, drawn, played)
    elif "drift" in experiment.settings:
        _continue_drift(experiment, drawn, played)


def _continue_drift(experiment: Experiment, drawn: Array, played: Array) -> None:
    """Shift each of a two-step task's drifting payouts to start from its last played value."""
    settings, done = experiment.settings, len(played)
    for name in experiment.task.payouts:
        shift = np.nan_to_num(played[name][-1] - drawn[name][done - 1])
        if shift:
            payouts = reflected(drawn[name][done:] + shift, (settings["low"], settings["high"]))
            drawn[name][done:] = np.rint(payouts) if settings.get("whole_points") else payouts


def _continue_arms(experiment: Experiment, drawn: Array, played: Array) -> None:
    """Shift a bandit's expected rewards to the end of their phase, and its payouts with them."""
    done, scale = len(played), experiment.scale()
    shift = np.nan_to_num(played["chances"][-1] - drawn["chances"][done - 1])
    if not shift.any():
        return
    phase = drawn["phase"][done - 1]  # counted from 1
    trials_left = int((drawn["phase"][done:] == phase).sum())
    ahead = drawn[done : done + trials_left]
    expected = reflected(ahead["chances"] + shift, scale)
    if experiment.settings["phases"][phase - 1].sd is None:
        # `luck` draws an agent's choice. A person needs none, so it can draw the payout here.
        wins = scale.low + scale.span * ahead["luck"][:, None] < expected
        payouts = np.where(wins, scale.high, scale.low)
        ahead["payouts"] = np.where(np.isnan(expected), np.nan, payouts)
    else:
        ahead["payouts"] += expected - ahead["chances"]
    ahead["chances"] = expected


def _keep_correct_actions(drawn: Array, played: Array) -> None:
    """Give each stimulus of the current set-size block the answer that it has had so far."""
    number, size = played["block"][-1], int(played["set_size"][-1])
    block = drawn[drawn["block"] == number]
    seen = played[played["block"] == number]
    answers = np.zeros(size, int)
    answers[block["stimulus"]] = block["correct_action"]
    answers[seen["stimulus"]] = seen["correct_action"]
    # The current round must still show each stimulus once.
    round_start = len(seen) // size * size
    this_round = block["stimulus"][round_start : round_start + size]
    unseen = [stimulus for stimulus in this_round if stimulus not in seen["stimulus"][round_start:]]
    ahead = drawn[len(played) : len(played) + len(block) - len(seen)]
    ahead["stimulus"][: len(unseen)] = unseen[: len(ahead)]
    ahead["correct_action"] = answers[ahead["stimulus"]]
