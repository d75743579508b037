from dataclasses import replace
from pathlib import Path

import pytest
from driving import running

from reward_lab.scenarios.loading import load
from reward_lab.tui.course.games import Game
from reward_lab.tui.course.games.screen import PlayScreen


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
    monkeypatch.setattr(
        "reward_lab.tui.course.games.screen.OUTCOME_SECONDS", 600
    )  # only space moves on
    monkeypatch.setattr(PlayScreen, "_portrait", lambda self: None)  # fitting is tested below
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
        assert "Too few trials to tell." in user.text
        await user.press("space")
        assert "People: " in user.text


async def test_a_players_own_learner_is_fitted_and_replayed():
    scenario = load("bandit").with_learners(["win-stay"])
    game = Game(scenario, "NA", Path("na.csv"), 60)
    while not game.finished:  # win-stay, lose-shift, with a slip on every tenth trial
        last = game.rows[game.done - 1]
        game.move(int(game.done and (last["action"] == last["reward"]) != (game.done % 10 == 0)))
    async with running(lambda: PlayScreen(game)) as user:
        assert "So the last result steered you." in user.text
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
