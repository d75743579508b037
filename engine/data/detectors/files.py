"""These detectors compare several files, which may be copies, sessions, or coded differently."""

from collections.abc import Sequence

from reward_lab.engine.core.errors import listed, shown
from reward_lab.engine.data.codes import own_codes_answer
from reward_lab.engine.data.copies import find_copies, is_deliberate, words_for_copies
from reward_lab.engine.data.detectors.order import date_answers
from reward_lab.engine.data.questions import Question, answer
from reward_lab.engine.data.recipe import DIFFERENT_PEOPLE, SAME_PERSON, setting
from reward_lab.engine.data.sessions import Session, look_like_sessions
from reward_lab.engine.data.table import TrialTable


def copied_files(are_named: bool, tables: Sequence[TrialTable]) -> Question | None:
    """Ask about a file whose every trial is in another. If `are_named`, none is a folder."""
    if tables[0].recipe.ids or not (copies := find_copies(tables)):
        return None
    if is_deliberate(copies, are_named):
        return None
    answers = [
        answer("each trial should count once", SAME_PERSON, evidence="the trials are the same"),
        answer("both should count", DIFFERENT_PEOPLE),
    ]
    return Question(next(iter(copies)).source, f"{words_for_copies(copies)}.", answers)


def different_action_codes(tables: Sequence[TrialTable]) -> Question | None:
    """Ask about a file whose choices have codes that the file with the most codes lacks."""
    fullest = max(tables, key=lambda table: len(table.action_codes))
    for table in tables:
        if "offered" not in table.fields and not set(table.action_codes) <= {*fullest.action_codes}:
            return table.question(
                f"its choices are coded {'/'.join(table.action_codes)}, and those of "
                f"{fullest.source} are coded {'/'.join(fullest.action_codes)}. If those are "
                "different arms, read the files separately.",
                own_codes_answer("action"),
            )
    return None


def files_as_sessions(people: dict[str, list[Session]]) -> Question | None:
    """Ask whether someone's files are their sessions, and then whether learning carries over."""
    in_several = [name for name, sessions in people.items() if len(sessions) > 1]
    if not in_several:
        return None
    likely = [name for name in in_several if look_like_sessions(people[name])]
    name = (likely or in_several)[0]
    table = people[name][1].table
    is_told, needs_restart = table.recipe.ids == "same", table.settings.get("restart") == ""
    if is_told and not needs_restart:
        return None
    meaning = "those are one person's sessions"
    evidence = "the files' names, sessions or trial numbers follow on" if likely else ""
    answers = [answer(meaning, SAME_PERSON, evidence=evidence)]
    if needs_restart:
        same = [] if is_told else [SAME_PERSON]
        outcomes = {"session": "starts afresh", "never": "carries on"}
        answers = [
            answer(f"{meaning}, and learning {words}", *same, setting("restart", when))
            for when, words in outcomes.items()
        ]
    sources = listed((session.table.source for session in people[name]), 4)
    return Question(
        table.source,
        f"participant {shown(name)} has trials in several files: {sources}.",
        [*answers, answer("each file holds different people", DIFFERENT_PEOPLE)],
        keeps_its_order=bool(likely),
    )


def swappable_file_dates(people: dict[str, list[Session]]) -> Question | None:
    """Ask about files whose order depends on whether the day or the month comes first."""
    in_several = [sessions for sessions in people.values() if len(sessions) > 1]
    for sessions in in_several:
        table, dates = sessions[0].table, [session.date for session in sessions]
        everyones = [one.date for others in in_several for one in others if one.date]
        if (answers := date_answers(dates, table.recipe)) and date_answers(everyones, table.recipe):
            sources = listed((session.table.source for session in sessions), 4)
            problem = f"{sources}: in the dates of these sessions, day and month could be swapped."
            return Question(table.source, problem, answers)
    return None
