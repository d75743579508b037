"""The horizontal borders of panes, with words set into them. app.tcss gives the upright ones."""

from reward_lab.charts.text import Line, Lines, Span, line
from reward_lab.tui.app.drawing.text import fitted, length

# The left end, the right end, and where an upright border between two panes meets it.
TOP, MIDDLE, BOTTOM, OPEN = "╭╮┬", "├┤┴", "╰╯┴", "───"
BORDER_STYLE = "wall"
SHORTEST_RULE = 3  # fewer blanks than this between two words stay blank


def border(signs: str, width: int, words: Line, junction: int | None = None) -> Line:
    """Return a border with words in it. A `junction` is drawn in its column, unless a word is."""
    left, right, meeting = tuple(signs)
    spans, column = [Span(left, BORDER_STYLE)], 1
    for span in fitted(words, width - 2):
        cells = length([span])
        if cells >= SHORTEST_RULE and span.text.isspace():
            rule = ["─"] * cells
            if column > 1:  # a blank stays beside each word
                rule[0] = " "
            if column + cells < width - 1:
                rule[-1] = " "
            if junction is not None and 0 <= junction - column < cells:
                rule[junction - column] = meeting
            span = Span("".join(rule), BORDER_STYLE)
        spans.append(span)
        column += cells
    return [*spans, Span(right, BORDER_STYLE)]


def boxed(lines: Lines, size: tuple[int, int], heading: Line, footing: Line) -> Lines:
    """Return lines inside a whole border. `size` is the room inside it."""
    width, height = size
    upright = Span("│", BORDER_STYLE)
    rows = [*lines, *[line()] * height][:height]
    inside = [[upright, *fitted(row, width), upright] for row in rows]
    return [border(TOP, width + 2, heading), *inside, border(BOTTOM, width + 2, footing)]
