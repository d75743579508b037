"""This module tries each answer to a question about the data, and says what it would give."""

from collections.abc import Callable
from dataclasses import replace

from reward_lab.engine.core.dataset import Dataset
from reward_lab.engine.core.errors import InputError, counted
from reward_lab.engine.data.detectors.layouts import task_answer
from reward_lab.engine.data.questions import Answer, DataQuestion, Question
from reward_lab.engine.data.reader import OpenFiles, TrialReader
from reward_lab.engine.data.recipe import NONE
from reward_lab.engine.simulation.reading import columns_of, reader_for
from reward_lab.scenarios.loading import default_scenario
from reward_lab.scenarios.scenario import Scenario
from reward_lab.scenarios.tasks.recognising import written_task_of

MOST_ROWS_TRIED = 1_000_000  # With more, trying every answer would keep the user waiting.
FURTHER_QUESTIONS = 3  # An answer is followed through this many, by their first answers.


def with_answer(scenario: Scenario, answer: Answer) -> Scenario:
    """Return the scenario with this answer's options. Another task keeps those that apply to it."""
    if answer.scenario:
        other, recipe = default_scenario(answer.scenario), scenario.source.recipe
        names = {wanted.name for wanted in columns_of(other.task)}
        columns = {name: heading for name, heading in recipe.columns.items() if name in names}
        source = replace(scenario.source, recipe=replace(recipe, columns=columns))
        scenario = replace(other, source=source)
    return scenario.answered(answer.options)


def read_or_ask(scenario: Scenario, frame: object = None, generate: bool = False) -> Dataset:
    """Read a DataFrame, or else the scenario's files. A question's answers have all been tried."""
    open_files: OpenFiles = {}

    def reader_of(answered: Scenario) -> TrialReader:
        reader = reader_for(answered.experiment, answered.source.recipe, generate)
        return replace(reader, open_files=open_files)

    def read(answered: Scenario) -> Dataset:
        if frame is None:
            return reader_of(answered).read_files(scenario.source.files)
        return reader_of(answered).read_frame(frame)[0]

    try:
        return read(scenario)
    except DataQuestion as error:
        question = error.question
    sheets = [sheet for opened in open_files.values() for sheet in opened]
    may_be_another = question.doubts_the_task and not scenario.source.recipe.columns
    task = written_task_of(sheets[-1:]) if may_be_another else None
    if task and task.name != scenario.task.name:
        others = [answer._replace(evidence="") for answer in question.answers]
        question = question._replace(answers=[task_answer(task.file_format, True), *others])
    if sum(len(sheet.lines) for sheet in sheets) <= MOST_ROWS_TRIED:
        question = _with_outcomes(question, scenario, read)
    raise DataQuestion(question)


def _with_outcomes(
    question: Question, scenario: Scenario, read: Callable[[Scenario], Dataset]
) -> Question:
    """Say what each answer gives. One that loses people, or fails, gives way to the others."""
    tried = [_tried(scenario, answer, read) for answer in question.answers]
    most = max((people for _, people in tried), default=0)
    kept, losing, failing = [], [], []
    for answer, people in tried:
        if not people:
            failing.append(answer)
        elif people < most and not (answer.evidence or question.keeps_its_order):
            leaves_out = any(option.kind in ("where", "table") for option in answer.options)
            loss = counted(most - people, "person", "people")
            remark = f"that leaves out {loss}" if leaves_out else f"that merges {most} people"
            losing.append(answer._replace(outcome=f"{answer.outcome}; {remark}"))
        else:
            kept.append(answer)
    # That the file has a second fault is no reason to deny the first.
    only_deny = all(option.value == NONE for answer in kept for option in answer.options)
    answers = [*failing, *kept, *losing] if only_deny else [*kept, *losing, *failing]
    return question._replace(answers=answers)


def _tried(
    scenario: Scenario, answer: Answer, read: Callable[[Scenario], Dataset]
) -> tuple[Answer, int]:
    """Return the answer with its outcome, and how many people it gives."""
    given = answer
    for questions in range(FURTHER_QUESTIONS + 1):
        try:
            scenario = with_answer(scenario, given)
            data = read(scenario)
        except InputError as error:
            if not isinstance(error, DataQuestion) or not error.answers:
                break
            given = error.answers[0]
        else:
            outcome = f"{data.counts}, after a further question" if questions else data.counts
            return answer._replace(outcome=outcome), len(data.people)
    return answer._replace(outcome="the file then has another fault", evidence=""), 0
