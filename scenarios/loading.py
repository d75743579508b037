"""Finding a scenario, and reading it with every key and value checked."""

from dataclasses import replace
from pathlib import Path

from reward_lab.engine.data.reading import checked_mapping
from reward_lab.engine.errors import InputError, unknown
from reward_lab.engine.model import Model, Task
from reward_lab.engine.models import MODELS
from reward_lab.engine.parameters import HUGE, Range, Values, find
from reward_lab.engine.priors import DISTRIBUTIONS, Prior
from reward_lab.engine.settings import SEEDS, Setup, checked_values, default_setup
from reward_lab.scenarios.document import Section, read_document
from reward_lab.scenarios.phases import read_phase
from reward_lab.scenarios.scenario import Scenario, Source, View, pages_of

BUILTIN = Path(__file__).parent / "builtin"
DEFAULT = "step"
MAX_ZOOM = 20
VIEW_KEYS = ("page", "trial", "zoom", "hidden", "pinned", "slider", "against", "outcome", "variant")


def builtin_names() -> list[str]:
    return sorted(path.stem for path in BUILTIN.glob("*.toml"))


def builtins() -> list[Scenario]:
    """Grouped by model, with each model's plainest scenario first."""

    def order(scenario: Scenario) -> tuple[int, bool]:
        plainest = scenario.origin in (DEFAULT, scenario.model.name)
        return list(MODELS).index(scenario.model.name), not plainest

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
        *("bounds", "priors", "recover", "presets", "game", "columns", "data", "view"),
    )
    top.require("model")
    model = MODELS[top.choice("model", list(MODELS))]
    phases = [read_phase(table) for table in top.sections("phases")]
    with top.at("phases"):
        if model.scheduled and not phases:
            raise InputError("there are none. Add a [[phases]] table with trials and a reward.")
        if phases and not model.scheduled:
            raise InputError(f"the {model.name} model takes a [task] table, not phases.")
        setup = default_setup(model, phases)
    setup = replace(
        with_task(setup, top.section("task")).with_values(
            read_values(model, top.section("parameters"))
        ),
        seed=int(top.number("seed", SEEDS, 1, integer=True)),
        bounds=_ranges(model, top.section("bounds")),
        ranges=_ranges(model, top.section("recover")),
        priors=_priors(model, top.section("priors")),
    )
    presets = top.section("presets")
    view = top.section("view")
    view.allow(*VIEW_KEYS)
    return Scenario(
        title=top.text("title", path.stem),
        description=top.text("description"),
        setup=setup,
        presets={name: read_values(model, presets.section(name)) for name in presets.content},
        game=_game(setup, top.section("game")),
        source=_source(model, top, path.parent),
        view=read_view(setup, view, View()),
    )


def read_values(model: Model, table: Section) -> Values:
    table, values = table.flat(), dict[str, float]()
    for key, value in table.content.items():
        with table.at(key):
            checked = checked_values(model, {key: value})
            if checked.keys() & values.keys():
                raise InputError(f"{next(iter(checked))} is already set here, under another name.")
            values |= checked
    return values


def with_task(setup: Setup, table: Section) -> Setup:
    table.allow(*setup.model.settings)
    for key, value in table.content.items():
        with table.at(key):
            setup.model.settings[key].checked(value)
    with table.at():
        return setup.with_task(table.content)


def _game(setup: Setup, table: Section) -> Task:
    task = with_task(setup, table).task
    return {name: task[name] for name in table.content}


def _ranges(model: Model, table: Section) -> dict[str, Range]:
    table, ranges = table.flat(), {}
    for key in table.content:
        ends = table.numbers(key, (-HUGE, HUGE), count=2)
        with table.at(key):
            parameter = find(model.parameters, key)
            low, high = map(parameter.checked, ends)
            if low > high:
                raise InputError(f"found {low:g} then {high:g}; the lower end comes first.")
        ranges[parameter.name] = low, high
    return ranges


def _priors(model: Model, table: Section) -> dict[str, Prior]:
    priors = {}
    for key in table.content:
        with table.at(key):
            parameter = find(model.parameters, key)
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


def _source(model: Model, top: Section, folder: Path) -> Source:
    data, columns = top.section("data"), top.section("columns")
    data.allow("files", "participant", "simulated")
    mapping = {key: columns.text(key) for key in columns.content}
    for key, heading in mapping.items():
        with columns.at(key):
            checked_mapping(model, {key: heading})
    return Source(
        tuple(folder / name for name in data.texts("files")),
        mapping,
        data.text("participant"),
        read_values(model, data.section("simulated")) if "simulated" in data else None,
    )


def read_view(setup: Setup, table: Section, view: View) -> View:
    """The keys that are there, laid over `view`. A pin lists what differs from the setup."""
    model = setup.model

    def parameter(key: str, unless_given: str) -> str:
        name = table.text(key, unless_given)
        with table.at(key):
            return name and find(model.parameters, name).name

    hidden = table.texts("hidden") if "hidden" in table else view.hidden
    for learner in hidden:
        if learner not in model.groups:
            with table.at("hidden"):
                raise unknown("learner", learner, model.groups)
    pinned = view.pinned
    if "pinned" in table:
        pinned = None
        if table.content["pinned"] is not False:
            pinned = {**setup.values, **read_values(model, table.section("pinned"))}
    variants = [variant.name for variant in model.choices.variants] if model.choices else []
    return View(
        table.choice("page", pages_of(model), view.page),
        int(table.number("trial", (-1e15, 1e15), integer=True)) if "trial" in table else view.trial,
        int(table.number("zoom", (0, MAX_ZOOM), view.zoom, integer=True)),
        hidden,
        pinned,
        parameter("slider", view.slider),
        parameter("against", view.against),
        table.choice("outcome", list(model.outcomes), view.outcome),
        table.choice("variant", variants, view.variant),
    )
