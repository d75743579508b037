"""This module reads and writes [effects.NAME] tables, each of which is two designs in one line."""

import functools
from collections.abc import Iterable
from pathlib import Path

from reward_lab.engine.core.errors import InputError
from reward_lab.engine.simulation.effects import TASK, ClassicEffect
from reward_lab.engine.tasks.schedules import AnyPhase, CuePhase, Design, design_line
from reward_lab.scenarios.designs import read_design
from reward_lab.scenarios.document import MAX_NAME, Section, one_line, read_document

BUILTIN = Path(__file__).parent / "builtin" / "classic.toml"
MAX_EFFECTS = 200
MAX_TRIALS = 5000  # in one design, as a search runs it hundreds of times
_EXAMPLE = 'Add one, as in: [effects.blocking] more = "20 C+ | 20 AB+ | B?" less = "…"'


@functools.cache
def builtin_effects() -> tuple[ClassicEffect, ...]:
    return load_effects(BUILTIN)


def load_effects(path: Path) -> tuple[ClassicEffect, ...]:
    """Return a file's effects. With `builtin = true`, they follow the built-in ones."""
    top = read_document(path)
    if "effects" not in top and ("trial" in top or "step" in top):
        raise InputError(f"{path}: is a learner, not a file of effects. Give it with --learner.")
    top.allow("format", "title", "builtin", "effects")
    effects = read_effects(top)
    if not effects:
        raise InputError(f"{path}: has no effects. {_EXAMPLE}")
    return after_the_builtin(effects) if top.flag("builtin", False) else effects


def after_the_builtin(effects: Iterable[ClassicEffect]) -> tuple[ClassicEffect, ...]:
    """Return the built-in effects and then these. One with a built-in's name takes its place."""
    return tuple({effect.name: effect for effect in (*builtin_effects(), *effects)}.values())


def read_effects(top: Section) -> tuple[ClassicEffect, ...]:
    top.limit_entries({"effects": MAX_EFFECTS})
    tables = top.cased("effects")
    return tuple(_read_effect(tables.section(name), name) for name in tables.content)


def _read_effect(table: Section, name: str) -> ClassicEffect:
    if "group" in table:
        with table.at("group"):
            raise InputError("the two designs are `more` and `less`, by what animals predict.")
    table.allow("more", "less", "title", "about", "control", *TASK.settings)
    table.require("more", "less")
    own = {
        key: int(table.number(key, setting.valid, integer=True))
        for key, setting in TASK.settings.items()
        if key in table
    }
    settings = {key: own.get(key, setting.default) for key, setting in TASK.settings.items()}
    control = table.choice("control", ("more", "less"))

    def design(key: str) -> Design:
        line = table.text(key)
        with table.at(key):
            phases = tuple(read_design(line, TASK))
            _check_design(phases[-1], TASK.length({**settings, "phases": phases}))
        if not control:
            return Design(key, phases)
        return Design("control" if key == control else "group", phases)

    name = one_line(name)[:MAX_NAME]
    return ClassicEffect(
        name=name,
        title=one_line(table.text("title", name.replace("-", " ")))[:MAX_NAME],
        about=one_line(table.text("about")),
        more=design("more"),
        less=design("less"),
        settings=tuple(own.items()),
    )


def _check_design(last: AnyPhase, trials: int) -> None:
    assert isinstance(last, CuePhase)
    if trials > MAX_TRIALS:
        raise InputError(f"found {trials:,} trials; the limit for an effect is {MAX_TRIALS:,}.")
    if not last.types[-1].endswith("?") or (last.shuffle and len(set(last.types)) > 1):
        raise InputError("it must end in a probe, whose prediction is compared. Add one: | A?")


def effects_table(effects: Iterable[ClassicEffect]) -> dict[str, dict[str, object]]:
    """Return the tables that `read_effects` reads back."""
    tables = {}
    for effect in effects:
        table: dict[str, object] = {"title": effect.title, "about": effect.about}
        for key, design in ("more", effect.more), ("less", effect.less):
            table[key] = design_line(design.phases)
            if design.name == "control":
                table["control"] = key
        tables[effect.name] = table | dict(effect.settings)
    return tables
