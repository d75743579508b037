"""The screen for a data file that cannot be read until the user has answered a question.

It shows the file's first rows, the open question, and what each answer would give.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal
from textual.widgets import DataTable, OptionList, option_list

from reward_lab.charts import series
from reward_lab.charts.behaviour import behaviour_picture
from reward_lab.charts.text import Line, Lines, dim, line
from reward_lab.engine.core.dataset import Dataset
from reward_lab.engine.core.export import harmless
from reward_lab.engine.data.questions import Answer, DataQuestion
from reward_lab.engine.simulation.behaviour import Summary, summarise_people
from reward_lab.scenarios import loading
from reward_lab.scenarios.importing import ImportAttempt, attempt_import
from reward_lab.scenarios.previews import with_answer
from reward_lab.scenarios.scenario import Scenario
from reward_lab.tui.app.drawing.picture import to_lines
from reward_lab.tui.app.drawing.text import indented, key_hints, wrapped
from reward_lab.tui.app.jobs import Work
from reward_lab.tui.app.screens.base import BaseScreen
from reward_lab.tui.app.state.state import Notice
from reward_lab.tui.app.widgets import reading_menus
from reward_lab.tui.app.widgets.dialogs import Act, TextDialog, file_prompt
from reward_lab.tui.app.widgets.pane import Pane

FIRST_ROWS, WIDEST_CELL = 12, 16
FEW_COLUMNS, MOST_COLUMNS = 8, 60
QUESTION_ROWS = 3  # at 80×24. All of a longer question is in the help
ASSUMPTION_NAME_WIDTH, ENTRY_WIDTH = 15, 33
SMALLEST_PREVIEW = 20, 8  # columns and rows
ADVICE = (
    "Move over an answer to see the people, trials and behaviour that it gives, and press Enter to "
    "take it. u takes it back. s saves the answers as a scenario, which then reads this lab's "
    "other files too."
)


class ImportEntry(NamedTuple):
    """One row of the list of things to choose."""

    label: str
    act: Act | None = None  # a heading has none
    answer: Answer | None = None  # what is previewed while the row is highlighted


class ImportScreen(BaseScreen):
    """`then` is given the scenario and its data, once they can be read. `back` gives up."""

    AUTO_FOCUS = "OptionList"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("left", "scroll(-1)", "earlier columns"),
        Binding("right", "scroll(1)", "later columns"),
        Binding("u", "undo", "undo"),
        Binding("s", "save", "save"),
        Binding("question_mark", "help", "help"),
        Binding("escape,b", "give_up", "back"),
    ]

    def __init__(
        self,
        scenario: Scenario,
        then: Callable[[Scenario, Dataset], object],
        back: Act | None = None,
    ) -> None:
        super().__init__()
        self._then, self._back = then, back
        self._history = [scenario]  # one more for each answer
        self._reading = attempt_import(scenario)
        self._entries: list[ImportEntry] = []
        self._table: DataTable[Text] = DataTable(show_cursor=False, header_height=2)
        self._table.can_focus = False
        self._list = OptionList()
        self._panes = {name: Pane(name) for name in ("top", "question", "outcome", "bottom")}

    @property
    def scenario(self) -> Scenario:
        """The scenario with every answer so far."""
        return self._history[-1]

    @property
    def _has_answers(self) -> bool:
        return len(self._history) > 1

    def panes(self) -> ComposeResult:
        yield self._panes["top"]
        yield self._table
        yield self._panes["question"]
        yield Horizontal(self._list, self._panes["outcome"])
        yield self._panes["bottom"]

    # Answers.

    def on_mount(self) -> None:
        self._fill_widgets()

    def take(self, result: object) -> None:
        if isinstance(result, Answer):
            self._read_with([*self._history, with_answer(self.scenario, result)])
        else:
            super().take(result)

    def _read_with(self, history: list[Scenario]) -> None:
        self._history, self._reading = history, attempt_import(history[-1])
        self._fill_widgets()

    def _fill_widgets(self) -> None:
        self._entries = self._list_entries()
        self._list.set_options(
            option_list.Option(Text(harmless(entry.label)), disabled=entry.act is None)
            for entry in self._entries
        )
        self._list.action_first()
        _fill_table(self._table, self._reading)

    def _list_entries(self) -> list[ImportEntry]:
        """Return the answers or the ways to go on, and then what has been assumed."""
        if (data := self._reading.data) is None:
            entries = [_answer_entry(answer) for answer in self._reading.answers]
        elif self._has_answers:
            entries = [
                ImportEntry("Save these answers, and open it", self._ask_to_save),
                ImportEntry("Open it without saving", partial(self._then, self.scenario, data)),
            ]
        else:
            entries = [ImportEntry("Open it", partial(self._then, self.scenario, data))]
        if entries:
            entries.append(ImportEntry(""))
        entries.append(ImportEntry("Taken to be (Enter changes it)"))
        for name, value, change in reading_menus.settings(self.scenario, self._reading):
            label = f"{name:<{ASSUMPTION_NAME_WIDTH}}{value}"
            entries.append(ImportEntry(label[:ENTRY_WIDTH], change))
        return entries

    def _ask_to_save(self) -> object:
        data = self._reading.data
        if data is None:
            return Notice("Answer the question first.", "bad")

        def write(path: Path, overwrite: bool) -> object:
            scenario = replace(self.scenario, origin=str(path))
            loading.save(scenario, path, overwrite)
            command = f"reward-lab {path} --data FILE"
            self.shell.parting_words = f"Read more files like it with: {command}"
            return self._then(scenario, data)

        name = self.scenario.source.files[0].absolute().stem or "lab"
        return file_prompt("Save the answers as a scenario", f"{name}.toml", write)

    # Keys.

    def on_option_list_option_highlighted(self) -> None:
        self.redraw()

    def on_option_list_option_selected(self, message: OptionList.OptionSelected) -> None:
        self.attempt(self._entries[message.option_index].act)

    def action_save(self) -> None:
        self.attempt(self._ask_to_save)

    def action_undo(self) -> None:
        if self._has_answers:
            self.attempt(partial(self._read_with, self._history[:-1]))

    def action_give_up(self) -> None:
        self.attempt(self._back)

    def action_back(self) -> None:
        if self._back and not self.is_too_small:
            self.action_give_up()
        else:
            super().action_back()

    def action_scroll(self, by: int) -> None:
        self._table.scroll_relative(x=by * self.app.size.width // 2, animate=False, immediate=True)

    def action_help(self) -> None:
        def text(width: int) -> Lines:
            lines = self._question(width)
            for note in self._reading.data.notes if self._reading.data else ():
                lines += wrapped(note, width)
            return [*lines, [], *wrapped(ADVICE, width, "dim")]

        self.open(TextDialog("Reading a file", text))

    # The preview of the highlighted answer.

    def _previewed(self) -> Scenario | None:
        index = self._list.highlighted
        if index is not None and (answer := self._entries[index].answer):
            return with_answer(self.scenario, answer)
        return self.scenario if self._reading.data else None

    def work(self) -> list[Work[Any]]:
        scenario = self._previewed()
        if scenario is None:
            return []
        is_read = self.shell.jobs.of(_counting(scenario)).result is not None
        if is_read and scenario.task.choice_stages:
            return [_counting(scenario), _tallying(scenario)]
        return [_counting(scenario)]

    def _preview(self, width: int, height: int) -> Lines:
        scenario = self._previewed()
        if scenario is None:
            return []
        counts = self.shell.jobs.of(_counting(scenario))
        if counts.result is None:
            return wrapped(counts.error or "Reading…", width, "bad" if counts.error else "dim")
        lines = wrapped(counts.result, width, "bold")
        if not scenario.task.choice_stages:
            return lines
        behaviour = self.shell.jobs.of(_tallying(scenario))
        if behaviour.result is None:
            return lines if behaviour.done else [*lines, line(dim("Tallying…"))]
        room = width, height - len(lines)
        picture = behaviour_picture(scenario.task, [series.people(behaviour.result)], room)
        lines += to_lines(picture, room, self.shell.look.pen)
        return lines if len(lines) <= height else lines[: height - 1]  # the rest is a further chart

    # Drawing.

    def draw(self) -> None:
        (width, height), look, panes = self.app.size, self.shell.look, self._panes
        sheet = self._reading.sheet
        name = Path(sheet.source if sheet else self.scenario.source.files[0]).name
        panes["top"].show(self.banner(f"Reading {harmless(name)}", self.scenario.task.title), look)
        question = self._question(width - 2)
        most = max(QUESTION_ROWS + (height - 24) // 4, 2)
        if len(question) > most:
            question = [*question[:most], key_hints(("?", "shows all of it", "?"))]
        panes["question"].fit([[], *indented(question), []], look)
        room, (least_width, least_height) = panes["outcome"].size, SMALLEST_PREVIEW
        preview = self._preview(max(room.width - 2, least_width), max(room.height, least_height))
        panes["outcome"].show(indented(preview), look)
        panes["bottom"].show([self._key_bar()], look)

    def _question(self, width: int) -> Lines:
        fault, sheet = self._reading.fault, self._reading.sheet
        if fault is None:
            words = f"These trials can be read as the {self.scenario.task.title}."
            return wrapped(f"{words} Nothing is left open.", width, "good")
        text = fault.problem if isinstance(fault, DataQuestion) else str(fault)
        if sheet:  # the banner names the file
            text = text.removeprefix(sheet.source).lstrip(",: ")
        return wrapped(_capitalised(text), width, "accent bold" if self._reading.answers else "bad")

    def _key_bar(self) -> Line:
        if self.notice:
            return line(f" {harmless(self.notice.text)}")
        hints = [("↑↓", "pick", "down"), ("Enter", "choose", "enter"), ("←→", "columns", "right")]
        if self._has_answers:
            hints.append(("u", "undo", "u"))
        leave = ("q", "back", "q") if self._back else self.back_hint
        return key_hints(*hints, ("?", "help", "?"), leave)


def _answer_entry(answer: Answer) -> ImportEntry:
    return ImportEntry(_capitalised(answer.meaning), lambda: answer, answer)


def _capitalised(text: str) -> str:
    """Unlike `str.capitalize`, this leaves the other letters alone."""
    return text[:1].upper() + text[1:]


def _counting(scenario: Scenario) -> Work[str]:
    return Work("counts", _count, scenario)


def _count(scenario: Scenario) -> str:
    try:
        return scenario.source.read(scenario.experiment).counts
    except DataQuestion:
        return "Another question follows."


def _tallying(scenario: Scenario) -> Work[Summary]:
    return Work("behaviour", _tally, scenario)


def _tally(scenario: Scenario) -> Summary:
    return summarise_people(scenario.experiment, scenario.source.read(scenario.experiment))


def _fill_table(table: DataTable[Text], reading: ImportAttempt) -> None:
    """Show the file's first rows, with each column's role below its heading."""
    table.clear(columns=True)
    sheet = reading.sheet
    if not sheet:
        return
    roles = {index: role for role, index in reading.places.items()}
    order = list(range(len(sheet.headings)))
    if len(order) > FEW_COLUMNS:  # those that matter could be far off the screen
        order = sorted(order, key=lambda index: index not in roles)[:MOST_COLUMNS]
    rows = range(min(FIRST_ROWS, len(sheet.lines)))
    columns = [[_cell(sheet.columns[index].text(row)) for row in rows] for index in order]
    for index, cells in zip(order, columns, strict=True):
        heading = _cell(sheet.headings[index])
        role = f"= {roles[index]}" if index in roles else ""
        width = max(2, len(role), *(cell.cell_len for cell in (heading, *cells)))
        table.add_column(Text.assemble(heading, "\n", (role, "not bold italic")), width=width)
    table.add_rows(zip(*columns, strict=True))


def _cell(text: str) -> Text:
    cell = Text(harmless(text[: 4 * WIDEST_CELL]), no_wrap=True)  # a cell can be megabytes long
    cell.truncate(WIDEST_CELL, overflow="ellipsis")
    return cell
