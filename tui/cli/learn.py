"""`reward-lab learn`."""

from argparse import Namespace

from reward_lab.engine.core.errors import InputError, counted, located
from reward_lab.engine.core.parameters import checked_number
from reward_lab.scenarios.lessons.loading import load_lesson
from reward_lab.scenarios.memory import login
from reward_lab.tui.app.terminal import launch, require_terminal
from reward_lab.tui.cli.output import Output
from reward_lab.tui.course.lessons.handout import handout
from reward_lab.tui.course.lessons.progress import Journal
from reward_lab.tui.course.lessons.report import report_of, written


def main(options: Namespace) -> int:
    output = Output(options)
    lesson = load_lesson(options.lesson) if options.lesson else None
    if options.report:
        if options.handout or options.answers:
            raise InputError("--report and a handout are two files. Ask for one at a time.")
        _report(output, options.participant, lesson.name if lesson else "")
        return 0
    if options.participant is not None:
        raise InputError("--participant names a report. Add --report.")
    if options.handout or options.answers or options.output:
        if lesson is None:
            raise InputError(
                "name the lesson to print, as in `reward-lab learn 1 --handout`, or add --report."
            )
        output.write([handout(lesson, options.answers)])
        return 0
    if lesson and options.step is not None:
        with located("--step"):
            checked_number(options.step, (1, len(lesson.steps)), integer=True)
    journal = Journal()
    require_terminal(f"reward-lab learn {options.lesson or 1} --handout` or `reward-lab run step")

    from reward_lab.tui.course.lessons.home_screen import HomeScreen, start

    if lesson:
        return launch(lambda: start(lesson, journal, options.step and options.step - 1), options)
    return launch(lambda: HomeScreen(journal), options)


def _report(output: Output, name: str | None, only: str) -> None:
    if output.format == "json":
        raise InputError(f"{output.path}: a report is a CSV file. End its name with .csv.")
    journal = Journal()
    records = {name: record for name, record in journal.records().items() if only in ("", name)}
    student = (name or "").strip() or (output.path.stem if output.path else login())
    output.write(written(report_of(records, student, journal.key())))
    done = sum(record.done for record in records.values())
    output.notice(
        f"It is signed '{student}' (--participant changes that), and has "
        f"{counted(len(records), 'lesson')} begun and {done} done."
    )
