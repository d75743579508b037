"""Figures from the commands and the API."""

import subprocess
import sys
from xml.etree import ElementTree

import numpy as np
import pytest

from reward_lab import api
from reward_lab.api.figures import as_figure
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
    assert (axes.get_xlabel(), axes.get_ylabel()) == ("trial", "x, the expected reward")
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


def test_each_learner_has_a_panel_which_can_be_saved_alone():
    learners = ["pearce-hall", "rescorla-wagner"]
    first, second = api.plot_run("blocking", learner=learners).axes[-2:]
    assert first.get_ylim() == second.get_ylim() and second.get_ylabel() == ""
    (alone,) = api.plot_run("blocking", learner=learners, panel="values-rescorla-wagner").axes
    assert (alone.get_ylabel(), legend(alone)) == ("value", ["A", "B", "C", "D"])


def test_a_command_saves_one_panel_and_prints_the_caption(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert not main(["run", "two-step", "--seed", "7", "-o", "all.svg"])
    said = capsys.readouterr().err
    assert "seed 7." in said and "alone: planets, stay." in said
    assert not any("seed" in text for text in words((tmp_path / "all.svg").read_bytes()))
    assert not main(["run", "two-step", "--panel", "stay", "-o", "one.svg"])
    drawn = words((tmp_path / "one.svg").read_bytes())
    assert "probability of staying" in drawn and "trial" not in drawn
    assert main(["run", "two-step", "--panel", "sty", "-o", "no.svg"]) == 2
    assert "allowed are planets, stay" in capsys.readouterr().err
    assert main(["run", "two-step", "--panel", "stay"]) == 2
    assert not (tmp_path / "no.svg").exists()


def test_one_extreme_person_does_not_flatten_a_figure():
    estimates = np.array([1, 2, 2.5, 3, 4, 5, 100])
    (axes,) = as_figure(Chart([Curve(estimates, np.arange(7.0), kind="dots")], cursor=2)).axes
    assert axes.get_xlim() == (1, 5)
    assert [text.get_text() for text in axes.texts] == ["100"]
    assert [list(line.get_xdata()) for line in axes.lines if len(line.get_xdata())] == [
        *([1, 2, 2.5, 3, 4, 5], [5]),
    ]


def test_axes_have_proper_names():
    (axes,) = api.plot_sweep("bandit", {"beta": (0, 1, 2)}, agents=2).axes
    assert axes.get_xlabel() == "inverse temperature β"
    (axes,) = api.plot_run("counterfactual", panel="learning").axes
    assert axes.get_xlabel() == "block of 16 trials"


def test_a_parameter_that_is_its_own_symbol_is_named_once(tmp_path):
    rule = tmp_path / "mine.toml"
    equations = 'start = "V = 0"\ntrial = "V += c * (reward - V)"'
    rule.write_text(f'format = 1\ntask = "rules"\n{equations}\n[parameters]\nc = 0.2')
    (axes, *_) = api.plot_sweep("step", {"c": (0, 1, 2)}, learner=rule, agents=2).axes
    assert axes.get_xlabel() == "c"
