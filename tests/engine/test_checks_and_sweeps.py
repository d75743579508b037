"""What `check` finds, what `sweep` computes, and how long work is limited and cancelled."""

import re
import threading

import numpy as np
import pandas as pd
import pytest
from support import write

from reward_lab import api
from reward_lab.engine.core import work
from reward_lab.engine.core.jit import COMPILING_SECONDS, Kernel
from reward_lab.scenarios.loading import builtin_names


def titles(findings, level):
    """Return the titles of the findings at one level, as one text."""
    return " | ".join(findings.title[findings.level == level])


@pytest.mark.parametrize("name", builtin_names())
def test_built_in_scenarios_are_sound(name):
    found = api.check(name)
    # One scenario's rivals include two that ignore rewards, on purpose.
    expected = found.title.str.match("(Biased coin|Choice kernel): Agents earn no more")
    assert set(found.level[~expected]) == {"note"}


@pytest.mark.parametrize(
    ("scenario", "values", "level", "title"),
    [
        ("step", {}, "note", "Working memory levels off at 0.75 (half-life 3.1 trials)"),
        ("step", {"wm.alpha_neg": 0.6, "phi": 0.5}, "problem", "overshoots: α₋ + φ = 1.1"),
        ("step", {"alpha_pos": 1, "alpha_neg": 1, "phi": 1}, "problem", "diverges"),
        ("step", {"habit.bias": 0}, "caution", "habit.r0 has no effect"),
        ("two-step", {"w": 1}, "caution", "eligibility_trace has no effect"),
        (
            "two-step",
            {"beta": 0},
            "caution",
            "choice_stickiness, response_stickiness have no effect",
        ),
        ("two-step", {"beta": 0.2}, "problem", "near random"),
        ("two-step-points", {"beta": 2}, "problem", "near deterministic"),
        ("two-step", {"rho": -2}, "problem", "Stickiness swamps value"),
        ("two-step", {"q_init": 4.5}, "problem", "off the reward scale"),
        ("two-step-points", {"q_init": 0.5}, "caution", "edge of the reward scale"),
        ("daw", {"alpha": 0}, "caution", "no more than chance"),
        ("set-size", {"lapse": 0.9}, "problem", "near random"),
        ("set-size", {"stickiness": 0.8}, "problem", "Stickiness swamps value"),
        ("set-size", {"set_sizes": [2, 3]}, "caution", "slow process hardly shows"),
        ("overshadowing", {"alpha": 1}, "problem", "V oscillates"),
        ("blocking", {"alpha": 0.8}, "problem", "V oscillates"),  # two cues: 1.6 of each error
        ("bandit", {"trials": 3}, "problem", "3 trials: too few for 2 free parameters"),
        ("bandit", {"trials": 20}, "caution", "20 trials: few for 2 free parameters"),
        ("two-step", {"trials": 25}, "problem", "25 trials: too few for 6 free parameters"),
        ("bandit", {"q_init": 7}, "problem", "off the reward scale"),
    ],
)
def test_a_setting_gets_its_finding_with_a_reason_and_a_remedy(scenario, values, level, title):
    findings = api.check(scenario, parameters=values)
    assert title in titles(findings, level)
    serious = findings[findings.level != "note"]
    assert (serious.reason != "").all()
    assert (serious.remedy != "").all()


@pytest.mark.parametrize(
    ("scenario", "start", "trial", "oscillates"),
    [
        ("bandit", "Q = table(0, 2)", "Q[action] += 1.9 * (reward - Q[action])", True),
        ("bandit", "Q = table(0, 2)", "Q[action] += 1.0 * (reward - Q[action])", False),
        # Momentum with no friction makes a slow wave, and not a flip on every trial.
        ("step", "V = 0\nspeed = 0", "speed += 0.5 * (reward - V)\nV += speed", True),
        ("step", "V = 0\nodd = 0", "V += 0.5 * (reward - V)\nodd = 1 - odd", False),
    ],
)
def test_oscillation_is_found_in_any_learner(scenario, start, trial, oscillates):
    task, choice = ("bandit", "choose(softmax(3 * Q))") if scenario == "bandit" else ("rules", "")
    text = f'format = 1\ntask = "{task}"\nstart = """{start}"""\ntrial = """{choice}\n{trial}"""'
    findings = api.check(scenario, learner=write("mine.toml", text))
    assert ("oscillates" in titles(findings, "problem")) == oscillates


def test_two_cues_whose_rates_add_up_to_1_do_not_oscillate():
    assert not titles(api.check("overshadowing", parameters={"alpha": 0.5}), "problem")


def test_a_file_that_is_too_short_to_fit_fails_check_but_can_be_replayed():
    data = pd.DataFrame({"action": [1, 1, 0], "reward": [1, 0, 1]})
    assert "answered fewer than 10 trials" in titles(api.check("bandit", data), "problem")
    assert not any("Problem" in note for note in api.run("bandit", data).attrs["notes"])


@pytest.mark.parametrize(("beta", "high"), [(0.01, 1), (5, 500)])
def test_the_range_that_is_suggested_for_a_bandits_beta_passes(beta, high):
    remedy = api.check("bandit", parameters={"beta": beta, "high": high}).remedy[0]
    ends = re.fullmatch(r"On this reward scale, try β \(beta\) from (.+) to (.+)\.", remedy)
    for end in ends.groups():
        found = api.check("bandit", parameters={"beta": float(end), "high": high})
        assert set(found.level) == {"note"}


def test_findings_about_people():
    data = api.run("two-step", agents=3)
    data.loc[(data.participant == "1") & (data.trial < 70), "missed"] = 1
    data.loc[data.participant == "3", ["action", "s2"]] = 0, 1
    findings = api.check("two-step", data).set_index("title")
    assert findings.reason["1 person missed more than 20% of trials"].startswith("1 (50%)")
    assert findings.reason["1 person gave only one response (action)"].startswith("3.")
    assert "70 missed" in findings.reason["How the data were read"]


def test_a_sweep_of_the_rules_by_hand():
    swept = api.sweep("step", {"wm.phi": (0.1, 0.3, 2), "wm.alpha_neg": (0.1, 0.7, 3)}, agents=5)
    level = 0.5 * swept["wm.phi"] / (swept["wm.phi"] + swept["wm.alpha_neg"])
    np.testing.assert_allclose(swept.wm_final_value, level, atol=1e-6)
    assert list(swept["wm.alpha_neg"]) == [0.1, 0.4, 0.7] * 2
    assert (swept.wm_final_value_se == 0).all()


def test_the_sampling_error_is_that_of_the_agents():
    run = api.run("two-step", agents=300)
    earned = (run.reward - (run.reward_0 + run.reward_1) / 2).groupby(run.participant).mean()
    cell = api.sweep("two-step", {"w": (0.5, 1, 2)}, agents=300).iloc[0]
    assert cell.reward_above_chance == pytest.approx(earned.mean())
    assert cell.reward_above_chance_se == pytest.approx(earned.sem())


def test_the_error_of_a_stay_effect_matches_its_spread_over_seeds():
    cells = [
        api.summary("two-step", agents=30, seed=seed).set_index("measure") for seed in range(80)
    ]
    effects = pd.DataFrame([cell.loc["same_start_effect"] for cell in cells])
    assert effects.se.mean() == pytest.approx(effects["mean"].std(), rel=0.2)


def test_a_sweep_does_not_depend_on_threads():
    one, two = (api.sweep("daw", {"w": (0, 1, 140)}, agents=200, jobs=jobs) for jobs in (1, 2))
    pd.testing.assert_frame_equal(one, two, check_exact=True)


def test_many_small_pieces_of_work_add_up_to_compiling():
    kernel = Kernel(lambda: None)
    forms = [kernel.for_job(COMPILING_SECONDS / 2) for _ in range(3)]
    assert forms == [kernel.plain, kernel.plain, kernel]


def test_an_integer_parameter_takes_whole_values():
    assert list(api.sweep("set-size", {"capacity": (2, 5, 11)}, agents=2).capacity) == [2, 3, 4, 5]


@pytest.mark.parametrize(
    "request_",
    [
        lambda: api.sweep("two-step", {"w": (0, 1, 1000), "alpha": (0, 1, 1000)}),
        lambda: api.sweep("two-step", {"w": (0, 1, 1000)}, agents=1_000_000),
        lambda: api.recover("two-step", agents=1_000_000),
        lambda: api.summary("two-step", parameters={"trials": 1_000_000}, agents=1_000_000),
    ],
)
def test_a_request_too_large_is_refused_with_its_size(request_):
    with pytest.raises(api.InputError, match=r"too large to finish: .*\d,000,000.*limit"):
        request_()


@pytest.mark.parametrize(("cores", "jobs"), [(1, 1), (2, 2), (8, 2), (16, 4), (128, 4)])
def test_most_of_a_large_server_is_left_alone(monkeypatch, cores, jobs):
    monkeypatch.setattr("os.sched_getaffinity", lambda _: range(cores), raising=False)
    assert work.default_jobs() == jobs


def test_work_reports_progress_and_can_be_cancelled():
    seen, started = [], threading.Semaphore(0)

    def progress(done, total):
        seen.append((done, total))
        if done == 2:
            raise work.Cancelled

    token = work.on_progress.set(progress)
    with pytest.raises(work.Cancelled):
        list(work.in_parallel(lambda _: started.release(), range(1000), 1000, jobs=2))
    work.on_progress.reset(token)
    assert seen == [(0, 1000), (1, 1000), (2, 1000)]
    assert sum(started.acquire(blocking=False) for _ in range(1000)) < 20


def test_a_good_file_does_not_fail_for_a_default_that_nobody_chose():
    cents = api.run("two-step", parameters={"high": 100, "drift": 20, "beta": 0.04}, agents=2)
    assert set(api.check("two-step", cents).level) == {"note"}
    chosen = api.check("two-step", cents, parameters={"beta": 2})
    assert chosen.title[0].startswith("Choices are near deterministic: β = 2")
