"""These functions change a scenario's learners or its task, for the app's editor and for `--edit`.

What was on screen before a change stays there as a pin, to compare with. `--edit` writes the
editor's changes as options, so that a command can repeat them without a file.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from difflib import SequenceMatcher
from typing import NamedTuple

from reward_lab.engine.core.errors import InputError, located, shown, unknown
from reward_lab.engine.core.parameters import Range, typed_number
from reward_lab.engine.simulation.editing import edited, with_range
from reward_lab.engine.simulation.experiment import Experiment
from reward_lab.engine.simulation.learner import Learner
from reward_lab.scenarios.experiment_texts import Texts, has_same_texts, with_texts
from reward_lab.scenarios.learners.loading import with_learners
from reward_lab.scenarios.scenario import Scenario
from reward_lab.scenarios.view import MAX_PINS, Pin

_EDIT_FORMS = (
    "trial+=LINE (add), trial:N=LINE (replace line N), trial:N+=LINE (add below it), trial:N- "
    "(remove it), the same with start or step, or range.NAME=LOW:HIGH. Among several learners, "
    "name one first: rl.trial+=LINE"
)
_ADD, _REMOVE = "+=", "-"  # the third operation, "=", replaces a line
_LINE_EDIT = re.compile(
    r"(?:(?P<learner>[^=]+?)\.)?(?P<section>start|trial|step)"
    r"(?:\+=|:(?P<number>\d{1,4})(?P<operation>\+=|=|-$))(?P<text>.*)",
    re.DOTALL,
)
_RANGE_EDIT = re.compile(r"range\.(?P<name>[^=]+)=(?P<low>.*):(?P<high>.*)")
_NEW_PARAMETERS_RANGE = (0, 1)


class EquationTexts(NamedTuple):
    """A learner's sections of equations, as text. They need not be valid."""

    start: str
    trial: str
    step: str = ""


def texts_of(learner: Learner) -> EquationTexts:
    """Return the sections of a learner's equations."""
    return EquationTexts(learner.start, learner.trial, learner.step)


def switched(scenario: Scenario, learners: Sequence[Learner]) -> Scenario:
    """Return the scenario with other learners.

    The user's pins keep the learners that they were made with. A pin of an unedited rule goes.
    """
    pins = tuple(pin for pin in scenario.view.pins if not pin.follows)
    changed = with_learners(scenario.experiment, learners)
    return _with_pins_kept(scenario.with_view(pins=pins), changed)


def revised(
    scenario: Scenario, index: int, texts: EquationTexts, unedited: tuple[Learner, ...]
) -> Scenario:
    """Return the scenario with one learner's new equations, and a pin of the `unedited` learners.

    The result does not depend on what was typed on the way. Bad equations raise EquationError.
    """
    experiment, original = scenario.experiment, unedited[index]
    if texts == texts_of(original):
        changed = experiment.with_learners(_swapped(experiment, index, original))
    else:
        # An earlier edit may have dropped some of these, which this edit may allow again.
        restored = replace(
            experiment.learners[index],
            variants=original.variants,
            columns=original.columns,
            shows=original.shows,
        )
        before = replace(experiment, learners=_swapped(experiment, index, restored))
        changed = edited(before, texts.start, texts.trial, index, texts.step)
    pins = list(scenario.view.pins)
    if _statements(changed.learners) == _statements(unedited):
        pins = [pin for pin in pins if not (pin.follows and pin.learners == unedited)]
    elif not any(pin.follows for pin in pins) and not _has_pinned(scenario, unedited):
        pins = [*pins, Pin({}, learners=unedited, follows=True)][-MAX_PINS:]
    return _with_pins_kept(scenario.with_view(pins=tuple(pins)), changed)


def redesigned(scenario: Scenario, texts: Texts, original: Scenario) -> Scenario:
    """Return the scenario with the experiment of the `original`, as the texts change it."""
    changed = with_texts(scenario.experiment, original.experiment, texts)
    if has_same_texts(changed, original.experiment):
        scenario = replace(scenario, description=original.description)
    else:  # what was said of the old experiment may not be true, and its trials may have gone
        scenario = replace(scenario, description="").with_view(window=None)
    return scenario.with_experiment(changed)


def _swapped(experiment: Experiment, index: int, learner: Learner) -> tuple[Learner, ...]:
    return (*experiment.learners[:index], learner, *experiment.learners[index + 1 :])


def _statements(learners: Sequence[Learner]) -> list[list[str]]:
    """Return the lines of each section of equations, without comments and empty lines."""
    sections = []
    for learner in learners:
        for text in texts_of(learner):
            lines = [line.partition("#")[0].rstrip() for line in text.splitlines()]
            sections.append([line for line in lines if line])
    return sections


def _has_pinned(scenario: Scenario, unedited: tuple[Learner, ...]) -> bool:
    """Return whether a pin of the user's shows the unedited learners at the sliders' values."""
    before = Pin({}, learners=unedited, follows=True).applied(scenario.experiment)
    pinned = (pin.applied(scenario.experiment) for pin in scenario.view.pins)
    return any(
        _statements(one.learners) == _statements(unedited)
        and one.all_values(one.scale()) == before.all_values(one.scale())
        for one in pinned
    )


def _with_pins_kept(scenario: Scenario, changed: Experiment) -> Scenario:
    """Return the scenario with the changed experiment, and with pins that show what they did."""
    names = {parameter.name for parameter in changed.parameters}
    pins = []
    for pin in scenario.view.pins:
        pinned = pin.applied(scenario.experiment)
        if pin.follows:  # it cannot follow a slider that is no longer there
            gone = {name: value for name, value in pinned.values.items() if name not in names}
            kept = replace(pin, values=gone)
        elif pinned.learners == changed.learners:
            kept = replace(pin, learners=())
        else:
            kept = replace(pin, learners=pinned.learners)
        if all(set(learner.inputs) <= set(changed.inputs) for learner in kept.learners):
            pins.append(kept)
    return scenario.with_view(pins=()).with_experiment(changed).with_view(pins=tuple(pins))


class _LineEdit(NamedTuple):
    """A line edit adds, replaces or removes one line of a learner's equations."""

    learner: str
    section: str
    number: int | None  # counted from 1; None stands for the last line
    operation: str
    text: str


def with_edits(scenario: Scenario, edits: Sequence[str]) -> Scenario:
    """Return the scenario with each `--edit` made. Line numbers are those before any edit."""
    unedited = scenario.experiment.learners
    with located("--edit"):
        line_edits, ranges = _parsed_edits(edits, [learner.name for learner in unedited])
        for index, learner in enumerate(unedited):
            if own := [edit for edit in line_edits if edit.learner == learner.name]:
                texts = EquationTexts._make(
                    _edited_text(text, [edit for edit in own if edit.section == section])
                    for section, text in texts_of(learner)._asdict().items()
                )
                scenario = revised(scenario, index, texts, unedited)
        for name, (low, high) in ranges.items():
            experiment = with_range(scenario.experiment, name, low, high)
            scenario = replace(scenario, experiment=experiment)
    return scenario


def _parsed_edits(
    edits: Sequence[str], learners: Sequence[str]
) -> tuple[list[_LineEdit], dict[str, Range]]:
    line_edits, ranges = [], dict[str, Range]()
    for edit in edits:
        if found := _RANGE_EDIT.fullmatch(edit):
            ends = typed_number(found["low"]), typed_number(found["high"])
            if ranges.setdefault(found["name"], ends) != ends:
                raise InputError(f"range.{found['name']} is given twice. It takes one range.")
            continue
        found = _LINE_EDIT.fullmatch(edit)
        if not found or (len(learners) > 1 and not found["learner"]):
            raise InputError(f"found {shown(edit)}; allowed is {_EDIT_FORMS}.")
        learner = found["learner"] or learners[0]
        if learner not in learners:
            raise unknown("learner", learner, learners)
        number = int(found["number"]) if found["number"] else None
        operation = found["operation"] or _ADD
        line_edits.append(_LineEdit(learner, found["section"], number, operation, found["text"]))
    return line_edits, ranges


def _lines(text: str) -> list[str]:
    return text.rstrip("\n").splitlines()


def _edited_text(text: str, edits: Sequence[_LineEdit]) -> str:
    if not edits:
        return text
    old = dict(enumerate(_lines(text), start=1))
    count = len(old)
    added: list[list[str]] = [[] for _ in range(count + 1)]  # below each line, with 0 for the top
    for edit in edits:
        number = count if edit.number is None else edit.number
        lowest = 0 if edit.operation == _ADD else 1
        if not lowest <= number <= count:
            raise InputError(f"{edit.section} has no line {number}; it has {count}.")
        if edit.operation != _ADD:
            old.pop(number, None)
        if edit.operation != _REMOVE:
            added[number].append(edit.text)
    lines = []
    for number, below in enumerate(added):
        if number in old:
            lines.append(old[number])
        lines += below
    return "\n".join(lines)


def edits_between(base: Experiment, now: Experiment) -> list[str]:
    """Return the edits that turn `base` into `now`, whose learners have the same names."""
    edits = []
    for old, new in zip(base.learners, now.learners, strict=True):
        owner = f"{new.name}." if now.prefixes else ""
        for section, text in texts_of(new)._asdict().items():
            differences = _differences(_lines(getattr(old, section)), _lines(text))
            edits += [f"{owner}{section}{difference}" for difference in differences]
    old_ranges = {parameter.name: parameter.valid for parameter in base.parameters}
    old_ranges |= base.bounds
    for parameter in now.parameters:
        low, high = now.bounds.get(parameter.name, parameter.valid)
        if (low, high) != old_ranges.get(parameter.name, _NEW_PARAMETERS_RANGE):
            edits.append(f"range.{parameter.name}={low:.15g}:{high:.15g}")
    return edits


def _differences(old: list[str], new: list[str]) -> Iterator[str]:
    """Yield the part of each edit that follows the section's name, such as ":3=LINE"."""
    matcher = SequenceMatcher(a=old, b=new, autojunk=False)
    for kind, old_start, old_stop, new_start, new_stop in matcher.get_opcodes():
        new_lines = new[new_start:new_stop]
        if kind == "insert":
            place = f":{old_start}" if old_start < len(old) else ""
            yield from (f"{place}+={line}" for line in new_lines)
        elif kind != "equal":
            # The first old line is replaced by all the new ones, and the others are removed.
            yield from (f":{old_start + 1}={line}" for line in new_lines)
            first_removed = old_start + 2 if new_lines else old_start + 1
            yield from (f":{number}-" for number in range(first_removed, old_stop + 1))
