"""The command lines that give what is on screen."""

import shlex

from reward_lab.engine.core.errors import InputError
from reward_lab.engine.core.parameters import Values
from reward_lab.engine.simulation.behaviour import live_agents
from reward_lab.scenarios.learners.loading import load_learner
from reward_lab.scenarios.loading import load
from reward_lab.scenarios.scenario import Scenario
from reward_lab.scenarios.view import Pin
from reward_lab.tui.app.pages import recover, sweep
from reward_lab.tui.app.quoting import option, path_word
from reward_lab.tui.app.state.state import State
from reward_lab.tui.cli.edits import edits_between, with_edits

_FITTING = ("fit", "recover", "people")
SAVE_FIRST = "No command alone can give this screen. Save it (s), and ask again."


def app_command(scenario: Scenario, projector: bool) -> str:
    (base, named), view = _base(scenario), scenario.view
    words = ["reward-lab", *named, *_settings(scenario, base), *_data(scenario, base)]
    if scenario.source.simulated not in (None, base.source.simulated):
        words += _changes(
            "--simulated", "", scenario.source.simulated or {}, scenario.experiment.defaults
        )
    for key, value in vars(view).items():
        if key != "pins" and value != getattr(base.view, key):
            words += ["--view", f"{key}={_text(value)}"]
    if view.pins != base.view.pins:
        for place, pin in enumerate(view.pins, 1):
            words += _pin(pin, f"pinned{place if place > 1 else ''}.", scenario)
        words += ["--view", "pinned=false"] * (not view.pins)
    return shlex.join(words + ["--projector"] * projector)


def text_command(state: State) -> str:
    """The command for the page's result. A frozen agent has none."""
    scenario, page = state.scenario, state.view.page
    if scenario.source.simulated is not None:
        return ""
    base, named = _base(scenario)
    # To `fit` and `recover`, --set would mean holding a parameter fixed.
    estimated = [p.name for p in state.experiment.parameters if p.fitted and page in _FITTING]
    words = [*named, *_settings(scenario, base, estimated)]
    if page != "recover":
        words += _data(scenario.with_source(participant="") if page == "people" else scenario, base)
    if state.person and page in ("sweep", "landscape", "fit") and not scenario.source.participant:
        words += option("--participant", state.person.people[0])
    agents = [] if state.person else ["--agents", str(live_agents(state.experiment))]
    if page in ("sweep", "landscape"):
        for parameter, values in sweep.axes(state):
            words += ["--vary", f"{parameter.name}={values[0]:g}:{values[-1]:g}:{len(values)}"]
        words += ["--outcome", sweep.outcome(state), *agents]
    variant = ["--variant", scenario.view.variant] * bool(scenario.view.variant)
    command, extra = {
        "trials": (
            "explain",
            [f"--trial={state.trials.rows['trial'][state.cursor]}"],
        ),
        "group": ("run", agents),
        "landscape": ("sweep", []),
        "fit": ("fit", ["--intervals", *variant]),
        "people": ("fit", ["--group", *variant]),
        "recover": ("recover", ["--agents", str(recover.AGENTS)]),
    }.get(page, (page, []))
    return (
        ""
        if page in ("fit", "people") and not state.person
        else shlex.join(["reward-lab", command, *words, *extra])
    )


def _base(scenario: Scenario) -> tuple[Scenario, list[str]]:
    """The scenario's file with the learners on screen, and the words that give that."""
    if not scenario.origin:
        raise InputError("These settings are in no file yet. Save them (s), and ask again.")
    base, words = load(scenario.origin), [path_word(scenario.origin)]
    now, before = ([(x.name, x.origin) for x in s.experiment.learners] for s in (scenario, base))
    if now != before:
        origins = [origin for _, origin in now]
        if not all(origins):
            raise InputError(SAVE_FIRST)
        base = base.with_learners(origins)
        words += [word for origin in origins for word in ("--learner", path_word(origin))]
    edits = edits_between(base.experiment, scenario.experiment)
    return with_edits(base, edits), words + [word for edit in edits for word in ("--edit", edit)]


def _pin(pin: Pin, prefix: str, scenario: Scenario) -> list[str]:
    if not all(x.origin and load_learner(x.origin, scenario.task) == x for x in pin.learners):
        raise InputError(SAVE_FIRST)
    entries = {
        "label": pin.label,
        "learner": ",".join(learner.origin for learner in pin.learners),
        "follows": "true" * pin.follows,
    }
    words = [
        w for key, text in entries.items() if text for w in ("--view", f"{prefix}{key}={text}")
    ]
    usual = scenario.experiment.values
    if pin.learners:
        usual = {} if pin.follows else pin.applied(scenario.experiment).defaults
    return words + _changes("--view", prefix, pin.values, usual)


def _text(value: object) -> str:
    if isinstance(value, tuple):
        return ",".join(map(str, value))
    return str(value).lower().removesuffix(".0") if isinstance(value, bool | float) else str(value)


def _changes(option: str, prefix: str, values: Values, usual: Values) -> list[str]:
    """At least one, so that the option is there."""
    names = [name for name in values if values[name] != usual.get(name)] or list(values)[:1]
    return [word for name in names for word in (option, f"{prefix}{name}={_text(values[name])}")]


def _settings(scenario: Scenario, base: Scenario, leave_out: list[str] | None = None) -> list[str]:
    now, before = ({**s.experiment.settings, **s.experiment.values} for s in (scenario, base))
    changed = [
        name for name in now if now[name] != before.get(name) and name not in (leave_out or ())
    ]
    words = [word for name in changed for word in ("--set", f"{name}={_text(now[name])}")]
    return words + ["--seed", str(scenario.experiment.seed)] * (
        scenario.experiment.seed != base.experiment.seed
    )


def _data(scenario: Scenario, base: Scenario) -> list[str]:
    source = scenario.source
    words = (
        ["--data", *map(path_word, source.files)]
        if source.files not in ((), base.source.files)
        else []
    )
    for given in source.guide.options:
        words += given.words * (given not in base.source.guide.options)
    return words + option("--participant", source.participant) * bool(source.participant)
