"""A table of names and meanings, from which one can be chosen."""

from collections.abc import Callable, Sequence
from functools import partial

from rich.text import Text
from textual.app import ComposeResult
from textual.widgets import DataTable

from reward_lab.engine.core.export import harmless
from reward_lab.tui.app.widgets.dialogs import INNER_WIDTH, Dialog


class Glossary(Dialog):
    HINTS = (("↑↓", "pick", "down"), ("Enter", "type it", "enter"), ("q", "back", "q"))

    def __init__(
        self, heading: str, entries: Sequence[tuple[str, str]], choose: Callable[[str], object]
    ) -> None:
        super().__init__(heading)
        self._entries, self._choose = entries, choose

    def content(self) -> ComposeResult:
        table = DataTable[Text](cursor_type="row")
        names = min(max(len(name) for name, _ in self._entries), INNER_WIDTH // 3)
        table.add_column("name", width=names)
        table.add_column("meaning", width=INNER_WIDTH - names - 4)
        for name, meaning in self._entries:
            table.add_row(Text(harmless(name), "bold"), Text(harmless(meaning)), height=None)
        yield table

    def on_data_table_row_selected(self, message: DataTable.RowSelected) -> None:
        self.finish(partial(self._choose, self._entries[message.cursor_row][0]))
