"""Charts as a terminal's lines."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from reward_lab.charts.chart import (
    Axis,
    BarGroup,
    Bars,
    Chart,
    Curve,
    Gap,
    HeatMap,
    Interval,
    Level,
    Point,
    Series,
    Strip,
)
from reward_lab.charts.picture import Note, Row, Sized, Stack
from reward_lab.charts.text import line
from reward_lab.tui.app.drawing.frame import GUTTER
from reward_lab.tui.app.drawing.look import Look, in_ascii
from reward_lab.tui.app.drawing.picture import to_lines, x_at
from reward_lab.tui.app.drawing.text import length

UNIT = Axis("", (0, 1))
X = np.arange(41.0)
TRIALS = Axis("trial", (0, 40))


def drawn(picture, size=(GUTTER + 41, 11), pen="ascii"):
    return ["".join(span.text for span in spans) for spans in to_lines(picture, size, pen)]


def places(rows, char):
    """Return the (row, x) of a character. At the usual size, a column is one unit of x."""
    return [(y, x) for y, row in enumerate(rows) for x, c in enumerate(row[GUTTER:]) if c == char]


@settings(max_examples=60)
@given(
    st.lists(st.floats(), min_size=1, max_size=300),
    st.tuples(st.integers(12, 90), st.integers(5, 14)),
    st.sampled_from(["braille", "hd", "ascii"]),
    st.sampled_from(["line", "dots", "specks", "dashed"]),
    st.sampled_from([Axis(), UNIT]),
)
def test_any_values_make_a_chart_of_the_right_size(values, size, pen, kind, y_axis):
    x, y, a, b = np.arange(len(values), dtype=float), np.array(values), values[0], values[-1]
    curves = [Curve(x, y, "blue", "名前", kind=kind), Curve(x, y[::-1], label="pin", pin=1)]
    marks = [Point(0, a, "point"), Gap(0, a, b, "gap"), Level(b, "level"), Interval(a, b, 0.5)]
    chart = Chart(curves, Axis("trial"), y_axis, marks=marks, cursor=0, strips=[Strip("r", x, y)])
    lines = to_lines(chart, size, pen)
    assert len(lines) == size[1]
    assert length(lines[-1]) == length(lines[-2]) == size[0]


def test_a_single_spike_survives_reduction_and_a_gap_stays_a_gap():
    y = np.zeros(100_000)
    y[25_000], y[50_000:80_000] = 1, np.nan
    rows = drawn(Chart([Curve(np.arange(1e5), y, "blue")], Axis("", (0, 1e5)), UNIT))
    assert [x for row, x in places(rows, "*") if row == 0] == [10]
    assert rows[-2][GUTTER + 22 : GUTTER + 31].strip() == ""


def test_the_cursor_has_a_dot_on_each_line_and_none_on_a_pin():
    curves = [
        Curve(X, np.full(41, 0.55), "blue", pin=1),
        Curve(X, X / 40, "blue"),
        Curve(X, 1 - X / 40, "orange"),
    ]
    rows = drawn(Chart(curves, TRIALS, UNIT, cursor=10), pen="braille")
    assert places(rows, "●") == [(2, 10), (7, 10)]  # 0.75 and 0.25, on ten rows


def test_pins_are_numbered_along_their_curves_and_named_in_the_key():
    curves = [
        Curve(X, np.full(41, 0.85), label="α = 0.1", pin=1),
        Curve(X, np.full(41, 0.15), label="α = 0.7", pin=2),
        Curve(X, np.full(41, 0.5)),
    ]
    key, *rows, _ = drawn(Chart(curves, TRIALS, UNIT), (GUTTER + 41, 12), "braille")
    assert key.split() == ["1", "α", "=", "0.1", "2", "α", "=", "0.7"]
    assert [row for row, _ in places(rows, "1")] == [1] * 5
    assert [row for row, _ in places(rows, "2")] == [8] * 5


def test_names_in_the_margin_cover_neither_the_data_nor_each_other():
    curves = [Curve(X, np.full(41, y), "blue", name) for name, y in (("lo", 0.51), ("hi", 0.52))]
    rows = drawn(Chart(curves, TRIALS, UNIT, margin=3), (GUTTER + 44, 11))
    assert [row[GUTTER + 41 :].strip() for row in rows[4:6]] == ["hi", "lo"]
    assert len(places(rows, "*")) == 41


def test_a_gap_spans_its_two_heights_and_has_its_label_beside_it():
    rows = drawn(Chart([], TRIALS, UNIT, marks=[Gap(20, 0.25, 0.85, "0.6")]))
    assert places(rows, "┬") + places(rows, "┴") == [(1, 20), (7, 20)]
    assert rows[4][GUTTER + 20 :].startswith("│ 0.6")


def test_bars_show_a_difference_of_a_quarter_of_a_row():
    series = [Series("s", {"a": 0.5, "b": 0.525}, "accent", "█")]
    rows = drawn(Bars(series, [BarGroup("a", "a"), BarGroup("b", "b")], y=UNIT), (GUTTER + 40, 13))

    def eighths_filled(x):
        column = [row[GUTTER + x] for row in rows[1:-1]]
        return sum(EIGHTHS.index(cell) for cell in column if cell in EIGHTHS)

    assert (eighths_filled(10), eighths_filled(30)) == (40, 42)  # of ten rows


def test_a_heat_maps_colour_is_centred_on_its_value():
    shares = np.zeros((5, 3))
    shares[1, 2] = 1
    rows = drawn(
        HeatMap(shares, range(5), range(3), Axis("w"), Axis("β"), ("", "")), (GUTTER + 41, 12)
    )
    bright = places(rows[1:-2], "@")
    assert {row for row, _ in bright} <= {0, 1, 2}
    assert abs(np.mean([x for _, x in bright]) - 10) <= 0.5


def test_text_takes_its_rows_and_charts_share_the_rest():
    small, large = (Chart([], Axis(name, (0, 40)), UNIT) for name in ("one", "two"))
    picture = Stack([[line("head")], small, Sized(Row([large, small]), 2), Note("foot")])
    rows = drawn(picture, (97, 20))
    assert [y for y, row in enumerate(rows) if "└" in row] == [6, 18]
    assert (rows[0], rows[19].strip()) == ("head", "foot")
    assert x_at(picture, (97, 20), GUTTER + 30, 10) == (large, 30)
    assert x_at(picture, (97, 20), 3, 10) is None


def test_every_glyph_has_an_ascii_form():
    assert "?" not in in_ascii("●○◆×·━┃┬┴├┤▲▼▶◀◂▸╲╱╳┊▁▂▃▄▅▆▇█▓▒░✓✗↑→−")


def test_bars_keep_their_own_fills_in_ascii():
    assert Look(ascii=True).glyphs("█▓▒░", "accent solid") == "#%+:"
