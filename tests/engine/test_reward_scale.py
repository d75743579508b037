"""The reward scale follows the bulk of the rewards, and groups that are compared share one."""

import numpy as np
import pandas as pd
import pytest
from known_bandits import distant_points, points, q_learners, rare_losses, wins
from reading import asked, options_of, read, scenario_for
from support import SHARED, needs_real_data, write

from reward_lab import api
from reward_lab.engine.data.questions import DataQuestion
from reward_lab.engine.data.roster import trait
from reward_lab.engine.data.scales import require_shared_scale
from reward_lab.scenarios.previews import with_answer

ALL_REAL = "--missing reward=none"


def scale_of(trials, options=ALL_REAL):
    return read("bandit", trials, options).scale


def with_reward(trials, rows, reward):
    return trials.assign(reward=trials.reward.mask(trials.index.isin(rows), reward))


def test_gains_and_losses_start_from_zero_in_a_bandit():
    trials = pd.DataFrame({"action": [0, 1, 1], "reward": [1, -2, 8]})
    values = {"alpha": 0.5, "beta": 1}
    # Values go from (0, 0) to (0.5, 0) and (0.5, −1), and arm 1 is chosen at both.
    by_hand = np.log([2, 1 + np.exp(0.5), 1 + np.exp(1.5)])
    for compiled in False, True:
        run = api.run("bandit", trials, parameters=values, compiled=compiled)
        assert list(run.nll) == pytest.approx(by_hand)
    assert "The midpoint is 0" in " ".join(run.attrs["notes"])
    stated = scale_of(trials, "--set low=-2 --set high=10")
    assert (stated, stated.midpoint) == ((-2, 10), 0)


def test_a_small_gain_is_a_win_among_large_ones():
    trials = pd.DataFrame({"action": [0, 0, 1, 1], "reward": [1, -2, 8, 8]})
    means = api.summary("bandit", trials).set_index("measure")["mean"]
    assert (means["win_stay"], means["lose_shift"]) == (1, 1)


@pytest.mark.parametrize("people", [1, 4, 30])
@pytest.mark.parametrize("odd", [-1, -1000, 2, 1000])
def test_one_odd_reward_changes_no_scale_of_wins_and_losses(people, odd):
    scale = scale_of(with_reward(q_learners(wins, people), [7], odd))
    assert (scale, scale.midpoint) == ((0, 1), 0.5)


@pytest.mark.parametrize("odd", [-3, -500, 110, 5000])
def test_one_odd_reward_hardly_moves_a_scale_of_points(odd):
    trials = q_learners(points, beta=0.05, start=50)
    before, after = scale_of(trials), scale_of(with_reward(trials, [7], odd))
    assert after == pytest.approx(before, abs=0.2)
    assert after.midpoint == pytest.approx(50, abs=2)


@pytest.mark.parametrize("people", [4, 30])
@pytest.mark.parametrize(("factor", "shift"), [(3, 0), (1.3, 0), (0.1, 0), (1, -60)])
def test_one_person_on_another_scale_hardly_moves_it(people, factor, shift):
    trials = q_learners(points, people, trials=200, beta=0.05, start=50)
    is_odd = trials.participant == 0
    changed = trials.assign(reward=trials.reward.mask(is_odd, trials.reward * factor + shift))
    without, with_them = scale_of(trials[~is_odd]), scale_of(changed)
    assert with_them.midpoint == pytest.approx(without.midpoint, abs=0.04 * without.span)
    assert with_them.span == pytest.approx(without.span, rel=0.08)


@pytest.mark.parametrize("every", [1000, 100, 30, 11])
def test_rare_jackpots_leave_the_ordinary_win_a_win(every):
    trials = q_learners(wins)
    assert scale_of(with_reward(trials, trials.index[::every], 500)) == (0, 1)


def test_accepting_a_rare_reward_does_not_make_it_an_end_of_the_scale():
    for odd in -1, 999:
        question, answered = asked("bandit", with_reward(q_learners(wins), [7], odd))
        assert options_of(question)[0] == f"--missing reward={odd}"
        assert (answered(1).scale, answered(1).rows["reward"][7]) == ((0, 1), odd)


def test_one_reward_beyond_a_stated_scale_does_not_discard_it():
    trials = with_reward(q_learners(points, beta=0.05), [7], 105)
    assert scale_of(trials, f"--set high=100 {ALL_REAL}") == (0, 100)


def test_two_values_are_a_scale_however_rare_one_is():
    trials = q_learners(wins).assign(reward=0)
    assert scale_of(with_reward(trials, trials.index[::150], 5)) == (0, 5)


def test_the_two_step_tasks_scale_ignores_one_reward_and_keeps_its_middle():
    trials = api.run("two-step", agents=6, parameters={"low": -4, "high": 5, "drift": 2})
    trials = trials[["participant", "s1", "action", "s2", "reward"]].round()
    scale = read("two-step", with_reward(trials, [7], 9)).scale
    assert (scale, scale.midpoint) == ((-4, 5), 0.5)


def test_learners_are_recovered_despite_rare_large_losses():
    trials = q_learners(rare_losses, people=20, trials=200, alpha=0.2, beta=0.005)
    fits = api.fit("bandit", trials, missing={"reward": "none"})
    assert fits.alpha.median() == pytest.approx(0.2, abs=0.05)
    assert fits.beta.median() == pytest.approx(0.005, rel=0.25)


@pytest.mark.parametrize("sign", [1, -1])
def test_a_large_loss_that_people_meet_once_and_then_avoid_gives_both_signs(sign):
    trials = q_learners(rare_losses, people=12, trials=400, alpha=0.2, beta=0.03)
    assert (trials.reward < 0).mean() < 0.005
    assert scale_of(trials.assign(reward=sign * trials.reward)).midpoint == 0


@needs_real_data
def test_gershmans_scale_depends_on_no_person_and_no_reward():
    trials = pd.read_csv(SHARED / "data/gershman2018_bandit.csv")
    whole = scale_of(trials, "--set restart=block")
    for changed in trials[trials.subject != 40], trials.replace({"reward": {32: 55}}):
        scale = scale_of(changed, "--set restart=block")
        assert (scale.midpoint, scale.span) == (0, pytest.approx(whole.span, rel=0.02))


def compare(data, by):
    labels = np.array(trait(data, by))
    groups = {label: np.flatnonzero(labels == label) for label in dict.fromkeys(labels.tolist())}
    require_shared_scale(data, by, groups)


@pytest.mark.parametrize("people", [2, 20])
@pytest.mark.parametrize("by", ["file", "site"])
@pytest.mark.parametrize(("low", "high"), [(-1, 1), (0, 2), (1, 2)])
def test_groups_paid_differently_are_asked_about_and_can_be_rescaled(people, by, low, high):
    first = q_learners(wins, people).assign(site="a")
    second = first.assign(
        participant=first.participant + 100, reward=low + (high - low) * first.reward, site="b"
    )
    if by == "file":
        write("lab/a.csv", first.to_csv(index=False))
        write("lab/b.csv", second.to_csv(index=False))
    source = "lab" if by == "file" else pd.concat([first, second])
    scenario = scenario_for("bandit", source, ALL_REAL)
    with pytest.raises(DataQuestion, match=f"from {low} to {high} where it is 'b'") as raised:
        compare(scenario.read_data(), by)
    question = raised.value
    assert options_of(question) == [f"--column reward_scale={by}", "--column reward_scale=none"]
    rescaled, confirmed = (with_answer(scenario, one).read_data() for one in question.answers)
    assert (rescaled.scale, list(rescaled.rows["reward"])) == ((0, 1), 2 * list(first.reward))
    assert list(confirmed.rows["reward"]) == [*first.reward, *second.reward]
    compare(rescaled, by)
    compare(confirmed, by)


@pytest.mark.parametrize("people", [3, 10, 20])
@pytest.mark.parametrize(
    ("pay", "beta"), [(wins, 20), (points, 0.5), (distant_points, 0.3), (rare_losses, 0.1)]
)
def test_groups_that_only_perform_differently_are_not_asked_about(people, pay, beta):
    start = 50 if pay in (points, distant_points) else 0
    good = q_learners(pay, people, beta=beta, start=start).assign(group="good")
    poor = q_learners(pay, people, beta=0, seed=1, first_id=100).assign(group="poor")
    assert good.reward.mean() > poor.reward.mean()
    compare(read("bandit", pd.concat([good, poor]), ALL_REAL), "group")


def test_rescaling_keeps_zero_where_every_group_has_gains_and_losses():
    dollars = q_learners(points, 8).assign(reward=lambda d: d.reward - 45, unit="dollar")
    cents = dollars.assign(participant=dollars.participant + 100, unit="cent")
    cents["reward"] *= 100
    question, answered = asked("bandit", pd.concat([dollars, cents]))
    data = answered(options_of(question).index("--column reward_scale=unit"))
    first, second = np.split(data.rows["reward"], 2)
    assert first == pytest.approx(second)
    assert (data.scale.midpoint, list(np.sign(first))) == (0, list(np.sign(dollars.reward)))
