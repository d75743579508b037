"""`reward-lab check`."""

from argparse import Namespace

import numpy as np

from reward_lab.charts.text import bold, line
from reward_lab.engine.checks.review import check
from reward_lab.engine.core.export import as_csv, as_json
from reward_lab.engine.core.findings import Finding
from reward_lab.scenarios.lessons.loading import is_lesson, load_lesson
from reward_lab.scenarios.loading import builtin_names
from reward_lab.tui.app.pages.check import report
from reward_lab.tui.cli.output import Output
from reward_lab.tui.cli.request import request
from reward_lab.tui.course.lessons.review import review

_SETTINGS = ("learner", "set", "preset", "seed", "trials", "data")


def main(options: Namespace) -> int:
    output = Output(options)
    head: dict[str, object]
    data = None
    # `blocking` is both a lesson and a scenario. Any setting means the scenario.
    is_scenario = options.scenario in builtin_names()
    has_settings = any(getattr(options, name) not in (None, []) for name in _SETTINGS)
    if is_lesson(options.scenario) and not (is_scenario and has_settings):
        lesson = load_lesson(options.scenario)
        findings = review(lesson)
        output.notice(*["This is the lesson. For the scenario, add --seed 1."] * is_scenario)
        head, heading = {"lesson": lesson.title}, [line(bold(lesson.title)), []]
    else:
        asked = request(options, None)
        output.notice(*asked.experiment.notes(asked.data))
        findings, data = check(asked.experiment, asked.data), asked.data
        head, heading = asked.head(), asked.heading(output.width)
    if output.format == "json":
        output.write(as_json(head | {"findings": findings}))
    elif output.format == "csv":
        output.write(
            as_csv([dict(zip(Finding._fields, np.array(findings, object).T, strict=True))])
        )
    else:
        output.show(heading + report(findings, output.width, data))
    return int(any(finding.level == "problem" for finding in findings))
