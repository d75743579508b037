"""Pins and learners in one picture: their colours, their names and their panels."""

import pytest

from reward_lab.charts.chart import Chart
from reward_lab.charts.picture import leaves
from reward_lab.charts.views import VIEWS, layout
from reward_lab.charts.views.scene import PinnedRun, Scene
from reward_lab.engine.simulation.runs import run_one
from reward_lab.scenarios.loading import load
from reward_lab.tui.app.drawing.picture import to_lines


def pinned_scene(name, parameter, pinned=(0.1, 0.5, 0.9)):
    experiment = load(name).experiment
    pins = [PinnedRun(f"α = {x}", run_one(experiment.with_values({parameter: x}))) for x in pinned]
    return Scene(run_one(experiment.with_values({parameter: 0.3})), 0, pins)


def picture(scene, size):
    return layout.trials_picture(VIEWS[scene.run.experiment.task.kind], scene, size)


def charts(scene, size=(78, 14)):
    return [leaf for leaf in leaves(picture(scene, size)) if isinstance(leaf, Chart)]


def text(scene, size):
    lines = to_lines(picture(scene, size), size, "braille")
    return "\n".join("".join(span.text for span in spans) for spans in lines)


@pytest.mark.parametrize(
    "name", ["step", "blocking", "bandit", "two-step", "daw", "go-no-go", "iowa"]
)
def test_three_pins_and_the_live_curve_differ_in_colour_and_are_all_named(name):
    scene = pinned_scene(name, {"step": "rl.alpha", "iowa": "rate"}.get(name, "alpha"))
    for size in (54, 14), (110, 32):
        drawn = text(scene, size)
        assert all(f" = {value}" in drawn for value in (0.1, 0.3, 0.5, 0.9)), drawn
        for chart in charts(scene, size):
            styles = [c.style for c in chart.curves if c.kind == "line" and len(c.x)]
            assert len(set(styles)) == len(styles)


def test_each_cue_has_a_panel_in_which_the_pins_are_compared():
    panels = charts(pinned_scene("blocking", "alpha"))
    assert [panel.title for panel in panels] == ["A", "B", "C", "D"]
    after_one_reward = {curve.label: curve.y[1] for curve in panels[0].curves}
    assert after_one_reward == {"α = 0.1": 0.1, "α = 0.5": 0.5, "α = 0.9": 0.9, "α = 0.3": 0.3}


def test_each_learner_has_a_panel_with_its_own_choices():
    run = run_one(load("bandit").with_learners(["q-learning", "kalman"]).experiment)
    first, second = charts(Scene(run, 0), (110, 20))
    assert (first.title, second.title) == ("Q-learning", "Kalman filter")
    assert first.y_limits == second.y_limits
    for panel, trace in zip((first, second), run.traces, strict=True):
        assert [curve.label for curve in panel.curves if curve.kind == "line"] == ["A", "B"]
        assert list(panel.strips[1].heights) == list(trace.data.rows["action"])


def test_a_pin_under_the_live_curve_is_accounted_for():
    scene = pinned_scene("blocking", "alpha", pinned=[0.3])
    assert len(charts(scene)) == 1
    assert "pin α = 0.3: same curve" in text(scene, (54, 14))
