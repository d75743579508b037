"""Unsaved edits are kept until they are saved or discarded, and only then."""

import re
import resource
import shutil
from pathlib import Path

import pytest
from driving import CHART, Terminal, lab, running
from support import CLEAN, COMMAND, ROOT, write

from reward_lab.scenarios.drafts import DraftKeeper, DraftPlace, stored_drafts
from reward_lab.scenarios.lessons.loading import load_lesson
from reward_lab.scenarios.loading import BUILTIN, load
from reward_lab.scenarios.memory import state_folder
from reward_lab.tui.course.lessons.progress import Journal
from reward_lab.tui.course.lessons.screen import LessonScreen
from reward_lab.tui.course.lessons.session import LessonSession

OFFER = "Unsaved edits from before"
NOT_KEPT = "not being kept"


def last_lines(scenario="bandit"):
    """Return the last line of each draft that is on disk for a scenario."""
    drafts = stored_drafts(DraftPlace.of(load(scenario)))
    return sorted(draft.typed[0]["trial"].splitlines()[-1] for draft in drafts)


async def type_line(user, line):
    await user.press("=")
    await user.write(line)
    await user.press("escape")


async def leave_draft(line, words="bandit"):
    async with lab(words) as user:
        await type_line(user, line)
        await user.press("q")


async def test_typing_without_restoring_begins_another_draft():
    await leave_draft("Q *= k")
    async with lab("bandit") as user:
        assert OFFER in user.text
        await type_line(user, "Q *= k")  # even typing that passes through the same text
        await type_line(user, "2")
    assert last_lines() == ["Q *= k", "Q *= k2"]
    async with lab("bandit") as user:
        assert "2 drafts" in user.text
        await user.press("u")
        assert re.search(r"(?s)Q \*= k2 .*Q \*= k ", user.text)  # the newest is first
        await user.press("down enter")
        await user.write("3")
    assert last_lines() == ["Q *= k2", "Q *= k3"]


async def test_a_draft_goes_when_it_is_saved_undone_or_discarded():
    for line in "Q *= a", "Q *= b", "Q *= c":
        await leave_draft(line)
    async with lab("bandit") as user:
        await user.press("U q")
        assert len(last_lines()) == 3
        await user.press("U down enter")
        assert last_lines() == ["Q *= a", "Q *= c"]
        await user.press("u enter")
        await user.press("backspace " * len("Q *= c"))
        await user.until(lambda: last_lines() == ["Q *= a"])
        await user.write("Q *= d")
        await user.press("escape U")
        assert re.search(r"Q \*= d +on screen", user.text)
        await user.press("enter")
        assert user.state.experiment.learner.builtin
        await user.press("u ctrl+s")
        await user.type("mine")
    assert "Q *= a" in Path("mine.toml").read_text()
    assert list(state_folder().iterdir()) == []


@pytest.mark.parametrize("keys", ["r", "L w i n enter", "o d a w enter o b a n d i t enter"])
async def test_equations_that_leave_the_screen_come_back(keys):
    async with lab("bandit") as user:
        await type_line(user, "Q *= first")
        await user.press(keys)
        assert "u restores" in user.text
        await type_line(user, "second = (")
        await user.press("u")
        await user.until("Q *= first")
        await user.press("u")
        await user.until("second = (")
    assert last_lines() == ["Q *= first", "second = ("]


def test_restoring_at_once_keeps_typing_that_was_not_written_yet():
    scenario, keeper = load("bandit"), DraftKeeper()
    place = DraftPlace.of(scenario)
    keeper.hold(place, scenario, {0: {"start": "", "trial": "older"}})
    keeper.set_aside()
    keeper.hold(place, scenario, {0: {"start": "", "trial": "newer"}})
    keeper.take_up(keeper.offered_at(place)[0])
    assert last_lines() == ["newer", "older"]


async def test_a_draft_is_offered_only_in_its_own_scenario():
    shutil.copy(BUILTIN / "bandit.toml", "mine.toml")  # it has the same task and title
    await leave_draft("Q *= mine", "mine.toml")
    for other in "step", "bandit":
        async with lab(other) as user:
            assert OFFER not in user.text
            await user.press("u")
            assert "no unsaved edits" in user.text
    assert last_lines("./mine.toml") == ["Q *= mine"]
    Path("mine.toml").rename("moved.toml")
    assert last_lines("moved.toml") == ["Q *= mine"]


async def test_a_draft_outlives_its_data_and_a_damaged_neighbour():
    write("people.csv", CLEAN)
    async with lab("two-step") as user:
        await type_line(user, "Q2 *= keep")
        await user.press("o")
        await user.type("people.csv")
        await user.press("right")
    Path("people.csv").unlink()
    damaged = write(state_folder() / "draft-0.toml", "drafts = [3")
    async with lab("two-step") as user:
        await user.press("u")
        await user.until("Q2 *= keep")
        assert "keep" in user.values
    assert damaged.exists()


async def test_a_lesson_offers_its_draft_at_its_own_step():
    def lesson(index):
        own = load_lesson("your-rule")
        return running(lambda: LessonScreen(LessonSession(own, Journal(), index)))

    async with lesson(2) as user:
        await type_line(user, "half = (Q")
    async with lesson(0) as user:
        assert OFFER not in user.text
    async with lesson(2) as user:
        assert OFFER in user.text
        await user.press("u")
        await user.until("half = (Q")
        assert "Step 3 of" in user.text


async def test_the_drafts_of_release_0_2_0_are_offered():
    for file in (ROOT / "tests/tui/released_drafts").iterdir():
        shutil.copy(file, state_folder())
    async with lab("two-step") as user:
        assert OFFER not in user.text
    async with lab("bandit") as user:
        await type_line(user, "Q *= newer")
        await user.press("u")
        await user.until("half = (Q +")
        assert user.values["keep"] == 0.1
    assert last_lines() == ["Q *= newer", "half = (Q +"]


def test_two_copies_at_once_and_a_killed_one():
    with Terminal([COMMAND, "bandit"]) as first, Terminal([COMMAND, "bandit"]) as second:
        for terminal, name in (first, "first"), (second, "second"):
            terminal.until(CHART)
            terminal.send(f"=Q *= {name}")
            terminal.until(f"{name} is a new slider")
        first.until(lambda: last_lines() == ["Q *= first", "Q *= second"])
        # The second copy takes up the first one's draft and changes it, while that is still open.
        second.send("\tu")
        second.until(r"Q \*= first")
        second.send("\t2")
        second.until("first2 is a new slider")
        first.until(lambda: last_lines() == ["Q *= first", "Q *= first2", "Q *= second"])
        first.process.kill()
        second.send(" + (")
        second.until(r"\+ \(")
        second.hang_up()
        second.process.wait()
    assert last_lines() == ["Q *= first", "Q *= first2 + (", "Q *= second"]


def test_a_full_disk_is_reported_and_loses_nothing():
    def set_room(size):
        resource.prlimit(terminal.process.pid, resource.RLIMIT_FSIZE, (size, -1))

    with Terminal([COMMAND, "bandit"], env={"PYTHONDONTWRITEBYTECODE": "1"}) as terminal:
        terminal.until(CHART)
        set_room(0)
        terminal.send("=Q *= keep")
        terminal.until(f"(?s)keep is a new slider.*{NOT_KEPT}.*large")
        terminal.send("\tr")  # it leaves the screen while it is only in memory
        terminal.until("Reset")
        terminal.send("n")
        terminal.until(NOT_KEPT)
        set_room(-1)
        terminal.until(lambda: NOT_KEPT not in terminal.text)
        assert last_lines() == ["Q *= keep"]
        set_room(0)
        terminal.send("=Q *= later")
        terminal.until("later is a new slider")
        terminal.send("\x03")
        assert terminal.status() == 0
    assert re.search(rb"(?s)could not be kept.*Q \*= later", terminal.output)
