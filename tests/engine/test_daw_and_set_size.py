"""The stochastic two-step and set-size tasks match reference values and hand working."""

import numpy as np
import pandas as pd
import pytest

from reward_lab import api

DAW_VALUES = {"beta": 4, "alpha": 0.4, "lambda": 0.6, "w": 0.5, "pi": 0.2, "q_init": 0.5}
DAW_ROWS = pd.DataFrame(
    [(0, 0, 1, 1), (0, 1, 0, 0), (1, 1, 1, 1), (1, 0, 1, 1)],
    columns=["action", "s2", "action2", "reward"],
)
SET_SIZE_ROWS = pd.DataFrame(
    [(0, 0, 0), (1, 2, 1), (0, 1, 1), (1, 2, 1), (0, 0, 0)],
    columns=["stimulus", "action", "reward"],
).assign(block=1, set_size=4)
SET_SIZE_NLL = 5.884484905905751


def means(scenario, **options):
    return api.summary(scenario, **options).set_index("measure")["mean"]


@pytest.mark.parametrize("compiled", [False, True])
def test_small_cases(compiled):
    daw = api.run("daw", DAW_ROWS, parameters=DAW_VALUES, compiled=compiled)
    assert daw.nll.sum() == pytest.approx(4.57908424229387, abs=1e-12)
    sets = api.run("set-size", SET_SIZE_ROWS, parameters={"stickiness": 0.01}, compiled=compiled)
    assert sets.nll.sum() == pytest.approx(SET_SIZE_NLL, abs=1e-12)


def test_the_hbayesdm_layout():
    data = pd.DataFrame(
        {
            "subjID": 1,
            "level1_choice": [1, 1, None, 2, 2],
            "level2_choice": [2, 3, None, 4, 2],
            "reward": [1, 0, None, 1, 1],
        }
    )
    data.to_csv("ts.txt", sep="\t", index=False, na_rep="NA")
    assert api.run("daw", "ts.txt", parameters=DAW_VALUES).nll.sum() == pytest.approx(
        4.57908424229387
    )


@pytest.mark.parametrize(
    ("preset", "stay"),
    [("model-free", (0.91, 0.90, 0.57, 0.58)), ("model-based", (0.66, 0.44, 0.45, 0.65))],
)
def test_daw_stay_probabilities(preset, stay):
    result = means("daw", preset=preset, agents=4000)
    assert list(result[:4]) == pytest.approx(stay, abs=0.01)
    assert result["reward_above_chance"] == pytest.approx(0.035, abs=0.002)


def test_planning_pays_in_two_step_and_not_in_daw():
    def gain(scenario):
        swept = api.sweep(scenario, {"w": (0, 1, 2)}, preset="model-based", agents=3000)
        return swept.reward_above_chance.diff()[1]

    assert gain("two-step") == pytest.approx(0.021, abs=0.002)
    assert gain("daw") == pytest.approx(0, abs=0.002)


def test_daw_follows_a_persons_mapping_only_on_clear_evidence():
    group = api.run("daw", agents=4)[["participant", "action", "s2", "action2", "reward"]]
    mirrored = group.assign(
        action=np.where(group.participant == "3", 1 - group.action, group.action)
    )
    unlucky = pd.DataFrame(
        {"participant": "5", "action": 0, "s2": [1] * 4, "action2": 0, "reward": 0}
    )
    result = api.run("daw", pd.concat([mirrored, unlucky]))
    assert list(result.action) == [*group.action, 0, 0, 0, 0]
    assert "except for 3," in " ".join(result.attrs["notes"])


@pytest.mark.parametrize(
    ("r0", "expected"),
    [(1, (0.92, 0.61, 0.32, 0.86, 1.46, 1.29)), (0, (0.92, 0.66, 0.30, 0.86, 0.84, 1.07))],
)
def test_learning_curves_and_repeated_errors(r0, expected):
    result = means("set-size", parameters={"r0": r0}, agents=1500)
    names = ["accuracy_2_3", "accuracy_6_3"] + [
        f"{e}_error_{n}" for n in (2, 6) for e in ("same", "other")
    ]
    assert list(result[names]) == pytest.approx(expected, abs=0.03)


def test_repeated_errors_by_hand():
    # Action 2 is correct. The errors after the first try had 1, 0 and 2 same picks before them.
    rows = pd.DataFrame({"action": [0, 0, 1, 0, 2], "reward": [0, 0, 0, 0, 1]})
    result = means("set-size", data=rows.assign(block=1, set_size=1, stimulus=0))
    assert result["same_error_1"] == pytest.approx((1 + 0 + 2) / 3)
    assert result["other_error_1"] == pytest.approx((0 + 2 + 1) / 3)


def test_each_block_starts_afresh_and_stimuli_may_be_named():
    named = SET_SIZE_ROWS.assign(block=2, stimulus=SET_SIZE_ROWS.stimulus.map({0: "owl", 1: "cat"}))
    for second in SET_SIZE_ROWS.assign(block=2), named:
        run = api.run(
            "set-size", pd.concat([SET_SIZE_ROWS, second]), parameters={"stickiness": 0.01}
        )
        assert run.nll.sum() == pytest.approx(2 * SET_SIZE_NLL)


def test_collins_layout_learns_from_cor_and_drops_hasty_trials():
    rows = SET_SIZE_ROWS
    hers = pd.DataFrame(
        {"subno": 1, "block": 1, "ns": 4, "stimseq": rows.stimulus + 1, "choice": rows.action + 1}
    ).assign(cor=rows.reward, rew=2 * rows.reward, rt=0.6)
    missed = [hers[:1].assign(rt=0.15), hers[:1].assign(rt=None, choice=None, cor=None, rew=None)]
    run = api.run(
        "set-size", pd.concat([hers[:2], *missed, hers[2:]]), parameters={"stickiness": 0.01}
    )
    assert list(run.missed) == [0, 0, 1, 1, 0, 0, 0]
    assert run.nll.sum() == pytest.approx(SET_SIZE_NLL)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"set_size": [4, 4, 3, 4, 4]}, "row 2, column 'set_size'"),
        ({"set_size": 12}, "from 1 to 9"),
        ({"set_size": 1}, "more stimuli than its set size"),
        ({"reward": [0, 2, 1, 1, 0]}, "row 1, column 'reward'"),
        ({"block": [1, 1, 2, 1, 1]}, "row 3, column 'block'"),
    ],
)
def test_impossible_set_size_data(change, message):
    with pytest.raises(api.InputError, match=message):
        api.run("set-size", SET_SIZE_ROWS.assign(**change))


@pytest.mark.parametrize("columns", [["stimuli_first"], ["position"], ["stimuli_first", "common"]])
def test_daws_sides_follow_its_ships_when_they_are_renumbered(columns):
    # Ship 1 usually leads to state 0 here, so it becomes action 0. It stays on its own side.
    ships, left = np.array([1, 0, 0, 1] * 3), np.array([1, 1, 0] * 4)
    pressed_right = (ships != left).astype(int)
    trials = pd.DataFrame(
        {"action": ships, "s2": 1 - ships, "action2": 0, "reward": [0, 1] * 6}
    ).assign(stimuli_first=left, position=pressed_right, common=1)
    result = api.run("daw", trials[["action", "s2", "action2", "reward", *columns]])
    assert list(result.action) == list(1 - ships)
    assert list(result.stimuli_first) == list(1 - left)
    assert list(result.position) == list(pressed_right)
