"""`reward-lab list`."""

from argparse import Namespace

import numpy as np

from reward_lab.charts.text import Span, bold, dim, line
from reward_lab.engine.core.export import as_csv, as_json
from reward_lab.engine.tasks import TASKS
from reward_lab.scenarios.learners.loading import builtin_learners
from reward_lab.scenarios.lessons.course import outline
from reward_lab.scenarios.loading import builtins
from reward_lab.tui.app.drawing.text import wrapped
from reward_lab.tui.cli.output import Output


def main(options: Namespace) -> None:
    output = Output(options)
    scenarios = [
        {"name": s.origin, "model": s.task.name, "title": s.title, "presets": list(s.presets)}
        for s in builtins()
    ]
    lessons = [{"number": e.number, "name": e.name, "title": e.title} for e in sorted(outline())]
    learners = [
        {"name": learner.name, "task": task.name, "title": learner.title}
        for task in TASKS.values()
        for learner in builtin_learners(task)
    ]
    if output.format == "json":
        return output.write(
            as_json({"scenarios": scenarios, "learners": learners, "lessons": lessons})
        )
    if output.format == "csv":
        rows: list[tuple[object, ...]]
        rows = [("scenario", s["name"], s["title"], " ".join(s["presets"])) for s in scenarios]
        rows += [("learner", one["name"], one["title"], "") for one in learners]
        rows += [("lesson", lesson["name"], lesson["title"], "") for lesson in lessons]
        columns = zip(("kind", "name", "title", "presets"), np.array(rows, object).T, strict=True)
        return output.write(as_csv([dict(columns)]))
    lines = [line(bold("Scenarios"), dim("   reward-lab NAME"))]
    for entry in scenarios:
        lines.append(line(Span(f"  {entry['name']:<18}", "accent"), str(entry["title"])))
        lines += wrapped(", ".join(entry["presets"]), output.width, "dim", dim(f"{'':20}presets: "))
    lines += [[], line(bold("Learners"), dim("   reward-lab SCENARIO --learner NAME"))]
    for task in TASKS:
        names = ", ".join(one["name"] for one in learners if one["task"] == task)
        lines += wrapped(names, output.width, "accent", dim(f"  {task:<18}"))
    lines += [[], line(bold("Lessons"), dim("   reward-lab learn NUMBER"))]
    for each in outline():
        lines.append(line(Span(f"{each.number:>4} {each.name:<15}", "accent"), each.title))
    return output.show(lines)
