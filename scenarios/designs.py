"""This module reads a design in one line, such as `20 A+ | 20 AB+ | B?`.

`|` separates the phases. A phase is a number of rounds and its types of trial, or on a bandit
its arms' chances. The line stands for the same phases as a scenario's [[phases]] tables do.
`schedules.design_line` writes one.
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from reward_lab.engine.core.errors import InputError, located, nearest, shown, unknown
from reward_lab.engine.simulation.experiment import Experiment
from reward_lab.engine.tasks.schedules import (
    MAX_ARMS,
    MAX_LINE,
    MAX_TRIALS,
    MIN_ARMS,
    SHUFFLED,
    AnyPhase,
    ArmPhase,
    CuePhase,
    Design,
    Phase,
    design_line,
    phase_of_types,
)
from reward_lab.engine.tasks.task import Task
from reward_lab.engine.tasks.trial_types import (
    TrialType,
    TypeMistake,
    chance_of,
    plain_signs,
    trial_type,
)
from reward_lab.scenarios.document import MAX_NAME, Section, one_line

EXAMPLES: dict[type | None, str] = {
    CuePhase: "20 A+ | 20 AB+ | B?",
    Phase: "50 - | 100 +50% | 50 -",
    ArmPhase: "40 20% 80% | 40 80% 20%",
}

# A comma separates words, unless it is a decimal comma. Spaces may stand around a >.
_WORD = re.compile(r"(?:[^\s,>]|(?<=\d),(?=\d)|(?:(?<=[A-Za-z>])\s+)?>\s*)+")
_ROUNDS = re.compile(r"[0-9]+(?=$|[A-Za-z+?>-])")


class DesignError(InputError):
    """A mistake in a design's line. Columns count from 1."""

    def __init__(self, column: int, problem: str) -> None:
        super().__init__(f"column {column}: {problem}")
        self.column, self.problem = column, problem

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return type(self), (self.column, self.problem)


class _Word(NamedTuple):
    column: int
    text: str


def takes_design(task: Task) -> bool:
    return task.phase in EXAMPLES


def read_design(line: str, task: Task) -> list[AnyPhase]:
    """Return the phases that a line stands for, or raise DesignError."""
    if not takes_design(task):
        raise InputError(
            f"the {task.name} task takes no design in one line. Conditioning, the rules and "
            "bandits do."
        )
    if len(line) > MAX_LINE:
        raise DesignError(1, f"there are {len(line):,} characters; the limit is {MAX_LINE:,}.")
    phases: list[AnyPhase] = []
    column, trials = 1, 0
    for text in plain_signs(line).split("|"):
        words = [_Word(column + word.start(), word[0]) for word in _WORD.finditer(text)]
        if not words:
            raise DesignError(column, f"a phase is missing. Write, say, {EXAMPLES[task.phase]}")
        phases.append(_phase(words, task, phases))
        trials += phases[-1].trials
        if trials > MAX_TRIALS:
            problem = f"by here there are {trials:,} trials; the limit is {MAX_TRIALS:,}."
            raise DesignError(words[0].column, problem)
        column += len(text) + 1
    return phases


@contextmanager
def _at(word: _Word) -> Iterator[None]:
    """Give the word's column to any InputError that is raised inside."""
    try:
        yield
    except TypeMistake as error:
        raise DesignError(word.column + error.index, str(error)) from None
    except InputError as error:
        raise DesignError(word.column, str(error)) from None


def _phase(words: list[_Word], task: Task, earlier: Sequence[AnyPhase]) -> AnyPhase:
    end = words[-1].column + len(words[-1].text)
    rounds, words = _rounds(words)
    if task.phase is ArmPhase:
        return _arm_phase(rounds, words, end, earlier)
    shuffle = bool(words) and words[0].text.lower() == SHUFFLED
    if shuffle:
        words = words[1:]
        if words and words[0].text.isdigit():
            problem = f"write {SHUFFLED} just after the number, as in {words[0].text} {SHUFFLED}."
            raise DesignError(words[0].column, problem)
    if not words:
        problem = f"the phase has no type of trial. Write, say, {EXAMPLES[task.phase]}"
        raise DesignError(end, problem)
    types = []
    for word in words:
        with _at(word):
            types.append(str(checked_type(_letters_only("".join(word.text.split())), task)))
    if task.phase is CuePhase:
        return CuePhase(rounds * len(types), tuple(types), shuffle)
    return phase_of_types(rounds * len(types), tuple(types), shuffle)


def _rounds(words: list[_Word]) -> tuple[int, list[_Word]]:
    """Return a phase's number of rounds, and the words that follow it."""
    first, *rest = words
    found = _ROUNDS.match(first.text)
    if not found:
        return 1, words
    if after := first.text[found.end() :]:
        rest.insert(0, _Word(first.column + found.end(), after))
    if after.startswith("x") or (rest and rest[0].text in ("x", "×", "*")):
        raise DesignError(rest[0].column, f"write the rounds with no ×, as in {found[0]} A+.")
    if len(found[0]) > len(str(MAX_TRIALS)) or not 1 <= int(found[0]) <= MAX_TRIALS:
        problem = f"found {shown(found[0])} rounds; allowed are 1 to {MAX_TRIALS:,}."
        raise DesignError(first.column, problem)
    return int(found[0]), rest


def _letters_only(text: str) -> str:
    """Refuse a number or a word where a type should be, as its letters would pass for cues."""
    if re.fullmatch(r"[\d.,]+%?", text):
        raise InputError(
            f"{shown(text)} is not a type of trial. Begin a new phase with | and a whole number "
            f"of rounds, or join it to a reward, as in +{text}."
        )
    if text.isalpha() and (nearest(text, [SHUFFLED], 0.7) or text.lower().startswith("rand")):
        raise InputError(f"write {SHUFFLED} just after the number, as in 20 {SHUFFLED} A+ B-.")
    if word := re.search("[A-Z]?[a-z]{3,}", text):
        raise TypeMistake(
            f"each letter of {shown(word[0])} would be a cue of its own. For one cue, write "
            f"{word[0][0].upper()}. For several, write capitals.",
            word.start(),
        )
    return text


def checked_type(text: str, task: Task) -> TrialType:
    """Return a type of trial, or refuse one that this task cannot have."""
    known = trial_type(text)
    if task.phase is CuePhase:
        return known
    if known.periods != ("",) or known.is_probe:
        raise InputError(
            f"found {shown(text)}, and the rules have no cues or probes. Write +, -, +0.5 or "
            "+50%. For cues, use a conditioning scenario, such as blocking."
        )
    if known.size > 1:
        chance = f" For a chance, write +{known.size:g}%." if known.size <= 100 else ""
        raise InputError(f"found a reward of {known.size:g}; the rules take 0 to 1.{chance}")
    return known


def _arm_phase(rounds: int, words: list[_Word], end: int, earlier: Sequence[AnyPhase]) -> ArmPhase:
    chances = []
    for word in words:
        with _at(word):
            if not re.fullmatch(r"\d*[.,]?\d+%", word.text):
                raise InputError(
                    f"found {shown(word.text)}; allowed is each arm's chance with a % sign, as in "
                    f"{EXAMPLES[ArmPhase]}"
                )
            chances.append(chance_of(word.text.removesuffix("%")))
    if not MIN_ARMS <= len(chances) <= MAX_ARMS:
        problem = f"give {MIN_ARMS} to {MAX_ARMS} chances, one for each arm, as in 40 20% 80%."
        raise DesignError(words[MAX_ARMS].column if len(words) > MAX_ARMS else end, problem)
    if earlier and isinstance(earlier[0], ArmPhase) and earlier[0].arms != len(chances):
        problem = f"this phase has {len(chances)} arms, and the first has {earlier[0].arms}."
        raise DesignError(words[0].column, f"{problem} All need as many.")
    return ArmPhase(rounds, tuple(chances), arms=len(chances))


def read_designs(top: Section, task: Task) -> list[Design]:
    """Return a scenario's `design`: a line, a list of lines, or a table of them by name."""
    if "phases" in top:
        with top.at("design"):
            raise InputError("it stands in for [[phases]], so give only one of the two.")
    if not isinstance(top.content["design"], dict):
        with top.at("design"):
            lines = top.content["design"]
            return designs_from(lines if isinstance(lines, list) else [lines], task)
    table, designs = top.cased("design"), []
    for name in table.content:
        line = table.text(name)
        with table.at(name):
            designs.append(Design(_plain_name(name), tuple(read_design(line, task))))
    return designs


def _plain_name(name: str) -> str:
    return one_line(name).replace("|", "/")[:MAX_NAME]  # or else its line could not be read back


def designs_from(lines: Sequence[object], task: Task, known: Sequence[Design] = ()) -> list[Design]:
    """Return a design for each line. A line may begin with "NAME:", or name a `known` design."""
    by_name, designs = {design.name.lower(): design for design in known if design.name}, []
    for line in lines:
        if not isinstance(line, str):
            raise InputError(f'found {shown(line)}; allowed is a line such as "20 A+ | A?".')
        if line.strip().lower() in by_name:
            designs.append(by_name[line.strip().lower()])
            continue
        if by_name and re.fullmatch(r"[\w -]*[a-z]", line.strip()):
            raise unknown("design", line.strip(), by_name)
        with located(shown(line)):
            designs.append(named_design(line, task))
    return designs


def named_design(line: str, task: Task) -> Design:
    """Return the design of a line that may begin with "NAME:", or raise DesignError."""
    name, colon, rest = line.rpartition(":")
    if "|" in name:
        problem = "a phase takes no name. Only the whole line does, as in: control: 20 A+ | A?"
        raise DesignError(len(name) + 1, problem)
    phases = read_design(" " * len(name + colon) + rest, task)  # so the columns stay
    return Design(_plain_name(name), tuple(phases))


def with_designs(experiment: Experiment, designs: Sequence[Design]) -> Experiment:
    """Return the experiment with these designs, or refuse one on which a learner cannot run."""
    changed = experiment.with_designs(designs)
    changed.with_learners(changed.learners)  # a table's size may rest on the design
    return changed


def in_place_of_own(experiment: Experiment, designs: Sequence[Design]) -> Experiment:
    """Return the experiment with other designs, and without the settings that suited its own."""
    outdated = ["trials"]  # or else the phases would be stretched to that length
    if designs[0].phases[0].trials != experiment.settings["phases"][0].trials:
        outdated.append("first_trial")  # it put trial 0 at the end of the old first phase
    usual = {name: x.default for name, x in experiment.task.settings.items() if name in outdated}
    return with_designs(experiment.with_settings(usual), designs)


def design_entry(designs: Sequence[Design]) -> list[str]:
    """Return the lines that `designs_from` reads back."""
    return [
        f"{name}: {design_line(phases)}" if name else design_line(phases)
        for name, phases in designs
    ]
