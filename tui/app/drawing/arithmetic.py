"""A trial's arithmetic is written out here: each formula, its numbers and its result.

Each line of the equations has several forms, from the fullest to the shortest. The fullest that
fits the room is used.
"""

import itertools
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from reward_lab.charts.text import Line, Lines, Span, bold, brief, dim, line, shortened
from reward_lab.charts.views.scene import ArithmeticLine, Scene, TaskView
from reward_lab.charts.views.stages import (
    MOST_STAGE_LINES,
    Stage,
    option_taken,
    shows_changes,
    ways_to_write,
)
from reward_lab.engine.core.dataset import input_field
from reward_lab.engine.core.parameters import Parameter
from reward_lab.engine.equations.arithmetic import Sum, in_greek
from reward_lab.tui.app.drawing.text import fitted, justified, key_hints, length, wrapped

LONGEST_NAME = 16  # of a stage or a learner
HIDDEN_RESULT = "?"  # a lesson puts this in place of a result that it is asking for
NO_CHANGE = "no cell changes"
_NAME = re.compile(r"([\w₊₋]+)")
_ENDS_IN_COMPARISON = re.compile(r" [=!<>]=? [^(]*$")


@dataclass(frozen=True)
class Arithmetic:
    """A writer of the cursor's trial in so many columns. It has three layouts, and a headline."""

    view: TaskView
    scene: Scene
    width: int
    marked: Collection[str] = ()  # lines that set these names, or "choose", stand out
    slider: Parameter | None = None  # its symbol is lit in the formulas

    def one_stage(
        self, stages: Sequence[Stage], current: int, rows: int = MOST_STAGE_LINES
    ) -> Lines:
        """Write one stage under a bar of all their names, padded so that the chart keeps still."""
        [body] = self._rows_by_stage([stages[current]], rows)
        return [self._stage_bar(stages, current), *_padded_to(body, rows)]

    def few(
        self, stages: Sequence[Stage], current: int | None, rows: int = MOST_STAGE_LINES
    ) -> Lines:
        """Write every line of a short rule, and point at those of the `current` stage, if any."""
        pointer = "" if current is None else "▸ "
        narrower = replace(self, width=self.width - len(pointer))
        body = []
        for index, stage_rows in enumerate(narrower._rows_by_stage(stages, rows)):
            lead = Span(pointer if index == current else " " * len(pointer), "accent bold")
            body += [[lead, *row] if pointer else row for row in stage_rows]
        return [self.headline(), *_padded_to(body, rows)]

    def whole(self, stages: Sequence[Stage], current: int | None = None, rows: int = 0) -> Lines:
        """Write every stage beside its name, in as many rows as it takes, or at most `rows`."""
        has_names = len(stages) > 1 and not stages[0].learner  # learners' lines name themselves
        names = []
        for index, stage in enumerate(stages):
            pointer = "▸" if index == current else " "
            name = shortened(stage.name, LONGEST_NAME) if has_names else ""
            names.append(f"{pointer}{name} ")
        margin = max(map(len, names), default=0)
        narrower = replace(self, width=self.width - margin)

        body: Lines = []
        current_row = 0
        for index, stage_rows in enumerate(narrower._rows_by_stage(stages, rows)):
            if index == current:
                current_row = len(body)
            for number, row in enumerate(stage_rows):
                lead = names[index] if number == 0 else ""
                body.append([Span(lead.ljust(margin), "accent bold"), *row])
        if rows and len(body) > rows:  # a long rule moves up as the user steps through it
            shown = rows - 1
            first = min(current_row, len(body) - shown)
            rest = dim(f"{len(body) - shown} more rows: . and , move through them")
            body = [*body[first : first + shown], [rest]]
        return [self.headline(), *body]

    def headline(self) -> Line:
        """Say what happened on the trial, and give any columns of data that the learner reads."""
        row = self.scene.row
        trial = bold(f"Trial {row['trial']}: ")
        if row["missed"]:
            return line(trial, "missed. ", dim("Nothing is learned, and it is not scored."))
        inputs = [
            dim(f", {name} {brief(row[input_field(name)])}")
            for name in self.scene.trace.learner.inputs
        ]
        return [trial, *self.view.event(self.scene), *inputs]

    def _stage_bar(self, stages: Sequence[Stage], current: int) -> Line:
        """Write the stages' names and, as room allows, the headline and the order of options."""
        names = []
        for index, stage in enumerate(stages):
            if index == current:
                names.append(
                    Span(f" {shortened(stage.name, 2 * LONGEST_NAME)} ", "accent bold chosen")
                )
            else:
                names.append(dim(f" {shortened(stage.name, LONGEST_NAME)} "))
        with_headline = [*self.headline(), Span("  "), *names]
        order = self._order_of_options(stages[current])
        if order:
            fullest_first = [with_headline + order, names + order, names]
        else:
            fullest_first = [with_headline, names]
        keys = key_hints((".", "next", "."), ("a", "all", "a"))
        for left in fullest_first:
            if length(left + keys) <= self.width:
                return justified(left, keys, self.width)
        return justified([dim(f"{current + 1} of {len(names)} "), names[current]], keys, self.width)

    def _order_of_options(self, stage: Stage) -> Line:
        """Say what a row of values stands for, such as [A, B], if the stage has such a row."""
        own_lines = [worked for worked in stage.lines if not worked.is_of_task]
        has_row = any(np.ndim(worked.step.values) == 1 for worked in own_lines)
        options = self.view.options(self.scene, 0) if has_row else ()
        if not options:
            return []
        return [dim(f"  [{', '.join(option.name for option in options)}]")]

    def _rows_by_stage(self, stages: Sequence[Stage], rows: int) -> list[Lines]:
        blocks = iter(self._blocks([worked for stage in stages for worked in stage.lines], rows))
        return [
            [row for block in itertools.islice(blocks, len(stage.lines)) for row in block]
            or wrapped(stage.note, self.width)
            for stage in stages
        ]

    def _blocks(self, lines: Sequence[ArithmeticLine], rows: int) -> list[Lines]:
        """Return the rows of each line, shortened until they are `rows` in all. 0 sets no limit.

        The earliest lines are shortened first. They lose their formulas before any loses its
        numbers.
        """
        blocks = [self._fullest(worked) or self._result_only(worked) for worked in lines]
        if not rows:
            return blocks
        for may_drop_numbers, most_rows in itertools.product((False, True), (3, 2, 1)):
            for index, worked in enumerate(lines):
                if sum(map(len, blocks)) <= rows:
                    return blocks
                if len(blocks[index]) <= most_rows:
                    continue
                if shorter := self._fullest(worked, most_rows):
                    blocks[index] = shorter
                elif may_drop_numbers:
                    blocks[index] = self._result_only(worked)
        return blocks

    def _fullest(self, worked: ArithmeticLine, most_rows: int | None = None) -> Lines:
        """Return the first form that is narrow enough and short enough, or no rows if none is."""
        for form in self._forms(worked):
            is_short = most_rows is None or len(form) <= most_rows
            if is_short and max(map(length, form)) <= self.width:
                return form
        return []

    def _result_only(self, worked: ArithmeticLine) -> Lines:
        shortest = ways_to_write(self.view, self.scene, worked)[-1][0]._replace(filled="…")
        return [fitted([*self._learner_tag(worked), *self._numbers(worked, shortest)], self.width)]

    def _forms(self, worked: ArithmeticLine) -> Iterator[Lines]:
        """Yield a line's forms: on one row, then with the numbers below the formula, then alone."""
        step, tag = worked.step, self._learner_tag(worked)
        style = "warn bold" if (step.name or step.kind) in self.marked else "dim"
        formula = [*tag, *self._with_slider_lit(worked, Span(step.formula, style))]
        if shows_changes(worked.trace, step) and not step.changed:
            yield [[*formula, dim(": "), Span(NO_CHANGE)]]
            yield [line(*tag, f"{step.name}: {NO_CHANGE}")]
        ways = ways_to_write(self.view, self.scene, worked)
        if len(ways[0]) == 1 and (row := self._on_one_row(worked, formula, ways[0][0])):
            yield [row]

        formula_rows = [formula]
        if length(formula) > self.width:
            rows = wrapped(step.formula, self.width, style, lead=tag[0] if tag else None)
            formula_rows = [[lead, *self._with_slider_lit(worked, text)] for lead, text in rows]
        indent = Span(" " * (length(tag) + 2))
        for numbers in self._number_forms(worked, ways, lead=indent, indent=indent):
            yield formula_rows + numbers
        if len(ways[-1]) == 1:
            for one in ways[-1][0], closed_up(ways[-1][0]):
                if row := self._on_one_row(worked, formula, one):
                    yield [row]
        yield from self._number_forms(worked, ways, lead=tag[0] if tag else None, indent=indent)

    def _with_slider_lit(self, worked: ArithmeticLine, formula: Span) -> Line:
        slider = self.slider
        if slider is None or slider not in worked.trace.model.parameters:
            return [formula]
        names = {slider.symbol, *map(in_greek, (slider.own_name, *slider.aliases))}
        parts = filter(None, _NAME.split(formula.text))
        return [Span(part, "bold chosen" if part in names else formula.style) for part in parts]

    def _number_forms(
        self, worked: ArithmeticLine, ways: list[list[Sum]], lead: Span | None, indent: Span
    ) -> Iterator[Lines]:
        """Yield each way to write the numbers, spaced and closed up, and then the last wrapped."""
        start = [lead] if lead else []
        for sums in ways:
            yield [start + self._numbers(worked, one) for one in sums]
            yield [start + self._numbers(worked, closed_up(one)) for one in sums]
        target, working, result = _parts_of_sum(worked, ways[-1][0])
        wrapped_rows = wrapped((target + working).removesuffix(" = "), self.width, lead=lead)
        yield [*wrapped_rows, [indent, Span("= "), result, *self._choice_made(worked)]]

    def _on_one_row(self, worked: ArithmeticLine, formula: Line, one: Sum) -> Line:
        """Return formula and numbers on one row, with as much of the reason as fits, or nothing."""
        step, numbers = worked.step, self._numbers(worked, one)
        if step.kind == "if":
            row = [*formula, dim(": "), *numbers]
        elif step.formula.startswith(f"{one.target} = ") and not step.because:
            _target, *rest = numbers  # the formula has named it already
            row = [*formula, Span(" = "), *rest]
        else:
            row = [*formula, dim(", so "), *numbers]
        reason = [dim(f" ({step.because})")] if step.because else []
        comment = [dim(f"  {step.comment}")] if step.comment else []
        for spans in row + reason + comment, row + reason, row:
            if length(spans) <= self.width:
                return spans
        return []

    def _learner_tag(self, worked: ArithmeticLine) -> Line:
        """Say whose line this is, where there are several learners."""
        if len(self.scene.visible) < 2:
            return []
        longest = max(len(self.scene.label_of(trace).name) for trace in self.scene.visible)
        name, style = self.scene.label_of(worked.trace)
        return [Span(name[:LONGEST_NAME].ljust(min(longest, LONGEST_NAME) + 1), f"{style} bold")]

    def _numbers(self, worked: ArithmeticLine, one: Sum) -> Line:
        """Write a sum, such as "x = 0.5 + 0.1 = 0.6". The first span is its target."""
        target, working, result = _parts_of_sum(worked, one)
        return line(target, working, result, *self._choice_made(worked))

    def _choice_made(self, worked: ArithmeticLine) -> Line:
        if worked.step.kind != "choose" or worked.step.result == HIDDEN_RESULT:
            return []
        option = self.view.options(self.scene, worked.move)[option_taken(self.scene, worked)]
        return [dim(" → "), option.span(bold=True)]


def _parts_of_sum(worked: ArithmeticLine, one: Sum) -> tuple[str, str, Span]:
    """Return a sum's target and its working, each with the sign that follows it, and its result."""
    is_condition, filled = worked.step.kind == "if", one.filled
    if not is_condition and _ENDS_IN_COMPARISON.search(filled):
        filled = f"({filled})"  # a == b = c would be misread
    if worked.step.formula == f"{one.target} = {filled}":  # it has no names to fill in
        filled = ""
    working = ""
    if filled and _without_trailing_zeros(filled) != _without_trailing_zeros(one.result):
        working = f"{filled} is " if is_condition else f"{filled} = "
    target = f"{one.target} = " if one.target else ""
    return target, working, Span(one.result, "warn bold" if one.result == HIDDEN_RESULT else "bold")


def closed_up(one: Sum) -> Sum:
    filled = one.filled.replace(" × ", "×").replace(" / ", "/").replace(", ", ",")
    return one._replace(filled=filled)


def _without_trailing_zeros(text: str) -> str:
    """Write 0.500 as 0.5, since the two are not worth an equals sign between them."""
    is_decimal = "." in text and text.replace(".", "").lstrip("−").isdigit()
    return text.rstrip("0").rstrip(".") if is_decimal else text


def _padded_to(lines: Lines, rows: int) -> Lines:
    return lines + [[] for _ in range(rows - len(lines))]
