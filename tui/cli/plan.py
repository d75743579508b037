"""`reward-lab plan` says how many people a study needs, to find a difference in a parameter."""

from argparse import Namespace
from collections.abc import Sequence

from reward_lab.api.planning import PlanRequest, load_designs, plan
from reward_lab.charts.planning import plan_picture, power_chart
from reward_lab.charts.text import Lines
from reward_lab.engine.core.errors import InputError, shown
from reward_lab.engine.core.export import records
from reward_lab.engine.inference.planning.plan import Plan
from reward_lab.tui.app.drawing.findings import findings_lines
from reward_lab.tui.app.drawing.picture import to_lines
from reward_lab.tui.app.drawing.text import table, wrapped
from reward_lab.tui.cli.arguments import only_one, value_by_name
from reward_lab.tui.cli.output import Output
from reward_lab.tui.cli.request import json_head, keywords_from

CHART_ROWS = 15


def main(options: Namespace) -> None:
    output = Output(options, figures=True)
    keywords = keywords_from(options)
    keywords["trials"] = None  # here each length gives a curve
    request = PlanRequest(
        load_designs(options.scenarios, keywords),
        value_by_name("--difference", options.difference),
        within=options.within,
        spread=options.spread,
        people=_whole_numbers("--people", options.people),
        trials=_whole_numbers("--trials", options.trials),
        variant=only_one("--variant", options.variant),
        fits=options.fits,
        jobs=options.jobs,
    )
    setups = list(request.setups.values())
    output.notice(*dict.fromkeys(note for setup in setups for note in setup.notes))
    with output.progress("Simulating"):
        result = plan(request)
    answer = [row for text in result.sentences() for row in wrapped(text, output.width)]
    caveats = wrapped(" ".join(result.assumptions()), output.width, "dim")
    caveats += findings_lines(result.findings(), output.width)
    output.tell([*answer, *caveats])
    if output.wants("csv"):
        output.write_csv([result.columns()])
    if output.wants("json"):
        head = json_head(setups[0]) | {"parameters": setups[0].fixed} | _json_head(result)
        output.write_json(head, "power", [result.columns()])
    if output.wants_figure:
        output.draw(plan_picture(result), setups[0].title if len(setups) == 1 else "")
    if output.wants("text"):
        chart = to_lines(power_chart(result), (output.width, CHART_ROWS), output.look.pen)
        output.show([*answer, [], *chart, [], *_table(result), [], *caveats])


def _whole_numbers(option: str, texts: Sequence[str]) -> list[int]:
    """Return the numbers of an option such as `--people 15,40`, which can also be repeated."""
    items = [item.strip() for text in texts for item in text.split(",")]
    for item in items:
        if not item.isdecimal() or len(item) > 9:
            raise InputError(
                f"{option}: found {shown(item)}; allowed are whole numbers, as in 20,40."
            )
    return list(map(int, items))


def _table(result: Plan) -> Lines:
    """Return a row for each design, with its power at each number of people."""
    rows = [
        [result.label(one), *(f"{one.estimate.power(size):.0%}" for size in result.people)]
        for one in result.curves
    ]
    return table([result.unit, *(f"{size:,}" for size in result.people)], rows)


def _json_head(result: Plan) -> dict[str, object]:
    effect = result.effect
    return {
        "difference": {effect.parameter.name: effect.difference},
        "within": effect.within,
        "spread": effect.spread,
        "sentences": result.sentences(),
        "assumptions": result.assumptions(),
        "warnings": result.findings(),
        "needed": records(result.needed_columns()),
    }
