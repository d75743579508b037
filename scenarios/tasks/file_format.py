"""A task's TOML table: reading it with every key checked, and writing it back."""

import keyword
import math
import re
import unicodedata
from collections.abc import Collection
from typing import Any

from reward_lab.engine.core.errors import InputError, listed, shown
from reward_lab.engine.core.parameters import ANY_NUMBER, HUGE, Range, checked_number, clipped
from reward_lab.engine.data.cells import as_code
from reward_lab.engine.equations.formulas import names_in
from reward_lab.engine.equations.parse import EquationError
from reward_lab.engine.equations.world import SWITCHES
from reward_lab.engine.tasks.definition import DeclaredMeasure, Setting, Shown, TaskDefinition
from reward_lab.engine.tasks.schedules import MAX_TRIALS
from reward_lab.engine.tasks.task import CHOICE_NAMES, NARROWEST_SCALE, TaskSetting
from reward_lab.scenarios.document import MAX_NAME, Section, one_line

TASK_KEYS = (
    "format", "name", "title", "description", "instructions", "actions", "rewards", "offers",
    "masked", "start", "trial", "learner", "settings", "shows", "measures", "layouts",
)  # fmt: skip
MAX_ACTIONS, MAX_LABELS, MAX_GROUPINGS = 32, 1000, 4
MAX_ENTRIES = {"settings": 32, "shows": 16, "measures": 32, "layouts": 16}
_GIVEN = {"t", "action", "actions", "options", "reward"}
# A shown name heads a column, and a learner reads it, so it must not mean anything else there.
_NOT_SHOWN = {
    *_GIVEN, *CHOICE_NAMES, "offered", "trial", "missed", "participant", "session", "practice",
    "timeout", "luck", "nll", "file", "learner", "game",
}  # fmt: skip


def is_task(table: Section) -> bool:
    """Return whether a file's top table is a task's, and not a learner's or a scenario's."""
    acts = re.search(r"(?m)^\s*act\s*\(", str(table.content.get("trial", "")))
    return "model" not in table and ("actions" in table or bool(acts))


def read_definition(table: Section, name: str, learners: Collection[str]) -> TaskDefinition:
    """Read a task, which is called `name` unless its table says otherwise.

    `learners` are the names of the built-in learners.
    """
    if "trials" in table:
        with table.at("trials"):
            raise InputError("belongs under [settings].")
    table.allow(*TASK_KEYS)
    table.require("actions", "trial")
    table.limit_entries(MAX_ENTRIES)
    name = table.own_name(name) or "task"
    shows = _read_shows(table.cased("shows"))
    return TaskDefinition(
        name=name,
        title=one_line(table.text("title", name)),
        about=one_line(table.text("description")),
        instructions=one_line(table.text("instructions")),
        masked=_read_masked(table, shows),
        actions=_read_labels(table, "actions", 2, MAX_ACTIONS),
        rewards=_read_rewards(table),
        offers=table.text("offers").strip(),
        start=table.text("start"),
        trial=table.text("trial"),
        settings=_read_settings(table.cased("settings")),
        shows=shows,
        measures=_read_measures(table.cased("measures")),
        layouts=tuple(_read_layout(one, shows) for one in table.sections("layouts")),
        learners=_usual_learners(table, shows, learners),
        source=(table.source, table.document),
    )


def _checked_name(text: str, taken: Collection[str] = ()) -> str:
    name = unicodedata.normalize("NFKC", text)
    is_keyword = keyword.iskeyword(name) and name != "lambda"
    if not name.isidentifier() or is_keyword or len(name) > MAX_NAME:
        raise InputError(f"found {shown(text)}; allowed is a name such as cue or big_win.")
    if name in taken:
        raise InputError(f"{name} already has a meaning. Use another name.")
    return name


def _read_labels(table: Section, key: str, fewest: int, most: int) -> tuple[str, ...]:
    """Read a list of labels. A number stands for the labels 0, 1, …."""
    content = table.content[key]
    with table.at(key):
        if type(content) is int:
            return tuple(map(str, range(int(checked_number(content, (fewest, most))))))
        if not isinstance(content, list) or any(isinstance(one, list | dict) for one in content):
            raise InputError(
                f'found {shown(content)}; allowed is a list such as ["left", "right"].'
            )
        if not fewest <= len(content) <= most:
            raise InputError(f"found {len(content):,} labels; allowed are {fewest} to {most:,}.")
        labels = tuple(one_line(str(one))[:MAX_NAME] for one in content)
        codes = [as_code(label) or label for label in labels]
        if "" in labels or len(set(codes)) < len(codes):
            raise InputError("found a label twice, or an empty one. Each needs a name of its own.")
    return labels


def _read_rewards(table: Section) -> Range:
    if "rewards" not in table:
        return 0, 1
    low, high = table.numbers("rewards", ANY_NUMBER, count=2)
    if high - low < NARROWEST_SCALE:
        with table.at("rewards"):
            raise InputError(f"found {low:g} then {high:g}; give the lowest, then the highest.")
    return low, high


def _read_shows(table: Section) -> tuple[Shown, ...]:
    shows = []
    counts = {f"{key}_count" for key, value in table.content.items() if not isinstance(value, str)}
    for key, value in table.content.items():
        with table.at(key):
            name = _checked_name(key, _NOT_SHOWN | counts)
        if isinstance(value, str):
            shows.append(Shown(name, about=one_line(value) or name))
        else:
            fewest, most = (2, 2) if name in SWITCHES else (1, MAX_LABELS)
            shows.append(Shown(name, _read_labels(table, key, fewest, most)))
    return tuple(shows)


def _read_masked(table: Section, shows: tuple[Shown, ...]) -> tuple[str, ...] | None:
    if "masked" not in table:
        return None
    names = table.texts("masked")
    labelled = ["action", *(one.name for one in shows if one.labels and one.name not in SWITCHES)]
    for name in names:
        if name not in labelled:
            with table.at("masked"):
                raise InputError(
                    f"found {shown(name)}; allowed are the names with labels: {listed(labelled)}."
                )
    return names


def _read_settings(table: Section) -> tuple[Setting, ...]:
    """Read the settings. Each is a bare value, or a table with its default."""
    settings = []
    for key, value in table.content.items():
        with table.at(key):
            name = _checked_name(key, {*_GIVEN, "restart", "phases"})
        setting, place, place_key = Setting(name, 0), table, key
        if isinstance(value, dict):
            place, place_key = table.section(key), "default"
            place.allow("default", "range", "step", "help")
            place.require("default")
            step = place.number("step", (1e-12, HUGE)) if "step" in place else None
            setting = Setting(name, 0, _read_range(place), step, one_line(place.text("help")))
        with place.at(place_key):
            settings.append(
                setting._replace(default=_checked_default(setting, place.content[place_key]))
            )
    return tuple(settings)


def _read_range(entry: Section) -> Range | None:
    if "range" not in entry:
        return None
    low, high = (
        clipped(end, ANY_NUMBER) for end in entry.numbers("range", (-math.inf, math.inf), 2)
    )
    if low >= high:
        with entry.at("range"):
            raise InputError(f"found {low:g} then {high:g}; the lower end comes first.")
    return low, high


def _checked_default(setting: Setting, value: Any) -> Any:
    if setting.name == "trials":
        return int(checked_number(value, (1, MAX_TRIALS), integer=True))
    valid = setting.valid or ANY_NUMBER
    if isinstance(value, list):
        like = ((0,),) if value and isinstance(value[0], list) else (0,)
        return TaskSetting(like, valid, integer=False).checked(value)
    if not isinstance(value, bool):
        checked_number(value, valid)
    return value  # a whole number stays one, so that its slider takes whole steps


def _read_measures(table: Section) -> tuple[DeclaredMeasure, ...]:
    """Read the measures. A formula alone stands for a measure's `value`."""
    measures = []
    for key, value in table.content.items():
        with table.at(key):
            name = _checked_name(key, ("participant", "file", "trials", "missed", "nll"))
        if isinstance(value, str):
            measures.append(DeclaredMeasure(name, value))
            continue
        entry = table.section(key)
        entry.allow(*DeclaredMeasure._fields[1:])
        entry.require("value")
        by = entry.texts("by")
        with entry.at("by"):
            if len(by) > MAX_GROUPINGS:
                raise InputError(f"found {len(by)} formulas; the limit is {MAX_GROUPINGS}.")
            if "labels" in entry and not by:
                raise InputError("is missing, and `labels` names the values of its first formula.")
        labels = _read_labels(entry, "labels", 1, MAX_LABELS) if "labels" in entry else ()
        label = one_line(entry.text("label"))
        measures.append(
            DeclaredMeasure(name, entry.text("value"), entry.text("when"), by, label, labels)
        )
    return tuple(measures)


def _read_layout(table: Section, shows: tuple[Shown, ...]) -> tuple[tuple[str, str], ...]:
    """Read a layout. It may also give a hidden name, or a column such as `participant`."""
    spellings = {one.name.lower(): one.name for one in shows}
    columns = []
    for key, value in table.content.items():
        text = str(value) if type(value) in (int, float) else table.text(key).strip()
        with table.at(key):
            try:
                names_in("layouts", text)
            except EquationError as error:
                raise InputError(f"in {shown(text)}, {error.problem}") from None
        columns.append((spellings.get(key, key), text))
    return tuple(columns)


def _usual_learners(
    table: Section, shows: tuple[Shown, ...], builtin: Collection[str]
) -> tuple[str, ...]:
    """Return the built-in learners that `learner` names, or else one that suits the task."""
    content = table.content.get("learner", [])
    names = [str(one).lower() for one in (content if isinstance(content, list) else [content])]
    if names and set(names) <= set(builtin):
        return tuple(names)
    has_cues = any(one.name == "cue" and one.labels for one in shows)
    return ("cue-q-learning",) if has_cues else ("q-learning",)


def definition_table(definition: TaskDefinition) -> dict[str, Any]:
    """Return the table that `read_definition` reads back. Empty keys are left out."""
    table = {
        "name": definition.name,
        "title": definition.title,
        "description": definition.about,
        "instructions": definition.instructions,
        "actions": definition.actions,
        "rewards": definition.rewards,
        "offers": definition.offers,
        "learner": definition.learners,
        "start": definition.start,
        "trial": definition.trial,
        "settings": _settings_table(definition.settings),
        "shows": {one.name: one.labels or one.about for one in definition.shows},
        "measures": {
            one.name: {
                key: value for key, value in one._asdict().items() if value and key != "name"
            }
            for one in definition.measures
        },
        "layouts": [dict(layout) for layout in definition.layouts],
    }
    kept = {key: value for key, value in table.items() if value}
    # An empty list says that nothing is masked, which leaving the key out does not.
    return kept if definition.masked is None else kept | {"masked": definition.masked}


def _settings_table(settings: tuple[Setting, ...]) -> dict[str, Any]:
    tables = {}
    for name, default, valid, step, meaning in settings:
        keys = {"range": valid, "step": step, "help": meaning}
        tables[name] = {"default": default} | {key: value for key, value in keys.items() if value}
    # TOML writes plain values before tables, so a mixture would change the settings' order.
    if all(len(table) == 1 for table in tables.values()):
        return {name: table["default"] for name, table in tables.items()}
    return tables
