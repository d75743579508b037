"""This module makes one dataset of all the files' trials, with one account of their reading."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from reward_lab.engine.core.dataset import (
    CODING,
    LEFT_OUT,
    MAX_OFFERS,
    Dataset,
    Fact,
    Origin,
    blank_rows,
    record,
)
from reward_lab.engine.core.errors import InputError, counted, listed
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.data.cells import natural_order
from reward_lab.engine.data.columns import REWARD_SCALE
from reward_lab.engine.data.conditions import visits_in, with_paired_visits
from reward_lab.engine.data.context import ReadingContext
from reward_lab.engine.data.detectors import files, rewards
from reward_lab.engine.data.misses import MISS_REASON
from reward_lab.engine.data.order import nobody_has_several
from reward_lab.engine.data.originals import FileRows
from reward_lab.engine.data.people import ONE_PERSON, traits_of
from reward_lab.engine.data.questions import ask
from reward_lab.engine.data.recipe import EACH_FILE, NONE
from reward_lab.engine.data.roster import short_file_names
from reward_lab.engine.data.scales import FoundScale, find_scale, put_on_one_scale, sampled_rewards
from reward_lab.engine.data.sessions import joined_sessions, sessions_by_person
from reward_lab.engine.data.table import TrialTable

ROWS_AT_A_TIME = 4096  # This many records stay in the processor's cache while they are filled.
MAX_FOLDER_DEPTH = 64


def join_tables(
    context: ReadingContext, given: Sequence[TrialTable], more_facts: Sequence[Fact] = ()
) -> Dataset:
    """Return one dataset of everyone in these tables, which have been decoded."""
    tables = [table for table in given if table.people]
    sources = listed(table.source for table in given)
    if not tables:
        raise InputError(f"{sources}: no trial remains without {listed(_said(given, LEFT_OUT))}.")
    missed = sum(int(np.count_nonzero(table.fields["missed"])) for table in tables)
    if missed == sum(map(len, tables)):
        raise InputError(
            f"{sources}: every trial is missed ({listed(_said(tables, MISS_REASON))})."
        )
    detectors = files.different_action_codes, *context.task.rules.across_files
    ask((*detectors, rewards.rewards_for_a_miss), tables)

    data, scale_fact = _with_scale(context, tables, _dataset(context, tables, len(given) > 1))
    session_facts = []
    if people := sessions_by_person(data, tables):
        ask((files.files_as_sessions, files.swappable_file_dates), people)
        data, session_fact = joined_sessions(data, people, context.settings.get("restart"))
        session_facts.append(session_fact)

    reused = dict.fromkeys(origin.id for name, origin in data.origins.items() if name != origin.id)
    account = _merged_facts(tables, bool(session_facts)) + session_facts
    if within := tables[0].recipe.within:
        data, conditions_fact = with_paired_visits(data, tables)
        account.append(conditions_fact)

    source = given[0].source if len(given) == 1 else counted(len(given), "file")
    account = [Fact(f"Read {source}", data.counts), *account, *more_facts, scale_fact]
    if reused and within != EACH_FILE:
        text = f"IDs in several files are separate people: {listed(reused)}"
        account.append(Fact("People", text))
    if empty := [table.source for table in given if not table.people]:
        account.append(Fact(LEFT_OUT, f"files in which no trial remains: {listed(empty)}"))
    return replace(data, account=tuple(account))


def _dataset(context: ReadingContext, tables: Sequence[TrialTable], are_several: bool) -> Dataset:
    row, per_action = context.row, context.task.rules.per_action
    tables, options = _with_shared_actions(tables, per_action), 0
    if any(table.action_codes for table in tables):
        options = max(*(len(table.action_codes) for table in tables), 2)
        options = max(options, context.settings.get("actions", 0))
        # A row is several times smaller if it has no cells for actions that do not exist.
        types = {name: row[name] for name in row.names or ()}
        row = record(**types | {name: (row[name].base, (options,)) for name in per_action})
    names = _file_names(tables)
    origins = _origins(tables, names, are_several)
    # Where several files have the same finding, the first file's is kept.
    findings = {one.title: one for table in reversed(tables) for one in table.findings}
    rows = records_of(tables, row)
    return Dataset(
        rows,
        starts=np.cumsum(np.concatenate([[0], *(np.diff(table.starts()) for table in tables)])),
        people=list(origins),
        scale=context.scale,
        options=options,
        has_offers=any("offered" in table.fields for table in tables),
        origins=origins,
        ids_are_reused=tables[0].recipe.ids == "different",
        findings=tuple(findings.values()),
        file_rows=FileRows([table.sheet for table in tables], names if are_several else ()),
        places_in_files=np.arange(len(rows), dtype=np.int32),
    )


def records_of(tables: Sequence[TrialTable], row: np.dtype[np.void]) -> Array:
    """Return one record for each trial of these tables, filled from their fields."""
    rows, blank = np.empty(sum(map(len, tables)), row), blank_rows(ROWS_AT_A_TIME, row)
    done = 0
    for table in tables:
        fields = {
            name: values for name, values in table.fields.items() if name in (row.names or ())
        }
        for first in range(0, len(table), ROWS_AT_A_TIME):
            piece = rows[done : done + min(ROWS_AT_A_TIME, len(table) - first)]
            piece.view(np.uint8)[:] = blank[: len(piece)].view(np.uint8)
            for name, values in fields.items():
                part = values[first : first + ROWS_AT_A_TIME]
                if part.ndim == 1:
                    piece[name] = part
                else:  # a file may know of fewer actions than the others do
                    piece[name][:, : part.shape[1]] = part
            done += len(piece)
    return rows


def _said(tables: Sequence[TrialTable], topic: str) -> list[str]:
    """Return each different thing that the tables' facts say on a topic."""
    texts = (fact.text for table in tables for fact in table.facts if fact.topic == topic)
    return list(dict.fromkeys(texts))


def _file_names(tables: Sequence[TrialTable]) -> list[str]:
    """Return each file's name, with as few folders as tell the files apart."""
    paths = [Path(table.source).absolute().parts for table in tables]
    for depth in range(1, MAX_FOLDER_DEPTH + 1):
        names = ["/".join(path[-depth:]) for path in paths]
        if len(set(names)) == len(names):
            break
    return names


def _origins(
    tables: Sequence[TrialTable], names: list[str], are_several: bool
) -> dict[str, Origin]:
    """Return each person's origin by their name, which is their ID unless two files have it."""
    short_names = short_file_names(names)
    files_with_id = Counter(own_id for table in tables for own_id in table.people)
    files = [one.sheet.tag or short_names[name] for one, name in zip(tables, names, strict=True)]
    visits = iter(visits_in(tables, files) if tables[0].recipe.within else ())
    origins: dict[str, Origin] = {}
    for table, file_name, short_name in zip(tables, names, files, strict=True):
        all_traits = traits_of(table)
        for person, own_id in enumerate(table.people):
            name = own_id
            if files_with_id[own_id] > 1:
                name = f"{own_id} ({short_name})"
            while name in origins:
                name += "+"
            traits = {heading: values[person] for heading, values in all_traits.items()}
            origins[name] = Origin(
                own_id, file_name if are_several else "", traits, next(visits, None)
            )
    return origins


def _with_shared_actions(
    tables: Sequence[TrialTable], per_action: Sequence[str]
) -> Sequence[TrialTable]:
    """Number the actions alike in every file, though some files lack one."""
    codes = sorted({code for table in tables for code in table.action_codes}, key=natural_order)
    if len(codes) <= MAX_OFFERS:
        return [_renumbered(table, codes, per_action) for table in tables]
    if tables[0].recipe.ids == "same" and tables[0].settings.get("restart") == "never":
        raise InputError(
            f"{listed(table.source for table in tables)}: show {len(codes):,} options in all, and "
            f"the limit for learning that carries on is {MAX_OFFERS}. Use --set restart=session."
        )
    return tables  # each file has options of its own


def _renumbered(table: TrialTable, codes: list[str], per_action: Sequence[str]) -> TrialTable:
    if list(table.action_codes) == codes:
        return table
    numbers = np.array(list(map(codes.index, table.action_codes)), int)
    fields = {**table.fields, "action": np.append(numbers, -1)[table.fields["action"]]}
    if "offered" in fields:
        bits = ((fields["offered"] >> old & 1) << new for old, new in enumerate(numbers))
        fields["offered"] = sum(bits, np.zeros(len(table), np.int64))
    for name in fields.keys() & per_action:
        # With offers, an action that is not on offer has the mean of those that are.
        fill = fields[name].mean(axis=1, keepdims=True) if "offered" in fields else np.nan
        fields[name] = np.full((len(table), len(codes)), fill)
        fields[name][:, numbers] = table.fields[name]
    return replace(table, fields=fields, action_codes=codes)


def _with_scale(
    context: ReadingContext, tables: Sequence[TrialTable], data: Dataset
) -> tuple[Dataset, Fact]:
    """Return the data with its reward scale, which the rewards and any payouts show."""
    if context.task.states_scale or not context.task.has_choices:
        return data, FoundScale(context.scale, "the task's").fact
    names = dict.fromkeys(["reward", *(name for table in tables for name in table.payouts)])
    amounts = [_field(tables, name) for name in names]
    recipe, zero_is_neutral = tables[0].recipe, context.task.zero_is_neutral
    paid_by = recipe.columns.get(REWARD_SCALE.name, "")
    is_confirmed = paid_by.lower() == NONE
    if paid_by and not is_confirmed:
        return put_on_one_scale(data, paid_by, amounts, zero_is_neutral)

    sample = sampled_rewards(amounts, data.starts, np.arange(len(data.people)))
    answered = sum(int(np.count_nonzero(table.answered)) for table in tables)
    found = find_scale(sample, answered, context.scale, zero_is_neutral)
    data = replace(data, scale=found.scale, scale_is_confirmed=is_confirmed)
    all_are_real = NONE in map(str.lower, recipe.missing.get("reward", ()))
    is_in_stated_points = found.scale == context.scale and context.scale.span > 1
    is_settled = is_confirmed or all_are_real or is_in_stated_points
    if not is_settled and (question := rewards.another_unit(data, amounts[0], tables)):
        raise question.as_error()
    return data, found.fact


def _field(tables: Sequence[TrialTable], name: str) -> Array:
    """Return one field of all the tables, with NaN for a table that lacks it."""
    pieces = [
        one.fields[name] if name in one.fields else np.full(len(one), np.nan) for one in tables
    ]
    return pieces[0] if len(pieces) == 1 else np.concatenate(pieces)


def _merged_facts(tables: Sequence[TrialTable], are_sessions: bool) -> list[Fact]:
    """Return each of the files' facts once, naming its files unless it holds for all."""
    misses = Fact("Missed trials", f"where {' or '.join(_said(tables, MISS_REASON))}")
    no_longer_true = {ONE_PERSON, nobody_has_several("session")} if are_sessions else set()
    sources: dict[Fact, list[str]] = {}
    for table in tables:
        # Each of these topics becomes one sentence, where its first fact stood.
        sentences = {CODING: Fact(CODING, ", ".join(_said([table], CODING))), MISS_REASON: misses}
        true = (fact for fact in table.facts if fact not in no_longer_true)
        for fact in dict.fromkeys(sentences.get(fact.topic, fact) for fact in true):
            sources.setdefault(fact, []).append(Path(table.source).name)
    merged = []
    for fact, names in sources.items():
        if len(names) != len(tables) and fact != misses:
            fact = fact._replace(text=f"{fact.text} ({listed(names, 3)})")
        merged.append(fact)
    return merged
