"""These detectors ask about codes that may not be choices, and about how a column counts."""

import re

import numpy as np

from reward_lab.engine.core.errors import listed
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.data.cells import Cells, as_code, natural_order, written
from reward_lab.engine.data.codes import BY_LABEL, count_codes, label_codings, positions_in
from reward_lab.engine.data.columns import words_of
from reward_lab.engine.data.computed import as_identifier
from reward_lab.engine.data.misses import MISS_LIKE, minus_one_is_a_miss, needed_columns
from reward_lab.engine.data.parsing import recoding_answers
from reward_lab.engine.data.questions import Question, answer, miss_answer, no_miss_answer
from reward_lab.engine.data.recipe import BLANK, NONE, Option, column
from reward_lab.engine.data.sheet import spelling
from reward_lab.engine.data.table import TrialTable

ROWS_FOR_EACH_LEVEL = 4  # With this many, an input's values are codes and not measurements.
_FORCED_CELL = re.compile(r"(forced?|instructed)([ _-]?(choice|trial))?", re.I)
_FORCED_HEADING = re.compile(r"(is)?(forced?|instructed|free)(choice|trial)?")


def signed_codes(table: TrialTable) -> Question | None:
    """Ask about a −1 that may be a side, a miss or an option."""
    for wanted in needed_columns(table):
        if minus_one_is_a_miss(table, wanted) is not None:
            continue
        name = wanted.name
        minus, zero = (table.holding(name, code) & table.answered for code in ("-1", "0"))
        answers = [miss_answer(name, "-1")]
        if not zero.any():
            is_common = minus.mean() > 0.2
            answers.insert(0 if is_common else 1, no_miss_answer("−1 is one of the options", name))
        else:
            answers.insert(0 if zero.sum() < minus.sum() else 1, miss_answer(name, "0"))
            if wanted.is_open or (wanted.options > 2 and not wanted.within):
                answers.append(no_miss_answer("−1, 0 and 1 are all options", name))
        codes = listed(sorted(count_codes(table, name, table.answered), key=natural_order))
        allowed = f"its codes are {codes}, so that could be a side, an option or a missed trial"
        return table.fault(minus, name, allowed, *answers)
    return None


def codes_for_a_miss(table: TrialTable) -> Question | None:
    """Ask about a code such as 99, where there is room for it among the options."""
    for wanted in table.found:
        if wanted.raw or wanted.labels or wanted.name in table.sheet.computed or not wanted.options:
            continue
        if not any(map(MISS_LIKE.fullmatch, table.labels[wanted.name])):
            continue
        found = count_codes(table, wanted.name, table.answered)
        suspects = [code for code in found if MISS_LIKE.fullmatch(code)]
        if len(suspects) < len(found) <= (2 if wanted.within else wanted.options):
            return miss_or_option(table, wanted.name, suspects)
    return None


def miss_or_option(table: TrialTable, name: str, suspects: list[str]) -> Question | None:
    if NONE in table.miss_codes(name):
        return None
    return table.fault(
        table.answered & (positions_in(table, name, suspects) >= 0),
        name,
        "that often marks a missed trial",
        miss_answer(name, *suspects),
        no_miss_answer("it is one of the options", name),
    )


def two_ways_of_counting(table: TrialTable) -> Question | None:
    """Ask about a column whose values fit two of: counting from 0, from 1, and by label."""
    for wanted in (one for one in table.found if one.labels and not one.raw):
        name, heading = wanted.name, table.heading(wanted.name)
        found = count_codes(table, name, table.answered)
        codes = sorted(found, key=natural_order)
        readings = {
            tuple(map(coding.index, codes)): (how, coding)
            for how, coding in label_codings(table, wanted, found).items()
            if found.keys() <= set(coding)
        }
        if len(readings) < 2:
            continue
        answers = []
        for numbers, (how, coding) in readings.items():
            options = [column(name, f"{as_identifier(heading)} - {coding[0]}")]
            if how == BY_LABEL or not table.sheet.has_header:
                pairs = zip(codes, numbers, strict=True)
                options = [Option("code", f"{code}:{number}", name) for code, number in pairs]
            meaning = f"it {how}, so that {codes[0]} is '{wanted.labels[numbers[0]]}'"
            answers.append(answer(meaning, *options))
        return table.question(
            f"'{heading}' is {listed(codes, 8)}, and the task has {len(wanted.labels)} values for "
            f"{name}.",
            *answers,
        )
    return None


def other_words_for_labels(table: TrialTable) -> Question | None:
    """Ask about words that are not the task's labels, or an empty choice that may be an action.

    Where one action is to do nothing, many programs leave its cell empty, and still pay.
    """
    for wanted in (one for one in table.found if one.labels and not one.raw):
        name, labels = wanted.name, list(map(as_code, wanted.labels))
        if name in table.recipe.codes or table.miss_codes(name) or table.sheet.is_own:
            continue
        codes, odd = sorted(count_codes(table, name, table.answered)), table.empty(name)
        odd &= ~table.empty("reward") & ~table.flag("missed")
        may_be_blank = name == "action" and len(codes) == len(labels) - 1 == 1 and odd.any()
        unknown = [code for code in codes if code not in labels] + ([BLANK] if may_be_blank else [])
        unused = [number for number, label in enumerate(labels) if label not in codes]
        are_words = may_be_blank or not any(map(str.isdigit, codes))
        if not (are_words and 0 < len(unknown) == len(unused) <= 2):
            continue
        known = [(code, labels.index(code)) for code in codes if code in labels]
        answers = []
        for numbers in dict.fromkeys([tuple(unused[::-1]), tuple(unused)]):
            pairs = list(zip(unknown, numbers, strict=True))
            meaning = listed(f"{code} is '{wanted.labels[number]}'" for code, number in pairs)
            options = (Option("code", f"{code}:{n}", name) for code, n in (*known, *pairs))
            answers.append(answer(meaning, *options))
        if may_be_blank:
            answers.append(answer("an empty cell is a missed trial", Option("code", NONE, name)))
        else:
            odd = table.answered & (positions_in(table, name, unknown) >= 0)
            answers += [miss_answer(name, *unknown)] if known else []
        return table.fault(odd, name, f"the task has {listed(wanted.labels, 8)}", *answers)
    return None


def input_in_other_codes(table: TrialTable) -> Question | None:
    """Ask about an input's codes, as equations compare them with the learner's own values."""
    for wanted in table.found:
        name, levels = wanted.name, wanted.levels
        if not wanted.is_input or len(levels) < 2 or name in table.recipe.codes:
            continue
        is_other = table.answered & ~np.isin(table.numbers(name), levels)
        if not is_other.any():
            continue
        found = np.unique(table.numbers(name)[table.answered])
        is_outside = found[0] < levels[0] or found[-1] > levels[-1]
        are_codes = len(found) <= min(len(levels), table.answered.sum() / ROWS_FOR_EACH_LEVEL)
        if are_codes and (is_outside or len(found) == len(levels)):
            texts, expected = list(map(written, found)), listed(map(written, levels))
            return table.fault(
                is_other,
                name,
                f"it holds {listed(texts)}, and the learner's [inputs] has {expected}",
                *recoding_answers(wanted, texts),
                answer("the values are right as they are", Option("code", NONE, name)),
            )
    return None


def is_response_time(heading: str) -> bool:
    return bool(re.search(r"\brt\b|(reaction|response) ?time|latency", " ".join(words_of(heading))))


def untimed_choices(table: TrialTable) -> Question | None:
    """Ask about choices whose time is −1 or 0. Some programs choose when time runs out."""
    sheet, answered = table.sheet, table.answered
    settled = {*map(sheet.find, table.recipe.missing), *sheet.carried}
    for place, heading in enumerate(sheet.headings):
        if place in settled or not is_response_time(heading):
            continue
        times = sheet.columns[place].numbers()
        rows = answered & (times <= 0)
        if not 0 < rows.sum() < answered.sum() / 2 or np.ptp(times[rows]) > 0:
            continue  # several such values are times on another scale
        row = table.first_in_file(rows)
        all_pay_alike = "reward" in table and rows.sum() > 2 and np.ptp(table["reward"][rows]) == 0
        if times[row] < 0 or all_pay_alike:
            name, code = sheet.name_of(place), f"{times[row]:g}"
            return table.question(
                f"'{name}' is {code}, though the trial has a choice. Such rows: {rows.sum():,}.",
                miss_answer(name, code),
                no_miss_answer("those choices are real", name),
                row=row,
            )
    return None


def forced_trials(can_be_learned_from: bool, table: TrialTable) -> Question | None:
    """Ask about a column which shows that some answered trials were not free choices."""
    is_named = table.was_named("forced")
    if is_named and not can_be_learned_from:
        columns = [(table.heading("forced"), table.as_written("forced"))]
    elif table.is_undecided("forced") and not np.any(table.fields.get("forced", False)):
        columns = list(table.unused())
    else:
        return None
    for heading, cells in columns:
        rows = forced_rows(heading, cells, is_named) & table.answered
        if not 0 < rows.sum() < table.answered.sum():
            continue
        row = table.first_in_file(rows)
        code = as_code(cells.text(row))
        answers = [
            answer("they should be passed over, as misses are", Option("missing", code, heading)),
            answer("they should be scored as free choices", column("forced", NONE)),
        ]
        if can_be_learned_from:
            learned = answer(
                "they should be learned from, but not scored", column("forced", heading)
            )
            answers.insert(0, learned)
        problem = f"'{heading}' is {code}, as on a forced trial. Such rows: {rows.sum():,}."
        return table.question(problem, *answers, row=row)
    return None


def forced_rows(heading: str, cells: Cells, is_named: bool) -> Array:
    """Return the rows that a column calls forced, by a word or by a flag of 0 and 1."""
    rows = cells.matching(_FORCED_CELL.fullmatch) if cells.texts else np.zeros(len(cells), bool)
    if not rows.any() and (is_named or _FORCED_HEADING.fullmatch(spelling(heading))):
        flags = cells.numbers()
        if np.isin(flags[~np.isnan(flags)], (0, 1)).all():
            is_flag_of_free = "free" in heading.lower() and not heading.startswith("(")
            return np.asarray(flags == (0 if is_flag_of_free else 1))
    return rows
