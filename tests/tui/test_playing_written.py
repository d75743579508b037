"""These tests play tasks that are written as files, and mazes, and then read a class of them."""

import re
from pathlib import Path

import numpy as np
import pytest
from driving import running
from support import ROOT, frame, write

from reward_lab import api
from reward_lab.engine import InputError
from reward_lab.engine.core.export import to_frame
from reward_lab.scenarios.loading import load
from reward_lab.tui.cli.arguments import parse
from reward_lab.tui.cli.play import main as play_command
from reward_lab.tui.course.classroom.handed_in import read_class
from reward_lab.tui.course.classroom.screen import ClassScreen
from reward_lab.tui.course.classroom.table import class_table
from reward_lab.tui.course.games import Game
from reward_lab.tui.course.games.faces import masked_names
from reward_lab.tui.course.games.measured import (
    agent_percentiles,
    player_measures,
    simulate_guessing,
)
from reward_lab.tui.course.games.saved import read_game
from reward_lab.tui.course.games.screen import PlayScreen

REFERENCE = ROOT / "tests" / "engine" / "reference" / "tasks"
# "sure" always pays 1. "double" pays 2 to the power of how often it was taken before.
DOUBLING = '''
format = 1
actions = ["sure", "double"]
rewards = [0, 64]
start = "pot = 1"
trial = """
fresh = t == 3
stakes = t % 2
act()
reward = pot if action else 1
was_large = pot > 1
if action:
    pot = 2 * pot
next_pot = pot
"""
[settings]
trials = 6
[shows]
fresh = "a new block"
stakes = ["low stakes", "high stakes"]
next_pot = "what the pot now holds"
[measures]
doubled = { value = "action == 1", by = ["stakes"] }
large = { value = "was_large" }
'''
DRIFTING = '''
format = 1
actions = 3
rewards = [-100, 100]
start = """
offset = uniform(0, 50)
walk = 0
"""
trial = """
cue = deal(7)
walk += normal(0, 1)
act()
level = offset
reward = offset + walk
"""
[settings]
trials = 28
[shows]
cue = 7
[measures]
start = "level"
'''
CORRIDOR = '''
format = 1
model = "maze"
[task]
trials = 9000
move = -1
goal = 10
map = """
.#.
S.G
.C.
"""
'''


@pytest.fixture(autouse=True)
def no_waiting_and_no_fitting(monkeypatch):
    monkeypatch.setattr("reward_lab.tui.course.games.screen.OUTCOME_SECONDS", 600)
    monkeypatch.setattr(PlayScreen, "work", lambda self: [])


def new_game(text, name="ana", trials=None):
    return Game(load(write("mine.toml", text)), name, Path(f"class/{name}.csv"), trials)


def play(game, real_actions):
    while game.done < game.practice:
        game.move(1)
    for action in real_actions:
        game.move(action)
    return game


def from_file_alone(path):
    file = read_game(Path(path))
    return Game(file.design.scenario, file.participant, file.path, file.design.trials)


def words_in(text):
    return re.findall(r"\b[A-Z]{4,}\b", text)


async def test_a_task_with_memory_from_instructions_to_results():
    game = new_game(DOUBLING)
    async with running(lambda: PlayScreen(game)) as user:
        assert "5 practice trials, then 6 real ones" in user.text
        await user.press("space" + " right space" * 3 + " space" + " right space" * 2)
        assert "The practice is over" in user.text
        await user.press("space")
        assert "low stakes" in user.text
        assert "pot now holds" not in user.text
        await user.press("right")
        assert "You win 1." in user.text  # the practice did not fill the pot
        assert "What the pot now holds: 2" in user.text
        await user.press("space right space left space")
        assert "A new block begins" in user.text
        await user.press("space right space left space right")
        assert "You win 8." in user.text
        await user.press("space")
        assert "Your score: 17 in 6 trials." in user.text  # 1 + 2 + 1 + 4 + 1 + 8
        assert re.search(r"[\u2801-\u28ff] you", user.text)  # the curve of that score
        # Wilson's intervals for 1 in 3 and for 3 in 3, by hand.
        assert re.search(r"low stakes +3 +0.33 +0.06 to 0.79 +0.[45]", user.text)
        assert re.search(r"high stakes +3 +1.00 +0.44 to 1.00", user.text)


async def test_a_cue_that_names_the_answer_is_masked_until_the_results():
    game = Game(load(REFERENCE / "go-no-go.toml"), "ana", Path("ana.csv"), 8)
    seen = []
    async with running(lambda: PlayScreen(game)) as user:
        while not game.finished:
            if "Press space" in user.text:
                await user.press("space")
            assert not re.search("to win|to avoid", user.text)
            seen += words_in(user.text)
            await user.press("right space")
        faces = set(zip(game.played["cue"].tolist(), seen[5:], strict=True))
        assert len(faces) == len(set(seen[5:])) == 4
        assert not set(seen[:5]) & set(seen[5:])
        assert f"{dict(faces)[0]} was “go to win”" in user.text


async def test_offers_change_sides_and_a_probe_tells_nothing():
    scenario = load(REFERENCE / "selection.toml").adjusted(None, {"training": 12}, None)[0]
    game = Game(scenario, "ana", Path("ana.csv"), 24)
    faces = set()
    async with running(lambda: PlayScreen(game)) as user:
        while not game.finished:
            if "Press space" in user.text:
                await user.press("space")
            left, _ = words_in(user.text)
            await user.press("left")
            if len(game.played):
                faces.add((left, int(game.played["action"][-1])))
            assert ("not shown" in user.text) == (len(game.played) > 12)
            assert bool(re.search("You (win|get)", user.text)) == (len(game.played) <= 12)
            await user.press("space")
        training, test = game.played[:12], game.played[12:]
        assert set(training["action"] == training["first"]) == {True, False}
        assert len(faces) == len({face for face, _ in faces}) == len({x for _, x in faces})
        assert test["reward"].sum() > 0
        assert f"Your score: {training['reward'].sum():.0f} in 24" in user.text


async def test_a_forced_trial_keeps_its_side_and_a_click_chooses():
    game = new_game(
        'format = 1\nactions = ["right", "left"]\noffers = "[only]"\n'
        'trial = "only = t % 2\\nact()\\nreward = 1"\n[shows]\nonly = 2'
    )
    async with running(lambda: PlayScreen(game)) as user:
        await user.press("space left")
        assert "only one option" in user.text
        assert game.done == 0
        row, text = next(x for x in enumerate(user.text.splitlines()) if "right" in x[1])
        assert text.index("right") > 40
        await user.pilot.click(offset=(text.index("right"), row))
        await user.until("You win 1.")
        assert game.rows["action"][0] == 0


async def test_every_one_of_many_actions_is_on_screen_with_a_key():
    game = new_game('format = 1\nactions = 32\ntrial = "act()\\nreward = action"')
    play(game, [])
    async with running(lambda: PlayScreen(game)) as user:
        await user.press("space")
        assert set(map(str, range(32))) <= set(re.findall(r"\d+", user.text))
        await user.press("7 space a space =")
        assert list(game.played["action"]) == [7, 10, 31]


@pytest.mark.parametrize(
    ("key", "masked"),
    [("", ()), ('masked = ["stakes", "action"]', ("stakes", "action")), ("masked = []", ())],
)
def test_the_file_says_what_is_masked_and_the_game_keeps_that(key, masked):
    labels = '"sure thing", "no"' if key else '"low stakes", "high stakes"'
    play(new_game(key + DOUBLING.replace('"low stakes", "high stakes"', labels)), [0])
    assert masked_names(from_file_alone("class/ana.csv").task) == masked


def test_only_a_name_with_labels_can_be_masked():
    with pytest.raises(InputError, match=r"line 1, masked: found 'next_pot'.*action, stakes\."):
        new_game('masked = ["next_pot"]' + DOUBLING)


def test_practice_does_not_show_which_action_pays():
    text = 'format = 1\nactions = 2\ntrial = "act()\\nreward = action"'
    paid = [play(new_game(text, name), []).rows["reward"][:5] for name in "abcdef"]
    assert 0.2 < np.mean(paid) < 0.8


def test_a_game_resumes_from_its_file_alone_with_its_memory_and_its_learner():
    learner = (REFERENCE / "plain-q.toml").read_text().replace("cue", "stakes")
    write("own.toml", learner)
    play(new_game('learner = "own.toml"' + DOUBLING), [1, 1, 0])
    Path("mine.toml").unlink()
    Path("own.toml").unlink()
    game = play(from_file_alone("class/ana.csv"), [1, 0, 1])
    assert list(game.played["reward"]) == [1, 2, 1, 4, 1, 8]
    assert game.result().experiment.learner.name == "own"


@pytest.mark.parametrize("streams_change", [False, True])
def test_a_resumed_world_carries_on_from_the_luck_in_its_file(streams_change, monkeypatch):
    straight = play(new_game(DRIFTING), [0] * 28).text
    Path("class/ana.csv").unlink()
    before = play(new_game(DRIFTING), [0] * 10).text
    if streams_change:
        monkeypatch.setattr(
            np.random, "default_rng", lambda seed: np.random.Generator(np.random.Philox(seed))
        )
    text = play(from_file_alone("class/ana.csv"), [0] * 18).text
    assert text.startswith(before)
    assert (text != straight) == streams_change
    real = frame(text).query("practice == 0")
    assert real.level.nunique() == 1
    assert (np.sort(real.cue.to_numpy().reshape(4, 7)) == np.arange(7)).all()
    steps = [float(cell.strip("[]").split(",")[-1]) for cell in real.game]
    assert real.reward.to_numpy() == pytest.approx(real.level.to_numpy() + np.cumsum(steps))


def test_data_reads_a_game_with_its_hidden_measures(cli):
    play(new_game(DOUBLING), [0, 1, 1, 1, 1, 1])
    status, out, _ = cli("run mine.toml --data class/ana.csv --summary --format csv")
    assert status == 0
    assert re.search(r"0\.666", out)  # the pot is above 1 on the last four trials
    assert list(api.run("mine.toml", "class/ana.csv").reward) == [1, 1, 2, 4, 8, 16]


@pytest.mark.parametrize(
    "damage",
    [
        (r"(?m)^ana,2,0,\d", "ana,2,0,7"),  # a cue that the task lacks
        (r"(?m)^(ana,2,0,\d),0", r"\1,3"),  # and an action
        (r'(?m)^(ana,2,0,.*)"\[.*', r"\1"),  # the trial's luck
        (r"deal\(7\)", "deal("),
        (",level,", ",other,"),
    ],
)
def test_a_damaged_game_gets_one_message_and_is_left_alone(damage, cli):
    text = re.sub(*damage, play(new_game(DRIFTING), [0] * 5).text)
    path = write("class/ana.csv", text)
    status, _, err = cli("play class/ana.csv")
    assert (status, err.count("class/ana.csv"), path.read_text()) == (2, 1, text)


@pytest.mark.parametrize("name", ["selection", "shortcut", REFERENCE / "go-no-go.toml"])
def test_the_command_that_began_a_game_resumes_it(name):
    for done in range(7):
        game = Game(load(name), "ana", Path("ana.csv"), 20)
        assert game.done == done
        game.move(int(game.rows["first"][done]) if name == "selection" else 1)


def test_a_learner_that_needs_more_than_the_task_shows_is_refused_before_the_game(cli):
    write(
        "own.toml",
        'format = 1\ntask = "bandit"\ntrial = "choose(softmax(mood * options))"\n'
        "[inputs]\nmood = [1, 2]",
    )
    status, _, err = cli("play iowa --learner own.toml")
    assert (status, "the learner reads mood" in err) == (2, True)


def test_other_equations_or_sliders_are_another_game():
    play(new_game(DOUBLING), [1])
    with pytest.raises(InputError, match="is not this game"):
        new_game(DOUBLING.replace("2 * pot", "3 * pot"))
    scenario = load("go-no-go")
    Game(scenario, "ana", Path("ana.csv")).move(0)
    with pytest.raises(InputError, match="is not this game"):
        Game(scenario.adjusted(None, {"reliability": 1}, None)[0], "ana", Path("ana.csv"))


@pytest.mark.parametrize(
    ("line", "trials", "probes"),
    [
        ("selection", 90, 30),
        ("selection --trials 20 --set task.training=15", 20, 5),
        ("selection --set trials=70", 70, 10),
    ],
)
def test_the_users_settings_override_those_of_the_game(line, trials, probes, monkeypatch):
    games = []
    monkeypatch.setattr("reward_lab.tui.cli.play.require_terminal", lambda _: None)
    monkeypatch.setattr("reward_lab.tui.course.games.screen.PlayScreen", lambda game, _: game)
    monkeypatch.setattr("reward_lab.tui.cli.play.launch", lambda make, _: games.append(make()))
    play_command(parse(["play", *line.split()]))
    [game] = games
    while not game.finished:
        game.move(int(game.rows["first"][game.done]))
    assert (len(game.played), game.played["probe"].sum()) == (trials, probes)


async def test_a_task_that_fails_during_play_says_so_and_keeps_its_trials():
    text = (
        'format = 1\nactions = 2\nstart = "run = 0"\n'
        'trial = "act()\\nreward = 1\\nrun = run + 1 if action else 0"\n[shows]\nrun = 30'
    )
    game = play(new_game(text), [1] * 29)  # `run` has no label for 30
    async with running(lambda: PlayScreen(game)) as user:
        await user.press("space right space left")
        assert "The task cannot go on" in user.text
        assert len(read_game(game.path).rows) == 35


async def test_a_maze_shows_only_what_the_moves_have_found():
    game = new_game(CORRIDOR)
    async with running(lambda: PlayScreen(game)) as user:
        assert "You have 200 moves." in user.text
        await user.press("space")
        assert not re.search("[G█╳]", user.text)
        await user.press("right up")
        assert "A wall is in the way. That pays −1." in user.text
        assert "█" in user.text
        await user.press("down down")  # a key that is held must not run on from the start
        assert "You fell off a cliff" in user.text
        await user.press("space right right")
        assert "You reached a goal on move 5 of this try. That pays 10." in user.text
        assert "Score: −93" in user.text
        await user.press("space")
        assert "G goal" in user.text
    resumed = play(from_file_alone("class/ana.csv"), [1, 1])
    assert list(resumed.played["state"]) == [3, 4, 4, 3, 4, 3, 4]
    moves = player_measures(resumed.result())[3]
    assert [cell.value for cell in moves.cells[:2]] == [5, 2]


def test_a_mean_has_students_interval_and_guessing_has_its_own_mean():
    game = play(new_game(DOUBLING), [1, 1, 0, 1, 0, 1]).result()
    [reward] = player_measures(game)[-1].cells
    # By hand: 17 / 6 ± 2.571 × 2.787 / √6.
    assert reward.interval == pytest.approx((-0.091, 5.758), abs=1e-3)
    # A guesser's pot grows by half on average, so a trial pays 0.5 + 0.5 × 1.5 ** t.
    guessing = simulate_guessing(game.experiment)
    assert guessing.means["mean_reward"] == pytest.approx(2.23, abs=0.3)
    assert guessing.rewards.mean() == pytest.approx(2.23, abs=0.3)


async def test_a_player_is_shown_among_agents_that_have_the_games_settings(monkeypatch):
    monkeypatch.setattr(PlayScreen, "work", lambda self: self._pages.work[:1])
    game = play(new_game(DOUBLING), [0] * 6)
    # Whatever an agent does, the first trial pays 1.
    short = play(new_game(DOUBLING, "ben", trials=1), [0]).result()
    assert agent_percentiles(short.experiment)[-1].tolist() == [1] * 5
    async with running(lambda: PlayScreen(game)) as user:
        await user.press("space")
        await user.until("high stakes: you")
        assert "simulated with the learner q-learning" in user.text
        assert "People" not in user.text


async def test_a_class_keeps_apart_two_tasks_that_share_a_name():
    play(new_game(DOUBLING, "ana"), [0, 0, 0, 0, 0, 0])
    play(new_game('title = "Mine"' + DOUBLING, "ben", trials=4), [1, 1, 0, 0])
    play(new_game(DOUBLING, "cleo"), [1, 1, 1, 1, 1, 1])
    play(new_game(DOUBLING.replace("2 * pot", "3 * pot"), "dev"), [1, 1])
    Path("mine.toml").unlink()
    room = read_class([Path("class")])
    table = to_frame([class_table(room, True, [None, None])]).query("item == 'doubled_0'")
    means = table.query("section == 'mean'")
    assert list(means.name) == ["mine (1)", "mine (2)"]
    assert (list(means["count"]), list(means.value)) == ([3, 1], [0.5, 1])
    assert table.query("student == 'ben'")[["count", "value"]].to_numpy().tolist() == [[2, 0.5]]
    async with running(lambda: ClassScreen(room)) as user:
        assert "3 players" in user.text
        assert "low stakes: each" in user.text
        assert "cleo" not in user.text
        await user.press("w")
        assert "cleo" in user.text
        await user.press("3")
        assert "1 player" in user.text
