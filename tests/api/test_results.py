"""The Python API gives what the commands give, and says what a fit assumed."""

import json
import math
import pickle

import pandas as pd
import pytest
from support import CLEAN, frame, write

from reward_lab import api
from reward_lab.api.fitting import FitRequest, RecoverRequest, fit
from reward_lab.api.request import Setup, load_setup
from reward_lab.api.running import SweepRequest, Varied

TIGHT_BOUNDS = """\
format = 1
model = "bandit"
bounds.beta = [0, 1]
phases = [{ trials = 100, probabilities = [0.8, 0.2] }]
"""


@pytest.mark.parametrize(
    ("command", "call"),
    [
        (
            "run bandit --trials 9 --seed 3 --edit trial+=Q*=0.5",
            lambda: api.run("bandit", trials=9, seed=3, edits="trial+=Q*=0.5"),
        ),
        (
            "run two-step --data a.csv --participant 007 --summary",
            lambda: api.measures("two-step", "a.csv", participant="007"),
        ),
        ("explain step --trial 3", lambda: api.explain("step", trial=3)),
    ],
)
def test_a_function_returns_the_commands_table(cli, command, call):
    write("a.csv", CLEAN)
    _, out, _ = cli(f"{command} --format csv")
    pd.testing.assert_frame_equal(call(), frame(out), check_dtype=False)


def test_a_fit_warns_its_caller_of_a_bound_that_overrules_the_data(cli):
    trials = api.run("bandit", parameters={"alpha": 0.3, "beta": 8}, agents=6)
    scenario = write("tight.toml", TIGHT_BOUNDS)
    with pytest.warns(UserWarning, match="conflict with its bounds of 0 to 1") as caught:
        fits = api.fit(scenario, trials)
    assert caught[0].filename == __file__
    assert "conflict with its bounds" in fits.attrs["warnings"][0]
    assert any("bounds 0 to 1;" in row for row in fits.attrs["bounds_and_priors"])

    trials.to_csv("a.csv", index=False)
    _, out, err = cli("fit tight.toml --data a.csv --format json")
    assert "bounds 0 to 1;" in err
    assert len(json.loads(out)["bounds_and_priors"]["q-learning"]) == 2  # α and β


def test_a_table_of_fits_from_an_earlier_release_is_compared_by_evidence():
    fits = pd.DataFrame(
        {
            "participant": [1, 1, 2, 2],
            "variant": ["a", "b", "a", "b"],
            "log_evidence": [-10.0, -20.0, -11.0, -22.0],
            "nll": [8.0, 18.0, 9.0, 20.0],
            "aic": [20.0, 40.0, 22.0, 44.0],
            "bic": [21.0, 41.0, 23.0, 45.0],
        }
    )
    assert list(api.compare(fits).delta_log_evidence) == [0, 10 + 11]


def test_requests_can_be_compared_and_sent_to_the_apps_worker():
    write("a.csv", CLEAN)
    setup = load_setup("two-step", "a.csv", {})
    design = Setup(setup.experiment)
    assert FitRequest(setup) == FitRequest(setup) != FitRequest(setup, intervals=True)
    for request in RecoverRequest(design, agents=5), SweepRequest(design, [Varied("w", 0, 1, 3)]):
        assert pickle.loads(pickle.dumps(request)) == request


def test_a_fit_without_diagnosis_has_the_same_estimates_and_no_evidence():
    setup = load_setup("bandit", api.run("bandit"), {})
    full, quick = (
        fit(FitRequest(setup, diagnose=diagnose)).study.variants[0].fits[0]
        for diagnose in (True, False)
    )
    assert quick.values == full.values
    assert math.isfinite(full.log_evidence) and math.isnan(quick.log_evidence)
