"""A file that needs an answer: its first rows, the open question, and what each answer gives."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import ClassVar, NamedTuple

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal
from textual.widgets import DataTable, OptionList, option_list

from reward_lab.charts.behaviour import BEHAVIOUR_VIEWS, behaviour_picture, series
from reward_lab.charts.text import Line, Lines, dim, line
from reward_lab.engine.core.dataset import Dataset
from reward_lab.engine.core.errors import counted
from reward_lab.engine.core.export import harmless
from reward_lab.engine.data.questions import Answer, DataQuestion
from reward_lab.engine.simulation.behaviour import Summary, of_people
from reward_lab.scenarios import saving
from reward_lab.scenarios.importing import ImportAttempt, progress, with_answer
from reward_lab.scenarios.scenario import Scenario
from reward_lab.tui.app.drawing.picture import to_lines
from reward_lab.tui.app.drawing.text import indented, key_hints, wrapped
from reward_lab.tui.app.notice import Notice
from reward_lab.tui.app.screens.base import BaseScreen
from reward_lab.tui.app.widgets import reading_menus
from reward_lab.tui.app.widgets.dialogs import Act, TextDialog
from reward_lab.tui.app.widgets.filing import file_prompt
from reward_lab.tui.app.widgets.pane import Pane

FIRST_ROWS, WIDEST_CELL, MOST_COLUMNS = 12, 16, 60
LONGEST_QUESTION = 3  # lines. All of it is in the help.


class MenuEntry(NamedTuple):
    label: str
    act: Act | None = None  # a heading has none
    answer: Answer | None = None


def size_of(scenario: Scenario) -> str:
    try:
        data = scenario.source.read(scenario.experiment)
    except DataQuestion:
        return "Another question follows."
    return (
        f"{counted(len(data.people), 'person', 'people')}, {counted(len(data.rows), 'trial')}, "
        f"{data.rows['missed'].sum():,} missed"
    )


def behaviour_in(scenario: Scenario) -> Summary:
    return of_people(scenario.experiment, scenario.source.read(scenario.experiment))


class ImportScreen(BaseScreen):
    AUTO_FOCUS = "OptionList"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("left", "scroll(-1)", "earlier columns"),
        Binding("right", "scroll(1)", "later columns"),
        Binding("u", "undo", "undo"),
        Binding("s", "save", "save"),
        Binding("question_mark", "help", "help"),
        Binding("escape,b", "back", "back"),
    ]

    def __init__(
        self,
        scenario: Scenario,
        then: Callable[[Scenario, Dataset], object],
        back: Act | None = None,
    ) -> None:
        super().__init__()
        self._then, self._back = then, back
        self._history = [scenario]
        self._progress = progress(scenario)
        self._choices: list[MenuEntry] = []
        self._rows: DataTable[Text] = DataTable(show_cursor=False, header_height=2)
        self._rows.can_focus = False
        self._list = OptionList()
        self._panes = {name: Pane(name) for name in ("top", "question", "outcome", "bottom")}

    @property
    def scenario(self) -> Scenario:
        return self._history[-1]

    def panes(self) -> ComposeResult:
        yield from (self._panes["top"], self._rows, self._panes["question"])
        yield Horizontal(self._list, self._panes["outcome"])
        yield self._panes["bottom"]

    def on_mount(self) -> None:
        self._fill()

    def take(self, result: object) -> None:
        if isinstance(result, Answer):
            self._show([*self._history, with_answer(self.scenario, result)])
        else:
            super().take(result)

    def _show(self, history: list[Scenario]) -> None:
        self._history, self._progress = history, progress(history[-1])
        self._fill()

    def _fill(self) -> None:
        self._choices = self._listed()
        self._list.set_options(
            option_list.Option(Text(harmless(choice.label)), disabled=choice.act is None)
            for choice in self._choices
        )
        self._list.action_first()
        self._rows.clear(columns=True)
        if sheet := self._progress.sheet:
            roles = {place: name for name, place in self._progress.places.items()}
            # In a log with many columns, those that matter would be far off the screen.
            order = sorted(range(len(sheet.headings)), key=lambda place: place not in roles)
            order = order[:MOST_COLUMNS] if len(order) > 8 else sorted(order)
            for place in order:
                heading, role = _cell(sheet.headings[place]), roles.get(place, "")
                label = Text.assemble(heading, "\n", (role and f"= {role}", "not bold italic"))
                self._rows.add_column(
                    label, width=max(_width(self._progress, place), len(role) + 2)
                )
            for row in range(min(FIRST_ROWS, len(sheet.lines))):
                self._rows.add_row(*(_cell(sheet.columns[place].text(row)) for place in order))

    def _listed(self) -> list[MenuEntry]:
        now = self._progress
        first = [
            MenuEntry(
                f"{answer.meaning[0].upper()}{answer.meaning[1:]}",
                partial(_itself, answer),
                answer,
            )
            for answer in now.answers
        ]
        if now.data:
            first = [
                MenuEntry("Save these answers, and open it", self._saving),
                MenuEntry("Open it without saving", partial(self._then, self.scenario, now.data)),
            ]
            first = first if len(self._history) > 1 else [first[1]._replace(label="Open it")]
        taken = reading_menus.settings(self.scenario, now)
        return [
            *first,
            *[MenuEntry("")] * bool(first),
            MenuEntry("Taken to be (Enter changes it)"),
            *(MenuEntry(f"{name:<15}{value}"[:33], act) for name, value, act in taken),
        ]

    def on_option_list_option_highlighted(self) -> None:
        self.redraw()

    def on_option_list_option_selected(self, message: OptionList.OptionSelected) -> None:
        self.attempt(self._choices[message.option_index].act)

    def draw(self) -> None:
        look, width = self.shell.look, self.app.size.width
        sheet = self._progress.sheet
        name = Path(sheet.source if sheet else self.scenario.source.files[0]).name
        self._panes["top"].show(
            self.banner(f"Reading {harmless(name)}", self.scenario.task.title), look
        )
        question = self._question(width - 2)
        most = LONGEST_QUESTION + (self.app.size.height - 24) // 4
        if len(question) > max(most, 2):
            question = [*question[: max(most, 2)], key_hints(("?", "shows all of it", "?"))]
        self._panes["question"].fit([[], *indented(question), []], look)
        pane = self._panes["outcome"]
        size = max(pane.size.width - 2, 20), max(pane.size.height, 8)
        pane.show(indented(self._outcome(size)), look)
        self._panes["bottom"].show([self._key_bar()], look)

    def _question(self, width: int) -> Lines:
        fault, sheet = self._progress.fault, self._progress.sheet
        if fault is None:
            task = self.scenario.task.title
            return wrapped(
                f"These trials can be read as the {task}. Nothing is left open.", width, "good"
            )
        text = fault.problem if isinstance(fault, DataQuestion) else str(fault)
        if sheet:  # the banner names the file
            text = text.removeprefix(sheet.source).lstrip(",: ")
        return wrapped(
            text[:1].upper() + text[1:], width, "accent bold" if self._progress.answers else "bad"
        )

    def _outcome(self, size: tuple[int, int]) -> Lines:
        index = self._list.highlighted
        answer = None if index is None else self._choices[index].answer
        if not answer and not self._progress.data:
            return []
        scenario = with_answer(self.scenario, answer) if answer else self.scenario
        counts = self.shell.jobs.ask("size", size_of, scenario)
        if counts.result is None:
            return wrapped(counts.error or "Reading…", size[0], "bad" if counts.error else "dim")
        lines = wrapped(counts.result, size[0], "bold")
        if scenario.task.name not in BEHAVIOUR_VIEWS:
            return lines
        behaviour = self.shell.jobs.ask("behaviour", behaviour_in, scenario)
        if behaviour.result is None:
            return lines if behaviour.done else [*lines, line(dim("Tallying…"))]
        room = size[0], size[1] - len(lines)
        picture = behaviour_picture(scenario.task, [series.people(behaviour.result)], room)
        return [*lines, *to_lines(picture, room, self.shell.look.pen)]

    def _key_bar(self) -> Line:
        if self.notice:
            return line(f" {harmless(self.notice.text)}")
        return key_hints(
            ("↑↓", "pick", "down"),
            ("Enter", "choose", "enter"),
            ("←→", "columns", "right"),
            *[("u", "undo", "u")] * (len(self._history) > 1),
            ("?", "help", "?"),
            ("b", "back", "b") if self._back else ("q", "quit", "q"),
        )

    def _saving(self) -> object:
        data = self._progress.data
        if data is None:
            return Notice("Answer the question first.", "bad")

        def write(path: Path, overwrite: bool) -> object:
            scenario = replace(self.scenario, origin=str(path))
            saving.save(scenario, path, overwrite)
            self.shell.parting_words = (
                f"Read more files like it with: reward-lab {path} --data FILE"
            )
            return self._then(scenario, data)

        name = self.scenario.source.files[0].absolute().stem or "lab"
        return file_prompt("Save the answers as a scenario", f"{name}.toml", write)

    def action_save(self) -> None:
        self.attempt(self._saving)

    def action_undo(self) -> None:
        if len(self._history) > 1:
            self.attempt(partial(self._show, self._history[:-1]))

    def action_back(self) -> None:
        self.attempt(self._back)

    def action_scroll(self, by: int) -> None:
        self._rows.scroll_relative(x=by * self.app.size.width // 2, animate=False, immediate=True)

    def action_help(self) -> None:
        def text(width: int) -> Lines:
            facts = self._progress.data.notes if self._progress.data else ()
            advice = (
                "Move over an answer to see the people, trials and behaviour that it gives, and "
                "press Enter to take it. u takes it back. s saves the answers as a scenario, which "
                "then reads this lab's other files too."
            )
            paragraphs = [self._question(width), *(wrapped(fact, width) for fact in facts)]
            return [
                *(row for lines in paragraphs for row in lines),
                [],
                *wrapped(advice, width, "dim"),
            ]

        self.open(TextDialog("Reading a file", text))


def _itself(answer: Answer) -> Answer:
    return answer


def _cell(text: str) -> Text:
    cell = Text(harmless(text[: 4 * WIDEST_CELL]), no_wrap=True)
    cell.truncate(WIDEST_CELL, overflow="ellipsis")
    return cell


def _width(now: ImportAttempt, place: int) -> int:
    assert now.sheet
    cells = now.sheet.columns[place]
    texts = [now.sheet.headings[place], *map(cells.text, range(min(FIRST_ROWS, len(cells))))]
    return max(_cell(text).cell_len for text in texts)
