"""No tally pairs two trials across a restart, across a missed trial, or across two people."""

import numpy as np
import pandas as pd
import pytest
from reading import CASES, drawn, scenario_for

from reward_lab import api
from reward_lab.engine.simulation.behaviour import tally_each


def test_a_person_who_always_stays_within_a_session():
    found = api.summary(
        "two-step", CASES / "stay-over-a-restart.csv", parameters={"restart": "session"}
    )
    assert found.set_index("measure")["mean"]["stay_same_high"] == 1


def tallied(task, trials, options, compiled):
    """Return the sums and the counts of each measure, over everyone."""
    scenario = scenario_for(task, trials, options)
    data = scenario.read_data()
    totals = tally_each(scenario.experiment, data, compiled)
    return pd.DataFrame(totals.sum(axis=1), ["sum", "count"], scenario.task.measures)


@pytest.mark.parametrize(
    ("task", "compiled"), [("two-step", True), ("daw", False), ("bandit", False)]
)
def test_sessions_that_start_afresh_are_tallied_as_separate_people_are(task, compiled):
    apart = drawn(task, 4, trials=30).drop(columns="block", errors="ignore")
    apart.loc[10, "reward"] = np.nan
    sessions = apart.assign(session=apart.participant, participant="a")
    together = tallied(task, sessions, "--set restart=session", compiled)
    pd.testing.assert_frame_equal(together, tallied(task, apart, "", compiled))
    # Four sessions have 29 pairs each, and the missed trial spoils two of them.
    pairs = "stay|shift"
    assert together.filter(regex=pairs).loc["count"].sum() == 4 * 29 - 2
    carried_on = tallied(task, sessions, "--set restart=never", compiled)
    assert carried_on.filter(regex=pairs).loc["count"].sum() == 119 - 2
