"""One row per parameter, under its learner's name. A track can be clicked or dragged."""

from dataclasses import dataclass

from textual import events
from textual.message import Message

from reward_lab.engine.parameters import Parameter
from reward_lab.tui.bench import Bench
from reward_lab.tui.drawing.grid import cell_of
from reward_lab.tui.drawing.text import Line, Lines, Span, brief, dim, line, number
from reward_lab.tui.widgets.pane import Pane

VALUE_WIDTH = 6


class Sliders(Pane):
    @dataclass
    class Moved(Message):
        name: str
        share: float | None  # how far along the track; None if only picked

    def __init__(self, id: str) -> None:
        super().__init__(id)
        self._track = range(0)
        self._dragging = ""

    def rows(self, bench: Bench, width: int, only_focused: bool) -> Lines:
        shown = [bench.slider] if only_focused else bench.sliders
        labels = {p.name: p.long if only_focused else p.short for p in shown}
        start = 3 + max(map(len, labels.values()))
        self._track = range(start, max(width - VALUE_WIDTH - 2, start + 2))
        lines: Lines = []
        for before, parameter in zip([None, *shown], shown, strict=False):
            learner = bench.view.learners.get(parameter.group)
            is_hidden = parameter.group in bench.scenario.view.hidden
            style = "dim" if is_hidden else learner.style if learner else "accent"
            if learner and not only_focused and (before is None or before.group != parameter.group):
                lines.append(
                    line(Span(f" {learner.title}", f"{style} bold"), dim(" (hidden)" * is_hidden))
                )
            lines.append(self._row(bench, parameter, labels[parameter.name], style))
        return lines

    def _row(self, bench: Bench, parameter: Parameter, label: str, style: str) -> Line:
        value, focused, key = (
            bench.values[parameter.name],
            parameter is bench.slider,
            parameter.name,
        )
        knob = cell_of(value, bench.reach(parameter), len(self._track))
        text = number(value, 0 if parameter.integer else 2 if value == round(value, 2) else 3)
        text = text if len(text) <= VALUE_WIDTH else brief(value)
        return [
            Span(
                f"{' ▸' if focused else '  '}{label}".ljust(self._track.start),
                "bold" * focused,
                key,
            ),
            Span("━" * knob + "●", style, key),
            Span("─" * (len(self._track) - knob - 1), "dim", key),
            Span(" " * (VALUE_WIDTH + 1 - len(text)), "", key),
            Span(text, "bold chosen" * focused, key),
        ]

    def on_click(self, event: events.Click) -> None:
        event.prevent_default()  # the press has dealt with it

    def on_mouse_down(self, event: events.MouseDown) -> None:
        if name := self.key_at(event.x, event.y):
            self.post_message(
                self.Moved(name, self._share(event.x) if event.x in self._track else None)
            )
            if event.x in self._track:
                self._dragging = name
                self.capture_mouse()

    def on_mouse_move(self, event: events.MouseMove) -> None:
        if self._dragging:
            self.post_message(self.Moved(self._dragging, self._share(event.x)))

    def on_mouse_up(self) -> None:
        self._dragging = ""
        self.release_mouse()

    def _share(self, x: int) -> float:
        return min(max((x - self._track.start) / (len(self._track) - 1), 0), 1)
