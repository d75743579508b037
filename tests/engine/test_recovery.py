"""How `recover` judges the estimates, and the variants."""

import numpy as np
import pytest
from scipy import stats

from reward_lab.engine.inference.comparison import short_verdict
from reward_lab.engine.inference.recovery import RecoveryStudy, recover
from reward_lab.scenarios.loading import load


def study_of(true, recovered):
    beta = next(p for p in load("bandit").experiment.parameters if p.name == "beta")
    return RecoveryStudy(
        variants=("q-learning",),
        parameters=(beta,),
        trials=100,
        agents=len(true),
        ranges={"beta": (1, 10)},
        origin="",
        true={"beta": true},
        recovered={"beta": recovered},
        confusion={},
        comparisons=[],
    )


def test_two_agents_at_a_far_bound_are_named_and_do_not_decide_the_verdict():
    true = np.linspace(1, 10, 40)
    recovered = true + 0.3 * (-1) ** np.arange(40)
    recovered[[19, 24]] = 100
    study = study_of(true, recovered)
    (row,) = study.summary()
    assert row.correlation < 0.4
    assert row.rank_correlation == pytest.approx(stats.spearmanr(true, recovered).statistic)
    assert (row.verdict, row.runaways) == ("good", 2)
    sentence = study.runaway_sentence(study.parameters[0])
    assert "as far as 100, in 2 agents of 40 (number 20, 25)" in sentence


def test_estimates_that_are_only_noise_are_not_runaways():
    true, recovered = np.random.default_rng(0).uniform([[1], [0]], [[10], [100]], (2, 200))
    (row,) = study_of(true, recovered).summary()
    assert (row.verdict, row.runaways) == ("none", 0)


def test_prediction_leads_the_confusion_unless_there_are_too_few_agents():
    experiment = load("bandit-reversal").experiment
    many, few = (recover(experiment, agents=count) for count in (20, 4))
    assert list(many.confusion) == ["predictive", "aic", "bic"]
    assert list(few.confusion) == ["evidence", "aic", "bic"]
    assert many.confusion["predictive"].sum(axis=1).tolist() == [20, 20]
    assert short_verdict(many.comparisons[0]) == "q-learning wins"
    assert short_verdict(many.comparisons[1]).startswith("no-learning")
