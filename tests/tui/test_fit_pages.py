"""The Fit, Recover and Group pages, and the figures of `fit` and `recover`."""

import re
from pathlib import Path

import pytest
from driving import lab
from support import write

from reward_lab import api
from reward_lab.scenarios.loading import load, save
from reward_lab.tui.app.reproduce import text_command

TRUTH = {"beta": 7, "alpha": 0.8, "w": 0.95, "trials": 100}
OPEN = "two-step --data people.csv --view variant=model-based"


@pytest.fixture
def people():
    trials = api.run("two-step", agents=5, parameters=TRUTH)
    write("people.csv", trials.assign(participant="p" + trials.participant).to_csv(index=False))


async def test_a_large_fit_page_has_every_profile_and_the_comparison(people):
    fit = api.fit("two-step", "people.csv", variants="model-based", intervals=True).iloc[0]
    async with lab(f"{OPEN} --view page=fit", (140, 42)) as user:
        await user.until("Profiles")
        assert f"{fit.inv_temperature_low:.2f} to {fit.inv_temperature_high:.2f}" in user.text
        assert user.text.count("95%") == 1 + 4  # the table's heading, and four profiles
        assert f"{-fit.log_evidence:.1f}" in user.text
        assert "no-learning" in user.text


async def test_choosing_a_dot_opens_that_persons_trials(people):
    group = api.fit_group("two-step", "people.csv", variants="model-based")
    ranked = list(group.people.sort_values("inv_temperature").participant)
    async with lab(f"{OPEN} --participant {ranked[1]}") as user:
        await user.press("8")
        await user.until("how far each person moved")
        centre = group.summary.iloc[0]
        assert f"{centre['mean']:.2f} ({centre.low:.2f} to {centre.high:.2f})" in user.text
        await user.press(". enter")
        assert user.state.view.page == "trials"
        assert user.state.person.people[0] == ranked[2]
        await user.press("8")
        await user.until("how far each person moved")
        row = next(row for row in user.text.splitlines() if row.startswith("│ β "))
        await user.pilot.click("#body", (row[:35].rindex("●"), 1))
        await user.settle()
        assert user.state.view.page == "trials"
        assert user.state.person.people[0] == ranked[-1]


async def test_each_of_several_learners_can_be_fitted_and_saved():
    write("a.csv", api.run("bandit", learner="win-stay").to_csv(index=False))
    async with lab("bandit --data a.csv --learner q-learning --learner win-stay") as user:
        await user.press("5 m")
        await user.until("Profile of ε")
        assert "Evidence favours win-stay" in user.text
        save(user.state.scenario, Path("saved.toml"))
        assert load("saved.toml").view.variant == "win-stay"
        await user.press("m")
        await user.until("Profile of α")


async def test_the_group_page_asks_for_people():
    async with lab("two-step") as user:
        await user.press("8 . enter")
        assert "This page fits a group together" in user.text


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("fit two-step --data people.csv --variant all", ["Which variant?", "people, in order"]),
        ("fit two-step --data people.csv --variant model-based --group", ["centre", "5 people"]),
        ("recover two-step --agents 3 --set w=1", ["true β", "fitted β", "too close"]),
    ],
)
def test_figures_have_labelled_axes(cli, people, line, words):
    assert cli(f"{line} -o figure.svg")[0] == 0
    assert [word for word in words if word not in Path("figure.svg").read_text("utf-8")] == []


def test_the_apis_figure_shows_the_winners_estimates_with_their_intervals(people):
    variants = ["model-free", "model-based"]
    fits = api.fit("two-step", "people.csv", variants=variants, intervals=True)
    figure = api.plot_fit("two-step", "people.csv", fits)
    beta = next(axes for axes in figure.axes if axes.get_xlabel() == "inverse temperature β")
    drawn = max((line.get_xdata() for line in beta.lines), key=len)  # low, high, gap, …
    winner = fits[fits.variant == "model-based"]
    assert sorted(drawn[::3]) == pytest.approx(sorted(winner.inv_temperature_low))


async def test_a_bound_that_overrules_the_data_is_named_above_the_estimates(people):
    write("narrow.toml", 'format = 1\nmodel = "two-step"\n[bounds]\ninv_temperature = [0, 1]')
    async with lab("narrow.toml --data people.csv --view variant=model-based") as user:
        await user.press("5")
        await user.until("95% interval")
        assert re.search(r"(?s)✗ The data for β .*bounds of 0 to 1.*95% interval", user.text)


async def test_the_plan_page_follows_its_keys_and_gives_its_command():
    async with lab("bandit --view slider=beta") as user:
        await user.press("9 - - a")  # it starts at 1.4, in steps of 0.2
        await user.until("Power to find a difference of 1 in β")
        assert re.search(r"80% power needs about \d+ people with 100", user.text)
        command = text_command(user.state)
        save(user.state.scenario, Path("saved.toml"))
    assert command == "reward-lab plan bandit --difference beta=1 --within --trials 100,200"
    assert (load("saved.toml").view.difference, load("saved.toml").view.within) == ("beta=1", True)
