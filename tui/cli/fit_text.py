"""This module lays out the text that `fit` prints."""

import math
from collections.abc import Sequence
from statistics import median

from reward_lab.api.fitting import distinct_bounds_and_priors
from reward_lab.charts.behaviour import behaviour_view
from reward_lab.charts.fits import behaviour_check_picture
from reward_lab.charts.text import Lines, Span, bold, dim, line, number
from reward_lab.engine.checks.assumptions import as_note
from reward_lab.engine.core.errors import counted
from reward_lab.engine.core.findings import Finding
from reward_lab.engine.core.parameters import Values
from reward_lab.engine.inference.behaviour_check import UNJUDGED, BehaviourCheck, by_group
from reward_lab.engine.inference.group.design import EVERYONE
from reward_lab.engine.inference.group.posterior import GroupFit
from reward_lab.engine.inference.group.report import findings
from reward_lab.engine.inference.group.sentences import design_sentences, figures, sentences
from reward_lab.engine.inference.people.fit import Fit
from reward_lab.engine.inference.people.problem import Problem
from reward_lab.engine.inference.people.report import GROUP_METHOD
from reward_lab.engine.inference.study import StudyFit, VariantFit
from reward_lab.engine.tasks.task import Task
from reward_lab.tui.app.drawing.findings import findings_lines
from reward_lab.tui.app.drawing.look import Pen
from reward_lab.tui.app.drawing.picture import to_lines
from reward_lab.tui.app.drawing.text import length, table, wrapped
from reward_lab.tui.app.pages.comparison import comparison_lines, people_compared

KEY = "Flags: * at a bound, ? not identified, ~ no better than a fixed bias."
UNCHECKED = (
    "Behaviour was not checked: the data do not say what each choice would have paid, or would be "
    "expected to pay."
)
OTHERS_PEOPLE = "Every variant's people are in the CSV file: add -o FILE.csv."
METHODS = {"ML": "maximum likelihood", "MAP": "MAP", GROUP_METHOD: "as a group"}
LONGEST_GROUP_NAME = 20
ROWS_FOR_ONE_CHART, ROWS_FOR_SEVERAL_CHARTS = 16, 28
WIDTH_FOR_THREE_VARIANTS = 100
GROUP_KEY = (
    "The centre is the median person. The spread, and a slope per standard deviation, are on the "
    "link's scale. ? is mostly the prior."
)


def headline(study: StudyFit, width: int) -> Lines:
    """Return what is read first: any reason to distrust the fit, the comparison, and the groups."""
    is_comparison = len(study.variants) > 1
    lines: Lines = []
    for one in study.learners:
        problems = _leading_problems(one)
        if is_comparison:
            name = one.problem.name
            problems = [found._replace(title=f"{name}: {found.title}") for found in problems]
        lines += _paragraph(findings_lines(problems, width))
    if is_comparison:
        lines += comparison_lines(study.standings, width)
        if lost := len(study.data.people) - people_compared(study.standings):
            who = counted(lost, "person", "people")
            lines += wrapped(f"This leaves out {who}, whom a variant could not fit.", width, "warn")
        lines.append([])
    for one in study.ranked_learners:
        if one.group is None:
            continue
        if is_comparison:
            lines.append(line(bold(one.problem.name)))
        said = [row for text in sentences(one.group) for row in wrapped(text, width)]
        if said:
            said += wrapped(" ".join(design_sentences(one.group.design)), width, "dim")
        lines += _paragraph(said)
    return lines


def _leading_problems(one: VariantFit) -> list[Finding]:
    """Return the conflicts of the data with a bound or a prior, and any failure to converge."""
    of_group = findings(one.group) if one.group else []
    return [*one.conflicts, *(finding for finding in of_group if finding.level == "problem")]


def _paragraph(lines: Lines) -> Lines:
    """Return the lines with an empty one after them, or nothing if there are none."""
    return [*lines, []] if lines else []


def estimates_lines(study: StudyFit, width: int) -> Lines:
    """Return the people of the variant that leads, and only a summary of each other variant."""
    leader, *others = study.ranked_learners
    lines = _heading(leader, width)
    if leader.group:
        lines += [*_terms(leader.group, width), *wrapped(GROUP_KEY, width, "dim")]
        lines += [[], line(dim("Each person's posterior mean:"))]
    lines += _people(leader, leader.fits)
    if any(fit.flags for fit in leader.fits):
        lines.append(line(dim(KEY)))
    lines.append([])
    told_first = _leading_problems(leader)
    warnings = [finding for finding in leader.findings() if finding not in told_first]
    lines += _paragraph(findings_lines(warnings, width))
    for one in others:
        lines += _heading(one, width)
        lines += _paragraph(_terms(one.group, width) if one.group else _people(one, []))
    if others:
        lines += _paragraph(wrapped(OTHERS_PEOPLE, width, "dim"))
    return lines + _paragraph(findings_lines(as_note(distinct_bounds_and_priors(study)), width))


def _heading(one: VariantFit, width: int) -> Lines:
    """Return the variant's name, how it was fitted, and the parameters that were not free."""
    problem, held = one.problem, []
    for name, value in problem.values.items():
        if name in problem.names:
            continue
        if name in problem.inert:
            held.append(f"{name} has no effect")
        elif name in problem.variant.tied:
            held.append(f"{name} = {problem.variant.tied[name]}")
        else:
            held.append(f"{name} = {value:g}")
    free = counted(len(problem.free), "free parameter")
    title = line(bold(problem.name), dim(f"  {METHODS[one.method]}, {free}"))
    return [title, *wrapped(", ".join(held), width, "dim")]


def _terms(group: GroupFit, width: int) -> Lines:
    """Return the table of a group's centres, spreads, effects and contrasts."""
    unnamed = {parameter.name: parameter.slider_name for parameter in group.parameters}
    unnamed |= {name: name for name in group.contrasts}
    rows: list[list[str]] = []
    own_rows = {}
    for term in group.terms:
        mean, low, high = figures(term.mean, term.low, term.high)
        mark = "?" if term.key in group.mostly_prior_terms else " "
        estimate = [mean + mark, f"{low} to {high}"]
        if not group.can_state(term.parameter):
            estimate = ["– ", "not converged"]
        label = term.term.replace("difference_spread", "diff. spread")
        if term.group != EVERYONE or group.design.separate:
            label = f"{term.group[:LONGEST_GROUP_NAME]} {label}"
        symbol = unnamed.pop(term.parameter, "")  # only a parameter's first row names it
        if term.parameter in group.contrasts and symbol:
            own_rows[len(rows) + 1], symbol = symbol, ""
        rows.append([symbol, label, *estimate, number(term.rhat, 3), f"{term.ess:,.0f}"])
    lines = table(["", "", "mean ", "95% interval", "R-hat", "ESS"], rows, left=(0, 1))
    for place, expression in reversed(own_rows.items()):  # an expression is too long for a cell
        lines[place:place] = wrapped(expression, width)
    return lines


def _people(one: VariantFit, listed: Sequence[Fit]) -> Lines:
    """Return a row for each fit that is `listed`, and one for the median of all the fits."""
    problem = one.problem
    # β is a hundred times smaller in cents than in dollars, and still needs its digits.
    units = {p.name: problem.model.scale.span**p.reward_power for p in problem.free}
    places = {name: max(2 - round(math.log10(unit)), 2) for name, unit in units.items()}

    def plain_row(label: str, values: Values, nll: str = "") -> list[str]:
        return [label, "", *(number(values[name], places[name]) + " " for name in places), nll]

    rows = []
    for fit in listed:
        cells = [
            number(fit.values.get(name, math.nan), places[name]) + _flag(fit, name)
            for name in places
        ]
        nll = number(fit.nll, 2) + ("~" if fit.like_fixed_bias else " ")
        rows.append([fit.participant, str(fit.trials), *cells, nll])
        if fit.intervals and not one.group:
            rows.append(plain_row("  from", {name: fit.intervals[name][0] for name in places}))
            rows.append(plain_row("  to", {name: fit.intervals[name][1] for name in places}))
    fitted = [fit for fit in one.fits if not fit.failure]
    if len(fitted) > 1 or (fitted and not listed):
        medians = {name: median(fit.values[name] for fit in fitted) for name in places}
        rows.append(plain_row("median", medians, number(median(f.nll for f in fitted), 2) + " "))
    return _under_symbols(problem, rows)


def _flag(fit: Fit, name: str) -> str:
    if name in fit.unidentified:
        return "?"
    return "*" if name in fit.at_bound else " "


def _under_symbols(problem: Problem, rows: Sequence[list[str]]) -> Lines:
    """A two-word symbol takes two rows, so that seven parameters fit in 80 columns."""
    words = [parameter.symbol.rpartition(" ") for parameter in problem.free]
    upper = ["", "", *(f"{first} " for first, _, _ in words), ""]
    lower = ["person", "n", *(f"{last} " for _, _, last in words), "nll "]
    upper_line, lower_line, *body = table(upper, [lower, *rows])
    lines = [[dim(lower_line[0].text)], *body]
    return [upper_line, *lines] if upper_line[0].text else lines


def behaviour_check_lines(
    study: StudyFit, checks: Sequence[BehaviourCheck], width: int, pen: Pen
) -> Lines:
    """Return a picture and a table for each group of people, and then what the models miss."""
    misses = findings_lines([finding for check in checks for finding in check.findings()], width)
    simulated = [check for check in checks if check.people]
    if not simulated:
        is_fitted = any(fit.values for one in study.learners for fit in one.fits)
        if misses or not is_fitted:
            return misses
        return wrapped(UNCHECKED, width, "dim")
    order = [one.problem.name for one in study.ranked_learners]
    simulated.sort(key=lambda check: order.index(check.variant))
    task = study.leader.problem.model.task
    lines: Lines = []
    for of_group in by_group(simulated):
        lines += _paragraph(_checked_group(task, of_group, width, pen))
    if simulated[0].assumptions:
        lines += wrapped(" ".join(simulated[0].assumptions), width, "dim")
    if not simulated[0].on_own_trials:
        return [*lines, *misses, *wrapped(UNJUDGED, width, "dim")]
    return lines + (misses or [line(Span("✓ No measure is missed.", "good bold"))])


def _checked_group(task: Task, checks: Sequence[BehaviourCheck], width: int, pen: Pen) -> Lines:
    first = checks[0]
    trials = "their own trials" if first.on_own_trials else "the scenario's task"
    key = f"Each person is simulated from their fit, on {trials}. ± gives a 95% interval."
    lines = [line(bold(f"Does the model behave like the people{first.where}?"))]
    lines += wrapped(key, width, "dim")
    size = width, ROWS_FOR_ONE_CHART
    # The charts of a task's own measures take more rows by themselves, if they need them.
    if len(behaviour_view(task).charts) > 1 and not task.world:
        size = width, ROWS_FOR_SEVERAL_CHARTS
    drawn = checks[:3] if width >= WIDTH_FOR_THREE_VARIANTS else checks[:2]
    lines += to_lines(behaviour_check_picture(task, drawn, size), size, pen)
    if task.world and max(map(length, one_table := _measures_table(checks))) <= width:
        return lines + one_table
    for outcome in first.outcomes:
        rows = [_measure_row("people", outcome.people, outcome.people_error, missed=False)]
        for check in checks:
            rows += [
                _measure_row(check.variant, row.model, row.model_error, row.missed)
                for row in check.outcomes
                if row.measure == outcome.measure
            ]
        _, *without_header = table([""] * len(rows[0]), rows, left=(0, 3, 4))
        lines += [line(first.labels[outcome.measure]), *without_header]
    return lines


def _measures_table(checks: Sequence[BehaviourCheck]) -> Lines:
    """Return a row for each measure, with the people's mean and then each variant's."""
    by_variant = [{row.measure: row for row in check.outcomes} for check in checks]
    rows = []
    for outcome in checks[0].outcomes:
        cells = [checks[0].labels[outcome.measure]]
        error = f" ± {number(outcome.people_error)}" if checks[0].people > 1 else ""
        cells.append(f"{number(outcome.people)}{error}")
        for row in (outcomes.get(outcome.measure) for outcomes in by_variant):
            cells.append(f"{number(row.model)} ± {number(row.model_error)}" if row else "–")
            cells.append("missed" if row and row.missed else "")
        rows.append(cells)
    names = [name for check in checks for name in (check.variant, "")]
    return table(["", "people", *names], rows)


def _measure_row(who: str, mean: float, error: float, missed: bool) -> list[str]:
    if not error:
        side = ""
    elif abs(mean) > error:
        side = "above 0" if mean > 0 else "below 0"
    else:
        side = "about 0"
    return [f"  {who}", number(mean), f"± {error:.3f}", side, "missed" if missed else ""]
