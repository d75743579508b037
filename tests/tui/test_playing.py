"""These tests play games with key presses."""

import re
import resource
import signal
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from driving import ARROWS, Terminal, running
from support import COMMAND, write

from reward_lab.scenarios.loading import load
from reward_lab.tui.course.games import Game
from reward_lab.tui.course.games.screen import PlayScreen

needs_linux = pytest.mark.skipif(sys.platform != "linux", reason="limits another process")


@pytest.fixture(autouse=True)
def only_space_leaves_an_outcome(monkeypatch):
    monkeypatch.setattr("reward_lab.tui.course.games.screen.OUTCOME_SECONDS", 600)


@pytest.mark.parametrize(
    ("task", "short", "trial"),
    [
        ("two-step", {"trials": 8}, "left"),
        ("daw", {"trials": 8}, "right left"),
        ("bandit-drift", {"trials": 8}, "3"),
        ("set-size", {"set_sizes": (2, 2), "presentations": 2, "repeats": 1}, "2"),
    ],
)
async def test_a_game_from_instructions_to_results(task, short, trial, monkeypatch):
    monkeypatch.setattr(PlayScreen, "work", lambda self: [])  # fitting is tested below
    game = Game(replace(load(task), game=short), "ana", Path("ana.csv"))
    async with running(lambda: PlayScreen(game)) as user:
        assert "5 practice trials, then 8 real ones" in user.text
        await user.press("space")
        for done in range(1, 14):
            await user.press(f"{trial} {trial}")  # keys during the outcome must not count
            assert len(Path("ana.csv").read_text().splitlines()) == done + 1
            await user.press("space")
            if "Press space" in user.text:
                await user.press("space")
        assert "There are too few trials to tell." in user.text
        await user.press("space")
        assert "People: " in user.text


async def test_a_players_own_learner_is_fitted_and_replayed():
    scenario = load("bandit").with_learners(["win-stay"])
    game = Game(scenario, "NA", Path("na.csv"), 60)
    while not game.finished:  # win-stay, lose-shift, with a slip on every tenth trial
        last = game.rows[game.done - 1]
        choice = last["action"] if last["reward"] else 1 - last["action"]
        if game.done == 0:
            choice = 0
        elif game.done % 10 == 0:
            choice = 1 - choice
        game.move(int(choice))
    async with running(lambda: PlayScreen(game)) as user:
        assert "So the last result guided your choices." in user.text
        counts = re.findall(r"(\d+)\s+times?\s+in\s+(\d+)", user.text)
        bars = re.findall(r"after a (?:win|loss) ┤(█+) +(\d+)%", user.text)
        assert [int(share) for _, share in bars] == [
            round(100 * int(k) / int(n)) for k, n in counts
        ]
        assert len(bars[0][0]) > 3 * len(bars[1][0])
        await user.press("space space")
        await user.until("The win-stay model, fitted to your 60 trials")
        assert "●" in user.text
        await user.press("space")
        await user.until("person NA")
        assert "trial 0/59" in user.text


@pytest.mark.parametrize("task", ["two-step", "daw", "set-size", "bandit-drift"])
@pytest.mark.parametrize("trials", [1, 30])
def test_one_key_pressed_throughout_still_has_results(task, trials):
    game = Game(load(task), "NA", Path("na.csv"), trials)
    while not game.finished:
        game.move(1)
    result = game.result()
    assert (result.data.people[0], list(result.data.rows["action"])) == ("NA", [1] * trials)
    assert list(result.data.rows["reward"]) == list(game.played["reward"])


def trials_in(path):
    return len(Path(path).read_text().splitlines()) - 1


async def test_a_game_whose_file_was_changed_says_so_and_is_saved_in_another():
    game = Game(load("two-step"), "ana", Path("ana.csv"))
    async with running(lambda: PlayScreen(game)) as user:
        await user.press("space left space")
        assert "every trial is saved" in user.text
        write("ana.csv", "Someone else's work.")
        await user.press("left space right space")
        assert "2 trials are not saved" in user.text
        assert "another program has changed this file" in user.text
        assert "every trial is saved" not in user.text
        await user.press("r")
        assert "That did not work" in user.text
        await user.press("q down down enter")  # go back to the game
        await user.press("s")
        await user.type("other/ana")
        assert "Every trial is now saved in other/ana.csv" in user.text
        await user.press("left space")
        assert "every trial is saved" in user.text
    assert trials_in("other/ana.csv") == 4
    assert Path("ana.csv").read_text() == "Someone else's work."


@pytest.mark.parametrize(("keys", "files"), [("enter enter", 2), ("down down down enter", 1)])
async def test_quitting_an_unsaved_game_asks_whether_to_keep_its_trials(keys, files):
    game = Game(load("two-step"), "ana", Path("ana.csv"))
    write("ana.csv", "Someone else's work.")
    async with running(lambda: PlayScreen(game)) as user:
        await user.press("space left q")
        assert "The game is not saved" in user.text
        await user.press("down enter")
        assert "still cannot be saved" in user.text
        await user.press(keys)
        assert user.app.return_code == 0
    assert len(list(Path().glob("*.csv"))) == files


def set_free_space(terminal, size):
    """A limit on the size of a file stands for a full disk, and it binds root too."""
    resource.prlimit(terminal.process.pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))


def play_a_trial(terminal, number):
    terminal.until(f"practice {number}/5")
    terminal.until("Pick a ship")
    terminal.send(ARROWS["left"] + " ")
    terminal.until(f"practice {number + 1}/5")


@needs_linux
def test_a_full_disk_loses_no_trial_in_a_real_terminal():
    with Terminal([COMMAND, "play", "two-step", "-o", "class/ana.csv"]) as terminal:
        terminal.until("Press space")
        terminal.send(" ")
        play_a_trial(terminal, 1)
        set_free_space(terminal, 0)
        play_a_trial(terminal, 2)
        terminal.until("1 trial is not saved")
        terminal.until("class/ana.csv: cannot be written")
        set_free_space(terminal, resource.RLIM_INFINITY)
        terminal.send("r")
        terminal.until("every trial is saved")
        assert trials_in("class/ana.csv") == 2
        set_free_space(terminal, 0)
        play_a_trial(terminal, 3)
        terminal.send("\x03")
        assert terminal.status() == 1
    printed = terminal.output.decode()
    game = printed[printed.index("participant,trial") : printed.index("1 trial could not be saved")]
    assert trials_in(write("copied.csv", game)) == 3


@needs_linux
def test_a_lost_connection_keeps_the_trials_that_were_not_saved():
    with Terminal([COMMAND, "play", "two-step", "-o", "ana.csv"]) as terminal:
        terminal.until("Press space")
        write("ana.csv", "Someone else's work.")
        terminal.send(" ")
        play_a_trial(terminal, 1)
        terminal.process.send_signal(signal.SIGHUP)
        terminal.status()
    assert trials_in("ana-2.csv") == 1
