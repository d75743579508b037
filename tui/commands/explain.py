"""`reward-lab explain`."""

from argparse import Namespace

from reward_lab.engine.export import as_csv, as_json, records
from reward_lab.engine.runs import is_anonymous, run_one
from reward_lab.tui.commands.output import Output
from reward_lab.tui.commands.request import request
from reward_lab.tui.drawing.text import bold, line
from reward_lab.tui.views import view_of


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
    view, lines = view_of(run.experiment.task), asked.heading(output.width)
    side = view.side(run, index)
    if person or side:
        whose = f" of participant {person.people[0]}" if person else ""
        lines += [line(bold(f"Trial {run.rows['trial'][index]}{whose}")), *side, []]
    return output.show(lines + [spans for stage in view.stages(run, index) for spans in stage])
