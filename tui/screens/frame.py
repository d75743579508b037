"""The lines that make up the main screen."""

from typing import TYPE_CHECKING

from reward_lab.engine import checks
from reward_lab.scenarios.view import pages_of
from reward_lab.tui.bench import Bench
from reward_lab.tui.drawing.look import Pen
from reward_lab.tui.drawing.text import (
    Line,
    Lines,
    Span,
    bold,
    dim,
    indented,
    justified,
    key_hints,
    line,
    wrapped,
)
from reward_lab.tui.pages import check, fit, group, recover, sweep, trials

if TYPE_CHECKING:
    from reward_lab.tui.screens.lab import LabScreen

_PAGES = {
    "group": group.draw,
    "check": check.draw,
    "sweep": sweep.draw,
    "landscape": fit.draw_landscape,
    "recover": recover.draw,
}
_SLIDE = (("↑↓", "pick", "down"), ("←→", "adjust", "right"))
_PAGE_HINTS = {
    "trials": (("n/b", "trial", "n"), ("space", "play", "space"), ("p", "pin", "p")),
    "group": (("Enter", "type", "enter"), ("t", "preset", "t"), ("p", "pin", "p")),
    "check": (("Enter", "type", "enter"), ("t", "preset", "t"), ("r", "reset", "r")),
    "sweep": (("a", "2nd parameter", "a"), ("m", "outcome", "m")),
    "fit": (("f", "go to the fit", "f"), ("m", "variant", "m")),
    "landscape": (("a", "2nd parameter", "a"), ("f", "fit", "f")),
    "recover": (("n/b", "scroll", "n"), ("d", "new draws", "d")),
}
_ALWAYS = (("s", "save", "s"), ("?", "help", "?"), ("q", "quit", "q"))


def page_key(bench: Bench, page: str) -> str:
    return f"Page {pages_of(bench.task).index(page) + 1}"


def is_plain(lab: "LabScreen") -> bool:
    """Lessons and the projector show one thing at a time."""
    return lab.guide is not None or lab.lab_app.projector


def _is_veiled(lab: "LabScreen") -> bool:
    return lab.guide is not None and lab.guide.is_asking


def title(lab: "LabScreen") -> tuple[str, str, Line]:
    bench, view = lab.bench, lab.scenario.view
    name = lab.guide.lesson.title if lab.guide else lab.scenario.title
    facts = []
    if bench.data and bench.person and lab.scenario.source.files:
        who = bench.person.people[0]
        facts.append(f"person {who[:14]} ({bench.data.index(who) + 1}/{len(bench.data.people)})")
    elif bench.person:
        facts.append("simulated person")
    if view.pinned is not None:
        facts.append("pinned")
    if view.page == "trials":
        numbers = bench.trials.rows["trial"]
        facts.append(f"trial {numbers[bench.cursor]}/{numbers[-1]}")
    if lab.lab_app.projector:
        facts.append("v exits")
    has_people = bench.data is not None and len(bench.data.people) > 1
    key, does = ("]", "next person") if has_people else ("o", "other tasks")
    opener = [Span(f"   {key}", "band accent bold", key), Span(f" {does}", "band dim", key)]
    return name, "   ".join(facts), [] if is_plain(lab) else opener


def tabs(lab: "LabScreen", width: int) -> Lines:
    if is_plain(lab):
        return []
    spans: Line = []
    for number, page in enumerate(pages_of(lab.bench.task), 1):
        name = lab.bench.view.group_title if page == "group" else page.capitalize()
        if page == lab.scenario.view.page:
            spans.append(Span(f" {number} {name} ", "bold chosen"))
        else:
            spans += key_hints((str(number), name, str(number)))
    return [
        justified(spans, [Span(" l", "accent bold", "l"), Span(" Lessons ", "bold", "l")], width)
    ]


def body(lab: "LabScreen", size: tuple[int, int], pen: Pen) -> Lines:
    bench, page, height = lab.bench, lab.scenario.view.page, size[1]
    if _is_veiled(lab):
        return [[]] * (height // 2) + [
            line(dim("Predict first. Then the chart appears.".center(size[0])))
        ]
    if page == "trials":
        lines = trials.draw(bench, size, pen, alone=is_plain(lab))
    elif page == "fit":
        lines = fit.draw(bench, size, pen, shows_truth=lab.guide is None)
    else:
        lines = _PAGES[page](bench, size, pen)
    lab.overflows = len(lines) > height and page != "trials"
    if not lab.overflows:
        return lines
    lab.scrolled = min(lab.scrolled, len(lines) - height + 1)
    below = len(lines) - lab.scrolled - height + 1
    hint = (
        key_hints(("n", f"{below} more lines ▾", "n")) if below else key_hints(("b", "back ▴", "b"))
    )
    return [*lines[lab.scrolled : lab.scrolled + height - 1], hint]


def side(lab: "LabScreen", width: int) -> Lines:
    """What goes below the sliders."""
    bench, view = lab.bench, lab.scenario.view
    if view.page == "group" and not lab.guide:
        return group.caption(bench, width)
    run = view.page == "trials" and not _is_veiled(lab) and bench.run()
    return bench.view.side(run, run.data.nearest(view.trial)) if run else []


def detail(lab: "LabScreen") -> Lines:
    bench, view = lab.bench, lab.scenario.view
    if _is_veiled(lab) or (lab.guide and not lab.guide.step.arithmetic):
        return []
    if view.page != "trials":
        return []
    stages = bench.stages()
    lines = [spans for stage in stages[: lab.stages_shown] for spans in stage]
    return lines + [[]] * (sum(map(len, stages)) - len(lines))


def bottom(lab: "LabScreen", width: int) -> Lines:
    bench, status = lab.bench, _status(lab, width)
    if lab.guide:
        return [*status, lab.guide.hints(lab.scenario.view.page)]
    if lab.lab_app.projector:
        return status
    parameter = bench.slider
    extra = bench.view.hint(parameter, bench.values)
    hint = line(" ", bold(parameter.symbol), f": {parameter.help} ", dim(extra))
    hints = key_hints(*_SLIDE, *_PAGE_HINTS[lab.scenario.view.page], *_ALWAYS)
    # A long notice takes the hint's row before it takes one from the chart.
    return [*(status if len(status) > 1 else [*(status or [[]]), hint]), hints]


def _status(lab: "LabScreen", width: int) -> Lines:
    """The one most pressing thing: a notice, a broken file, an offer, or a finding."""
    if lab.notice.text:
        return indented(wrapped(lab.notice.text, width - 2, lab.notice.style)[:4])
    if lab.watch_file.fault:
        return indented(wrapped(f"Not reloaded. {lab.watch_file.fault}", width - 2, "bad")[:4])
    if is_plain(lab):
        return []
    if lab.unsaved:
        offer = f"restores unsaved settings from last time: {lab.unsaved.title}"
        return [line(Span(" u", "accent bold", "u"), Span(f" {offer}", "warn", "u"))]
    found = [
        f for f in checks.of_settings(lab.bench.experiment, lab.bench.data) if f.level != "note"
    ]
    if not found:
        return []
    mark, key = check.MARKS[found[0].level], page_key(lab.bench, "check")[-1]
    more = f"shows all {len(found)}" if len(found) > 1 else "says why"
    return [
        justified(
            line(" ", mark, Span(found[0].title, mark.style)), key_hints((key, more, key)), width
        )
    ]
