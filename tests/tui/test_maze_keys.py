"""The maze in the lab, and how runs of any length reach the screen."""

import re

import pytest
from driving import lab
from support import write

from reward_lab.tui.app import tracing

# With no choice to make and no luck, every episode has exactly three moves.
CORRIDOR = 'format = 1\nmodel = "maze"\nlearner = "on.toml"\n[task]\ntrials = 30\nmap = "S..G"'
ONWARDS = '''format = 1
task = "maze"
start = "V = table(0, states)"
trial = """
choose([0, 1, 0, 0])
V[state] += alpha * (reward + V[next_state] - V[state])
"""
[parameters]
alpha = 0.5
'''


def corridor():
    write("on.toml", ONWARDS)
    return str(write("corridor.toml", CORRIDOR))


async def test_stepping_and_playing_by_move_and_by_episode():
    async with lab([corridor()]) as user:
        assert user.state.cursor == 15 and "episode 6" in user.text  # half-way through
        await user.press("j j")
        assert user.state.cursor == 20 and "episode 7" in user.text
        await user.press("J J J J J J J J n n")
        assert user.state.cursor == 2 and "V[2] 0.000 → 0.500" in user.text
        await user.press("right")
        assert "V[2] 0.000 → 0.550" in user.text
        await user.press("N N E")
        await user.until(lambda: user.state.cursor > 23)
        assert user.state.cursor in (26, 29)
        await user.until(lambda: not user.state.playing)
        await user.press("j m")
        assert user.state.cursor == 29 and "@" not in user.text
        await user.pilot.click("#body", offset=(8, 5))
        await user.settle()
        assert user.state.cursor == 2


async def test_other_tasks_have_no_episodes():
    async with lab("bandit") as user:
        await user.press("E")
        assert "Only a maze has episodes" in user.text and not user.state.playing


@pytest.mark.parametrize("words", ["cliff", "cliff --learner maze-q-learning --learner sarsa"])
async def test_twelve_thousand_moves_need_no_second_process(words):
    async with lab(words) as user:
        first = user.text
        await user.press("right")
        assert user.text != first and "Q-learning, episode" in user.text
        assert user.app.jobs._process is None


async def test_a_long_run_is_drawn_as_far_as_the_cursor_before_the_rest_arrives(monkeypatch):
    monkeypatch.setattr(tracing, "INLINE_SECONDS", 0.007)
    async with lab("maze") as user:

        def grid():
            return [row[:54] for row in user.text.splitlines()[2:16]]

        first = grid()
        assert re.search(r"episode \d", first[0])
        assert len(tracing.scene(user.state, user.app.jobs).rows) < 1500
        await user.until(lambda: len(tracing.scene(user.state, user.app.jobs).rows) == 4000)
        assert grid() == first
