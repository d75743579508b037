"""On random learners, every back end must agree with a plain NumPy reading of the text."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from learner_back_ends import exported_nll, interpreting
from numpy_reading import read, read_in_time
from random_learners import TASKS, LearnerWriter, TimedLearnerWriter

from reward_lab.engine import InputError
from reward_lab.engine.simulation.editing import edited
from reward_lab.engine.simulation.effects import ClassicEffect, drawn_designs, predictions_at
from reward_lab.engine.simulation.runs import behave, draw, run_on
from reward_lab.scenarios.loading import load


def random_case(seed, scenario, is_extreme=False):
    """Return an experiment with a random learner, ten agents' trials, and sets of parameters."""
    rng = np.random.default_rng(seed)
    writer = LearnerWriter(rng, scenario, is_extreme)
    experiment = load(scenario).experiment.with_settings(TASKS[scenario].settings)
    experiment = edited(experiment, writer.start(), writer.trial())
    sets = [dict(zip("abc", rng.uniform(0.05, 0.95, 3), strict=True)) for _ in range(11)]
    drawn = draw(experiment.with_seed(seed), range(10))
    drawn.rows.reshape(10, -1)["missed"][:, [0, 11]] = True
    return experiment.with_values(sets[0]), drawn, sets


def by_numpy(experiment, values, rows):
    model, learner = experiment.model(), experiment.learner
    known = {"actions": model.options, "options": np.arange(model.options), **values}
    known |= {"low": model.scale.low, "high": model.scale.high, "midpoint": model.scale.midpoint}
    results = read(learner.start, learner.trial, known, rows)
    nll = -sum(
        np.log(policy[row[move.column]])
        for row, (_, policies) in zip(rows, results, strict=True)
        for move, policy in zip(model.task.choice_stages, policies, strict=False)
    )
    return results, nll


def assert_trace_is_right(run, values):
    (trace,), (results, nll) = run.traces, by_numpy(run.experiment, values, run.rows)
    assert run.nll()[0] == pytest.approx(nll, rel=1e-9)
    for name in "V", "M", "x":
        for ours, (remembered, _) in zip(trace.after(name), results, strict=True):
            np.testing.assert_allclose(ours[~np.isnan(ours)], remembered[name].ravel(), 1e-9, 1e-12)
    return nll


CASES = st.integers(0, 2**32 - 1), st.sampled_from(list(TASKS))


@settings(max_examples=60)
@given(*CASES)
def test_the_plain_form_its_arithmetic_and_its_export_follow_the_text(seed, scenario):
    experiment, drawn, sets = random_case(seed, scenario)
    run = run_on(experiment, drawn.only(0), generate=True, compiled=False)
    nll = assert_trace_is_right(run, sets[0])
    chosen = [step.values for step in run.steps(14) if step.kind == "choose"]
    np.testing.assert_allclose(chosen[0], run.traces[0].policy()[14], 1e-9, 1e-12)
    assert exported_nll(experiment, run) == pytest.approx(nll, rel=1e-9)


def test_the_export_overflows_underflows_and_refuses_where_the_product_does():
    outcomes = set()
    for seed in range(80):
        scenario = list(TASKS)[seed % len(TASKS)]
        experiment, drawn, _ = random_case(seed, scenario, is_extreme=True)
        usual = load(scenario).experiment.with_settings(TASKS[scenario].settings)
        person = run_on(usual, drawn.only(0), generate=True, compiled=False)
        try:
            nll = run_on(experiment, person.data, generate=False, compiled=False).nll()[0]
        except InputError:
            outcomes.add("refused")
            with pytest.raises((ValueError, IndexError)):
                exported_nll(experiment, person)
        else:
            outcomes.add("finite" if math.isfinite(nll) else "infinite")
            assert exported_nll(experiment, person) == pytest.approx(nll, rel=1e-9), seed
    assert outcomes == {"refused", "finite", "infinite"}


def assert_compiled_forms_are_right(seed, scenario):
    experiment, drawn, sets = random_case(seed, scenario)
    run = run_on(experiment, drawn, generate=True, compiled=True)
    assert_trace_is_right(run.only_first(), sets[0])
    behave(experiment, drawn, compiled=True)
    for name in experiment.task.columns:
        np.testing.assert_array_equal(drawn.rows[name], run.rows[name])
    model, rows = experiment.model(), drawn.rows_of(3)
    thetas = np.column_stack([model.theta(run.values | values) for values in sets])
    expected = [by_numpy(experiment, values, rows)[1] for values in sets]
    np.testing.assert_allclose(model.nll(rows, thetas), expected, rtol=1e-9)


@pytest.mark.parametrize(("seed", "scenario"), list(enumerate(TASKS)))  # three kernels each
def test_the_compiled_forms_follow_the_text(seed, scenario):
    assert_compiled_forms_are_right(seed, scenario)


def test_the_interpreted_forms_follow_the_text():
    with interpreting():
        assert_compiled_forms_are_right(7, "set-size")


TIMED_DESIGN = "2 shuffled A>BC+ C+50% A>AB>- | B>C? A+0.5 BC>B?"


@settings(max_examples=25)
@given(st.integers(0, 2**32 - 1), st.integers(1, 2), st.integers(0, 1))
def test_time_steps_follow_the_text_in_every_lane_and_in_the_arithmetic(seed, duration, gap):
    rng = np.random.default_rng(seed)
    writer = TimedLearnerWriter(rng)
    texts = writer.start(), writer.trial(), writer.step()
    experiment = load("blocking").with_design_lines([TIMED_DESIGN]).experiment.with_seed(seed)
    experiment = experiment.with_settings({"duration": duration, "gap": gap})
    experiment = edited(experiment, *texts[:2], step=texts[2])
    sets = [dict(zip("abc", rng.uniform(0.05, 0.95, 3), strict=True)) for _ in range(3)]
    experiment = experiment.with_values(sets[0])
    [trace] = run_on(experiment, draw(experiment, range(3)), generate=True).traces

    def by_numpy(rows, values):
        patterns = trace.model.timing.patterns
        trials = [
            (patterns[row["pattern"]], None if row["probe"] else row["reward"]) for row in rows
        ]
        return read_in_time(texts, values, trials, duration, gap)

    last = trace.part(slice(trace.data.starts[2], None))
    expected, names = by_numpy(last.data.rows, sets[0]), ("V", "M", "x", "y", "w", "prediction")
    for name, ours in last.within_trials(names).items():
        theirs = [[step[name] for step in trial] for trial in expected]
        np.testing.assert_allclose(ours, theirs, 1e-9, 1e-12)
    onset = 2 + 2 * duration  # of the last of three periods
    np.testing.assert_allclose(
        last.predictions, [t[onset]["prediction"] for t in expected], 1e-9, 1e-12
    )
    np.testing.assert_allclose(last.after("w"), [t[-1]["w"] for t in expected], 1e-9, 1e-12)
    shown = {line.name: line.values for line in last.steps(4, time=onset + 1)}
    for name in "prediction", "w":
        np.testing.assert_allclose(shown[name], expected[4][onset + 1][name], 1e-9, 1e-12)

    # A search has a set of parameters in each lane.
    [design] = load("blocking").with_design_lines(["2 A>BC+ A>AB>- | C?"]).experiment.designs
    [drawn], _ = drawn_designs(experiment, [ClassicEffect("", "", "", design, design)])
    points = np.column_stack([drawn.model.theta(values) for values in sets])
    trials = [(("A", "BC"), 1), (("A", "AB", ""), 0)] * 2 + [(("C",), None)]
    theirs = [
        read_in_time(texts, one, trials, duration, gap)[-1][onset]["prediction"] for one in sets
    ]
    sound = np.where(np.abs(theirs) <= 100, theirs, np.nan)
    np.testing.assert_allclose(predictions_at(drawn, points), sound, 1e-9, 1e-12)
