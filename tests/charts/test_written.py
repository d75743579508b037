"""The screen and the behaviour charts that any task file gets."""

import math
from dataclasses import replace

import numpy as np
import pytest
from support import write
from written_tasks import TASK_FILES

from reward_lab.charts import series
from reward_lab.charts.behaviour import behaviour_picture, behaviour_view
from reward_lab.charts.chart import BarGroup, Bars, Chart, Series
from reward_lab.charts.picture import leaves
from reward_lab.charts.views import VIEWS, layout
from reward_lab.charts.views.scene import PinnedRun, Scene
from reward_lab.charts.views.stages import stages_of
from reward_lab.engine.simulation.behaviour import summarise_agents
from reward_lab.engine.simulation.editing import edited
from reward_lab.engine.simulation.runs import run_one
from reward_lab.scenarios.loading import load
from reward_lab.tui.app.drawing.arithmetic import Arithmetic
from reward_lab.tui.app.drawing.look import in_ascii
from reward_lab.tui.app.drawing.picture import to_lines
from reward_lab.tui.app.drawing.text import length

SIZE, VIEW = (54, 15), VIEWS["written"]


@pytest.fixture(autouse=True)
def task_files(own_folder):
    for name, content in TASK_FILES.items():
        write(name, content)


def replayed(name, csv, learner=None, **values):
    scenario = load(name).with_learners([learner] if learner else []).with_values(values)
    scenario = scenario.with_files([write("person.csv", csv)])
    return run_one(scenario.experiment, scenario.read_data())


def text(lines):
    return "\n".join("".join(span.text for span in spans) for spans in lines)


def panels(scene, size=SIZE):
    picture = layout.trials_picture(VIEW, scene, size)
    return {leaf.title: leaf for leaf in leaves(picture) if isinstance(leaf, Chart)}


def arithmetic(run, row):
    scene = Scene(run, row)
    return text(Arithmetic(VIEW, scene, 100).whole(stages_of(scene, whole=True)))


GO_NO_GO = """\
cue,action,reward
go to win,go,1
wait to avoid,go,-1
go to win,go,1
wait to win,wait,0
go to avoid,wait,-1
"""


def test_each_cue_has_a_panel_of_its_own_values_and_choices():
    run = replayed("go-no-go", GO_NO_GO, "cue-q-learning", alpha=0.5)
    shown = panels(Scene(run, 1))
    assert list(shown) == ["go to win", "wait to win", "go to avoid", "▸ wait to avoid"]
    wait, go = shown["go to win"].curves
    assert (go.label, go.y.tolist(), wait.y.any()) == ("go", [0, 0.5, 0.5, 0.75, 0.75, 0.75], False)
    assert shown["▸ wait to avoid"].curves[1].y[-1] == -0.5
    np.testing.assert_equal(shown["wait to win"].strips[0].heights, [*[math.nan] * 3, 0, math.nan])
    assert "Q[go to win, go] = 0.5 + 0.5 × 0.5 = 0.750" in arithmetic(run, 2)


def test_a_table_is_found_whichever_way_round_it_is_indexed():
    rule = "choose([0.5, 0.5])\nk = cue // 2\nW[action, k] += reward"
    experiment = edited(load("go-no-go").experiment, "W = table(0, actions, 2)", rule)
    person = replayed("go-no-go", GO_NO_GO).data
    shown = panels(Scene(run_one(experiment, person), 0))
    last = {title: [curve.y[-1] for curve in chart.curves] for title, chart in shown.items()}
    assert last == {"▸ k 0": [0, 2], "k 1": [-1, -1]}


def test_pairs_have_panels_that_the_test_phase_does_not_join():
    shown = panels(Scene(run_one(load("selection").experiment)))
    assert list(shown) == ["A or B", "C or D", "E or F"]
    assert shown["A or B"].phases == [(-1, "training"), (179.5, "test")]


def test_the_cursors_panel_is_among_those_that_fit_and_restarts_are_marked():
    run = run_one(load("twelve.toml").experiment)
    for row in range(12):  # each cue comes once
        shown = panels(Scene(run, row))
        label = run.experiment.task.definition.labels("cue")[run.rows["cue"][row]]
        assert len(shown) == 4 and f"▸ {label}" in shown
    assert next(iter(shown.values())).phases == [(29.5, "restart")]
    assert len(panels(Scene(run))) == 12  # a figure has them all


OFFERED = "left,right,probe,action,reward\nA,C,0,A,1\nB,B,0,B,0\nA,C,1,C,\nA,C,0,A,1\n"


def test_offers_are_rescaled_a_forced_trial_teaches_and_a_probe_does_not():
    run = replayed("offers.toml", OFFERED, alpha=1, beta=math.log(4), q_init=0)
    # After the first trial Q = [1, 0, 0], so the weights are 4, 1 and 1.
    forced, probe = arithmetic(run, 1), arithmetic(run, 2)
    assert "had to take B" in forced and "P[B] = 1 → B" in forced and "Q[B] = 0 + 1 × 0" in forced
    assert "= [0.667, 0.167, 0.167]" in probe
    assert "P[A, C] = [0.667, 0.167] / 0.833 = [0.8, 0.2] → C" in probe
    assert (
        "The choice is scored, and nothing is learned" in probe
        and "δ" not in probe
        and "+=" not in probe
    )
    assert VIEW.update(Scene(run, 2)) is None
    assert VIEW.update(Scene(run, 0))[1:4] == (0, 1, 1)
    assert "A 80%  [C] 20%" in text(VIEW.diagram.draw(Scene(run, 2), (54, 1)))


def test_the_task_and_the_learner_take_turns_in_the_arithmetic():
    run = run_one(load("offers.toml").experiment)
    assert [stage.name for stage in stages_of(Scene(run, 1))] == [
        *("task", "choose", "outcome", "update")
    ]
    assert "reward = prize × (action == 0) = 1 × 0 = 0" in arithmetic(run, 1)
    assert "task" not in arithmetic(replayed("offers.toml", OFFERED), 1)  # a person's world is past
    maze = Scene(run_one(load("maze").experiment.with_settings({"trials": 5})), 1)
    assert not any(line.is_of_task for stage in stages_of(maze) for line in stage.lines)


def test_the_tasks_arithmetic_starts_from_what_it_remembers():
    counting = TASK_FILES["offers.toml"].replace("act()", "act()\nn += 2")
    write("count.toml", counting.replace("trial =", 'start = "n = 1"\ntrial ='))
    assert "n = 9 + 2 = 11" in arithmetic(run_one(load("count.toml").experiment), 4)


def test_an_update_moves_towards_what_the_equations_name():
    run = replayed("iowa", "action,reward,gain,loss\nB,-400,100,500\n", shape=0.5, loss_aversion=2)
    update = VIEW.update(Scene(run, 0))  # u = −2 × √4, and the rate is 0.2
    assert (update.target, update.reward, update.after) == ("u", -4, -0.8)
    actor = run_one(load("selection").with_learners(["actor-critic"]).experiment)
    assert VIEW.update(Scene(actor, 3)) is None  # a preference has no gap to close


def test_products_of_tables_and_draws_are_written_out():
    rule = "q = W @ identity(2)[1]\ntop = max(W, axis=1)\nchoose([0.5, 0.5])"
    run = run_one(edited(load("go-no-go").experiment, "W = [[1, 2], [4, 3]]", rule))
    lines = arithmetic(run, 0)
    assert "[[1, 2], [4, 3]] @ [0, 1] = [2, 3]" in lines
    assert "max([[1, 2], [4, 3]], axis=1) = [2, 4]" in lines
    assert layout.chart_names(VIEW, Scene(run, 0))[0] == "choice"  # it never learns W
    selection = run_one(load("selection").experiment)
    first = selection.rows["first"][0]
    assert f"first = 2 × deal(3) = 2 × {first // 2} = {first}" in arithmetic(selection, 0)


ODD_LEARNER = (
    "n = 0\nT = table(0, 5, 7)",
    "choose(table(1 / actions, actions))\nn += 1\nT += 1e90 * n * reward",
)
CASES = [
    *(("go-no-go", learner) for learner in ("pavlovian", "q-learning", "win-stay")),
    *(("selection", learner) for learner in ("actor-critic", "kalman")),
    *((name, None) for name in ("iowa", "counterfactual", *TASK_FILES)),
    ("criterion-reversal", "double-update"),
    ("ten.toml", "double-update"),
    ("offers.toml", ODD_LEARNER),
    ("twelve.toml", ("", "choose([0, 1, 0])")),
]


@pytest.mark.parametrize(("name", "learner"), CASES)
def test_every_chart_and_stage_fits_the_screen(name, learner):
    experiment = load(name).with_learners([learner] if isinstance(learner, str) else []).experiment
    experiment = experiment.with_settings({"trials": 36})
    pins = [PinnedRun("pin", run_one(experiment.with_learners(load(name).experiment.learners)))]
    agent = run_one(edited(experiment, *learner) if isinstance(learner, tuple) else experiment)
    person = replace(agent.data, rows=agent.rows.copy())
    person.rows["missed"][4], person.rows["action"][4] = True, -1
    scenes = [Scene(run_one(agent.experiment, person), 4, pins), Scene(agent, 5, pins, zoom=2)]
    names = layout.chart_names(VIEW, Scene(agent, 3))
    scenes += [Scene(agent, 3, pins, chart=chart) for chart in names]
    for scene, size in [*((scene, SIZE) for scene in scenes), (scenes[2], (92, 29))]:
        lines = to_lines(layout.trials_picture(VIEW, scene, size), size, "ascii")
        assert len(lines) <= size[1] and max(map(length, lines)) <= size[0], text(lines)
        assert name == "twelve.toml" or "?" not in in_ascii(text(lines))
    stages = stages_of(scenes[1])
    for stage in range(len(stages)):
        lines = Arithmetic(VIEW, scenes[1], 78).one_stage(stages, stage)
        assert len(lines) == 5 and max(map(length, lines)) <= 78


def test_measures_are_bars_or_curves_and_cells_without_trials_are_left_out():
    task = load("twelve.toml").task
    means = {"accuracy_0": 0.5, "accuracy_2": 1, "pay_0_1": -7500, "curve_0_1": 0, "curve_9_1": 1}
    group = Series("people", dict.fromkeys(task.measures, math.nan) | means, "dim", "▒")
    accuracy, pay, curve = leaves(behaviour_picture(task, [group]))
    assert [bar.label for bar in accuracy.groups] == ["apple", "桃の花"]
    assert accuracy.limits == (0, 1) and pay.limits == (-8000, 0)
    assert (curve.title, curve.curves[0].x.tolist()) == ("Curve, by cue % 2: 1", [0, 9])
    assert "No trial" in behaviour_picture(task, [group], chart="never").text


@pytest.mark.parametrize("name", [*TASK_FILES, "iowa", "selection"])
def test_the_behaviour_charts_fit_the_width(name):
    experiment = load(name).experiment
    groups = [series.agents(summarise_agents(experiment, 3))] * 4
    for chart in "", *behaviour_view(experiment.task).charts:
        picture = behaviour_picture(experiment.task, groups, (54, 19), chart)
        assert max(map(length, to_lines(picture, (54, 19), "braille"))) <= 54


def test_a_negative_bar_hangs_from_zero():
    group = Series("agents", {"gain": 2, "loss": -2}, "accent", "█")
    bars = Bars([group], [BarGroup("gain", "gain"), BarGroup("loss", "loss")])
    _, *rows, _ = text(to_lines(bars, (27, 8), "braille")).splitlines()
    assert [row[:7].strip() for row in rows] == ["│", "2┤", "│", "0┤", "│", "−2┤"]
    assert "".join(row[11] for row in rows[1:]) == "▄█▀  "
    assert "".join(row[21] for row in rows[3:]) == "▄█▀"
    assert "−2.00" in rows[2]
