"""[[phases]] tables, read and written."""

from reward_lab.engine.errors import InputError
from reward_lab.engine.schedules import MAX_TRIALS, Phase
from reward_lab.scenarios.document import Section

KINDS = ("probability", "pattern", "ramp", "walk", "rewards", "reward")
UNIT = (0, 1)


def read_phase(table: Section) -> Phase:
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
    table.require("trials")
    trials = int(table.number("trials", (1, MAX_TRIALS), integer=True))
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


def phase_table(phase: Phase) -> dict[str, object]:
    table: dict[str, object] = {"label": phase.label} if phase.label else {}
    table["trials"] = phase.trials
    if phase.kind == "walk":
        return table | {"walk": dict(zip(("start", "sd"), phase.numbers, strict=True))}
    if phase.kind == "probability":
        return table | dict(zip(("probability", "reward"), phase.numbers, strict=True))
    return table | {phase.kind: phase.numbers[0] if phase.kind == "reward" else phase.numbers}
