"""The commands and the Python API refuse the same requests, each in its caller's own spelling."""

import ast
import inspect
import pydoc
import re
import subprocess
import sys
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import pandas as pd
import pytest
from support import CLEAN, write

from reward_lab import api
from reward_lab.api import editing, fitting, request, running
from reward_lab.api.fitting import FitRequest
from reward_lab.api.spelling import in_keywords, public
from reward_lab.engine.data.questions import Answer, DataQuestion, Question
from reward_lab.engine.data.recipe import Option
from reward_lab.tui.cli.remedies import complaint


class Refusal(NamedTuple):
    command: str | None  # None where only Python can ask for it
    call: Callable[[], object]
    to_the_command: str
    to_python: str = ""  # if it differs


def fit_directly(**options):
    """The API has `fit` and `fit_group`, so only a request can mix their options."""
    setup = request.load_setup("two-step", "a.csv", {})
    return public(lambda: FitRequest(setup, **options))()


TWICE = {"participant": 1, "trial": [0, 1, 0, 1], "action": [0, 1, 1, 0], "reward": [1, 0, 0, 1]}
W = {"w": (0, 1, 3)}
REFUSALS = [
    # The scenario and its settings
    Refusal("run two-stpe", lambda: api.run("two-stpe"), "Did you mean 'two-step'?"),
    Refusal("run a.csv", lambda: api.run("a.csv"), "file with --data.", "file with `data`."),
    Refusal("run daw --learner x", lambda: api.run("daw", learner="x"), "unknown learner 'x'"),
    Refusal("run daw --preset x", lambda: api.run("daw", preset="x"), "unknown preset 'x'"),
    Refusal(
        "run bandit --data a.csv --design 20%,80%",
        lambda: api.run("bandit", "a.csv", design="20% 80%"),
        "Give only one.",
    ),
    Refusal(
        "recover bandit --design 20%,80% --design 80%,20%",
        lambda: api.recover("bandit", design=["20% 80%", "80% 20%"]),
        "this takes one design",
    ),
    Refusal("run daw --seed -1", lambda: api.run("daw", seed=-1), "--seed: found", "seed: found"),
    Refusal(
        "run daw --set alpha=3",
        lambda: api.run("daw", parameters={"alpha": 3}),
        "found 3; allowed is a number from 0 to 1",
    ),
    Refusal(
        "run daw --set beta=high",
        lambda: api.run("daw", parameters={"beta": "high"}),
        "--set beta: found 'high'",
        "parameters['beta']: found 'high'",
    ),
    Refusal(
        "run two-step --set w=0 --set mb_weight=1",
        lambda: api.run("two-step", parameters={"w": 0, "mb_weight": 1}),
        "mb_weight is set twice",
    ),
    Refusal(
        "run step --trials 5",
        lambda: api.run("step", trials=5),
        "--trials: this task's length",
        "trials: this task's length",
    ),
    Refusal(
        "run daw --trials 5 --set trials=6",
        lambda: api.run("daw", trials=5, parameters={"trials": 6}),
        "--trials and --set give different",
        "`trials` and `parameters` give different",
    ),
    Refusal(
        "check bandit --free q_init --set q_init=0",
        lambda: api.check("bandit", free="q_init", parameters={"q_init": 0}),
        "--free estimates q_init, and --set holds",
        "`free` estimates q_init, and `parameters` holds",
    ),
    Refusal(
        "run bandit --edit x",
        lambda: api.run("bandit", edits="x"),
        "--edit: found 'x'",
        "edits: found 'x'",
    ),
    Refusal(
        "run step --edit x.trial:1-",
        lambda: api.run("step", edits="x.trial:1-"),
        "unknown learner 'x'",
    ),
    Refusal(
        "run bandit --edit trial:99-", lambda: api.run("bandit", edits="trial:99-"), "no line 99"
    ),
    Refusal(
        "run bandit --edit range.k=0:1 --edit range.k=0:2",
        lambda: api.run("bandit", edits=["range.k=0:1", "range.k=0:2"]),
        "range.k is given twice",
    ),
    # The data
    Refusal(
        "run daw --participant 1",
        lambda: api.run("daw", participant=1),
        "--participant picks a person from --data",
        "`participant` picks a person from `data`",
    ),
    Refusal(
        "run two-step --data a.csv --participant 9",
        lambda: api.run("two-step", pd.read_csv("a.csv"), participant=9),
        "unknown participant '9'",
    ),
    Refusal(
        "run two-step --data a.csv --ids alike",
        lambda: api.run("two-step", "a.csv", ids="alike"),
        "--ids: found 'alike'",
        "ids: found 'alike'",
    ),
    Refusal(
        "run two-step --data a.csv --where age=7",
        lambda: api.run("two-step", "a.csv", where={"age": 7}),
        "--where names",
        "`where` names",
    ),
    Refusal(
        "run two-step --data a.csv --column reward",
        lambda: api.run("two-step", "a.csv", columns="reward"),
        "--column: found 'reward'",
        "columns: found 'reward'",
    ),
    Refusal(None, lambda: api.run("two-step", {"s1": [0], "s2": [0, 1]}), "data: a dict must"),
    Refusal(None, lambda: api.run("two-step", [pd.DataFrame()]), "must be one DataFrame"),
    Refusal(None, lambda: api.run("two-step", pd.Series([0, 1])), "must be one DataFrame"),
    Refusal(None, lambda: api.run(pd.DataFrame()), "scenario: found the type DataFrame"),
    # run and explain
    Refusal("run daw --jobs 0", lambda: api.run("daw", jobs=0), "--jobs: found 0", "jobs: found 0"),
    Refusal(
        "run daw --agents 0", lambda: api.run("daw", agents=0), "--agents: found", "agents: found"
    ),
    Refusal(
        "run daw --agents 9000000 --format csv",
        lambda: api.run("daw", agents=9_000_000),
        "a table of every trial (see --summary)",
        "a table of every trial (see `summary()`)",
    ),
    *(
        Refusal(
            f"run two-step --data a.csv --agents 5 {option}",
            lambda function=function: function("two-step", "a.csv", agents=5),
            "--agents with --data needs --generate",
            "`agents` with `data` needs `generate=True`",
        )
        for option, function in [
            ("", api.run),
            ("--summary", api.summary),
            ("-o a.png", api.plot_run),
        ]
    ),
    Refusal(
        "run daw --variant nonsense",
        lambda: api.run("daw", variant="nonsense"),
        "--variant picks one variant's rows from --fits",
        "`variant` picks one variant's rows from `fits`",
    ),
    Refusal(
        "run bandit --fits twice.csv",
        lambda: api.run("bandit", fits="twice.csv"),
        "has more than one",
    ),
    Refusal(
        "run bandit --data bandit.csv --fits unfitted.csv",
        lambda: api.run("bandit", "bandit.csv", fits="unfitted.csv"),
        "has estimates for no one in the data",
    ),
    Refusal(
        "explain step --trial 200",
        lambda: api.explain("step", trial=200),
        "--trial: there is no trial 200",
        "trial: there is no trial 200",
    ),
    # sweep
    Refusal(
        "sweep daw", lambda: api.sweep("daw", {}), "--vary w=0:1:11.", "`vary={'w': (0, 1, 11)}`."
    ),
    Refusal(
        "sweep daw --vary w=0:1",
        lambda: api.sweep("daw", {"w": (0, 1)}),
        "--vary: found 'w=0:1'; allowed is NAME=LOW:HIGH:STEPS",
        "vary['w']: found (0, 1); allowed is (low, high, steps)",
    ),
    Refusal(
        "sweep daw --vary w=0:2:3",
        lambda: api.sweep("daw", {"w": (0, 2, 3)}),
        "--vary: w: found 2",
        "vary: w: found 2",
    ),
    Refusal(
        "sweep daw --vary w=0:1:3 --outcome x",
        lambda: api.plot_sweep("daw", W, outcome="x"),
        "unknown outcome 'x'",
    ),
    Refusal(
        "sweep two-step --vary w=0:1:3 --data a.csv --agents 5",
        lambda: api.sweep("two-step", W, "a.csv", agents=5),
        "Leave out --agents",
        "Leave out `agents`",
    ),
    # fit
    Refusal("fit step", lambda: api.fit("step", None), "makes no choices"),
    Refusal("fit daw", lambda: api.fit("daw", None), "Add --data", "Add `data`"),
    Refusal(
        "fit two-step --data a.csv --variant x",
        lambda: api.fit("two-step", "a.csv", variants="x"),
        "unknown variant 'x'",
    ),
    Refusal(
        "fit two-step --data a.csv --by file",
        lambda: fit_directly(by="file"),
        "--by is for a group fit. Add --group.",
        "`by` is for a group fit. Add `fit_group()`.",
    ),
    Refusal(
        "fit two-step --data a.csv --group --prior",
        lambda: fit_directly(group=True, prior=True),
        "Leave out --prior",
        "Leave out `prior=True`",
    ),
    Refusal(
        "fit two-step --data a.csv --group --contrast gamma",
        lambda: api.fit_group("two-step", "a.csv", contrasts="gamma"),
        "--contrast 'gamma': unknown parameter",
        "`contrasts` 'gamma': unknown parameter",
    ),
    Refusal(
        "fit two-step --data a.csv --group --within file",
        lambda: api.fit_group("two-step", "a.csv", within="file"),
        "--within: needs two or more conditions",
        "within: needs two or more conditions",
    ),
    Refusal(
        "fit two-step --data a.csv --group --people a.csv",
        lambda: api.fit_group("two-step", "a.csv", people="a.csv"),
        "is used with --by",
        "is used with `by`",
    ),
    Refusal(
        "fit two-step --data a.csv --group --minutes -1",
        lambda: api.fit_group("two-step", "a.csv", minutes=-1),
        "--minutes: found -1",
        "minutes: found -1",
    ),
    Refusal(
        "fit two-step --data a.csv --group --within file --participant 1",
        lambda: api.fit_group("two-step", "a.csv", within="file", participant=1),
        "Leave out --participant",
        "Leave out `participant`",
    ),
    Refusal(
        "fit two-step --data a.csv --group --within file --ids different",
        lambda: api.fit_group("two-step", "a.csv", within="file", ids="different"),
        "Leave out --ids",
        "Leave out `ids`",
    ),
    Refusal(None, lambda: api.fit_group("two-step", "a.csv", by=3), "by: found 3; allowed is a"),
    Refusal(
        None,
        lambda: api.fit_group("bandit", TWICE | {"drug": [*"aabb"]}, by="drug"),
        "to be compared with themselves: within='drug'",
    ),
    Refusal(
        None,
        lambda: api.fit_group("bandit", TWICE | {"drug": [*"aaaa"]}, by="drug"),
        "trial numbers of participant '1' start again",
    ),
    # plan
    Refusal(
        "plan bandit",
        lambda: api.plan("bandit", {}),
        "as in --difference alpha=0.1",
        "as in `difference={'alpha': 0.1}`",
    ),
    Refusal(
        "plan bandit --difference alpha=0.1 --spread 0.1",
        lambda: api.plan("bandit", {"alpha": 0.1}, spread=0.1),
        "Add --within",
        "Add `within`",
    ),
    Refusal(
        "plan bandit --difference alpha=0.1 --people 1",
        lambda: api.plan("bandit", {"alpha": 0.1}, people=1),
        "found 1; allowed is a whole number from 3 to 2,500",
    ),
    Refusal(
        "plan bandit --difference alpha=0.1 --set alpha=0.3",
        lambda: api.plan("bandit", {"alpha": 0.1}, parameters={"alpha": 0.3}),
        "alpha is held fixed in q-learning",
    ),
    Refusal(
        "plan bandit --difference alpha=2",
        lambda: api.plan("bandit", {"alpha": 2}),
        "out of its range for 100% of the people",
    ),
    # recover
    Refusal("recover step", lambda: api.recover("step"), "makes no choices"),
    Refusal(
        "recover daw --agents 2",
        lambda: api.recover("daw", agents=2),
        "--agents: found 2",
        "agents: found 2",
    ),
    Refusal(None, lambda: api.recover("daw", criterion="waic"), "unknown criterion 'waic'"),
    Refusal(None, lambda: api.recover("daw", criterion="predictive", agents=5), "Raise `agents`"),
]


@pytest.fixture(autouse=True)
def files(own_folder):
    write("a.csv", CLEAN)
    write("bandit.csv", "participant,action,reward\n1,0,1\n1,1,0\n1,0,1\n")
    write("twice.csv", "participant,alpha,beta\n1,0.5,2\n1,0.4,3\n")
    write("unfitted.csv", "participant,variant,alpha,beta\n1,q-learning,,\n2,q-learning,0.4,3\n")


@pytest.mark.parametrize("refusal", REFUSALS, ids=lambda one: one.command or one.to_the_command)
def test_the_command_and_the_api_both_refuse(cli, refusal):
    if refusal.command:
        status, out, err = cli(refusal.command)
        assert (status, out) == (2, "")
        assert refusal.to_the_command in err.splitlines()[-1]
    with pytest.raises(api.InputError) as raised:
        refusal.call()
    assert (refusal.to_python or refusal.to_the_command) in str(raised.value)
    assert not re.search("--[a-z]", str(raised.value))


def test_every_refusal_of_a_request_is_in_the_table():
    reached = set()
    for refusal in REFUSALS:
        with pytest.raises(api.InputError) as raised:
            refusal.call()
        error = raised.value
        while error:  # a refusal is raised anew when it is given its place, or respelled
            frames = traceback.extract_tb(error.__traceback__)
            reached |= {(Path(frame.filename).name, frame.lineno) for frame in frames}
            error = error.__context__
    written = {
        (Path(module.__file__).name, node.lineno)
        for module in (request, running, fitting, editing)
        for node in ast.walk(ast.parse(inspect.getsource(module)))
        if isinstance(node, ast.Raise)
    }
    assert written - reached == set()


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("use --set beta=0.25.", "use `parameters={'beta': 0.25}`."),
        ("(--column side=HEADING), or", "(`columns={'side': 'HEADING'}`), or"),
        ("a person's or a group's --by", "a person's or a group's `by`"),
        ("found 'a --set b'; see --set", "found 'a --set b'; see `parameters`"),
        ("--set.csv: cannot be read", None),
        ("my --old/a--set.csv: is empty", None),
        ("Run `reward-lab run daw --seed 1`.", None),
    ],
)
def test_only_options_are_respelled(message, expected):
    assert in_keywords(message, allowed=["by"]) == (expected or message)


def test_a_wrong_keyword_is_a_type_error_that_names_the_right_one():
    with pytest.raises(TypeError, match=r"run\(\) got .* 'sead'. Did you mean 'seed'"):
        api.run("step", sead=1)
    with pytest.raises(TypeError, match="Did you mean 'parameters'"):
        api.fit("two-step", "a.csv", set={"w": 1})
    with pytest.raises(TypeError, match="'where'"):
        api.recover("daw", where={"age": 7})  # it reads no data


def test_help_lists_and_explains_the_shared_keywords():
    text = pydoc.render_doc(api.sweep, renderer=pydoc.plaintext)
    for piece in "agents=None", "preset=None", "where=None", "columns: your own heading":
        assert piece in text
    assert "columns" not in pydoc.render_doc(api.recover, renderer=pydoc.plaintext)
    assert "fit_group(scenario, data" in pydoc.render_doc(api, renderer=pydoc.plaintext)


def test_an_answer_replaces_the_option_that_it_corrects():
    options = Option("column", "gold", "reward"), Option("table", "B")
    question = DataQuestion(Question("a.xlsx", "Which?", [Answer("it is gold", options)]))
    words = "run daw --table=A --column reward=rt --column s2=planet --data a.xlsx"
    assert complaint(question, words.split())[-1] == (
        "  reward-lab run daw --column s2=planet --data a.xlsx --column reward=gold --table B"
    )


def test_the_operations_load_neither_pandas_nor_numba():
    code = """if True:
        import sys
        from reward_lab.api import editing, figures, fitting, request, running
        running.run(running.RunRequest(request.load_setup("step", None, {}))).picture()
        print([name for name in ("pandas", "numba", "matplotlib") if name in sys.modules])
    """
    process = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert (process.stdout, process.stderr) == ("[]\n", "")
