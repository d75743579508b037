"""These tests take lessons with key presses, and check what is recorded."""

import json
import re
import tempfile
from itertools import zip_longest
from pathlib import Path

import pytest
from driving import home, lab, running
from support import ROOT, frame, write

from reward_lab.scenarios.lessons.course import outline
from reward_lab.scenarios.lessons.loading import load_lesson
from reward_lab.tui.app.screens.lab import LabScreen
from reward_lab.tui.course.home.lessons import lesson_item
from reward_lab.tui.course.lessons import panel
from reward_lab.tui.course.lessons.progress import Attempt, Journal
from reward_lab.tui.course.lessons.screen import LessonScreen
from reward_lab.tui.course.lessons.session import LessonSession

OWN = str(ROOT / "tests/scenarios/released/lesson-1.toml")


@pytest.fixture(autouse=True)
def own_temporary_folder(tmp_path, monkeypatch):
    Path("temporary").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "temporary"))


def lesson(name, index=None, **options):
    own = load_lesson(name)
    return running(lambda: LessonScreen(LessonSession(own, Journal(), index)), **options)


async def test_a_released_lesson_takes_understanding_and_keeps_first_answers(cli):
    async with lesson(OWN) as user:
        await user.press("0 enter")  # ahead of the numbers, as over a slow connection
        await user.until("Not 0. Only half-way. Try again.")
        assert "0.25" not in user.text
        await user.press("2 backspace . 5 left 2 enter")
        await user.until("✓ Correct: 0.25")
        await user.press("enter")
        await user.until("Does it rise?")
        await user.press("enter 1")  # a stray Enter is no answer
        await user.until("There is no reward. Try again.")
        await user.press("up enter enter")
        await user.until("Goal:")
        await user.press("j j")
        await user.until("Solved for you")
        await user.press("enter")
        await user.until("with 1 skipped")
    assert Journal().records()[OWN].state == "skipped"
    async with lesson(OWN) as user:
        await user.until("Goal:")  # straight to what is left
        await user.press("enter 0 . 9 enter")
        await user.until("✓ Reached")
        await user.press("enter")
        await user.until("Lesson done. Rates are shares.")
    cli("learn --report -o ana.csv")
    rows = frame(Path("ana.csv").read_text()).astype(object).fillna("")
    assert set(rows.student) == {"ana"}
    assert rows[["kind", "lesson", "state", "first", "first_answer", "tries"]].values.tolist() == [
        ["lesson", "lesson-1.toml", "done", "", "", ""],
        ["question", "lesson-1.toml", "done", "wrong", "0", 2],
        ["question", "lesson-1.toml", "done", "wrong", "Yes", 2],
        ["goal", "lesson-1.toml", "done", "skipped", "", 1],
        ["end", "", "", "", "", ""],
    ]


def test_a_later_try_is_not_marked_as_a_first():
    own, journal, entry = load_lesson("surprise"), Journal(), outline()[0]
    journal.begin(own)
    for exercise, misses in zip_longest(own.exercises, [["wrong", "wrong"], [], ["skipped"]]):
        for result in *(misses or ()), "right", "wrong":
            journal.attempt(own, exercise, Attempt(result))
    session = LessonSession(own, journal, 0)
    status = lesson_item(entry, journal, session.record).preview().status
    row, steps = (
        "".join(span.text for span in spans) for spans in (status, panel.step_heading(session, 80))
    )
    assert row.split()[-7:] == ["~✓~✓✓", "done,", "2", "on", "a", "later", "try"]
    assert "●·~✓~·✓✓" in steps


async def test_skipping_through_is_not_finishing():
    async with lesson("surprise") as user:
        await user.press("c " * len(load_lesson("surprise").steps))
        await user.until("skipped")
        assert "✓ done" not in user.text
        assert "✓" not in user.text


async def test_wandering_off_and_returning():
    async with lab() as user:
        await user.press("l enter")
        await user.until("Step 1 of")
        await user.press("enter l enter")
        await user.until("Explore freely")
        assert type(user.lab) is LabScreen
        await user.press("l")
        await user.until("at step 2/")
        await user.press("enter")
        await user.until("Step 2 of")
        await user.finish_work()
        await user.press("?")
        assert "One round" in user.text
        assert "The reward minus the expected reward" in user.text
        assert "Negative log-likelihood" not in user.text


def test_two_open_copies_keep_each_others_work():
    own, first, second = load_lesson(OWN), Journal(), Journal()
    first.begin(own), second.begin(own)
    for exercise in own.exercises:
        first.attempt(own, exercise, Attempt("right"))
    second.attempt(own, own.exercises[0], Attempt("wrong", answer="7"))
    second.reach(own, 1)
    record = Journal().records()[OWN]
    assert record.done
    assert record.attempts[own.exercises[0].key][0].result == "right"


async def test_the_first_releases_progress_still_counts():
    places = {"surprise": 8, "habit": 3, OWN: 3}
    entries = "".join(f'[[lessons]]\nname = "{n}"\nstep = {s}\n' for n, s in places.items())
    write("state/reward-lab/lessons.toml", f"format = 1\n{entries}").parent.chmod(0o700)
    async with home(at_lessons=True) as user:
        await user.press("1")
        assert "✓ done" in user.text
        await user.press("down 5")
        assert "at step 4/" in user.text
    assert LessonSession(load_lesson(OWN), Journal()).record.done


@pytest.mark.parametrize("size", [(80, 24), (140, 42)])
async def test_a_prediction_hides_its_answer_and_no_more(size):
    async with lesson("surprise", 2, size=size) as user:
        await user.until("What is x after")
        assert "old 0.200" in user.text
        assert "1 − 0.2 = 0.800" in user.text
        for told in "0.36", "0.160", "The gap:":
            assert told not in user.text
        await user.type("0,36")
        await user.until("step +0.160")


async def test_a_typed_rule_meets_a_goal_and_is_taken_up_later():
    async with lesson("your-rule", 2) as user:
        await user.until("Add a line that makes")
        await user.press("= down down down end enter")
        await user.press(" ".join("Q+=fade*(0.5-Q)"))
        await user.until("✓ Reached")
        assert "press Tab and then Enter" in user.text
        await user.press("tab enter")
        await user.until("Step 4 of")
    later = LessonSession(load_lesson("your-rule"), Journal(), 4).step.scenario.experiment
    assert "fade*" in later.learner.trial
    assert later.values["fade"] == 0.1


def block_the_journal():
    """Put a folder where the journal should be, which stops root from writing it too."""
    path = Path("state/reward-lab/progress-2.jsonl")
    path.mkdir(parents=True)
    path.parent.chmod(0o700)
    return path


def first_questions_answers(journal):
    attempts = journal.records()[OWN].attempts
    return [attempt.answer for attempt in attempts[load_lesson(OWN).exercises[0].key]]


def test_answers_that_cannot_be_saved_outlast_the_app_and_are_saved_once_and_in_order():
    own, blocked = load_lesson(OWN), block_the_journal()
    first = Journal()
    first.begin(own)
    first.attempt(own, own.exercises[0], Attempt("wrong", answer="7"))
    assert "in a temporary folder" in first.parting_words()
    second = Journal()
    assert first_questions_answers(second) == ["7"]
    blocked.rmdir()
    second.attempt(own, own.exercises[0], Attempt("right", answer="0.25"))
    assert first.parting_words() == ""  # both open copies have now added the waiting answer
    assert not list(Path("temporary").rglob("*.json"))
    assert first_questions_answers(Journal()) == ["7", "0.25"]


async def test_the_home_screen_warns_of_unsaved_answers_and_asks_before_losing_them():
    own, blocked = load_lesson(OWN), block_the_journal()
    Path("temporary").rmdir()
    write("temporary", "A file stands where the folder was.")
    journal = Journal()
    journal.begin(own)
    journal.attempt(own, own.exercises[0], Attempt("wrong", answer="7"))
    async with home(journal=journal) as user:
        assert "Your answers are not saved" in user.text
        await user.press("q")
        assert "Lose 1 answer, and quit" in user.text
        await user.press("q")
        blocked.rmdir()
        await user.until(lambda: "not saved" not in user.text)
    assert first_questions_answers(Journal()) == ["7"]


def test_progress_as_the_second_release_wrote_it_still_counts():
    events = [
        {"event": "begin", "title": "", "steps": 8, "exercises": [], "key": "5d1c09e7a2b4"},
        {"event": "attempt", "exercise": "xf0dccb32", "attempt": ["wrong", "", "0.4", ""]},
        {"event": "attempt", "exercise": "xf0dccb32", "attempt": ["wrong", "", "0.4", ""]},
        {"event": "reach", "place": 2},
    ]
    lines = "".join(f"\n{json.dumps({'lesson': 'surprise', **event})}" for event in events)
    write("state/reward-lab/progress-2.jsonl", lines).parent.chmod(0o700)
    session = LessonSession(load_lesson("surprise"), Journal())
    assert session.index == 2
    assert len(session.record.attempts["second-trial"]) == 2


async def test_a_lesson_says_that_its_answers_wait_and_saves_them_when_it_can():
    blocked = block_the_journal()
    async with lesson(OWN) as user:
        await user.press("0 enter")
        await user.until("Only half-way")
        assert "Your answers are in a temporary folder" in user.text
        blocked.rmdir()
        await user.until(lambda: "temporary folder" not in user.text)
    assert '"wrong"' in blocked.read_text()


async def test_a_lecturers_lesson_is_listed_by_its_title_if_it_was_begun_or_is_in_the_folder():
    text = Path(OWN).read_text("utf-8")
    begun = write("elsewhere/week1.toml", text.replace("My <b>own</b> lesson", "Plateaus"))
    write("week2.toml", text.replace("My <b>own</b> lesson", "Rates again"))
    write("pyproject.toml", "[project]")
    LessonSession(load_lesson(str(begun)), Journal(), 1)
    async with home(at_lessons=True) as user:
        await user.press("right up up")
        assert re.search(r"From your lecturer.*\n.*Plateaus +2/3.*\n.*Rates again", user.text)
        await user.press("enter")
        await user.until("Step 2 of 3")


async def test_no_key_swaps_a_steps_chart_for_another_page():
    async with lesson("choosing", 5) as user:
        await user.until("what B would pay")
        await user.press("2 tab 3 f")
        assert "what B would pay" in user.text
        assert "This step has only this chart" in user.text


async def test_two_learners_that_are_compared_are_both_drawn_once_the_answer_is_given():
    async with lesson("planning", 3) as user:
        await user.until("the planner takes ZEPHYR ░")
        assert "%" not in user.text
        await user.press("3")
        # The lead is 0.805 − 0.5, and the logistic of 5 times that is 0.82.
        await user.until(lambda: len(re.findall("takes ZEPHYR █+░+ 82%", user.text)) == 2)
        await user.press("c c c 1")
        await user.until(lambda: user.text.count("Yellow") == 2)
        assert re.search("The planner's values +The model-free learner's values", user.text)
