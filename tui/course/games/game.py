"""A task played by a person, saved after every trial in a file that `--data` reads."""

import zlib
from pathlib import Path

import numpy as np

from reward_lab.engine.core.errors import InputError
from reward_lab.engine.core.export import as_csv, harmless
from reward_lab.engine.core.files import as_text, read_bytes, write_text
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.data.cells import as_name
from reward_lab.engine.simulation.experiment import SEEDS
from reward_lab.engine.simulation.runs import draw
from reward_lab.scenarios.scenario import Scenario
from reward_lab.tui.course.games.design import design_of
from reward_lab.tui.course.games.results import Played, played
from reward_lab.tui.course.games.saved import DESIGN, LEADING, Saved, column, columns_of, read_game
from reward_lab.tui.course.games.splicing import splice

PRACTICE_TRIALS = 5
MAX_BYTES = 10_000_000


class Game:
    def __init__(
        self, scenario: Scenario, participant: str, path: Path, trials: int | None = None
    ) -> None:
        self._design = design_of(scenario, trials)
        self.scenario, self.task = self._design.scenario, scenario.task
        self.participant, self.path = harmless(participant), path
        self.options = self.scenario.experiment.model().options
        # Each name gets its own draws.
        own = zlib.crc32(participant.encode(errors="replace"))
        experiment = self.scenario.experiment
        experiment = experiment.with_seed((experiment.seed + own) % (SEEDS[1] + 1))
        practice = draw(experiment, range(1, 2)).rows[:PRACTICE_TRIALS]
        if "block" in self.task.columns:
            practice["block"] = 0  # so that it is told apart from the first real one
        for row in practice if "payouts" in self.task.payouts else ():
            for arms in row["payouts"], row["chances"]:  # so that practice gives nothing away
                arms[: self.options] = np.roll(arms[: self.options], row["trial"])
        real = draw(experiment, range(1)).rows[: self._design.trials]
        self.practice = len(practice)
        self.rows: Array = np.concatenate([practice, real])
        self.done = 0
        self.moves: list[int] = []  # made so far in the current trial
        self._columns, self._is_described = columns_of(self.task, self.options), True
        self._saved = self._on_disk()
        if self._saved:
            self._resume()

    @property
    def finished(self) -> bool:
        return self.done == len(self.rows)

    @property
    def played(self) -> Array:
        """The answered trials that count."""
        return self.rows[self.practice : self.done]

    def move(self, choice: int) -> None:
        """Make the current trial's next choice. If that ends the trial, save it.

        If it cannot be saved, InputError is raised and the choice can be made again.
        """
        moves = [*self.moves, choice]
        self.task.respond(self.rows[self.done], moves, self.scenario.experiment.values)
        if len(moves) < len(self.task.moves):
            self.moves = moves
            return
        if self._on_disk() != self._saved:
            raise InputError(f"{self.path}: was changed by something else. Quit, and start again.")
        text = self._saved.removesuffix("\n") + "\n" * bool(self._saved) + self._line()
        write_text(self.path, [text], overwrite=True)
        self._saved, self.done, self.moves = text, self.done + 1, []

    def result(self) -> Played:
        return played(read_game(self.path), self.scenario.experiment)

    def _line(self) -> str:
        row = self.rows[self.done : self.done + 1]
        table = {
            "participant": np.array([self.participant], object),
            "trial": row["trial"],
            "practice": np.array([int(self.done < self.practice)]),
        } | {name: column(row, name) for name in self._columns}
        if self._is_described:
            table[DESIGN] = np.array(["" if self.done else self._design.describe()], object)
        return "".join(as_csv([table], header=self.done == 0))

    def _on_disk(self) -> str:
        return as_text(read_bytes(self.path, MAX_BYTES), self.path) if self.path.exists() else ""

    def _resume(self) -> None:
        try:
            saved = read_game(self.path)
        except InputError as error:
            raise InputError(f"{error} It was not changed. Use -o for a new file.") from None
        if not self._is_this(saved):
            how = f"with `reward-lab play {self.path}`" if saved.design else "as it was started"
            raise InputError(
                f"{self.path}: exists, and is not this game as '{self.participant}' left it. "
                f"It was not changed. Resume it {how}, or use -o for a new file."
            )
        self._columns, self._is_described = saved.columns, saved.design is not None
        self.done = len(saved.rows)
        header = ",".join([*LEADING, *saved.columns, *[DESIGN] * self._is_described])
        if not self.finished and self._saved.partition("\n")[0] != header:
            raise InputError(
                f"{self.path}: another program has saved it in another layout, so no trial can be "
                f"added. It was not changed. Save it with commas, and the header: {header}"
            )
        for part in slice(self.practice), slice(self.practice, None):
            splice(self.scenario.experiment, self.rows[part], saved.rows[part])
        for name in saved.columns:
            column(self.rows, name)[: self.done] = column(saved.rows, name)
        if "stimuli_first" in {*self.task.columns} - {*saved.columns}:
            self.rows["stimuli_first"] = 0  # it has nowhere to say that the ships changed sides

    def _is_this(self, saved: Saved) -> bool:
        """Judged on all that chance has no part in."""
        done, rewards = len(saved.rows), saved.rows["reward"]
        if saved.task is not self.task or saved.participant != as_name(self.participant):
            return False
        if done > len(self.rows) or (saved.practice != (np.arange(done) < self.practice)).any():
            return False
        fixed = {"trial", "block", "set_size"} & {"trial", *saved.columns}
        if any((saved.rows[name] != self.rows[name][:done]).any() for name in fixed):
            return False
        if saved.design:
            return saved.design.is_like(self._design)
        experiment = self.scenario.experiment
        low, high = experiment.scale()
        whole = experiment.settings.get("whole_points", not (rewards % 1).any())
        return bool(low <= rewards.min() <= rewards.max() <= high and whole != (rewards % 1).any())
