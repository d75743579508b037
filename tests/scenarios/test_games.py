from pathlib import Path

import pytest
from support import write

from reward_lab import api
from reward_lab.engine import InputError
from reward_lab.scenarios.games import Game
from reward_lab.scenarios.loading import load

RELEASED = Path(__file__).parent / "released"
TASKS = ["two-step", "daw", "set-size"]


def play(game, trials):
    stop = game.done + trials
    while game.done < stop:
        game.move(game.done * 7 // 3 % 2)
    return game


@pytest.mark.parametrize("task", TASKS)
def test_a_resumed_game_is_the_game_played_straight_through(task):
    play(Game(load(task), "ana", Path("straight.csv")), 20)
    for trials in 3, 8, 9:
        play(Game(load(task), "ana", Path("broken.csv")), trials)
    assert Path("broken.csv").read_text() == Path("straight.csv").read_text()
    run = api.run(task, "broken.csv")
    assert (len(run), set(run.participant), run.missed.sum()) == (15, {"ana"}, 0)


@pytest.mark.parametrize("task", TASKS)
def test_a_released_game_still_resumes_and_reads(task):
    path = write("game.csv", (RELEASED / f"game-1-{task}.csv").read_text())
    assert play(Game(load(task), "ana", path), 1).done == 9
    assert len(api.run(task, path)) == 4


def test_another_file_is_never_touched():
    play(Game(load("two-step"), "ana", Path("ana.csv")), 6)
    for name, path in ("ben", Path("ana.csv")), ("ana", write("thesis.csv", "precious\n")):
        before = path.read_text()
        with pytest.raises(InputError, match="It was not changed"):
            Game(load("two-step"), name, path)
        assert path.read_text() == before


def test_a_forgotten_session_cannot_undo_a_newer_one():
    old = play(Game(load("two-step"), "ana", Path("ana.csv")), 2)
    play(Game(load("two-step"), "ana", Path("ana.csv")), 5)
    with pytest.raises(InputError, match="changed by something else"):
        old.move(0)
    assert len(Path("ana.csv").read_text().splitlines()) == 8


def test_a_class_is_fitted_together(cli):
    Path("class").mkdir()
    for name, trials in ("ana", 60), ("=ben", 30), ("late", 2):
        play(Game(load("two-step"), name, Path(f"class/{name}.csv")), trials)
    status, out, err = cli("fit two-step --data", *Path("class").glob("*.csv"))
    assert (status, "=ben" in out, "2 people" in out) == (0, True, True)
    assert "only practice rows: class/late.csv" in err
