"""The dialogs that ask where to write, and show commands to copy."""

from collections.abc import Callable, Mapping
from pathlib import Path

from reward_lab.charts.text import Lines, bold, dim, line
from reward_lab.engine.core.errors import InputError
from reward_lab.tui.app.notice import Notice
from reward_lab.tui.app.quoting import continued
from reward_lab.tui.app.widgets.dialogs import Menu, MenuOption, Prompt, TextDialog


def file_prompt(heading: str, suggestion: str, write: Callable[[Path, bool], object]) -> Prompt:
    """`write` takes the path and whether it may replace a file, which the user is asked."""

    def finish(path: Path, overwrite: bool) -> object:
        return write(path, overwrite) or Notice(f"Saved {path}")

    def accept(text: str) -> object:
        try:
            path = Path(text if Path(text).suffix else text + Path(suggestion).suffix).expanduser()
            taken = path.is_file()
        except (OSError, RuntimeError, ValueError):
            raise InputError(f"{text}: is not a name that a file can have here.") from None
        if not taken:
            return finish(path, False)
        options = [
            MenuOption("No, choose another name", lambda: file_prompt(heading, suggestion, write)),
            MenuOption("Yes, replace it", lambda: finish(path, True)),
        ]
        return Menu(f"{path} exists. Replace it?", options)

    return Prompt(heading, "File name:", accept, suggestion)


def command_reader(commands: Mapping[str, str]) -> TextDialog:
    def text(width: int) -> Lines:
        lines: Lines = []
        for purpose, command in commands.items():
            lines += [line(dim(purpose)), *(line(bold(row)) for row in continued(command, width))]
        return lines

    return TextDialog("Reproduce (printed again when you quit)", text)
