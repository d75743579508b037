"""`--edit`: the editor's changes as options, so that a command needs no file."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from difflib import SequenceMatcher

from reward_lab.engine.core.errors import InputError, located, shown, unknown
from reward_lab.engine.core.parameters import typed_number
from reward_lab.engine.simulation.editing import with_range
from reward_lab.engine.simulation.experiment import Experiment
from reward_lab.scenarios.revising import revised, texts_of
from reward_lab.scenarios.scenario import Scenario

FORMS = (
    "trial+=LINE (add), trial:N=LINE (replace line N), trial:N+=LINE (add below it), trial:N- "
    "(remove it), the same with start, or range.NAME=LOW:HIGH. Among several learners, name one "
    "first: rl.trial+=LINE"
)
_LINE = re.compile(r"(?s)(?:([^=]+?)\.)?(start|trial)(?:\+=|:(\d{1,4})(\+=|=|-$))(.*)")
_RANGE = re.compile(r"range\.([^=]+)=(.*):(.*)")


def with_edits(scenario: Scenario, edits: Sequence[str]) -> Scenario:
    """Line numbers are those of the text before any edit."""
    unedited, names = scenario.experiment.learners, [x.name for x in scenario.experiment.learners]
    changes: dict[int, dict[str, list[re.Match[str]]]] = {}
    ranges = {}
    with located("--edit"):
        for edit in edits:
            if ends := _RANGE.fullmatch(edit):
                ranges[ends[1]] = typed_number(ends[2]), typed_number(ends[3])
            elif not (change := _LINE.fullmatch(edit)) or not (change[1] or len(names) == 1):
                raise InputError(f"found {shown(edit)}; allowed is {FORMS}.")
            elif (owner := change[1] or names[0]) not in names:
                raise unknown("learner", owner, names)
            else:
                changes.setdefault(names.index(owner), {}).setdefault(change[2], []).append(change)
        for index, sections in changes.items():
            old = texts_of(unedited[index])
            new = {name: _changed(getattr(old, name), own) for name, own in sections.items()}
            scenario = revised(scenario, index, old._replace(**new), unedited)
        for name, (low, high) in ranges.items():
            scenario = replace(
                scenario, experiment=with_range(scenario.experiment, name, low, high)
            )
    return scenario


def _rows(text: str) -> list[str]:
    return text.rstrip("\n").splitlines()


def _changed(text: str, changes: Sequence[re.Match[str]]) -> str:
    places = [[], *([row] for row in _rows(text))]  # each line, and those added below it
    below: list[list[str]] = [[] for _ in places]
    for change in changes:
        number, adds = int(change[3] or len(places) - 1), change[4] in (None, "+=")
        if not (not adds) <= number < len(places):
            raise InputError(f"{change[2]} has no line {number}; it has {len(places) - 1}.")
        if not adds:
            places[number] = []
        if change[4] != "-":
            below[number].append(change[5])
    return "\n".join(row for own, added in zip(places, below, strict=True) for row in own + added)


def edits_between(base: Experiment, now: Experiment) -> list[str]:
    """What `with_edits` needs to get from one to the other. They have the same learners' names."""
    edits = []
    for old, new in zip(base.learners, now.learners, strict=True):
        owner = f"{new.name}." * bool(now.prefixes)
        for section, text in texts_of(new)._asdict().items():
            differences = _differences(_rows(getattr(old, section)), _rows(text))
            edits += [f"{owner}{section}{difference}" for difference in differences]
    known = {p.name: p.valid for p in base.parameters}
    for p in now.parameters:
        ends, usual = now.bounds.get(p.name, p.valid), base.bounds.get(p.name, known.get(p.name))
        if ends != (usual or (0, 1)):
            edits.append(f"range.{p.name}={ends[0]:.15g}:{ends[1]:.15g}")
    return edits


def _differences(old: list[str], new: list[str]) -> Iterator[str]:
    for kind, first, stop, start, end in SequenceMatcher(None, old, new, False).get_opcodes():
        if kind == "insert":
            yield from (f"{f':{first}' * (first < len(old))}+={row}" for row in new[start:end])
        elif kind != "equal":
            yield from (f":{first + 1}={row}" for row in new[start:end])
            yield from (f":{number + 1}-" for number in range(first + (end > start), stop))
