"""A lesson's screens use this module to save a report, and to act on answers that are not saved."""

from collections.abc import Callable
from pathlib import Path

from reward_lab.charts.text import Lines
from reward_lab.engine.core.errors import counted
from reward_lab.engine.core.files import write_text
from reward_lab.scenarios.memory import login
from reward_lab.tui.app.drawing.text import indented, wrapped
from reward_lab.tui.app.widgets.dialogs import Menu, MenuOption, Prompt, file_prompt
from reward_lab.tui.course.lessons.progress import Journal
from reward_lab.tui.course.lessons.report import report_as_csv, report_of


def warning_lines(journal: Journal, width: int) -> Lines:
    """Return the warning that stays on screen while the journal cannot be saved, or no lines."""
    if not journal.save_error:
        return []
    reason = journal.save_error.rpartition(": ")[2]  # without the long path of the file
    if journal.has_temporary_copy:
        words = "Your answers are in a temporary folder until their usual file can be written"
    else:
        words = (
            "Your answers are not saved. They are kept while the app is open, and it keeps trying"
        )
    return indented(wrapped(f"{words}. The reason: {reason}", width - 2, "bad"))


def report_prompt(journal: Journal, then: Callable[[], object] = lambda: None) -> Prompt:
    """Return the dialog that saves the student's report, and calls `then` once it has."""

    def write(path: Path, overwrite: bool) -> None:
        report = report_of(journal.records(), student=path.stem, key=journal.key())
        write_text(path, report_as_csv(report), overwrite)
        then()

    return file_prompt("Save your first answers, in a file with your name", f"{login()}.csv", write)


def leave_or_ask(journal: Journal, go: Callable[[], object], doing: str) -> object:
    """Go, unless that could lose answers. In that case, return a menu that asks what to do."""
    journal.save()
    if not journal.answers_only_in_memory or doing != "quit":  # the home goes on trying to save
        return go()
    acts: dict[str, Callable[[], object]] = {
        "Save a report in another folder, and quit": lambda: report_prompt(journal, go),
        "Try again to save, and quit": lambda: leave_or_ask(journal, go, doing),
        "Go back": lambda: None,
        f"Lose {counted(journal.answers_only_in_memory, 'answer')}, and quit": go,
    }
    options = [MenuOption(text, act, about=journal.save_error) for text, act in acts.items()]
    return Menu("Your answers are not saved", options)
