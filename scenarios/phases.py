"""[[phases]] tables, read and written."""

import re
from collections.abc import Callable

from reward_lab.engine.core.errors import InputError, shown
from reward_lab.engine.core.parameters import HUGE
from reward_lab.engine.tasks.schedules import (
    MAX_ARMS,
    MAX_TRIALS,
    AnyPhase,
    ArmPhase,
    CuePhase,
    Phase,
)
from reward_lab.engine.tasks.task import Task
from reward_lab.scenarios.document import Section

KINDS = ("probability", "pattern", "ramp", "walk", "rewards", "reward")
UNIT = (0, 1)


def read_phases(top: Section, task: Task) -> list[AnyPhase]:
    readers: dict[type | None, tuple[Callable[[Section], AnyPhase], str]] = {
        Phase: (_rewards, "a reward"),
        ArmPhase: (_arms, "probabilities"),
        CuePhase: (_cues, "types"),
    }
    tables = top.sections("phases")
    with top.at("phases"):
        if task.scheduled and not tables:
            needed = readers[task.phase][1]
            raise InputError(f"there are none. Add a [[phases]] table with trials and {needed}.")
        if tables and not task.scheduled:
            raise InputError(f"the {task.name} task takes a [task] table, not phases.")
    return [readers[task.phase][0](table) for table in tables]


def _trials(table: Section) -> int:
    table.require("trials")
    return int(table.number("trials", (1, MAX_TRIALS), integer=True))


def _arms(table: Section) -> ArmPhase:
    table.allow("label", "trials", "probabilities", "means", "sd", "walk")
    kinds = [kind for kind in ("probabilities", "means", "sd") if kind in table]
    if kinds not in (["probabilities"], ["means", "sd"]) and (kinds or "walk" not in table):
        with table.at():
            found = " and ".join(kinds) or "no rewards"
            raise InputError(f"found {found}; give probabilities, means and sd, or a walk.")
    sd = table.number("sd", (0, HUGE)) if "sd" in table else None
    valid = UNIT if sd is None else (-HUGE, HUGE)
    levels, walk = table.numbers(kinds[0], valid) if kinds else (), table.section("walk")
    walk.allow("sd", *(() if kinds else ("start", "actions")))
    walk.require(*(("sd",) if "walk" in table else ()))
    arms = int(walk.number("actions", (2, MAX_ARMS), 2, integer=True))
    if "start" in walk:
        is_list = isinstance(walk.content["start"], list)
        levels = walk.numbers("start", UNIT) if is_list else (walk.number("start", UNIT),) * arms
    if levels and not 2 <= len(levels) <= MAX_ARMS:
        with table.at(kinds[0] if kinds else "walk"):
            raise InputError(f"found {len(levels)}; allowed are 2 to {MAX_ARMS}, one to an arm.")
    step = walk.number("sd", (0, valid[1]))
    return ArmPhase(_trials(table), levels, sd, step, table.text("label"), len(levels) or arms)


def _cues(table: Section) -> CuePhase:
    table.allow("label", "trials", "types", "shuffle")
    table.require("types")
    types = tuple("".join(kind.split()).upper().replace("−", "-") for kind in table.texts("types"))
    for kind in types or ("",):
        if not re.fullmatch(r"[A-Z]*[-+?]", kind) or len(set(kind)) < len(kind):
            with table.at("types"):
                raise InputError(
                    f'found {shown(kind)}; allowed are letters, then +, - or ?, as in "AB+".'
                )
    return CuePhase(_trials(table), types, table.flag("shuffle", False), table.text("label"))


def _rewards(table: Section) -> Phase:
    table.allow("label", "trials", *KINDS)
    kinds = [kind for kind in KINDS if kind in table]
    if len(kinds) != 1 and kinds != ["probability", "reward"]:
        with table.at():
            found = " and ".join(kinds) or "no rewards"
            raise InputError(f"found {found}; a phase needs exactly one of {', '.join(KINDS)}.")
    label = table.text("label")
    if "rewards" in table:
        rewards = table.numbers("rewards", UNIT)
        if table.number("trials", default=len(rewards)) != len(rewards):
            with table.at("trials"):
                raise InputError(f"there are {len(rewards)} rewards. To repeat them, use pattern.")
        return Phase("rewards", len(rewards), rewards, label)
    trials = _trials(table)
    if "probability" in table:
        numbers = table.number("probability", UNIT), table.number("reward", UNIT, 1)
        return Phase("probability", trials, numbers, label)
    if "pattern" in table:
        return Phase("pattern", trials, table.numbers("pattern", UNIT), label)
    if "ramp" in table:
        return Phase("ramp", trials, table.numbers("ramp", UNIT, count=2), label)
    if "walk" in table:
        walk = table.section("walk")
        walk.allow("start", "sd")
        walk.require("sd")
        return Phase(
            "walk", trials, (walk.number("start", UNIT, 0.5), walk.number("sd", UNIT)), label
        )
    return Phase("reward", trials, (table.number("reward", UNIT),), label)


def phase_table(phase: AnyPhase) -> dict[str, object]:
    table: dict[str, object] = {"label": phase.label} if phase.label else {}
    table["trials"] = phase.trials
    if isinstance(phase, CuePhase):
        return table | {"types": phase.types, "shuffle": phase.shuffle}
    if isinstance(phase, ArmPhase):
        if not phase.levels:
            return table | {"walk": {"actions": phase.arms, "sd": phase.walk}}
        if phase.sd is None:
            table["probabilities"] = phase.levels
        else:
            table |= {"means": phase.levels, "sd": phase.sd}
        return table | ({"walk": {"sd": phase.walk}} if phase.walk else {})
    if phase.kind == "walk":
        return table | {"walk": dict(zip(("start", "sd"), phase.numbers, strict=True))}
    if phase.kind == "probability":
        return table | dict(zip(("probability", "reward"), phase.numbers, strict=True))
    return table | {phase.kind: phase.numbers[0] if phase.kind == "reward" else phase.numbers}
