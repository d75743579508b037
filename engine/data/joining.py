"""From each file's trials to one dataset."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from reward_lab.engine.core.dataset import Dataset, Fact, Origin, Scale, blank_rows
from reward_lab.engine.core.errors import InputError, counted, listed, shown
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.data.cells import natural
from reward_lab.engine.data.codes import own_codes
from reward_lab.engine.data.columns import REWARD_SCALE
from reward_lab.engine.data.part import Part
from reward_lab.engine.data.people import ONE_PERSON
from reward_lab.engine.data.questions import NONE, DataQuestion, Option, ReadingInstructions, answer
from reward_lab.engine.data.restarts import only_one
from reward_lab.engine.data.rewards import strays, unlike_the_rest
from reward_lab.engine.data.roster import file_tags, trait
from reward_lab.engine.data.scales import (
    FoundScale,
    bulk_of,
    find_scale,
    one_scale_answer,
    put_on_one_scale,
    rescaling_answer,
    sampled_rewards,
)
from reward_lab.engine.data.sittings import sittings_joined
from reward_lab.engine.data.table import MISSES
from reward_lab.engine.simulation.experiment import Experiment

PIECE = 4096


def assembled(parts: Sequence[Part], row: np.dtype[np.void]) -> Array:
    """Records from fields. A few thousand at a time stay in the cache while they are filled."""
    rows, blank = np.empty(sum(part.starts[-1] for part in parts), row), blank_rows(PIECE, row)
    done = 0
    for part in parts:
        for first in range(0, part.starts[-1], PIECE):
            piece = rows[done : done + min(PIECE, part.starts[-1] - first)]
            piece.view(np.uint8)[:] = blank[: len(piece)].view(np.uint8)
            for name, values in part.fields.items():
                piece[name] = values[first : first + PIECE]
            done += len(piece)
    return rows


def _field(parts: Sequence[Part], name: str) -> Array:
    pieces = [p.fields[name] if name in p.fields else np.full(p.starts[-1], np.nan) for p in parts]
    return pieces[0] if len(pieces) == 1 else np.concatenate(pieces)


def joined(
    experiment: Experiment,
    guide: ReadingInstructions,
    given: Sequence[Part],
    facts: Sequence[Fact] = (),
) -> Dataset:
    parts = [part for part in given if part.people]
    sources = listed(part.source for part in given)
    if not parts:
        why = dict.fromkeys(f.text for part in given for f in part.facts if f.topic == "Left out")
        raise InputError(f"{sources}: no trial remains without {listed(why)}.")
    options = _shared_options(parts)
    rows = assembled(parts, experiment.row)
    missed = int(np.count_nonzero(_field(parts, "missed")))
    if missed == len(rows):
        why = dict.fromkeys(f.text for p in parts for f in p.facts if f.topic == MISSES)
        raise InputError(f"{sources}: every trial is missed ({listed(why)}).")
    starts = np.cumsum(np.concatenate([[0], *(np.diff(part.starts) for part in parts)]))
    origins = _origins(parts, several=len(given) > 1)
    rewards = _field(parts, "reward")
    for code, question in (pair for part in parts for pair in part.unpaid):
        if np.ptp(rewards[rows["action"] == options.index(code)]) == 0:
            raise question
    has_payouts = any(part.has_payouts for part in parts)
    payouts = [_field(parts, name) for name in ("reward_0", "reward_1") if has_payouts]
    if suspects := [pair for part in parts for pair in part.strays]:
        pooled = (
            strays(values[~np.isnan(values)])
            for values in (rewards, *payouts)
            if not np.isnan(values).all()
        )
        odd = {value for values in pooled for value in values}
        for value, question in suspects:
            if value in odd or len(parts) == 1:
                raise question
    shown_by = [rewards, *payouts]
    sample = sampled_rewards(shown_by, starts, np.arange(len(origins)))
    zero_is_neutral = experiment.task.zero_is_neutral
    found = find_scale(sample, len(rows) - missed, experiment.scale(), zero_is_neutral)
    if not experiment.task.moves:
        found = FoundScale(experiment.scale(), "the task's")
    scale, scale_fact = found.scale, found.fact
    findings = tuple({f.title: f for part in reversed(parts) for f in part.findings}.values())
    data = Dataset(
        rows,
        starts,
        list(origins),
        scale,
        (),
        len(options) and max(len(options), 2),
        origins,
        findings,
    )
    paid_by = guide.columns.get(REWARD_SCALE.name, "")
    if paid_by.lower() == NONE:
        data = replace(data, scale_is_confirmed=True)
    elif paid_by and experiment.task.moves:
        data, scale_fact = put_on_one_scale(data, paid_by, shown_by, zero_is_neutral)
    elif experiment.task.moves and NONE not in map(str.lower, guide.missing.get("reward", ())):
        _ask_about_units(experiment, data, rewards, parts)
    data = sittings_joined(data, parts, guide, experiment.settings)
    source = given[0].source if len(given) == 1 else counted(len(given), "file")
    size = f"{counted(len(data.people), 'person', 'people')}, {counted(len(rows), 'trial')}"
    account = [
        Fact(f"Read {source}", f"{size}, {missed:,} missed"),
        *_merged_facts(parts, are_joined=bool(data.account)),
        *data.account,
        *facts,
        scale_fact,
    ]
    if repeats := dict.fromkeys(o.id for name, o in data.origins.items() if name != o.id):
        account.append(
            Fact("People", f"IDs in several files are separate people: {listed(repeats)}")
        )
    if empty := [part.source for part in given if not part.people]:
        account.append(Fact("Left out", f"files in which no trial remains: {listed(empty)}"))
    return replace(data, account=tuple(account))


def _origins(parts: Sequence[Part], several: bool) -> dict[str, Origin]:
    """By each person's name, which is their ID unless another file has it too."""
    paths = [Path(part.source).absolute().parts for part in parts]
    depth = next((n for n in range(1, 64) if len({path[-n:] for path in paths}) == len(paths)), 64)
    files = ["/".join(path[-depth:]) for path in paths]
    tags = file_tags(files)
    counts = Counter(name for part in parts for name in part.people)
    origins: dict[str, Origin] = {}
    for part, file in zip(parts, files, strict=True):
        values = zip(*part.traits.values(), strict=True)
        traits = [dict(zip(part.traits, own, strict=True)) for own in values] or [{}] * len(
            part.people
        )
        for id, own in zip(part.people, traits, strict=False):
            name = id if counts[id] == 1 else f"{id} ({part.tag or tags[file]})"
            while name in origins:
                name += "+"
            origins[name] = Origin(id, file if several else "", own)
    return origins


def _shared_options(parts: Sequence[Part]) -> list[str]:
    """Number the actions alike in every file, though someone may never have tried one."""
    codes = sorted({code for part in parts for code in part.options}, key=natural)
    fullest = max(parts, key=lambda part: len(part.options))
    for part in parts:
        if not set(part.options) <= set(fullest.options):
            raise DataQuestion(
                part.source,
                f"{part.source}: its choices are coded {'/'.join(part.options)}, and those of "
                f"{fullest.source} are coded {'/'.join(fullest.options)}. If those are different "
                "arms, read the files separately.",
                [own_codes("action")],
            )
        if part.options != codes:
            places = np.array([*map(codes.index, part.options), -1])
            part.fields["action"] = places[part.fields["action"]]
    return codes


def _ask_about_units(
    experiment: Experiment, data: Dataset, rewards: Array, parts: Sequence[Part]
) -> None:
    """People paid in different units can share no scale."""
    firsts = data.starts[:-1]
    sizes = np.nan_to_num(
        np.fmax(np.fmax.reduceat(rewards, firsts), -np.fmin.reduceat(rewards, firsts))
    )
    odd = unlike_the_rest(sizes, np.add.reduceat(~np.isnan(rewards), firsts, dtype=np.int32))
    expected = experiment.scale()
    if not len(odd) or (data.scale == expected != Scale() and expected.span > 1):
        return
    rest = np.setdiff1d(np.flatnonzero(sizes > 0), odd)
    bulks = [bulk_of(sampled_rewards([rewards], data.starts, people)) for people in (odd, rest)]
    smaller, larger = sorted(max(abs(bulk.low), abs(bulk.high)) for bulk in bulks)
    if larger < 2 * smaller:
        return  # only some rare rewards set them apart
    own = np.repeat(np.isin(np.arange(len(sizes)), odd), np.diff(data.starts))
    theirs, others = (Scale(np.nanmin(rewards[r]), np.nanmax(rewards[r])) for r in (own, ~own))
    names = [data.people[person] for person in odd]
    places = [(part, row) for part in parts for row in part.starts[:-1]]
    part, row = places[odd[0]]
    left_out = (Option("where", data.origins[name].id, "participant!") for name in names)
    raise DataQuestion(
        part.source,
        f"{part.source}, row {part.lines[row]}: rewards are on two scales: {theirs} for "
        f"participant {listed(map(shown, names), 3)}, and {others} for the rest.",
        [
            *[answer(f"{listed(names, 3)} should be left out", *left_out)] * (len(odd) <= 8),
            rescaling_answer(data, _what_divides(data, odd)),
            one_scale_answer(),
        ],
    )


def _what_divides(data: Dataset, some: Array) -> str:
    """Return `file`, or a column, whose values tell these people from all the others."""
    first = data.origins[data.people[0]]
    is_one_of_them = np.isin(np.arange(len(data.people)), some)
    for name in [*first.traits, "file"] if first.file else first.traits:
        values = np.array(trait(data, name), object)
        theirs, others = set(values[is_one_of_them]), set(values[~is_one_of_them])
        if len(theirs) == len(others) == 1 and theirs != others:
            return name
    return "participant"


def _merged_facts(parts: Sequence[Part], are_joined: bool) -> list[Fact]:
    """Each fact once, naming its files unless it holds for all."""
    reasons = dict.fromkeys(f.text for part in parts for f in part.facts if f.topic == MISSES)
    misses = Fact("Missed trials", f"where {' or '.join(reasons)}")
    untrue = {ONE_PERSON, only_one("session")} if are_joined else set()
    sources: dict[Fact, list[str]] = {}
    for part in parts:
        codings = dict.fromkeys(fact.text for fact in part.facts if fact.topic == "Coding")
        whole = {"Coding": Fact("Coding", ", ".join(codings)), MISSES: misses}
        merged = (whole.get(fact.topic, fact) for fact in part.facts if fact not in untrue)
        for fact in dict.fromkeys(merged):
            sources.setdefault(fact, []).append(Path(part.source).name)
    return [
        fact
        if len(files) == len(parts) or fact == misses
        else fact._replace(text=f"{fact.text} ({listed(files, 3)})")
        for fact, files in sources.items()
    ]
