"""`reward-lab effects` says which classic effects of conditioning each learner shows."""

from argparse import Namespace
from typing import cast

from reward_lab.api.request import ModelKeywords, Setup
from reward_lab.api.scoring import Scorecard, load_request, scorecard
from reward_lab.charts.text import Lines, Span
from reward_lab.engine.core.export import records
from reward_lab.tui.app.drawing.scorecard import legend, scorecard_table
from reward_lab.tui.app.drawing.text import wrapped
from reward_lab.tui.cli.output import Output
from reward_lab.tui.cli.request import heading, json_head, keywords_from


def main(options: Namespace) -> None:
    output = Output(options, figures=True)
    setup, request = load_request(options.file, cast(ModelKeywords, keywords_from(options)))
    with output.progress("Searching"):
        card = scorecard(request)
    output.notice(*setup.notes, *card.notes)

    if output.wants("csv"):
        output.write_csv([card.table()])
    if output.wants("json"):
        notes = [*setup.notes, *card.notes]
        output.write_json(json_head(setup) | {"notes": notes, "effects": records(card.table())})
    if output.wants_figure:
        output.draw(card.picture(), setup.title)
    if output.wants("text"):
        output.show(_text(setup, card, output.width))


def _text(setup: Setup, card: Scorecard, width: int) -> Lines:
    effects = card.request.effects
    names, rows = scorecard_table(effects, card.columns, width)
    lines = [*heading(setup, width), *names, *rows, [], legend(card.columns), []]
    for effect in effects:
        if effect.about:
            lines += wrapped(f"{effect.title}: {effect.about}", width, "dim", Span("· ", "dim"))
    return lines
