"""A written task's trial in words: what was shown, what was on offer, and what came of it."""

import math
from collections.abc import Iterable

from reward_lab.charts.names import action_labels
from reward_lab.charts.text import Line, Lines, Span, bold, brief, dim, line, shortened, width_of
from reward_lab.charts.views.scene import Scene
from reward_lab.charts.views.trial_kinds import labels_of, names_behind_offers, offered
from reward_lab.engine.equations.world import SWITCHES
from reward_lab.engine.tasks.task import Task

ROWS_FOR_FULL_CARD = 11  # with fewer to spare, the card is one row
BAR_COLUMNS, LONGEST_LABEL = 10, 20
_HEADINGS = " Shown    ", " Offered  ", " Outcome  "


def draw_card(scene: Scene, size: tuple[int, int]) -> Lines:
    """Return the cursor's trial on one row or on a few. Every trial of a run takes as many."""
    width, rows = size
    if rows < ROWS_FOR_FULL_CARD:
        return [_one_row(scene, width)]
    shown, offers, outcome = _shown(scene), line("missed"), line()
    if not scene.row["missed"]:
        room = width - len(_HEADINGS[1])
        offers, outcome = _first_that_fits(_offer_forms(scene), room), _outcome(scene)
    parts = shown or [dim("no cue")], offers, outcome
    card = [[dim(heading), *part] for heading, part in zip(_HEADINGS, parts, strict=True)]
    return card if _may_show_something(scene) else card[1:]


def _may_show_something(scene: Scene) -> bool:
    has_switches = scene.rows["probe"].any() or scene.rows["fresh"][1:].any()
    return bool(has_switches or _shown_names(_task(scene), after=False))


def event(scene: Scene) -> Line:
    """Say in a few words what happened on the cursor's trial."""
    taken = action_labels(_task(scene))[scene.row["action"]]
    verb = "had to take " if len(_on_offer(scene)) == 1 else "took "
    return _joined([_shown(scene), [dim(verb), taken.span(bold=True)], _paid(scene)])


def _task(scene: Scene) -> Task:
    return scene.run.experiment.task


def _one_row(scene: Scene, width: int) -> Line:
    if scene.row["missed"]:
        return line(" missed")
    shown, offer_forms = _shown(scene), _offer_forms(scene)[1:]
    forms = (
        [Span(" "), *_joined([before, offers, after], " → ")]
        for before, after in ((shown, _outcome(scene)), (shown, _paid(scene)), ([], _paid(scene)))
        for offers in offer_forms
    )
    return _first_that_fits(forms, width)


def _first_that_fits(forms: Iterable[Line], width: int) -> Line:
    """Return the first form that is narrow enough, or else the last."""
    form: Line = []
    for form in forms:
        if width_of(form) <= width:
            break
    return form


def _joined(parts: Iterable[Line], separator: str = ", ") -> Line:
    spans: Line = []
    for part in filter(None, parts):
        spans += [dim(separator), *part] if spans else part
    return spans


def _shown(scene: Scene) -> Line:
    """Return all that is known before the choice, apart from the names of the offers."""
    task, row = _task(scene), scene.row
    parts = []
    if row["fresh"] and scene.at:
        parts.append([Span("restart", "warn bold")])
    if row["probe"]:
        parts.append([Span("probe", "warn bold")])
    parts += [_named_value(scene, name) for name in _shown_names(task, after=False)]
    return _joined(parts)


def _shown_names(task: Task, after: bool) -> list[str]:
    actions = labels_of(task, "action")
    offers = [name for name in names_behind_offers(task) if labels_of(task, name) == actions]
    left_out = (*SWITCHES, "action", "reward", *offers)
    return [
        name
        for name in task.columns
        if name not in left_out and bool(task.names[name].after) == after
    ]


def _named_value(scene: Scene, name: str) -> Line:
    """Write a label alone if it speaks for itself, and anything else after its name."""
    task, value = _task(scene), scene.row[name]
    labels, key = labels_of(task, name), f"shown_{name}"
    if not labels:
        return [] if math.isnan(value) else [dim(f"{name} "), Span(brief(value), "bold", key)]
    if not 0 <= value < len(labels):
        return []
    label = Span(shortened(labels[value], LONGEST_LABEL), "bold", key)
    return [label] if " " in label.text else [dim(f"{name} "), label]


def _on_offer(scene: Scene) -> list[int]:
    [is_offered] = offered(scene.trace.part(slice(scene.at, scene.at + 1)))
    return [action for action, is_on_offer in enumerate(is_offered) if is_on_offer]


def _offer_forms(scene: Scene) -> list[Line]:
    """Return ways to write the offers and their chances, from the fullest to the shortest."""
    actions, taken, chances = _on_offer(scene), scene.row["action"], scene.policy()
    labels = action_labels(_task(scene))

    def name(action: int) -> Span:
        text, style = shortened(labels[action].name, LONGEST_LABEL), labels[action].style
        if action == taken:
            return Span(f"[{text}]", f"{style} bold", "action")
        return Span(text, style)

    def chance(action: int) -> Span:
        return Span(f" {chances[action]:.0%}", "", f"policy_{action}")

    def bar(action: int) -> Line:
        filled = round(chances[action] * BAR_COLUMNS)
        key = f"policy_{action}"
        rest = Span("░" * (BAR_COLUMNS - filled), "dim", key)
        return [Span(" " + "█" * filled, labels[action].style, key), rest]

    if len(actions) == 1:
        return [[name(taken), dim(" alone: a forced trial")], [name(taken), dim(" forced")]]
    return [
        _joined(([name(action), *bar(action), chance(action)] for action in actions), "   "),
        _joined(([name(action), chance(action)] for action in actions), "  "),
        _joined(([name(a), chance(a)] if a == taken else [name(a)] for a in actions), " "),
        [name(taken), chance(taken), dim(f" (one of {len(actions)})")],
        [name(taken)],
    ]


def _paid(scene: Scene) -> Line:
    if scene.row["probe"]:
        return [bold("nothing is learned")]
    return line("paid ", Span(brief(scene.row["reward"]), "bold", "reward"))


def _outcome(scene: Scene) -> Line:
    names = [] if scene.row["probe"] else _shown_names(_task(scene), after=True)
    return _joined([_paid(scene), *(_named_value(scene, name) for name in names)])
