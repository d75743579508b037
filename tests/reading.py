"""These helpers read files in tests, and answer their questions as a user would."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from reward_lab.engine.data.questions import DataQuestion
from reward_lab.scenarios.loading import load
from reward_lab.scenarios.previews import with_answer
from reward_lab.tui.cli.arguments import parse
from reward_lab.tui.cli.request import scenario_from

CASES = Path(__file__).parent / "engine" / "cases"


def points():
    """Return three agents on the two-step task, paid 0 to 9."""
    return pd.read_csv(CASES / "clean.csv")


def scenario_for(task, source, options=""):
    if isinstance(source, pd.DataFrame):
        source.to_csv("trials.csv", index=False)
        source = "trials.csv"
    return scenario_from(parse(["run", task, "--data", str(source), *options.split()]))[0]


def read(task, source, options=""):
    return scenario_for(task, source, options).read_data()


def asked(task, source, options=""):
    """Return the question that is raised, and a function from an answer's place to its data."""
    scenario = scenario_for(task, source, options)
    with pytest.raises(DataQuestion) as raised:
        scenario.read_data()
    question = raised.value
    return question, lambda n=0: with_answer(scenario, question.answers[n]).read_data()


def options_of(question):
    return [" ".join(answer.words) or answer.scenario for answer in question.answers]


def assert_same(data, expected, fields=("missed", "fresh", "action", "s2", "reward")):
    assert (list(data.people), data.scale) == (list(expected.people), expected.scale)
    np.testing.assert_array_equal(data.starts, expected.starts)
    for name in set(fields) & set(data.rows.dtype.names):
        np.testing.assert_array_equal(data.rows[name], expected.rows[name], err_msg=name)


def drawn(task, agents, **settings):
    """Return simulated trials, with only the task's own columns."""
    from reward_lab import api

    columns = ["participant", "trial", *load(task).task.columns]
    return api.run(task, agents=agents, parameters=settings, compiled=False)[columns]
