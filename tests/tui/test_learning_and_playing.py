from dataclasses import replace
from pathlib import Path

import pytest
from driving import lab, running

from reward_lab.scenarios import memory
from reward_lab.scenarios.games import Game
from reward_lab.scenarios.lessons.course import builtin_lessons
from reward_lab.scenarios.lessons.loading import load_lesson
from reward_lab.scenarios.lessons.proving import filled
from reward_lab.scenarios.loading import load
from reward_lab.tui.screens import learning
from reward_lab.tui.screens.play import PlayScreen


@pytest.mark.parametrize("name", builtin_lessons())
async def test_a_student_can_finish_the_lesson(name):
    lesson = load_lesson(name)
    async with lab() as user:
        user.lab.call_later(user.lab.attempt, lambda: learning.start(lesson))
        for step in lesson.steps:
            await user.settle()
            if step.question:
                await user.until("Predict:")
                assert "┤" not in user.text
                right = [str(n) for n, c in enumerate(step.question.choices, 1) if c.correct]
                await (
                    user.press(right[0])
                    if right
                    else user.type(f"{float(filled(step).question.answer):.4f}")
                )
                await user.until("✓ Correct")
            await user.finish_work()
            if step.goal:
                assert "Reached" not in user.text
                await user.press("j j")
                await user.until("✓ Reached")
            assert "{" not in user.text
            await user.press("c")
        assert "✓ done" in user.text


async def test_wrong_answers_going_back_wandering_and_resuming():
    async with lab() as user:
        assert "l Lessons" in user.text
        await user.press("l enter c c 0 . 4 enter")
        await user.until("You added α × r")
        assert "bias ━" not in user.text  # only the relevant slider is out
        await user.press("x")
        await user.until("Step 2 of")
        await user.press("c l enter right right")
        assert ("Step" in user.text.partition("\n")[2], "H shows" in user.text) == (False, True)
        await user.press("l enter")
        await user.until("Step 3 of")
        assert user.values["rl.alpha"] == 0.2
    assert memory.lesson_places() == {"surprise": 2}
    async with lab() as user:
        await user.press("l")
        assert "at step 3/" in user.text
        await user.press("enter")
        await user.until("Step 3 of")


@pytest.mark.parametrize(
    ("task", "short", "trial"),
    [
        ("two-step", {"trials": 8}, "left"),
        ("daw", {"trials": 8}, "right left"),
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
        assert " you " in user.text
        await user.press("space")
        await user.until("95% interval")
        assert "unclear" in user.text
        await user.press("space")
        await user.until("person ana")
        assert "trial 0/7" in user.text
