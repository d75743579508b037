"""These detectors ask whether a bandit's codes are its arms: they may be sides, or misses."""

import itertools
import operator
import re
from collections.abc import Iterator, Sequence

import numpy as np

from reward_lab.engine.core.errors import listed
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.data.cells import Cells, as_code, natural_order
from reward_lab.engine.data.codes import count_codes, personal_codes_question
from reward_lab.engine.data.columns import words_of
from reward_lab.engine.data.detectors.choices import forced_rows, is_response_time, miss_or_option
from reward_lab.engine.data.misses import MISS_LIKE, never_pays
from reward_lab.engine.data.questions import Question, answer, miss_answer, no_miss_answer
from reward_lab.engine.data.recipe import NONE, Option, column
from reward_lab.engine.data.table import TrialTable
from reward_lab.engine.tasks.bandit import offers

MOST_SHOWN = 100  # pictures or pairs
SHORTEST_PROBLEM = 4  # trials, on average
FEWEST_TRIALS = 12  # Fewer may differ in two columns by chance.
ROWS_COMPARED = 200
OFTEN = 0.15  # Problems that take turns change on at least this share of the trials.
BALANCED = 0.25  # The rarest problem comes at least this often, as a share of the commonest.
CLEARLY = 3  # standard errors
SAMPLE = 50_000  # trials, which show what any number would
# A code that never paid is asked about after this many trials: as one of three codes, or of more.
UNPAID_AMONG_THREE, UNPAID_AMONG_MORE = 8, 30
RARE_ZERO = 0.02  # A code of 0 on less than this share of trials may mark a miss.
# A heading with one of these words is about what was paid, chosen or timed, and not what was shown.
_NOT_SHOWN = re.compile(
    r"rew|pay|out|prob|val|mag|point|amount|mean|chos|choice|corr|resp|press|feedback|acc|best"
    r"|optimal|stay|switch|prev|time|dur|delay|jitter|onset|frame|(p|rt|iti|isi|fb|win|won|keys?)$"
)


def _may_be_shown(table: TrialTable) -> Iterator[tuple[str, Cells]]:
    """Yield the unused columns that could say what was shown: few values, which take turns."""
    rows = np.flatnonzero(table.answered[:SAMPLE])
    same_person = np.diff(table.person[rows]) == 0
    for heading, cells in () if table.sheet.is_own else table.unused():
        if any(map(_NOT_SHOWN.match, words_of(heading))):
            continue
        sample = cells.take(rows)
        if not (sample.changes() & same_person).any() or sample.empty().mean() >= 0.5:
            continue
        if len(np.unique(sample.values)) <= MOST_SHOWN:
            yield heading, cells


def _codes_in(cells: Cells, rows: Array) -> set[str]:
    label, labels = cells.labelled(as_code)
    return {labels[place] for place in np.unique(label[rows]) if place >= 0}


def _never_agree(first: list[str], second: list[str]) -> bool:
    """Return whether two columns share their codes but never a row's, as two offers would."""
    if len(first) < FEWEST_TRIALS or any(map(operator.eq, first, second)):
        return False
    return not set(first) & set(second) <= {"", "0", "1"}  # two flags may simply be opposites


def unused_sides(table: TrialTable) -> Question | None:
    """Ask about unused columns that say which option was on which side, if that changes."""
    if offers.shows_options(table) or table.was_mentioned("left") or not table.answered.any():
        return None
    answered, columns = table.answered, dict(_may_be_shown(table))
    by_side = [[one for one in columns if side in words_of(one)] for side in offers.SIDES]
    headings = [found[0] for found in by_side if found] if by_side[0] else []
    if not columns:
        return None
    rows = np.flatnonzero(answered[:ROWS_COMPARED]).tolist()
    texts = {one: [as_code(cells.text(row)) for row in rows] for one, cells in columns.items()}
    for one, other in () if headings else itertools.combinations(texts, 2):
        if _never_agree(texts[one], texts[other]):
            headings = [one, other]
            break
    choices = [as_code(table.text("action", row)) for row in rows]
    for other in () if headings or len(table.labels["action"]) <= 2 else texts:
        if _never_agree(choices, texts[other]):
            options = map(column, offers.SIDES, (table.heading("action"), other))
            return table.question(
                f"'{other}' has the codes of the arms, and is never the arm chosen.",
                answer("it is the only other option on offer", *options),
                answer("every arm is on offer", column("left", NONE), column("pair", NONE)),
                row=table.first_in_file(answered),
            )
    if not headings:
        return None
    moves = columns[headings[0]].changes() & table.same_person()
    shown, chosen = (
        _codes_in(columns[headings[0]], answered),
        count_codes(table, "action", answered),
    )
    names_the_options = chosen.keys() <= shown and not all(map(str.isdigit, chosen))
    if not moves.any() or (len(headings) == 1 and max(len(shown), len(chosen)) > 2):
        return None
    if len(shown) == 2 == len(chosen) and names_the_options:
        return None  # both options are always on offer, and the choice says which was taken
    codes, action = sorted(chosen, key=natural_order), table.heading("action")
    meaning = f"'{action}' is a side, and people learn about the options shown"
    if len(codes) > 2 or names_the_options:
        meaning = "people choose among the options shown"
    answers = [answer(meaning, *map(column, offers.SIDES, headings))]
    if len(codes) == len(headings) == 2 and len(shown) > 2 and set(codes) <= {"-1", "0", "1", "2"}:
        answers = [  # with more than two options, it matters which code is which side
            answer(
                f"{meaning}, and {codes[0]} picks '{order[0]}'", *map(column, offers.SIDES, order)
            )
            for order in (headings, headings[::-1])
        ]
    as_it_is = column("left", NONE), column("pair", NONE)
    # People repeat the option that they learn about, also when it has changed sides.
    repeats = (np.diff(table["action"]) == 0)[moves & answered[1:] & answered[:-1]]
    is_the_option = len(shown) == 2 and 2 * repeats.sum() - len(repeats) > 2 * len(repeats) ** 0.5
    answers.insert(
        0 if is_the_option else len(answers),
        answer(f"they learn about '{action}' as it is", *as_it_is),
    )
    return table.question(
        f"'{headings[0]}' changes here, so an option does not keep to one side, and '{action}' is "
        f"{listed(codes)}.",
        *answers,
        row=int(np.argmax(moves)) + 1,
    )


def lone_side(table: TrialTable) -> Question | None:
    """Ask about a side of 1 that has no other beside it. It is the left of 1–2, or the right."""
    if not offers.named_sides(table) or offers.side_codes(table) != ["1"]:
        return None
    return table.question(
        f"'{table.heading('action')}' is always 1, which could be either side.",
        answer("1 is the right", Option("code", "1:2", "action")),
        answer("1 is the left", Option("code", "1:0", "action")),
        row=table.first_in_file(table.answered),
    )


def unused_pairs(table: TrialTable) -> Question | None:
    """Ask about an unused column whose values take turns, as several problems would."""
    if offers.shows_options(table) or not table.is_undecided("pair"):
        return None
    rows = np.flatnonzero(table.answered[:SAMPLE])
    for heading, cells in _may_be_shown(table):
        if set(offers.SIDES) & set(words_of(heading)) or forced_rows(heading, cells, False).any():
            continue
        label, labels = cells.take(rows).labelled(as_code)
        problem, action = np.cumsum(table.problem_begins()[:SAMPLE])[rows], table["action"][rows]
        turns = (np.diff(label) != 0) & (np.diff(problem) == 0)
        _, pair = np.unique(problem * len(labels) + label, return_inverse=True)
        pairs = pair.max() + 1
        if label.min() < 0 or not turns.any() or len(rows) < SHORTEST_PROBLEM * pairs:
            continue
        if _decides(pair, action) or _decides(pair, table["reward"][rows]):
            continue  # it is the choice or the reward again
        lead, win_stay = _how_choices_follow(problem, pair, action, table["reward"][rows])
        follows, ignores = lead > CLEARLY, lead < -CLEARLY or (lead < 0 and win_stay > CLEARLY)
        counts = np.unique(label, return_counts=True)[1]
        is_designed = turns.mean() >= OFTEN and counts.min() >= BALANCED * counts.max()
        has_hint = table.layout["pair"].hints_in(heading)
        if "cond" in heading.lower() and turns.sum() < pairs:
            continue  # a condition that changes once or twice is a block, if anything
        if has_hint or follows or (is_designed and not ignores):
            values = sorted((labels[place] for place in np.unique(label)), key=natural_order)
            may_be_sides = len(values) == len(np.unique(action)) == 2
            is_clear = follows and not may_be_sides
            answers = [
                answer(
                    "each has arms of its own, learned separately",
                    column("pair", heading),
                    evidence="choices follow the last trial with that value" if is_clear else "",
                ),
                answer("the arms are the same throughout", column("pair", NONE)),
            ]
            if may_be_sides:  # then people go to the other side after a win, when it changes
                sides = answer("it says which arm is on the left", column("left", heading))
                answers.insert(0 if win_stay < -2 else 2, sides)
            question = table.question(
                f"'{heading}' changes here within one person's learning. It is {listed(values)}.",
                *answers,
                row=int(rows[np.argmax(turns) + 1]),
            )
            return question._replace(doubts_the_task=True)
    return None


def _decides(first: Array, second: Array) -> bool:
    """Return whether rows that agree in the first column always agree in the second."""
    order = np.argsort(first, kind="stable")
    return not ((np.diff(first[order]) == 0) & (np.diff(second[order]) != 0)).any()


def _how_choices_follow(
    problem: Array, pair: Array, action: Array, rewards: Array
) -> tuple[float, float]:
    """Return z scores for following each pair's own past, and for staying after a win.

    Where the pair changes, a learner of separate problems repeats what it last did with this pair.
    A learner of one problem repeats what it did on the trial before, and more so after a win. The
    first score is a sign test (McNemar 1947), and the second compares two proportions.
    """
    order = np.argsort(pair, kind="stable")
    last_of_pair = np.full(len(pair), -1)
    last_of_pair[order[1:]] = np.where(np.diff(pair[order]) == 0, order[:-1], -1)
    rows = np.flatnonzero((np.diff(pair) != 0) & (np.diff(problem) == 0)) + 1
    rows = rows[last_of_pair[rows] >= 0]
    own, before = (action[rows] == action[earlier] for earlier in (last_of_pair[rows], rows - 1))
    lead = (own.sum() - before.sum()) / np.sqrt(max(int((own != before).sum()), 1))
    won = rewards[rows - 1] > rewards.mean()
    win_stay = 0.0
    if 0 < won.sum() < len(won):
        error = 0.5 * np.sqrt(1 / won.sum() + 1 / (~won).sum())
        win_stay = (before[won].mean() - before[~won].mean()) / error
    return float(lead), float(win_stay)


def doubtful_codes(table: TrialTable) -> Question | None:
    """Ask about codes that differ between people, and about those that may mark a miss."""
    labels = table.labels["action"]
    if "action" in table.sheet.computed or table.sheet.carried:
        return None
    if len(labels) <= 2 and not any(map(MISS_LIKE.fullmatch, labels)):
        return None
    found = count_codes(table, "action", table.answered)
    arms = {name.partition("_")[2] for name in table.places if re.search(r"_\d+$", name)}
    arms |= offers.options_shown(table)
    suspects = [code for code in found if MISS_LIKE.fullmatch(code) and code not in arms]
    if len(found) > 2 and not found.keys() <= arms:
        are_arms = answer("each code is an arm of its own", Option("code", NONE, "action"))
        if question := personal_codes_question(table, "action", table.answered, are_arms):
            return question
        zeros = table.answered & table.holding("action", "0")
        if found["0"] and (found["0"] < RARE_ZERO * found.total() or never_pays(table, zeros)):
            suspects.append("0")
    return miss_or_option(table, "action", suspects) if len(suspects) < len(found) else None


def arm_that_never_pays(tables: Sequence[TrialTable]) -> Question | None:
    """Ask about a file's rarest code if it never paid in any file, as it may mark a miss."""
    for table in tables:
        is_known = "offered" in table.fields or "payouts" in table.fields or table.sheet.is_own
        if is_known or len(table.action_codes) <= 2 or NONE in table.miss_codes("action"):
            continue
        answered, found = table.answered, count_codes(table, "action", table.answered)
        code, count = found.most_common()[-1]
        rows = answered & table.holding("action", code)
        if len(found) <= 2 or count > found.total() / 5 or not never_pays(table, rows):
            continue
        paid = [one["reward"][one.answered & one.holding("action", code)] for one in tables]
        times = (cells.numbers() for heading, cells in table.unused() if is_response_time(heading))
        is_untimed = any(_mark_timeouts(own[rows], own[answered & ~rows]) for own in times)
        # Among three or more arms that do pay, one that has not yet paid is nothing odd.
        are_many = count >= (UNPAID_AMONG_THREE if len(found) == 3 else UNPAID_AMONG_MORE)
        if (is_untimed or are_many) and np.ptp(np.concatenate(paid)) == 0:
            reason = "that code is rare and never paid"
            return table.fault(
                rows,
                "action",
                f"{reason}, and has no response time of its own" if is_untimed else reason,
                miss_answer("action", code),
                no_miss_answer("it is one of the arms", "action"),
            )
    return None


def _mark_timeouts(times: Array, others: Array) -> bool:
    """Return whether these response times are absent, or are all one deadline."""
    if not (others > 0).mean() > 0.5:
        return False
    is_deadline = len(times) > 2 and times.min() >= np.nanmax(others) > np.nanmin(others)
    return bool(is_deadline or not (times > 0).any())
