"""Figures from the commands and the API."""

import subprocess
import sys
from xml.etree import ElementTree

import numpy as np
import pytest

from reward_lab import api
from reward_lab.charts.chart import Axis, BarGroup, Bars, Chart, Curve, Point, Series
from reward_lab.charts.figure import render
from reward_lab.charts.picture import Note, Stack
from reward_lab.tui.cli import main


def words(svg):
    return [
        text.text for text in ElementTree.fromstring(svg).iter("{http://www.w3.org/2000/svg}text")
    ]


def legend(axes):
    return [text.get_text() for text in axes.get_legend().get_texts()]


@pytest.mark.parametrize(
    ("command", "start"),
    [
        ("run blocking -o figure.png", b"\x89PNG"),
        ("run daw --trials 20 -o figure.PDF", b"%PDF"),
        (
            "sweep step --vary rl.alpha=0:1:3 --vary rl.bias=0:1:2 --agents 2 -o figure.svg",
            b"<?xml",
        ),
    ],
)
def test_a_command_writes_the_format_that_the_name_asks_for(command, start, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert not main(command.split())
    assert (tmp_path / command.split()[-1]).read_bytes().startswith(start)


def test_a_run_has_labelled_axes_a_legend_and_the_learners_values():
    (axes, *_) = api.plot_run("step", parameters={"rl.alpha": 0.3}).axes
    assert (axes.get_xlabel(), axes.get_ylabel()) == ("trial", "value")
    assert legend(axes) == ["WM", "RL", "Habit"]
    assert axes.lines[1].get_ydata()[:3] == pytest.approx([0.5, 0.35, 0.245])


def test_a_sweep_draws_the_outcome_that_was_asked_for():
    vary, outcome = {"rl.alpha": (0, 0.01, 2)}, "rl_final_value"
    (axes, *_) = api.plot_sweep("step", vary, outcome=outcome, agents=2).axes
    # 49 trials of 0, 100 of 1 and 100 of 0.
    last = (1 - (1 - 0.5 * 0.99**49) * 0.99**100) * 0.99**100
    assert axes.lines[0].get_ydata() == pytest.approx([0.5, last])
    assert "rl.alpha" in axes.get_xlabel()


def test_users_words_stay_words():
    odd, x = r"$\nosuch$ <b>", np.arange(3.0)
    curves = [Curve(x, x, label=f"_{odd}"), Curve(x, np.array([np.inf, np.nan, 1e300]))]
    chart = Chart(
        curves, Axis(odd), Axis(odd, names={1: odd}), odd, [Point(1, 1, odd)], phases=[(0, odd)]
    )
    bars = Bars([Series(odd, {"a": 1}, "accent", "█")], [BarGroup("a", odd)], [odd], odd)
    picture = Stack([chart, bars, Note("a\x1b[31m")])
    svg = render(picture, "svg", odd)
    assert words(svg).count(odd) == 11 and f"_{odd}" in words(svg)


def test_matplotlib_waits_until_a_figure_is_wanted():
    code = (
        "import sys, reward_lab.api, reward_lab.tui.app.application, reward_lab.tui.cli.run;"
        "sys.exit('matplotlib' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True).returncode == 0


def test_the_legend_names_every_learner():
    (axes, *_) = api.plot_run("blocking", learner=["rescorla-wagner", "pearce-hall"]).axes
    assert legend(axes) == ["A", "B", "C", "D", "rescorla-wagner", "pearce-hall"]


def test_a_parameter_that_is_its_own_symbol_is_named_once(tmp_path):
    rule = tmp_path / "mine.toml"
    equations = 'start = "V = 0"\ntrial = "V += c * (reward - V)"'
    rule.write_text(f'format = 1\ntask = "rules"\n{equations}\n[parameters]\nc = 0.2')
    (axes, *_) = api.plot_sweep("step", {"c": (0, 1, 2)}, learner=rule, agents=2).axes
    assert axes.get_xlabel() == "c"
