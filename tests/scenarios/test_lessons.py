from pathlib import Path

import pytest
from support import write

from reward_lab.engine import InputError
from reward_lab.scenarios.lessons.course import builtin_lessons
from reward_lab.scenarios.lessons.expressions import evaluate
from reward_lab.scenarios.lessons.loading import load_lesson
from reward_lab.scenarios.lessons.proving import filled, prove, verdict
from reward_lab.scenarios.lessons.quantities import Quantities
from reward_lab.scenarios.loading import builtin_names, load

OWN = Path(__file__).parent / "released" / "lesson-1.toml"


@pytest.mark.parametrize("name", builtin_lessons())
def test_every_claim_and_goal_is_proved_and_every_step_fits(cli, name):
    status, out, _ = cli(f"check {name}")
    assert (status, "runs to its end" in out, "crowded" in out) == (0, True, False), out
    steps = load_lesson(name).steps
    assert any(step.goal for step in steps)
    assert any(step.claims for step in steps)
    for question in filter(None, (step.question for step in steps)):
        assert all(choice.feedback for choice in question.choices if not choice.correct)
        assert question.choices or question.mistakes


def test_there_are_ten_and_none_shares_a_scenarios_name():
    assert len(builtin_lessons()) == 10
    assert not set(builtin_lessons()) & set(builtin_names())


def test_numbers_come_from_the_engine_and_feedback_fits_the_answer():
    step = filled(load_lesson(str(OWN)).steps[0])
    assert (step.text, step.question.explain) == ("x was 0.5.", "It is 0.25.")
    assert verdict(step.question, 0.255) == (True, "")
    assert verdict(step.question, 0) == (False, "Only half-way.")
    assert verdict(step.question, 0.4) == (False, "0.4 is too high.")


@pytest.mark.parametrize(
    ("old", "new", "fault"),
    [
        ("rl == 0.25", "rl == 0.3", "Step 1: a claim is false"),
        ("{rl_before:.1f}", "{rl_befor}", "Did you mean 'rl_before'?"),
        ("answer = 0,", "answer = 0.25,", "a mistake would count as right"),
        ("rl.alpha = 0.8", "rl.alpha = 0.6", "Step 3: the solution does not meet the goal"),
        ("< 0.101", "< 0.9", "met before anything is done"),
        ('sliders = ["rl.alpha"]', 'sliders = ["rl.bias"]', "a slider that is not out"),
        ("trial = -49", "trial = 900", "there is no trial 900"),
    ],
)
def test_a_faulty_lesson_is_caught(old, new, fault):
    write("mine.toml", OWN.read_text("utf-8").replace(old, new))
    assert fault in " ".join(f"{f.title} {f.reason}" for f in prove(load_lesson("mine.toml")))


def test_check_takes_a_lecturers_file(cli):
    text = OWN.read_text("utf-8")
    assert cli("check", write("good.toml", text, "utf-16"))[0] == 0
    assert cli("check", write("false.toml", text.replace("== 0.25", "> 1")))[0] == 1
    assert (
        "Step 3 is crowded"
        in cli("check", write("long.toml", text.replace("Now you.", "Word " * 300)))[1]
    )
    status, _, err = cli("check", write("typo.toml", text.replace("hint =", "hnit =")))
    assert (status, "steps[3].goal.hnit" in err, "Did you mean 'hint'?" in err) == (2, True, True)


@pytest.mark.parametrize(
    "text",
    [
        "__import__('os')",
        "().__class__",
        "9 ** 9 ** 9",
        "[1]",
        "1 / 0",
        "'a' * 9",
        "at(rl, seed='x')",
        "min()",
        "x = 1",
    ],
)
def test_an_expression_cannot_run_code_or_crash(text):
    with pytest.raises(InputError):
        evaluate(text, Quantities(load("step")))


def test_a_true_value_is_the_simulated_persons_and_not_the_sliders():
    scenario = load("two-step").with_source(simulated={"mb_weight": 0.9}).with_values({"beta": 4})
    assert [evaluate(f"true({name})", Quantities(scenario)) for name in ("w", "beta")] == [0.9, 2]


def test_a_handout_with_and_without_answers(cli):
    _, blank, _ = cli("learn --handout", OWN)
    _, solved, _ = cli("learn --answers", OWN)
    assert blank.startswith(r"# My \<b\>own\</b\> lesson")
    assert "- (b) No" in blank
    for answer in "It is 0.25.", "Only half-way.", "rl.alpha = 0.8", "Rates are shares.":
        assert answer in solved
        assert answer not in blank
