"""This module takes a conditioning learner through trials and their time steps, in many lanes.

A lane is a stretch of rows with a set of parameter values. `equations.batches` gives the code.
"""

import functools
from collections.abc import Iterator, Mapping
from typing import Any, TypeAlias

import numpy as np

from reward_lab.engine.core.dataset import input_field
from reward_lab.engine.core.errors import InputError
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.core.work import on_pause
from reward_lab.engine.equations.batches import FAULTS, before_place
from reward_lab.engine.simulation.model import PREDICTION, Model
from reward_lab.engine.tasks.timing import Timing

CELLS_AT_ONCE = 16_000  # in one table of all the lanes, so that the work stays in the cache
_MOST_CELLS_KEPT = 100_000  # of the inputs of one trial, which later trials use again

Names: TypeAlias = dict[str, Any]


def chunks(model: Model, lanes: int) -> list[slice]:
    """Divide so many lanes into those that are best run together."""
    size = max(CELLS_AT_ONCE // model.batches().largest_table, 1)
    return [slice(first, min(first + size, lanes)) for first in range(0, lanes, size)]


def stretches(firsts: Array, stops: Array) -> Array:
    """Return the rows of each stretch as [trial, lane], with −1 beyond a shorter one's end."""
    index = firsts + np.arange((stops - firsts).max())[:, None]
    return np.where(index < stops, index, -1)


class Lanes:
    """One learner's runs, which advance together. `names` holds every value as it is now.

    Use it inside `np.errstate(all="ignore")`, as a learner may diverge.
    """

    def __init__(
        self,
        model: Model,
        given: Mapping[str, Any],  # each parameter, as one number or as a value for each lane
        rows: Array,
        index: Array,  # of the rows, as [trial, lane]
        checks_every_nan: bool = False,
    ) -> None:
        assert model.timing
        self.model, self.timing = model, model.timing
        self.program = model.batches(checks_every_nan)
        self.names: Names = {name: np.float64(value) for name, value in given.items()}
        self.names[FAULTS] = np.False_
        rewards = rows["reward"][index]
        self._shown = {
            "cues": _shared(rows["cues"][index, : model.options].swapaxes(1, 2).astype(float)),
            "reward": _numbers(np.nan_to_num(rewards) if model.is_timed else rewards),
            **{n: _numbers(rows[input_field(n)][index]) for n in model.equations.inputs},
        }
        self._patterns = _shared(rows["pattern"][index])
        learns = _shared(~rows["probe"][index] & (index >= 0))
        self._learns = [True if in_lanes.all() else in_lanes for in_lanes in learns]
        self.program.start(self.names, True)

    def begin(self, trial: int) -> None:
        """Run the learner's `trial`."""
        on_pause.get()()
        self.before = {before_place(name): self.names[name] for name in self.program.remembered}
        for name, values in self._shown.items():
            self.names[name] = values[trial]
        self.program.trial(self.names, self._learns[trial])

    def steps(self, trial: int) -> Iterator[int]:
        """Run `step` on each time step of a trial that has begun, and then yield its time."""
        names, step, learns = self.names, self.program.step, self._learns[trial]
        reward, reward_time, nothing = names["reward"], self.timing.reward_time, np.float64(0)
        for time, shown in enumerate(_inputs(self.timing, self._patterns[trial])):
            names["time"], names["cues"], names["moments"] = shown
            names["reward"] = reward if time == reward_time else nothing
            step(names, learns)
            yield time

    def run(self, trial: int) -> Names:
        """Run a whole trial, and return the values of its row.

        What is remembered is as the trial leaves it. The rest is as on the step of its prediction.
        """
        self.begin(trial)
        if not self.model.is_timed:
            return dict(self.names)
        shown, prediction_time = (
            {n: self.names[n] for n in self._shown},
            self.timing.prediction_time,
        )
        for time in self.steps(trial):
            if time == prediction_time:
                values = self.names | shown
        return values | {name: self.names[name] for name in (*self.program.remembered, FAULTS)}

    def with_columns(self, values: Names, before: Names, trial: int) -> Names:
        """Return the values with those of the learner's [columns]."""
        values = values | before
        self.program.columns(values, self._learns[trial])
        return values

    def prediction(self, values: Names) -> Any:
        """Return the trial's prediction from the values of its row, or NaN after a fault."""
        if self.model.names_its_prediction:
            predicted = values[PREDICTION]
        elif table := self.model.cue_table:
            predicted = (self.before[before_place(table)] * values["cues"]).sum(axis=0)
        else:
            raise InputError(
                f"{self.model.learner.title} makes no prediction. Add a line that sets a number "
                f"called {PREDICTION}."
            )
        return np.where(values[FAULTS], np.nan, predicted)


def _shared(values: Array) -> Array:
    """Return one lane in place of many that are all alike, so that their work is done once."""
    first = values[..., :1]
    return first if np.array_equal(values, np.broadcast_to(first, values.shape), True) else values


def _numbers(values: Array) -> Array:
    values = _shared(values)
    return values[:, 0] if values.shape[1] == 1 else values


def _inputs(timing: Timing, patterns: Array) -> Any:
    """Return the `time`, `cues` and `moments` of each step, for a trial's pattern in each lane."""
    if len(patterns) * len(timing.cues) * timing.steps**2 > _MOST_CELLS_KEPT:
        return _make_inputs(timing, patterns)
    return _kept_inputs(timing, tuple(patterns.tolist()))


@functools.lru_cache(maxsize=128)
def _kept_inputs(timing: Timing, patterns: tuple[int, ...]) -> list[tuple[Any, Array, Array]]:
    return list(_make_inputs(timing, np.array(patterns)))


def _make_inputs(timing: Timing, patterns: Array) -> Iterator[tuple[Any, Array, Array]]:
    distinct, lanes = np.unique(patterns, return_inverse=True)
    timelines = [timing.timeline(timing.patterns[pattern]) for pattern in distinct]
    cues, since_onset = (
        np.stack(part, axis=-1)[..., lanes] for part in zip(*timelines, strict=True)
    )
    ages = np.arange(timing.steps)[:, None]
    for time in range(timing.steps):
        moments = np.ascontiguousarray(since_onset[time][:, None] == ages, float)
        yield np.float64(time), np.ascontiguousarray(cues[time]), moments
