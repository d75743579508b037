"""One row per parameter, under its learner's name. A track can be clicked or dragged."""

from dataclasses import dataclass

from textual import events
from textual.message import Message

from reward_lab.charts.names import learner_label
from reward_lab.charts.text import Line, Lines, Span, brief, line, number
from reward_lab.engine.core.parameters import Parameter
from reward_lab.tui.app.drawing.grid import cell_of
from reward_lab.tui.app.drawing.text import fitted, length
from reward_lab.tui.app.state.state import State
from reward_lab.tui.app.widgets.pane import Pane

VALUE_WIDTH = 6
NEW = " new"
SLIDER = "slider "  # and its name, as the key of its spans


def slider_rows(state: State, width: int) -> Lines:
    """The projector view has the focused one alone."""
    shown = [state.slider] if state.projector else state.sliders
    labels = {p.name: (p.long if state.projector else p.short) + NEW * p.new for p in shown}
    label_width = min(3 + max(map(len, labels.values())), width - VALUE_WIDTH - 6)
    lines: Lines = []
    for before, parameter in zip([None, *shown], shown, strict=False):
        title, style = _learner(state, parameter.prefix)
        is_first = before is None or before.prefix != parameter.prefix
        if parameter not in state.focusable:
            hidden = line(Span(f" {title} ", "dim", "H"), Span("H", "accent bold", "H"))
            lines += [[*hidden, Span(" shows", "dim", "H")]] * is_first
            continue
        if title and is_first and not state.projector:
            lines.append(line(Span(f" {title}", f"{style} bold")))
        label = f"{' ▸' if parameter == state.slider else '  '}{labels[parameter.name]}"
        lines.append(_row(state, parameter, label, style, (label_width, width)))
    return lines


def _learner(state: State, name: str) -> tuple[str, str]:
    """Its title and colour. A learner on its own needs no title."""
    learners = {learner.name: learner for learner in state.experiment.learners}
    if name not in learners:
        return "", "accent"
    return learners[name].title, "accent" if state.task.moves else learner_label(
        state.experiment, name
    ).style


def _row(
    state: State, parameter: Parameter, label: str, style: str, widths: tuple[int, int]
) -> Line:
    value, focused = state.values[parameter.name], parameter == state.slider
    track, key = max(widths[1] - widths[0] - VALUE_WIDTH - 2, 2), SLIDER + parameter.name
    knob = cell_of(value, state.reach(parameter), track)
    text = number(value, 0 if parameter.integer else 2 if value == round(value, 2) else 3)
    text = text if len(text) <= VALUE_WIDTH else brief(value)
    mark = NEW * parameter.new
    name = fitted(line(label.removesuffix(mark)), widths[0] - 1 - len(mark))
    return [
        Span("".join(span.text for span in name), "bold" * focused, key),
        Span(f"{mark} ", "warn bold", key),
        Span("━" * knob + "●", style, key),
        Span("─" * (track - knob - 1), "dim", key),
        Span(" " * (VALUE_WIDTH + 1 - len(text)), "", key),
        Span(text, "bold chosen" * focused, key),
    ]


class Sliders(Pane):
    @dataclass
    class Moved(Message):
        name: str
        share: float | None  # how far along the track; None if only picked

    _dragging: tuple[str, range] | None = None

    def on_click(self, event: events.Click) -> None:
        if self.key_at(event.x, event.y).startswith(SLIDER):
            event.prevent_default()  # the press has dealt with it

    def on_mouse_down(self, event: events.MouseDown) -> None:
        key = self.key_at(event.x, event.y)
        if not key.startswith(SLIDER):
            return
        name, row = key.removeprefix(SLIDER), self._lines[event.y]
        track = range(length(row[:2]), length(row[:4]))
        self.post_message(self.Moved(name, _share(event.x, track) if event.x in track else None))
        if event.x in track:
            self._dragging = name, track
            self.capture_mouse()

    def on_mouse_move(self, event: events.MouseMove) -> None:
        if self._dragging:
            self.post_message(self.Moved(self._dragging[0], _share(event.x, self._dragging[1])))

    def on_mouse_up(self) -> None:
        self._dragging = None
        self.release_mouse()


def _share(x: int, track: range) -> float:
    return min(max((x - track.start) / (len(track) - 1), 0), 1)
