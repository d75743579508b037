"""These tests play games without a screen: saving, resuming, and what the results say."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from support import SHARED, frame, needs_real_data, write

from reward_lab import api
from reward_lab.engine import InputError
from reward_lab.engine.core.dataset import Dataset, Scale, blank_rows
from reward_lab.engine.simulation.runs import run_one
from reward_lab.scenarios.loading import load
from reward_lab.tui.course.games import Game
from reward_lab.tui.course.games.contrasts import PUBLISHED, PlayerContrast, player_contrasts
from reward_lab.tui.course.games.intervals import Proportion
from reward_lab.tui.course.games.saved import read_game

RELEASED = Path(__file__).parent / "released"
TASKS = ["two-step", "daw", "set-size"]


def play(game, trials):
    """Play that many more trials, with choices that depend only on the trial's number."""
    stop = game.done + trials
    while game.done < stop:
        game.move(game.done * 7 // 3 % 2)
    return game


@pytest.mark.parametrize("task", [*TASKS, "bandit-drift"])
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


def test_a_forgotten_session_cannot_undo_a_newer_one_and_loses_nothing():
    old = play(Game(load("two-step"), "ana", Path("ana.csv")), 2)
    play(Game(load("two-step"), "ana", Path("ana.csv")), 5)
    newer = Path("ana.csv").read_text()
    play(old, 2)
    assert old.unsaved == 2
    assert "another program has changed" in old.save_error
    assert old.save_anywhere()
    assert Path("ana.csv").read_text() == newer
    assert Game(load("two-step"), "ana", Path("ana-2.csv")).done == 4


@pytest.mark.parametrize("task", [*TASKS, "bandit-drift"])
def test_trials_that_could_not_be_saved_are_in_the_next_save(task):
    play(Game(load(task), "ana", Path("straight.csv")), 12)
    game = play(Game(load(task), "ana", Path("class/ana.csv")), 4)
    shutil.rmtree("class")
    write("class", "A file stands where the folder was.")
    play(game, 7)
    assert game.unsaved == 7
    assert "cannot be written" in game.save_error
    assert len(game.result().data.rows) == 6
    Path("class").unlink()
    play(game, 1)
    assert (game.unsaved, game.save_error) == (0, "")
    assert Path("class/ana.csv").read_text() == Path("straight.csv").read_text()


def test_play_accepts_a_missing_folder_and_makes_it_only_when_it_saves(cli):
    assert "needs an interactive terminal" in cli("play two-step -o class/week-1/ana.csv")[2]
    assert not Path("class").exists()
    write("class", "A file stands where the folder should be.")
    assert "ana.csv: cannot be written" in cli("play two-step -o class/week-1/ana.csv")[2]


def test_a_class_is_fitted_together(cli):
    for name, trials in ("ana", 60), ("=ben", 30), ("late", 2):
        play(Game(load("two-step"), name, Path(f"class/{name}.csv")), trials)
    status, out, err = cli("fit two-step --data", *Path("class").glob("*.csv"))
    assert status == 0
    assert "=ben" in out
    assert "2 people" in out
    assert "no trial remains: class/late.csv" in err


def change_the_streams(monkeypatch):
    monkeypatch.setattr(
        np.random, "default_rng", lambda seed: np.random.Generator(np.random.Philox(seed))
    )


@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize("released", [False, True])
def test_a_game_survives_new_random_streams(task, released, monkeypatch):
    path = Path("game.csv")
    if released:
        write(path, (RELEASED / f"game-1-{task}.csv").read_text())
    old = play(Game(load(task), "ana", path), 0 if released else 32)
    before = path.read_text()
    change_the_streams(monkeypatch)
    game = Game(load(task), "ana", path)
    assert game.done == old.done
    assert not np.array_equal(game.rows["luck"], old.rows["luck"])
    play(game, len(game.rows) - game.done)
    assert path.read_text().startswith(before)
    real = frame(path.read_text()).query("practice == 0")
    if task == "set-size":
        each = real.groupby(["block", "stimulus"]).correct_action
        assert (set(each.nunique()), set(each.size())) == ({1}, {9})
    elif task == "daw":  # steps have an sd of 0.025, and a fresh start would be anywhere
        assert real.filter(like="chance").diff().abs().max().max() < 0.11


@pytest.mark.parametrize("trials", [1, 7, 40, 41, 153, 400])
def test_a_set_size_game_of_any_length_resumes_from_its_file_alone(trials):
    path = Path("ana.csv")
    first = play(Game(load("set-size").adjusted(None, {}, 7)[0], "=ana", path, trials), 3)
    saved = read_game(path)
    game = Game(saved.design.scenario, saved.participant, path, saved.design.trials)
    assert (len(game.rows) - game.practice, game.done) == (trials, 3)
    assert np.array_equal(game.rows["stimulus"], first.rows["stimulus"])
    assert trials < 40 or {2, 6} <= set(game.rows["set_size"])


def test_other_settings_are_not_taken_for_the_same_game():
    play(Game(load("two-step"), "ana", Path("new.csv")), 6)
    write("old.csv", (RELEASED / "game-1-two-step.csv").read_text())
    for name in "new.csv", "old.csv":
        with pytest.raises(InputError, match="is not this game"):
            Game(load("two-step-points"), "ana", Path(name))
    with pytest.raises(InputError, match=r"reward-lab play new\.csv"):
        Game(load("two-step"), "ana", Path("new.csv"), 40)


def contrasts_of(task, rows, scale=None):
    return player_contrasts(task, Dataset(rows, np.array([0, len(rows)]), [""], scale or Scale()))


def test_a_players_counts_by_hand():
    rows = blank_rows(7, load("two-step").task.row)
    rows["s1"] = 0, 0, 0, 1, 0, 0, 1
    rows["s2"] = 1, 1, 0, 0, 0, 1, 0
    rows["reward"] = 0.9, 0.2, 0.8, 0.7, 0.6, 0.1, 1
    same, other = contrasts_of("two-step", rows)
    assert same.proportions == ((1, 2), (0, 1))
    assert other.proportions == ((2, 2), (0, 1))
    assert "1 time in 2 after a good reward" in same.sentence
    assert other.verdict(0.33) == "There are too few trials to tell."


def test_a_players_counts_leave_out_a_pair_across_a_restart():
    rows = blank_rows(4, load("two-step").task.row)
    rows["s1"], rows["s2"], rows["reward"] = 0, (1, 1, 0, 0), 0.9
    rows["fresh"][2] = True  # the only switch is from the trial before this one
    same, _ = contrasts_of("two-step", rows)
    assert same.proportions == ((2, 2), (0, 0))


def contrast_of(first, second):
    proportions = Proportion(*first), Proportion(*second)
    return PlayerContrast("", "", "", "Clear.", proportions, kinds=("first", "second"))


def test_a_contrasts_interval_is_newcombes():
    # By hand, from Wilson intervals of 0.6918 to 0.8770, and 0.4905 to 0.7004.
    contrast = contrast_of((56, 70), (48, 80))
    assert contrast.interval == pytest.approx((0.0524, 0.3339), abs=1e-4)
    assert contrast.verdict(0.3) == "Clear."


def test_a_small_difference_is_claimed_only_from_enough_trials():
    few, many = contrast_of((2, 2), (20, 20)), contrast_of((20, 20), (20, 20))
    assert few.verdict(0.4) == "There are too few trials to tell."
    assert many.verdict(0.4).startswith("There is no clear difference")


@needs_real_data
@pytest.mark.parametrize(
    ("task", "file", "trials"),
    [
        ("two-step", "smid2022_adults", 80),
        ("daw", "kool2016_stochastic", 80),
        ("set-size", "collins_cf12", None),
        ("bandit", "gershman2018_bandit", 60),
    ],
)
def test_the_published_percentiles_are_those_of_the_data(task, file, trials):
    scenario = load(task).adjusted(None, {"restart": "block"} if task == "bandit" else {}, None)[0]
    data = scenario.with_files([SHARED / "data" / f"{file}.csv"]).read_data()
    people = [data.rows_of(person)[:trials] for person in range(len(data.people))]
    each = [{c.name: c.value for c in contrasts_of(task, rows, data.scale)} for rows in people]
    for name, percentiles in PUBLISHED[task].percentiles.items():
        found = np.nanpercentile([own[name] for own in each], (10, 25, 50, 75, 90))
        assert found == pytest.approx(percentiles, abs=0.0051)


def test_drifting_arms_carry_on_from_where_they_were(monkeypatch):
    path = Path("game.csv")
    play(Game(load("bandit-drift"), "ana", path), 40)
    change_the_streams(monkeypatch)
    play(Game(load("bandit-drift"), "ana", path), 65)
    real = frame(path.read_text()).query("practice == 0")
    assert real.filter(like="expected").diff().abs().max().max() < 0.16  # four sds of a step
    assert set(real.reward) == {0, 1}


@pytest.mark.parametrize("task", [*TASKS, "bandit-reversal"])
def test_a_games_results_rest_on_the_trials_that_data_reads(task):
    game = play(Game(load(task), "ana", Path("ana.csv")), 60)
    result = game.result()
    own = run_one(result.experiment, result.data).nll()[0]
    assert own == pytest.approx(api.run(task, "ana.csv").nll.sum(), rel=1e-12)


@pytest.mark.parametrize(
    "damage", [("\nana,2,0,", "\nana,2,0,7"), ("\nana,2,0,", "\nana,2,0,x"), (",\nana,3,0", "")]
)
def test_a_damaged_game_is_refused_and_left_alone(damage):
    path = Path("ana.csv")
    play(Game(load("two-step"), "ana", path), 12)
    text = write(path, path.read_text().replace(*damage)).read_text()
    with pytest.raises(InputError, match=r"row \d+.*It was not changed"):
        Game(load("two-step"), "ana", path)
    assert path.read_text() == text
