"""What moves by itself: playing through trials, and sliders gliding to a fit."""

from dataclasses import replace

from reward_lab.engine.core.parameters import Values
from reward_lab.tui.app.state.navigating import page_key, step
from reward_lab.tui.app.state.state import Glide, State

GLIDE_FRAMES = 10


def play(state: State) -> State:
    if state.playing:
        return replace(state, playing=False)
    return replace(step(state, -state.cursor if _is_at_end(state) else 1), playing=True)


def play_on(state: State) -> State:
    if state.view.page != "trials" or _is_at_end(state):
        return replace(state, playing=False)
    return step(state, 1)


def _is_at_end(state: State) -> bool:
    return state.cursor == len(state.trials.rows) - 1


def ask_for_fit(state: State) -> State:
    """With no data, the agent on screen is frozen and stands in for a person."""
    state.task.require_choices()
    if state.person is None:
        state = state.showing(state.scenario.with_source(simulated=state.values))
    if state.view.page != "landscape":
        state = state.with_view(page="fit")
    return replace(state, wants_fit=True)


def glide_to(state: State, estimates: Values) -> State:
    fitted = [p.name for p in state.experiment.parameters if p.fitted and p.name in estimates]
    glide = Glide(state.values, {name: round(estimates[name], 6) for name in fitted})
    return replace(state, glide=glide, wants_fit=False, playing=False)


def glide_on(state: State) -> State:
    if state.glide is None:
        return state
    start, end, frame = state.glide
    if frame + 1 == GLIDE_FRAMES:
        state, key = finish_glide(state), page_key(state, "group")
        words = "The sliders are at the best fit."
        return state if state.framing else state.saying(words, "good", key, "compares the choices")
    share = (frame + 1) / GLIDE_FRAMES
    values = {
        p.name: round(start[p.name] + share * (end[p.name] - start[p.name]), 0 if p.integer else 3)
        for p in state.experiment.parameters
        if p.name in end
    }
    return replace(state, glide=Glide(start, end, frame + 1)).with_values(values)


def finish_glide(state: State) -> State:
    return replace(state, glide=None).with_values(state.glide.end) if state.glide else state
