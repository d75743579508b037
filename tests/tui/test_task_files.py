"""A task's file in the app, in the commands and in a lesson."""

import os
import shlex
from pathlib import Path

import pytest
from driving import lab
from support import write
from written_tasks import OFFERS, TASK_FILES

from reward_lab.scenarios.loading import load
from reward_lab.tui.cli.app import requested
from reward_lab.tui.cli.arguments import parse


@pytest.fixture(autouse=True)
def task_files(own_folder):
    for name, content in TASK_FILES.items():
        write(name, content)


async def test_a_setting_is_a_slider_that_is_pinned_reproduced_and_saved():
    async with lab("offers.toml") as user:
        await user.press("p up left")
        assert "The task" in user.text and "prize: what A pays." in user.text
        assert user.values["task.prize"] == 0.75 and "prize = 1" in user.text
        _, *words = shlex.split(user.lab.commands()["This screen"])
        assert requested(parse(words)) == user.state.scenario
        await user.press("s enter")  # the name that it suggests is not the task's own
        assert Path("offers.toml").read_text() == OFFERS
        Path("offers.toml").unlink()
        assert load("offers-scenario.toml") == user.state.scenario


async def test_the_editor_shows_no_update_on_a_probe_and_its_learner_runs_elsewhere(cli):
    async with lab("offers.toml --trial 2") as user:
        await user.press("=")
        await user.until("trial 2 is a probe")
        assert "rescaled to the offers" in user.text and " + 0.3 × " not in user.text
        await user.write("Q += 0 * offered")
        await user.press("escape e down down enter")
        await user.press("enter")
        await user.until("my-q-learning.toml")
    assert cli("explain offers.toml --learner my-q-learning.toml")[0] == 0
    assert "Offers" in cli("explain my-q-learning.toml")[1]


async def test_a_learner_stays_on_any_task_that_gives_its_names(cli):
    write("plain.toml", cli("show two-rates")[1])
    write("cued.toml", cli("show go-bias")[1])
    async with lab("step") as user:
        await user.press("o")
        await user.type("offers.toml")
        await user.press("o")
        await user.type("plain.toml")
        assert (user.state.task.title, user.state.experiment.learner.name) == ("Offers", "plain")
        await user.press("L c u e")
        assert "cue-q-learning" not in user.text
        await user.press("escape o")
        await user.type("cued.toml")
        assert user.state.task.name == "go-no-go"
    async with lab("twelve.toml") as user:
        await user.press("L")
        await user.type("double-up")
        assert user.state.experiment.learner.name == "double-update"


@pytest.mark.parametrize("opened", ["offers.toml", "scenario.toml"])
async def test_an_edit_to_the_tasks_file_is_reloaded(opened):
    write("scenario.toml", 'format = 1\nmodel = "offers.toml"\n')
    async with lab(f"{opened} --learner two-rates --trial 4") as user:
        write("offers.toml", OFFERS.replace("prize * (action == 0)", "0.125"))
        os.utime("offers.toml", (1, 1))
        await user.until("paid 0.125")
        assert "trial 4/59" in user.text and user.state.experiment.learner.name == "two-rates"
        write("offers.toml", OFFERS.replace("act()", "act()\nx = nothing"))
        await user.until("Not reloaded")


async def test_a_file_in_a_built_in_layout_opens_on_its_own_task():
    rows = [f"1,{cue},{cue % 2},{1 - cue % 3}" for cue in (1, 2, 3, 4)]
    write("gng.csv", "\n".join(["subjID,cue,keyPressed,outcome", *rows]))
    async with lab("bandit") as user:
        await user.press("o")
        await user.type("gng.csv")
        await user.until("can be read as the Go/no-go task")
        await user.press("enter up 4")
        assert "not this person's trials" in user.text and "is a setting of the task" in user.text


async def test_equations_typed_on_a_task_file_are_offered_at_the_next_start():
    async with lab("offers.toml") as user:
        await user.press("up left =")
        await user.write("Q *= keep")
    async with lab("offers.toml") as user:
        await user.press("u")
        assert "keep" in user.values and user.values["task.prize"] == 0.75


async def test_the_measures_page_steps_through_the_measures():
    async with lab("twelve.toml --view page=behaviour") as user:
        await user.until("more lines")
        assert "Accuracy" in user.text and "Mean reward" in user.text
        await user.press("m m")
        assert "Pay, by ok and stake > 5" in user.text and "Accuracy" not in user.text


LESSON = """
format = 1
title = "Offers"
[[steps]]
scenario = "offers.toml"
task = { prize = 0.5 }
set = { alpha = 1, q_init = 0 }
sliders = ["prize"]
trial = 1
text = "B was forced, and paid {reward:g}. A pays {prize}."
claims = ["action == 1", "at(took_a, prize=1, beta=50) > 0.9", "at(mean_reward, prize=0) == 0"]
marks = [{ curve = "Q_0" }, { line = "reward" }, { line = "choose" }]

[[steps]]
text = "Now make A worthless."
page = "behaviour"
marks = [{ curve = "took_a" }]
[steps.goal]
ask = "Make the agents guess."
test = "abs(took_a - 0.5) < 0.02"
solution = { prize = 0 }

[[steps]]
scenario = "go-no-go"
trial = 3
text = "Each cue has its own values."
heights = [-2, 2]
marks = [{ point = "Q_7" }]
[steps.question]
ask = "What is the chance of going?"
answer = "policy_1"
hide = ["policy_*", "choose"]
explain = "It is {policy_1}."
"""


def test_a_lesson_on_a_task_file_is_checked(cli):
    status, out, errors = cli("check", write("lesson.toml", LESSON))
    assert status == 0, out + errors
    status, out, _ = cli("check", write("lesson.toml", LESSON.replace('"Q_7"', '"Q_8"')))
    assert status and "Q_8" in out


def test_explain_and_run_print_a_task_files_own_words(cli):
    _, out, _ = cli("explain offers.toml --trial 1")
    assert "[B] alone: a forced trial" in out and "left = 1 if t % 3 == 1 else 0" in out
    _, out, _ = cli("run iowa --agents 5 -o iowa.svg")
    assert "Good decks, by trials" in Path("iowa.svg").read_text("utf-8")
