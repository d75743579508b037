"""What a learner's file leaves out must not decide a fit, and what it states is checked."""

import numpy as np
import pandas as pd
import pytest
from known_weights import ENDLESS, learner_text, simulate
from scipy import stats
from support import SHARED, needs_real_data, write

from reward_lab import api
from reward_lab.engine.core.priors import Prior
from reward_lab.engine.inference.conflicts import bounds_and_priors, conflicts
from reward_lab.engine.inference.people.fit import fit_all
from reward_lab.engine.inference.people.problem import problems
from reward_lab.scenarios.learners.loading import learner_text as saved_text
from reward_lab.scenarios.learners.loading import load_learner
from reward_lab.scenarios.loading import load


def learner(gain=1.0, w=ENDLESS):
    return write("mine.toml", learner_text(gain, w))


def posed(trials, file, prior=False):
    trials.to_csv("trials.csv", index=False)
    scenario = load("bandit").with_learners([file]).with_files(["trials.csv"])
    data = scenario.read_data()
    return problems(scenario.experiment, data, [], {}, prior)[0], data


def conflicts_of(trials, file, prior=False, **how):
    problem, data = posed(trials, file, prior)
    return conflicts(problem, data, [fit.values for fit in fit_all([problem], data)], **how)


@pytest.mark.parametrize(("weight", "payout"), [(0.001, 400), (-1, 1), (50, 400), (-1000, 1)])
def test_a_weight_of_any_size_is_recovered_for_each_person(weight, payout):
    gain = 3 / abs(weight) / payout
    trials, truth = simulate(weight, payout, gain, people=3, trials=600)
    for prior in False, True:
        fits = api.fit("bandit", trials, learner=learner(gain), prior=prior)
        np.testing.assert_allclose(fits.w, truth, rtol=0.3)
        assert not fits["flags"].str.contains(": w").any()


@pytest.mark.parametrize(
    ("weight", "payout", "valid"),
    [
        (-0.001, 400, "-inf, inf"),
        (1000, 1, "-inf, inf"),
        (1000, 400, "0, inf"),
        (0.001, 1, "0, 50"),
    ],
)
def test_a_weight_of_any_size_is_recovered_for_a_group(weight, payout, valid):
    gain = 3 / abs(weight) / payout
    trials, truth = simulate(weight, payout, gain)
    file = learner(gain, f"{{ default = 0.5, range = [{valid}] }}")
    terms = api.fit_group("bandit", trials, learner=file).summary
    centre = terms.set_index(["parameter", "term"]).loc["w", "centre"]
    assert centre.low < truth.mean() < centre.high
    assert centre.high - centre.low < 0.5 * abs(weight)


def test_a_persons_estimates_do_not_depend_on_who_else_sets_the_size():
    small, large = (simulate(weight, 1, people=2, seed=1)[0] for weight in (2, -8))
    alone = api.fit("bandit", small, learner=learner())
    both = pd.concat([small, large.assign(participant=large.participant + 2)])
    together = api.fit("bandit", both, learner=learner())
    np.testing.assert_allclose(together[["w", "nll"]][:2], alone[["w", "nll"]], rtol=1e-3)


@needs_real_data
def test_gershmans_weight_on_total_uncertainty():
    """The reference is a fit under a broad prior that was stated: 1.08 (0.87 to 1.30)."""
    file = SHARED / "cases/answers/exploring.toml"
    data, restart = SHARED / "data/gershman2018_bandit.csv", {"restart": "block"}
    terms = api.fit_group("bandit", data, learner=file, parameters=restart).summary
    centre = terms.set_index(["parameter", "term"]).loc["wTU", "centre"]
    assert [centre["mean"], centre.low, centre.high] == pytest.approx([1.08, 0.87, 1.3], abs=0.03)


NARROW_PRIOR = 'range = [-inf, inf], prior = { distribution = "normal", mean = 0, sd = 0.05 }'
BROAD_PRIOR = NARROW_PRIOR.replace("0.05", "3")


@pytest.mark.parametrize(
    ("keys", "how", "expected"),
    [
        (NARROW_PRIOR, {"as_group": True}, "its prior"),
        (NARROW_PRIOR, {"prior": True}, "its prior, normal(mean 0, sd 0.05)"),
        (NARROW_PRIOR, {"compared": True}, "its prior, normal(mean 0, sd 0.05)"),
        ("range = [-inf, inf], group_prior = [-4, 0.001]", {"as_group": True}, "its prior"),
        ("range = [-inf, inf], bounds = [-1, 1]", {}, "its bounds of -1 to 1"),
        ("range = [-inf, 1.5]", {"as_group": True}, "its range of -inf to 1.5"),
        ("step = 0.1", {}, "its assumed range of 0 to 1"),
        # These do not limit the result.
        (NARROW_PRIOR, {}, None),
        ("range = [-inf, inf], bounds = [-1, 1]", {"as_group": True}, None),
        (BROAD_PRIOR, {"as_group": True}, None),
        (BROAD_PRIOR, {"prior": True}, None),
    ],
)
def test_a_bound_or_prior_that_overrules_a_weight_of_3_is_named(keys, how, expected):
    trials, _ = simulate(3, 1, people=6, trials=150)
    found = conflicts_of(trials, learner(w=f"{{ default = 0.5, {keys} }}"), **how)
    if expected is None:
        assert not found
    else:
        assert [finding.title for finding in found] == [f"The data for w conflict with {expected}"]
        assert float(found[0].reason.split("near ")[1].split(",")[0]) == pytest.approx(3, rel=0.25)


def test_a_negative_weight_conflicts_with_the_assumed_range():
    """Each person's fit hides it, by learning nothing."""
    trials, _ = simulate(-1, 400, gain=3 / 400)
    found = conflicts_of(trials, learner(gain=3 / 400, w="0.5"))
    assert "The data for w conflict with its assumed range of 0 to 1" in [f.title for f in found]


def test_a_fit_begins_with_the_conflict(cli):
    simulate(3, 1, people=4)[0].to_csv("trials.csv", index=False)
    learner(w=f"{{ default = 0, {NARROW_PRIOR} }}")
    _, text, _ = cli("fit bandit --data trials.csv --learner mine.toml --prior")
    assert text.startswith("✗ The data for w conflict with its prior")
    assert "alpha: bounds 0 to 1 (assumed); prior beta(a 2, b 2) (assumed)." in text


def test_a_truth_at_the_end_of_a_range_is_no_conflict():
    trials, _ = simulate(3, 1, people=20, trials=100)
    text = learner_text().replace("stick * last", "(stick + 0.3) * last")  # so it is truly 0
    text = text.replace("stick = { default = 0, range = [-inf, inf] }", "stick = 0.1")
    assert not conflicts_of(trials, write("mine.toml", text))


def test_certain_choices_are_said_to_leave_the_size_to_the_prior():
    trials, _ = simulate(1000, 400, people=6, trials=100)
    found = conflicts_of(trials, learner(), as_group=True)
    assert "The data set no limit on the size of w" in [finding.title for finding in found]


def test_a_fit_says_which_bounds_and_priors_it_assumed():
    problem, _ = posed(simulate(3, 1, people=2)[0], learner(w=f"{{ default = 1, {BROAD_PRIOR} }}"))
    w, alpha, stick = bounds_and_priors(problem)
    assert (w.bounds_assumed, w.prior, w.prior_assumed) == (True, "normal(mean 0, sd 3)", False)
    assert str(alpha) == "alpha: bounds 0 to 1 (assumed); prior beta(a 2, b 2) (assumed)."
    assert (stick.prior[:6], stick.prior_assumed) == ("cauchy", True)
    # In a group, s is half the sd, and 1.96 × 1.5 = 2.94.
    in_group = bounds_and_priors(problem, as_group=True)[0]
    assert str(in_group) == "w: bounds -inf to inf; prior on the centre, 95% from -2.94 to 2.94."


def test_check_and_show_give_bounds_and_priors(cli):
    write("mine.toml", learner_text(w="{ default = 1, range = [0, inf], bounds = [0, 9] }"))
    for command in "check", "show":
        text = " ".join(cli(f"{command} mine.toml")[1].split())
        assert "w: bounds 0 to 9; prior cauchy, scaled to the data (assumed)." in text
        assert "stick: bounds scaled to the data (assumed);" in text


def test_saving_a_learner_does_not_turn_an_assumption_into_a_statement():
    again = load_learner(write("again.toml", saved_text(load_learner(learner()))))
    w, alpha, *_ = again.parameters
    assert (w.bounds, w.prior, alpha.range_is_assumed) == (None, None, True)


def test_the_cauchy_prior_is_scipys():
    ours, theirs, values = Prior("cauchy", (2, 5)), stats.cauchy(2, 5), np.array([-30, 2, 4.0])
    np.testing.assert_allclose(ours.penalty(values), theirs.logpdf(2) - theirs.logpdf(values))
    shares = (theirs.cdf(values) - theirs.cdf(-40)) / (theirs.cdf(9) - theirs.cdf(-40))
    np.testing.assert_allclose(ours.quantiles(shares, -40, 9), values)


@pytest.mark.parametrize("name", ["q-learning", "two-rates", "forgetting", "q-kernel", "kalman"])
def test_a_bandit_learner_starts_from_q_init(name):
    one_trial = pd.DataFrame({"action": [0, 0], "reward": [0, 1]})
    assumed = api.run("bandit", one_trial, learner=name)
    assert list(assumed.Q_1) == [0.5, 0.5]
    assert "q_init is 0.5 (assumed: the midpoint of 0 to 1)." in assumed.attrs["notes"]
    chosen = api.run("bandit", one_trial, learner=name, parameters={"q_init": 0.9})
    assert list(chosen.Q_1) == [0.9, 0.9]


def test_q_init_is_held_unless_it_is_freed():
    """These people start from 1.5, above any reward, in each of 250 blocks of 8 trials."""
    rng, rows = np.random.default_rng(0), []
    for block in range(250):
        values, chances = np.full(2, 1.5), rng.random(2)
        for _ in range(8):
            action = int(rng.logistic() < 6 * (values[1] - values[0]))
            reward = int(rng.random() < chances[action])
            values[action] += 0.4 * (reward - values[action])
            rows.append({"block": block, "action": action, "reward": reward})
    pd.DataFrame(rows).to_csv("trials.csv", index=False)
    scenario = load("bandit").with_files(["trials.csv"])
    scenario, _ = scenario.adjusted(None, {"restart": "block"}, None)
    experiment, data = scenario.experiment, scenario.read_data()
    assert problems(experiment, data, [], {}, False)[0].names == ("alpha", "beta")
    (freed,) = fit_all(problems(experiment.with_free(["q_init"]), data, [], {}, False), data)
    assert freed.values["q_init"] == pytest.approx(1.5, abs=0.3)
