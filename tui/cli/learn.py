"""`reward-lab learn` opens the course or one lesson, or writes a handout or a student's report."""

from argparse import Namespace

from reward_lab.engine.core.errors import InputError, counted, located
from reward_lab.engine.core.parameters import checked_number
from reward_lab.scenarios.lessons.lesson import Lesson
from reward_lab.scenarios.lessons.loading import load_lesson
from reward_lab.scenarios.memory import login
from reward_lab.tui.cli.app import launch, require_terminal
from reward_lab.tui.cli.output import Output
from reward_lab.tui.course.lessons.handout import handout
from reward_lab.tui.course.lessons.progress import Journal
from reward_lab.tui.course.lessons.report import report_as_csv, report_of


def main(options: Namespace) -> int:
    output = Output(options)
    lesson = load_lesson(options.lesson) if options.lesson else None
    wants_handout = options.handout or options.answers
    if options.report:
        if wants_handout:
            raise InputError("--report and a handout are two files. Ask for one at a time.")
        _write_report(lesson, options.participant, output)
        return 0
    if options.participant is not None:
        raise InputError("--participant gives the name on a report. Add --report.")
    if wants_handout or options.output:
        if lesson is None:
            raise InputError(
                "name the lesson to print, as in `reward-lab learn surprise --handout`, or add "
                "--report."
            )
        output.write([handout(lesson, with_answers=options.answers)])
        return 0
    return _open(lesson, options)


def _open(lesson: Lesson | None, options: Namespace) -> int:
    """Run the app, in the lesson if there is one, and otherwise at the home's list of lessons."""
    index = None
    if lesson and options.step is not None:
        with located("--step"):
            checked_number(options.step, (1, len(lesson.steps)), integer=True)
        index = options.step - 1
    name = options.lesson or "surprise"
    require_terminal(f"reward-lab learn {name} --handout` or `reward-lab run step")

    from reward_lab.tui.course.lessons.screen import LessonScreen
    from reward_lab.tui.course.lessons.session import LessonSession

    if lesson is None:
        return launch(None, options, at_lessons=True)
    return launch(lambda: LessonScreen(LessonSession(lesson, Journal(), index)), options)


def _write_report(lesson: Lesson | None, participant: str | None, output: Output) -> None:
    """Write the report of one lesson, or with no lesson, of every one that was begun."""
    if output.wants("json"):
        raise InputError("a report is a CSV file, and cannot be JSON. End its name with .csv.")
    journal = Journal()
    records = journal.records()
    if lesson:
        records = {name: record for name, record in records.items() if name == lesson.name}
    student = (participant or "").strip()
    if not student:
        student = output.paths[0].stem if output.paths else login()
    output.write(report_as_csv(report_of(records, student, journal.key())))
    done = sum(record.done for record in records.values())
    output.notice(
        f"The name on the report is '{student}', and --participant changes that. It has "
        f"{counted(len(records), 'lesson')} begun and {done} done."
    )
