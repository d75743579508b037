"""`reward-lab recover`."""

from argparse import Namespace

from reward_lab.engine.export import as_csv, as_json
from reward_lab.engine.recover import AGENTS, recover
from reward_lab.tui.commands.output import Output
from reward_lab.tui.commands.request import Request, adjusted
from reward_lab.tui.drawing.text import beside, bold, dim, line, wrapped
from reward_lab.tui.pages import recover as page


def main(options: Namespace) -> None:
    output = Output(options)
    asked = Request(*adjusted(options), data=None)
    output.notice(*asked.notes)
    agents = AGENTS if options.agents is None else options.agents
    with output.progress("Simulating and fitting"):
        result = recover(
            asked.experiment, options.variant, asked.given, agents, options.prior, options.jobs
        )
    if output.format == "csv":
        return output.write(as_csv([result.columns()]))
    if output.format == "json":
        head = asked.head() | {
            "parameters": asked.given,
            "trials": result.trials,
            "ranges": result.ranges,
            "recovery": [row._asdict() | {"verdict": row.verdict} for row in result.summary()],
            "variants": result.variants,
            "confusion": result.confusion,
        }
        return output.write(as_json(head, "agents", [result.columns()]))
    half = output.width // 2
    ranges = ", ".join(
        f"{name} {low:.3g} to {high:.3g}" for name, (low, high) in result.ranges.items()
    )
    lines = [
        line(
            bold(asked.scenario.title),
            dim(f"  {result.agents} {result.variants[0]} agents, {result.trials} trials each"),
        ),
        *wrapped(f"True values are drawn evenly from: {ranges}.", output.width, "dim"),
        [],
        line(bold("Recovered (up) against true")),
    ]
    charts = [page.scatter(result, name, (half - 1, 10), output.look.pen) for name in result.true]
    for first in range(0, len(charts), 2):
        lines += beside(
            charts[first], half, [spans for c in charts[first + 1 : first + 2] for spans in c]
        )
    lines += [[], *page.summary(result)]
    if len(result.variants) > 1:
        lines += [[], *page.confusions(result)]
    return output.show(lines)
