"""A design in one line gives the same trials as the phases that it stands for."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from reward_lab import api
from reward_lab.engine.tasks import TASKS
from reward_lab.engine.tasks.schedules import design_line
from reward_lab.scenarios.designs import DesignError, read_design
from reward_lab.scenarios.loading import load, save

CONDITIONING = TASKS["conditioning"]


def test_rounds_sizes_periods_and_probes_are_as_written():
    trials = api.run("blocking", design="2 A+ B>A- | +0.5 AB+2 B?")
    assert trials["phase"].tolist() == [1, 1, 1, 1, 2, 2, 2]
    assert trials["cue_A"].tolist() == [1, 1, 1, 1, 0, 1, 0]
    assert trials["cue_B"].tolist() == [0, 1, 0, 1, 0, 1, 1]
    np.testing.assert_array_equal(trials["reward"], [1, 0, 1, 0, 0.5, 2, np.nan])
    assert trials["prediction"][1] == pytest.approx(0.3)  # with no `step`, B>A is AB


def test_a_chance_is_kept_and_shuffling_keeps_each_types_count():
    trials = api.run("blocking", design="2000 shuffled A+25% B+")
    assert trials.groupby("cue_A")["reward"].mean().tolist() == pytest.approx([1, 0.25], abs=0.03)
    assert trials["cue_A"].sum() == 2000
    assert 0.45 < (trials["cue_A"].diff() == 0).mean() < 0.55


def test_an_agents_luck_does_not_depend_on_how_many_follow():
    few, many = (api.run("blocking", design="9 shuffled A+50% B-", agents=n) for n in (2, 5))
    assert few.equals(many[: len(few)])


@pytest.mark.parametrize(
    ("model", "line", "phases"),
    [
        (
            "rules",
            "5 - | 9 +7% | 2 + +0.5",
            "{trials=5, reward=0}, {trials=9, probability=0.07}, {trials=4, pattern=[1, 0.5]}",
        ),
        ("rules", "4 shuffled +50% -", '{trials=8, types=["+50%", "-"], shuffle=true}'),
        (
            "bandit",
            "9 20% 80% | 9 80% 20%",
            "{trials=9, probabilities=[0.2, 0.8]}, {trials=9, probabilities=[0.8, 0.2]}",
        ),
        (
            "conditioning",
            "3a+,b > A−|B?",
            '{trials=6, types=["A+", "B>A-"]}, {trials=1, types="B?"}',
        ),
    ],
)
def test_a_line_runs_as_its_phases_do_and_is_saved_whole(tmp_path, model, line, phases):
    by_line, by_phases, saved = (tmp_path / f"{name}.toml" for name in "abc")
    by_line.write_text(f'format = 1\nmodel = "{model}"\ndesign = "{line}"', "utf-8")
    by_phases.write_text(f'format = 1\nmodel = "{model}"\nphases = [{phases}]')
    save(load(by_line), saved)
    assert api.run(by_line).equals(api.run(by_phases))
    assert api.run(saved).equals(api.run(by_phases))


@pytest.mark.parametrize(
    ("task", "line", "column", "remedy"),
    [
        ("conditioning", "20 A+ | 20 AB", 14, "End it with +"),
        ("conditioning", "20 A+ 20 B+", 7, "Begin a new phase with |"),
        ("conditioning", "20 A+ | | B?", 8, "a phase is missing"),
        ("conditioning", "A+B+", 3, "as in AB+"),
        ("conditioning", "5 tone+", 3, "For one cue, write T"),
        ("conditioning", "20xA+", 3, "with no ×"),
        ("conditioning", "5 ABA+", 5, "cue A twice"),
        ("conditioning", "5 A-1", 5, "cannot be negative"),
        ("conditioning", "shuffled 20 A+", 10, "as in 20 shuffled"),
        ("rules", "100 +50", 5, "write +50%"),
        ("conditioning", "5 A+150%", 5, "0% to 100%"),
        ("conditioning", "5 A+ shuffle", 6, "just after the number"),
        ("conditioning", "0 A+", 1, "allowed are 1 to"),
        ("conditioning", "900000 A+ B+", 1, "the limit is 1,000,000"),
        ("rules", "5 + | 5 A+", 9, "no cues"),
        ("rules", "5 +2", 3, "0 to 1"),
        ("bandit", "40 0.2 0.8", 4, "with a % sign"),
        ("bandit", "4 20% 80% | 4 1% 2% 3%", 15, "the first has 2"),
    ],
)
def test_a_mistake_gets_its_column_and_a_remedy(task, line, column, remedy):
    with pytest.raises(DesignError) as caught:
        read_design(line, TASKS[task])
    assert (caught.value.column, remedy in caught.value.problem) == (column, True)


@given(st.text("AB>+-?%.,|05 x", max_size=14))
def test_any_text_is_refused_with_a_column_or_is_written_back_as_the_same_phases(line):
    try:
        phases = read_design(line, CONDITIONING)
    except DesignError as error:
        assert 1 <= error.column <= len(line) + 1
    else:
        assert read_design(design_line(phases), CONDITIONING) == phases


def test_a_new_design_counts_its_trials_from_0():
    assert api.run("step", design="100 +50%").trial.tolist() == list(range(100))


def test_a_name_on_a_phase_does_not_drop_the_phases_before_it():
    with pytest.raises(api.InputError, match="column 13: a phase takes no name"):
        api.run("blocking", design="20 A+ | test: A?")


def test_several_designs_each_run_as_alone_and_name_their_cues(tmp_path):
    lines = ["blocked: 2 A+ | AB+ | B?", "2 C+ | BD+ | B?"]
    both = api.run("blocking", design=lines)
    assert both["design"].unique().tolist() == ["blocked", "2 C+ | BD+ | B?"]
    assert both.groupby("design", sort=False)["V_B"].last().tolist() == pytest.approx([0.147, 0.3])
    assert both["V_A"].isna().tolist() == [False] * 4 + [True] * 4
    assert api.summary("blocking", design=lines, agents=2)["design"].nunique() == 2

    save(load("blocking").with_design_lines(lines), tmp_path / "both.toml")
    assert api.run(tmp_path / "both.toml").equals(both)
    assert api.run(tmp_path / "both.toml", design="Blocked")["V_1"].iloc[-1] == pytest.approx(0.147)
    with pytest.raises(api.InputError, match="takes one design"):
        api.recover("bandit", design=["9 20% 80%", "9 40% 60%"])
