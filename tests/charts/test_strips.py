"""A strip shows every trial at its own place, in a figure and in a terminal."""

import math

import numpy as np
import pytest

from reward_lab import api
from reward_lab.charts.chart import Axis, Chart, Strip
from reward_lab.charts.figure import figure
from reward_lab.tui.app.drawing.frame import GUTTER
from reward_lab.tui.app.drawing.picture import to_lines


def filled_trials(strip_axes, trials):
    """Return the trials whose step is filled and in view from its left side to its right."""
    paths = strip_axes.collections[0].get_paths()
    left, right = strip_axes.get_xlim()

    def is_filled(x):
        return left <= x <= right and any(path.contains_point((x, 0.5)) for path in paths)

    return [trial for trial in trials if is_filled(trial - 0.4) and is_filled(trial + 0.4)]


def chart_of(trials, heights):
    strip = Strip("reward", np.array(trials, float), np.array(heights, float), floor=True)
    return Chart([], Axis("trial", (trials[0] - 1, trials[-1])), strips=[strip])


def strip_in_terminal(chart, columns):
    return to_lines(chart, (GUTTER + columns, 8), "braille")[0][-1].text


def test_blocking_shows_every_reward_and_divides_its_phases_between_trials():
    axes = api.plot_run("blocking").axes[0]
    strips = {strip.get_ylabel(): strip for strip in axes.child_axes}
    assert filled_trials(strips["reward"], range(44)) == list(range(40))
    assert filled_trials(strips["cue D"], range(44)) == [*range(21, 40, 2), 43]
    dividers = [line.get_xdata()[0] for line in axes.lines if line.get_linestyle() == ":"]
    assert dividers == [19.5, 39.5]


def test_missed_and_absent_trials_take_no_neighbour_with_them():
    chart = chart_of([1, 2, 3, 4, 5, 8], [1, math.nan, 1, math.nan, 1, 1])
    (strip,) = figure(chart).axes[0].child_axes
    assert filled_trials(strip, range(10)) == [1, 3, 5, 8]
    assert strip_in_terminal(chart, 9) == " ▆ ▆ ▆  ▆"


@pytest.mark.parametrize("columns", [9, 20, 21, 39, 40, 41, 73])
def test_a_terminal_shows_any_one_reward_in_its_own_column(columns):
    for trials in list(range(1, 41)), [*range(1, 5), *range(37, 41)]:
        for rewarded in trials:
            chart = chart_of(trials, [trial == rewarded for trial in trials])
            cells = strip_in_terminal(chart, columns)
            raised = [column for column, cell in enumerate(cells) if cell not in " ▁"]
            assert np.mean(raised) == pytest.approx(rewarded / 40 * (columns - 1), abs=0.51)
