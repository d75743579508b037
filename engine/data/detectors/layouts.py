"""These detectors ask about a sheet that lacks the task's columns, or that has another task's."""

from collections.abc import Sequence

import numpy as np

from reward_lab.engine.core.errors import listed
from reward_lab.engine.data.columns import STEP, Column, absent_columns, match_columns
from reward_lab.engine.data.context import FileFormat, ReadingContext
from reward_lab.engine.data.detectors.headings import wide_table
from reward_lab.engine.data.guessing import SAMPLE_ROWS, TrialReading, propose_columns
from reward_lab.engine.data.logs import NEARLY_EVERY, gathered_from_steps, step_numbers
from reward_lab.engine.data.questions import Answer, Question, answer
from reward_lab.engine.data.recipe import NONE, Option, column
from reward_lab.engine.data.sheet import Sheet
from reward_lab.engine.data.table import TrialTable

MOST_STEPS = 4  # rows of one trial


def lacking_columns(
    context: ReadingContext, lacking: Sequence[Column], reads: TrialReading, table: TrialTable
) -> Question | None:
    """Ask which headings hold the required columns that were not found."""
    if not lacking:
        return None
    task, sheet = context.task, table.sheet
    if question := wide_table(table):
        return question
    rivals = [one for one in _fitting_tasks(context, sheet) if one.has_choices and one != task]
    rival, found = rivals[0] if rivals else None, task.required_count - len(lacking)
    if rival and not table.recipe.columns and rival.required_count > max(found, 2):
        return _another_task(table, task, rival)

    names = ", ".join(wanted.name for wanted in lacking)
    if sheet.has_header:
        headings = ", ".join(heading for heading in sheet.headings if heading)
        problem = f"has no column for {names}. Its columns are: {headings}."
    else:
        problem = (
            f"has no header, so give the columns for {names} by position, from 1 to "
            f"{len(sheet.headings)}."
        )
    answers = _step_answers(table, lacking)
    if not answers:
        layout = list(table.layout.values())
        for options in propose_columns(sheet, table.places, lacking, layout, reads):
            meaning = listed((f"{option.name} is '{option.value}'" for option in options), 12)
            answers.append(answer(meaning, *options))
    if len(lacking) == 1 and lacking[0].otherwise:
        answers.append(answer(lacking[0].otherwise, column(lacking[0].name, NONE)))
    if rival and found <= rival.required_count:
        answers.append(task_answer(rival))
    if not answers:
        problem += f" Name one with --column {lacking[0].name}=HEADING."
    return table.question(problem, *answers)._replace(doubts_the_task=True)


def _step_answers(table: TrialTable, lacking: Sequence[Column]) -> list[Answer]:
    """Return the answers that gather each trial from several rows, if that gives more columns."""
    sample, layout, answers = table.sheet.take(slice(SAMPLE_ROWS)), [*table.layout.values()], []
    for place, cells in enumerate(sample.columns if table.is_undecided(STEP.name) else ()):
        step = step_numbers(cells)
        step = step[step >= 0]
        count = step.max(initial=0) + 1
        if not 1 < count <= min(MOST_STEPS, len(step) / 2):
            continue
        if (np.diff(step) % count == 1).mean() < NEARLY_EVERY:
            continue
        places = match_columns(gathered_from_steps(sample, place), layout, table.recipe.columns)
        is_useful = len(absent_columns(places, layout, generate=False)) < len(lacking)
        if is_useful or STEP.hints_in(sample.headings[place]):
            heading = sample.name_of(place)
            answers.append(
                answer(
                    f"each trial has a row for each '{heading}'",
                    column(STEP.name, heading),
                    evidence=f"its {count} values come in turn",
                )
            )
    return answers


def another_task(context: ReadingContext, table: TrialTable) -> Question | None:
    """Ask if the file fits a more particular task. Any such file has a simpler task's columns."""
    task, sheet = context.task, table.sheet
    if not task.has_choices or "action" not in table or table.was_mentioned("action"):
        return None
    if sheet.computed or sheet.carried or (sheet.is_own and task.states_scale):
        return None
    fitting = _fitting_tasks(context, sheet)
    if not fitting or fitting[0].required_count <= task.required_count + 1:
        return None
    meant = answer("this task is meant", column("action", table.heading("action")))
    return _another_task(table, task, fitting[0], meant)


def _fitting_tasks(context: ReadingContext, sheet: Sheet) -> list[FileFormat]:
    """Return the tasks whose required columns are all there, the most particular first."""
    fitting = []
    for task in context.all_tasks:
        places = match_columns(sheet, task.columns(), {})
        if task.layout and not absent_columns(places, task.columns(), generate=False):
            fitting.append(task)
    return sorted(fitting, key=lambda task: -task.required_count)


def _another_task(
    table: TrialTable, task: FileFormat, other: FileFormat, *more: Answer
) -> Question:
    problem = (
        f"these look like data from the {other.title}, not the {task.title}. Use the scenario "
        f"'{other.name}'."
    )
    return table.question(problem, task_answer(other, is_clear=True), *more)


def task_answer(task: FileFormat, is_clear: bool = False) -> Answer:
    evidence = "the file has that task's columns" if is_clear else ""
    return answer(
        f"they are from the {task.title}", Option("scenario", task.name), evidence=evidence
    )
