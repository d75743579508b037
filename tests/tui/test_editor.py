"""Typing a rule. Expected numbers are worked by hand."""

import re
import shlex

import pytest
from driving import lab
from support import CLEAN, frame, write

from reward_lab.tui.cli.app import requested
from reward_lab.tui.cli.arguments import parse

RL = "step --set rl.alpha=0.3 --trial -50"
DECAY = "x -= decay * x"


def chart(user):
    return [row[:54] for row in user.text.partition("├ start")[0].splitlines()]


def reproduced(user):
    return requested(parse(shlex.split(user.app.parting_words)[1:]))


async def test_a_lecturer_adds_decay_to_rl():
    async with lab(RL) as user:
        assert "= rule" in user.text
        await user.press("= ctrl+n")
        before = chart(user)
        await user.write(DECAY)
        assert chart(user) != before
        assert ("as it was" in user.text, bool(re.search("▸decay +new", user.text))) == (True, True)
        await user.press("tab > right")
        assert re.search(r"x \+= rate .* 0.5 \+ 0.3 × 1 × \(0 − 0.5\) = 0.350", user.text)
        assert re.search(r"x -= decay \* x +0.35 − 0.4 × 0.35 = 0.210", user.text)
        assert user.state.pins[0].experiment.learners == user.state.opened.experiment.learners
        await user.press("q 3")
        await user.until("by rl.decay")


async def test_a_mistake_is_shown_in_place_and_the_last_good_chart_stays():
    async with lab(RL) as user:
        await user.press("= ctrl+n")
        await user.write(DECAY)
        good = chart(user)
        await user.write(" ^ 2")
        assert (chart(user), "**" in user.text, "Line 3" in user.text) == (good, True, True)
        row = next(y for y, text in enumerate(user.text.splitlines()) if "x ^ 2" in text)
        assert any(user.style_at(x, row).underline for x in range(20))
        await user.press("escape")
        assert "last good ones stay" in user.text
        await user.press("=")
        assert "x ^ 2" in user.text


@pytest.mark.parametrize("trials", [100, 5000])
async def test_a_fault_at_run_time_is_a_mistake_too(trials):
    async with lab(f"bandit --trials {trials}") as user:
        await user.press("=")
        await user.write("\nQ[action + 1] = 0")
        assert re.search(r"✗ Line \d+: on trial \d+", user.text)
        assert user.state.experiment.learner.builtin


async def test_undoing_everything_gives_back_the_built_in():
    async with lab("two-step --set alpha=0.3") as user:
        opened = user.state.scenario
        await user.press("= up up up up up up up end ctrl+u")
        await user.tried()
        await user.write("Q1[s1, action] += delta1")  # λ goes, and with it a variant
        await user.press("ctrl+z " * 6)
        await user.tried()
        assert user.state.experiment == opened.experiment
        assert (user.state.view.pins, user.state.scenario.presets) == ((), opened.presets)


async def test_one_key_sets_a_range_and_another_lists_the_names():
    async with lab("bandit") as user:
        await user.press("=")
        await user.write("\nQ[action] += bonus * ")
        await user.press("?")
        assert ("midpoint" in user.text, "how many actions" in user.text) == (True, True)
        await user.press("enter ctrl+r")
        await user.type("3 to -2")
        assert "the lower end comes first" in user.text
        await user.type("-2 to 3")
        await user.write("  # really?")
        assert user.state.experiment.learner.trial.endswith("bonus * actions  # really?")
        assert user.state.slider_ends(user.state.slider) == (-2, 3)


@pytest.mark.parametrize(
    ("words", "first", "line"),
    [
        (RL, "p right = ctrl+n", DECAY),
        ("two-step", "=", "\nQ2 -= decay * Q2  # it's gone"),
        ("bandit --learner kalman", "=", "\nunused = decay"),
    ],
)
async def test_an_edit_is_saved_and_reproduced(words, first, line, cli):
    async with lab(words) as user:
        await user.press(first)
        await user.write(line)
        await user.press("ctrl+r")
        await user.type("0 to 2")
        await user.press("tab right k")
        again, state = reproduced(user), user.state
        assert again.experiment.learners == state.experiment.learners
        assert (again.experiment.values, again.view) == (state.experiment.values, state.view)
        as_text = shlex.split(user.lab.commands()["As text"])[1:]
        await user.press("q q s")
        await user.type("mine")
        await user.press("g 5 enter")
        shown = [row.replace(" new", "") for row in chart(user)][1:12]
    status, out, _ = cli("", *as_text)
    assert (status, "decay" in out) == (0, True)
    async with lab("mine.toml") as user:
        await user.press("g 5 enter")
        assert [row.replace(" new", "") for row in chart(user)][1:12] == shown
        await user.press("=")
        await user.write("\nother = 1")
        await user.press("ctrl+r")
        await user.type("-1 to 4")
        await user.press("tab k")
        assert user.state.slider_ends(user.state.slider) == (-1, 4)
        assert reproduced(user).experiment.learners == user.state.experiment.learners


async def test_the_learner_is_exported_and_switched(cli):
    async with lab("bandit --set alpha=0.7") as user:
        await user.press("=")
        await user.write("\nQ *= keep")
        await user.press("escape e down down enter")
        await user.type("leaky")
        await user.press("p L")
        await user.type("win-stay")
        assert (user.state.experiment.learner.name, user.state.pins[0].label) == (
            "win-stay",
            "Q-learning (edited)",
        )
        await user.press("o")
        await user.type("leaky")
        assert "keep" in user.values
    assert "Q_0" in frame(cli("run bandit --learner leaky.toml --format csv")[1])


async def test_a_reset_offers_the_equations_back():
    async with lab("bandit") as user:
        await user.press("=")
        await user.write("\nQ *= keep")
        await user.press("escape r")
        assert (user.state.experiment.learner.builtin, user.state.view.pins) == (True, ())
        await user.press("u")
        await user.until("Q *= keep")


async def test_a_learner_with_no_parameters_has_every_page():
    write("coin.toml", 'format = 1\ntask = "two-step"\ntrial = "choose([0.3, 0.7])"')
    write("people.csv", CLEAN)
    async with lab("two-step --learner coin.toml --data people.csv") as user:
        for keys in "right enter h R p k q", *"345678", "1 = tab down q":
            await user.press(keys)
        await user.press("4")
        assert "has no parameters" in user.text


async def test_a_learners_file_reloads_when_it_is_edited_elsewhere():
    text = (
        'format = 1\ntask = "rules"\nstart = "x = 0"\ntrial = "x += {}"\n[parameters]\nrise = 0.25'
    )
    write("mine.toml", text.format("rise"))
    async with lab("noisy --learner mine.toml") as user:
        write("mine.toml", text.format("rise ^ 2"))
        await user.until("Not reloaded")
        write("mine.toml", text.format("rise * 3"))
        await user.until("0.750")


async def test_a_frozen_agent_follows_the_edit_as_it_will_once_saved():
    async with lab("bandit --simulated alpha=0.6") as user:
        before = user.state.person.rows["action"].tolist()
        await user.press("=")
        await user.write("\nQ = -Q")
        on_screen = user.state.person.rows["action"].tolist()
        assert before != on_screen == user.state.scenario.read_data().rows["action"].tolist()
