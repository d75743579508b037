"""The screen that asks how to read a data file."""

from pathlib import Path

import numpy as np
from driving import lab, running
from reading import points, scenario_for
from support import write

from reward_lab.scenarios.importing import likeliest_task
from reward_lab.scenarios.loading import load
from reward_lab.tui.app.screens.importing import ImportScreen
from reward_lab.tui.app.screens.lab import open_lab
from reward_lab.tui.cli.app import requested
from reward_lab.tui.cli.arguments import parse


def awkward():
    """An unknown heading, two sessions, and a code for a miss."""
    data = points().assign(session=lambda d: d.trial // 70)
    data["reward"] = np.where(data.index % 60 == 2, -9, data.reward)
    return data.rename(columns={"reward": "[b]Gold\x1b"})


async def test_questions_are_answered_previewed_and_saved():
    scenario = scenario_for("two-step", awkward())
    async with running(lambda: ImportScreen(scenario, open_lab)) as user:
        await user.until("Another question follows")
        assert "no column for reward" in user.text and "[b]Gold?" in user.text
        await user.press("enter down enter")
        await user.until("3 people, 420 trials, 7 missed")
        await user.press("down")
        await user.until("3 people, 420 trials, 0 missed")
        await user.until("same port")
        await user.press("u")
        assert "begins another session" in user.text
        await user.press("enter enter enter enter")
        assert user.state.data.rows["missed"].sum() == 7
    data = load("trials.toml").read_data()
    assert data.rows["missed"].sum() == 7
    assert data.rows["fresh"].sum() == 3


async def test_words_for_rewards_and_a_file_for_each_day_are_answered():
    write("lab/p1_day1.csv", "choice,reward\n1,gold\n2,stone\n")
    write("lab/p1_day2.csv", "choice,reward\n2,stone\n1,stone\n2,gold\n")
    scenario = scenario_for("bandit", "lab")
    async with running(lambda: ImportScreen(scenario, open_lab)) as user:
        await user.until("Another question follows")
        await user.press("enter")
        await user.until("1 person, 5 trials")
        await user.press("enter enter enter")
        assert list(user.state.data.rows["reward"]) == [1, 0, 0, 0, 1]
    assert list(load(next(Path().glob("*.toml"))).read_data().rows["fresh"]) == [0, 0, 1, 0, 0]


async def test_opening_a_file_in_the_lab_asks_and_can_go_back():
    write("mine.csv", points().rename(columns={"s2": "planet"}).to_csv(index=False))
    async with lab("step") as user:
        await user.press("o")
        await user.type("mine.csv")
        await user.until("S2 is 'planet'")
        await user.press("b")
        assert user.state.scenario.origin == "step"


def test_the_task_is_proposed_from_the_columns():
    for task, text in {
        "two-step": "s1,choice,planet,points\n1,1,2,5\n2,2,1,3\n",
        "daw": "choice1,common,choice2,win\n1,1,2,1\n",
        "set-size": "block,ns,stimseq,choice,cor\n1,2,1,3,0\n",
        "rules": "reward\n1\n0\n",
    }.items():
        assert likeliest_task([write("a.csv", text)]).name == task
    scenario = requested(parse(["--data", str(write("b.csv", points().to_csv(index=False)))]))
    assert scenario.origin == "two-step"
    assert scenario.source.files == (Path("b.csv"),)
