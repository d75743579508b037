"""Unsaved edits and sliders: the offer, and the keys `u` and `U` that restore and discard."""

import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

from reward_lab.api.editing import texts_of
from reward_lab.engine.core.errors import InputError
from reward_lab.scenarios import memory
from reward_lab.scenarios.drafts import Draft, DraftKeeper, DraftPlace
from reward_lab.scenarios.experiment_texts import Texts, experiment_texts
from reward_lab.tui.app.state import adjusting, editing
from reward_lab.tui.app.state.state import Notice, State
from reward_lab.tui.app.widgets.dialogs import Menu, MenuOption

NOTHING_UNSAVED = "There are no unsaved edits from this scenario."


def follow_typing(state: State, keeper: DraftKeeper, place: DraftPlace) -> Draft | None:
    """Bring the keeper up to date with a new state. Return any draft that has left the screen."""
    set_aside = None
    if keeper.on_screen and not keeper.on_screen.typed.keys() <= state.typed.keys():
        set_aside = keeper.set_aside()  # it was reset, or another learner or scenario was opened
    if state.has_unsaved_edits:
        keeper.hold(place, state.scenario, state.typed)
    elif keeper.on_screen:  # it was saved, or all of it was undone
        with suppress(InputError):
            keeper.discard(keeper.on_screen)
    return set_aside


def telling_of(state: State, set_aside: Draft, place: DraftPlace) -> State:
    """Say in the status line how to get back a draft that has just left the screen."""
    notice = state.notice
    if set_aside.place == place:
        if notice:
            notice = notice._replace(key="u", key_does="restores your edits")
    elif notice is None:
        left = set_aside.place.lesson or set_aside.place.title
        words = f"Your edits are kept. They are offered when you go back to '{left}'."
        notice = Notice(words, is_tip=True)
    return replace(state, notice=notice)


def offer(state: State, drafts: Sequence[Draft]) -> Notice | None:
    """Return the status line's words on what `u` would restore, if there is anything."""
    if len(drafts) > 1:
        words = f"Unsaved edits from before: {len(drafts)} drafts. U discards one."
        return Notice(words, "warn", "u", "restores one")
    if drafts:
        return Notice("Unsaved edits from before. U discards them.", "warn", "u", "restores")
    if state.unsaved_sliders:
        words = f"Unsaved work from before: {state.unsaved_sliders.title}"
        return Notice(words, "warn", "u", "restores")
    return None


def restore(
    state: State, keeper: DraftKeeper, place: DraftPlace, try_out: editing.TryOut
) -> State | Menu:
    """Restore the draft of this place, or ask which. With none, restore the kept sliders."""

    def take_up(draft: Draft) -> State:
        restored = editing.restore(state, draft, try_out)
        keeper.take_up(draft)
        return restored

    drafts = keeper.offered_at(place)
    if len(drafts) > 1:
        options = [_option(state, draft, partial(take_up, draft)) for draft in drafts]
        return Menu("Restore unsaved edits", options)
    if drafts:
        return take_up(drafts[0])
    if state.unsaved_sliders is None:
        raise InputError(NOTHING_UNSAVED)
    restored = state.opening(state.unsaved_sliders)
    restored = replace(restored, saved=state.saved, unsaved_sliders=None)
    return restored.with_notice("Restored.", key="s", key_does="saves it")


def discard(state: State, keeper: DraftKeeper, place: DraftPlace) -> State | Menu:
    """Ask which draft of this place to discard. With none, forget the last start's sliders."""

    def forget(draft: Draft) -> State:
        is_on_screen = draft is keeper.on_screen
        keeper.discard(draft)
        return (adjusting.reset(state) if is_on_screen else state).with_notice("Discarded.")

    drafts = keeper.offered_at(place)
    options = [_option(state, draft, partial(forget, draft)) for draft in drafts]
    if draft := keeper.on_screen:
        options.insert(0, _option(state, draft, partial(forget, draft))._replace(aside="on screen"))
    if options:
        return Menu("Discard unsaved edits for good", options)
    if state.unsaved_sliders is None:
        raise InputError(NOTHING_UNSAVED)
    memory.keep_sliders(None)
    return replace(state, unsaved_sliders=None).with_notice("Discarded.")


def _option(state: State, draft: Draft, act: partial[State]) -> MenuOption:
    """Name a draft by when it was typed, and by its lines that the saved scenario does not have."""
    experiment = state.saved.experiment
    before = [experiment_texts(experiment), *(texts_of(x)._asdict() for x in experiment.learners)]
    saved, typed = set(_rows(before)), _rows(draft.typed.values())
    new = [row for row in typed if row and row not in saved]
    label = "; ".join(new) or "Lines were removed or moved."
    when = time.strftime("%d %b %H:%M", time.localtime(draft.changed_at))
    return MenuOption(label, act, aside=when)


def _rows(all_texts: Iterable[Texts]) -> list[str]:
    texts = (text for sections in all_texts for text in sections.values())
    return [row.strip() for text in texts for row in text.splitlines()]
