"""The pieces of a map: paths, and numbers that light up with the stage that works on them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from reward_lab.charts.names import Thing
from reward_lab.charts.text import Line, Span, dim, line, number
from reward_lab.charts.views.scene import Scene
from reward_lab.charts.views.tables import shape_of

_LIT = " bold chosen"


def short(value: float) -> str:
    """In four cells, or five if negative."""
    size = abs(value)
    return (
        number(value, 2 if size < 9.995 else 1 if size < 99.95 else 0)
        if size < 1e4
        else f"{value:.0e}"
    )


def path(heavy: str, light: str, taken: bool) -> Span:
    """Heavy where the trial went."""
    return Span(heavy, "accent bold") if taken else dim(light)


def width_of(spans: Line) -> int:
    return sum(len(span.text) for span in spans)


def padded(spans: Line, width: int, align: str = "<") -> Line:
    spare = max(width - width_of(spans), 0)
    left = {"<": 0, "^": spare // 2, ">": spare}[align]
    return [Span(" " * left), *spans, Span(" " * (spare - left))]


def named(thing: Thing, taken: bool) -> Span:
    return Span(thing.name, thing.style + " bold" * taken)


class Numbers(NamedTuple):
    """The learner's numbers on the trial at the cursor. Each span's key is its exported column."""

    scene: Scene

    def _sets(self, name: str) -> bool:
        return any(w.step.name == name for w in self.scene.lit)

    def _reads(self, *names: str) -> bool:
        return any(name in w.step.reads for w in self.scene.lit for name in names)

    def remembered(self, name: str, cell: tuple[int, ...], on_offer: bool, taken: bool) -> Line:
        """As it stood, and what it became if it changed."""
        if not name:
            return []
        trace = self.scene.trace
        before, after = short(self.scene.before(name)[cell]), short(self.scene.after(name)[cell])
        key = f"{name}_{np.ravel_multi_index(cell, shape_of(trace, name))}"
        is_used = taken if self._reads("action", "action2", "reward") else on_offer
        is_lit = is_used and self._reads(name) and not self._sets(name)
        spans = line(Span(before, _LIT if is_lit else "" if on_offer else "dim", f"old {key}"))
        if taken or before != after:
            spans += [
                Span("→", "dim", f"label {key}"),
                Span(after, _LIT if self._sets(name) else "bold", key),
            ]
        return spans

    def assigned(self, name: str, cell: int) -> Line:
        """A value for each option, if the learner has one by this name."""
        trace = self.scene.trace
        if name not in trace.assigned or name in trace.remembered or shape_of(trace, name) != (2,):
            return []
        value = self.scene.after(name)[cell]
        return (
            []
            if np.isnan(value)
            else [Span(short(value), _LIT * self._sets(name), f"{name}_{cell}")]
        )

    def chance(self, option: int, move: int = 0) -> Line:
        value = self.scene.policy(move)[option]
        is_lit = any(w.step.kind == "choose" and w.move == move for w in self.scene.lit)
        key = f"{'second_' * move}policy_{option}"
        return [] if np.isnan(value) else line(" ", Span(f"{value:.0%}", _LIT * is_lit, key))

    def paid(self) -> Line:
        if self.scene.row["missed"]:
            return [dim("missed")]
        text = short(self.scene.row["reward"]).removesuffix(".00")
        return [
            Span("paid ", "dim", "label reward"),
            Span(text, _LIT if self._reads("reward") else "bold", "reward"),
        ]

    def label(self, name: str) -> str:
        """For the table of the ships' own values."""
        return "model-free" if "Q_mf" in self.scene.trace.assigned else name[:10]


def labelled(label: str, value: Sequence[Span]) -> Line:
    """The label goes with its number, when a lesson leaves that out."""
    return [Span(f"{label} ", "dim", f"label {value[0].key}"), *value] if value else []
