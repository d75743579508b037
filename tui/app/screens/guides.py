"""The examples that stay below an experiment's text, so that nobody needs the manual."""

from collections.abc import Sequence

from reward_lab.charts.text import Lines, Span, dim
from reward_lab.engine.tasks.schedules import ArmPhase, CuePhase, Phase
from reward_lab.scenarios.designs import EXAMPLES, takes_design
from reward_lab.scenarios.experiment_texts import Form
from reward_lab.tui.app.drawing.text import length
from reward_lab.tui.app.state import editing
from reward_lab.tui.app.state.state import State

Examples = Sequence[tuple[str, str]]  # each is something to type, and what it means

_NEXT_PHASE = "|", "next phase"
_LINES: dict[type, Examples] = {
    Phase: (
        ("40 +", "forty rewarded trials"),
        ("40 -", "forty with no reward"),
        ("+0.5", "a smaller reward"),
        ("40 +50%", "forty trials, each rewarded with a chance of 50%"),
        _NEXT_PHASE,
    ),
    ArmPhase: (
        ("40 20% 80%", "forty trials in which two arms pay with these chances"),
        _NEXT_PHASE,
    ),
    CuePhase: (
        ("20 A+ B-", "twenty rounds of A with a reward and B without"),
        _NEXT_PHASE,
        ("AB+", "together"),
        ("B>A+", "in turn"),
        ("A+50%", "by chance"),
        ("A?", "a probe"),
        ("20 shuffled", "mixed"),
    ),
}
_MAP = (("S", "start"), ("G H I J", "goals"), (".", "floor"), ("#", "wall"), ("C", "cliff"))
_SIGN_STYLES: dict[Form, dict[str, str]] = {
    "map": {"S": "accent bold", "C": "bad", "#": "", ".": "dim"} | dict.fromkeys("GHIJ", "good"),
    "line": {"|": "dim", "+": "good", "?": "accent"},
}


def sign_styles(form: Form) -> dict[str, str]:
    """Return the style of each sign that stands out in a map or a design's line."""
    return _SIGN_STYLES.get(form, {})


def guide_lines(state: State, width: int) -> Lines:
    """Return the examples for the editor's texts, with as many on each row as fit."""
    lines: Lines = []
    for example, meaning in _examples(state):
        spans = [Span(f" {example}", "accent bold"), dim(f" {meaning} ")]
        if lines and length(lines[-1] + spans) <= width:
            lines[-1] += spans
        else:
            lines.append(spans)
    return lines


def _examples(state: State) -> Examples:
    form, phase = editing.form(state), state.task.phase
    if form == "map":
        return _MAP
    if form == "equations" or phase is None or not takes_design(state.task):
        return ()
    if form == "toml":
        return [(EXAMPLES[phase], "a line like this can replace the whole text")]
    return _LINES[phase]
