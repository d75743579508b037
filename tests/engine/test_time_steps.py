"""Learners with time steps, against the reference and against work by hand."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from reward_lab import api

REFERENCE = Path(__file__).parent / "reference" / "conditioning"
DOPAMINE = {"duration": 25, "alpha": 0.05, "gamma": 0.97, "lambda": 0.95}


def learner_file(folder, start="n = 0", trial="", step="", more=""):
    path = folder / "mine.toml"
    texts = f'start = """{start}"""\ntrial = """{trial}"""\nstep = """{step}"""'
    path.write_text(f'format = 1\ntask = "conditioning"\n{texts}\n{more}')
    return path


@pytest.mark.parametrize(
    "keywords",
    [{}, {"learner": REFERENCE / "td.toml", "design": "200 A+ | A?", "parameters": DOPAMINE}],
)
def test_dopamine_gives_the_reference(keywords):
    expected = pd.read_csv(REFERENCE / "dopamine.csv", index_col=["trial", "time"])
    steps = api.run("dopamine", steps=True, **keywords).set_index(["trial", "time"])
    assert len(steps) == 201 * 31
    np.testing.assert_allclose(steps.loc[expected.index, expected.columns], expected, atol=1e-8)
    trials = api.run("dopamine", **keywords)
    assert trials["prediction"].iloc[-1] == pytest.approx(expected.loc[(200, 2), "prediction"])


def test_periods_end_together_and_the_reward_follows_the_gap(tmp_path):
    learner_file(tmp_path, step=f"count = steps\nage = moments[1] @ {list(range(11))}")
    with_design = tmp_path / "scenario.toml"
    with_design.write_text(
        'format = 1\nmodel = "conditioning"\nlearner = "mine.toml"\ndesign = "B>A+2 A+ B>B?"\n'
        "task = { duration = 2, gap = 1 }"
    )
    first, second, probe = (t for _, t in api.run(with_design, steps=True).groupby("trial"))
    assert first["cue_B"].tolist() == [0, 0, 1, 1, 0, 0, 0, 0, 0, 0, 0]
    assert first["cue_A"].tolist() == second["cue_A"].tolist() == [0, 0, 0, 0, 1, 1, 0, 0, 0, 0, 0]
    assert first["reward"].tolist() == [0, 0, 0, 0, 0, 0, 0, 2, 0, 0, 0]
    assert first["age"].tolist() == probe["age"].tolist() == [0, 0, 0, 1, 2, 3, 4, 5, 6, 7, 8]
    assert (probe["reward"].sum(), probe["count"].iloc[0]) == (0, 11)


def test_what_trial_sets_lasts_its_steps_and_a_probe_changes_nothing_remembered(tmp_path):
    mine = learner_file(tmp_path, trial="k = 0", step="n += 1\nk += 1\nprediction = n")
    trials = api.run(mine, design="A+ A? A-")
    assert trials["n"].tolist() == [10, 10, 20]
    assert trials["prediction"].tolist() == [3, 10, 13]  # on step 2
    assert api.explain(mine, design="A+ A? A-", trial=1, time=9)[["k", "n"]].values.tolist() == [
        [10, 10]
    ]


def test_a_cues_value_is_what_a_probe_of_it_would_predict():
    design = "8 A+ | 3 B>A- AB+50%"
    for learner in "td", "configural":
        probed = api.run("blocking", learner=learner, design=f"{design} | A? B?", agents=6)
        means = probed[probed["probe"] == 1].groupby("cue_B")["prediction"].mean()
        final = api.summary("blocking", learner=learner, design=design, agents=6)
        assert final["mean"].tolist() == pytest.approx(means.tolist())


def test_the_scenarios_show_what_they_say():
    delay, trace = api.run("trace-delay").query("probe == 1")["prediction"]
    assert delay > trace + 0.1 > 0.1
    paired, control = api.run("second-order").query("probe == 1")["prediction"]
    assert (paired > 0.1, control) == (True, 0)


@pytest.mark.parametrize(
    ("texts", "words"),
    [
        ({"step": "k += 1"}, "line 5, column 11: k is used before it is set.*in `trial`"),
        ({"trial": "e = 0", "step": "e = e + cues"}, "`trial` sets e to a number"),
        ({"trial": "k = time", "step": "n += k"}, "only `step` can use it"),
        ({"step": "time = 1\nchoose(cues)"}, "has no choice"),
        ({"step": "n += 1\nk = log(13 - n)"}, "line 6.*at time 3 on trial 1.*k is not a number"),
        ({"step": "k = cues[time]"}, "at time 4 on trial 0.*the index is 4"),
        ({"step": "n = 10 * n + 1 + 0 * n"}, "at time 0 on trial 31.*n is not a number"),
    ],
)
def test_mistakes_and_faults_name_their_line_and_time(tmp_path, texts, words):
    mine = learner_file(tmp_path, **texts)
    for operation in api.run, api.summary:
        with pytest.raises(api.InputError, match=words):
            operation(mine)


def test_only_conditioning_has_time_steps_and_older_names_still_mean_their_own(tmp_path):
    with pytest.raises(api.InputError, match="has no time steps"):
        api.run("step", learner=learner_file(tmp_path, step="n += reward"))
    with pytest.raises(api.InputError, match="only a learner with a `step`"):
        api.run("blocking", steps=True)
    with pytest.raises(api.InputError, match="time steps in all"):
        api.run("dopamine", design="200000 A+")
    older = learner_file(tmp_path, "time = 0", "time += steps", more="[parameters]\nsteps = 0.5")
    assert api.run(older)["time"].tolist()[:2] == [0.5, 1]
