"""`reward-lab check`."""

from argparse import Namespace

import numpy as np

from reward_lab.engine.checks import check
from reward_lab.engine.export import as_csv, as_json
from reward_lab.engine.findings import Finding
from reward_lab.scenarios.lessons.loading import is_lesson, load_lesson
from reward_lab.scenarios.lessons.proving import guessable, prove
from reward_lab.tui.commands.output import Output
from reward_lab.tui.commands.request import request
from reward_lab.tui.course.crowding import crowded_steps
from reward_lab.tui.drawing.text import bold, line
from reward_lab.tui.pages.check import report


def main(options: Namespace) -> int:
    output = Output(options)
    head: dict[str, object]
    data = None
    if is_lesson(options.scenario):
        lesson = load_lesson(options.scenario)
        findings = prove(lesson)
        if all(finding.level == "note" for finding in findings):
            findings = guessable(lesson) + crowded_steps(lesson) + findings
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
