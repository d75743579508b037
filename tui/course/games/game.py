"""A game is a task that a person plays. After every trial it is saved, as `--data` reads it.

If a save fails, the game goes on: it keeps every trial in memory, and the next save that works
writes them all.
"""

import itertools
import os
import re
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
from reward_lab.scenarios.scenario import Scenario
from reward_lab.tui.course.games.design import design_of
from reward_lab.tui.course.games.drawn import DrawnTrials
from reward_lab.tui.course.games.played import PlayedGame, played_game
from reward_lab.tui.course.games.saved import (
    DESIGN_COLUMN,
    LEADING_COLUMNS,
    MAX_BYTES,
    GameFile,
    check_size,
    luck_text,
    read_game,
    task_columns,
)
from reward_lab.tui.course.games.worlds import WorldTrials


class Game:
    """A game holds one player's trials. If its file exists, it resumes from there."""

    def __init__(
        self, scenario: Scenario, participant: str, path: Path, trials: int | None = None
    ) -> None:
        self._design = design_of(scenario, trials)
        self.scenario = self._design.scenario
        self.task = self.scenario.task
        self.participant = harmless(participant)
        self.path = path
        self.options = self.scenario.experiment.model().options

        self._columns = task_columns(self.task, self.options)
        check_size(self._design, self._columns)

        experiment = _seeded_for(participant, self.scenario.experiment)
        self.seed = experiment.seed  # this player's own
        source = WorldTrials if self.task.world else DrawnTrials
        self._trials = source(experiment, self._design.trials)
        self.rows = self._trials.rows
        self.practice = self._trials.practice  # how many of the rows are for practice
        self.done = 0  # how many trials have been answered
        self.moves: list[int] = []  # the choices made so far in the current trial

        self.holds_design = True  # whether the file can be resumed with no other settings
        self._saved_text = self._text_on_disk()  # the file, as this game last saw it
        self.text = self._saved_text  # what the file should hold
        if self.text:
            self._resume()
        self._saved_trials = self.done
        self.save_error = ""  # why the last save failed, if it did
        self.fault = ""  # why the task's equations cannot go on, if they have failed
        if not self.finished:
            self._trials.present(self.done)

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
        self._trials.answer(self.done, [*self.moves, choice])
        self.moves.append(choice)
        if len(self.moves) < len(self.task.choice_stages):
            return
        if self.text and not self.text.endswith("\n"):
            self.text += "\n"
        self.text += self._trial_as_csv()
        self.done += 1
        self.moves = []
        self.save()
        if not self.finished:
            try:
                self._trials.present(self.done)
            except InputError as error:
                self.fault = str(error)

    def result(self) -> PlayedGame:
        """Return the answered trials as data, just as reading them from the file would."""
        rows = blank_rows(self.done, self.task.row)
        rows["trial"] = self.rows["trial"][: self.done]
        for place in self._columns.values():
            place.of(rows)[:] = place.of(self.rows[: self.done])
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
        for heading, place in self._columns.items():
            values = place.of(row)
            table[heading] = values.astype(int) if values.dtype == bool else values
        if self.holds_design:
            luck = luck_text(self.task, row[0]) if self.done >= self.practice else ""
            table[DESIGN_COLUMN] = np.array([self._design.as_json() if is_first else luck], object)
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
        self._trials.carry_on_from(file)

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
        if file.task != self.task or file.participant != as_name(self.participant):
            return False
        if done > len(self.rows) or (file.practice != (np.arange(done) < self.practice)).any():
            return False
        fixed = ["trial"]
        if not self.task.world:
            fixed += [name for name in ("block", "set_size") if name in file.columns]
        if any((file.rows[name] != self.rows[name][:done]).any() for name in fixed):
            return False
        if file.design:
            return file.design.has_same_trials(self._design)
        return _could_pay(self.scenario.experiment, file.rows["reward"])


def usual_file(scenario: Scenario, participant: str) -> Path:
    """Return where a player's game is saved, unless they name a file."""
    stem = re.sub(r"[^\w-]", "_", f"{Path(scenario.origin).stem}-{participant}")
    return Path(f"{stem}.csv")


def _seeded_for(participant: str, experiment: Experiment) -> Experiment:
    """Return the experiment with a seed that gives each name its own draws."""
    offset = zlib.crc32(participant.encode(errors="replace"))
    _, largest_seed = SEEDS
    return experiment.with_seed((experiment.seed + offset) % (largest_seed + 1))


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
