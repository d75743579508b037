"""`reward-lab explain` shows one trial's arithmetic."""

from argparse import Namespace
from dataclasses import replace

from reward_lab.api.request import Setup
from reward_lab.api.running import ExplainRequest, Explanation, explain, explained_rows
from reward_lab.charts.text import Lines, bold, line
from reward_lab.charts.views import VIEWS
from reward_lab.charts.views.scene import Scene
from reward_lab.charts.views.stages import stages_of
from reward_lab.engine.core.export import records
from reward_lab.tui.app.drawing.arithmetic import Arithmetic
from reward_lab.tui.app.drawing.look import Pen
from reward_lab.tui.app.drawing.picture import to_lines
from reward_lab.tui.cli.output import Output
from reward_lab.tui.cli.request import heading, json_head, setup_from

MOST_DIAGRAM_ROWS = 11
PICTURE_ROWS = 18  # for a view that is mostly a map


def main(options: Namespace) -> None:
    output = Output(options)
    setup = setup_from(options)
    output.notice(*setup.notes)
    explanations = explain(ExplainRequest(setup, options.trial, options.time))
    if output.wants("csv"):
        output.write_csv(explained_rows(explanations))
    if output.wants("json"):
        rows = [row for table in explained_rows(explanations) for row in records(table)]
        trials = {"trial": rows[0]} if len(rows) == 1 else {"trials": rows}
        output.write_json(json_head(setup) | trials)
    if output.wants("text"):
        lines = heading(setup, output.width)
        for design, explanation in explanations.items():
            if design:
                lines += [line(bold(f"Design: {design}")), []]
            lines += _text(setup, explanation, output.width, output.look.pen)
        output.show(lines[:-1])  # without the last gap


def _text(setup: Setup, explanation: Explanation, width: int, pen: Pen) -> Lines:
    lines: Lines = []
    if setup.data:
        lines += [line(bold(f"Participant {setup.data.people[0]}")), []]
    task, learners = setup.experiment.task, setup.experiment.learners
    view, room = VIEWS[task.kind], (width, PICTURE_ROWS)
    # Learners that choose each have trials of their own. Others share one trial, and one scene.
    for learner in learners if task.choice_stages else learners[:1]:
        scene = Scene(explanation.run, explanation.row, learner=learner.name, time=explanation.time)
        diagram = view.diagram.draw(scene, (width, MOST_DIAGRAM_ROWS)) if view.diagram else []
        if view.picture:
            own = replace(scene, hidden=[one.name for one in learners if one is not learner])
            diagram = to_lines(view.picture(own, room), room, pen)
        if diagram:
            lines += [*diagram, []]
        lines += [*Arithmetic(view, scene, width).whole(stages_of(scene, whole=True)), []]
    return lines
