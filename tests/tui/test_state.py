"""Actions are functions from state to state."""

import shlex
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reward_lab.api.editing import EquationTexts, edits_between, revised, with_edits
from reward_lab.scenarios.loading import load, save
from reward_lab.tui.app.quoting import continued
from reward_lab.tui.app.screens.lab import resting_level
from reward_lab.tui.app.state import adjusting
from reward_lab.tui.app.state.state import State


def opened(name):
    return State.of(load(name), None)


def test_pins_are_named_by_what_differs_and_the_fifth_replaces_the_oldest(tmp_path):
    state = opened("two-step")
    for rate in 0.1, 0.2, 0.3, 0.4, 0.6:
        state = adjusting.pin(state.with_values({"learning_rate": rate}))
    assert [pin.label for pin in state.pins] == ["α = 0.2", "α = 0.3", "α = 0.4", "α = 0.6"]
    state = state.with_values({"learning_rate": 0.3, "mb_weight": 0.9})
    assert [pin.label for pin in state.pins][:2] == ["α = 0.2, w = 0.5", "w = 0.5"]
    save(state.scenario, tmp_path / "pins.toml")
    assert load(tmp_path / "pins.toml").view == state.view
    state = adjusting.pin(state.with_values({"mb_weight": 0.5}))
    assert [pin.label for pin in state.pins] == ["α = 0.2", "α = 0.4", "α = 0.6"]


def test_a_hidden_learners_slider_never_has_the_focus():
    state = adjusting.hide(opened("step"))
    focused = {adjusting.pick(state, by).slider.prefix for by in range(12)}
    assert state.view.hidden == ("wm",)
    assert focused == {"rl", "habit"}
    assert adjusting.hide(adjusting.hide(state)).view.hidden == ()


def test_an_action_leaves_the_old_state_as_it_was():
    state = opened("two-step")
    moved = adjusting.adjust(state, 2)
    assert state.values["inv_temperature"] == 2
    assert moved.values["inv_temperature"] == 2.2
    with pytest.raises(AttributeError):
        state.playing = True


@given(st.lists(st.text("ab -'\"\\$é", max_size=60), min_size=1, max_size=4), st.integers(24, 75))
def test_a_wrapped_command_gives_the_shell_the_same_words(words, width):
    rows = continued(shlex.join(["printf", "%s|", *words]), width)
    printed = subprocess.run(["sh", "-c", "\n".join(rows)], capture_output=True, text=True).stdout
    assert printed == "|".join(words) + "|"
    assert max(map(len, rows)) <= width


ROWS = st.lists(st.sampled_from(["", "a = 1", "b = 2  # -", "x += 0.1", "x *= a2"]), max_size=5)


@given(ROWS, ROWS)
def test_the_edits_between_two_rules_lead_from_one_to_the_other(first, second):
    plain = load("step").with_learners(["rl"])
    before, after = (
        revised(
            plain,
            0,
            EquationTexts("x = 0", "\n".join([*rows, "x += 1"][::by])),
            plain.experiment.learners,
        )
        for rows, by in ((first, 1), (second, -1))
    )
    again = with_edits(before, edits_between(before.experiment, after.experiment))
    assert again.experiment.learner.trial.rstrip() == after.experiment.learner.trial.rstrip()


@pytest.mark.parametrize(
    ("edit", "words"),
    [
        ("trial+=x = 1", "name one first"),
        ("rll.trial+=x = 1", "Did you mean 'rl'"),
        ("rl.trial:9=x = 1", "trial has no line 9; it has 2"),
        ("rl.trial:2=x += x ^ 2", "trial, line 2, column"),
    ],
)
def test_a_bad_edit_is_explained(cli, edit, words):
    status, _, err = cli("run step --edit", edit)
    assert status == 2
    assert words in err


@pytest.mark.parametrize(
    ("name", "trial", "level"), [("noisy", 0, 0.7), ("step", 150, 0), ("step", 5, 1)]
)
def test_the_level_in_the_status_line_is_that_of_the_phase_on_screen(name, trial, level):
    state = opened(name).with_view(slider="rl.alpha", trial=trial)
    assert resting_level(state) == pytest.approx(level)
