"""The home, the way back to it, and the keys that the lab gained with it."""

import re
from pathlib import Path

from driving import CHART, home, lab
from support import CLEAN, frame, write

from reward_lab.scenarios import loading
from reward_lab.scenarios.lessons.course import builtin_lessons


async def test_enter_opens_the_three_rules_and_going_back_keeps_the_sliders():
    async with home() as user:
        for words in "Explore", "Learn", "Play", "Check my data", "Three rules see":
            assert words in " ".join(user.text.split())
        assert re.search(CHART, user.text)
        await user.press("enter right")
        assert "q back" in user.text
        await user.press("q")
        assert "Check my data" in user.text
        await user.press("enter")
        assert user.values["wm.alpha_pos"] == 0.12
        await user.press("q q")
        assert user.app._exit


async def test_every_scenario_lesson_and_game_is_listed_with_a_new_file_among_them(monkeypatch):
    for path in loading.BUILTIN.glob("*.toml"):
        write(f"builtin/{path.name}", path.read_text())
    write("builtin/new.toml", 'format = 1\nmodel = "bandit"\ndesign = "9 10% 90%"\ntitle = "New"')
    monkeypatch.setattr(loading, "BUILTIN", Path("builtin"))
    async with home() as user:
        names = set(user.lab._items)
        assert names >= {"new", "play new", "play two-step", *loading.builtin_names()}
        assert names >= {f"learn {name}" for name in builtin_lessons()}
        assert "play blocking" not in names
        await user.press("o")
        await user.type("new")
        assert user.state.experiment.trials == 9


async def test_a_game_starts_from_the_home_and_resumes_under_the_same_name():
    async with home() as user:
        await user.press("right right enter")
        await user.type("ana")
        await user.press("space left M")
        assert "Your trials are in bandit-ana.csv" in user.text
        assert len(frame(Path("bandit-ana.csv").read_text())) == 1
        await user.press("enter")
        await user.type("ana")
        assert "continue from where you stopped" in user.text


async def test_checking_data_finds_the_task_and_says_how_the_file_was_read():
    write("study/people.csv", CLEAN)
    async with home() as user:
        await user.press("left enter")
        await user.type("study")
        await user.type("peo")
        await user.until("Open it")
        await user.press("enter")
        await user.until("How the data were read")
        await user.press("M")
        assert "Continue" in user.text


async def test_q_quits_a_screen_that_a_command_opened_and_m_goes_home_from_it():
    async with lab("bandit") as user:
        assert "q quit" in user.text
        await user.press("M")
        assert "▸Two-armed bandit" in user.text
    async with lab("bandit") as user:
        await user.press("? q o tab g tab = tab q")
        assert not user.app._exit
        await user.press("q")
        assert user.app._exit


async def test_one_key_pins_a_low_a_middle_and_a_high_value():
    async with lab("bandit") as user:
        await user.press("p c")
        assert [pin.experiment.values["alpha"] for pin in user.state.pins] == [0.1, 0.5, 0.9]
        assert user.values["alpha"] == 0.3
        await user.press("c")
        assert not user.state.pins


async def test_a_single_slider_leaves_the_whole_width_to_the_chart():
    async with lab("blocking") as user:
        assert user.lab.frame.body_size[0] == 78
        await user.press("v")
        await user.pilot.resize_terminal(140, 42)
        await user.until(lambda: user.lab.frame.body_size[0] == 139)


def test_an_ambiguous_rate_lists_every_learners(cli):
    _, _, err = cli("run step --set alpha=0.3")
    assert "wm.alpha_pos, wm.alpha_neg, rl.alpha or habit.alpha" in err
