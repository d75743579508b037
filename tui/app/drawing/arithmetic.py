"""A trial's arithmetic as lines: each formula, its numbers and its result, in the room there is."""

import itertools
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from reward_lab.charts.names import learner_thing
from reward_lab.charts.text import Line, Lines, Span, bold, brief, dim, line
from reward_lab.charts.views.scene import Scene, Worked
from reward_lab.charts.views.stages import MOST_STEPS, Stage
from reward_lab.charts.views.sums import sums_of, taken
from reward_lab.charts.views.view import TaskView
from reward_lab.engine.core.dataset import input_field
from reward_lab.engine.equations.spell import Sum
from reward_lab.tui.app.drawing.text import fitted, justified, key_hints, length, wrapped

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
        lines, first = list[Line](), 0
        for place, (name, stage) in enumerate(zip(names, stages, strict=True)):
            first = len(lines) if place == current else first
            for number, row in enumerate(row for _ in stage.lines for row in next(drawn)):
                lines.append([Span(("" if number else name).ljust(margin), "accent bold"), *row])
        if rows and len(lines) > rows:  # a long rule moves up as the user steps through it
            first = min(first, len(lines) - rows + 1)
            rest = f"{len(lines) - rows + 1} more rows: . and , move through them"
            lines = [*lines[first : first + rows - 1], line(dim(rest))]
        return [self.headline(), *lines]

    def headline(self) -> Line:
        trial = bold(f"Trial {self.scene.row['trial']}: ")
        if self.scene.row["missed"]:
            return line(trial, "missed. ", dim("Nothing is learned, and it is not scored."))
        inputs = self.scene.trace.learner.inputs
        given = [dim(f", {name} {brief(self.scene.row[input_field(name)])}") for name in inputs]
        return [trial, *self.view.event(self.scene), *given]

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
        drawn = [self._fullest(worked) or self._cut(worked) for worked in lines]
        for may_cut, most, place in itertools.product((False, True), (3, 2, 1), range(len(lines))):
            if rows and sum(map(len, drawn)) > rows and len(drawn[place]) > most:
                otherwise = self._cut(lines[place]) if may_cut else drawn[place]
                drawn[place] = self._fullest(lines[place], most) or otherwise
        return drawn

    def _fullest(self, worked: Worked, most: int = 0) -> Lines:
        """The first form that is narrow enough and, if given, has at most so many rows."""
        short = (rows for rows in self._forms(worked) if len(rows) <= (most or len(rows)))
        return next((rows for rows in short if max(map(length, rows)) <= self.width), [])

    def _cut(self, worked: Worked) -> Lines:
        """Only the result."""
        cut = sums_of(self.view, self.scene, worked)[-1][0]._replace(filled="…")
        return [fitted([*self._tag(worked), *self._sum(worked, cut)], self.width)]

    def _forms(self, worked: Worked) -> Iterator[Lines]:
        """With the formula and then without it. Numbers are closed up before they are cut."""
        step, tag = worked.step, self._tag(worked)
        style = "warn bold" if (step.name or step.kind) in self.marked else "dim"
        formula, indent = [*tag, Span(step.formula, style)], Span(" " * (length(tag) + 2))
        forms = sums_of(self.view, self.scene, worked)
        if len(forms[0]) == 1 and (row := self._joined(worked, formula, forms[0][0])):
            yield [row]
        head = (
            [formula]
            if length(formula) <= self.width
            else wrapped(step.formula, self.width, style, *tag)
        )
        for above, lead in (head, [indent]), ([], tag):
            for form in forms:
                for sums in form, [one._replace(filled=_closed_up(one.filled)) for one in form]:
                    yield [*above, *([*lead, *self._sum(worked, one)] for one in sums)]
            target, *filled, result = self._sum(worked, forms[-1][0], with_choice=False)
            left = wrapped(
                "".join(s.text for s in (target, *filled)).removesuffix(" = "),
                self.width,
                "",
                *lead,
            )
            yield [*above, *left, [indent, Span("= "), result, *self._choice(worked)]]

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

    def _sum(self, worked: Worked, one: Sum, with_choice: bool = True) -> Line:
        """The first span is the target."""
        spans, is_test = [Span(f"{one.target} = " * bool(one.target))], worked.step.kind == "if"
        if not is_test and re.search(r" [=!<>]=? [^(]*$", one.filled):  # a == b = c would misread
            one = one._replace(filled=f"({one.filled})")
        if one.filled and _plain(one.filled) != _plain(one.result):
            spans.append(Span(f"{one.filled} is " if is_test else f"{one.filled} = "))
        spans.append(Span(one.result, "warn bold" if one.result == "?" else "bold"))
        return spans + self._choice(worked) * with_choice

    def _choice(self, worked: Worked) -> Line:
        if worked.step.kind != "choose" or worked.step.result == "?":
            return []
        thing = self.view.options(self.scene, worked.move)[taken(self.scene, worked)]
        return [dim(" → "), Span(thing.name, f"{thing.style} bold")]


def _closed_up(numbers: str) -> str:
    return numbers.replace(" × ", "×").replace(" / ", "/").replace(", ", ",")


def _plain(text: str) -> str:
    """0.5 and 0.500 are not worth an equals sign between them."""
    is_decimal = "." in text and text.replace(".", "").lstrip("−").isdigit()
    return text.rstrip("0").rstrip(".") if is_decimal else text
