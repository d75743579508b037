"""Each mistake in a learner gets its file, line and column, and a remedy."""

import numpy as np
import pytest
from support import write

from reward_lab import api
from reward_lab.engine.equations import plain_source
from reward_lab.engine.simulation.runs import behave, draw, run_one
from reward_lab.scenarios.loading import load

CHOOSE = "choose(softmax(3 * Q))"


def learner(trial, start="Q = table(0.5, actions)", rest="alpha = 0.3", task="bandit"):
    """The trial's text begins on line 5."""
    head = f'format = 1\ntask = "{task}"\nstart = "{start}"\ntrial = """\n'
    return write("mine.toml", f'{head}{trial}\n"""\n[parameters]\n{rest}\n')


def refusal(*arguments, scenario="bandit", **keywords):
    with pytest.raises(api.InputError) as caught:
        api.run(scenario, learner=learner(*arguments, **keywords))
    return str(caught.value)


@pytest.mark.parametrize(
    ("trial", "line", "column", "words"),
    [
        (f"{CHOOSE}\nQ[action] += alpah * reward", 6, 14, "Did you mean 'alpha'?"),
        (f"δ = 1\n{CHOOSE}\nQ[action] = δ + δ ^ 2", 7, 19, "Write ** instead"),
        (f"{CHOOSE}\nQ += [1, 2, 3]", 6, 1, "a table of 2 and a table of 3"),
        (f"{CHOOSE}\nQ[action] = Q", 6, 1, "the left side is a number"),
        (f"{CHOOSE}\nQ = 0", 6, 1, "keeps its shape"),
        (f"x = 1 + reward\n{CHOOSE}", 5, 9, "reward is known only after choose"),
        ("Q += 1", 5, 1, "there is no choose"),
        (f"{CHOOSE}\n{CHOOSE}", 6, 1, "only one choice"),
        ("choose(0.5)", 5, 8, "choose([1 - p, p])"),
        ("choose([0.5, 0.6])", 5, 1, "sum to 1.1"),
        (f"{CHOOSE}\nn = n + 1", 6, 5, "give it a first value in `start`"),
        (f"{CHOOSE}\nif reward:\n    b = 1\nQ += b", 8, 6, "only one side of an if"),
        (f"if alpha > 1:\n    {CHOOSE}", 5, 1, "only one side of this if chooses"),
        (f"{CHOOSE}\nif Q > 1:\n    Q *= 2", 6, 1, "must be one number"),
        (f"{CHOOSE}\nalpha = 1", 6, 1, "alpha is a parameter"),
        (f"{CHOOSE}\nreward = 1", 6, 1, "comes from the task"),
        (f"{CHOOSE}\nQ[-1] = 1", 6, 3, "the index is -1"),
        (f"{CHOOSE}\nQ[0, 1] = 1", 6, 1, "cannot take so many indices"),
        (f"{CHOOSE}\nQ = 2alpha", 6, 5, "write * to multiply"),
        (f"{CHOOSE}\nQ = alpha(1 - Q)", 6, 5, "write alpha * (…)"),
        (f"{CHOOSE}\nif reward = 1:\n    Q *= 2", 6, 4, "write == to compare"),
        (f"{CHOOSE}\nQ = np.exp(Q)", 6, 5, "exp(x) for np.exp(x)"),
        (f"{CHOOSE}\nx = 0,5", 6, 5, "Write decimals as 0.5"),
        (f"{CHOOSE}\nx = table(0, alpha)", 6, 5, "size must be fixed"),
        (f"{CHOOSE}\nx = table(0, 100000, 100000)", 6, 5, "the limit is 4,096 cells"),
        (f"{CHOOSE}\nx = {'-' * 70}1", 6, 65, "nested more than 60 deep"),
        ("x = 1\n" * 201, 205, 1, "the limit is 200"),
        ("x = table(1, 20, 20)\n" + "x = x * x + x\n" * 30, 26, 5, "limit of 50,000 cells"),
        ("import os", 5, 1, "not in the language"),
        ("x = __import__('os')", 5, 5, "is not a function"),
        ("x = (1).__class__", 5, 5, "there are no dots"),
        ("x = [y for y in Q]", 5, 5, "not in the language"),
        ("x = 'text'", 5, 5, "there is no text"),
    ],
)
def test_a_mistake_is_placed_and_has_a_remedy(trial, line, column, words):
    message = refusal(trial)
    assert message.startswith(f"mine.toml, line {line}, column {column}: "), message
    assert words in message


def test_a_mistake_in_a_one_line_text_counts_columns_from_the_files_margin():
    assert refusal(CHOOSE, "Q = table(reward, 2)").startswith(
        "mine.toml, line 3, column 20: reward"
    )


@pytest.mark.parametrize(
    ("rest", "words"),
    [
        (
            "beta = 3",
            "line 8, parameters.beta: found 3; allowed is a number from 0 to 1. For another",
        ),
        ("b = { default = 1, bounds = [0, 9] }", "`range` gives the valid values"),
        ("b = { default = 1, rnage = [0, 9] }", "Did you mean 'range'?"),
        ('"a b" = 0.5', "allowed is a name"),
        ("reward = 0.5", "one of the task's own names"),
        ('"ϕ" = 0.5\n"φ" = 0.5', "φ already names another parameter"),
        ("n = { default = 1, range = [0, 9999], integer = true }", "the limit is 500"),
        ("\n".join(f"p{n} = 0.5" for n in range(25)), "found 25; the limit is 24"),
        ('[columns]\nold = "before(V)"', "line 9, column 8: before( ) takes a name"),
        ('[[checks]]\nwhen = "gone > 1"\ntitle = "x"', "unknown name 'gone'"),
    ],
)
def test_a_bad_declaration_is_refused(rest, words):
    assert words in refusal(CHOOSE, rest=rest)


def test_a_learner_runs_on_any_task_that_gives_its_names():
    assert len(api.run("two-step", learner=learner(CHOOSE))) == 140
    message = refusal(f"x = s1\n{CHOOSE}", task="two-step")
    assert "is a learner for the task two-step, and does not run on bandit" in message
    assert "line 5, column 5: unknown name 's1'" in message


COUNTING = "Q = table(0.5, actions); n = 0"
FAULTS = {
    f"{CHOOSE}\nn += alpha > 0.2\nQ[n > 3 and n] = 1": (
        "line 7, column 3: on trial 3",
        "index is 4",
    ),
    f"{CHOOSE}\nn += 1\nQ[0] = sqrt(1 - alpha * n)": ("line 7, column 1: on trial 3", "Q is not a"),
    "n += 1\nchoose([alpha * n, 1 - alpha * n])": ("line 6, column 1: on trial 3", "[1.2, -0.2]"),
    "n += 1\nchoose([0.5, max(0.5, alpha * n)])": ("line 6, column 1: on trial 1", "sum to 1.1"),
}


@pytest.mark.parametrize("trial", FAULTS)
def test_a_fault_at_run_time_names_its_line_trial_and_values(trial):
    message, (place, words) = refusal(trial, COUNTING), FAULTS[trial]
    assert f"mine.toml, {place} (alpha = 0.3), " in message
    assert words in message


def test_compiled_code_reports_the_same_fault_and_a_fit_finds_it_impossible():
    trial = f"{CHOOSE}\nn += alpha > 0.2\nQ[n > 3 and n * 1e9] = 1"
    experiment = load("bandit").with_learners([learner(trial, COUNTING)]).experiment
    for compiled_job in (
        lambda: behave(experiment, draw(experiment, range(20)), compiled=True),
        lambda: api.run("bandit", learner="mine.toml", compiled=True),
    ):
        with pytest.raises(
            api.InputError, match=r"line 7, column 3: on trial 3 .* index is 4e\+09"
        ):
            compiled_job()
    person = run_one(experiment.with_values({"alpha": 0.1}))
    nll = experiment.model().nll(person.rows, np.array([[0.1, 0.3, 0.15]]))
    assert list(nll) == pytest.approx([person.nll()[0], np.inf, person.nll()[0]])


def test_a_learners_names_and_comments_never_reach_generated_code(monkeypatch):
    sources = []

    def record_and_run(source, namespace):
        sources.append(source)
        exec(source, namespace)

    monkeypatch.setattr(plain_source, "exec", record_and_run, raising=False)
    trial = f"{CHOOSE}\nrow = zebra * reward  # okapi\ncell = 0"
    table = api.run("bandit", learner=learner(f"{trial}\nint = row + 2", rest="zebra = 0.25"))
    assert list(table["int"]) == list(table.reward * 0.25 + 2)
    assert sources and not any(word in text for text in sources for word in ("zebra", "okapi"))


def test_a_value_read_before_a_change_keeps_what_it_read():
    trial = f"old = Q[0]\nQ[0] += alpha\n{CHOOSE}\nQ[1] = old * reward"
    experiment = load("bandit").with_learners([learner(trial)]).experiment
    rows = run_one(experiment).rows[:2]
    rows["action"], rows["reward"] = 1, 1
    by_hand = np.log1p(np.exp(3 * (0.8 - 0.5))) + np.log1p(np.exp(3 * (1.1 - 0.5)))
    assert experiment.model().nll(rows, np.array([[0.3]]))[0] == pytest.approx(by_hand)
