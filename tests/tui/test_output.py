"""Commands write every file that is asked for, safely, and say how far they have got."""

import json
import os
import signal
import subprocess
import time
from pathlib import Path

import pytest
from support import CLEAN, COMMAND, frame, write

from reward_lab.engine.core.work import on_progress
from reward_lab.tui.cli import play, progress

SCENARIO = 'format = 1\nmodel = "two-step"\n[data]\nfiles = ["a.csv"]\n'
LESSON = 'format = 1\n[[steps]]\nscenario = "mine.toml"\ntext = "Look."\n'


@pytest.mark.parametrize(
    ("command", "target"),
    [
        ("run two-step --data a.csv", "a.csv"),
        ("fit two-step --data a.csv", "link.csv"),
        ("run mine.toml", "mine.toml"),
        ("explain mine.toml", "a.csv"),
        ("learn lesson.toml --handout", "lesson.toml"),
        ("check lesson.toml", "mine.toml"),
    ],
)
def test_an_input_is_never_replaced(cli, command, target):
    os.link(write("a.csv", CLEAN), "link.csv")
    write("mine.toml", SCENARIO)
    write("lesson.toml", LESSON)
    before = Path(target).read_bytes()
    status, _, err = cli(f"{command} --force -o {target}")
    assert (status, "one of this command's inputs" in err) == (2, True)
    assert Path(target).read_bytes() == before
    assert cli(f"run step --force -o {target}")[0] == 0


def test_an_unwritable_folder_is_reported_before_any_reading(cli, monkeypatch):
    def refuse(**_):  # permissions would not stop root
        raise PermissionError(13, "Permission denied")

    monkeypatch.setattr("tempfile.TemporaryFile", refuse)
    assert "x.csv: cannot be written: Permission" in cli("fit two-step --data no.csv -o x.csv")[2]


def test_text_is_never_written_into_a_picture(cli):
    assert "draws no figure" in cli("explain step -o x.png")[2]
    assert not Path("x.png").exists()


def test_a_hang_up_leaves_no_draft():
    command = [COMMAND, "run", "step", "--agents", "100000", "-o", "big.csv"]
    with subprocess.Popen(
        command, preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL)
    ) as process:
        while not list(Path().glob(".*.part")) and process.poll() is None:
            time.sleep(0.02)
        process.send_signal(signal.SIGHUP)
    assert (process.returncode, list(Path().iterdir())) == (128 + signal.SIGHUP, [])


def test_a_log_is_told_the_time_left(capsys, monkeypatch):
    clock = [0]
    monkeypatch.setattr(progress.time, "monotonic", lambda: clock[0])
    monkeypatch.setattr("rich.console.monotonic", lambda: clock[0])
    with progress.showing("Fitting", ascii=False, may_animate=True):
        for done in range(6):
            clock[0] = 2 * done
            on_progress.get()(done, 50)
    assert capsys.readouterr().err == "Fitting: 4%, 0:01:36 left\n"


def test_text_is_not_written_under_another_formats_ending(cli):
    status, _, err = cli("run bandit -o trials.xlsx")
    assert (status, Path("trials.xlsx").exists()) == (2, False)
    assert "csv" in err


@pytest.mark.parametrize(
    "command",
    [
        "list",
        "run step",
        "run two-step --data a.csv --summary",
        "explain step",
        "check step",
        "sweep step --vary rl.alpha=0:1:3 --agents 2",
        "fit two-step --data a.csv --variant model-based --set beta=2",
        "recover bandit --variant q-learning --agents 3",
    ],
)
def test_every_output_is_written_as_it_would_be_alone(cli, command):
    write("a.csv", CLEAN)
    formats = {"one.csv": "csv", "new/deep/two.csv": "csv", "three.json": "json", "4.txt": "text"}
    status, _, err = cli(command, *(word for name in formats for word in ("-o", name)))
    assert status == 0
    alone = {form: cli(f"{command} --format {form}")[1] for form in set(formats.values())}
    for name, form in formats.items():
        assert Path(name).read_text() == alone[form]
        assert f"Wrote {name}." in err


def test_figures_are_written_beside_a_table(cli):
    assert cli("run step -o a.png -o a.svg -o a.dat --format csv")[0] == 0
    assert Path("a.png").read_bytes().startswith(b"\x89PNG")
    assert "<svg" in Path("a.svg").read_text()
    assert len(frame(Path("a.dat").read_text())) == 249  # trials −49 to 199


def test_a_result_with_one_form_goes_to_every_file(cli):
    assert cli("show q-learning -o a.toml -o b.txt")[0] == 0
    assert Path("a.toml").read_text() == Path("b.txt").read_text()
    assert Path("b.txt").read_text().startswith("format = 1")


@pytest.mark.parametrize(
    ("second", "message"),
    [
        ("new/../new/a.csv", "is the same file as new/a.csv"),
        ("new/a.csv/b.csv", "both a file and a folder"),
        ("old.csv", "already exists"),
        ("old.csv/b.csv", "cannot be written"),
        ("b.xlsx", "are not written"),
    ],
)
def test_one_bad_output_stops_all_before_any_work(cli, second, message):
    write("old.csv", "precious")
    status, _, err = cli(f"fit two-step --data unread.csv -o new/a.csv -o {second}")
    assert (status, message in err) == (2, True)
    assert [path.name for path in Path().iterdir()] == ["old.csv"]


@pytest.mark.parametrize("link", [os.link, os.symlink])
def test_two_names_for_one_file_are_refused(cli, link):
    link(write("a.csv", "precious"), "b.json")
    assert "is the same file" in cli("run step -o a.csv -o b.json --force")[2]
    assert Path("a.csv").read_text() == "precious"


@pytest.mark.parametrize(
    ("first", "last"),
    [
        ("--seed 1", "--seed 2"),
        ("--preset model-free", "--preset model-based"),
        ("--set w=0", "--set w=1"),
        ("--format json", "--format csv"),
    ],
)
def test_a_later_value_replaces_an_earlier_one_and_says_so(cli, first, last):
    _, out, err = cli(f"run daw --format csv {first} {last}")
    assert out == cli(f"run daw --format csv {last}")[1]
    assert "Only the last value" in err


def test_run_refuses_two_variants(cli):
    status, _, err = cli("run daw --fits a.csv --variant hybrid --variant model-free")
    assert (status, "is given twice" in err) == (2, True)


def test_an_option_may_repeat_its_own_value(cli):
    _, out, _ = cli("run step --seed 2 --seed 2 --summary --format json")
    assert json.loads(out)["seed"] == 2


def test_a_game_is_copied_to_each_further_output(cli, monkeypatch):
    def play_one_trial(first_screen, options):
        first_screen().move(0)
        return 0

    monkeypatch.setattr(play, "require_terminal", lambda instead: None)
    monkeypatch.setattr(play, "launch", play_one_trial)
    monkeypatch.setattr("reward_lab.tui.course.games.screen.PlayScreen", lambda game, _: game)
    for trials in 1, 2:  # the second run resumes the game, and brings its copy up to date
        assert cli("play bandit -o mine.csv -o class/ana.csv")[0] == 0
        assert Path("class/ana.csv").read_text() == Path("mine.csv").read_text()
        assert len(frame(Path("mine.csv").read_text())) == trials
    write("ben.csv", "precious")
    assert "is not a copy of this game" in cli("play bandit -o mine.csv -o ben.csv")[2]
    assert "is the same file" in cli("play bandit -o mine.csv -o ./mine.csv")[2]
    assert Path("ben.csv").read_text() == "precious"
