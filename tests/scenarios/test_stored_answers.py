"""These tests open the progress and the reports that earlier releases stored.

In those of version 2, a student got each lesson's first exercise wrong with "7" and then right,
skipped the second, and got each later one right with its place in the lesson as the answer.
"""

from pathlib import Path

import pytest
from support import frame, write

from reward_lab.engine import InputError
from reward_lab.scenarios.lessons.loading import load_lesson
from reward_lab.tui.course.classroom.handed_in import read_class
from reward_lab.tui.course.lessons.progress import Attempt, Journal
from reward_lab.tui.course.lessons.session import LessonSession

RELEASED = Path(__file__).parent / "released"
NAMES = {
    lesson: names
    for lesson, *names in map(str.split, (RELEASED / "exercise-names.txt").read_text().splitlines())
}
UNNAMED = (RELEASED / "lesson-1.toml").read_text("utf-8")
ASK = 'ask = "What is it now?"'


def restore(stored, name="progress-2.jsonl"):
    """Put a stored file in its place, and return the path of the lecturer's lesson in it."""
    own = write("lesson-1.toml", UNNAMED).resolve()
    text = (RELEASED / stored).read_text("utf-8").replace("/tmp/lectures", str(own.parent))
    write(f"state/reward-lab/{name}", text).parent.chmod(0o700)
    return str(own)


def answers(record, key):
    return [(attempt.result, attempt.answer) for attempt in record.attempts[key]]


def test_the_first_releases_places_are_kept():
    own = restore("progress-1.toml", "lessons.toml")
    records = Journal().records()
    assert [name for name, record in records.items() if record.done] == [
        "surprise",
        "learning-rate",
    ]
    assert [LessonSession(load_lesson(name), Journal()).index for name in ("habit", own)] == [3, 1]


@pytest.mark.parametrize("stored", ["progress-2.jsonl", "progress-2-with-ids.jsonl"])
def test_every_stored_answer_is_found_under_its_name(stored):
    own, journal = restore(stored), Journal()
    for name in *NAMES, own:
        journal.begin(load_lesson(name))
    records = journal.records()
    for name, keys in (*NAMES.items(), (own, [each.key for each in records[own].exercises])):
        assert [each.key for each in records[name].exercises] == keys
        assert [answers(records[name], key) for key in keys] == [
            [("wrong", "7"), ("right", "0")],
            [("skipped", "")],
            *([("right", str(place))] for place in range(2, len(keys))),
        ], name
    assert (records["habit"].next_step, records[own].next_step) == (2, 2)
    assert records["your-rule"].rule.values["extra"] == 0.4


def test_an_old_report_and_a_new_one_count_as_answers_to_the_same_questions(cli):
    restore("progress-2.jsonl")
    Journal().begin(load_lesson("habit"))  # the others are reported without being opened again
    cli("learn --report -o ben.csv")
    rows = frame(Path("ben.csv").read_text()).query("kind in ('question', 'goal')")
    assert {name: list(rows[rows.lesson == name]["item"]) for name in NAMES} == NAMES
    room = read_class([RELEASED / "report-1-whole-course.csv", Path("ben.csv")])
    assert [question.students for question in room.questions()] == [2] * 53
    old, new = ([row[:-1] for row in report.rows] for report in room.reports)
    assert old == new


@pytest.mark.parametrize(
    "edits",
    [
        [f'name = "now"\n{ASK}', 'name = "now"\nask = "And now?"'],
        ['name = "now"\nask = "And now?"\nwas = "What is it now?"'],
        ['ask = "And now?"\nwas = ["What is  it now?"]'],
    ],
)
def test_a_lecturer_can_name_and_reword_a_question_that_was_answered(cli, edits):
    own = restore("progress-2.jsonl")
    for edit in edits:
        write(own, UNNAMED.replace(ASK, edit))
        session = LessonSession(load_lesson(own), Journal(), 0)
    session.note(Attempt("wrong", answer="9"))
    assert [answer for _, answer in answers(session.record, session.exercise.key)] == list("709")
    cli("learn --report -o ben.csv", own)
    room = read_class([RELEASED / "report-1-whole-course.csv", Path("ben.csv")])
    asked = [question for question in room.questions() if question.lesson == "lesson-1.toml"]
    assert [(question.students, question.mistaken) for question in asked] == [(2, 2), (2, 0)]


@pytest.mark.parametrize(
    ("name", "fault"), [("rise", "step 1 has the name 'rise' too"), ("My guess", "allowed are")]
)
def test_a_name_is_plain_and_used_once(name, fault):
    text = UNNAMED.replace(ASK, f'name = "{name}"\n{ASK}')
    write("mine.toml", text.replace('ask = "Does', 'name = "rise"\nask = "Does'))
    with pytest.raises(InputError, match=fault):
        load_lesson("mine.toml")
