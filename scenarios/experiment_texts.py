"""An experiment as texts to edit: its task's equations, its maze's map, or else its schedule.

A schedule is one line where a line can express it, and otherwise TOML.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Literal, TypeAlias

import tomli_w

from reward_lab.engine.core.errors import InputError
from reward_lab.engine.equations.memory import SCALE_NAMES
from reward_lab.engine.equations.parse import WORLD_START, WORLD_TRIAL, EquationError, parse
from reward_lab.engine.simulation.editing import NEW_PARAMETERS_DEFAULT
from reward_lab.engine.simulation.experiment import Experiment, default_experiment
from reward_lab.engine.tasks.definition import Setting, TaskDefinition
from reward_lab.engine.tasks.maze import map_rows
from reward_lab.engine.tasks.schedules import AnyPhase, Design, design_line
from reward_lab.engine.tasks.task import Settings
from reward_lab.engine.tasks.written import task_of
from reward_lab.scenarios.designs import (
    EXAMPLES,
    DesignError,
    design_entry,
    in_place_of_own,
    named_design,
    takes_design,
)
from reward_lab.scenarios.document import FORMAT, parse_document
from reward_lab.scenarios.loading import with_settings
from reward_lab.scenarios.phases import phase_table, read_phases

# Each section's text, by the section's name. The texts need not be valid.
Texts: TypeAlias = Mapping[str, str]
Form: TypeAlias = Literal["equations", "map", "line", "toml"]

SCHEDULE, MAP = "schedule", "map"
MOST_SECTIONS = 3
GIVEN_TO_TASKS = ("t", "trials", "action", "actions", "options", "offered", *SCALE_NAMES)
LONGEST_ROW = 74
# A design goes on in the next row if a | stands at the break.
_DESIGN = re.compile(r"(?=\S)(?:\|\s*|\n\s*(?=\|)|[^\n])+")


def experiment_texts(experiment: Experiment) -> Texts:
    """Return the texts that `with_texts` reads back as this experiment."""
    task = experiment.task
    if task.kind == "written" and task.definition:
        return {WORLD_START: task.definition.start, WORLD_TRIAL: task.definition.trial}
    maps = _maps(experiment.settings)
    if 0 < len(maps) <= MOST_SECTIONS:
        return {name: text.strip() for name, text in maps.items()}
    return {SCHEDULE: _as_lines(experiment) or _as_toml(experiment)}


def form_of(texts: Texts) -> Form:
    """Return how the texts are read. A schedule may be typed in either of its forms."""
    if WORLD_TRIAL in texts:
        return "equations"
    if SCHEDULE not in texts:
        return "map"
    return "toml" if re.search(r"[=\[]", texts[SCHEDULE]) else "line"


def main_section(texts: Texts) -> str:
    """Return the section whose equations run most often, or "" if the texts are not equations."""
    if texts.get("step", "").strip():
        return "step"
    return next((name for name in texts if name.endswith("trial")), "")


def with_texts(experiment: Experiment, original: Experiment, texts: Texts) -> Experiment:
    """Return the experiment's learners and values, on the `original` task as the texts change it.

    The result does not depend on what was typed on the way. A mistake raises InputError, which is
    an EquationError if it has a place in the texts.
    """
    before, changed = experiment_texts(original), original
    if texts.keys() != before.keys():
        raise InputError("These edits are for another task, or for one that has changed since.")
    if any(texts[name].strip() != before[name].strip() for name in texts):
        read = {"equations": _equations, "map": _mazes, "line": _lines, "toml": _toml}
        changed = read[form_of(texts)](original, texts)
    index = min(experiment.design_index, len(changed.designs) - 1)
    experiment = replace(experiment, task=changed.task, settings=changed.settings)
    if changed.task.scheduled:
        experiment = experiment.with_designs(changed.designs, index)
    return experiment.with_learners(experiment.learners)


def has_same_texts(one: Experiment, other: Experiment) -> bool:
    """Tell whether two experiments are the same in all that their texts can change."""

    def edited_parts(experiment: Experiment) -> object:
        return experiment.task, experiment.designs, {**experiment.settings, "phases": ()}

    return edited_parts(one) == edited_parts(other)


# A task's equations.


def _equations(original: Experiment, texts: Texts) -> Experiment:
    assert original.task.definition
    definition = replace(
        original.task.definition,
        start=texts[WORLD_START],
        trial=texts[WORLD_TRIAL],
        builtin=False,
        source=("", ""),
    )
    task = task_of(replace(definition, settings=definition.settings + _new_settings(definition)))
    given = {name: original.settings.get(name, x.default) for name, x in task.settings.items()}
    return replace(original, task=task, settings=given)


def _new_settings(definition: TaskDefinition) -> tuple[Setting, ...]:
    """As in a learner, a name that is used and never set becomes a slider."""
    blocks = parse(WORLD_START, definition.start), parse(WORLD_TRIAL, definition.trial)
    known = {
        *GIVEN_TO_TASKS,
        *(setting.name for setting in definition.settings),
        *(f"{shown.name}{ending}" for shown in definition.shows for ending in ("", "_count")),
        *(name for block in blocks for name in block.assigned),
    }
    used = dict.fromkeys(use.id for block in blocks for use in block.names())
    return tuple(Setting(name, NEW_PARAMETERS_DEFAULT) for name in used if name not in known)


# A maze's maps.


def _maps(settings: Settings) -> dict[str, str]:
    """Return a maze's own map, and that of each phase that has one."""
    if MAP not in settings:
        return {}
    of_phases = {_map_name(index): phase.map for index, phase in enumerate(settings["phases"])}
    return {name: text for name, text in ({MAP: settings[MAP]} | of_phases).items() if text}


def _map_name(phase: int) -> str:
    return f"{MAP} of phase {phase + 1}"


def _mazes(original: Experiment, texts: Texts) -> Experiment:
    for name, text in texts.items():
        try:
            map_rows(text)
        except InputError as error:
            if found := re.match(r"row (\d+)", str(error)):  # a map's empty lines are not rows
                lines = [number for number, row in enumerate(text.split("\n"), 1) if row.strip()]
                raise EquationError(name, lines[int(found[1]) - 1], 1, str(error)) from None
            raise
    phases = tuple(
        replace(phase, map=texts.get(_map_name(index), ""))
        for index, phase in enumerate(original.settings["phases"])
    )
    changes = {MAP: texts.get(MAP, ""), "phases": phases}
    return replace(original, settings={**original.settings, **changes})


# A schedule in one line. Designs that are compared have a line each.


def _as_lines(experiment: Experiment) -> str:
    """Return the designs' lines, or "" if a line cannot express one of them."""
    if not all(design_line(design.phases) for design in experiment.designs):
        return ""
    rows = []
    for line in design_entry(experiment.designs):
        rows.append("")
        for phase in re.split(r"(?<=\|)", line):
            if rows[-1] and len(rows[-1] + phase) > LONGEST_ROW:
                rows.append(" ")
            rows[-1] += phase
    return "\n".join(rows)


def _lines(original: Experiment, texts: Texts) -> Experiment:
    text, designs = texts[SCHEDULE], []
    if not takes_design(original.task):
        raise InputError("This task takes a [task] table. Undo brings it back.")
    for found in _DESIGN.finditer(text):
        try:
            name, phases = named_design(found[0].replace("\n", " "), original.task)
        except DesignError as error:
            *above, before = text[: found.start() + error.column - 1].split("\n")
            raise EquationError(SCHEDULE, len(above) + 1, len(before) + 1, error.problem) from None
        labelled = _with_labels(phases, original.settings["phases"])
        designs.append(Design(name, labelled))
    if not designs:
        raise InputError(f"Type a schedule, such as {EXAMPLES[original.task.phase]}")
    return in_place_of_own(original, designs)


def _with_labels(phases: Sequence[AnyPhase], before: Sequence[AnyPhase]) -> tuple[AnyPhase, ...]:
    """A line has no labels. A phase keeps its label if no more than its length has changed."""

    def kind(phase: AnyPhase) -> AnyPhase:
        return replace(phase, label="", trials=0)

    labelled = list(phases)
    for index, (new, old) in enumerate(zip(phases, before, strict=False)):
        if kind(new) == kind(old):
            labelled[index] = replace(new, label=old.label)
    return tuple(labelled)


# A schedule as TOML.


def _as_toml(experiment: Experiment) -> str:
    """Write the phases, and the settings that are not the usual ones. With no phases, all."""
    task, phases = experiment.task, experiment.settings.get("phases", ())
    settings = {
        name: experiment.settings[name]
        for name, setting in task.settings.items()
        if not phases or experiment.settings[name] != setting.default
    }
    tables = [("[task]", settings)] if settings else []
    tables += [("[[phases]]", phase_table(phase)) for phase in phases]
    return "\n".join(f"{header}\n{_keys(table)}" for header, table in tables)


def _keys(table: Mapping[str, object]) -> str:
    return "".join(f"{key} = {_value(value)}\n" for key, value in table.items())


def _value(value: object) -> str:
    """Write a list or a table on one line, which tomli_w does not."""
    if isinstance(value, dict):
        return "{ " + ", ".join(_keys(value).splitlines()) + " }"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_value, value))}]"
    return tomli_w.dumps({"x": value}, multiline_strings=True).removeprefix("x = ").rstrip()


def _toml(original: Experiment, texts: Texts) -> Experiment:
    task = original.task
    try:
        top = parse_document(f"format = {FORMAT}\n{texts[SCHEDULE]}", SCHEDULE)
        top.allow("format", "task", "phases")
        top.section("task").allow(*map(str.lower, task.settings))  # its sliders are on screen
        usual = default_experiment(task, original.learners, read_phases(top, task))
        return with_settings(usual, top.section("task"))
    except InputError as error:
        raise _placed_in_toml(str(error)) from None


def _placed_in_toml(message: str) -> InputError:
    """Take the place out of a document's complaint. Its first line was not typed."""
    problem = re.sub(rf"^{SCHEDULE}(, line \d+)?[,:] | \(at line \d+, column \d+\)", "", message)
    if problem.startswith("is not"):
        problem = f"this {problem}"
    if place := re.search(r"line (\d+)(?:, column (\d+))?", message):
        return EquationError(SCHEDULE, int(place[1]) - 1, int(place[2] or 1), problem)
    return InputError(problem)
