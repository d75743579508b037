"""These tests hand in reports and games, and read what `class` makes of them."""

import csv
import io
import shutil
from pathlib import Path

import pytest
from driving import running
from support import ROOT, frame, write

from reward_lab.engine.data.roster import read_roster
from reward_lab.scenarios.loading import load
from reward_lab.tui.course.classroom.handed_in import Classroom, read_class
from reward_lab.tui.course.classroom.screen import ClassScreen
from reward_lab.tui.course.games import Game
from reward_lab.tui.course.lessons.report import (
    ReportRow,
    StudentReport,
    read_report,
    report_as_csv,
)

RELEASED = ROOT / "tests/scenarios/released"
REPORT = (RELEASED / "report-1.csv").read_text("utf-8")


@pytest.fixture
def room():
    """On step 3, three of four err, two of them in the same way. On step 5, one does."""
    write("class/ana.csv", REPORT)
    write("class/benedikt.csv", REPORT.replace(",ana,", ",benedikt,").replace(",0.4,", ",0.40,"))
    cleo = REPORT.replace(",ana,", ",cleo,").replace('0.4,"You added', '1,"Not so. You added')
    write("class/deeper/cleo.csv", cleo.replace("hand,done", "hand,started"))
    dara = REPORT.replace(",ana,", ",=dara,").replace("wrong,0.4", "right,0.36")
    write("class/dara.csv", dara.replace("right,'-0.2", "wrong,0.2"))
    write("class/cut.csv", REPORT.replace(",ana,", ",eve,")[:500])
    Path("class/noise.csv").write_bytes(bytes(range(256)))
    return Path("class")


def test_a_released_report_is_read_whole():
    again = "".join(report_as_csv(read_report(read_roster(RELEASED / "report-1.csv", ()))))
    cells = [row[1:-1] for row in csv.reader(io.StringIO(again))]
    assert cells == [row[1:] for row in csv.reader(io.StringIO(REPORT))]


def test_a_report_that_a_spreadsheet_saved_again_is_the_same():
    again = io.StringIO()
    rows = list(csv.reader(io.StringIO(REPORT)))
    rows[0] = [heading.upper() for heading in rows[0]]
    csv.writer(again, delimiter=";").writerows([["My answers"], [], *rows, [""] * 13])
    path = write("again.csv", again.getvalue(), "utf-16")
    assert read_class([path]).reports == [read_report(read_roster(RELEASED / "report-1.csv", ()))]


def test_the_hardest_question_comes_first_with_its_commonest_mistake(cli, room):
    shutil.copy("class/ana.csv", "class/again.csv")
    status, out, err = cli("class class --format csv")
    rows = frame(out).query("section == 'question'").astype(object).fillna("")
    assert rows[["step", "count", "out_of", "mistaken", "skipped"]].values.tolist() == [
        [1, 0, 4, 0, 4],
        [3, 1, 4, 2, 0],
        [5, 3, 4, 1, 0],
    ]
    assert list(frame(out).query("section == 'lesson'")["count"]) == [3, 0]
    assert status == 0
    assert all(words in err for words in ("cut.csv", "noise.csv", "1 file with work", "--names"))
    assert "the same student" not in err
    named = cli("class class --names")[2]
    for words in "cut.csv", "noise.csv", "the same student":
        assert words in named
    assert "2 said: 0.4" in cli("class class")[1]


def test_equally_hard_questions_come_in_teaching_order():
    places = ("surprise", "3"), ("surprise", "10"), ("learning-rate", "2"), ("errors", "2")
    rows = [ReportRow("lesson", name, state="started") for name, _ in places]
    rows += [
        ReportRow("question", name, step, step, first="skipped") for name, step in places[::-1]
    ]
    asked = Classroom([StudentReport("ana", "", tuple(rows))]).questions()
    assert tuple((q.lesson, str(q.step)) for q in asked) == places


@pytest.mark.parametrize("form", ["text", "csv", "json"])
def test_names_are_shown_only_when_asked_for(cli, room, form):
    assert "benedikt" not in cli(f"class class --format {form}")[1]
    assert "benedikt" in cli(f"class class --names --format {form}")[1]


def test_a_report_is_never_replaced_by_the_summary(cli, room):
    assert cli("class class --force -o class/ana.csv")[0] == 2
    assert Path("class/ana.csv").read_text("utf-8") == REPORT


@pytest.mark.filterwarnings("error:constrained_layout")
async def test_a_class_on_the_projector(room, cli):
    for name, trials in ("ana", 45), ("benedikt", 60), ("cleo", 50), ("late", 2):
        game = Game(load("bandit"), name, room / f"game-{name}.csv", 55)
        while game.done < trials:
            game.move(game.done * 7 // len(name) % 2)
    shutil.copy(RELEASED / "game-1-two-step.csv", room)
    async with running(lambda: ClassScreen(read_class([room]))) as user:
        assert " 25% " in user.text
        await user.press("2")
        assert "3 done, 1 begun" in user.text
        assert "benedikt" not in user.text
        await user.press("3")
        assert "3 players" in user.text
        assert "benedikt" not in user.text
        await user.press("w 2")
        assert "benedikt" in user.text
        await user.press("4")
        await user.until("The class's estimate")
        await user.press("5")
        assert "two-step task: 1 player" in user.text
        await user.press("6")
        assert "game-late.csv: has only practice trials" in user.text
        await user.press("w")
        assert "game-late" not in user.text
        assert "Press w to see which" in user.text
    assert cli("class class -o class.svg")[0] == 0
    figure = Path("class.svg").read_text("utf-8")
    assert "The hardest questions" in figure
    assert "benedikt" not in figure


def test_a_game_that_a_spreadsheet_saved_again_is_the_same():
    game = Game(load("two-step"), "007", Path("game.csv"), 9)
    while not game.finished:
        game.move(game.done % 3 % 2)
    frame(Path("game.csv").read_text()).rename(columns=str.upper).to_csv(
        "again.csv", sep=";", decimal=",", index=False
    )
    (again,) = read_class([Path("again.csv")]).games
    assert (again.participant, again.planned) == ("007", 9)
    assert again.data.rows["reward"] == pytest.approx(game.played["reward"])


def test_a_lecturers_lessons_go_by_their_titles_even_if_their_files_have_one_name(cli):
    def lesson(title, first):
        return (
            ReportRow("lesson", "lesson.toml", text=title, state="done"),
            ReportRow("question", "lesson.toml", "2", "guess", "Well?", "done", first),
        )

    both = StudentReport("ana", "1", lesson("Plateaus", "right") + lesson("Floors", "skipped"))
    for report in both, StudentReport("ben", "2", lesson("Plateaus", "right")):
        write(f"class/{report.student}.csv", "".join(report_as_csv(report)))
    out = cli("class class")[1]
    assert "Plateaus, step 2  2 of 2 right" in out
    assert "Floors, step 2  0 of 1 right" in out
    assert "lesson.toml" not in out
