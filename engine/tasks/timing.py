"""This module lays a conditioning trial out in time steps.

Every trial's last period ends on the same step, and the longest trial begins on step 2. After a
gap comes the reward's step, and then three more.
"""

import functools
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from reward_lab.engine.core.numerics import Array

STEPS_BEFORE, STEPS_FROM_REWARD = 2, 4
MAX_STEPS = 1000
NOT_YET = -1


class Timeline(NamedTuple):
    """What is shown on each step of one pattern of cues. The arrays are [time, cue]."""

    cues: Array  # 1 while the cue is on
    since_onset: Array  # the steps since it last came on, or NOT_YET


@dataclass(frozen=True)
class Timing:
    """A design's cues in time."""

    cues: tuple[str, ...]
    # Each sequence of periods that the design has. A trial's row holds its index.
    patterns: tuple[tuple[str, ...], ...]
    duration: int  # of a period, in steps
    gap: int

    @functools.cached_property
    def end_of_cues(self) -> int:
        """The step that follows the last period."""
        return STEPS_BEFORE + max(map(len, self.patterns)) * self.duration

    @property
    def prediction_time(self) -> int:
        """The first step of the last period, on which a trial's prediction is read."""
        return self.end_of_cues - self.duration

    @property
    def reward_time(self) -> int:
        return self.end_of_cues + self.gap

    @property
    def steps(self) -> int:
        return self.reward_time + STEPS_FROM_REWARD

    def timeline(self, periods: tuple[str, ...]) -> Timeline:
        """Return the timeline of these periods. A cue that is in two in a row stays on."""
        on = np.zeros((self.steps, len(self.cues)))
        first = self.end_of_cues - len(periods) * self.duration
        present = [[cue in period for cue in self.cues] for period in periods]
        on[first : self.end_of_cues] = np.repeat(present, self.duration, axis=0)
        times = np.arange(self.steps)[:, None]
        onsets = np.where(np.diff(on, axis=0, prepend=0) > 0, times, NOT_YET)
        latest = np.maximum.accumulate(onsets, axis=0)
        return Timeline(on, np.where(latest == NOT_YET, NOT_YET, times - latest))
