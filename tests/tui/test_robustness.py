"""Nothing that a user presses or loads may raise, or reach plotext and abort the process."""

import gc
import random
from pathlib import Path

import numpy as np
import pytest
from driving import lab, running
from hypothesis import given
from hypothesis import strategies as st
from support import CLEAN, write

from reward_lab.scenarios.games import Game
from reward_lab.scenarios.loading import load
from reward_lab.tui.drawing.chart import Curve, axis, limits_of, plot
from reward_lab.tui.drawing.text import length
from reward_lab.tui.screens.play import PlayScreen

KEYS = [
    *["up", "down", "left", "right", "enter", "escape"] * 4,
    *["space", "tab", "backspace", *"<>nbNB.,g+-012345679phtrd[]wfamosekuvl?cxjé"],
]
SIZES = [(80, 24), (80, 22), (97, 31), (160, 50), (30, 8), (1, 1)]


async def mash(user, seed, rounds, keys=KEYS):
    rng = random.Random(seed)
    for number in range(rounds):
        await user.press(" ".join(rng.choices(keys, k=5)))
        if number % 8 == 7:
            await user.pilot.resize_terminal(*rng.choice(SIZES))
            await user.settle()
            await user.pilot.resize_terminal(*rng.choice(SIZES[:4]))
    await user.press("escape escape")
    await user.until("reward-lab")
    assert user.app.is_running


@pytest.mark.parametrize(
    "words",
    [
        "patterns --preset diverging",
        "step --data one.csv",
        "two-step --data odd.csv --set beta=1e12 --set q_init=-1e12",
        "two-step --trials 1",
        "daw",
        "set-size --set set_sizes=1,9 --set presentations=1",
    ],
)
async def test_random_keys_in_the_lab(words):
    write("one.csv", "reward\nNaN\n1\n")
    write("odd.csv", CLEAN.replace("0.7", "1e12") + "nobody,0,0,0,,,\n")
    async with lab(words, ascii=words == "daw") as user:
        await mash(user, words, rounds=24)


@pytest.mark.parametrize("task", ["two-step", "daw", "set-size"])
async def test_random_keys_in_a_game(task):
    game = Game(load(task), "ana", Path("ana.csv"))
    async with running(lambda: PlayScreen(game)) as user:
        await mash(user, task, rounds=16, keys=KEYS + ["space", "1"] * 20)
    assert game.done


@given(
    st.lists(
        st.floats(-1e13, 1e13) | st.sampled_from([np.nan, np.inf, -np.inf]),
        min_size=1,
        max_size=300,
    ),
    st.integers(9, 90),
    st.integers(1, 12),
    st.sampled_from(["braille", "hd", "ascii"]),
    st.booleans(),
)
def test_any_values_make_a_chart_of_the_right_size(values, width, height, pen, fixed_limits):
    curve = Curve(np.arange(len(values), dtype=float), np.array(values), "blue", "name")
    x_limits, y_limits = (0, len(values) - 1), (0, 1) if fixed_limits else limits_of([curve])
    lines = [*plot([curve], (width, height), pen, x_limits, y_limits), axis(x_limits, width)]
    assert [length(spans) for spans in lines] == [width] * (height + 1)


def test_a_single_spike_survives_reduction_and_a_gap_stays_a_gap():
    y = np.zeros(100_000)
    y[25_000], y[50_000:80_000] = 1, np.nan
    lines = plot([Curve(np.arange(1e5), y, "blue")], (47, 4), "ascii", (0, 1e5), (0, 1))
    top, *_, bottom = ("".join(span.text for span in spans)[7:] for spans in lines)
    assert (top.count("*"), top.index("*")) == (1, 10)
    assert bottom[21:31].strip() == ""


async def test_key_presses_do_not_grow_memory():
    async def round_of_keys():
        for keys in ["right n"] * 20 + ["left b"] * 20 + ["? q", "o escape", "p p", "v", "v"]:
            await user.press(keys)
        gc.collect()
        return len(gc.get_objects())

    async with lab() as user:
        await round_of_keys()
        objects, objects_later = await round_of_keys(), await round_of_keys()
    assert objects_later - objects < 1000
