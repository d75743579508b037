"""The command lines that give what is on screen: one opens the app, and one prints the result.

Each names the scenario's file, and then has an option for everything that differs from that file.
"""

import itertools
import shlex
from collections.abc import Collection
from dataclasses import replace

from reward_lab.api.editing import edits_between, with_edits
from reward_lab.engine.core.errors import InputError
from reward_lab.engine.core.parameters import Values
from reward_lab.engine.simulation.behaviour import live_agents
from reward_lab.engine.tasks.schedules import design_line
from reward_lab.scenarios.designs import design_entry
from reward_lab.scenarios.learners.loading import load_learner
from reward_lab.scenarios.loading import load
from reward_lab.scenarios.scenario import Scenario
from reward_lab.scenarios.view import Pin
from reward_lab.tui.app.pages import plan, recover, sweep
from reward_lab.tui.app.quoting import option, path_word
from reward_lab.tui.app.state.state import State

SAVE_FIRST = "No command alone can give this screen. Save it (s), and ask again."
_COMMAND_OF_PAGE = {
    "trials": "explain",
    "behaviour": "run",
    "check": "check",
    "sweep": "sweep",
    "fit": "fit",
    "landscape": "sweep",
    "recover": "recover",
    "people": "fit",
    "plan": "plan",
    "effects": "effects",
}


def app_command(scenario: Scenario, projector: bool) -> str:
    """Return the command that opens the app on this screen."""
    base, words = _base(scenario)
    words += _settings_options(scenario, base) + _data_options(scenario, base)
    truth = scenario.source.simulated
    if truth is not None and truth != base.source.simulated:
        words += _value_options("--simulated", "", truth, scenario.experiment.defaults)
    words += _view_options(scenario, base)
    if projector:
        words.append("--projector")
    return shlex.join(["reward-lab", *words])


def text_command(state: State) -> str:
    """Return the command that prints the page's result, or an empty text if there is none."""
    scenario, page = state.scenario, state.view.page
    command = _COMMAND_OF_PAGE[page]
    if scenario.source.simulated is not None or (command == "fit" and not state.person):
        return ""
    base, words = _base(scenario)
    if page == "effects":
        return _effects_command(scenario, base, words)
    estimated = []
    # To these commands, --set would mean holding a parameter fixed.
    if command in ("fit", "recover", "plan"):
        estimated = [p.name for p in state.experiment.parameters if p.fitted]
    words += _settings_options(scenario, base, leave_out=estimated)
    if page == "people":
        words += _data_options(scenario.with_source(participant=""), base)
    elif page not in ("recover", "plan"):
        words += _data_options(scenario, base)
    if state.person and page in ("sweep", "landscape", "fit") and not scenario.source.participant:
        words += option("--participant", state.person.people[0])
    return shlex.join(["reward-lab", command, *words, *_page_options(state)])


def _effects_command(scenario: Scenario, base: Scenario, base_words: list[str]) -> str:
    """`effects` takes no scenario, so the learners and all their values are named."""
    origins = [learner.origin for learner in base.experiment.learners]
    if scenario.effects or not all(origins) or scenario.experiment.bounds:
        return ""
    words = [word for origin in origins for word in ("--learner", path_word(origin))]
    for flag, edit in itertools.pairwise(base_words):
        if flag == "--edit":
            words += [flag, edit]
    values, defaults = scenario.experiment.values, scenario.experiment.defaults
    if values != defaults:
        words += _value_options("--set", "", values, defaults)
    return shlex.join(["reward-lab", "effects", *words])


def _page_options(state: State) -> list[str]:
    page = state.view.page
    agents = [] if state.person else ["--agents", str(live_agents(state.experiment))]
    variant = ["--variant", state.view.variant] if state.view.variant else []
    if page in ("sweep", "landscape"):
        words = []
        for name, low, high, steps in sweep.varied(state):
            words += ["--vary", f"{name}={low:g}:{high:g}:{steps}"]
        return [*words, "--outcome", sweep.outcome(state), *agents]
    if page == "plan":
        return plan.options(state)
    time = [] if state.view.time is None else [f"--time={state.view.time}"]
    by_page = {
        "trials": [f"--trial={state.trials.rows['trial'][state.cursor]}", *time],
        "behaviour": agents,
        "fit": ["--intervals", *variant],
        "people": ["--group", *variant],
        "recover": ["--agents", str(recover.AGENTS)],
    }
    return by_page.get(page, [])


def _base(scenario: Scenario) -> tuple[Scenario, list[str]]:
    """Return the scenario's file with the learners that are on screen, and the words for that."""
    if not scenario.origin:
        raise InputError("These settings are in no file yet. Save them (s), and ask again.")
    base, words = load(scenario.origin), [path_word(scenario.origin)]
    now = scenario.experiment
    if now.task.definition != base.task.definition and now.task.kind == "written":
        raise InputError(SAVE_FIRST)
    if now.designs != base.experiment.designs:
        if not all(design_line(design.phases) for design in now.designs):
            raise InputError(SAVE_FIRST)
        base = replace(base, experiment=base.experiment.with_designs(now.designs, now.design_index))
        base = base.with_view(window=None)
        for line in design_entry(now.designs):
            words += option("--design", line)
    if _learner_files(scenario) != _learner_files(base):
        origins = [learner.origin for learner in scenario.experiment.learners]
        if not all(origins):
            raise InputError(SAVE_FIRST)
        base = base.with_learners(origins)
        for origin in origins:
            words += ["--learner", path_word(origin)]
    edits = edits_between(base.experiment, scenario.experiment)
    for edit in edits:
        words += ["--edit", edit]
    return with_edits(base, edits), words


def _learner_files(scenario: Scenario) -> list[tuple[str, str]]:
    return [(learner.name, learner.origin) for learner in scenario.experiment.learners]


def _settings_options(
    scenario: Scenario, base: Scenario, leave_out: Collection[str] = ()
) -> list[str]:
    now, before = scenario.experiment, base.experiment
    in_file = {**before.settings, **before.values}
    words = []
    for name, value in {**now.settings, **now.values}.items():
        if value != in_file.get(name) and name not in leave_out:
            words += ["--set", f"{name}={_as_text(value)}"]
    if now.seed != before.seed:
        words += ["--seed", str(now.seed)]
    return words


def _data_options(scenario: Scenario, base: Scenario) -> list[str]:
    source, words = scenario.source, []
    if source.files and source.files != base.source.files:
        words += ["--data", *map(path_word, source.files)]
    for given in source.recipe.options:
        if given not in base.source.recipe.options:
            words += given.words
    if source.participant:
        words += option("--participant", source.participant)
    return words


def _view_options(scenario: Scenario, base: Scenario) -> list[str]:
    view, words = scenario.view, []
    for key, value in vars(view).items():
        if key != "pins" and value != getattr(base.view, key):
            words += ["--view", f"{key}={_as_text(value)}"]
    if view.pins == base.view.pins:
        return words
    if not view.pins:
        return [*words, "--view", "pinned=false"]
    for number, pin in enumerate(view.pins, 1):
        words += _pin_options(pin, "pinned." if number == 1 else f"pinned{number}.", scenario)
    return words


def _pin_options(pin: Pin, prefix: str, scenario: Scenario) -> list[str]:
    for learner in pin.learners:
        if not learner.origin or load_learner(learner.origin, scenario.task) != learner:
            raise InputError(SAVE_FIRST)
    words, usual = [], scenario.experiment.values
    if pin.label:
        words += ["--view", f"{prefix}label={pin.label}"]
    if pin.learners:
        origins = ",".join(learner.origin for learner in pin.learners)
        words += ["--view", f"{prefix}learner={origins}"]
        usual = {} if pin.follows else pin.applied(scenario.experiment).defaults
    if pin.follows:
        words += ["--view", f"{prefix}follows=true"]
    return words + _value_options("--view", prefix, pin.values, usual)


def _value_options(flag: str, prefix: str, values: Values, usual: Values) -> list[str]:
    """Give the values that are not the usual ones. If none is, give one, so the option is there."""
    names = [name for name in values if values[name] != usual.get(name)] or list(values)[:1]
    words = []
    for name in names:
        words += [flag, f"{prefix}{name}={_as_text(values[name])}"]
    return words


def _as_text(value: object) -> str:
    if isinstance(value, tuple):
        return ",".join(map(str, value))
    if isinstance(value, bool | float):
        return str(value).lower().removesuffix(".0")
    return str(value)
