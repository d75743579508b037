"""Menus, prompts, the finder and the exports."""

import os
import shlex
import signal
from pathlib import Path

import pytest
from driving import lab
from support import CLEAN, write

from reward_lab.scenarios.loading import BUILTIN
from reward_lab.tui.cli.app import requested
from reward_lab.tui.cli.arguments import parse


async def test_a_field_has_cursor_keys_and_a_burst_keeps_its_order():
    async with lab() as user:
        await user.press("enter 0 . 9 5 left backspace 3 end 7 enter n")
        assert (user.values["wm.alpha_pos"], user.state.view.trial) == (0.357, 1)


async def test_a_dialog_dims_the_screen_and_has_the_only_key_bar():
    async with lab() as user:
        bright = user.style_at(2, 0).color.get_truecolor()
        await user.press("t")
        await user.until("Presets")
        assert sum(user.style_at(2, 0).color.get_truecolor()) < sum(bright) / 2
        assert ("Enter choose" in user.text, "quit" in user.text) == (True, False)


async def test_the_finder_opens_scenarios_data_files_and_folders():
    Path("pilot").mkdir()
    write("pilot/people.csv", CLEAN)
    write("mine.toml", (BUILTIN / "two-step.toml").read_text().replace("Two-step task", "My own"))
    async with lab() as user:
        await user.press("o")
        await user.type("mine")
        assert user.state.scenario.title == "My own"
        await user.press("o")
        await user.type("pilo")
        await user.type("peo")
        assert "2 people, 6 trials, 1 missed" in user.text
        await user.press("o")
        await user.type("absent.csv")
        assert ("absent.csv: cannot be read" in user.text, len(user.state.data.people)) == (True, 2)


async def test_the_palette_runs_a_key_by_name():
    async with lab() as user:
        await user.press(": d r a w s")
        await user.until("new random draws")
        await user.press("enter")
        await user.until("seed 2")


@pytest.mark.parametrize(
    ("page", "ending", "start"), [("1", "png", b"\x89PNG"), ("3", "pdf", b"%PDF")]
)
async def test_any_page_is_saved_as_a_figure(page, ending, start):
    async with lab() as user:
        await user.press(f"{page} i")
        await user.type("chart.jpg")
        assert "ends in .png, .svg or .pdf" in user.text
        await user.type(f"chart.{ending}")
        await user.press("2")  # moving on does not change what is saved
        await user.until(f"Saved chart.{ending}")
    assert Path(f"chart.{ending}").read_bytes().startswith(start)


async def test_one_panel_of_a_comparison_is_saved_alone():
    async with lab("blocking") as user:
        await user.press("p right i")
        await user.type("cue.svg")
        await user.until("the whole figure")
        await user.press("down down down enter")  # past the grid and A
        await user.until("Saved cue.svg")
    words = Path("cue.svg").read_text("utf-8")
    assert ">B<" in words and ">A<" not in words and "After trial" not in words
    assert "α = 0.3<" in words and "α = 0.35<" in words


async def test_the_command_works_for_an_id_like_an_option():
    write("-people.csv", CLEAN.replace("Zoë", "-Kx9"))
    async with lab("two-step --data ./-people.csv") as user:
        await user.press("] k")
        for command in user.lab.commands().values():
            assert parse(shlex.split(command)[1:]).participant == "-Kx9"
        assert requested(parse(shlex.split(user.app.parting_words)[1:])) == user.state.scenario


async def test_work_is_taken_up_again_after_the_worker_dies():
    async def kill():
        worker = user.app.jobs._process
        os.kill(worker.pid, signal.SIGKILL)
        await user.until(lambda: user.app.jobs._process is not worker)

    async with lab("two-step --trials 30") as user:
        await user.press("f")
        await kill()
        assert user.is_waiting
        await kill()
        await user.until("stopped from outside")
        await user.press("down")
        await user.until("The sliders are at the best fit")


@pytest.mark.parametrize("edit", ['[data]\nfiles = ["a\\u0000b"]', "seed = 0x" + "f" * 5000, "[["])
async def test_no_live_edit_ends_the_app(edit):
    text = 'format = 1\nmodel = "two-step"\n'
    async with lab(str(write("mine.toml", text))) as user:
        write("mine.toml", text + edit)
        await user.until("Not reloaded")
        write("mine.toml", text + "seed = 7")
        await user.until(lambda: user.state.experiment.seed == 7)


async def test_without_colour_a_menu_still_dims_the_screen_and_marks_its_choice(monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")
    async with lab() as user:
        await user.press("t down")
        await user.until(lambda: "▸optimist" in user.text and user.style_at(2, 0).dim)
        await user.press("q")
        await user.until(lambda: not user.style_at(2, 0).dim)
