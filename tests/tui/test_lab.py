"""The lab, driven by its keys and its mouse."""

import os
import re
import shlex
from pathlib import Path
from xml.etree import ElementTree

import pytest
from driving import CHART, lab
from support import CLEAN, frame, write

from reward_lab.scenarios import memory
from reward_lab.scenarios.loading import BUILTIN, load
from reward_lab.scenarios.view import PAGES
from reward_lab.tui.app import tracing
from reward_lab.tui.app.jobs import Results
from reward_lab.tui.app.pages.page import page_named
from reward_lab.tui.app.state.state import State
from reward_lab.tui.cli.app import requested
from reward_lab.tui.cli.arguments import parse

SNAPSHOTS = Path(__file__).parent / "snapshots"


@pytest.mark.parametrize("name", ["step", "two-step", "daw", "set-size", "bandit", "go-no-go"])
async def test_the_first_screen(name):
    """After a change that is meant, look at the screen, then run with UPDATE_SNAPSHOTS=1."""
    async with lab(name) as user:
        await user.press("n n n")
        if os.environ.get("UPDATE_SNAPSHOTS"):
            (SNAPSHOTS / f"{name}.txt").write_text(user.text + "\n", "utf-8")
        assert user.text + "\n" == (SNAPSHOTS / f"{name}.txt").read_text("utf-8")
        assert "…" not in user.text


async def test_sliders_step_exactly_and_take_typed_values():
    async with lab() as user:
        first = user.text
        await user.press("right " * 10)
        assert user.values["wm.alpha_pos"] == 0.3
        assert "0.25 + 0.3 × (1 − 0.25) + 0.1 × (0.5 − 0.25) = 0.500" in user.text
        await user.press("left " * 10)
        assert user.text == first
        await user.press("down down enter 3 enter")
        assert "found 3; allowed is a number from 0 to 1" in user.text
        await user.type("0,95")
        assert user.values["wm.phi"] == 0.95
        assert "Working memory overshoots" in user.text
        await user.press("r")
        assert user.values["wm.phi"] == 0.1


async def test_a_value_beyond_the_bounds_widens_the_slider():
    async with lab("two-step --set beta=28") as user:
        await user.press("left left right right right")
        assert user.values["inv_temperature"] == 28


async def test_stepping_jumping_stages_and_playing():
    async with lab() as user:
        await user.press("n n b")
        assert "Trial 1: reward 1" in user.text
        await user.press("g 1 0 0 enter")
        assert "Trial 100: reward 0" in user.text
        await user.press(". .")
        assert "x += α × bias × (reward − x), so x = 1 + 0.1 × 1 × (0 − 1) = 0.900" in user.text
        assert "φ × (0.5 − x)" not in user.text
        await user.press("g 1 9 7 enter space")
        await user.until("trial 199/199")


async def test_the_map_stays_while_stages_and_charts_change_and_in_the_projector_view():
    async with lab("two-step") as user:
        await user.press("n . . n")
        assert "choose(softmax" in user.text
        assert "δ2 = " not in user.text
        await user.press("m m v")
        assert "Model-free values" in user.text and "Port A" in user.text
        await user.press("a")
        assert "choose(softmax" in user.text and "δ2 = " in user.text


async def test_pinning_hiding_presets_and_draws():
    async with lab("extinction") as user:
        first = user.text
        await user.press("p t enter")
        scene = tracing.scene(user.state, user.app.jobs)
        assert scene.run.values["wm.phi"] == 0.4
        assert scene.pins[0].run.values["wm.phi"] == 0.1
        assert list(scene.run.rows["reward"]) == list(scene.pins[0].run.rows["reward"])
        await user.press("h")
        assert "WM" not in user.text
        await user.press("P r n b")
        assert user.text == first
        await user.press("d")
        assert user.text.splitlines()[4] != first.splitlines()[4]  # the rewards
        await user.press("o")
        await user.type("two-step")
        assert "Two-step task" in user.text


async def test_the_mouse():
    async with lab() as user:
        await user.pilot.click("#sliders", (16, 5))
        await user.pilot.click("#body", (48, 5))
        await user.settle()
        assert user.values["rl.alpha"] == 1
        assert "trial 199/199" in user.text
        await user.pilot.click("#tabs", (13, 0))
        await user.until("No problems found")


async def test_saving_reopens_identically_and_asks_before_replacing():
    write("people.csv", CLEAN)
    async with lab("two-step --data people.csv") as user:
        await user.press("] right p down right n + s")
        await user.type("mine")
        await user.press("down up")
        shown = user.text
        await user.press("right s enter")
        assert "Replace it?" in user.text
        await user.press("q q")
    async with lab("mine.toml") as user:
        await user.press("down up")
        assert user.text == shown


async def test_an_edited_file_reloads_and_a_broken_edit_changes_nothing():
    text = (BUILTIN / "step.toml").read_text()
    write("mine.toml", text)
    async with lab("mine.toml") as user:
        await user.press("n")
        write("mine.toml", text + "[parameters]\nwm.phi = 0.3\n")
        await user.until("Reloaded")
        assert user.values["wm.phi"] == 0.3
        assert "trial 1/199" in user.text
        write("mine.toml", text + "[parameters]\nwm.phy = 0.55\n")
        await user.until("Not reloaded")
        assert "Did you mean 'wm.phi'?" in " ".join(user.text.split())
        assert user.values["wm.phi"] == 0.3
        assert re.search(CHART, user.text)


async def test_exports_and_markup_in_a_title():
    write(
        "odd.toml", (BUILTIN / "step.toml").read_text().replace("Step change", r"[red]<b>\u001b[2J")
    )
    async with lab("odd.toml") as user:
        assert "[red]<b>?[2J" in user.text
        await user.press("e enter enter e down enter")
        await user.type("screen.svg")
        await user.until("Saved screen.svg")
    assert frame(Path("trials.csv").read_text()).rl[0] == 0.45
    words = "".join(ElementTree.parse("screen.svg").getroot().itertext()).replace("\xa0", " ")
    assert "[red]<b>" in words
    assert "trial" in words
    assert "quit" not in words


@pytest.mark.parametrize(
    ("name", "keys"),
    [
        ("step", "right p down right h d n + 3 a m p"),
        ("two-step", "right f 1 left 6 a"),
        ("daw", "p 2"),
    ],
)
async def test_the_shown_command_reproduces_the_screen(name, keys):
    async with lab(name) as user:
        await user.press(f"{keys} k")
        assert "reward-lab" in user.text.partition("Reproduce")[2]
        assert requested(parse(shlex.split(user.app.parting_words)[1:])) == user.state.scenario


async def test_people_can_be_stepped_through_and_switched():
    write("people.csv", CLEAN)
    async with lab("two-step --data people.csv") as user:
        assert "2 people, 6 trials, 1 missed" in user.text
        await user.press("n n")
        assert re.search("(COMET|OTTER) 43%", user.text) and "paid 0.40" in user.text
        await user.press("] b")
        assert "person Zoë (2/2)" in user.text
        assert "Trial 1: missed" in user.text
        await user.press("w up enter 3")
        await user.until("How the data were read")
        await user.press("2")
        await user.until("this person")
        assert "none" in user.text or "–" in user.text  # a stay cell with no trials


async def test_group_bars_move_with_the_sliders_and_sweeps_arrive():
    async with lab("two-step --preset model-free") as user:
        await user.press("2")
        await user.until("500 agents")
        assert re.search(r"(?s)Smid et al.*0\.(68|69|70)", user.text)
        await user.press("down down down enter 1 enter")
        await user.until(lambda: user.text.count("0.85") + user.text.count("0.84") == 2)
        assert "eligibility_trace has no effect" in user.text
        for keys, words in (
            ("4", "by model-based weight w"),
            ("a", "↑ inverse temperature β"),
        ):
            await user.press(keys)
            await user.until(words)


async def test_fitting_moves_the_sliders_to_the_estimate(cli):
    cli("run two-step --set beta=4 -o one.csv")
    expected = frame(cli("fit two-step --data one.csv --format csv")[1]).iloc[0]
    async with lab("two-step --data one.csv") as user:
        await user.press("f")
        await user.until("The sliders are at the best fit")
        assert user.values["learning_rate"] == pytest.approx(expected.learning_rate, abs=1e-6)
        assert "Profile of β" in user.text
        assert f"nll {expected.nll:.2f}" in user.text
        await user.press("6")
        await user.until("or worse")


async def test_long_work_never_blocks_and_is_cancelled_by_leaving():
    async with lab("set-size") as user:
        await user.press("7 right")
        assert user.values["learning_rate"] == 0.06
        assert user.is_waiting
        await user.until("%")
        await user.press("1")
        assert not user.is_waiting


async def test_a_hundred_thousand_trials_zoom_to_single_ones():
    write(
        "long.toml", 'format = 1\nmodel = "rules"\n[[phases]]\ntrials = 100000\nprobability = 0.5'
    )
    async with lab("long.toml") as user:
        await user.press("g 5 4 3 2 1 enter right " + "+ " * 20)
        await user.until("Trial 54321")
        assert re.search("─543[12]\\d─+543[12]\\d─", user.text)
        await user.until("+ 0.12 × (" if ": reward 1" in user.text else "0.12")


async def test_the_projector_view():
    async with lab() as user:
        await user.press("v down")
        assert user.app.look.palette.startswith("light")
        assert "wm.alpha_neg" in user.text
        assert "Trial 0" in user.text
        assert "▀" in user.text
        assert "bias" not in user.text
        assert "quit" not in user.text


async def test_help_explains_the_screen_and_a_small_window_says_so():
    async with lab() as user:
        await user.press("?")
        assert "Every learner sees the same rewards" in user.text
        await user.press("q")
        first = user.text
        await user.pilot.resize_terminal(60, 15)
        await user.until("too small")
        await user.pilot.resize_terminal(80, 24)
        await user.until(lambda: user.text == first)


async def test_unsaved_settings_are_offered_unless_quit_on_purpose():
    async with lab("daw") as user:
        await user.press("right ctrl+c")
    async with lab() as user:
        assert "Unsaved work from before" in user.text
        await user.press("u")
        assert user.state.scenario.experiment == load("daw").experiment.with_values({"beta": 5.5})
        await user.press("q")
    assert memory.kept_sliders() is None


async def test_recovery_arrives_and_scrolls(monkeypatch):
    monkeypatch.setattr("reward_lab.tui.app.pages.recover.AGENTS", 4)
    async with lab("bandit --trials 30") as user:
        await user.press("7")
        await user.until("rmse")
        assert "more lines" in user.text
        await user.press("N")
        assert "rmse" not in user.text
        assert "b up" in user.text


@pytest.mark.parametrize("name", PAGES)
def test_a_page_reads_only_the_work_that_it_lists(name):
    """Work that a page reads and does not list would never be started."""

    class Recording(Results):
        def of(self, work):
            read.append(work)
            return super().of(work)

    write("people.csv", CLEAN)
    scenario = load("two-step").with_files(["people.csv"]).with_view(page=name)
    state, page, size, read = (
        State.of(scenario, scenario.read_data()),
        page_named(name),
        (110, 34),
        [],
    )
    page.draw(state, Recording(), size)
    listed = {work.lane: work for work in page.work(state, Results(), size)}
    assert read
    assert all(work.is_same_call(listed[work.lane]) for work in read)


def test_a_file_that_calls_the_behaviour_page_group_still_opens():
    write("older.toml", 'format = 1\nmodel = "two-step"\n[view]\npage = "group"')
    assert load("older.toml").view.page == "behaviour"
