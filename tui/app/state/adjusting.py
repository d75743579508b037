"""Actions that change the sliders' values, or what they are compared with."""

from dataclasses import replace

from reward_lab.charts.text import brief
from reward_lab.engine.core.errors import InputError
from reward_lab.engine.core.parameters import Parameter, Values, find
from reward_lab.engine.simulation.experiment import SEEDS
from reward_lab.scenarios.view import MAX_PINS, Pin
from reward_lab.tui.app.state.navigating import after, page_key
from reward_lab.tui.app.state.state import Glide, Notice, State

GLIDE_FRAMES = 10
LOW_MIDDLE_HIGH = 0.1, 0.5, 0.9  # shares of the way along a slider
GLIDING_DECIMALS, FITTED_DECIMALS = 3, 6


# Sliders.


def pick(state: State, by: int) -> State:
    """Move the focus to another slider."""
    return state.with_view(slider=after(state.focusable, state.slider, by).name)


def adjust(state: State, by: int) -> State:
    """Move the focused slider by some steps."""
    parameter = state.slider
    value = parameter.stepped(state.values[parameter.name], by, state.slider_ends(parameter))
    return state.with_values({parameter.name: value})


def drag(state: State, name: str, share: float | None) -> State:
    """Focus a slider and, unless `share` is None, put it that share of the way along."""
    parameter = find(state.experiment.parameters, name)
    state = state.with_view(slider=name)
    if share is None:
        return state
    return state.with_values({name: _value_along(state, parameter, share)})


def _value_along(state: State, parameter: Parameter, share: float) -> float:
    """Return the value at the step that is nearest to a share of the way along a slider."""
    low, high = ends = state.slider_ends(parameter)
    step = parameter.stepped(low, 1, ends) - low  # it follows the rewards' unit
    return parameter.stepped(low, round(share * (high - low) / step), ends) if step else low


def use_preset(state: State, name: str) -> State:
    """Set a preset's values. The other sliders go back to where they were when it was opened."""
    experiment = state.experiment
    values = {n: v for n, v in experiment.values.items() if n in experiment.defaults}
    values |= {n: v for n, v in state.opened.experiment.values.items() if n in state.values}
    values |= state.scenario.presets[name]
    return state.with_experiment(replace(experiment, values=values))


def reseed(state: State) -> State:
    _, highest = SEEDS
    seed = (state.experiment.seed + 1) % (highest + 1)
    state = state.with_experiment(state.experiment.with_seed(seed))
    return state.with_notice(f"New random draws: seed {seed}.")


def reset(state: State) -> State:
    """Go back to the scenario as it was opened. The data files, the page and the pins stay."""
    opened = state.opened
    source = state.scenario.source if state.has_data_files else opened.source
    if opened.experiment.learners == state.experiment.learners:
        view = replace(state.view, hidden=opened.view.hidden)
    else:
        view = state.scenario.with_experiment(opened.experiment).view
        view = replace(view, pins=tuple(pin for pin in view.pins if not pin.follows))
    state = replace(state, playing=False, typed={}, mistakes={})
    return state.with_scenario(replace(opened, source=source, view=view)).with_notice("Reset.")


# What is on show.


def pin(state: State) -> State:
    """Pin the run on screen, or unpin it if it is pinned already."""
    pins = state.view.pins
    others = tuple(p for p in pins if not p.holds(state.experiment, state.scale))
    if others != pins:
        return state.with_view(pins=others).with_notice("Unpinned.")
    words = "Pinned. Move a slider to compare, on the same draws."
    if len(pins) == MAX_PINS:
        words = f"Pinned, in place of the oldest of the {MAX_PINS}."
    state = state.with_view(pins=(*pins, Pin(state.values))[-MAX_PINS:])
    return state.with_notice(words, key="P", key_does="unpins all")


def compare(state: State) -> State:
    """Pin the focused slider at a low, a middle and a high value, in place of any other pins.

    Other learners are hidden meanwhile. If those are the pins already, all this is undone.
    """
    parameter = state.slider
    values = dict.fromkeys(_value_along(state, parameter, share) for share in LOW_MIDDLE_HIGH)
    pins = tuple(Pin({**state.values, parameter.name: value}) for value in values)
    if pins == state.view.pins:
        return show_all(unpin_all(state))
    owner = parameter.prefix
    hidden = tuple(name for name in state.experiment.prefixes if owner not in ("", name))
    words = f"Pinned {parameter.symbol} = {', '.join(map(brief, values))}, on the same draws."
    return state.with_view(pins=pins, hidden=hidden).with_notice(
        words, key="c", key_does="undoes it"
    )


def unpin_all(state: State) -> State:
    return state.with_view(pins=()).with_notice("Nothing is pinned.")


def hide(state: State) -> State:
    """Hide the focused slider's learner. Hiding the last one shows them all again."""
    if not state.slider.prefix:
        raise InputError("There is one learner, so there is none to hide.")
    hidden = {*state.view.hidden, state.slider.prefix}
    if hidden >= {p.prefix for p in state.sliders}:
        return show_all(state)
    in_order = tuple(name for name in state.experiment.prefixes if name in hidden)
    return state.with_view(hidden=in_order)


def show_all(state: State) -> State:
    return state.with_view(hidden=(), slider=state.slider.name)


def toggle_projector(state: State) -> State:
    return replace(state, projector=not state.projector)


# Gliding to a fit.


def ask_for_fit(state: State) -> State:
    """Ask for the sliders to go to the best fit. With no data, the agent on screen is fitted."""
    state.task.require_choices()
    if state.person is None:
        state = state.with_scenario(state.scenario.with_source(simulated=state.values))
    if state.view.page != "landscape":
        state = state.with_view(page="fit")
    return replace(state, wants_fit=True)


def glide_to(state: State, estimates: Values) -> State:
    """Set the fitted sliders off towards their estimates."""
    fitted = [p.name for p in state.experiment.parameters if p.fitted and p.name in estimates]
    end = {name: round(estimates[name], FITTED_DECIMALS) for name in fitted}
    return replace(state, glide=Glide(state.values, end), wants_fit=False, playing=False)


def glide_on(state: State) -> State:
    """Move the gliding sliders on by one frame, in a straight line."""
    if state.glide is None:
        return state
    start, end, frame = state.glide
    if frame + 1 == GLIDE_FRAMES:
        words, key = "The sliders are at the best fit.", page_key(state, "behaviour")
        tip = Notice(words, "good", key, "compares the choices", is_tip=True)
        return replace(finish_glide(state), notice=tip)
    share, values = (frame + 1) / GLIDE_FRAMES, {}
    for parameter in state.experiment.parameters:
        name = parameter.name
        if name in end:
            value = start[name] + share * (end[name] - start[name])
            values[name] = round(value, 0 if parameter.integer else GLIDING_DECIMALS)
    return replace(state, glide=Glide(start, end, frame + 1)).with_values(values)


def finish_glide(state: State) -> State:
    """Put any gliding sliders straight at their ends."""
    if state.glide is None:
        return state
    return replace(state, glide=None).with_values(state.glide.end)
