"""Nothing that a user presses or loads may raise, or reach plotext and abort the process."""

import gc
import random
from pathlib import Path

import pytest
from driving import lab, running
from support import CLEAN, write

from reward_lab.scenarios.loading import load
from reward_lab.tui.course.games import Game
from reward_lab.tui.course.games.screen import PlayScreen

KEYS = [
    *["up", "down", "left", "right", "enter", "escape"] * 4,
    *["space", "tab", "backspace", *"<>nbNB.,g+-0123456789pPhHtrRd[]wfamosekuvL?:=cxjé"],
]
# Mostly whole lines, so that many edits are valid.
LINES = [
    *("{v} *= keep", "{v} += 1e308 * 10", "{v} = {v} / 0", "{v}[9] = 1", "{v} = 1", "z = log(-1)"),
    *("if reward > 0:", "else:", "{v} -= δ * {v}", "# [b]漢\t", "choose([1, 0])", "z = [1, 2]"),
]
EDITING = [
    *["up", "down", "backspace", "ctrl+z", "ctrl+k", "ctrl+u", "tab", "escape", "=", "="] * 2,
    *("ctrl+y", "ctrl+n", "ctrl+r", "ctrl+s", "home", "enter", "shift+up", *"?(^é'1pnrukL+."),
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
        await mash(user, words, rounds=12)


@pytest.mark.parametrize(
    ("words", "value"),
    [("step", "x"), ("two-step", "Q2"), ("bandit", "Q"), ("blocking", "V"), ("set-size", "S")],
)
async def test_random_keys_in_the_editor(words, value, seed=0, rounds=6):
    rng, rules = random.Random(f"{words} {seed}"), set()
    async with lab(words, rng.choice(SIZES[:4])) as user:
        for number in range(rounds):
            await user.press("escape escape r =" if user.state.mistakes else "escape escape = end")
            await user.write("\n" + rng.choice(LINES if number else LINES[:1]).format(v=value))
            rules |= {learner.trial for learner in user.state.experiment.learners}
            await user.press(" ".join(rng.choices(EDITING, k=5)))
        await user.press("escape escape escape")
        await user.until("reward-lab")
        assert user.app.is_running
        assert any("keep" in rule for rule in rules)


@pytest.mark.parametrize("task", ["two-step", "daw", "set-size"])
async def test_random_keys_in_a_game(task):
    game = Game(load(task), "ana", Path("ana.csv"))
    async with running(lambda: PlayScreen(game)) as user:
        await mash(user, task, rounds=16, keys=KEYS + ["space", "1"] * 20)
    assert game.done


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
