"""Every key of the lab. One table gives the bindings, the help and the command palette."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from typing import NamedTuple, TypeAlias, cast

from textual import events
from textual.binding import Binding, BindingType
from textual.command import DiscoveryHit, Hit, Hits, Provider
from textual.content import Content

from reward_lab.charts.text import Lines, Span, bold, line
from reward_lab.scenarios.view import PAGES
from reward_lab.tui.app.application import RewardLab
from reward_lab.tui.app.drawing.look import Look
from reward_lab.tui.app.drawing.text import wrapped
from reward_lab.tui.app.screens import opening, prompts
from reward_lab.tui.app.state import adjusting, editing, navigating
from reward_lab.tui.app.state.state import State
from reward_lab.tui.app.widgets.keyboard import key_event

# It returns the new state, or a dialog that leads to one.
StateAction: TypeAlias = Callable[[State], object]
# A text names an `action_` method of the screen, for a key that needs more than the state.
KeyAction: TypeAlias = StateAction | str
# Under each group's heading are its keys as they are shown, and what they do.
KeyMeanings: TypeAlias = dict[str, Iterable[tuple[str, str]]]

KEY_COLUMN_WIDTH = 10


class KeyEntry(NamedTuple):
    """One row of the help, with the keys that it stands for."""

    shown: str
    help: str
    actions: Mapping[str, KeyAction]  # by key. It is empty for keys that only pages have


def _one(key: str, help: str, action: KeyAction) -> KeyEntry:
    return KeyEntry(key, help, {key.lower() if len(key) > 1 else key: action})


def _pair(
    shown: str, help: str, move: Callable[..., State], back: str, on: str, by: int = 1
) -> KeyEntry:
    return KeyEntry(shown, help, {on: partial(move, by=by), back: partial(move, by=-by)})


def _to_trials_page(state: State) -> State:
    return state.with_view(page="trials")


_PAGE_KEYS = {str(n): partial(navigating.go_to_page, number=n) for n in range(1, len(PAGES) + 1)}

# The help shows these groups, in this order.
KEY_GROUPS: Mapping[str, tuple[KeyEntry, ...]] = {
    "Getting around": (
        _one("q", "go back; from the first screen, quit", "back"),
        KeyEntry("M", "go home, to the menu of scenarios, lessons and games", {"M": "home"}),
        KeyEntry(f"1 to {len(PAGES)}", "go to a page", _PAGE_KEYS),
        _pair("Tab", "go to the next page", navigating.turn_page, "shift+tab", "tab"),
        _one("l", "go to the lessons", "lessons"),
        _one("v", "switch the projector view on or off", adjusting.toggle_projector),
        _one(":", "find any key by its name", "app.command_palette"),
        _one("?", "show this help", "help"),
        KeyEntry("mouse", "click a key, a tab or a chart, drag a slider, or turn the wheel", {}),
    ),
    "Sliders": (
        _pair("↑↓", "pick a slider", adjusting.pick, "up", "down"),
        _pair("←→", "adjust it", adjusting.adjust, "left", "right"),
        _pair("< >", "adjust it by five steps", adjusting.adjust, "<", ">", by=5),
        _one("Enter", "type an exact value", prompts.exact_value),
        _one("R", "set its range", prompts.slider_range),
        _one("t", "try a preset", prompts.preset),
        _one("r", "reset everything", adjusting.reset),
    ),
    "Comparing": (
        _one("c", "compare a low, a middle and a high value of the slider", adjusting.compare),
        _one("p", "pin this run to compare against (up to four), or unpin it", adjusting.pin),
        _one("P", "unpin all", adjusting.unpin_all),
        _one("h", "hide the focused slider's learner", adjusting.hide),
        _one("H", "show all learners", adjusting.show_all),
        _one("d", "use new random draws", adjusting.reseed),
    ),
    "Changing the rule or the experiment": (
        _one("=", "edit the learner's equations", "edit"),
        _one("x", "edit the experiment: its schedule, map or equations", "edit_experiment"),
        _one("L", "switch to another learner", opening.learner_finder),
        _one("u", "restore unsaved edits or sliders", "restore"),
        _one("U", "discard unsaved edits", "discard"),
    ),
    "Trials and charts": (
        KeyEntry(
            "n b", "next and previous trial; or scroll a page", {"n": "step(1)", "b": "step(-1)"}
        ),
        KeyEntry("N B", "ten trials on, and ten back", {"N": "step(10)", "B": "step(-10)"}),
        # The Trials page has its own actions for these.
        KeyEntry(
            ". ,",
            "go through a trial's arithmetic, stage by stage or time step by time step",
            {".": _to_trials_page, ",": _to_trials_page},
        ),
        _one("g", "go to a trial", prompts.trial),
        _one("space", "play or pause", navigating.play_or_pause),
        KeyEntry(
            "j J", "in a maze: next and previous episode", {"j": "episode(1)", "J": "episode(-1)"}
        ),
        _one("E", "in a maze: play episode by episode, or pause", "play_episodes"),
        _pair(
            "+ -",
            "zoom in and out. Plan: a larger or a smaller difference",
            navigating.zoom,
            "-",
            "+",
        ),
        KeyEntry(
            "a",
            "Trials: all the arithmetic. Sweep, Landscape: another 2nd parameter. "
            "Plan: within people",
            {},
        ),
        KeyEntry(
            "m", "Trials: another chart. Sweep: another outcome. Fit, Group, Plan: variant", {}
        ),
    ),
    "People": (
        _pair("[ ]", "previous and next participant, or design", navigating.switch, "[", "]"),
        _one("w", "pick a participant", prompts.person),
        _one(
            "f",
            "fit the person or agent on screen. Effects: find a setting that shows it",
            adjusting.ask_for_fit,
        ),
    ),
    "Files": (
        _one("o", "open a scenario, a learner or a data file", opening.finder),
        _one("s", "save as a scenario", prompts.save_scenario),
        _one("e", "export: a figure, CSV, the learner or the command", "export"),
        _one("i", "save this page as a figure (PNG, SVG or PDF)", "picture"),
        _one("k", "show the command that reproduces the screen", "commands"),
    ),
}
KEYS = [entry for group in KEY_GROUPS.values() for entry in group]
ACTIONS = {key: action for entry in KEYS for key, action in entry.actions.items()}

EDITOR_HELP = (
    "`start` runs once, and the names that it sets are remembered. The lines below it run on each "
    "trial, with this trial's arithmetic beside them. A name that nothing sets becomes a slider. "
    "In conditioning, `step` runs on each time step of a trial, and may be left empty."
)
EXPERIMENT_HELP = (
    "The editor holds the experiment: its schedule of rewards, its maze, or its task's equations. "
    "The chart follows each valid edit. A schedule is one line, or the tables of a scenario's file."
)
EDITOR_KEYS = (
    ("Tab", "go between the text and the sliders"),
    ("?", "in equations: the names and functions that they can use"),
    ("Ctrl-Z Y", "undo and redo"),
    ("Ctrl-N", "the next learner's equations, where there are several"),
    ("q", "close the editor. While typing, press Tab first, or Esc"),
)
# While the editor is open and the sliders have the keys, these come first.
BESIDE_EDITOR: Mapping[str, StateAction] = {
    "tab": editing.to_text,
    "shift+tab": editing.to_text,
    "escape": editing.close_editor,
    "q": editing.close_editor,
    "ctrl+n": editing.next_learner,
}
# While the editor has the keys, it asks for these by name.
EDITOR_REQUESTS: Mapping[str, StateAction] = {
    "sliders": editing.to_sliders,
    "text": editing.to_text,
    "close": editing.close_editor,
    "next": editing.next_learner,
    "range": prompts.slider_range,
    "save": prompts.save_scenario,
}


def bindings() -> list[BindingType]:
    """Return Textual's bindings. A function of the state is reached through the action `act`."""
    found: list[BindingType] = []
    for entry in KEYS:
        for key, action in entry.actions.items():
            name = action if isinstance(action, str) else f"act({key!r})"
            found.append(Binding(key_event(key).key, name, entry.help))
    return found


def key_of(event: events.Key) -> str:
    """Return a pressed key as these tables write it: its character, or else its name."""
    if event.character and event.is_printable and event.key != "space":
        return event.character
    return event.key


def key_meanings(state: State) -> KeyMeanings:
    """Return the keys for the help. The editor's come first while it is open."""
    meanings: KeyMeanings = {"In the editor": EDITOR_KEYS} if state.editing else {}
    for heading, group in KEY_GROUPS.items():
        meanings[heading] = [(entry.shown, entry.help) for entry in group]
    return meanings


def key_table(meanings: KeyMeanings, width: int, look: Look) -> Lines:
    """Return the help's groups of keys, each under its heading."""
    lines: Lines = []
    for heading, group in meanings.items():
        lines += [[], line(bold(heading))]
        for shown, meaning in group:
            key = Span(f" {look.spelled(shown)}".ljust(KEY_COLUMN_WIDTH), "accent bold")
            lines += wrapped(meaning, width, lead=key)
    return lines[1:]


class KeyPalette(Provider):
    """The single keys, for Textual's command palette. Choosing one presses it."""

    def _entries(self) -> Iterator[tuple[str, partial[None]]]:
        press = cast(RewardLab, self.app).press
        for entry in KEYS:
            if len(entry.actions) == 1 and entry.shown != ":":
                yield f"{entry.shown:<6} {entry.help}", partial(press, *entry.actions)

    async def discover(self) -> Hits:
        for words, command in self._entries():
            yield DiscoveryHit(Content(words).markup, command)

    async def search(self, query: str) -> Hits:
        matcher = self.matcher(query)
        for words, command in self._entries():
            if score := matcher.match(words):
                yield Hit(score, matcher.highlight(words), command)
