"""The lab's keys in Textual's command palette."""

from collections.abc import Iterator
from functools import partial
from typing import cast

from textual.command import DiscoveryHit, Hit, Hits, Provider
from textual.content import Content

from reward_lab.tui.app.screens.keys import KEYS
from reward_lab.tui.app.shell import Shell


class LabCommands(Provider):
    def _entries(self) -> Iterator[tuple[str, partial[None]]]:
        press = cast(Shell, self.app).press
        for key in KEYS:
            if len(key.actions) == 1 and key.shown != ":":
                yield f"{key.shown:<6} {key.help}", partial(press, *key.actions)

    async def discover(self) -> Hits:
        for words, command in self._entries():
            yield DiscoveryHit(Content(words).markup, command)

    async def search(self, query: str) -> Hits:
        matcher = self.matcher(query)
        for words, command in self._entries():
            if score := matcher.match(words):
                yield Hit(score, matcher.highlight(words), command)
