"""Actions that change the settings, or what they are compared with."""

from dataclasses import replace

from reward_lab.engine.core.errors import InputError
from reward_lab.engine.core.parameters import find
from reward_lab.engine.simulation.experiment import SEEDS
from reward_lab.scenarios.view import MAX_PINS, Pin
from reward_lab.tui.app.state.navigating import after
from reward_lab.tui.app.state.state import State


def pick(state: State, by: int) -> State:
    return state.with_view(slider=after(state.focusable, state.slider, by).name)


def adjust(state: State, by: int) -> State:
    parameter = state.slider
    value = parameter.stepped(state.values[parameter.name], by, state.reach(parameter))
    return state.with_values({parameter.name: value})


def drag(state: State, name: str, share: float | None) -> State:
    """Focus a slider, and put it that share of the way along."""
    parameter, state = find(state.experiment.parameters, name), state.with_view(slider=name)
    if share is None:
        return state
    low, high = state.reach(parameter)
    steps = round(share * (high - low) / parameter.step)
    return state.with_values({name: parameter.stepped(low, steps, (low, high))})


def pin(state: State) -> State:
    """Pin the run on screen, or unpin it if it is pinned already."""
    pins = state.view.pins
    others = tuple(p for p in pins if not p.holds(state.experiment, state.scale))
    if others != pins:
        return state.with_view(pins=others).saying("Unpinned.")
    words = "Pinned. Move a slider to compare, on the same draws."
    if len(pins) == MAX_PINS:
        words = f"Pinned, in place of the oldest of the {MAX_PINS}."
    state = state.with_view(pins=(*pins, Pin(state.values))[-MAX_PINS:])
    return state.saying(words, key="P", key_does="unpins all")


def unpin_all(state: State) -> State:
    return state.with_view(pins=()).saying("Nothing is pinned.")


def hide(state: State) -> State:
    """Hide the focused slider's learner. Hiding the last one shows them all again."""
    if not state.slider.prefix:
        raise InputError("There is one learner, so there is none to hide.")
    hidden = {*state.view.hidden, state.slider.prefix}
    if hidden >= {p.prefix for p in state.sliders}:
        return show_all(state)
    return state.with_view(hidden=tuple(g for g in state.experiment.prefixes if g in hidden))


def show_all(state: State) -> State:
    return state.with_view(hidden=(), slider=state.slider.name)


def reseed(state: State) -> State:
    seed = (state.experiment.seed + 1) % (SEEDS[1] + 1)
    state = state.with_experiment(state.experiment.with_seed(seed))
    return state.saying(f"New random draws: seed {seed}.")


def reset(state: State) -> State:
    opened, source = state.opened, state.scenario.source
    view = opened.view if state.framing else replace(state.view, hidden=opened.view.hidden)
    scenario = replace(opened, source=source if source.files else opened.source, view=view)
    state = replace(state.keeping_equations(), playing=False, drafts={}, mistakes={})
    if scenario.experiment.learners != state.experiment.learners:
        view = state.scenario.with_experiment(opened.experiment).view
        pins = tuple(pin for pin in view.pins if not pin.follows)
        scenario = scenario if state.framing else replace(scenario, view=replace(view, pins=pins))
    return state.showing(scenario).saying(
        "Reset.", key="u" * bool(state.offer), key_does="restores your work"
    )


def use_preset(state: State, name: str) -> State:
    now, opened = state.experiment.values, state.opened.experiment.values
    values = {n: opened.get(n, v) for n, v in now.items() if n in state.experiment.defaults}
    values = {n: v for n, v in opened.items() if n in state.values} | values
    values |= state.scenario.presets[name]
    return state.with_experiment(replace(state.experiment, values=values))


def toggle_projector(state: State) -> State:
    return replace(state, projector=not state.projector)
