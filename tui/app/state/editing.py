"""Actions of the editor, and others that change the learner."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import TypeAlias

from reward_lab.api.editing import revised, switched, texts_of
from reward_lab.engine.core.errors import InputError
from reward_lab.engine.equations.parse import EquationError
from reward_lab.engine.simulation.editing import with_range
from reward_lab.engine.simulation.learner import Learner
from reward_lab.scenarios.drafts import Draft, EquationTexts
from reward_lab.scenarios.scenario import Scenario
from reward_lab.tui.app.state.state import EditorMistake, Notice, State

# It runs a state's learners, and raises InputError if they fail.
TryOut: TypeAlias = Callable[[State], object]


def texts(state: State) -> EquationTexts:
    """Return what the editor holds. It opens on an empty last line."""
    if state.edited_index in state.typed:
        return state.typed[state.edited_index]
    start, trial = texts_of(state.experiment.learners[state.edited_index])
    return EquationTexts(start.rstrip("\n"), trial.rstrip("\n") + "\n")


def focused_index(state: State) -> int | None:
    """Return the index of the focused slider's learner, or None unless there are several."""
    names = state.experiment.prefixes
    return names.index(state.focused_learner) if state.focused_learner in names else None


def open_editor(state: State) -> State:
    """Open the editor on the focused slider's learner. If it is open, go back to its text."""
    if not state.editing:
        state = replace(state, edited_index=focused_index(state) or 0)
    return replace(state, editing=True, typing=True, playing=False)


def to_sliders(state: State) -> State:
    """Give the keys to the sliders, and leave the editor open."""
    return replace(state, typing=False)


def close_editor(state: State) -> State:
    if state.sliders:  # the focus stays where it is when the other learners' sliders return
        state = state.with_view(slider=state.slider.name)
    state = replace(state, editing=False, typing=False)
    if state.edited_index in state.mistakes:
        words = "The equations have a mistake, so the last good ones stay."
        return state.with_notice(words, "warn", "=", "goes back to them")
    if state.experiment.learners == state.saved.experiment.learners:
        return state
    tip = Notice("Every page now uses your equations.", "good", "s", "saves them", is_tip=True)
    return replace(state, notice=tip)


def next_learner(state: State) -> State:
    count = len(state.experiment.learners)
    if count == 1:
        raise InputError("There is one learner. Tab and then L switches to another.")
    return replace(state, edited_index=(state.edited_index + 1) % count)


def take_typing(state: State, typed: EquationTexts, try_out: TryOut) -> State:
    """Take what is in the editor. It becomes the learner if it is valid and can be run."""
    index = state.edited_index
    mistakes = {other: mistake for other, mistake in state.mistakes.items() if other != index}
    state = replace(state, typed={**state.typed, index: typed}, mistakes=mistakes, notice=None)
    original = texts_of(state.unedited[index])
    meant = EquationTexts(
        _unless_same(typed.start, original.start), _unless_same(typed.trial, original.trial)
    )
    try:
        new = _with_learners_of(state, revised(state.scenario, index, meant, state.unedited))
        try_out(new)
    except EquationError as error:
        mistake = EditorMistake(error.problem, error.section, error.line, error.column)
    except InputError as error:
        mistake = EditorMistake(str(error))
    else:
        if new_sliders := [p.name for p in new.sliders if p.name not in state.values]:
            new = new.with_view(slider=new_sliders[-1])
        return new.with_typing_of(state)
    return replace(state, mistakes=mistakes | {index: mistake})


def _unless_same(typed: str, original: str) -> str:
    """A section that reads as it did at first is left exactly as it was."""
    return original if typed.rstrip() == original.rstrip() else typed


def _with_learners_of(state: State, scenario: Scenario) -> State:
    """Show a scenario that has other learners, with those of the first presets that suit them."""
    presets = state.opened.with_experiment(scenario.experiment).presets
    return state.with_scenario(replace(scenario, presets=presets))


def set_range(state: State, low: float, high: float) -> State:
    """Set the focused slider's ends, which are also its bounds in a fit."""
    new = state.with_experiment(with_range(state.experiment, state.slider.name, low, high))
    return replace(new, slider_extremes={}).with_typing_of(state)


def switch(state: State, learners: Sequence[Learner]) -> State:
    """Put other learners on screen."""
    titles = ", ".join(learner.title for learner in learners)
    new = _with_learners_of(state, switched(state.scenario, learners))
    return new.with_notice(f"Now on screen: {titles}.", "good", "=", "shows the equations")


def restore(state: State, draft: Draft, try_out: TryOut) -> State:
    """Put a draft on screen, with the editor open on it. A reset still goes where it did."""
    new = replace(
        _opening_draft(state, draft),
        opened=state.opened,
        saved=state.saved,
        only_sliders=state.only_sliders,
        fixed_pins=state.fixed_pins,
    )
    # The pin of the rule as it was remembers the learners from before the typing.
    as_it_was = next((pin.learners for pin in new.view.pins if pin.follows), ())
    if [x.name for x in as_it_was] == [x.name for x in new.unedited]:
        new = replace(new, unedited=as_it_was)
    for index, typed in draft.typed.items():
        if not 0 <= index < len(new.unedited):
            raise InputError(f"These equations are for other learners. They are in {draft.file}.")
        new = replace(new, edited_index=index, editing=True, typing=True)
        new = take_typing(new, typed, try_out)
    if state.has_unsaved_equations:
        new = to_sliders(new)
        return new.with_notice("Restored.", key="u", key_does="goes back to your other equations")
    return new.with_notice("Restored.")


def _opening_draft(state: State, draft: Draft) -> State:
    """Open as much of a draft's scenario as can still be read."""
    source = state.scenario.source
    with suppress(InputError):
        scenario = replace(draft.read_scenario(), origin=state.scenario.origin)
        with suppress(InputError):  # its data files may have gone
            return state.opening(scenario)
        return state.opening(replace(scenario, source=source))
    return state.opening(replace(state.opened, source=source))
