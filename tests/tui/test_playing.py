from dataclasses import replace
from pathlib import Path

import pytest
from driving import running

from reward_lab.scenarios.games import Game
from reward_lab.scenarios.loading import load
from reward_lab.tui.screens.play import PlayScreen


@pytest.mark.parametrize(
    ("task", "short", "trial"),
    [
        ("two-step", {"trials": 8}, "left"),
        ("daw", {"trials": 8}, "right left"),
        ("bandit-drift", {"trials": 8}, "3"),
        ("set-size", {"set_sizes": (2, 2), "presentations": 2, "repeats": 1}, "2"),
    ],
)
async def test_a_game_from_instructions_to_replay(task, short, trial, monkeypatch):
    monkeypatch.setattr("reward_lab.tui.screens.play.OUTCOME_SECONDS", 600)  # only space moves on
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
        await user.press("space")
        await user.until("fitted to your 8 trials")
        assert "too few trials to tell" in user.text
        await user.press("space")
        await user.until("person ana")
        assert "trial 0/7" in user.text
