"""This module makes one dataset of all the files' trials, with one account of how they were read.

It also raises the questions that can be judged only when everyone's trials are known.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from reward_lab.engine.core.dataset import (
    CODING,
    LEFT_OUT,
    Dataset,
    Fact,
    Origin,
    Scale,
    blank_rows,
)
from reward_lab.engine.core.errors import InputError, counted, listed, shown
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.data.cells import natural_order
from reward_lab.engine.data.codes import own_codes_answer
from reward_lab.engine.data.columns import REWARD_SCALE
from reward_lab.engine.data.context import ReadingContext
from reward_lab.engine.data.misses import MISS_REASON
from reward_lab.engine.data.order import nobody_has_several
from reward_lab.engine.data.people import ONE_PERSON
from reward_lab.engine.data.questions import (
    NONE,
    DataQuestion,
    ReadingInstructions,
    answer,
    leave_out,
)
from reward_lab.engine.data.rewards import ENOUGH_REWARDS, outlying_ends
from reward_lab.engine.data.roster import short_file_names, trait
from reward_lab.engine.data.scales import (
    FoundScale,
    bulk_of,
    find_scale,
    one_scale_answer,
    put_on_one_scale,
    rescaling_answer,
    sampled_rewards,
)
from reward_lab.engine.data.sessions import join_sessions
from reward_lab.engine.data.table import FileTrials

ROWS_AT_A_TIME = 4096  # This many records stay in the processor's cache while they are filled.
ANOTHER_UNIT = 4  # People whose largest rewards differ by this factor may be paid in another unit.
MOST_LEFT_OUT = 8  # An answer offers to leave out no more people than this.
MAX_FOLDER_DEPTH = 64


def join_files(
    context: ReadingContext,
    instructions: ReadingInstructions,
    given: Sequence[FileTrials],
    more_facts: Sequence[Fact] = (),
) -> Dataset:
    """Return one dataset of everyone in these files."""
    files = [file for file in given if file.people]
    sources = listed(file.source for file in given)
    if not files:
        raise InputError(f"{sources}: no trial remains without {listed(_said(given, LEFT_OUT))}.")
    action_codes = _share_action_codes(files)
    rows = records_of(files, context.row)
    missed = int(np.count_nonzero(_field(files, "missed")))
    if missed == len(rows):
        raise InputError(f"{sources}: every trial is missed ({listed(_said(files, MISS_REASON))}).")

    amounts = [_field(files, "reward")]
    if any(file.has_payouts for file in files):
        amounts += [_field(files, "reward_0"), _field(files, "reward_1")]
    _ask_about_suspect_actions(files, rows, action_codes)
    _ask_about_suspect_rewards(files, amounts)

    origins = _origins(files, name_the_files=len(given) > 1)
    # Where several files have the same finding, the first file's is kept.
    findings = {finding.title: finding for file in reversed(files) for finding in file.findings}
    data = Dataset(
        rows,
        starts=np.cumsum(np.concatenate([[0], *(np.diff(file.starts) for file in files)])),
        people=list(origins),
        scale=context.scale,
        options=max(len(action_codes), 2) if action_codes else 0,
        origins=origins,
        findings=tuple(findings.values()),
    )
    data, scale_fact = _with_scale(context, instructions, files, data, amounts, len(rows) - missed)
    data, session_fact = join_sessions(data, files, instructions, context.settings.get("restart"))

    source = given[0].source if len(given) == 1 else counted(len(given), "file")
    size = f"{counted(len(data.people), 'person', 'people')}, {counted(len(rows), 'trial')}"
    account = [Fact(f"Read {source}", f"{size}, {missed:,} missed")]
    account += _merged_facts(files, are_sessions=session_fact is not None)
    if session_fact:
        account.append(session_fact)
    account += [*more_facts, scale_fact]
    reused = dict.fromkeys(origin.id for name, origin in data.origins.items() if name != origin.id)
    if reused:
        text = f"IDs in several files are separate people: {listed(reused)}"
        account.append(Fact("People", text))
    if empty := [file.source for file in given if not file.people]:
        account.append(Fact(LEFT_OUT, f"files in which no trial remains: {listed(empty)}"))
    return replace(data, account=tuple(account))


def records_of(files: Sequence[FileTrials], row: np.dtype[np.void]) -> Array:
    """Return one record for each trial of these files, filled from their fields."""
    rows, blank = np.empty(sum(file.size for file in files), row), blank_rows(ROWS_AT_A_TIME, row)
    done = 0
    for file in files:
        for first in range(0, file.size, ROWS_AT_A_TIME):
            piece = rows[done : done + min(ROWS_AT_A_TIME, file.size - first)]
            piece.view(np.uint8)[:] = blank[: len(piece)].view(np.uint8)
            for name, values in file.fields.items():
                piece[name] = values[first : first + ROWS_AT_A_TIME]
            done += len(piece)
    return rows


def _field(files: Sequence[FileTrials], name: str) -> Array:
    """Return one field of all the files, with NaN for a file that lacks it."""
    pieces = [
        file.fields[name] if name in file.fields else np.full(file.size, np.nan) for file in files
    ]
    return pieces[0] if len(pieces) == 1 else np.concatenate(pieces)


def _said(files: Sequence[FileTrials], topic: str) -> list[str]:
    """Return each different thing that the files' facts say on a topic."""
    texts = (fact.text for file in files for fact in file.facts if fact.topic == topic)
    return list(dict.fromkeys(texts))


def _origins(files: Sequence[FileTrials], name_the_files: bool) -> dict[str, Origin]:
    """Return each person's origin by their name, which is their ID unless two files have it."""
    paths = [Path(file.source).absolute().parts for file in files]
    for depth in range(1, MAX_FOLDER_DEPTH + 1):  # as few folders as tell the files apart
        file_names = ["/".join(path[-depth:]) for path in paths]
        if len(set(file_names)) == len(file_names):
            break
    short_names = short_file_names(file_names)
    files_with_id = Counter(own_id for file in files for own_id in file.people)
    origins: dict[str, Origin] = {}
    for file, file_name in zip(files, file_names, strict=True):
        for person, own_id in enumerate(file.people):
            name = own_id
            if files_with_id[own_id] > 1:
                name = f"{own_id} ({file.tag or short_names[file_name]})"
            while name in origins:
                name += "+"
            traits = {heading: values[person] for heading, values in file.traits.items()}
            origins[name] = Origin(own_id, file_name if name_the_files else "", traits)
    return origins


def _share_action_codes(files: Sequence[FileTrials]) -> list[str]:
    """Number the actions alike in every file, though some lack one, and return their codes."""
    codes = sorted({code for file in files for code in file.action_codes}, key=natural_order)
    fullest = max(files, key=lambda file: len(file.action_codes))
    for file in files:
        if not set(file.action_codes) <= set(fullest.action_codes):
            raise DataQuestion(
                file.source,
                f"{file.source}: its choices are coded {'/'.join(file.action_codes)}, and those of "
                f"{fullest.source} are coded {'/'.join(fullest.action_codes)}. If those are "
                "different arms, read the files separately.",
                [own_codes_answer("action")],
            )
        if list(file.action_codes) != codes:
            new_numbers = np.array([*map(codes.index, file.action_codes), -1])
            file.fields["action"] = new_numbers[file.fields["action"]]
    return codes


def _ask_about_suspect_actions(
    files: Sequence[FileTrials], rows: Array, action_codes: list[str]
) -> None:
    """Ask about an action that may mark a miss, unless its reward varies in some file."""
    for file in files:
        for code, question in file.suspect_actions.items():
            if np.ptp(rows["reward"][rows["action"] == action_codes.index(code)]) == 0:
                raise question


def _ask_about_suspect_rewards(files: Sequence[FileTrials], amounts: Sequence[Array]) -> None:
    """Ask about a reward that may mark a miss, if it stands apart from everyone's rewards too."""
    if not any(file.suspect_rewards for file in files):
        return
    outlying = set()
    for values in amounts:
        if not np.isnan(values).all():
            outlying.update(outlying_ends(values[~np.isnan(values)]))
    for file in files:
        for value, question in file.suspect_rewards.items():
            if value in outlying or len(files) == 1:
                raise question


def _with_scale(
    context: ReadingContext,
    instructions: ReadingInstructions,
    files: Sequence[FileTrials],
    data: Dataset,
    amounts: Sequence[Array],
    answered: int,
) -> tuple[Dataset, Fact]:
    """Return the data with its reward scale. `amounts` are the rewards, and then any payouts."""
    if context.task.states_scale or not context.task.has_choices:
        return data, FoundScale(context.scale, "the task's").fact
    zero_is_neutral = context.task.zero_is_neutral
    paid_by = instructions.columns.get(REWARD_SCALE.name, "")
    is_confirmed = paid_by.lower() == NONE
    if paid_by and not is_confirmed:
        return put_on_one_scale(data, paid_by, amounts, zero_is_neutral)
    sample = sampled_rewards(amounts, data.starts, np.arange(len(data.people)))
    found = find_scale(sample, answered, context.scale, zero_is_neutral)
    data = replace(data, scale=found.scale, scale_is_confirmed=is_confirmed)
    all_are_real = NONE in map(str.lower, instructions.missing.get("reward", ()))
    is_in_stated_points = found.scale == context.scale and context.scale.span > 1
    if not (is_confirmed or all_are_real or is_in_stated_points):
        _ask_about_units(data, amounts[0], files)
    return data, found.fact


def _ask_about_units(data: Dataset, rewards: Array, files: Sequence[FileTrials]) -> None:
    """Ask about people whose rewards are so unlike the rest that their unit may be another."""
    firsts = data.starts[:-1]
    highest, lowest = np.fmax.reduceat(rewards, firsts), np.fmin.reduceat(rewards, firsts)
    sizes = np.nan_to_num(np.fmax(highest, -lowest))
    odd = _unlike_the_rest(sizes, np.add.reduceat(~np.isnan(rewards), firsts, dtype=np.int32))
    if not len(odd):
        return
    rest = np.setdiff1d(np.flatnonzero(sizes > 0), odd)
    bulks = [bulk_of(sampled_rewards([rewards], data.starts, people)) for people in (odd, rest)]
    smaller, larger = sorted(max(abs(bulk.low), abs(bulk.high)) for bulk in bulks)
    if larger < 2 * smaller:
        return  # only some rare rewards set them apart

    is_odd = np.isin(np.arange(len(sizes)), odd)
    theirs = Scale(np.nanmin(lowest[is_odd]), np.nanmax(highest[is_odd]))
    others = Scale(np.nanmin(lowest[~is_odd]), np.nanmax(highest[~is_odd]))
    names = [data.people[person] for person in odd]
    answers = [rescaling_answer(data, _what_divides(data, is_odd)), one_scale_answer()]
    if len(odd) <= MOST_LEFT_OUT:
        options = (leave_out("participant", data.origins[name].id) for name in names)
        answers.insert(0, answer(f"{listed(names, 3)} should be left out", *options))
    first_rows = [(file, row) for file in files for row in file.starts[:-1]]
    file, row = first_rows[odd[0]]
    raise DataQuestion(
        file.source,
        f"{file.source}, row {file.lines[row]}: rewards are on two scales: {theirs} for "
        f"participant {listed(map(shown, names), 3)}, and {others} for the rest.",
        answers,
    )


def _unlike_the_rest(sizes: Array, trials: Array) -> Array:
    """Return the smaller of two sets of people whose largest rewards are far apart, if any."""
    judged = np.flatnonzero((trials >= ENOUGH_REWARDS) & (sizes > 0))
    order = judged[np.argsort(sizes[judged])]
    ratios = sizes[order[1:]] / sizes[order[:-1]]
    if not len(ratios) or ratios.max() < ANOTHER_UNIT:
        return np.zeros(0, int)
    paid_less, paid_more = np.split(order, [np.argmax(ratios) + 1])
    return np.sort(paid_less if len(paid_less) < len(paid_more) else paid_more)


def _what_divides(data: Dataset, is_odd: Array) -> str:
    """Return a column, or `file`, that tells these people from the rest, or else `participant`."""
    first = data.origins[data.people[0]]
    for name in [*first.traits, "file"] if first.file else first.traits:
        values = np.array(trait(data, name), object)
        theirs, others = set(values[is_odd]), set(values[~is_odd])
        if len(theirs) == len(others) == 1 and theirs != others:
            return name
    return "participant"


def _merged_facts(files: Sequence[FileTrials], are_sessions: bool) -> list[Fact]:
    """Return each of the files' facts once, naming its files unless it holds for all."""
    misses = Fact("Missed trials", f"where {' or '.join(_said(files, MISS_REASON))}")
    no_longer_true = {ONE_PERSON, nobody_has_several("session")} if are_sessions else set()
    sources: dict[Fact, list[str]] = {}
    for file in files:
        # Each of these topics becomes one sentence, where its first fact stood.
        sentences = {CODING: Fact(CODING, ", ".join(_said([file], CODING))), MISS_REASON: misses}
        true = (fact for fact in file.facts if fact not in no_longer_true)
        for fact in dict.fromkeys(sentences.get(fact.topic, fact) for fact in true):
            sources.setdefault(fact, []).append(Path(file.source).name)
    merged = []
    for fact, names in sources.items():
        if len(names) != len(files) and fact != misses:
            fact = fact._replace(text=f"{fact.text} ({listed(names, 3)})")
        merged.append(fact)
    return merged
