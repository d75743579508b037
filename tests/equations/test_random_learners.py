"""Random valid learners: every form that is generated must equal a NumPy reading of the text."""

import csv
import io

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy_reading import read

from reward_lab.engine.core.export import as_csv
from reward_lab.engine.equations.portable import as_numpy
from reward_lab.engine.simulation.editing import edited
from reward_lab.engine.simulation.runs import behave, draw, traced
from reward_lab.scenarios.loading import load

# For each scenario: settings, what can index a row of M, and what is known before and after choose.
TASKS = {
    "two-step": ({"trials": 25}, "s1", ["s1", "stimuli_first"], ["s2", "position"]),
    "daw": ({"trials": 25}, "stimuli_first", ["stimuli_first"], ["s2", "action2"]),
    "bandit-drift": ({"trials": 25, "low": -1, "high": 2}, "1", ["midpoint"], ["high"]),
    "set-size": (
        {"set_sizes": [3, 5], "repeats": 1, "presentations": 3},
        *("stimulus", ["stimulus", "set_size"], []),
    ),
}


class Author:
    """Writes from a seeded generator. V is a row, M a table, x a number, and `last` an index."""

    def __init__(self, rng, scenario):
        self.rng, self.scenario = rng, scenario
        _, self.row, self.before, self.after = TASKS[scenario]
        self.numbers, self.rows = ["x", "a", "b", "c", *self.before], ["V", "options"]
        self.indices = ["0", "1", "last", "(a > 0.5)", "(x > 0.2137)"]

    def fill(self, depth, *forms):
        parts = {
            "N": lambda: self.number(depth - 1),
            "R": lambda: self.values(depth - 1),
            "T": lambda: self.test(depth - 1),
            "I": lambda: self.rng.choice(self.indices),
            "J": lambda: self.row,
            "O": lambda: self.rng.choice(["+", "-", "*"]),
        }
        first, *rest = self.rng.choice(forms).split("$")
        return first + "".join(parts[piece[0]]() + piece[1:] for piece in rest)

    def number(self, depth):
        if depth <= 0:
            return self.fill(1, *self.numbers, "0.37", "2", "V[$I]", "M[$J, $I]", "M[$J][$I]")
        return self.fill(
            depth,
            *("($N $O $N)", "($N $O $N)", "($N / (1.5 + abs($N)))", "-$N", "logistic($N) ** $N"),
            *("($N) ** 2", "exp(min($N, 1))", "log(1 + abs($N))", "sqrt(abs($N))", "max($N, $N)"),
            *("sum($R)", "mean($R)", "min($R)", "max($R)", "mean(M)", "max(M)", "sum(M * $R)"),
            *("($N if $T else $N)", "($T)", "($R + 0)[$I]", "[$N, $N][$I > 0]"),
        )

    def values(self, depth):
        if depth <= 0:
            return self.fill(1, *self.rows, "M[$J]", "(options == $I)")
        return self.fill(
            depth,
            *("($R $O $R)", "($N $O $R)", "($R $O $N)", "softmax($R)", "logistic($R)", "abs($R)"),
            *("min($R, $N)", "table($N, actions)", "($R if $T else $R)", "(not options == $I)"),
            *("($R if options != $I else $N)", "(options > 0 and $R)", "(0 < options <= $I or $R)"),
        )

    def test(self, depth):
        """With odd thresholds, so that no rounding decides it."""
        simple = ("$N > 0.3141", "$N <= 0.5772", "$I == $I", "-0.271 < $N < 0.693")
        return self.fill(
            depth, *simple, *(("not $T", "($T) and ($T)", "($T) or ($T)") * (depth > 0))
        )

    def line(self, depth=1):
        forms = [
            *(
                "x = logistic($N)",
                "V = 2 * logistic($R)",
                "V[$I] += a * (logistic($N) - V[$I]) / 2",
            ),
            *(
                "M[$J, $I] = logistic($N)",
                "M[$J] = softmax($R)",
                "M[$J] = b",
                "M *= 0.9",
                "V /= 1.2",
            ),
            *("M += c * (logistic($R) - M)", "V -= 0.3 * V[$I]", "V = M[$J]"),
        ]
        kind = self.rng.integers(6 if depth else 3)
        if kind == 3:
            body, other, last = (self.line(depth - 1) for _ in range(3))
            rest = self.rng.choice(["", f"\nelse:\n    {last}"])
            return self.fill(2, f"if $T:\n    {body}\nelif $T:\n    {other}{rest}")
        if kind == 4:
            text = self.fill(2, f"n{len(self.numbers)} = $N")
            self.numbers.append(f"n{len(self.numbers)}")
        elif kind == 5:
            name = f"r{len(self.rows)}"
            text = self.fill(2, f"{name} = $R\n{name}[$I] += $N", f"{name} = V\nV[$I] = c")
            self.rows.append(name)
        return text if kind > 3 else self.fill(3, *forms)

    def choice(self):
        softmax, mixed = "choose(softmax($R))", "choose(a / actions + (1 - a) * softmax($R))"
        return self.fill(3, softmax, mixed, f"if $T:\n    {softmax}\nelse:\n    {mixed}")

    def learner(self):
        rows = "set_size" if self.scenario == "set-size" else "2"
        start = f"V = b * options\nM = table(c, {rows}, actions)\nx = a\nlast = 0\nV[1] += 0.4"
        lines = [self.line() for _ in range(self.rng.integers(3))] + [self.choice()]
        self.indices += ["action"] * 4
        lines += [self.line(), self.choice()] if self.scenario == "daw" else []
        self.numbers += ["reward", "reward", *self.after]
        lines += [self.line() for _ in range(self.rng.integers(1, 5))]
        return start, "\n".join([*lines, "V[action] += b * (reward - V[action])", "last = action"])


def random_case(seed, scenario):
    rng = np.random.default_rng(seed)
    start, trial = Author(rng, scenario).learner()
    experiment = edited(load(scenario).experiment.with_settings(TASKS[scenario][0]), start, trial)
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
        for move, policy in zip(model.task.moves, policies, strict=False)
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
    run = traced(experiment, drawn.only(0), generate=True, compiled=False)
    nll = assert_trace_is_right(run, sets[0])
    chosen = [step.values for step in run.steps(14) if step.kind == "choose"]
    np.testing.assert_allclose(chosen[0], run.traces[0].policy()[14], 1e-9, 1e-12)
    model, module = experiment.model(), {}
    exec(as_numpy(model.task, model.equations, model.options, "", model.given(run.values)), module)
    trials = list(csv.DictReader(io.StringIO("".join(as_csv(run.exported())))))
    assert module["nll"](trials) == pytest.approx(nll, rel=1e-9)


@settings(max_examples=4)  # each compiles three kernels
@given(*CASES)
def test_the_compiled_and_batch_forms_follow_the_text(seed, scenario):
    experiment, drawn, sets = random_case(seed, scenario)
    run = traced(experiment, drawn, generate=True, compiled=True)
    assert_trace_is_right(run.only_first(), sets[0])
    behave(experiment, drawn, compiled=True)
    for name in experiment.task.columns:
        np.testing.assert_array_equal(drawn.rows[name], run.rows[name])
    model, rows = experiment.model(), drawn.rows_of(3)
    thetas = np.column_stack([model.theta(run.values | values) for values in sets])
    expected = [by_numpy(experiment, values, rows)[1] for values in sets]
    np.testing.assert_allclose(model.nll(rows, thetas), expected, rtol=1e-9)
