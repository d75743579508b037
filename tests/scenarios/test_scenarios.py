"""Scenarios reopen as they were saved, and a mistake in one is given its place."""

import os
import re
import tomllib
from pathlib import Path

import pytest
import tomli_w
from hypothesis import given, settings
from hypothesis import strategies as st
from support import write

from reward_lab.engine import InputError
from reward_lab.engine.core.files import write_text
from reward_lab.engine.core.parameters import Parameter
from reward_lab.engine.simulation.runs import run_one
from reward_lab.scenarios.loading import builtin_names, load, save

RELEASED = Path(__file__).parent / "released"
GOOD = """\
format = 1
title = "Café β"
model = "rules"

[[phases]]
trials = 10
probability = 0.5

[[phases]]
trials = 5
reward = 0

[parameters]
habit.r0 = 0.5

[presets.forgetful]
wm.phi = 0.4
"""


@pytest.mark.parametrize("name", [*builtin_names(), *sorted(map(str, RELEASED.glob("scenario*")))])
def test_a_saved_scenario_reopens_identically(name):
    scenario = load(name)
    save(scenario, Path("saved.toml"))
    assert load("saved.toml") == scenario


def test_format_1_opens_whole():
    scenario = load(RELEASED / "scenario-1.toml")
    experiment = scenario.experiment
    assert (experiment.seed, experiment.trials, experiment.scale()) == (7, 60, (0, 9))
    assert (experiment.values["mb_weight"], experiment.values["q_init"]) == (0.25, 3)
    assert experiment.bounds == {"inv_temperature": (0, 2)}
    assert experiment.recovery_ranges == {"mb_weight": (0.2, 0.8)}
    assert str(experiment.priors["inv_temperature"]) == "gamma(shape 2, scale 0.3)"
    assert (scenario.presets, scenario.game) == ({"planner": {"mb_weight": 1}}, {"trials": 20})
    assert scenario.source.recipe.columns == {"reward": "gold"}
    assert scenario.source.simulated == {"mb_weight": 0.9}
    view = scenario.view
    assert (view.page, view.trial, view.zoom) == ("sweep", 12, 1)
    assert view.pins[0].values["mb_weight"] == 0
    assert (view.slider, view.against, view.variant) == ("mb_weight", "learning_rate", "model-free")


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("utf-8-sig", GOOD),
        ("utf-16", GOOD.replace("\n", "\r\n")),
        ("utf-8", GOOD.replace("trials = 10", "Trials = 10.0").replace('"rules"', '"Rules"')),
        ("utf-8", GOOD.replace("habit.r0", '"Habit.R0"')),
    ],
)
def test_a_file_from_notepad_is_the_same_scenario(encoding, text):
    assert load(write("a.toml", text, encoding)) == load(write("b.toml", GOOD))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (
            "trials = 5",
            "trails = 5",
            "line 10, phases[2].trails: unknown key 'trails'. Did you mean 'trials'?",
        ),
        (
            "habit.r0",
            "habit.ro",
            "line 14, parameters.habit.ro: unknown parameter 'habit.ro'. Did you mean 'habit.r0'?",
        ),
        (
            "phi = 0.4",
            "phi = 4",
            "line 17, presets.forgetful.wm.phi: found 4; allowed is a number from 0 to 1",
        ),
        ('"rules"', '"rule"', "line 3, model: unknown model 'rule'. Did you mean 'rules'?"),
        (
            "[parameters]",
            "[paramters]",
            "line 13, paramters: unknown key 'paramters'. Did you mean 'parameters'?",
        ),
        ("r0 = 0.5", 'r0 = "0.5"', "found '0.5'; allowed is a number"),
        ("r0 = 0.5", "r0 = nan", "found nan"),
        ("r0 = 0.5", "r0 = true", "found True"),
        ("r0 = 0.5", "r0 = 0,5", "Write decimals with a point"),
        ('"rules"', "“rules”", "straight quotation marks"),
        ("format = 1", "format = 2", "reads format 1"),
        ("format = 1", "", "format = 1"),
        ("reward = 0", "", "line 9, phases[2]: found no rewards"),
        ("reward = 0", "reward = 0\nramp = [0, 1]", "found ramp and reward"),
        ("trials = 5", "trials = 999999", "1,000,009 trials; the limit is 1,000,000"),
        ('"rules"', '"daw"', "takes a [task] table"),
        ("[parameters]", "[bounds]\nwm.phi = [1, 0]\n[parameters]", "the lower end comes first"),
    ],
)
def test_a_mistake_gets_its_place_and_a_way_out(old, new, message):
    with pytest.raises(InputError, match=f"^bad.toml.*{re.escape(message)}"):
        load(write("bad.toml", GOOD.replace(old, new)))


ODD_SCALARS = [-1, 0, 0.5, 10**30, float("inf"), float("nan"), "", "x", True]
ODD_CONTAINERS = [[], [0], [[1]], ["a"], {}, {"a": {"b": 1}}]
ODD_VALUES = st.sampled_from(ODD_SCALARS + ODD_CONTAINERS)


@pytest.mark.parametrize(
    "source", [GOOD, (RELEASED / "scenario-1.toml").read_text("utf-8")], ids=["a", "b"]
)
@settings(max_examples=200)
@given(data=st.data())
def test_any_value_anywhere_gives_a_scenario_or_a_clear_error(source, data):
    document = holder = tomllib.loads(source)
    while True:
        keys = list(holder) if isinstance(holder, dict) else range(len(holder))
        key = data.draw(st.sampled_from(keys))
        if not isinstance(holder[key], dict | list) or data.draw(st.integers(0, 4)) == 0:
            break
        holder = holder[key]
    holder[key] = data.draw(ODD_VALUES)
    try:
        scenario = load(write("odd.toml", tomli_w.dumps(document)))
    except InputError as error:
        assert str(error).startswith("odd.toml")
    else:
        assert len(run_one(scenario.experiment).rows) == scenario.experiment.trials


@given(st.integers(0, 500), st.sampled_from([0.01, 0.02, 0.05]))
def test_steps_up_and_down_cancel_exactly(thousandths, step):
    parameter, value = Parameter("p", "p", "", 0, step=step), thousandths / 1000
    for direction in [1] * 10 + [-1] * 10:
        value = parameter.stepped(value, direction, (0, 1))
    assert value == thousandths / 1000


def test_a_write_is_all_or_nothing_and_never_unasked():
    path = write("kept.txt", "old")

    def failing():
        yield "half"
        raise OSError(28, "No space left on device")

    with pytest.raises(InputError, match="already exists"):
        write_text(path, ["new"])
    with pytest.raises(InputError, match="No space left"):
        write_text(path, failing(), overwrite=True)
    assert (path.read_text(), list(Path().iterdir())) == ("old", [path])
    os.mkfifo("pipe")
    with pytest.raises(InputError, match="not an ordinary file"):
        write_text(Path("pipe"), ["new"], overwrite=True)
