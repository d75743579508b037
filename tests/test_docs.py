"""The commands, code and files that the docs show all work."""

import re
import shlex
from pathlib import Path

import pytest
from support import ROOT, write

from reward_lab.scenarios.loading import load
from reward_lab.tui.app.screens.keys import KEYS
from reward_lab.tui.course.games import Game

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(language):
    return [
        pytest.param(block, id=f"{page.stem}-{number}")
        for page in PAGES
        for number, block in enumerate(
            re.findall(f"```{language}\n(.*?)```", page.read_text("utf-8"), re.S)
        )
    ]


def commands_of(page):
    """A later command on a page may use a file that an earlier one wrote."""
    return "".join(re.findall("```sh\n(.*?)```", page.read_text("utf-8"), re.S)).splitlines()


@pytest.mark.parametrize("page", list(filter(commands_of, PAGES)), ids=lambda page: page.stem)
def test_commands(cli, page):
    Path("class").mkdir()
    write(
        "stakes.toml",
        re.findall("```toml\n(.*?)```", (ROOT / "docs/tasks.md").read_text("utf-8"), re.S)[0],
    )
    game = Game(load("two-step"), "ana", Path("class/ana.csv"))
    while game.done < 20:
        game.move(game.done % 2)
    for line in commands_of(page):
        program, *words = shlex.split(line.replace("*", "ana"), comments=True)
        status, _, err = cli("", *words)
        # The app's commands get as far as looking for a terminal.
        assert program == "reward-lab"
        assert status == 0 or "needs an interactive terminal" in err, f"{line}\n{err}"


@pytest.mark.parametrize("block", blocks("python"))
def test_python(block, capsys):
    exec(block, {})
    assert capsys.readouterr().out


@pytest.mark.parametrize("block", blocks("toml"))
def test_files(cli, block):
    assert cli("check", write("shown.toml", block))[0] == 0


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links(page):
    for target, anchor in re.findall(r"\]\(([^)#]+)#?([^)]*)\)", page.read_text("utf-8")):
        assert (page.parent / target).exists()
        if anchor:
            headings = re.findall(r"(?m)^#+ (.+)", (page.parent / target).read_text("utf-8"))
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]


def test_every_letter_key_is_documented():
    page = (ROOT / "docs" / "keys.md").read_text("utf-8")
    assert [
        k for key in KEYS for k in key.shown.split() if len(k) == 1 and f"`{k}`" not in page
    ] == []
