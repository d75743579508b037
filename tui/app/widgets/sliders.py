"""The sliders: a row for each parameter, under its learner's name, with a track to drag."""

from dataclasses import dataclass
from typing import NamedTuple

from textual import events
from textual.message import Message

from reward_lab.charts.names import Label, learner_label
from reward_lab.charts.text import Line, Lines, Span, brief, line, number
from reward_lab.engine.core.parameters import Parameter
from reward_lab.tui.app.drawing.grid import cell_of
from reward_lab.tui.app.drawing.text import fitted, length
from reward_lab.tui.app.state.state import State
from reward_lab.tui.app.widgets.pane import Pane

VALUE_WIDTH = 5  # a value with one more sign takes the blank before it
LEAST_TRACK_ROOM = 7  # the track and the spaces around it, however long the labels are
NEW_MARK = " new"
SLIDER = "slider "  # the key of a slider's spans is this, followed by its parameter's name


def slider_rows(state: State, width: int, alone: bool = False) -> Lines:
    """Return the sliders' lines or, if it is to be `alone`, the one line of the focused slider."""
    shown = [state.slider] if alone else state.sliders
    label_width = min(_label_width(state, shown), width - VALUE_WIDTH - LEAST_TRACK_ROOM)
    lines: Lines = []
    last_learner = None
    first_of_task = next((one for one in shown if one in state.task.sliders.values()), None)
    for parameter in shown:
        learner = _learner_heading(state, parameter.prefix)
        is_hidden = parameter not in state.focusable
        if parameter.prefix != last_learner:
            last_learner = parameter.prefix
            if is_hidden:
                lines.append(_hidden_learner_row(learner.name))
            elif learner.name and not alone:
                lines.append([Span(f" {learner.name}", f"{learner.style} bold")])
        if parameter is first_of_task and not alone:
            lines.append([Span(" The task", "bold")])
        if not is_hidden:
            lines.append(_slider_row(state, parameter, learner.style, label_width, width))
    return lines


def least_width(state: State) -> int:
    """Return the fewest columns in which no slider's name is cut short."""
    return _label_width(state, state.sliders) + LEAST_TRACK_ROOM + VALUE_WIDTH


def _label_width(state: State, shown: list[Parameter]) -> int:
    return 1 + max(len(_label(state, parameter) + _new_mark(parameter)) for parameter in shown)


def _label(state: State, parameter: Parameter) -> str:
    pointer = "▸" if parameter == state.slider else " "
    return pointer + (parameter.proper_name if state.projector else parameter.slider_name)


def _new_mark(parameter: Parameter) -> str:
    return NEW_MARK if parameter.new else ""


def _learner_heading(state: State, name: str) -> Label:
    """Return a learner's title and colour. A learner on its own needs no title."""
    titles = {learner.name: learner.title for learner in state.experiment.learners}
    if name not in titles:
        return Label("", "accent")
    if state.task.choice_stages:
        # In these tasks, colours stand for arms or ships, and not for learners.
        return Label(titles[name], "accent")
    return Label(titles[name], learner_label(state.experiment, name).style)


def _hidden_learner_row(title: str) -> Line:
    return [
        Span(f" {title} ", "dim", key="H"),
        Span("H", "accent bold", key="H"),
        Span(" adds", "dim", key="H"),
    ]


def _slider_row(
    state: State, parameter: Parameter, style: str, label_width: int, width: int
) -> Line:
    """Return six spans: the label, its mark, the two sides of the track, a gap and the value."""
    value, is_focused = state.values[parameter.name], parameter == state.slider
    mark, value_text = _new_mark(parameter), _value_text(parameter, value)
    label = fitted(line(_label(state, parameter)), label_width - 1 - len(mark))
    track_width = max(width - label_width - VALUE_WIDTH - 2, 2)
    knob = cell_of(value, state.slider_ends(parameter), track_width)
    key = SLIDER + parameter.name
    return [
        Span("".join(span.text for span in label), "bold" if is_focused else "", key),
        Span(f"{mark} ", "warn bold", key),
        Span("━" * knob + "●", style, key),
        Span("─" * (track_width - knob - 1), "dim", key),
        Span(" " * (VALUE_WIDTH + 1 - len(value_text)), "", key),
        Span(value_text, "bold chosen" if is_focused else "", key),
    ]


def _track_columns(row: Line) -> range:
    label, mark, before_knob, after_knob, _gap, _value = row
    start = length([label, mark])
    return range(start, start + length([before_knob, after_knob]))


def _value_text(parameter: Parameter, value: float) -> str:
    if parameter.integer or (parameter.step >= 1 and not parameter.fitted and value % 1 == 0):
        text = number(value, places=0)
    else:
        text = number(value, places=2 if value == round(value, 2) else 3)
    return text if len(text) <= VALUE_WIDTH + 1 else brief(value)


class _Drag(NamedTuple):
    """The slider that the mouse has hold of."""

    name: str
    track: range  # its columns

    def share_at(self, x: int) -> float:
        return min(max((x - self.track.start) / (len(self.track) - 1), 0), 1)


class Sliders(Pane):
    """A pane of `slider_rows`, in which the mouse picks a slider and drags it."""

    @dataclass
    class Moved(Message):
        """The user picked or dragged a slider."""

        name: str
        share: float | None  # how far along the track it is, or None if it was only picked

    _drag: _Drag | None = None

    def on_click(self, event: events.Click) -> None:
        if self.key_at(*event.get_content_offset_capture(self)).startswith(SLIDER):
            event.prevent_default()  # the press of the button has dealt with it

    def on_mouse_down(self, event: events.MouseDown) -> None:
        x, y = event.get_content_offset_capture(self)
        key = self.key_at(x, y)
        if not key.startswith(SLIDER):
            return
        name, track = key.removeprefix(SLIDER), _track_columns(self._lines[y])
        if x not in track:
            self.post_message(self.Moved(name, share=None))
            return
        self._drag = _Drag(name, track)
        self.post_message(self.Moved(name, self._drag.share_at(x)))
        self.capture_mouse()

    def on_mouse_move(self, event: events.MouseMove) -> None:
        if self._drag:
            x, _ = event.get_content_offset_capture(self)
            self.post_message(self.Moved(self._drag.name, self._drag.share_at(x)))

    def on_mouse_up(self) -> None:
        self._drag = None
        self.release_mouse()
