"""Keeping unsaved work for the next start."""

from reward_lab.scenarios import memory
from reward_lab.scenarios.drafts import keep_drafts, kept_drafts
from reward_lab.tui.state.state import State, Unsaved


def left_unsaved() -> Unsaved | None:
    scenario = memory.unsaved()
    return Unsaved(scenario, kept_drafts()) if scenario else None


def worth_keeping(state: State, quitting: bool) -> Unsaved | None:
    """Typed equations always are. Sliders are not in a lesson, nor if the user chose to quit."""
    typed = state.keeping_equations().offer
    if typed is not state.offer:
        return typed
    if not (quitting or state.framing) and state.experiment != state.saved.experiment:
        return Unsaved(state.scenario, {})
    return state.offer if state.offer and state.offer.drafts and not quitting else None


class Keeper:
    """Writes only what has changed, so that it leaves alone what another copy has kept."""

    def __init__(self) -> None:
        self._kept: object = None

    def keep(self, state: State, quitting: bool) -> None:
        work = worth_keeping(state, quitting)
        essence = work and (work.scenario.experiment, work.drafts)
        if essence != self._kept or (quitting and state.offer and not work):
            self._kept = essence
            memory.keep_unsaved(work.scenario if work else None)
            keep_drafts(work.drafts if work else {})
