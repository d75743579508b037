"""Each task's trial view, against numbers worked by hand, and with any learner."""

import math
from dataclasses import replace

import numpy as np
import pytest

from reward_lab.charts.chart import Chart
from reward_lab.charts.picture import leaves
from reward_lab.charts.views import VIEWS, layout
from reward_lab.charts.views.scene import PinnedRun, Scene
from reward_lab.charts.views.stages import stages_of
from reward_lab.engine.simulation.editing import edited
from reward_lab.engine.simulation.runs import draw, run_one
from reward_lab.scenarios.learners.loading import builtin_learners
from reward_lab.scenarios.loading import load
from reward_lab.tui.app.drawing.arithmetic import Arithmetic
from reward_lab.tui.app.drawing.look import in_ascii
from reward_lab.tui.app.drawing.picture import to_lines
from reward_lab.tui.app.drawing.text import length

SIZE = (54, 14)


def replayed(name, values, learner=None, equations=None, **columns):
    """Return the run of a person whose trials are these columns."""
    experiment = load(name).with_learners([learner] if learner else []).experiment
    experiment = (edited(experiment, *equations) if equations else experiment).with_values(values)
    drawn, count = draw(experiment, range(1)), len(columns["reward"])
    rows = drawn.rows[:count].copy()
    for column, cells in columns.items():
        rows[column] = cells
    return run_one(experiment, replace(drawn, rows=rows, starts=np.array([0, count])))


def view_of(scene):
    return VIEWS[scene.run.experiment.task.kind]


def picture(scene, size=SIZE):
    return layout.trials_picture(view_of(scene), scene, size)


def text(lines):
    return "\n".join("".join(span.text for span in spans) for spans in lines)


def chart(scene, key):
    return next(c for c in leaves(picture(scene)) if isinstance(c, Chart) and c.key == key)


def on_map(scene):
    """Return the map's numbers and labels by their keys."""
    return {s.key: s for spans in view_of(scene).diagram.draw(scene, SIZE) for s in spans if s.key}


def lit(scene, stage):
    """Return the keys of the numbers that a stage highlights on the map."""
    steps = next(s.lines for s in stages_of(scene) if s.name == stage)
    return {
        key for key, span in on_map(replace(scene, lit=steps)).items() if "chosen" in span.style
    }


@pytest.fixture(scope="module")
def two_trips():
    """OTTER to Yellow, which pays 0.9; then from the other port COMET, and Yellow pays 0.2."""
    values = {"alpha": 0.4, "lambda": 0.75, "w": 0.25, "beta": 3}
    trips = {"s1": [1, 0], "action": 0, "observed": 0, "s2": 1, "position": 0, "stimuli_first": 0}
    return Scene(replayed("two-step", values, reward=[0.9, 0.2], **trips), 1)


def test_the_map_has_each_value_before_and_after(two_trips):
    # Yellow: 0.5 + 0.4 × 0.4 = 0.66, then 0.66 − 0.4 × 0.46 = 0.476. OTTER: 0.5 + 0.3 × 0.4.
    # COMET: worth 0.25 × 0.66 + 0.75 × 0.5, and then 0.5 + 0.4 × 0.16 − 0.3 × 0.46 = 0.426.
    numbers = {key: span.text for key, span in on_map(two_trips).items() if "label" not in key}
    assert numbers == {
        **{"old Q2_0": "0.50", "old Q2_1": "0.66", "Q2_1": "0.48", "reward": "0.20"},
        **{"old Q1_0": "0.50", "Q1_0": "0.43", "old Q1_1": "0.50"},
        **{"old Q1_2": "0.62", "old Q1_3": "0.50"},
        **{"Q_0": "0.54", "Q_1": "0.50", "policy_0": "53%", "policy_1": "47%"},
    }
    *_, top, middle, bottom = text(view_of(two_trips).diagram.draw(two_trips, (54, 7))).splitlines()
    assert middle.split()[:3] == ["┗━", "COMET", "53%"]
    assert [row[21:32] for row in (top, middle, bottom)] == [
        *("┏ Yellow ━┓", "┃0.66→0.48┃", "┗paid 0.20┛"),
    ]


@pytest.mark.parametrize("name", ["two-step", "daw"])
def test_a_map_fills_its_room_and_keeps_its_numbers(name):
    scene = Scene(run_one(load(name).experiment), 5)
    numbers = {key: span.text for key, span in on_map(scene).items() if "label" not in key}
    for width, height in (54, 7), (66, 9), (80, 11), (100, 15), (138, 35):
        lines = view_of(scene).diagram.draw(scene, (width, height))
        assert len(lines) == height and width - 4 <= max(map(length, lines)) <= width
        assert numbers.items() <= {(span.key, span.text) for spans in lines for span in spans}


def test_each_stage_lights_the_numbers_that_it_works_on(two_trips):
    assert lit(two_trips, "choose") == {"policy_0", "policy_1"}
    assert lit(two_trips, "surprise") == {"old Q1_0", "old Q2_1", "reward"}
    assert lit(two_trips, "update") == {"Q1_0", "Q2_1"}


def test_the_arithmetic_names_the_planet(two_trips):
    stages = stages_of(two_trips)
    lines = Arithmetic(view_of(two_trips), two_trips, 78).one_stage(stages, 3)
    assert [stage.name for stage in stages] == ["value", "choose", "surprise", "update", "remember"]
    assert "Q2[Yellow] = 0.66 + 0.4 × (−0.46) = 0.476" in text(lines)


def test_model_free_values_are_charted_against_the_planets(two_trips):
    curves = chart(replace(two_trips, chart="model-free"), "model-free").curves
    assert {curve.label: pytest.approx(list(curve.y)) for curve in curves} == {
        "Yellow": [0.5, 0.66, 0.476],
        "COMET": [0.5, 0.5, 0.426],
        "OTTER": [0.5, 0.62, 0.62],
    }


def test_a_typed_table_is_on_the_map_by_how_it_is_indexed():
    rule = "worth = table(0.1, 2)", "choose([0.3, 0.7])\nworth[s2] += 0.5 * (reward - worth[s2])"
    run = replayed("two-step", {}, None, rule, reward=[0.7], action=1, observed=1, s2=0)
    numbers = on_map(Scene(run, 0))
    assert [numbers[key].text for key in ("old worth_0", "worth_0", "policy_1")] == [
        "0.10",
        "0.40",
        "70%",
    ]


def test_a_rare_flight_is_shown_as_one():
    run = replayed("daw", {"alpha": 0.2}, reward=[1, 0], action=[0, 1], s2=1, action2=0)
    rare, common = (text(VIEWS["daw"].diagram.draw(Scene(run, row), SIZE)) for row in (0, 1))
    assert "rare" in rare and "rare" not in common
    assert "▶DUNE    50% 0.50→0.60" in rare and "0.60→0.48" in common


def test_the_update_has_its_old_value_reward_gap_and_step():
    run = replayed("step", {"alpha": 0.3}, "rl", reward=[1, 0.8, 0])
    marks = {mark.key: mark for mark in chart(Scene(run, 1), "update").marks}
    # 0.5 + 0.3 × 0.5 = 0.65, and then 0.3 of the gap of 0.15.
    assert {key: mark.label for key, mark in marks.items()} == {
        **{"before": "old 0.650", "reward": "reward 0.8", "after": "new 0.695"},
        **{"gap": "+0.150", "step": "+0.045"},
    }
    assert (marks["gap"].low, marks["gap"].high) == pytest.approx((0.65, 0.8))
    assert (marks["step"].low, marks["step"].high) == pytest.approx((0.65, 0.695))


def test_the_s_curve_is_the_learners_own_and_has_this_trial_on_it():
    run = replayed("bandit", {"alpha": 0.4, "beta": 3}, action=[0, 1, 1], reward=[1, 0, 1])
    softmax = layout.aside_chart(VIEWS["bandit"], Scene(run, 2), 10)
    (curve,), (point,) = softmax.curves, softmax.marks
    assert softmax.x.title == "Q[B] − Q[A]"
    assert (point.x, point.y) == pytest.approx((0.3 - 0.7, 1 / (1 + math.exp(3 * 0.4))))
    assert curve.at(0.5) == pytest.approx(1 / (1 + math.exp(-3 * 0.5)))


def test_the_s_curve_is_not_drawn_over_values_that_do_not_decide_alone():
    run = replayed("bandit", {}, "q-kernel", action=[0, 1, 1, 1], reward=[1, 0, 1, 0])
    softmax = layout.aside_chart(VIEWS["bandit"], Scene(run, 3), 10)
    assert "log odds" in softmax.x.title
    assert softmax.curves[0].at(softmax.marks[0].x) == pytest.approx(softmax.marks[0].y, abs=1e-3)


def test_cues_have_their_names_and_phases():
    values = chart(
        Scene(run_one(load("blocking").experiment.with_values({"alpha": 0.3})), 0), "values"
    )
    last = {curve.label: round(curve.y[-1], 5) for curve in values.curves}
    assert last == {"A": 0.9996, "B": 0.0004, "C": 0.49995, "D": 0.49995}
    assert values.phases[1] == (19.5, "AB+ CD+, compounds")


def test_a_pin_is_drawn_only_where_it_differs():
    experiment = load("step").experiment
    pin = PinnedRun("α = 0.3", run_one(experiment.with_values({"rl.alpha": 0.3})))
    curves = chart(Scene(run_one(experiment), 0, [pin]), "values").curves
    assert [(c.key, c.label, c.y[1]) for c in curves if c.pin and len(c.x)] == [
        ("rl@1", "RL α = 0.3", 0.35)
    ]


def scenarios_and_learners():
    """Yield a scenario of each task with each built-in learner, and with odd typed equations."""
    names = ("noisy", "inhibition", "bandit-drift", "two-step", "daw", "set-size")
    for name in names:
        task = load(name).task
        yield from ((name, learner.name, None) for learner in builtin_learners(task))
        choices = "choose(table(1 / actions, actions))\n" * len(task.choice_stages)
        if choices:
            yield name, None, ("", choices)
        large_and_diverging = choices + "n += 1\nif n > 2: T += 1e6 * n * reward"
        yield name, None, ("n = 0\nT = table(0, 5, 7)", large_and_diverging)


@pytest.mark.parametrize(("name", "learner", "equations"), list(scenarios_and_learners()))
def test_every_chart_and_stage_of_any_learner_fits_the_screen(name, learner, equations):
    experiment = load(name).with_learners([learner] if learner else []).experiment
    experiment = edited(experiment.one_per_learner()[0], *equations) if equations else experiment
    person = run_one(experiment).data.between(0, 1)
    person = replace(person, rows=person.rows[:30].copy(), starts=np.array([0, 30]))
    person.rows["missed"][4] = True
    run = run_one(experiment, person)
    view = VIEWS[experiment.task.kind]
    names = layout.chart_names(view, Scene(run, 5))
    assert names or not run.traces[0].remembered
    pins = [PinnedRun("pin", run)]
    missed_trial = Scene(run, 4, pins, zoom=1)
    for scene in missed_trial, *(Scene(run, 5, pins, zoom=2, chart=wanted) for wanted in names):
        lines = to_lines(picture(scene), SIZE, "ascii")
        assert len(lines) <= SIZE[1] and max(map(length, lines)) <= SIZE[0]
        assert "?" not in in_ascii(text(lines).replace("?", ""))
    scene = Scene(run, 5)
    stages = stages_of(scene)
    for stage in range(len(stages)):
        lines = Arithmetic(view, scene, 78).one_stage(stages, stage)
        assert len(lines) == 5 and max(map(length, lines)) <= 78


def test_a_learner_with_no_softmax_gets_no_s_curve():
    run = replayed("bandit", {}, "win-stay", action=[0, 1, 1, 1], reward=[1, 0, 1, 0])
    assert layout.aside_chart(VIEWS["bandit"], Scene(run, 3), 10) is None


@pytest.mark.parametrize("rewards", [[1, 1], [0, 0], [0.5, 0.5], [1, 0.7], [0, 0.3], [1, 0]])
def test_the_updates_labels_are_whole_and_on_their_own_rows(rewards):
    update = chart(Scene(replayed("step", {"alpha": 0.45}, "rl", reward=rewards), 1), "update")
    top, gap, step, _ = text(to_lines(update, (54, 4), "braille")).splitlines()
    rows = {"before": top, "reward": top, "gap": gap, "step": step, "after": step}
    assert all(mark.label in rows[mark.key] for mark in update.marks)


def test_another_pages_chart_is_passed_over(two_trips):
    asked, usual = (
        to_lines(picture(replace(two_trips, chart=c)), SIZE, "hd") for c in ("errors", "")
    )
    assert asked == usual and "This trial's update" in text(usual)
