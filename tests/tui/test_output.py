import os
import signal
import subprocess
import time
from pathlib import Path

import pytest
from support import CLEAN, COMMAND, write

from reward_lab.engine.core.work import on_progress
from reward_lab.tui.cli import progress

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
    write("mine.toml", SCENARIO), write("lesson.toml", LESSON)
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
