"""A bandit's data files give its arms, rewards and restarts."""

import numpy as np
import pandas as pd
import pytest
from reading import asked, options_of, read
from support import SHARED, needs_real_data, write

from reward_lab import api
from reward_lab.api import InputError

CHOICES = [1, 2, 2, 4, 1, 2]


@pytest.mark.parametrize(
    ("columns", "rewards", "scale"),
    [
        ({"outcome": [-1, 1, 1, -1, 1, 1]}, [-1, 1, 1, -1, 1, 1], (-1, 1)),
        ({"outcome": [25, -25] * 3}, [25, -25] * 3, (-25, 25)),
        ({"gain": [1, 0, 1, 0, 1, 0], "loss": [0, -1, -1, 0, 0, 0]}, [1, -1, 0, 0, 1, 0], (-1, 1)),
        ({"gain": [50, 50, 100] * 2, "loss": [0, 75, 0] * 2}, [50, -25, 100] * 2, (-25, 100)),
    ],
)
def test_hbayesdms_bandits(columns, rewards, scale):
    text = pd.DataFrame({"subjID": 1, "choice": CHOICES} | columns).to_csv(sep="\t", index=False)
    data = read("bandit", write("h.txt", text))
    assert (list(data.rows["reward"]), data.scale) == (rewards, scale)
    assert (list(data.rows["action"]), data.options) == ([0, 1, 1, 3, 0, 1], 4)


@pytest.mark.parametrize("heading", ["block", "game"])
def test_several_blocks_are_refused_until_restart_is_set(heading):
    table = pd.DataFrame(
        {heading: np.repeat([1, 2, 3], 6), "choice": CHOICES * 3, "reward": [0, 1] * 9}
    )
    question, answered = asked("bandit", table)
    assert "row 8" in question.problem
    assert options_of(question)[0].endswith("--set restart=block")
    assert list(np.flatnonzero(answered(0).rows["fresh"])) == [6, 12]
    assert not answered(1).rows["fresh"].any()


def test_an_arm_has_one_number_in_every_file():
    write("lab/ana.csv", "choice,reward\nb,1\nc,0\n")
    write("lab/bo.csv", "choice,reward\nc,1\na,1\nb,0\n")
    data = read("bandit", "lab")
    assert (list(data.rows["action"]), data.options) == ([1, 2, 2, 0, 1], 3)
    write("lab/cy.csv", "choice,reward\n1,1\n2,0\n")
    with pytest.raises(InputError, match=r"cy\.csv: its choices are coded 1/2"):
        read("bandit", "lab")


def test_a_zero_that_is_never_paid_may_be_a_miss():
    table = pd.DataFrame({"choice": [1, 2, 0, 2, 0, 1], "reward": [1, 0, 0, 1, 0, 0]})
    question, answered = asked("bandit", table)
    assert options_of(question) == ["--missing action=0", "--missing action=none"]
    assert (answered(0).options, answered(1).options) == (2, 3)


def test_an_export_keeps_its_restarts_and_payouts():
    run = api.run("bandit-drift", parameters={"trials": 12})
    blocks = run.assign(block=run.trial // 4)
    first = api.run("bandit", blocks, parameters={"restart": "block"})
    again = api.run("bandit", first)
    assert list(again.nll) == list(first.nll) != list(run.nll)
    assert list(again.reward_3) == list(run.reward_3)


def test_another_tasks_file_is_not_taken_for_a_bandits():
    question, answered = asked("bandit", write("a.csv", "s1,action,s2,reward\n0,0,1,1\n1,1,0,0\n"))
    assert options_of(question) == ["two-step", "--column action=action"]
    assert answered(1).options == 2


def test_conditioning_reads_no_data():
    with pytest.raises(InputError, match="reads no data"):
        read("blocking", "absent.csv")


@needs_real_data
def test_gershmans_people():
    data = read("bandit", SHARED / "data/gershman2018_bandit.csv", "--set restart=block")
    assert (len(data.people), data.scale.midpoint, data.options) == (44, 0, 2)
    assert data.rows["fresh"].sum() == 44 * 19
    assert list(data.rows["chances"][0, :2]) == [-1, -2]
