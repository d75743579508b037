"""Every error bar and band, as a chart's values and in both renderers. Ends are worked by hand."""

import math
from types import SimpleNamespace

import numpy as np
import pytest
from matplotlib.collections import LineCollection, PolyCollection

from reward_lab import api
from reward_lab.charts import effects, fits, groups
from reward_lab.charts.chart import Axis, Band, BarGroup, Bars, Chart, Curve, Interval, Series
from reward_lab.charts.figure import figure
from reward_lab.charts.picture import Note, leaves
from reward_lab.charts.simulations import sweep_picture
from reward_lab.engine.core.parameters import Parameter
from reward_lab.engine.inference.comparison import standings
from reward_lab.engine.inference.group.design import Design
from reward_lab.engine.inference.group.predictors import Predictor
from reward_lab.engine.simulation.sweep import Sweep, SweepAxis
from reward_lab.engine.tasks import TASKS
from reward_lab.tui.app.drawing.frame import GUTTER
from reward_lab.tui.app.drawing.picture import to_lines

ALPHA = Parameter("alpha", "α", "the learning rate", 0.5)
UNIT = Axis("", (0, 1))
FORTY = Axis("trial", (0, 40))


def charts_in(picture):
    return [leaf for leaf in leaves(picture) if isinstance(leaf, Chart | Bars)]


def ends(curve):
    """Return the lower edge of a curve's band, the curve, and the upper edge."""
    return np.array([curve.band.low, curve.y, curve.band.high])


def near(rows):
    return pytest.approx(np.array(rows, float), abs=1e-6, nan_ok=True)


# The values in the charts.


def sweep_of(means, standard_errors):
    axes = (SweepAxis(ALPHA, (0, 0.5, 1)),)
    outcome = "reward"
    return Sweep(
        axes,
        size=100,
        labels={outcome: "Reward"},
        means={outcome: np.array(means)},
        errors={outcome: np.array(standard_errors)},
    )


def test_a_sweeps_band_is_a_95_percent_interval_and_the_axis_holds_it():
    (chart,) = charts_in(sweep_picture(sweep_of([0.2, 0.5, 0.9], [0.05, 0.1, 0.2]), "reward"))
    # 1.96 standard errors are 0.098, 0.196 and 0.392.
    assert ends(chart.curves[0]) == near(
        [[0.102, 0.304, 0.508], [0.2, 0.5, 0.9], [0.298, 0.696, 1.292]]
    )
    assert chart.y_limits[1] >= 1.292


def test_a_sweep_has_its_band_even_if_most_cells_have_no_luck_in_them():
    (chart,) = charts_in(sweep_picture(sweep_of([0.2, 0.5, 0.9], [0, 0, 0.1]), "reward"))
    assert chart.curves[0].band.high == near([0.2, 0.5, 1.096])


def test_a_real_sweeps_band_is_that_of_a_proportion():
    # With α = 1, an agent's final value is its last reward, which is 0 or 1. Where a share p of
    # 50 agents have a 1, the standard error is √(p (1 − p) / 49).
    vary = {"rl.alpha": (0.5, 1, 2)}
    axes = api.plot_sweep("noisy", vary, outcome="rl_final_value", agents=50).axes[0]
    share = axes.lines[0].get_ydata()[-1]
    reach = 1.96 * math.sqrt(share * (1 - share) / 49)
    edges = [y for x, y in axes.collections[0].get_paths()[0].vertices if x == 1]
    assert reach > 0.05
    assert [min(edges), max(edges)] == near([share - reach, share + reach])


def check_of(where="", **measures):
    """Make a behavioural check from the people's mean and reach, and the model's mean and reach."""
    names = ("people", "people_error", "model", "model_error")
    rows = [
        SimpleNamespace(measure=measure, **dict(zip(names, numbers, strict=True)))
        for measure, numbers in measures.items()
    ]
    return SimpleNamespace(
        variant="model",
        where=where,
        people=4,
        outcomes=[],
        measures=rows,
        on_own_trials=True,
        missed_outcomes=lambda: "",
    )


@pytest.mark.parametrize(
    ("task", "measure"),
    [
        ("bandit", "lose_shift"),
        ("two-step", "stay_same_low"),
        ("daw", "stay_none_rare"),
        ("set-size", "same_error_6"),
    ],
)
def test_each_tasks_bars_carry_the_checks_intervals(task, measure):
    check = check_of(**{measure: (0.7, 0.1, 0.6, 0.04)})
    bars = charts_in(fits.behaviour_check_picture(TASKS[task], [check]))[-1]
    assert measure in [group.key for group in bars.groups]
    assert [(one.means[measure], one.errors[measure]) for one in bars.series] == [
        (0.7, 0.1),
        (0.6, 0.04),
    ]


def test_a_bandits_learning_curves_have_the_checks_bands():
    check = check_of(best_part_1=(0.5, 0.1, 0.4, 0.02), best_part_2=(0.8, 0.05, 0.9, 0.03))
    model, people = charts_in(fits.behaviour_check_picture(TASKS["bandit"], [check]))[0].curves
    assert ends(people) == near([[0.4, 0.75], [0.5, 0.8], [0.6, 0.85]])
    assert ends(model) == near([[0.38, 0.87], [0.4, 0.9], [0.42, 0.93]])


def test_the_set_size_charts_have_the_checks_intervals_and_cut_none_off():
    check = check_of(accuracy_3_1=(0.3, 0.1, 0.4, 0.02), same_error_3=(1.5, 0.4, 1, 0.1))
    people, model, errors = charts_in(fits.behaviour_check_picture(TASKS["set-size"], [check]))
    assert ends(people.curves[0])[:, 0] == near([0.2, 0.3, 0.4])
    assert ends(model.curves[0])[:, 0] == near([0.38, 0.4, 0.42])
    assert people.y_limits[0] <= 0.2
    assert errors.limits[1] >= 1.9


def test_a_fits_figure_leads_with_a_conflict_and_has_each_groups_own_bars():
    task = TASKS["two-step"]
    leader = SimpleNamespace(
        problem=SimpleNamespace(name="model", model=SimpleNamespace(task=task)),
        fits=[],
        group=None,
        conflicts=[SimpleNamespace(title="The data for w conflict with its prior")],
    )
    study = SimpleNamespace(leader=leader, learners=[leader], standings=[])
    checks = [
        check_of(" in adults", stay_same_low=(0.7, 0.1, 0.6, 0.04)),
        check_of(" in children", stay_same_low=(0.5, 0.2, 0.4, 0.08)),
    ]
    picture = fits.study_picture(study, checks)
    conflict, _, adults, children = (leaf for leaf in leaves(picture) if isinstance(leaf, Note))
    assert conflict == Note("The data for w conflict with its prior.", "warn")
    assert adults.text.startswith("Behaviour in adults:")
    assert children.text.startswith("Behaviour in children:")
    reaches = [[one.error("stay_same_low") for one in bars.series] for bars in charts_in(picture)]
    assert reaches == [[0.1, 0.04], [0.2, 0.08]]


def test_a_variant_is_behind_the_best_by_its_total_with_a_95_percent_interval():
    # Four people favour "a" by 1, 2, 3 and 6, which is 12 in all. The variance of those is 14 / 3,
    # so the standard error of their sum is √(4 × 14 / 3) = 4.3205, and 1.96 of it is 8.4682.
    evidence = np.array([[-10, -11], [-10, -12], [-10, -13], [-10, -16]])
    nll = -evidence
    scores = np.stack([np.full((4, 2), math.nan), evidence, nll, 2 * nll + 2, 2 * nll + 2], axis=2)
    (chart,) = charts_in(fits.comparison_picture(standings(["a", "b"], scores)))
    found = {mark.key: (mark.low, mark.centre, mark.high) for mark in chart.marks}
    assert found["a"] == (0, 0, 0)
    assert found["b"] == pytest.approx((3.5318, 12, 20.4682), abs=1e-4)


def person(value, interval):
    return SimpleNamespace(values={"alpha": value}, intervals={"alpha": interval}, unidentified=())


def test_a_profile_marks_the_interval_and_the_estimate_where_they_are():
    profile = np.array([0, 0.1, 0.2, 0.7, 1]), np.array([9, 1.92, 0, 1.92, 9])
    fitted = SimpleNamespace(fit=person(0.2, (0.1, 0.7)), profiles={"alpha": profile})
    marks = {mark.key: mark for mark in fits.profile_chart(fitted, ALPHA, "").marks}
    assert (marks["interval"].low, marks["best"].x, marks["interval"].high) == (0.1, 0.2, 0.7)
    # Half of 3.841, which is the 95th percentile of χ² with one degree of freedom.
    assert marks["threshold"].y == pytest.approx(1.92, abs=0.001)


def test_each_persons_interval_is_on_the_row_of_their_estimate():
    problem = SimpleNamespace(bounds={"alpha": (0, 1)})
    people = [person(0.8, (0.3, 0.9)), person(0.2, (0.1, 0.6))]
    intervals, estimates = fits.estimates_chart(problem, ALPHA, people).curves
    assert [intervals.x, intervals.y] == near(
        [[0.1, 0.6, math.nan, 0.3, 0.9, math.nan], [1, 1, 1, 2, 2, 2]]
    )
    assert [estimates.x, estimates.y] == near([[0.2, 0.8], [1, 2]])


def group_fit(**more):
    return SimpleNamespace(
        parameter=lambda name: ALPHA,
        means={"alpha": np.array([0.2, 0.7])},
        not_converged=(),
        term=lambda name: SimpleNamespace(low=0.1, mean=0.2, high=0.6),
        **more,
    )


def test_a_groups_centre_is_its_estimate_within_its_interval():
    alone = [person(0.1, (0, 1)), person(0.9, (0, 1))]
    (centre,) = groups.parameter_chart(group_fit(), alone, "alpha").marks
    assert (centre.low, centre.centre, centre.high) == (0.1, 0.2, 0.6)


def compared(design, draws_at):
    """Return a fit of two people, whose centre has the draws that `draws_at` gives for a cell."""
    centre = SimpleNamespace(at=draws_at, depends_on=lambda name: True)
    return group_fit(
        design=design,
        contrasts={},
        centres={"alpha": centre},
        can_state=lambda name: True,
        people_draws={"alpha": np.array([[[0.2, 0.7, 0.3]]])},
    )


# These 41 draws are k² / 1600 for k from 0 to 40. Their mean is 0.3375, and the interval runs from
# k = 1 to k = 39, so that its middle is 0.4756.
DRAWS, LOW_MEAN_HIGH = np.arange(41) ** 2 / 1600, np.array([1 / 1600, 0.3375, 1521 / 1600])


def test_each_named_group_has_its_own_interval():
    age = Predictor("age", ["young", "old"])
    design = Design(np.array([[0], [1]]), by=(age,))
    fit = compared(design, lambda cell: DRAWS / (2 if cell["age"] == "young" else 1))
    young, old = effects.groups_chart(fit, "alpha", age).marks
    assert [young.low, young.centre, young.high] == near(LOW_MEAN_HIGH / 2)
    assert [old.low, old.centre, old.high] == near(LOW_MEAN_HIGH)


def test_each_person_has_a_line_across_the_conditions_that_they_did():
    drug = Predictor("drug", ["off", "on", "on"])
    design = Design(np.array([[0, 1], [-1, 2]]), within=drug)
    fit = compared(design, lambda cell: DRAWS / (2 if cell["drug"] == "off" else 1))
    (chart,) = effects.conditions_charts(fit, "alpha", drug)
    np.testing.assert_equal(chart.curves[0].x, [0, 1, np.nan, 1, np.nan])
    np.testing.assert_equal(chart.curves[0].y, [0.2, 0.7, np.nan, 0.3, np.nan])
    assert [mark.centre for mark in chart.marks] == near([0.3375 / 2, 0.3375])


def test_the_slopes_line_is_the_estimate_and_not_the_middle_of_its_band():
    age = Predictor("age", [10, 30])
    fit = compared(Design(np.array([[0], [1]]), by=(age,)), lambda cell: DRAWS + cell["age"] / 1000)
    line = effects.slope_chart(fit, "alpha", age).curves[0]
    assert (line.x[0], line.x[-1]) == (10, 30)
    assert ends(line)[:, 0] == near(LOW_MEAN_HIGH + 0.01)
    assert ends(line)[:, -1] == near(LOW_MEAN_HIGH + 0.03)


# The two renderers. Each interval is lopsided, where its kind of mark allows that.

BAND = Chart(
    [
        Curve(
            np.array([0.0, 40]),
            np.full(2, 0.35),
            "blue",
            band=Band(np.full(2, 0.15), np.full(2, 0.85)),
        )
    ],
    FORTY,
    UNIT,
)
BARS = Bars(
    [Series("people", {"a": 0.55}, "accent", "█", errors={"a": 0.3})], [BarGroup("a", "a")], y=UNIT
)
SIDEWAYS = Chart([], FORTY, UNIT, marks=[Interval(10, 30, at=0.55, centre=14)])
UPRIGHT = Chart([], FORTY, UNIT, marks=[Interval(0.15, 0.85, at=20, centre=0.35, upright=True)])


def cells_with(glyphs, picture, height=12):
    """Return the (row, x) of these glyphs. A column is one unit of x, and a row 0.1 of y."""
    lines = to_lines(picture, (GUTTER + 41, height), "ascii")
    rows = ["".join(span.text for span in spans)[GUTTER:] for spans in lines]
    return [(y, x) for y, row in enumerate(rows) for x, glyph in enumerate(row) if glyph in glyphs]


def test_a_terminal_draws_a_band_at_its_two_ends():
    assert {row for row, _ in cells_with(".", BAND)} == {1, 8}
    assert {row for row, _ in cells_with("*", BAND)} == {6}


def test_a_terminal_draws_an_error_bar_to_its_two_ends():
    # Under the key and the row for values, 1 is on row 2. So 0.85 is on row 3 and 0.25 on row 9.
    assert [row for row, _ in cells_with("┬│┴", BARS, height=14)] == [3, 4, 5, 6, 7, 8, 9]


def test_a_terminal_draws_an_interval_with_its_estimate():
    assert cells_with("├●┤", SIDEWAYS) == [(4, 10), (4, 14), (4, 30)]
    assert cells_with("┬●┴", UPRIGHT) == [(1, 20), (6, 20), (8, 20)]


def collections(picture, kind):
    return [one for one in figure(picture).axes[0].collections if isinstance(one, kind)]


def test_a_figure_fills_a_band_between_its_two_ends():
    (band,) = collections(BAND, PolyCollection)
    corners = {tuple(corner) for corner in band.get_paths()[0].vertices}
    assert corners == {(0, 0.15), (0, 0.85), (40, 0.15), (40, 0.85)}
    assert list(figure(BAND).axes[0].lines[0].get_ydata()) == [0.35, 0.35]


def test_a_figure_draws_an_error_bar_to_its_two_ends():
    (error_bars,) = collections(BARS, LineCollection)
    assert error_bars.get_segments()[0] == near([[0, 0.25], [0, 0.85]])


def test_a_figure_draws_an_interval_with_its_estimate():
    whisker, centre = figure(SIDEWAYS).axes[0].lines
    assert [*whisker.get_xydata(), *centre.get_xydata()] == near(
        [[10, 0.55], [30, 0.55], [14, 0.55]]
    )
    whisker, centre = figure(UPRIGHT).axes[0].lines
    assert [*whisker.get_xydata(), *centre.get_xydata()] == near(
        [[20, 0.15], [20, 0.85], [20, 0.35]]
    )


def test_a_figure_keeps_a_point_and_its_interval_between_two_gaps():
    y = np.array([math.nan, 0.5, math.nan])
    chart = Chart([Curve(np.arange(3.0), y, band=Band(y - 0.1, y + 0.2))], FORTY, UNIT)
    *_, interval, point = figure(chart).axes[0].collections
    assert interval.get_segments()[0] == near([[1, 0.4], [1, 0.7]])
    assert point.get_offsets().tolist() == [[1, 0.5]]
