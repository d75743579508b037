"""These tests load lessons, prove their claims, and judge answers to them."""

import gc
import math
from collections import Counter
from pathlib import Path

import pytest
from support import write

from reward_lab.charts.picture import leaves
from reward_lab.engine import InputError
from reward_lab.engine.core.parameters import find
from reward_lab.engine.simulation.runs import Run
from reward_lab.scenarios.lessons.course import builtin_exercises, builtin_lessons, outline
from reward_lab.scenarios.lessons.loading import load_lesson
from reward_lab.scenarios.loading import load
from reward_lab.tui.app.jobs import Job, Results
from reward_lab.tui.app.state.state import State
from reward_lab.tui.course.lessons.proving import filled, progress_to_goal, prove, verdict
from reward_lab.tui.course.lessons.quantities import Quantities, evaluate
from reward_lab.tui.course.lessons.review import review
from reward_lab.tui.course.lessons.step_page import StepPage

OWN = Path(__file__).parent / "released" / "lesson-1.toml"


@pytest.mark.parametrize("name", builtin_lessons())
def test_every_claim_is_proved_every_mark_is_on_screen_and_every_step_fits(name):
    lesson = load_lesson(name)
    assert [finding.title for finding in review(lesson)] == ["The lesson runs to its end"]
    steps = lesson.steps
    assert any(step.goal for step in steps)
    is_new_case = steps[-1].question and steps[-1].text.startswith("A new case")
    assert is_new_case or steps[-1].goal.equations
    for question in filter(None, (step.question for step in steps)):
        assert all(choice.feedback for choice in question.choices if not choice.correct)
        assert question.choices or question.mistakes
        assert question.hide is not None
    for step in steps:
        if step.goal and not step.goal.equations:
            assert progress_to_goal(step, after_pressing(step, 15)).reached, step.goal.ask


def after_pressing(step, presses):
    """Return the scenario after that many presses of an arrow key towards the solution."""
    experiment = step.scenario.experiment
    values = dict(experiment.values)
    for name, target in step.goal.solution.items():
        size = find(experiment.parameters, name).step
        taken = min(round(abs(target - values[name]) / size), presses)
        values[name] = round(values[name] + math.copysign(size * taken, target - values[name]), 9)
        presses -= taken
    return step.scenario.with_values(values)


class ComputedAtOnce(Results):
    def of(self, work):
        return Job(work, work.function(*work.arguments), done=True)


@pytest.mark.parametrize("is_asking", [True, False])
def test_a_comparisons_verdict_is_hidden_with_its_bars(is_asking):
    step = load_lesson("your-rule").steps[-1]
    state = State.of(step.scenario, None)
    picture = StepPage(step, is_asking).draw(state, ComputedAtOnce(), (300, 20))
    rule, _, [sentence] = leaves(picture)
    assert "alpha * delta + bonus" in "".join(span.text for span in rule[-1])
    text = "".join(span.text for span in sentence).strip()
    if is_asking:
        assert text == ""
    else:
        assert "The simpler model, the old rule, is enough" in text


def test_the_lessons_are_numbered_in_teaching_order():
    lessons = outline()
    assert [entry.number for entry in lessons] == list(range(1, len(lessons) + 1))
    assert [load_lesson(number).name for number in "123"] == [
        "surprise",
        "blocking",
        "learning-rate",
    ]


def test_check_takes_a_lesson_whose_name_is_also_a_scenarios(cli):
    assert "The lesson runs to its end" in cli("check --lesson blocking")[1]
    _, out, err = cli("check blocking")
    assert "The lesson" not in out
    assert "add --lesson" in err


def test_no_position_and_no_length_gives_the_answers_away():
    steps = [step for name in builtin_lessons() for step in load_lesson(name).steps]
    each = [step.question.choices for step in steps if step.question and step.question.choices]
    places = Counter([choice.correct for choice in own].index(True) for own in each)
    assert max(places.values()) <= 0.4 * len(each)
    for pick in min, max:
        assert sum(pick(own, key=lambda c: len(c.text)).correct for own in each) <= 0.4 * len(each)


def test_an_author_is_warned_of_what_can_be_guessed(cli):
    question = OWN.read_text("utf-8").split("[[steps]]")[2]
    status, out, _ = cli(
        "check", write("easy.toml", f"{OWN.read_text('utf-8')}[[steps]]{question}")
    )
    assert status == 0
    assert "Step 2 has only two choices" in out
    assert "Always pressing 2 gets 2 of 2" in out


def test_an_author_is_told_of_a_mark_that_points_at_nothing(cli):
    text = OWN.read_text("utf-8").replace('text = "Again."', 'marks = [{ curve = "wm" }]')
    status, out, _ = cli("check", write("hidden.toml", text))
    assert status == 1
    assert "Step 2 points at something that is not on screen" in out


def test_many_long_runs_are_not_all_kept(monkeypatch):
    monkeypatch.setattr("reward_lab.tui.course.lessons.quantities.KEPT_TRIALS", 300)
    now = Quantities(load("two-step"))
    evaluate(" + ".join(f"at(nll, seed={seed})" for seed in range(20)), now)
    gc.collect()
    assert sum(type(thing) is Run and thing.experiment.seed > 9 for thing in gc.get_objects()) <= 3


def test_numbers_come_from_the_engine_and_feedback_fits_the_answer():
    step = filled(load_lesson(str(OWN)).steps[0])
    assert (step.text, step.question.explain) == ("x was 0.5.", "It is 0.25.")
    assert verdict(step.question, 0.255) == (True, "")
    assert verdict(step.question, 0) == (False, "Only half-way.")
    assert verdict(step.question, 0.4) == (False, "0.4 is too high.")


@pytest.mark.parametrize(
    ("line", "tolerance"), [("", 0.01), ("tolerance = 0.04", 0.04), ("tolerance = 0", 0)]
)
@pytest.mark.parametrize("side", [-1, 1])
def test_an_answer_and_a_mistake_count_up_to_the_tolerance_and_no_further(line, tolerance, side):
    # Half-way from 0.5 to a reward of 0 is 0.25. The lesson's one common mistake is 0.
    write("mine.toml", OWN.read_text("utf-8").replace("tolerance = 0.01", line))
    question = filled(load_lesson("mine.toml").steps[0]).question
    inside, outside = side * tolerance, side * (tolerance + 1e-9)
    assert verdict(question, 0.25 + inside) == (True, "")
    assert verdict(question, 0.25 + outside)[0] is False
    assert verdict(question, inside) == (False, "Only half-way.")
    assert verdict(question, outside)[1].endswith("is too low.")


@pytest.mark.parametrize(("mistake", "level"), [(0.2599, "problem"), (0.2601, "note")])
def test_a_mistake_is_refused_only_within_the_tolerance(mistake, level):
    write("mine.toml", OWN.read_text("utf-8").replace("answer = 0,", f"answer = {mistake},"))
    assert [finding.level for finding in prove(load_lesson("mine.toml"))] == [level]


# Each built-in question that takes a number, by lesson and step: its answer, and its tolerance.
ANSWERS_BY_HAND = {
    ("surprise", 3): (0.2 + 0.2 * 0.8, 0.006),
    ("surprise", 5): (-0.2 * (1 - 0.8**30), 0.01),
    ("forgetting", 3): (0.1 * (0.5 - 0.75), 0.004),
    ("habit", 3): (0.5 + 0.2 * 0.5 * (1 - 0.5), 0.006),
    ("planning", 5): (0.5, 0.02),
    ("eligibility", 2): (0.5, 0.01),
    ("scale", 4): (2 / 9, 0.025),
    ("blocking", 2): (0.5, 0.02),
}


@pytest.mark.parametrize(("name", "number"), ANSWERS_BY_HAND)
def test_a_builtin_question_takes_answers_just_inside_its_tolerance_only(name, number):
    answer, tolerance = ANSWERS_BY_HAND[name, number]
    question = filled(load_lesson(name).steps[number - 1]).question
    distances = -1.02, -0.98, 0.98, 1.02
    accepted = [verdict(question, answer + tolerance * distance)[0] for distance in distances]
    assert accepted == [False, True, True, False]


@pytest.mark.parametrize(
    ("name", "number", "others", "slider", "values"),
    [
        # The logistic of β / 10 is 0.725 at β = 9.694, and 0.735 at β = 10.201.
        ("scale", 2, {}, "beta", (9.68, 9.71, 10.19, 10.21)),
        # A hundred omissions leave x within 0.003 of r0, and it must be within 0.02 of 0.5.
        ("habit", 4, {}, "r0", (0.476, 0.484, 0.516, 0.524)),
        # The level (0.2 + φ / 2) / (0.2 + φ) is 0.755 at φ = 0.1922, and 0.745 at φ = 0.2082.
        ("forgetting", 7, {"wm.alpha_pos": 0.2}, "wm.phi", (0.192, 0.193, 0.208, 0.209)),
    ],
)
def test_a_goal_is_reached_just_inside_its_margin_only(name, number, others, slider, values):
    step = load_lesson(name).steps[number - 1]
    scenarios = [step.scenario.with_values(others | {slider: value}) for value in values]
    reached = [progress_to_goal(step, scenario).reached for scenario in scenarios]
    assert reached == [False, True, True, False]


@pytest.mark.parametrize(
    ("left", "right", "equal"),
    [
        ("0.1 + 0.2", "0.3", True),
        ("0", "0.9e-12", True),
        ("0", "1.1e-12", False),
        ("1", "1 + 0.9e-9", True),
        ("1", "1 + 1.1e-9", False),
    ],
)
def test_a_claim_of_equality_allows_only_for_rounding(left, right, equal):
    quantities = Quantities(load("step"))
    assert evaluate(f"{left} == {right}", quantities) == equal
    assert evaluate(f"{left} != {right}", quantities) != equal


def test_builtin_exercises_know_the_wordings_under_which_answers_were_stored():
    """Release 0.2.0 made a key from `ask`. If that is reworded, `was` must keep the old words."""
    released = (OWN.parent / "exercises-2.txt").read_text().splitlines()
    for name, *keys in map(str.split, released):
        assert set(keys) <= set(builtin_exercises(name)), name


@pytest.mark.parametrize(
    ("old", "new", "fault"),
    [
        ("rl == 0.25", "rl == 0.3", "Step 1: a claim is false"),
        ("{rl_before:.1f}", "{rl_befor}", "Did you mean 'rl_before'?"),
        ("answer = 0,", "answer = 0.25,", "a mistake would count as right"),
        ("rl.alpha = 0.8", "rl.alpha = 0.6", "Step 3: the solution does not meet the goal"),
        ("< 0.101", "< 0.9", "met before anything is done"),
        ('sliders = ["rl.alpha"]', 'sliders = ["rl.bias"]', "a slider that is not shown"),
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
    assert status == 2
    assert "steps[3].goal.hnit" in err
    assert "Did you mean 'hint'?" in err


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
