"""Every key of the lab. One table gives the bindings, the help and the command palette."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import NamedTuple, TypeAlias

from textual.binding import Binding, BindingType

from reward_lab.scenarios.view import PAGES
from reward_lab.tui.app.screens import asking, filing, opening
from reward_lab.tui.app.shell import key_name
from reward_lab.tui.app.state import adjusting, animation, editing, navigating
from reward_lab.tui.app.state.state import State

# It returns the new state, or a dialog that leads to one. A string names an action of the screen.
Action: TypeAlias = Callable[[State], object] | str


class Key(NamedTuple):
    shown: str
    help: str
    actions: Mapping[str, Action]  # empty for those that only pages have


def _one(key: str, help: str, action: Action) -> Key:
    return Key(key, help, {key.lower() if len(key) > 1 else key: action})


def _pair(
    shown: str, help: str, act: Callable[..., State], less: str, more: str, by: int = 1
) -> Key:
    return Key(shown, help, {more: partial(act, by=by), less: partial(act, by=-by)})


def _to_trials(state: State, by: int) -> State:
    return state.with_view(page="trials")


KEYS = (
    _pair("↑↓", "pick a slider", adjusting.pick, "up", "down"),
    _pair("←→", "adjust it", adjusting.adjust, "left", "right"),
    _pair("< >", "adjust it by five steps", adjusting.adjust, "<", ">", by=5),
    _one("Enter", "type an exact value", asking.value),
    _one("R", "set its range", asking.slider_range),
    _one("=", "edit the learner's equations", editing.open_editor),
    _one("L", "switch to another learner", opening.learner_finder),
    Key("n b", "next trial, and back; or scroll a long page", {"n": "step(1)", "b": "step(-1)"}),
    Key("N B", "ten trials on, and back", {"N": "step(10)", "B": "step(-10)"}),
    _pair(". ,", "through a trial's arithmetic, stage by stage", _to_trials, ",", "."),
    _one("g", "go to a trial", asking.trial),
    _one("space", "play or pause", animation.play),
    _pair("+ -", "zoom in and out", navigating.zoom, "-", "+"),
    Key(
        f"1 to {len(PAGES)}",
        "go to a page",
        {str(n): partial(navigating.turn_to, number=n) for n in range(1, len(PAGES) + 1)},
    ),
    _pair("Tab", "the next page", navigating.turn, "shift+tab", "tab"),
    _one("p", "pin this run to compare against (up to four), or unpin it", adjusting.pin),
    _one("P", "unpin all", adjusting.unpin_all),
    _one("h", "hide the focused slider's learner", adjusting.hide),
    _one("H", "show all learners", adjusting.show_all),
    _one("t", "try a preset", asking.preset),
    _one("r", "reset", adjusting.reset),
    _one("d", "new random draws", adjusting.reseed),
    _pair("[ ]", "previous and next participant", navigating.switch_person, "[", "]"),
    _one("w", "who: pick a participant", asking.person),
    _one("f", "fit the person or agent on screen", animation.ask_for_fit),
    Key("a", "Trials: all the arithmetic. Sweep, Landscape: another 2nd parameter", {}),
    Key("m", "Trials: another chart. Sweep: another outcome. Fit, Group: variant", {}),
    _one("o", "open a scenario, a learner or a data file", opening.finder),
    _one("s", "save as a scenario", filing.save),
    _one("e", "export: a figure, CSV, the learner or the command", "export"),
    _one("i", "save this page as a figure (PNG, SVG or PDF)", "picture"),
    _one("k", "show the command that reproduces the screen", "commands"),
    _one("u", "restore unsaved work, when offered", "restore"),
    _one("v", "projector view", adjusting.toggle_projector),
    _one("l", "lessons", "app.lessons"),
    _one(":", "find any of these by name", "app.command_palette"),
    _one("?", "help", "help"),
    _one("q", "quit", "quit"),
    Key("wheel", "step or scroll; click or drag sliders, charts and keys", {}),
)
EDITOR_KEYS = (
    ("Tab", "go between the equations and the sliders"),
    ("?", "while typing: the names and functions that this task offers"),
    ("Ctrl-Z Y", "undo and redo"),
    ("Ctrl-N", "the next learner's equations, where there are several"),
    ("Esc, q", "close the editor"),
)
EDITOR_HELP = (
    "`start` runs once, and the names that it sets are remembered. The lines below it run on each "
    "trial, with this trial's arithmetic beside them. A name that nothing sets becomes a slider."
)
ACTIONS = {name: action for key in KEYS for name, action in key.actions.items()}
# With the editor open and the sliders in hand, these come first.
BESIDE_EDITOR: Mapping[str, Callable[[State], State]] = {
    "tab": editing.open_editor,
    "shift+tab": editing.open_editor,
    "escape": editing.close_editor,
    "q": editing.close_editor,
    "ctrl+n": editing.next_learner,
}
# What the editor asks for while it has the keys.
REQUESTS: Mapping[str, Callable[[State], object]] = {
    "sliders": editing.to_sliders,
    "text": editing.open_editor,
    "close": editing.close_editor,
    "next": editing.next_learner,
    "range": asking.slider_range,
    "save": filing.save,
}


def bindings() -> list[BindingType]:
    return [
        Binding(key_name(name), action if isinstance(action, str) else f"act({name!r})", key.help)
        for key in KEYS
        for name, action in key.actions.items()
    ]
