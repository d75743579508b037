"""Actions of the editor, and others that change the learner."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from reward_lab.engine.core.errors import InputError
from reward_lab.engine.equations.parse import EquationError
from reward_lab.engine.simulation.editing import with_range
from reward_lab.engine.simulation.learner import Learner
from reward_lab.scenarios.drafts import Texts
from reward_lab.scenarios.revising import revised, switched, texts_of
from reward_lab.tui.app.state.state import EditorMistake, State


def texts(state: State) -> Texts:
    """What the editor holds. It opens on an empty last line."""
    start, trial = texts_of(state.experiment.learners[state.edited])
    return state.drafts.get(state.edited) or Texts(start.rstrip("\n"), trial.rstrip("\n") + "\n")


def open_editor(state: State) -> State:
    """On the focused slider's learner, or back in the text if it is open."""
    if not state.editing:
        groups = state.experiment.prefixes
        focused = state.slider.prefix if state.sliders else ""
        state = replace(state, edited=groups.index(focused) if focused in groups else 0)
        state = state if state.framing else state.with_view(page="trials")
    return replace(state, editing=True, typing=True, playing=False)


def to_sliders(state: State) -> State:
    return replace(state, typing=False)


def close_editor(state: State) -> State:
    focused = state.with_view(slider=state.slider.name) if state.sliders else state
    closed = replace(focused, editing=False, typing=False)
    if state.edited in state.mistakes:
        words = "The equations have a mistake, so the last good ones stay."
        return closed.saying(words, "warn", "=", "goes back to them")
    if state.experiment.learners == state.saved.experiment.learners or state.framing:
        return closed
    return closed.saying("Every page now uses your equations.", "good", "s", "saves them")


def next_learner(state: State) -> State:
    if len(state.experiment.learners) == 1:
        raise InputError("There is one learner. Tab and then L switches to another.")
    return replace(state, edited=(state.edited + 1) % len(state.experiment.learners))


def typed(state: State, draft: Texts, try_out: Callable[[State], object]) -> State:
    """The equations take effect if they are valid and `try_out` can run them."""
    index, first = state.edited, texts_of(state.unedited[state.edited])
    drafts, others = {**state.drafts, index: draft}, dict(state.mistakes)
    others.pop(index, None)
    # A section that reads as it did at first is left exactly as it was.
    meant = Texts(
        *(a if a.rstrip() == b.rstrip() else b for a, b in zip(first, draft, strict=True))
    )
    try:
        scenario = revised(state.scenario, index, meant, state.unedited)
        presets = state.opened.with_experiment(scenario.experiment).presets
        new = state.showing(replace(scenario, presets=presets))
        try_out(new)
    except EquationError as error:
        mistake = EditorMistake(error.problem, error.section, error.line, error.column)
    except InputError as error:
        mistake = EditorMistake(str(error))
    else:
        if made := [p.name for p in new.sliders if p.name not in state.values]:
            new = new.with_view(slider=made[-1])
        return replace(new, unedited=state.unedited, drafts=drafts, mistakes=others, notice=None)
    return replace(state, drafts=drafts, mistakes=others | {index: mistake}, notice=None)


def set_range(state: State, low: float, high: float) -> State:
    new = state.with_experiment(with_range(state.experiment, state.slider.name, low, high))
    return replace(
        new, visited={}, unedited=state.unedited, drafts=state.drafts, mistakes=state.mistakes
    )


def switch(state: State, learners: Sequence[Learner]) -> State:
    titles = ", ".join(learner.title for learner in learners)
    new = state.keeping_equations().showing(switched(state.scenario, learners))
    presets = state.opened.with_experiment(new.experiment).presets
    new = new.showing(replace(new.scenario, presets=presets))
    return new.saying(f"Now on screen: {titles}.", "good", "=", "shows the equations")


def restore(state: State, try_out: Callable[[State], object]) -> State:
    """Take up what was left unsaved, with the editor open on any typing."""
    if state.offer is None:
        return state
    scenario, drafts, _ = state.offer
    new = replace(state.opening(scenario), offer=state.unsaved_equations, saved=state.saved)
    before = next((pin.learners for pin in scenario.view.pins if pin.follows), ())
    if [x.name for x in before] == [x.name for x in new.unedited]:
        new = replace(new, unedited=before)
    for index, draft in drafts.items():
        if index < len(new.unedited):
            new = typed(replace(new, edited=index, editing=True, typing=True), draft, try_out)
    new = replace(new, framing=state.framing)
    if new.offer:
        return to_sliders(new).saying(
            "Restored.", key="u", key_does="goes back to your other equations"
        )
    return new.saying("Restored.", key="" if new.typing else "s", key_does="saves it")
