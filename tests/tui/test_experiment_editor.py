"""Editing the experiment with x. Expected trials are read off the typed text."""

import shlex

import pytest
from driving import lab

from reward_lab.scenarios.experiment_texts import experiment_texts, with_texts
from reward_lab.scenarios.loading import builtin_names, load
from reward_lab.tui.app import tracing
from reward_lab.tui.cli.app import requested
from reward_lab.tui.cli.arguments import parse


def rewards(user):
    return tracing.scene(user.state, user.app.jobs).rows["reward"].tolist()


def underlined(user, text):
    y, row = next((y, row) for y, row in enumerate(user.text.splitlines()) if text in row)
    return "".join(sign for x, sign in enumerate(row) if user.style_at(x, y).underline)


async def test_a_lecturer_makes_a_partial_schedule_from_what_is_on_screen():
    async with lab() as user:
        assert "x experiment" in user.text
        await user.press("x")
        assert "49 - | 100 + | 100 -" in user.text
        assert "40 +50%" in user.text
        await user.press("ctrl+u")
        await user.write("60 +50% | 20 -")
        paid = rewards(user)
        assert (len(paid), sum(paid[60:])) == (80, 0)
        assert "trial 0/79" in user.text
        assert 15 < sum(paid[:60]) < 45
        await user.write(" | 5 +7")
        assert (rewards(user), underlined(user, "5 +7")) == (paid, "+")
        assert "the rules take 0 to 1" in user.text
        await user.press("backspace tab q k")
        again = requested(parse(shlex.split(user.app.parting_words)[1:]))
        assert again.experiment == user.state.experiment
        await user.press("q s")
        await user.type("partial")
    phases = load("partial.toml").experiment.settings["phases"]
    assert [phase.trials for phase in phases] == [60, 20, 5]


async def test_undoing_gives_back_the_scenario_and_a_question_mark_is_a_probe():
    async with lab("blocking") as user:
        opened = user.state.scenario
        await user.press("x")
        await user.write(" | 2 E?")
        assert len(rewards(user)) == opened.experiment.trials + 2
        await user.press("ctrl+z " * 8)
        await user.tried()
        assert user.state.scenario == opened
        assert user.app.drafts.on_screen is None


async def test_a_tasks_equations_get_a_slider_and_are_saved_with_the_scenario():
    async with lab("iowa") as user:
        await user.press("x")
        assert "gains[action]" in user.text
        await user.write("reward = 500 * bonus")
        assert set(rewards(user)) == {50}
        assert "bonus is a new slider" in user.text
        await user.write(" ^ 2")
        assert "Line 5: ^ is not a power" in user.text
        await user.press("ctrl+s")
        await user.type("mine")
        assert load("mine.toml").task.definition.trial.endswith("reward = 500 * bonus")
    assert "bonus" not in load("iowa").task.definition.trial


async def test_a_mazes_map_is_edited_and_a_short_row_is_marked():
    async with lab("maze --trials 40") as user:
        await user.press("x")
        await user.write("\n..#")
        assert "row 5 of the map has 3 cells" in user.text
        await user.write("....")
        assert user.state.task.constants["states"] == 35


async def test_a_schedule_that_no_line_can_express_is_toml():
    async with lab("drift") as user:
        await user.press("x")
        await user.write("\n[[phases]]\ntrials = 3\nramp = [0, 2]")
        assert "Line 7: phases[2].ramp: found 2" in user.text
        await user.press("left backspace 1")
        await user.tried()
        assert rewards(user)[250:] == [0, 0.5, 1]


async def test_a_draft_of_both_the_experiment_and_a_rule_comes_back():
    async with lab("bandit") as user:
        await user.press("x ctrl+u")
        await user.write("7 10% 20% 90%")
        await user.press("tab =")
        await user.write("Q *= keep")
        await user.press("tab x")
        await user.write(" | oops")
        await user.press("ctrl+c")
    async with lab("bandit") as user:
        await user.press("u")
        await user.until("Restored")
        assert (user.state.experiment.trials, user.state.experiment.model().options) == (7, 3)
        assert "Q *= keep" in user.text
        await user.press("tab x")
        assert "90% | oops" in user.text
        await user.press("tab q L")  # another learner leaves the experiment, and keeps the draft
        await user.type("win-stay")
        assert user.state.experiment.trials == 7
        await user.press("u")
        await user.until("Q *= keep")


@pytest.mark.parametrize("name", builtin_names())
def test_every_scenarios_texts_read_back_as_its_trials(name):
    experiment = load(name).experiment
    # A blank inside a text makes it be read again. At an end, it would be taken as unchanged.
    texts = {
        section: text.replace(" ", "  ", 1).replace("\n", "\n\n", 1)
        for section, text in experiment_texts(experiment).items()
    }
    again = with_texts(experiment, experiment, texts)
    assert (again.trials, again.values) == (experiment.trials, experiment.values)
    assert again.scale() == experiment.scale()
