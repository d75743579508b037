"""The command lines that give what is on screen."""

import shlex
from dataclasses import asdict

from reward_lab.engine.behaviour import live_agents
from reward_lab.engine.errors import InputError
from reward_lab.engine.parameters import Values
from reward_lab.scenarios.loading import load
from reward_lab.scenarios.scenario import Scenario
from reward_lab.tui.bench import Bench
from reward_lab.tui.pages import recover, sweep


def app_command(scenario: Scenario, projector: bool) -> str:
    base, view = _base(scenario), scenario.view
    words = ["reward-lab", scenario.origin, *_settings(scenario, base), *_data(scenario, base)]
    if scenario.source.simulated not in (None, base.source.simulated):
        words += _changes(
            "--simulated", "", scenario.source.simulated or {}, scenario.experiment.defaults
        )
    usual = asdict(base.view)
    for key, value in asdict(view).items():
        if key != "pinned" and value != usual[key]:
            words += ["--view", f"{key}={_text(value)}"]
    if view.pinned is not None:
        words += _changes("--view", "pinned.", view.pinned, scenario.experiment.values)
    elif base.view.pinned is not None:
        words += ["--view", "pinned=false"]
    return shlex.join(words + ["--projector"] * projector)


def text_command(bench: Bench) -> str:
    """The command for the page's result. A frozen agent has none."""
    scenario, page = bench.scenario, bench.scenario.view.page
    if scenario.source.simulated is not None:
        return ""
    base = _base(scenario)
    # To `fit` and `recover`, --set would mean holding a parameter fixed.
    estimated = [
        p.name for p in bench.experiment.parameters if p.fitted and page in ("fit", "recover")
    ]
    words = [scenario.origin, *_settings(scenario, base, estimated)]
    if page != "recover":
        words += _data(scenario, base)
    if bench.person and page in ("sweep", "landscape", "fit") and "--participant" not in words:
        words += ["--participant", bench.person.people[0]]
    agents = [] if bench.person else ["--agents", str(live_agents(bench.experiment))]
    if page in ("sweep", "landscape"):
        for parameter, values in sweep.axes(bench):
            words += ["--vary", f"{parameter.name}={values[0]:g}:{values[-1]:g}:{len(values)}"]
        words += ["--outcome", sweep.outcome(bench), *agents]
    variant = ["--variant", scenario.view.variant] * bool(scenario.view.variant)
    command, extra = {
        "trials": (
            "explain",
            ["--trial", str(scenario.view.trial)] * (scenario.view.trial is not None),
        ),
        "group": ("run", agents),
        "landscape": ("sweep", []),
        "fit": ("fit", ["--intervals", *variant]),
        "recover": ("recover", ["--agents", str(recover.AGENTS)]),
    }.get(page, (page, []))
    return (
        ""
        if page == "fit" and not bench.person
        else shlex.join(["reward-lab", command, *words, *extra])
    )


def _base(scenario: Scenario) -> Scenario:
    if not scenario.origin:
        raise InputError("These settings are in no file yet. Save them (s), and ask again.")
    return load(scenario.origin)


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
        ["--data", *map(str, source.files)] if source.files not in ((), base.source.files) else []
    )
    for name, heading in source.columns.items():
        words += ["--column", f"{name}={heading}"] * (base.source.columns.get(name) != heading)
    return words + ["--participant", source.participant] * bool(source.participant)
