"""Every key of the main screen. The same table drives the keys and the help."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from reward_lab.tui.drawing.text import Lines, Span, bold, line, wrapped
from reward_lab.tui.screens import adjusting, filing, learning, motion, moving
from reward_lab.tui.widgets.dialogs import Reader

if TYPE_CHECKING:
    from reward_lab.tui.screens.lab import LabScreen

Action = Callable[["LabScreen"], object]

PAGE_HELP = {
    "group": "Many simulated agents share the sliders' values. Their behaviour is shown beside "
    "people's, and moves as the sliders do.",
    "check": "Findings about the settings and any data, each with its reason and remedy. ✗ is a "
    "problem, and ! a caution.",
    "sweep": "The slider in focus is varied from end to end, with the others held. Every point "
    "has the same random draws. With data, the outcome is how badly this person is predicted.",
    "fit": "The values that make this person's choices most likely. nll is the negative "
    "log-likelihood: lower is better. The profile shows how much worse the best fit gets with the "
    "focused parameter held at each value; where it is below the dots is the 95% interval. "
    "'Unclear' means that both ends of the range fit about as well, and 'at bound' that the fit "
    "would go further if it could.",
    "landscape": "How well each pair of values predicts this person, with the other sliders held. "
    "Bright is better. A long ridge means that the two parameters trade off.",
    "recover": "Agents with known parameters do the task and are fitted. Bias is the mean of "
    "fitted minus true values, and rmse the typical miss. The scatter shows the slider in focus.",
}


class Key(NamedTuple):
    shown: str
    help: str
    actions: dict[str, Action]  # empty for the keys that every screen has


def _pair(
    shown: str, help: str, act: Callable[..., object], less: str, more: str, by: int = 1
) -> Key:
    return Key(shown, help, {less: lambda lab: act(lab, -by), more: lambda lab: act(lab, by)})


def show_help(lab: "LabScreen") -> None:
    page = lab.scenario.view.page
    paragraphs = [*([PAGE_HELP[page]] if page in PAGE_HELP else []), *lab.bench.view.about]

    def text(width: int) -> Lines:
        lines = [spans for words in paragraphs for spans in (*wrapped(words, width), [])]
        lines.append(line(bold("Keys")))
        for key in (*(learning.KEYS if lab.guide else ()), *KEYS):
            lines += wrapped(key[1], width, lead=Span(f"{key[0]:<9}", "accent bold"))
        return lines

    lab.dialog = Reader(lab.scenario.title, text)


KEYS = (
    _pair("↑ ↓", "pick a slider", adjusting.pick, "up", "down"),
    _pair("← →", "adjust it", adjusting.adjust, "left", "right"),
    _pair("< >", "adjust it by five steps", adjusting.adjust, "<", ">", by=5),
    Key("Enter", "type an exact value", {"enter": adjusting.type_value}),
    _pair("n b", "next trial, and back; or scroll a long page", moving.step, "b", "n"),
    _pair("N B", "ten trials on, and back", moving.step, "B", "N", by=10),
    _pair(". ,", "through a trial's arithmetic, stage by stage", moving.step_stage, ",", "."),
    Key("g", "go to a trial", {"g": moving.go_to_trial}),
    Key("space", "play or pause", {"space": motion.play}),
    _pair("+ -", "zoom in and out", moving.zoom, "-", "+"),
    Key("1 to 7", "go to a page", {str(n): partial(moving.turn_to, number=n) for n in range(1, 8)}),
    _pair("Tab", "the next page", moving.turn, "shift+tab", "tab"),
    Key("p", "pin this run to compare against, or unpin", {"p": adjusting.pin}),
    Key("h", "hide or show the focused slider's learner", {"h": adjusting.hide}),
    Key("t", "try a preset", {"t": adjusting.choose_preset}),
    Key("r", "reset", {"r": adjusting.reset}),
    Key("d", "new random draws", {"d": adjusting.reseed}),
    _pair("[ ]", "previous and next participant", moving.switch_person, "[", "]"),
    Key("w", "who: pick a participant", {"w": moving.choose_person}),
    Key("f", "fit the person or agent on screen", {"f": motion.fit_person}),
    Key("a", "Sweep and Landscape: another second parameter", {"a": moving.second_parameter}),
    Key("m", "Sweep: another outcome. Fit: another variant", {"m": moving.measure_or_variant}),
    Key("o", "open a scenario", {"o": filing.choose_scenario}),
    Key("s", "save as a scenario", {"s": filing.save}),
    Key("e", "export: CSV, SVG or command", {"e": filing.export}),
    Key("i", "save an image of the screen (SVG)", {}),
    Key("k", "show the command that reproduces the screen", {"k": filing.show_command}),
    Key("u", "restore unsaved settings, when offered", {"u": filing.restore}),
    Key("v", "projector view", {}),
    Key("l", "lessons", {"l": learning.choose}),
    Key("?", "this help", {"?": show_help}),
    Key("q", "quit", {"q": filing.quit}),
    _pair(
        "wheel",
        "step or scroll; click or drag sliders, charts and keys",
        moving.wheel,
        "wheel up",
        "wheel down",
    ),
)
_ACTIONS = {name: action for key in KEYS for name, action in key.actions.items()}


def press(lab: "LabScreen", key: str) -> None:
    motion.finish_glide(lab)
    if action := _ACTIONS.get("+" if key == "=" else key):
        action(lab)
