"""Published data and the best fits known for them. They are not part of this repository."""

import numpy as np
import pandas as pd
import pytest
from support import SHARED, needs_real_data, write

from reward_lab import api
from reward_lab.engine.inference.people.problem import problems
from reward_lab.engine.inference.people.search import best
from reward_lab.engine.simulation.runs import run_one
from reward_lab.engine.tasks import TASKS
from reward_lab.scenarios.loading import load

pytestmark = needs_real_data
COLLINS = SHARED / "data" / "collins_cf12.csv"


def table(path):
    return pd.read_csv(SHARED / path, dtype={"participant": str})


@pytest.mark.parametrize("name", ["smid2022_adults", "kool2016_deterministic"])
def test_two_step_fits_reach_the_best_known(name):
    known = table(f"reference/{name}_best.csv").set_index("participant")
    bounds = "[bounds]\nbeta = [0, 5]\npi = [-5, 5]\nrho = [-5, 5]"  # as the references have them
    scenario = write("bounded.toml", f'format = 1\nmodel = "two-step"\n{bounds}')
    fits = api.fit(scenario, SHARED / "data" / f"{name}.csv").set_index("participant")
    assert fits.trials.to_dict() == known.trials.to_dict()
    worse = fits.nll - known.nll
    assert (worse < 0.01).mean() >= 0.97
    assert worse.between(-0.5, 0.5).all()


def test_a_run_at_a_participants_parameters_gives_their_nll(cli):
    known = table("reference/smid2022_adults_best.csv").iloc[0]
    values = " ".join(f"--set {name}={known[name]}" for name in known.index[2:-1])
    _, out, err = cli(
        f"run two-step {values} --participant 100 --data", SHARED / "data/smid2022_adults.csv"
    )
    assert f"{known.nll:.4f}" in out
    assert "24 people, 3,360 trials, 93 missed" in err


def test_daw_likelihoods():
    values = {"beta": 4, "alpha": 0.4, "lambda": 0.6, "w": 0.5, "pi": 0.2}
    run = api.run("daw", SHARED / "data/kool2016_stochastic.csv", parameters=values)
    nll = run.groupby("participant").nll.sum()
    assert list(nll[["1", "2"]]) == pytest.approx([106.95112312035202, 216.270020812488], abs=1e-9)


@pytest.mark.parametrize(
    ("scenario", "name"),
    [("two-step", "smid2022_adults"), ("daw", "kool2016_stochastic"), ("set-size", "collins_cf12")],
)
def test_the_shipped_human_figures_are_those_of_the_data(scenario, name):
    means = api.summary(scenario, SHARED / "data" / f"{name}.csv").set_index("measure")["mean"]
    for measure, figure in TASKS[scenario].human_means.items():
        assert means[measure] == pytest.approx(figure, abs=0.00051)


def test_collins_likelihoods_at_her_parameters():
    scenario = load("set-size").with_files([COLLINS])
    data = scenario.read_data()
    for _, hers in table("data/collins_cf12_fits.csv").iterrows():
        experiment = scenario.experiment.with_values(hers[2:-1].to_dict())
        run = run_one(experiment, data.only(data.index(hers.participant)))
        assert run.nll()[0] == pytest.approx(hers.nll, abs=1e-6)


def test_collins_model_comparison():
    """Every fourth person, and the search alone. The benchmark fits them all."""
    scenario = load("set-size").with_files([COLLINS])
    data, hers = scenario.read_data(), table("data/collins_cf12_fits.csv")
    hers = hers[hers.participant.isin(data.people[::4])]
    posed = {p.name: p for p in problems(scenario.experiment, data, ["all"], {}, False)}
    ours = [
        best(posed[row.variant], data.rows_of(data.index(row.participant))).value
        for row in hers.itertuples()
    ]
    assert (ours - hers.nll < 0.05).mean() >= 0.97
    np.testing.assert_allclose((ours - hers.nll).groupby(hers.variant).mean(), 0, atol=0.25)
