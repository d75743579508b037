"""`reward-lab recover` shows whether a design could recover the parameters."""

from argparse import Namespace

from reward_lab.api.fitting import RecoverRequest, recover, recovery_verdicts
from reward_lab.api.request import Setup, load_design
from reward_lab.charts.picture import tiled
from reward_lab.charts.recovery import recovery_picture, scatter_chart
from reward_lab.charts.text import Lines, bold, dim, line
from reward_lab.engine.core.export import records
from reward_lab.engine.inference.group.report import findings
from reward_lab.engine.inference.recovery import RecoveryStudy
from reward_lab.tui.app.drawing.findings import findings_lines
from reward_lab.tui.app.drawing.picture import to_lines
from reward_lab.tui.app.drawing.text import wrapped
from reward_lab.tui.app.pages import recover as page
from reward_lab.tui.cli.output import Output
from reward_lab.tui.cli.request import json_head, keywords_from

CHART_ROWS = 11
CHARTS_ACROSS = 2


def main(options: Namespace) -> None:
    output = Output(options, figures=True)
    setup = load_design(options.scenario, keywords_from(options))
    request = RecoverRequest(
        setup,
        variants=options.variant,
        agents=options.agents,
        prior=options.prior,
        fits=options.fits,
        group=options.group,
        criterion="evidence" if output.wants("json") else None,  # JSON holds every matrix
        jobs=options.jobs,
    )
    output.notice(*setup.notes)
    with output.progress("Simulating and fitting"):
        study = recover(request)
    headline = _headline(setup, study, output.width)
    output.tell(headline)
    if output.wants("csv"):
        output.write_csv([study.columns()])
    if output.wants("json"):
        output.write_json(_json_head(setup, study), "agents", [study.columns()])
    if output.wants_figure:
        output.draw(recovery_picture(study), setup.title)
    if output.wants("text"):
        lines = [*headline, []] if headline else []
        output.show(lines + _parameters(setup, study, output))


def _headline(setup: Setup, study: RecoveryStudy, width: int) -> Lines:
    """Return any failure of the group fit, and then whether the variants can be told apart."""
    group_findings = findings(study.group) if study.group else []
    failures = [finding for finding in group_findings if finding.level == "problem"]
    matrices = page.USUAL_MATRICES
    if len(setup.experiment.learners) > 1:
        matrices += 1  # the one that leaves out the baseline
    return findings_lines(failures, width) + page.confusions(study, matrices)


def _json_head(setup: Setup, study: RecoveryStudy) -> dict[str, object]:
    return json_head(setup) | {
        "parameters": setup.fixed,
        "trials": study.trials,
        "ranges": study.ranges,
        "recovery": records(study.summary_columns()),
        "variants": study.variants,
        "confusion": study.confusion,
        "comparisons": study.comparisons,
        "verdicts": list(recovery_verdicts(study).values()),
    }


def _parameters(setup: Setup, study: RecoveryStudy, output: Output) -> Lines:
    """Return each parameter's recovered against its true values, as charts and as a table."""
    about = f"  {study.agents} {study.variants[0]} agents, {study.trials} trials each"
    lines = [line(bold(setup.title), dim(about)), *wrapped(study.origin, output.width, "dim"), []]
    charts = tiled([scatter_chart(study, one) for one in study.parameters], CHARTS_ACROSS)
    size = output.width, CHART_ROWS * len(charts.parts)
    lines += [*to_lines(charts, size, output.look.pen), []]
    labels = {name: name for name in study.true}
    one_by_one = page.summary(study, labels)
    for sentence in page.runaways(study):
        one_by_one += wrapped(sentence, output.width, "warn")
    if study.group is None:
        return lines + one_by_one
    lines += [line(bold("○ Fitted one by one")), *one_by_one, []]
    lines += [line(bold("● Fitted as a group")), *page.summary(study, labels, in_group=True)]
    return lines
