"""What `fit` prints."""

import math
from collections.abc import Sequence

import numpy as np

from reward_lab.charts.behaviour import BEHAVIOUR_VIEWS
from reward_lab.charts.fits import behaviour_check_picture
from reward_lab.charts.text import Lines, Span, bold, dim, line, number
from reward_lab.engine.core.errors import counted
from reward_lab.engine.inference.behaviour_check import UNJUDGED, BehaviourCheck
from reward_lab.engine.inference.group.posterior import GroupFit, TermKey
from reward_lab.engine.inference.group.report import figures, findings, sentences
from reward_lab.engine.inference.people.fit import Fit
from reward_lab.engine.inference.people.problem import Problem
from reward_lab.engine.inference.study import StudyFit, VariantFit
from reward_lab.tui.app.drawing.look import Pen
from reward_lab.tui.app.drawing.picture import to_lines
from reward_lab.tui.app.drawing.text import table, wrapped
from reward_lab.tui.app.pages.check import findings_lines
from reward_lab.tui.app.pages.comparison import comparison_lines

KEY = "Flags: * at a bound, ? not identified, ~ no better than chance."
UNCHECKED = (
    "Behaviour was not checked: the data do not say what each choice would have paid, or would be "
    "expected to pay."
)
GROUP_KEY = (
    "The centre is the median person. The spread, and a slope per standard deviation, are on the "
    "link's scale. ? is mostly the prior."
)


def headline(study: StudyFit, width: int) -> Lines:
    """A failure to converge, then the comparison, then what the groups show."""
    lines: Lines = []
    several = len(study.variants) > 1
    for group in study.groups:
        failures = [f for f in findings(group) if f.level == "problem"]
        named = [
            f._replace(title=f"{group.variant}: {f.title}") if several else f for f in failures
        ]
        lines += findings_lines(named, width) + [[]] * bool(failures)
    if several:
        lines += comparison_lines(study.standings, width)
        compared = sum(standing.best_by_aic for standing in study.standings)
        if lost := len(study.data.people) - compared:
            who = counted(lost, "person", "people")
            lines += wrapped(
                f"This leaves out {who}, whom some variant could not fit.", width, "warn"
            )
        lines.append([])
    for group in (one.group for one in study.learners if one.group):
        lines += [line(bold(group.variant))] * several
        words = [row for text in sentences(group) for row in wrapped(text, width)]
        lines += words + [[]] * bool(words)
    return lines


def variant_lines(one: VariantFit, width: int) -> Lines:
    lines = _heading(one, width)
    if one.group:
        lines += [*_terms(one.group, width), [], line(dim("Each person's posterior mean:"))]
    lines += _people(one.problem, one.fits, with_intervals=one.group is None)
    lines += [line(dim(KEY))] * any(fit.flags for fit in one.fits) + [[]]
    warnings = [f for f in one.findings() if not (one.group and f.level == "problem")]
    return lines + findings_lines(warnings, width) + [[]] * bool(warnings)


def _heading(one: VariantFit, width: int) -> Lines:
    problem, tied = one.problem, one.problem.variant.tied
    held = [
        f"{name} has no effect"
        if name in problem.inert
        else f"{name} = {tied.get(name) or f'{value:g}'}"
        for name, value in problem.values.items()
        if name not in problem.names
    ]
    method = "as a group" if one.group else "MAP" if problem.penalised else "maximum likelihood"
    title = line(
        bold(problem.name), dim(f"  {method}, {counted(len(problem.free), 'free parameter')}")
    )
    return [title, *wrapped(", ".join(held), width, "dim")]


def _terms(group: GroupFit, width: int) -> Lines:
    symbols, rows = {p.name: p.short for p in group.parameters}, []
    for term in group.terms:
        mean, low, high = figures(term.mean, term.low, term.high)
        mean += "?" if TermKey(*term[:3]) in group.prior_led else " "
        is_known = term.parameter not in group.unsettled
        rows.append(
            [
                symbols.pop(term.parameter, ""),
                f"{term.group[:20]} " * (len(group.cohorts) > 1) + term.term,
                *([mean, f"{low} to {high}"] if is_known else ["– ", "not converged"]),
                number(term.rhat, 3),
                f"{term.ess:,.0f}",
            ]
        )
    header = ["", "", "mean ", "95% interval", "R-hat", "ESS"]
    return [*table(header, rows, left=(0, 1)), *wrapped(GROUP_KEY, width, "dim")]


def _people(problem: Problem, fits: Sequence[Fit], with_intervals: bool) -> Lines:
    # β is a hundred times smaller in cents than in dollars, and still needs its digits.
    units = {p.name: problem.model.scale.span**p.reward_power for p in problem.free}
    places = {name: max(2 - round(math.log10(unit)), 2) for name, unit in units.items()}

    def cell(fit: Fit, name: str) -> str:
        flag = "?" if name in fit.unidentified else "*" if name in fit.at_bound else " "
        return number(fit.values.get(name, np.nan), places[name]) + flag

    names, rows = [p.name for p in problem.free], []
    for fit in fits:
        nll = number(fit.nll, 2) + ("~" if fit.at_chance else " ")
        rows.append([fit.participant, str(fit.trials), *(cell(fit, name) for name in names), nll])
        for end, label in enumerate(("  from", "  to") if with_intervals and fit.intervals else ()):
            rows.append(
                [
                    label,
                    "",
                    *(number(fit.intervals[name][end], places[name]) + " " for name in names),
                    "",
                ]
            )
    if len(fitted := [fit for fit in fits if not fit.failure]) > 1:
        medians = np.median(
            [[*(fit.values[name] for name in names), fit.nll] for fit in fitted], axis=0
        )
        digits = zip(medians, [*places.values(), 2], strict=True)
        rows.append(["median", "", *(number(*pair) + " " for pair in digits)])
    # A two-word symbol takes two rows, so that seven parameters fit in 80 columns.
    words = [p.symbol.rpartition(" ") for p in problem.free]
    lower = ["person", "n", *(f"{last} " for _, _, last in words), "nll "]
    upper, names_row, *body = table(
        ["", "", *(f"{first} " for first, _, _ in words), ""], [lower, *rows]
    )
    return [upper] * bool(upper[0].text) + [[dim(names_row[0].text)], *body]


def behaviour_check_lines(
    study: StudyFit, found: Sequence[BehaviourCheck], width: int, pen: Pen
) -> Lines:
    misses = findings_lines([finding for one in found for finding in one.findings()], width)
    if not (found := [one for one in found if one.people]):
        is_fitted = any(fit.values for one in study.learners for fit in one.fits)
        return misses or wrapped(UNCHECKED * is_fitted, width, "dim")
    task = study.variants[0].problem.model.task
    where = "their own trials" if found[0].on_own_trials else "the scenario's task"
    lines = [line(bold("Does the model behave like the people?"))]
    lines += wrapped(f"Each is simulated from their estimates, on {where}. ± is 95%.", width, "dim")
    order = [s.variant for s in sorted(study.standings, key=lambda s: s.delta_log_evidence)]
    drawn = sorted(found, key=lambda one: order.index(one.variant) if order else 0)
    height = 28 if len(BEHAVIOUR_VIEWS[task.name].charts) > 1 else 16
    lines += to_lines(
        behaviour_check_picture(task, drawn[: 2 + (width >= 100)], (width, height)),
        (width, height),
        pen,
    )
    for outcome in found[0].outcomes:
        rows = [_measured("people", outcome.people, outcome.people_error, False)]
        rows += [
            _measured(one.variant, row.model, row.model_error, row.missed)
            for one in found
            for row in one.outcomes
            if row.measure == outcome.measure
        ]
        lines += [line(found[0].labels[outcome.measure]), *table([""] * 5, rows, (0, 3, 4))[1:]]
    matched = [line(Span("✓ No measure is missed.", "good bold"))]
    if not found[0].on_own_trials:
        return [*lines, [], *misses, *wrapped(UNJUDGED, width, "dim")]
    return [*lines, [], *(misses or matched)]


def _measured(who: str, mean: float, error: float, missed: bool) -> list[str]:
    side = "above 0" if mean > error else "below 0" if mean < -error else "about 0"
    return [f"  {who}", number(mean), f"± {error:.3f}", side * bool(error), "missed" * missed]
