"""Keeping unsaved work for the next start."""

from reward_lab.scenarios import memory
from reward_lab.scenarios.drafts import forget_typed, keep_typed, kept_typed
from reward_lab.tui.app.state.state import State, Unsaved


def left_unsaved(state: State) -> Unsaved | None:
    if typed := kept_typed(state.place):
        return Unsaved(*typed)
    scenario = memory.unsaved()
    return Unsaved(scenario, {}) if scenario else None


class Keeper:
    """Writes only what has changed, so that it leaves alone what another copy has kept."""

    def __init__(self) -> None:
        self._kept: object = None  # the sliders
        self._typed: dict[str, object] = {}  # by place

    def keep(self, state: State, quitting: bool) -> None:
        """Typed equations always are. Sliders are not in a lesson, nor after a chosen quit."""
        typed = state.unsaved_equations
        if typed and self._typed.get(typed.place) != (typed.scenario.experiment, typed.drafts):
            self._typed[typed.place] = typed.scenario.experiment, typed.drafts
            keep_typed(typed.place, typed.scenario, typed.drafts)
        elif not typed and state.place in self._typed and state.drafts:  # saved, or undone
            del self._typed[state.place]
            forget_typed(state.place)
        is_moved = not (typed or quitting or state.framing)
        moved = (
            state.experiment if is_moved and state.experiment != state.saved.experiment else None
        )
        if moved != self._kept or (quitting and state.offer and not state.offer.drafts):
            self._kept = moved
            memory.keep_unsaved(state.scenario if moved else None)
