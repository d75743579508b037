"""On random learners, every back end must agree with a plain NumPy reading of the text."""

import math
from typing import NamedTuple

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from learner_back_ends import exported_nll, interpreting
from numpy_reading import read

from reward_lab.engine import InputError
from reward_lab.engine.simulation.editing import edited
from reward_lab.engine.simulation.runs import behave, draw, run_on
from reward_lab.scenarios.loading import load


class TaskNames(NamedTuple):
    settings: dict
    row_index: str  # what can index a row of M
    before: list[str]  # the names that are known before choose
    after: list[str]


TASKS = {
    "two-step": TaskNames({"trials": 25}, "s1", ["s1", "stimuli_first"], ["s2", "position"]),
    "daw": TaskNames({"trials": 25}, "stimuli_first", ["stimuli_first"], ["s2", "action2"]),
    "bandit-drift": TaskNames({"trials": 25, "low": -1, "high": 2}, "1", ["midpoint"], ["high"]),
    "set-size": TaskNames(
        {"set_sizes": [3, 5], "repeats": 1, "presentations": 3},
        row_index="stimulus",
        before=["stimulus", "set_size"],
        after=[],
    ),
}

# In these forms, $N is a number, $R a row, $T a test, $I an index into a row, $J an index of one
# of M's rows, and $O an operator.
NUMBERS = [
    *("($N $O $N)", "($N $O $N)", "($N / (1.5 + abs($N)))", "-$N", "logistic($N) ** $N"),
    *("($N) ** 2", "exp(min($N, 1))", "log(1 + abs($N))", "sqrt(abs($N))", "max($N, $N)"),
    *("sum($R)", "mean($R)", "min($R)", "max($R)", "mean(M)", "max(M)", "sum(M * $R)"),
    *("($N if $T else $N)", "($T)", "($R + 0)[$I]", "[$N, $N][$I > 0]"),
]
ROWS = [
    *("($R $O $R)", "($N $O $R)", "($R $O $N)", "softmax($R)", "logistic($R)", "abs($R)"),
    *("min($R, $N)", "table($N, actions)", "($R if $T else $R)", "(not options == $I)"),
    *("($R if options != $I else $N)", "(options > 0 and $R)", "(0 < options <= $I or $R)"),
]
# The thresholds are odd, so that no rounding error decides a test.
SIMPLE_TESTS = ["$N > 0.3141", "$N <= 0.5772", "$I == $I", "-0.271 < $N < 0.693"]
JOINED_TESTS = ["not $T", "($T) and ($T)", "($T) or ($T)"]
UPDATES = [
    *("x = logistic($N)", "V = 2 * logistic($R)", "V[$I] += a * (logistic($N) - V[$I]) / 2"),
    *("M[$J, $I] = logistic($N)", "M[$J] = softmax($R)", "M[$J] = b", "M *= 0.9", "V /= 1.2"),
    *("M += c * (logistic($R) - M)", "V -= 0.3 * V[$I]", "V = M[$J]"),
]
SOFTMAX, MIXTURE = "choose(softmax($R))", "choose(a / actions + (1 - a) * softmax($R))"
CHOICES = [SOFTMAX, MIXTURE, f"if $T:\n    {SOFTMAX}\nelse:\n    {MIXTURE}"]

# These overflow, underflow or fail. z starts as 2.
EXTREME_UPDATES = [
    *("z = z * z", "z = z ** z", "z *= 10 ** 200", "z = 1 / 0", "z = 2 ** -z", "z = z - 2 * z * z"),
    *("z = ((a > 0) + (b > 0)) * z * z", "z = max(2, 3) ** -1 / (z - z)", "z = (0.5 - x) ** 0.5"),
    *(
        "z = V[action - 1]",
        "V[last - 1] = a",
        "z = V[last / 2]",
        "z = M[$J, last + 1]",
        "z = V[z * z]",
    ),
    *("z = log(1 - z)", "z = sum(V / z if V > 0.3141 else 0)", "z = exp(z * z)"),
]
EXTREME_CHOICES = [
    *("choose(softmax(V / min(z, 4)))", "choose(softmax(z * V))", "choose(softmax(900 * V) * 1)"),
    *("p = softmax(2000 * V)\nchoose(p)", "choose(softmax(V + (z if options == 1 else 0)))"),
    *("choose(V / sum(V))", "choose(1.0001 * softmax(V) if x > 0.8 else softmax(V))"),
]


class LearnerWriter:
    """A writer of random learners. V is a row, M a table, x a number, and `last` an index."""

    def __init__(self, rng, scenario, is_extreme):
        self.rng, self.scenario, self.is_extreme = rng, scenario, is_extreme
        self.task = TASKS[scenario]
        self.numbers, self.rows = ["x", "a", "b", "c", *self.task.before], ["V", "options"]
        self.indices = ["0", "1", "last", "(a > 0.5)", "(x > 0.2137)"]

    def one_of(self, forms, depth):
        parts = {
            "N": lambda: self.number(depth - 1),
            "R": lambda: self.row(depth - 1),
            "T": lambda: self.test(depth - 1),
            "I": lambda: self.rng.choice(self.indices),
            "J": lambda: self.task.row_index,
            "O": lambda: self.rng.choice(["+", "-", "*"]),
        }
        first, *rest = self.rng.choice(forms).split("$")
        return first + "".join(parts[piece[0]]() + piece[1:] for piece in rest)

    def number(self, depth):
        simple = [*self.numbers, "0.37", "2", "V[$I]", "M[$J, $I]", "M[$J][$I]"]
        return self.one_of(NUMBERS if depth > 0 else simple, depth)

    def row(self, depth):
        return self.one_of(ROWS if depth > 0 else [*self.rows, "M[$J]", "(options == $I)"], depth)

    def test(self, depth):
        return self.one_of(SIMPLE_TESTS + JOINED_TESTS if depth > 0 else SIMPLE_TESTS, depth)

    def update(self):
        return self.one_of(UPDATES, depth=3)

    def line(self):
        match self.rng.choice(["update", "update", "update", "if", "new number", "new row"]):
            case "if":
                rest = self.rng.choice(["", f"\nelse:\n    {self.update()}"])
                form = f"if $T:\n    {self.update()}\nelif $T:\n    {self.update()}{rest}"
                return self.one_of([form], depth=2)
            case "new number":
                name = f"n{len(self.numbers)}"
                text = self.one_of([f"{name} = $N"], depth=2)
                self.numbers.append(name)
                return text
            case "new row":
                name = f"r{len(self.rows)}"
                forms = [f"{name} = $R\n{name}[$I] += $N", f"{name} = V\nV[$I] = c"]
                text = self.one_of(forms, depth=2)
                self.rows.append(name)
                return text
        return self.update()

    def choice(self):
        return self.one_of(EXTREME_CHOICES if self.is_extreme else CHOICES, depth=3)

    def start(self):
        rows = "set_size" if self.scenario == "set-size" else "2"
        return (
            f"V = b * options\nM = table(c, {rows}, actions)\nx = a\nz = 2\nlast = 0\nV[1] += 0.4"
        )

    def trial(self):
        lines = [*(self.line() for _ in range(self.rng.integers(3))), self.choice()]
        self.indices += ["action"] * 4
        if self.scenario == "daw":
            lines += [self.line(), self.choice()]
        self.numbers += ["reward", "reward", *self.task.after]
        lines += [self.line() for _ in range(self.rng.integers(1, 5))]
        if self.is_extreme:
            lines.append(self.one_of(EXTREME_UPDATES, depth=1))
        return "\n".join([*lines, "V[action] += b * (reward - V[action])", "last = action"])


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
