"""This module reads and writes a scenario's [[phases]] tables, which schedule its rewards."""

import functools
from collections.abc import Callable

from reward_lab.engine.core.errors import InputError
from reward_lab.engine.core.parameters import HUGE, Range
from reward_lab.engine.tasks.maze import GOALS, map_rows
from reward_lab.engine.tasks.schedules import (
    MAX_ARMS,
    MAX_TRIALS,
    MIN_ARMS,
    AnyPhase,
    ArmPhase,
    CuePhase,
    MazePhase,
    Phase,
    phase_of_types,
)
from reward_lab.engine.tasks.task import Task
from reward_lab.scenarios.designs import EXAMPLES, checked_type
from reward_lab.scenarios.document import Section

REWARD_KINDS = ("probability", "pattern", "ramp", "walk", "rewards", "reward", "types")
UNIT: Range = (0, 1)


def read_phases(top: Section, task: Task) -> list[AnyPhase]:
    """Return a scenario's phases, of the kind that its task takes. Some tasks take none."""
    tables = top.sections("phases")
    if not task.scheduled:
        if tables:
            with top.at("phases"):
                raise InputError(f"the {task.name} task takes a [task] table, not phases.")
        return []
    if task.phase is MazePhase:
        return [_maze_phase(table) for table in tables]
    read: Callable[[Section], AnyPhase]
    if task.phase is ArmPhase:
        read, needed = _arm_phase, "probabilities"
    elif task.phase is CuePhase:
        read, needed = functools.partial(_cue_phase, task=task), "types"
    else:
        read, needed = functools.partial(_reward_phase, task=task), "a reward"
    if not tables:
        with top.at("phases"):
            raise InputError(
                f"there are none. Add a [[phases]] table with trials and {needed}, or the line: "
                f'design = "{EXAMPLES[task.phase]}"'
            )
    return [read(table) for table in tables]


def _trials(table: Section) -> int:
    table.require("trials")
    return int(table.number("trials", (1, MAX_TRIALS), integer=True))


def _arm_phase(table: Section) -> ArmPhase:
    """Read a bandit's phase, whose arms have probabilities, or means and an sd, and may drift."""
    table.allow("label", "trials", "probabilities", "means", "sd", "walk")
    given = [key for key in ("probabilities", "means", "sd") if key in table]
    only_walks = not given and "walk" in table
    if not only_walks and given not in (["probabilities"], ["means", "sd"]):
        with table.at():
            found = " and ".join(given) or "no rewards"
            raise InputError(f"found {found}; give probabilities, means and sd, or a walk.")
    walk = table.section("walk")
    if only_walks:
        walk.allow("sd", "start", "actions")
    else:
        walk.allow("sd")
    if "walk" in table:
        walk.require("sd")
    arms = int(walk.number("actions", (MIN_ARMS, MAX_ARMS), default=MIN_ARMS, integer=True))

    sd, step_range = None, UNIT
    if only_walks:
        key, levels = "walk", _starting_levels(walk, arms)
    elif "probabilities" in table:
        key, levels = "probabilities", table.numbers("probabilities", UNIT)
    else:
        key, levels = "means", table.numbers("means", (-HUGE, HUGE))
        sd, step_range = table.number("sd", (0, HUGE)), (0, HUGE)
    if levels and not MIN_ARMS <= len(levels) <= MAX_ARMS:
        with table.at(key):
            raise InputError(
                f"found {len(levels)}; allowed are {MIN_ARMS} to {MAX_ARMS}, one to an arm."
            )
    return ArmPhase(
        trials=_trials(table),
        levels=levels,
        sd=sd,
        walk=walk.number("sd", step_range),
        label=table.text("label"),
        arms=len(levels) or arms,
    )


def _starting_levels(walk: Section, arms: int) -> tuple[float, ...]:
    """Return where each arm's walk starts, or nothing if the arms start at random."""
    if "start" not in walk:
        return ()
    if isinstance(walk.content["start"], list):
        return walk.numbers("start", UNIT)
    return (walk.number("start", UNIT),) * arms


def _cue_phase(table: Section, task: Task) -> CuePhase:
    """Read a phase whose types of trial are written as in a design's line."""
    table.allow("label", "trials", "types", "shuffle")
    table.require("types")
    texts = table.texts("types") or ("",)  # an empty list is refused as an empty type is
    with table.at("types"):
        types = tuple(str(checked_type("".join(text.split()), task)) for text in texts)
    return CuePhase(_trials(table), types, table.flag("shuffle", False), table.text("label"))


def _maze_phase(table: Section) -> MazePhase:
    """Read a maze's phase. Its `goal` is one number for all the goals, or a table by letter."""
    table.allow("label", "trials", "map", "goal")
    text, worth = table.text("map"), {}
    if text:
        with table.at("map"):
            map_rows(text)
    if isinstance(table.content.get("goal"), dict):
        by_letter = table.section("goal")
        by_letter.allow(*GOALS.lower())
        worth = {letter.upper(): by_letter.number(letter) for letter in by_letter.content}
    elif "goal" in table:
        worth = dict.fromkeys(GOALS, table.number("goal"))
    return MazePhase(_trials(table), text, tuple(worth.items()), table.text("label"))


def _reward_phase(table: Section, task: Task) -> Phase:
    """Read a phase with no choices, whose rewards are given in one of the `REWARD_KINDS`."""
    if list(table.content.keys() & REWARD_KINDS) == ["types"]:
        mixed = _cue_phase(table, task)
        return phase_of_types(mixed.trials, mixed.types, mixed.shuffle, mixed.label)
    table.allow("label", "trials", *REWARD_KINDS)
    kinds = [kind for kind in REWARD_KINDS if kind in table]
    if len(kinds) != 1 and kinds != ["probability", "reward"]:  # there, `reward` is the size
        with table.at():
            found = " and ".join(kinds) or "no rewards"
            raise InputError(
                f"found {found}; a phase needs exactly one of {', '.join(REWARD_KINDS)}."
            )
    label = table.text("label")
    if "rewards" in table:
        rewards = table.numbers("rewards", UNIT)
        if table.number("trials", default=len(rewards)) != len(rewards):
            with table.at("trials"):
                raise InputError(f"there are {len(rewards)} rewards. To repeat them, use pattern.")
        return Phase("rewards", len(rewards), rewards, label)
    trials = _trials(table)
    if "probability" in table:
        chance, size = table.number("probability", UNIT), table.number("reward", UNIT, default=1)
        return Phase("probability", trials, (chance, size), label)
    if "pattern" in table:
        return Phase("pattern", trials, table.numbers("pattern", UNIT), label)
    if "ramp" in table:
        return Phase("ramp", trials, table.numbers("ramp", UNIT, count=2), label)
    if "walk" in table:
        walk = table.section("walk")
        walk.allow("start", "sd")
        walk.require("sd")
        start, sd = walk.number("start", UNIT, default=0.5), walk.number("sd", UNIT)
        return Phase("walk", trials, (start, sd), label)
    return Phase("reward", trials, (table.number("reward", UNIT),), label)


def phase_table(phase: AnyPhase) -> dict[str, object]:
    """Return the [[phases]] table that reads back as this phase."""
    table: dict[str, object] = {"label": phase.label} if phase.label else {}
    table["trials"] = phase.trials
    if isinstance(phase, MazePhase):
        changes = {"map": phase.map, "goal": dict(phase.worth)}
        return table | {key: value for key, value in changes.items() if value}
    if isinstance(phase, CuePhase) or (isinstance(phase, Phase) and phase.types):
        return table | {"types": phase.types, "shuffle": phase.shuffle}
    if isinstance(phase, ArmPhase):
        return table | _arm_keys(phase)
    return table | _reward_keys(phase)


def _arm_keys(phase: ArmPhase) -> dict[str, object]:
    if not phase.levels:
        return {"walk": {"actions": phase.arms, "sd": phase.walk}}
    keys: dict[str, object]
    if phase.sd is None:
        keys = {"probabilities": phase.levels}
    else:
        keys = {"means": phase.levels, "sd": phase.sd}
    if phase.walk:
        keys["walk"] = {"sd": phase.walk}
    return keys


def _reward_keys(phase: Phase) -> dict[str, object]:
    if phase.kind == "walk":
        start, sd = phase.numbers
        return {"walk": {"start": start, "sd": sd}}
    if phase.kind == "probability":
        chance, size = phase.numbers
        return {"probability": chance, "reward": size}
    if phase.kind == "reward":
        return {"reward": phase.numbers[0]}
    return {phase.kind: phase.numbers}
