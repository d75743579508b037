"""Finding a scenario, and reading it with every key and value checked."""

from dataclasses import replace
from pathlib import Path

from reward_lab.engine.errors import InputError, unknown
from reward_lab.engine.experiment import SEEDS, Experiment, default_experiment
from reward_lab.engine.parameters import HUGE, Range, find
from reward_lab.engine.priors import DISTRIBUTIONS, Prior
from reward_lab.engine.task import Settings
from reward_lab.engine.tasks import TASKS
from reward_lab.scenarios.document import Section, read_document
from reward_lab.scenarios.phases import read_phase
from reward_lab.scenarios.scenario import Scenario
from reward_lab.scenarios.source import SOURCE_KEYS, read_source
from reward_lab.scenarios.values import read_values
from reward_lab.scenarios.view import VIEW_KEYS, View, read_view

BUILTIN = Path(__file__).parent / "builtin"
DEFAULT = "step"


def builtin_names() -> list[str]:
    return sorted(path.stem for path in BUILTIN.glob("*.toml"))


def builtins() -> list[Scenario]:
    """Grouped by model, with each model's plainest scenario first."""

    def order(scenario: Scenario) -> tuple[int, bool]:
        plainest = scenario.origin in (DEFAULT, scenario.task.name)
        return list(TASKS).index(scenario.task.name), not plainest

    return sorted(map(load, builtin_names()), key=order)


def locate(name: str, folder: Path = Path()) -> Path:
    """A built-in by name, or else a file, with a relative path taken from `folder`."""
    if name.lower() in builtin_names():
        return BUILTIN / f"{name.lower()}.toml"
    if name.lower().endswith((".csv", ".tsv")):
        raise InputError(f"{name}: looks like data. Name a scenario first: two-step --data {name}")
    if "." in name or "/" in name or (len(name) < 200 and (folder / name).is_file()):
        return folder / name
    raise unknown("scenario", name, builtin_names())


def load(name: str | Path, folder: Path = Path()) -> Scenario:
    path = locate(name, folder) if isinstance(name, str) else name
    origin = path.stem if path.parent == BUILTIN else str(path)
    return replace(read_scenario(read_document(path), path), origin=origin)


def read_scenario(top: Section, path: Path) -> Scenario:
    if "steps" in top:
        raise InputError(f"{path}: is a lesson. Open it with: reward-lab learn {path}")
    top.allow(
        *("format", "title", "description", "model", "seed", "task", "phases", "parameters"),
        *("bounds", "priors", "recover", "presets", "game", *SOURCE_KEYS, "view"),
    )
    top.require("model")
    task = TASKS[top.choice("model", list(TASKS))]
    phases = [read_phase(table) for table in top.sections("phases")]
    with top.at("phases"):
        if task.scheduled and not phases:
            raise InputError("there are none. Add a [[phases]] table with trials and a reward.")
        if phases and not task.scheduled:
            raise InputError(f"the {task.name} model takes a [task] table, not phases.")
        experiment = default_experiment(task, phases)
    experiment = replace(
        with_settings(experiment, top.section("task")).with_values(
            read_values(experiment, top.section("parameters"))
        ),
        seed=int(top.number("seed", SEEDS, 1, integer=True)),
        bounds=_ranges(experiment, top.section("bounds")),
        ranges=_ranges(experiment, top.section("recover")),
        priors=_priors(experiment, top.section("priors")),
    )
    presets = top.section("presets")
    view = top.section("view")
    view.allow(*VIEW_KEYS)
    return Scenario(
        title=top.text("title", path.stem),
        description=top.text("description"),
        experiment=experiment,
        presets={name: read_values(experiment, presets.section(name)) for name in presets.content},
        game=_game(experiment, top.section("game")),
        source=read_source(experiment, top, path.parent),
        view=read_view(experiment, view, View()),
    )


def with_settings(experiment: Experiment, table: Section) -> Experiment:
    table.allow(*experiment.task.settings)
    for key, value in table.content.items():
        with table.at(key):
            experiment.task.settings[key].checked(value)
    with table.at():
        return experiment.with_settings(table.content)


def _game(experiment: Experiment, table: Section) -> Settings:
    settings = with_settings(experiment, table).settings
    return {name: settings[name] for name in table.content}


def _ranges(experiment: Experiment, table: Section) -> dict[str, Range]:
    table, ranges = table.flat(), {}
    for key in table.content:
        ends = table.numbers(key, (-HUGE, HUGE), count=2)
        with table.at(key):
            parameter = find(experiment.parameters, key)
            low, high = map(parameter.checked, ends)
            if low > high:
                raise InputError(f"found {low:g} then {high:g}; the lower end comes first.")
        ranges[parameter.name] = low, high
    return ranges


def _priors(experiment: Experiment, table: Section) -> dict[str, Prior]:
    priors = {}
    for key in table.content:
        with table.at(key):
            parameter = find(experiment.parameters, key)
        entry = table.section(key)
        entry.require("distribution")
        distribution = entry.choice("distribution", list(DISTRIBUTIONS))
        names = DISTRIBUTIONS[distribution]
        entry.allow("distribution", *names)
        entry.require(*names)
        # A shape below 1 has infinite density at the edge, where the estimate would then always be.
        lowest = {"mean": -HUGE, "sd": 1e-9, "scale": 1e-9}
        arguments = tuple(entry.number(name, (lowest.get(name, 1), HUGE)) for name in names)
        low, high = {"beta": (0, 1), "gamma": (0, HUGE)}.get(distribution, (-HUGE, HUGE))
        if parameter.valid[0] < low or parameter.valid[1] > high:
            with entry.at("distribution"):
                others = "gamma or normal" if parameter.valid[0] >= 0 else "normal"
                raise InputError(
                    f"{parameter.name} ranges beyond what {distribution} covers. Use {others}."
                )
        priors[parameter.name] = Prior(distribution, arguments)
    return priors
