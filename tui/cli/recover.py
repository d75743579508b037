"""`reward-lab recover`."""

from argparse import Namespace

from reward_lab.charts.picture import tiled
from reward_lab.charts.recovery import recovery_picture, scatter_chart
from reward_lab.charts.text import Lines, bold, dim, line
from reward_lab.engine.core.export import as_csv, as_json, records
from reward_lab.engine.inference.estimates import Estimates
from reward_lab.engine.inference.group.report import findings
from reward_lab.engine.inference.recovery import AGENTS, RecoveryStudy, recover
from reward_lab.tui.app.drawing.picture import to_lines
from reward_lab.tui.app.drawing.text import wrapped
from reward_lab.tui.app.pages import recover as page
from reward_lab.tui.app.pages.check import findings_lines
from reward_lab.tui.cli.output import Output
from reward_lab.tui.cli.request import Request, adjusted

CHART_ROWS = 11


def main(options: Namespace) -> None:
    output = Output(options, figures=True)
    asked = Request(*adjusted(options), data=None)
    output.notice(*asked.notes)
    real = Estimates.read(options.fits) if options.fits else None
    agents = AGENTS if options.agents is None else options.agents
    with output.progress("Simulating and fitting"):
        result = recover(
            asked.experiment,
            options.variant,
            asked.given,
            agents,
            options.prior,
            options.jobs,
            real,
            options.group,
        )
    failures = [f for f in findings(result.group) if f.level == "problem"] if result.group else []
    lines = findings_lines(failures, output.width) + page.confusions(
        result, 3 + (len(asked.experiment.learners) > 1)
    )
    output.tell(lines)
    if output.is_figure:
        return output.draw(recovery_picture(result), asked.scenario.title)
    if output.format == "csv":
        return output.write(as_csv([result.columns()]))
    if output.format == "json":
        head = asked.head() | {
            "parameters": asked.given,
            "trials": result.trials,
            "ranges": result.ranges,
            "recovery": records(result.summary_columns()),
            "variants": result.variants,
            "confusion": result.confusion,
        }
        return output.write(as_json(head, "agents", [result.columns()]))
    about = dim(f"  {result.agents} {result.variants[0]} agents, {result.trials} trials each")
    lines += [[]] * bool(lines) + [line(bold(asked.scenario.title), about)]
    return output.show(lines + _parameters(result, output))


def _parameters(result: RecoveryStudy, output: Output) -> Lines:
    charts = tiled([scatter_chart(result, parameter) for parameter in result.parameters], 2)
    size, names = (output.width, CHART_ROWS * len(charts.parts)), {n: n for n in result.true}
    lines = [*wrapped(result.origin, output.width, "dim"), []]
    lines += [*to_lines(charts, size, output.look.pen), []]
    if result.group is None:
        return lines + page.summary(result, names)
    lines += [line(bold("○ Fitted one by one")), *page.summary(result, names), []]
    return [*lines, line(bold("● Fitted as a group")), *page.summary(result, names, in_group=True)]
