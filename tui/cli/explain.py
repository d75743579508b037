"""`reward-lab explain`."""

from argparse import Namespace

from reward_lab.charts.text import bold, line
from reward_lab.charts.views import VIEWS
from reward_lab.charts.views.scene import Scene
from reward_lab.charts.views.stages import stages_of
from reward_lab.engine.core.export import as_csv, as_json, records
from reward_lab.engine.simulation.runs import is_anonymous, run_one
from reward_lab.tui.app.drawing.arithmetic import Arithmetic
from reward_lab.tui.cli.output import Output
from reward_lab.tui.cli.request import request

MOST_DIAGRAM_ROWS = 11


def main(options: Namespace) -> None:
    output = Output(options)
    asked = request(options, output)
    person = asked.data and asked.scenario.person(asked.data)
    run = run_one(asked.experiment, person)
    index = (
        run.data.nearest(asked.scenario.view.trial)
        if options.trial is None
        else run.data.index_of(options.trial)
    )
    columns = run.columns(is_anonymous(asked.experiment, person, 1))
    row = {name: values[index : index + 1] for name, values in columns.items()}
    if output.format == "csv":
        return output.write(as_csv([row]))
    if output.format == "json":
        return output.write(as_json(asked.head() | {"trial": records(row)[0]}))
    lines = asked.heading(output.width)
    lines += [line(bold(f"Participant {person.people[0]}")), []] if person else []
    view, learners = VIEWS[run.experiment.task.name], run.experiment.learners
    # Learners that choose each have trials of their own.
    for learner in learners if run.experiment.task.moves else learners[:1]:
        scene = Scene(run, index, learner=learner.name)
        if view.diagram and (
            diagram := view.diagram.draw(scene, (output.width, MOST_DIAGRAM_ROWS))
        ):
            lines += [*diagram, []]
        arithmetic = Arithmetic(view, scene, output.width)
        lines += [*arithmetic.whole(stages_of(scene, whole=True)), []]
    return output.show(lines[:-1])
