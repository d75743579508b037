"""The maze's grid and curves, against walks worked by hand."""

import math
from dataclasses import replace

import numpy as np
import pytest
from support import write

from reward_lab.api.request import load_setup
from reward_lab.charts.behaviour import behaviour_picture
from reward_lab.charts.chart import Chart, Series
from reward_lab.charts.figure import render
from reward_lab.charts.maze import MazeGrid, Step
from reward_lab.charts.picture import leaves
from reward_lab.charts.views import VIEWS, layout
from reward_lab.charts.views.scene import PinnedRun, Scene
from reward_lab.engine.simulation.behaviour import measures_by_person
from reward_lab.engine.simulation.editing import edited
from reward_lab.engine.simulation.runs import run_one
from reward_lab.tui.app.drawing.look import Look
from reward_lab.tui.app.drawing.picture import to_lines
from reward_lab.tui.app.drawing.text import length

# The states are  0 1 2
#                 3 4 5
SMALL = "..G\nSC#"
# The first episode has a fall and a bump. The second goes straight, with a miss on the way.
WALK = """participant,trial,state,action,reward,next_state,done
a,0,3,right,-100,3,0
a,1,3,up,0,0,0
a,2,0,left,0,0,0
a,3,0,right,0,1,0
a,4,1,right,1,2,1
a,5,3,up,0,0,0
a,6,,,,,
a,7,0,right,0,1,0
a,8,1,right,1,2,1
a,9,3,up,0,0,0
b,0,3,up,0,0,0
b,1,0,right,0,1,0
b,2,1,right,1,2,1
"""
GUESS = "choose(table(0.25, actions))"


def setup_of(text=SMALL, data=None, trials=40, **keywords):
    file = write("m.toml", f'format = 1\nmodel = "maze"\n[task]\nmap = """\n{text}"""')
    return load_setup(file, data and write("walk.csv", data), {"trials": trials, **keywords})


def walked(equations=None, **keywords):
    setup = setup_of(data=WALK, **keywords)
    experiment = edited(setup.experiment, *equations) if equations else setup.experiment
    return run_one(experiment, setup.data.only(0))


def parts(scene, kind, size=(80, 30)):
    picture = layout.trials_picture(VIEWS["maze"], scene, size)
    return [leaf for leaf in leaves(picture) if isinstance(leaf, kind)]


def words(spans):
    return "".join(span.text for span in spans)


def drawn(scene, size, look=None):
    lines = to_lines(layout.trials_picture(VIEWS["maze"], scene, size), size, "braille")
    assert len(lines) <= size[1] and max(map(length, lines)) <= size[0]
    look = look or Look("none")
    return "\n".join("".join(look.glyphs(text, style) for text, style, _ in row) for row in lines)


def test_the_grid_has_the_values_the_best_moves_and_the_update():
    [grid] = parts(Scene(walked(), 7), MazeGrid)
    # The goal gave Q[1, right] = 0.5, and now Q[0, right] = 0.5 × 0.95 × 0.5.
    np.testing.assert_allclose(grid.values, [0.2375, 0.5, math.nan, 0, math.nan, math.nan])
    assert [np.flatnonzero(row).tolist() for row in grid.best] == [[1], [1], [], [0, 2, 3], [], []]
    assert (grid.agent, grid.updated, grid.title) == (1, 0, "Q-learning, episode 2")
    assert words(grid.caption) in ("Q[0, right] 0.000 → 0.237", "Q[0, right] 0.000 → 0.238")
    assert grid.path == [Step(0, 1), Step(1, 2, is_recent=False), Step(3, 0)]


def test_a_fall_is_drawn_into_the_cliff_and_a_bump_is_not_drawn():
    [grid] = parts(Scene(walked(), 4), MazeGrid)
    assert grid.path == [Step(0, 1), Step(1, 2), Step(3, 0), Step(3, 4)]
    assert (grid.agent, grid.title) == (2, "Q-learning, episode 1")


def test_the_cell_that_is_lit_is_the_one_that_changed():
    [sarsa] = parts(Scene(walked(learner="sarsa"), 1), MazeGrid)  # it learns one move late
    assert (sarsa.updated, words(sarsa.caption)) == (3, "Q[3, right] 0.000 → −50.000")
    run = walked(learner="planner")
    [planner] = parts(Scene(run, 5), MazeGrid)  # one sweep takes the goal's 1 back to state 0
    assert (planner.updated, words(planner.caption)) == (0, "Q[0, right] 0.000 → 0.950")
    assert run.steps(5)[-1].cell == (0, 1)


@pytest.mark.parametrize(
    ("start", "update", "value", "has_arrows"),
    [
        ("seen = table(0, states)", "seen[state] += 1", 2, False),
        ("H = table(0, actions, states)", "H[action, state] += 1", 1, True),
        ("count = 0", "count += 1", math.nan, False),
        ("", "", math.nan, False),
    ],
)
def test_a_typed_learners_table_is_found_by_its_shape(start, update, value, has_arrows):
    scene = Scene(walked((start, f"{GUESS}\n{update}")), 3)
    [grid] = parts(scene, MazeGrid)
    np.testing.assert_equal(grid.values[0], value)
    assert grid.best.any() == has_arrows
    assert ("no value for each cell" in drawn(scene, (54, 14))) == math.isnan(value)


def test_episodes_come_from_done_alone():
    run = walked()
    for name, expected in ("moves", [5, 3]), ("return", [-99, 1]):
        [chart] = parts(Scene(run, 7, chart=name), Chart)
        assert (list(chart.curves[0].x), list(chart.curves[0].y)) == ([1, 2], expected)
        assert chart.cursor == 2
    setup = setup_of(data=WALK)
    measures = measures_by_person(setup.experiment, setup.data)
    assert list(measures["moves_in_episode_1"]) == [5, 3]
    np.testing.assert_equal(measures["return_in_episode_2"], [1, math.nan])


def test_a_groups_curves_are_means_of_several_episodes_once_they_are_long():
    task = setup_of().experiment.task
    means = {f"moves_in_episode_{n}": float(n) for n in range(1, 101)}
    chart = behaviour_picture(task, [Series("agents", means, "accent", "█")], chart="moves")
    assert chart.title == "Moves by episode (mean of each 2)"
    assert list(chart.curves[0].y[:3]) == [1.5, 3.5, 5.5]
    assert "No one reached a goal" in behaviour_picture(task, [Series("a", {}, "", "█")]).text


def test_the_grid_reads_without_colour_and_in_ascii():
    rows = drawn(Scene(walked(), 7), (16, 8), Look("none", ascii=True)).splitlines()
    assert [row.rstrip() for row in rows[1:7]] == [
        " [:::]+++++",
        " [:>=]=(@)-  G",
        " [:|:]+++++  1",
        " S |  XXXXX#####",
        "  ^v< XXXXX#####",
        "      XXXXX#####",
    ]


def test_learners_and_pins_get_a_grid_each_while_there_is_room():
    run = walked(learner=["maze-q-learning", "sarsa"])
    scene = Scene(run, 4, pins=[PinnedRun("old", walked())], learner="maze-q-learning")

    def titles(scene, size):
        return [grid.title.partition(",")[0] for grid in parts(scene, MazeGrid, size)]

    assert titles(scene, (80, 30)) == ["Q-learning now", "Sarsa", "Q-learning old"]
    assert titles(scene, (22, 5)) == ["Q-learning now", "Sarsa"]
    assert titles(replace(scene, learner="sarsa"), (12, 5)) == ["Sarsa"]


@pytest.mark.parametrize(("across", "down"), [(32, 32), (1024, 1), (1, 40), (2, 1)])
def test_any_map_fits_and_keeps_the_agent_in_view(across, down):
    cells = "G" + "." * (across * down - 2) + "S"
    rows = [cells[first : first + across] for first in range(0, len(cells), across)]
    run = run_one(setup_of("\n".join(rows), trials=6).experiment)
    for size in (54, 14), (54, 4), (92, 30), (200, 60):
        assert drawn(Scene(run, 5), size).count("@") == 1


def test_a_figure_has_the_grid():
    picture = layout.trials_picture(VIEWS["maze"], Scene(walked(), 7), (110, 34))
    assert all(text in render(picture, "svg").decode() for text in ("0.50", "episode 2", "max Q"))
