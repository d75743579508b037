"""A trial's arithmetic as a step shows it: only some lines, one marked, and an answer held back."""

from dataclasses import replace

from reward_lab.charts.text import Lines
from reward_lab.charts.views.scene import Scene, Worked
from reward_lab.charts.views.stages import Stage, stages_of
from reward_lab.tui.app.drawing.arithmetic import Arithmetic
from reward_lab.tui.app.state.state import Framing

SHORT_RULE = 3  # lines


def _marked(framing: Framing) -> list[str]:
    return [mark.of for mark in framing.marks if mark.kind == "line"]


def is_usual(framing: Framing) -> bool:
    """Whether the arithmetic is as in the lab, and so lights up the map."""
    return framing.arithmetic and not (
        framing.lines or _marked(framing) or framing.veiled - {"sliders"}
    )


def _name(worked: Worked) -> str:
    return worked.step.name or worked.step.kind


def line_names(scene: Scene) -> list[str]:
    return [_name(worked) for stage in stages_of(scene, whole=True) for worked in stage.lines]


def lesson_lines(framing: Framing, arithmetic: Arithmetic, scene: Scene) -> Lines | None:
    """None for a long rule that the step leaves as it is."""
    lines = [worked for stage in stages_of(scene, whole=True) for worked in stage.lines]
    if is_usual(framing) and len(lines) > SHORT_RULE:
        return None
    hidden, shown = set(framing.veiled), list[Worked]()
    for worked in lines:
        step = worked.step
        if _name(worked) in hidden or step.reads & (hidden & {_name(w) for w in shown}):
            hidden.add(_name(worked))  # its numbers would give away an earlier line's
            step = step._replace(filled="", cells=(), because="", result="?")
        shown.append(worked._replace(step=step._replace(comment="")))
    shown = [worked for worked in shown if _name(worked) in (framing.lines or [_name(worked)])]
    marking = replace(arithmetic, marked=_marked(framing))
    return marking.few([Stage("", shown)], None, rows=0)
