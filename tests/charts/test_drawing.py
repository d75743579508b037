"""Charts as a terminal's lines."""

import numpy as np
import pytest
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


def drawn(picture, size=(GUTTER + 41, 12), pen="ascii"):
    return ["".join(span.text for span in spans) for spans in to_lines(picture, size, pen)]


def places(rows, char):
    """Return the (row, x) of a character. At the usual size, a column is 1 and a row 0.1."""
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
        Curve(X, np.full(41, 0.5), "green", pin=1),
        Curve(X, X / 40, "blue"),
        Curve(X, 1 - X / 40, "orange"),
    ]
    rows = drawn(Chart(curves, TRIALS, UNIT, cursor=8), pen="braille")
    assert places(rows, "●") == [(2, 8), (8, 8)]  # 0.8 and 0.2


@pytest.mark.parametrize("limits", [(0, 1), (-1, 1), (0.25, 1), (-0.2, 1.2), (0, 900)])
def test_ticks_are_evenly_spaced_at_any_height(limits):
    for height in range(5, 45):
        rows = drawn(Chart([], TRIALS, Axis("", limits)), (40, height))
        ticks = [(y, float(row[:6].replace("−", "-"))) for y, row in enumerate(rows) if "┤" in row]
        steps = np.diff(ticks, axis=0).round(9)
        assert len(ticks) > 1 and len(np.unique(steps, axis=0)) == 1, (height, ticks)


@pytest.mark.parametrize("pen", ["braille", "hd", "ascii"])
def test_a_point_a_line_and_a_tick_of_one_value_share_a_row(pen):
    for height in range(5, 45):
        empty = drawn(Chart([], TRIALS, UNIT), (48, height))
        for row, value in [(y, float(text[:6])) for y, text in enumerate(empty) if "┤" in text]:
            curve = Curve(X[:10], np.full(10, value))
            rows = drawn(Chart([curve], TRIALS, UNIT, marks=[Point(30, value)]), (48, height), pen)
            assert [y for y, text in enumerate(rows) if text != empty[y]] == [row]


def test_lines_that_lie_on_one_another_take_turns_and_are_both_named():
    curves = [Curve(X, np.full(41, 0.5), *label) for label in (("blue", "C"), ("orange", "D"))]
    rows = drawn(Chart(curves, TRIALS, UNIT, margin=2), (GUTTER + 43, 12))
    assert rows[5][GUTTER:].startswith("**++**++")
    assert {rows[5][-1], rows[6][-1]} == {"C", "D"}


@pytest.mark.parametrize("size", [(30, 8), (54, 6), (54, 14), (130, 30)])
def test_no_name_is_cut_short(size):
    names = [f"learner {letter} α = 0.125" for letter in "ABC"]
    curves = [Curve(X, X / 40, "blue", name, pin=pin) for pin, name in enumerate(names)]
    text = "\n".join(drawn(Chart(curves, TRIALS, UNIT, margin=4), size))
    assert all(name in text for name in names)


def test_names_in_the_margin_cover_neither_the_data_nor_each_other():
    curves = [Curve(X, np.full(41, y), "blue", name) for name, y in (("lo", 0.51), ("hi", 0.52))]
    rows = drawn(Chart(curves, TRIALS, UNIT, margin=3), (GUTTER + 44, 12))
    assert [row[GUTTER + 41 :].strip() for row in rows[5:7]] == ["hi", "lo"]
    assert len(places(rows, "*")) == 41


def test_a_gap_spans_its_two_heights_and_has_its_label_beside_it():
    rows = drawn(Chart([], TRIALS, UNIT, marks=[Gap(20, 0.3, 0.9, "0.6")]))
    assert places(rows, "┬") + places(rows, "┴") == [(1, 20), (7, 20)]
    assert rows[4][GUTTER + 20 :].startswith("│ 0.6")


def test_a_bar_ends_on_a_half_row_and_carries_its_number():
    series = [Series("s", {"a": 0.6, "b": 0.65}, "accent", "█")]
    rows = drawn(Bars(series, [BarGroup("a", "a"), BarGroup("b", "b")], y=UNIT), (GUTTER + 40, 14))
    assert rows[5].split() == ["│", "0.60", "0.65"]
    assert rows[6].split() == ["│", "▄" * 11, "█" * 11]  # 0.6 is this row's middle
    assert rows[7].split() == ["0.5┤", "█" * 11, "█" * 11]


def test_a_heat_maps_cells_are_centred_on_their_values():
    shares = np.zeros((5, 3))
    shares[1, 2] = 1
    heat_map = HeatMap(
        shares, range(5), range(3), Axis("w"), Axis("β"), ("", ""), "", [Point(1, 2)]
    )
    rows = drawn(heat_map, (GUTTER + 25, 12))[1:-2]
    assert [row[GUTTER : GUTTER + 11] for row in rows[:4]] == [
        *(".....@@@@@.", ".....@@◆@@.", ".....@@@@@.", "..........."),
    ]


@pytest.mark.parametrize("height", [7, 13, 40, 110])
def test_one_odd_row_among_many_stays_in_a_signed_heat_map(height):
    for omitted in 0, 77, 150, 199:
        errors = np.tile([[0.0], [0.9]], 200)
        errors[1, omitted] = -0.3
        axes = Axis("time", names={1: "reward"}), Axis("trial")
        heat_map = HeatMap(0.5 + errors / 2, range(2), range(200), *axes, ("", ""), diverging=True)
        _, *rows, _ = drawn(heat_map, (GUTTER + 20, height))
        cells = [row[GUTTER:] for row in rows if row[GUTTER - 1] in "│┤"]
        assert set(cells) == {"." * 10 + "@" * 10, "." * 10 + "=" * 10}
        assert cells.count("." * 10 + "=" * 10) == 1 and "reward" in rows[-1]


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
