"""Actions of the editor, which holds a learner or the experiment, and of switching learners."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import TypeAlias

from reward_lab.api.editing import EquationTexts, redesigned, revised, switched, texts_of
from reward_lab.engine.core.errors import InputError
from reward_lab.engine.equations.parse import EquationError
from reward_lab.engine.simulation.editing import with_range
from reward_lab.engine.simulation.learner import Learner
from reward_lab.scenarios.drafts import EXPERIMENT, Draft
from reward_lab.scenarios.experiment_texts import (
    Form,
    Texts,
    experiment_texts,
    form_of,
    main_section,
)
from reward_lab.scenarios.scenario import Scenario
from reward_lab.tui.app.state.state import EditorMistake, Notice, State

LONGEST_TEXTS = 50_000  # characters

# It runs a state's learners, and raises InputError if they fail.
TryOut: TypeAlias = Callable[[State], object]


def texts(state: State) -> Texts:
    """Return what the editor holds. The main equations open on an empty last line."""
    if state.edits_experiment:
        given = dict(experiment_texts(state.opened.experiment))
    else:
        given = dict(texts_of(state.experiment.learners[state.edited_index])._asdict())
        if not (state.task.step_names and (given["step"] or state.offers_time_steps)):
            del given["step"]
    opened = {
        name: text.rstrip("\n") + ("\n" if name == main_section(given) else "")
        for name, text in given.items()
    }
    return {**opened, **state.typed.get(state.subject, {})}


def form(state: State) -> Form:
    """Return how the editor's texts are read."""
    return form_of(texts(state)) if state.edits_experiment else "equations"


def focused_index(state: State) -> int | None:
    """Return the index of the focused slider's learner, or None unless there are several."""
    names = state.experiment.prefixes
    return names.index(state.focused_learner) if state.focused_learner in names else None


def open_editor(state: State) -> State:
    """Open the editor on the focused slider's learner. If it has a learner, go back to its text."""
    if not state.editing or state.edits_experiment:
        state = replace(state, edited_index=focused_index(state) or 0, edits_experiment=False)
    return to_text(state)


def open_experiment(state: State) -> State:
    """Open the editor on the task's equations, its map or its schedule."""
    opened = to_text(replace(state, edits_experiment=True))
    if EXPERIMENT not in state.typed and sum(map(len, texts(opened).values())) > LONGEST_TEXTS:
        raise InputError(
            f"This schedule has more than {LONGEST_TEXTS:,} characters, which is too long for this "
            "editor. Edit its file, and the app loads it again."
        )
    return opened


def to_text(state: State) -> State:
    """Give the keys to the editor."""
    return replace(state, editing=True, typing=True, playing=False)


def to_sliders(state: State) -> State:
    """Give the keys to the sliders, and leave the editor open."""
    return replace(state, typing=False)


def close_editor(state: State) -> State:
    if state.sliders:  # the focus stays where it is when the other learners' sliders return
        state = state.with_view(slider=state.slider.name)
    state = replace(state, editing=False, typing=False)
    key, edits = ("x", "experiment") if state.edits_experiment else ("=", "equations")
    if state.subject in state.mistakes:
        words = "Your edits have a mistake, so the last good ones stay."
        return state.with_notice(words, "warn", key, "goes back to them")
    if not state.differs_from_saved(state.subject):
        return state
    tip = Notice(f"Every page now uses your {edits}.", "good", "s", "saves", is_tip=True)
    return replace(state, notice=tip)


def next_learner(state: State) -> State:
    if state.edits_experiment:
        return replace(open_editor(state), typing=state.typing)
    count = len(state.experiment.learners)
    if count == 1:
        raise InputError("There is one learner. Tab and then L switches to another.")
    return replace(state, edited_index=(state.edited_index + 1) % count)


def take_typing(state: State, typed: Texts, try_out: TryOut) -> State:
    """Take what is in the editor. It is used if it is valid and can be run."""
    subject = state.subject
    mistakes = {other: mistake for other, mistake in state.mistakes.items() if other != subject}
    state = replace(state, typed={**state.typed, subject: typed}, mistakes=mistakes, notice=None)
    try:
        new = _with_presets(state, _as_typed(state, typed))
        try_out(new)
    except EquationError as error:
        mistake = EditorMistake(error.problem, error.section, error.line, error.column)
    except InputError as error:
        mistake = EditorMistake(str(error))
    else:
        if new_sliders := [p.name for p in new.sliders if p.name not in state.values]:
            new = new.with_view(slider=new_sliders[-1])
        return new.with_typing_of(state)
    return replace(state, mistakes=mistakes | {subject: mistake})


def _as_typed(state: State, typed: Texts) -> Scenario:
    if state.edits_experiment:
        return redesigned(state.scenario, typed, state.opened)
    index = state.edited_index
    original = texts_of(state.unedited[index])._asdict()
    meant = {name: _unless_same(typed.get(name, text), text) for name, text in original.items()}
    return revised(state.scenario, index, EquationTexts(**meant), state.unedited)


def _unless_same(typed: str, original: str) -> str:
    """A section that reads as it did at first is left exactly as it was."""
    return original if typed.rstrip() == original.rstrip() else typed


def _with_presets(state: State, scenario: Scenario) -> State:
    """Show a changed scenario, with those of the first presets that still suit it."""
    presets = state.opened.with_experiment(scenario.experiment).presets
    return state.with_scenario(replace(scenario, presets=presets))


def set_range(state: State, low: float, high: float) -> State:
    """Set the focused slider's ends, which are also its bounds in a fit."""
    new = state.with_experiment(with_range(state.experiment, state.slider.name, low, high))
    return replace(new, slider_extremes={}).with_typing_of(state)


def switch(state: State, learners: Sequence[Learner]) -> State:
    """Put other learners on screen."""
    titles = ", ".join(learner.title for learner in learners)
    new = _with_presets(state, switched(state.scenario, learners))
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
    for subject, typed in draft.typed.items():
        if subject == EXPERIMENT:
            new = open_experiment(new)
        elif 0 <= subject < len(new.unedited):
            new = to_text(replace(new, edited_index=subject, edits_experiment=False))
        else:
            raise InputError(f"These equations are for other learners. They are in {draft.file}.")
        new = take_typing(new, typed, try_out)
    if state.has_unsaved_edits:
        new = to_sliders(new)
        return new.with_notice("Restored.", key="u", key_does="goes back to your other edits")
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
