"""This script makes the pictures of the tour and of the README by running reward-lab itself.

    python docs/pictures/make.py                # every picture
    python docs/pictures/make.py readme         # the README's
    python docs/pictures/make.py editor blocking

A screen comes from the app in a pseudo-terminal, with the keys below typed into it. A figure comes
from a command's `-o`. Each starts in an empty folder, with no saved progress or drafts. The script
needs Linux or macOS and the `test` extra. Pillow and the fonts come with matplotlib.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

import matplotlib
from PIL import Image, ImageDraw, ImageFont

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parents[1] / "tests"))

from driving import ARROWS, Terminal  # noqa: E402
from support import COMMAND  # noqa: E402

LEFT, ENTER, CTRL_N, CTRL_U = ARROWS["left"], "\r", "\x0e", "\x15"
README_PICTURE = HERE.parent / "screenshot.png"
STARTED = "trial 0/"


class Screenshot(NamedTuple):
    """A picture of the app. Each step is keys to type, and a pattern to wait for on the screen."""

    arguments: str
    steps: list[tuple[str, str]]
    size: tuple[int, int] = (80, 24)


class SavedFigure(NamedTuple):
    """A picture that a command writes with `-o`."""

    arguments: str


ADDING_DECAY = [
    ("", STARTED),
    ("N=", "each trial"),
    (CTRL_N, r"alpha \* bias"),
    ("x -= decay * x", "new slider"),
]
PICTURES = {
    "home": Screenshot("", [("", "Check my data")]),
    "first-screen": Screenshot("step", [("", STARTED)]),
    "pin": Screenshot("step --learner rl", [("", STARTED), ("p", "pinned"), (LEFT * 3, r"0\.04")]),
    "arithmetic": Screenshot("bandit", [("", STARTED), ("nn++++..", "trial 2/")]),
    "editor": Screenshot("step", ADDING_DECAY),
    "schedule": Screenshot(
        "step", [("", STARTED), ("x", "schedule"), (f"{CTRL_U}100 +50% | 50 -", "150 trials")]
    ),
    "blocking": SavedFigure("run blocking"),
    "two-step": Screenshot("two-step", [("", STARTED), ("nnn", "trial 3/")]),
    "lesson": Screenshot("learn 1", [("", "Step 1"), (ENTER, "Step 2"), (ENTER, "Step 3")]),
    "recovery": SavedFigure("recover bandit"),
    "readme": Screenshot("step", ADDING_DECAY, size=(96, 28)),
}

QUIET_SECONDS = 1.5  # with no output for this long, the screen has settled
CELL_WIDTH, CELL_HEIGHT, FONT_SIZE = 12, 24, 20  # in pixels
FIGURE_WIDTH = 960
PAPER, INK = "121212", "dadada"
PALETTE_COLOURS = 256  # a palette makes a PNG about a third of the size

BRAILLE_BLANK = 0x2800
# Each bit of a braille character's code is one dot. These are their columns and rows, by bit.
BRAILLE_DOTS = ((0, 0), (0, 1), (0, 2), (1, 0), (1, 1), (1, 2), (0, 3), (1, 3))
# In the same way, each bit of a character's index here is one quarter of its cell.
QUARTERS = " ▘▝▀▖▌▞▛▗▚▐▜▄▙▟█"
EIGHTHS = " ▁▂▃▄▅▆▇█"


def take_screenshot(screenshot: Screenshot, folder: str) -> Image.Image:
    """Run the app, type the keys, and return a picture of its screen."""
    environment = {
        "TERM": "xterm-256color",
        "LC_ALL": "C.UTF-8",
        "NO_COLOR": None,
        "XDG_STATE_HOME": folder,
    }
    command = [COMMAND, *screenshot.arguments.split()]
    with Terminal(command, screenshot.size, environment, cwd=folder) as terminal:
        for keys, pattern in screenshot.steps:
            terminal.send(keys)
            terminal.until(pattern)
            while terminal.read(QUIET_SECONDS):
                pass
        return draw_screen(terminal.screen)


def draw_screen(screen) -> Image.Image:
    """Paint the cells of pyte's screen."""
    fonts = Path(matplotlib.get_data_path(), "fonts", "ttf")
    regular = ImageFont.truetype(fonts / "DejaVuSansMono.ttf", FONT_SIZE)
    bold = ImageFont.truetype(fonts / "DejaVuSansMono-Bold.ttf", FONT_SIZE)
    image = Image.new("RGB", (screen.columns * CELL_WIDTH, screen.lines * CELL_HEIGHT))
    draw = ImageDraw.Draw(image)
    for row in range(screen.lines):
        for column in range(screen.columns):
            cell = screen.buffer[row][column]
            ink = "#" + (INK if cell.fg == "default" else cell.fg)
            paper = "#" + (PAPER if cell.bg == "default" else cell.bg)
            if cell.reverse:
                ink, paper = paper, ink
            left, top = column * CELL_WIDTH, row * CELL_HEIGHT
            draw.rectangle((left, top, left + CELL_WIDTH - 1, top + CELL_HEIGHT - 1), paper)
            draw_character(draw, cell.data, left, top, ink, bold if cell.bold else regular)
    return image


def draw_character(draw, character: str, left: int, top: int, ink: str, font) -> None:
    """Paint one character. As in many terminals, braille and blocks are shapes and not type."""
    if not character.strip():
        return
    dots = ord(character[0]) - BRAILLE_BLANK
    if 0 <= dots < 2 ** len(BRAILLE_DOTS):
        for bit, (across, down) in enumerate(BRAILLE_DOTS):
            if dots & (1 << bit):
                x, y = left + across * CELL_WIDTH // 2 + 1, top + down * CELL_HEIGHT // 4 + 1
                draw.rectangle((x, y, x + 3, y + 3), ink)
    elif character in QUARTERS:
        width, height = CELL_WIDTH // 2, CELL_HEIGHT // 2
        for bit, (across, down) in enumerate([(0, 0), (1, 0), (0, 1), (1, 1)]):
            if QUARTERS.index(character) & (1 << bit):
                x, y = left + across * width, top + down * height
                draw.rectangle((x, y, x + width - 1, y + height - 1), ink)
    elif character in EIGHTHS:
        bottom, height = top + CELL_HEIGHT, EIGHTHS.index(character) * CELL_HEIGHT // 8
        draw.rectangle((left, bottom - height, left + CELL_WIDTH - 1, bottom - 1), ink)
    else:
        draw.text((left, top), character, ink, font)


def save_figure(figure: SavedFigure, folder: str) -> Image.Image:
    """Run the command, and return its figure at the width of a screenshot."""
    path = Path(folder, "figure.png")
    command = [COMMAND, *figure.arguments.split(), "-o", path]
    subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)
    with Image.open(path) as image:
        height = round(image.height * FIGURE_WIDTH / image.width)
        return image.convert("RGB").resize((FIGURE_WIDTH, height), Image.Resampling.LANCZOS)


def main() -> None:
    parser = argparse.ArgumentParser(description="Make the pictures of the tour and the README.")
    parser.add_argument("names", nargs="*", help=f"of {', '.join(PICTURES)}; by default, all")
    names = parser.parse_args().names or list(PICTURES)
    for name in names:
        if name not in PICTURES:
            parser.error(f"there is no picture called {name}; choose from {', '.join(PICTURES)}.")
    for name in names:
        picture = PICTURES[name]
        with tempfile.TemporaryDirectory() as folder:
            if isinstance(picture, Screenshot):
                image = take_screenshot(picture, folder)
            else:
                image = save_figure(picture, folder)
        path = README_PICTURE if name == "readme" else HERE / f"{name}.png"
        image.quantize(PALETTE_COLOURS, Image.Quantize.MAXCOVERAGE).save(path, optimize=True)
        print(f"Wrote {path}")


if __name__ == "__main__":
    main()
