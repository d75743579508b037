"""A task played by a person, saved after every trial in a file that `--data` reads."""

import csv
import io
import zlib
from dataclasses import replace
from pathlib import Path

import numpy as np

from reward_lab.engine.data.reading import joined, read_text
from reward_lab.engine.dataset import Dataset
from reward_lab.engine.errors import InputError
from reward_lab.engine.experiment import SEEDS
from reward_lab.engine.export import as_csv
from reward_lab.engine.files import as_text, read_bytes, write_text
from reward_lab.engine.numerics import Array
from reward_lab.engine.runs import draw
from reward_lab.scenarios.scenario import Scenario

PRACTICE_TRIALS = 5
MAX_TRIALS = 5_000  # the file is rewritten whole after each, so that it is never half-written


class Game:
    def __init__(self, scenario: Scenario, participant: str, path: Path) -> None:
        scenario.task.require_choices()
        self.task = scenario.task
        self.participant, self.path = participant, path
        self.scenario = replace(
            scenario, experiment=scenario.experiment.with_settings(scenario.game)
        )
        experiment = self.scenario.experiment
        if experiment.trials > MAX_TRIALS:
            raise InputError(
                f"the game has {experiment.trials:,} trials; the limit is {MAX_TRIALS:,}."
            )
        # Each name gets its own draws, and the same ones when it resumes.
        own = zlib.crc32(participant.encode(errors="replace"))
        experiment = experiment.with_seed((experiment.seed + own) % (SEEDS[1] + 1))
        practice = draw(experiment, range(1, 2)).rows[:PRACTICE_TRIALS]
        if restarts := scenario.task.restarts:
            practice[restarts] = 0  # so that it is told apart from the first real one
        self.practice = len(practice)
        self.rows: Array = np.concatenate([practice, draw(experiment, range(1)).rows])
        self.done = 0
        self.moves: list[int] = []  # made so far in the current trial
        self._saved = ""
        if path.exists():
            self._resume()

    @property
    def finished(self) -> bool:
        return self.done == len(self.rows)

    def move(self, choice: int) -> None:
        """Make the current trial's next choice. If that ends the trial, save it.

        If it cannot be saved, InputError is raised and the choice can be made again.
        """
        moves = [*self.moves, choice]
        self._respond(moves)
        if len(moves) < len(self.task.moves):
            self.moves = moves
            return
        if self._on_disk() != self._saved:
            raise InputError(f"{self.path}: was changed by something else. Quit, and start again.")
        text = self._saved + self._line()
        write_text(self.path, [text], overwrite=True)
        self._saved, self.done, self.moves = text, self.done + 1, []

    def as_data(self) -> Dataset:
        """The saved trials, read as `--data` would read them."""
        experiment = self.scenario.experiment
        return joined(
            experiment, [read_text(experiment, io.StringIO(self._saved), str(self.path), {})]
        )

    def _respond(self, moves: list[int]) -> None:
        self.task.respond(self.rows[self.done], moves, self.scenario.experiment.values)

    def _line(self) -> str:
        row = self.rows[self.done : self.done + 1]
        table = {
            "participant": np.array([self.participant], object),
            "trial": row["trial"],
            "practice": np.array([int(self.done < self.practice)]),
        } | {name: row[name] for name in self.scenario.task.columns}
        return "".join(as_csv([table], header=self.done == 0))

    def _on_disk(self) -> str:
        if not self.path.exists():
            return ""
        return as_text(read_bytes(self.path, 10_000_000), self.path).read()

    def _resume(self) -> None:
        """Replay the file's choices. Only a file that they reproduce exactly is this game's."""
        text = self._on_disk()
        try:
            for saved in csv.DictReader(text.splitlines()):
                moves = [("0", "1", "2").index(saved[move.column]) for move in self.task.moves]
                for made in range(len(moves)):
                    self._respond(moves[: made + 1])
                self._saved += self._line()
                self.done += 1
        except (KeyError, ValueError, IndexError, csv.Error):
            pass
        if self._saved != text:
            raise InputError(
                f"{self.path}: exists, and is not this game as '{self.participant}' left it. "
                "It was not changed. Resume with the same scenario, name and seed, or use -o for "
                "a new file."
            )
