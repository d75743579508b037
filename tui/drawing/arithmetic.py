"""A trial's arithmetic as lines: each formula, its numbers and its result, in the room there is."""

import itertools
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np

from reward_lab.charts.names import learner_thing
from reward_lab.charts.text import Line, Lines, Span, bold, dim, line
from reward_lab.charts.views.scene import Scene, Worked
from reward_lab.charts.views.stages import MOST_STEPS, Stage
from reward_lab.charts.views.sums import sums_of, taken
from reward_lab.charts.views.view import TaskView
from reward_lab.engine.equations.spell import Sum
from reward_lab.tui.drawing.text import fitted, justified, key_hints, length, wrapped

LONGEST_NAME = 12  # of a stage or a learner


@dataclass(frozen=True)
class Arithmetic:
    view: TaskView
    scene: Scene
    width: int
    marked: Collection[str] = ()  # lines that set these names, or "choose", stand out

    def one_stage(self, stages: Sequence[Stage], current: int, rows: int = MOST_STEPS) -> Lines:
        """Always as many rows, so that the chart above keeps still."""
        lines = [row for own in self._squeezed(stages[current].lines, rows) for row in own]
        return [self._bar(stages, current), *lines, *[line()] * (rows - len(lines))]

    def few(self, stages: Sequence[Stage], current: int | None, rows: int = MOST_STEPS) -> Lines:
        """Every line of a short rule, pointing at those of the `current` stage."""
        places = [place for place, stage in enumerate(stages) for _ in stage.lines]
        inner = self if current is None else replace(self, width=self.width - 2)
        drawn = inner._squeezed([worked for stage in stages for worked in stage.lines], rows)
        lines = [
            [Span("▸ " if place == current else "  ", "accent bold")] * (current is not None) + row
            for place, own in zip(places, drawn, strict=True)
            for row in own
        ]
        return [self.headline(), *lines, *[line()] * (rows - len(lines))]

    def whole(self, stages: Sequence[Stage], current: int | None = None, rows: int = 0) -> Lines:
        """Every stage beside its name, in as many rows as it takes unless `rows` says."""
        is_named = len(stages) > 1 and not stages[0].learner
        names = [
            f"{' ▸'[place == current]}{stage.name[:LONGEST_NAME] * is_named} "
            for place, stage in enumerate(stages)
        ]
        margin = max(map(len, names), default=0)
        inner = replace(self, width=self.width - margin)
        drawn = iter(inner._squeezed([worked for stage in stages for worked in stage.lines], rows))
        lines = [self.headline()]
        for name, stage in zip(names, stages, strict=True):
            own = [row for _ in stage.lines for row in next(drawn)]
            leads = itertools.chain(
                [Span(name.ljust(margin), "accent bold")], itertools.repeat(Span(" " * margin))
            )
            lines += [[lead, *row] for lead, row in zip(leads, own, strict=False)]
        return lines

    def headline(self) -> Line:
        trial = bold(f"Trial {self.scene.row['trial']}: ")
        if self.scene.row["missed"]:
            return line(trial, "missed. ", dim("Nothing is learned, and it is not scored."))
        return [trial, *self.view.event(self.scene)]

    def _bar(self, stages: Sequence[Stage], current: int) -> Line:
        """The stages' names and, as room allows, what happened and what a row of values is by."""
        names = [
            Span(
                f" {stage.name[:LONGEST_NAME]} ",
                "accent bold chosen" if place == current else "dim",
            )
            for place, stage in enumerate(stages)
        ]
        keys = key_hints((".", "next", "."), ("a", "all", "a"))
        has_rows = any(np.ndim(w.step.values) == 1 for w in stages[current].lines)
        options = self.view.options(self.scene, 0) if has_rows else ()
        order = [dim(f"  [{', '.join(thing.name for thing in options)}]")] * bool(options)
        headed = [*self.headline(), Span("  "), *names]
        for left in headed + order, names + order if order else headed, names:
            if length(left + keys) <= self.width:
                return justified(left, keys, self.width)
        return justified([dim(f"{current + 1} of {len(names)} "), names[current]], keys, self.width)

    def _squeezed(self, lines: Sequence[Worked], rows: int) -> list[Lines]:
        """Where rows are too few, the earliest lines keep their numbers and lose their formula."""
        drawn = [self._rows(worked) for worked in lines]
        for most, place in itertools.product((3, 2, 1), range(len(lines))):
            if rows and sum(map(len, drawn)) > rows and len(drawn[place]) > most:
                drawn[place] = self._rows(lines[place], most)
        return drawn

    def _rows(self, worked: Worked, most: int = 0) -> Lines:
        """The fullest form that fits in `most` rows, or with 0 in any number."""
        step, tag = worked.step, self._tag(worked)
        style = "warn bold" if (step.name or step.kind) in self.marked else "dim"
        formula, indent = [*tag, Span(step.formula, style)], Span(" " * (length(tag) + 2))
        forms = sums_of(self.view, self.scene, worked)
        for form in forms:
            if len(form) == 1 and (row := self._joined(worked, formula, form[0])):
                return [row]
            head, lead = ([], tag) if most == 1 else ([formula], [indent])
            rows = [*head, *([*lead, *self._sum(worked, one)] for one in form)]
            if len(rows) <= (most or len(rows)) and all(length(row) <= self.width for row in rows):
                return rows
        one = forms[-1][0]
        text = "".join(span.text for span in self._sum(worked, one))
        rows = wrapped(step.formula, self.width, style, *tag) + wrapped(
            text, self.width, lead=indent
        )
        if len(rows) <= (most or len(rows)):
            return rows
        head, lead = ([], tag) if most == 1 else ([fitted(formula, self.width)], [indent])
        cut = one if length([*lead, Span(text)]) <= self.width else one._replace(filled="…")
        return [*head, [*lead, *self._sum(worked, cut)]]

    def _joined(self, worked: Worked, formula: Line, one: Sum) -> Line:
        """Formula and numbers on one row, with as much of the why as fits; or nothing."""
        step, numbers = worked.step, self._sum(worked, one)
        if step.kind == "if":
            row = [*formula, dim(": "), *numbers]
        elif step.formula.startswith(f"{one.target} = ") and not step.because:
            row = [*formula, Span(" = "), *numbers[1:]]
        else:
            row = [*formula, dim(", so "), *numbers]
        why = [dim(f" ({step.because})")] * bool(step.because)
        fuller = [*row, *why, *[dim(f"  {step.comment}")] * bool(step.comment)], row + why, row
        return next((spans for spans in fuller if length(spans) <= self.width), [])

    def _tag(self, worked: Worked) -> Line:
        """Whose line it is, where there are several learners."""
        experiment, visible = self.scene.run.experiment, self.scene.visible
        if len(visible) < 2:
            return []
        room = max(len(learner_thing(experiment, trace.learner.name).name) for trace in visible)
        name, style = learner_thing(experiment, worked.trace.learner.name)
        return [Span(name[:LONGEST_NAME].ljust(min(room, LONGEST_NAME) + 1), f"{style} bold")]

    def _sum(self, worked: Worked, one: Sum) -> Line:
        """The first span is the target."""
        spans, is_test = [Span(f"{one.target} = " * bool(one.target))], worked.step.kind == "if"
        if not is_test and re.search(r" [=!<>]=? [^(]*$", one.filled):  # a == b = c would misread
            one = one._replace(filled=f"({one.filled})")
        if one.filled and _plain(one.filled) != _plain(one.result):
            spans.append(Span(f"{one.filled} is " if is_test else f"{one.filled} = "))
        spans.append(Span(one.result, "warn bold" if one.result == "?" else "bold"))
        if worked.step.kind == "choose" and one.result != "?":
            thing = self.view.options(self.scene, worked.move)[taken(self.scene, worked)]
            spans += [dim(" → "), Span(thing.name, f"{thing.style} bold")]
        return spans


def _plain(text: str) -> str:
    """0.5 and 0.500 are not worth an equals sign between them."""
    is_decimal = "." in text and text.replace(".", "").lstrip("−").isdigit()
    return text.rstrip("0").rstrip(".") if is_decimal else text
