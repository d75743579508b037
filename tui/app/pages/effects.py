"""The Effects page: which classic effects each learner shows, as the sliders and the editor go."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from reward_lab.api.scoring import EffectsRequest, Scorecard, on_usual_task
from reward_lab.charts.picture import Picture, Stack
from reward_lab.charts.scorecard import COULD, NEVER, SHOWS, Column
from reward_lab.charts.text import Lines, Span, bold, brief, dim, line, number
from reward_lab.charts.views.layout import plain_picture
from reward_lab.engine.core.errors import InputError, listed
from reward_lab.engine.core.export import Columns
from reward_lab.engine.simulation.effect_search import Search, search, setting_that_shows
from reward_lab.engine.simulation.effects import ClassicEffect, Score, is_quick, scores
from reward_lab.engine.simulation.experiment import Experiment
from reward_lab.engine.tasks.schedules import design_line
from reward_lab.scenarios.drafts import EXPERIMENT
from reward_lab.scenarios.effects.loading import after_the_builtin
from reward_lab.scenarios.scenario import Scenario
from reward_lab.tui.app import tracing
from reward_lab.tui.app.drawing.scorecard import GAINED, LOST, legend, scorecard_table
from reward_lab.tui.app.drawing.text import beside, fitted, indented, length, wrapped
from reward_lab.tui.app.jobs import Results, Work
from reward_lab.tui.app.pages.page import Page, Size, waiting
from reward_lab.tui.app.state.state import State

DETAIL_ROWS, FEWEST_CHART_ROWS = 3, 10
COLUMNS_FOR_TWO_HALVES = 76
STILL_SEARCHING = "The search of the parameters has not ended. Try again in a moment."


def effects_of(state: State) -> tuple[ClassicEffect, ...]:
    return after_the_builtin(state.scenario.effects)


def _row(state: State) -> int:
    names = [effect.name for effect in effects_of(state)]
    return names.index(state.view.effect) if state.view.effect in names else 0


def _alone(state: State, experiment: Experiment) -> dict[str, Experiment]:
    """Return each learner on show, alone and on the usual task, by its name."""
    each = on_usual_task(experiment).one_per_learner()
    return {one.learner.name: one for one in each if one.learner.name not in state.hidden}


def _at_first(state: State) -> Experiment:
    """Return the experiment as it was before any slider was moved, and anything typed."""
    if state.opened.experiment.learners == state.unedited:
        return state.opened.experiment
    before = state.experiment.with_learners(state.unedited)
    return replace(before, values=before.defaults)


def _scoring(state: State, experiment: Experiment, lane: str) -> list[Work[list[Score]]]:
    effects = effects_of(state)
    alone = _alone(state, experiment).items()
    return [Work(f"{lane} {name}", scores, one, effects) for name, one in alone]


def _searching(state: State) -> list[Work[list[Search]]]:
    alone = _alone(state, state.ignoring(*state.experiment.parameters)).items()
    return [Work(f"search {name}", search, one, effects_of(state)) for name, one in alone]


def work(state: State, results: Results, size: Size) -> list[Work[Any]]:
    if is_quick(effects_of(state)):
        return [*_searching(state)]
    now, before = _scoring(state, state.experiment, "now"), _scoring(state, _at_first(state), "was")
    return [*now, *before, *_searching(state)]


def _scores(state: State, results: Results, scoring: Work[list[Score]]) -> list[Score] | None:
    if is_quick(effects_of(state)):
        return results.cached(scoring.lane, scoring.function, *scoring.arguments)
    return results.of(scoring).latest


def columns_of(state: State, results: Results) -> list[Column]:
    """Return a column for each learner on show, or none while a long job has given no scores."""
    columns = []
    scoring = _scoring(state, state.experiment, "now")
    for name, now, searching in zip(
        _alone(state, state.experiment), scoring, _searching(state), strict=True
    ):
        if (own := _scores(state, results, now)) is None:
            return []
        columns.append(Column(name, own, results.of(searching).result))
    return columns


def _earlier(state: State, results: Results, columns: Sequence[Column]) -> dict[str, Column]:
    """Return the first scores of each learner that has changed since."""
    now, earlier = _scoring(state, state.experiment, "now"), {}
    for column, new, old in zip(
        columns, now, _scoring(state, _at_first(state), "was"), strict=True
    ):
        if not old.is_same_call(new) and (own := _scores(state, results, old)):
            earlier[column.learner] = Column(column.learner, own)
    return earlier


def _place(state: State, columns: Sequence[Column]) -> int:
    names = [column.learner for column in columns]
    return names.index(state.focused_learner) if state.focused_learner in names else 0


# The table.


def draw(state: State, results: Results, size: Size) -> Picture:
    """Return the table and, where it leaves room, the designs of the effect at the cursor."""
    (width, height), columns = size, columns_of(state, results)
    if not columns:
        return waiting(results.of(work(state, results, size)[0]), "Scoring", width)
    table = _table_lines(state, results, columns, size)
    room = width, height - len(table) - 1
    if room[1] < FEWEST_CHART_ROWS or state.editing:
        return table
    if columns[_place(state, columns)].scores[_row(state)].problem:
        return table
    opened = _on_effect(state)
    if not (scene := tracing.scene(opened, results)):
        return table
    return Stack([[*table, []], plain_picture(opened.task_view, replace(scene, index=None), room)])


def _table_lines(state: State, results: Results, columns: Sequence[Column], size: Size) -> Lines:
    (width, height), effects = size, effects_of(state)
    earlier, place, at = _earlier(state, results, columns), _place(state, columns), _row(state)
    changes = columns[place].changes_since(earlier.get(columns[place].learner))
    summary = _summary(columns[place], changes, width)
    height -= len(summary)
    is_wide = len(columns) == 1 and width >= COLUMNS_FOR_TWO_HALVES
    has_halves = is_wide and height < len(effects) and not state.editing
    table_width = width // 2 if has_halves else width
    heading, rows = scorecard_table(effects, columns, table_width, (at, place), earlier)
    if len(columns) == 1:  # the summary has named it
        heading = []
    if state.editing:  # few rows show, so the cursor's comes first, and then those that changed
        order = sorted(range(len(rows)), key=lambda row: (row != at, row not in changes))
        rows, at = [rows[row] for row in order], 0
    if has_halves:
        half = -(-len(rows) // 2)
        rows, at = beside(rows[:half], table_width, rows[half:]), at % half
    rows = _around(rows, at, max(height - len(heading), 1))
    has_room = len(heading + rows) < height
    return [*summary, *heading, *rows, *(indented([legend(columns)], 2) if has_room else [])]


def _summary(column: Column, changes: Mapping[int, bool], width: int) -> Lines:
    count = sum(score.is_shown for score in column.scores)
    total = Span(f" shows {count} of the {len(column.scores)} effects.", key="count")
    words = line(" ", bold(column.learner), total)
    marks: list[Span] = []
    gained = sum(changes.values())
    for mark, changed in (GAINED, gained), (LOST, len(changes) - gained):
        if changed:
            marks += [Span("  "), mark._replace(text=f"{mark.text} {changed}")]
    if length(words + marks) > width:
        words[-1] = total._replace(text=f" shows {count}.")
    return [fitted(words + marks, width)]


def _around(rows: Lines, at: int, height: int) -> Lines:
    """Return the rows that fit. They turn like a page, and the last says how many are left out."""
    if len(rows) <= height or height < 2:
        return rows[:height]
    shown = height - 1
    first = min(at // shown * shown, len(rows) - shown)
    above, below = first, len(rows) - first - shown
    words = [f"▴ {above} above" if above else "", f"▾ {below} below" if below else ""]
    return [*rows[first : first + shown], line(dim(f"  {'  '.join(filter(None, words))}"))]


def _detail(state: State, results: Results, most: Size) -> Lines:
    """Say what animals do in the effect at the cursor, and what the learner predicts."""
    (width, _), columns, row = most, columns_of(state, results), _row(state)
    if not columns:
        return []
    effect, column = effects_of(state)[row], columns[_place(state, columns)]
    score, verdict = column.scores[row], column.verdict(row)
    title = line(bold(f"{effect.title}: "), Span(verdict.meaning, verdict.style))
    if verdict is COULD and column.searches and column.searches[row].only_swinging:
        title.append(dim(", but only where it oscillates"))
    elif verdict is COULD:
        title.append(dim(f" ({_percent(column.share(row))}). f finds one"))
    elif verdict is NEVER and column.searches:
        title.append(dim(f", at any of {column.searches[row].tried:,} settings"))
    body = wrapped(score.problem, width - 1, "bad") or wrapped(effect.about, width - 1)
    sides = [
        line(
            dim(f"{design.name}: "),
            design_line(design.phases),
            dim(" gives "),
            bold(number(value, 2)),
        )
        for design, value in ((effect.more, score.more), (effect.less, score.less))
    ]
    together = [*sides[0], Span("   "), *sides[1]]
    sides = [together] if length(together) < width else sides
    body = body[: max(DETAIL_ROWS + 1 - len(sides), 1)] + sides
    return [title, *body, *[line()] * (DETAIL_ROWS - len(body))]


def _percent(share: float) -> str:
    return f"{share:.0%}" if share >= 0.01 else "under 1%"


def _finished(state: State, results: Results) -> Scorecard:
    columns = columns_of(state, results)
    if not columns or any(column.searches is None for column in columns):
        raise InputError(STILL_SEARCHING)
    return Scorecard(EffectsRequest(state.experiment, effects_of(state)), columns)


def _figure(state: State, results: Results) -> Picture:
    request = EffectsRequest(state.experiment, effects_of(state))
    return Scorecard(request, columns_of(state, results)).picture()


def _table(state: State, results: Results) -> Columns:
    return _finished(state, results).table()


# Keys.


def _move(state: State, results: Results, by: int) -> State:
    effects = effects_of(state)
    return state.with_view(effect=effects[(_row(state) + by) % len(effects)].name)


def _go_to_setting(state: State, results: Results) -> State:
    """Move the focused learner's sliders to a setting at which it shows the effect."""
    columns, row = _finished(state, results).columns, _row(state)
    effect, column = effects_of(state)[row], columns[_place(state, columns)]
    assert column.searches
    if column.verdict(row) is SHOWS:
        return state.with_notice(f"{column.learner} shows {effect.title} already.")
    if not column.searches[row].share:
        words = f"No setting of {column.learner} shows {effect.title}."
        return state.with_notice(words, "warn", "=", "changes its rule")
    alone = _alone(state, state.experiment)[column.learner]
    setting = setting_that_shows(alone, effect, column.searches[row])
    moved = [one for one in alone.parameters if setting[one.name] != alone.values.get(one.name)]
    prefix = f"{column.learner}." if state.experiment.prefixes else ""
    state = state.with_values({prefix + one.name: setting[one.name] for one in moved})
    words = listed(f"{one.symbol} = {brief(setting[one.name])}" for one in moved)
    if column.searches[row].only_swinging:
        return state.with_notice(f"With {words}, it only oscillates.", "warn", "r", "resets")
    return state.with_notice(f"With {words}, it shows {effect.title}.", "good", "r", "resets")


def _open(state: State, results: Results) -> State:
    """Put the effect's two designs on the Trials page, for the focused learner."""
    if EXPERIMENT in state.typed and state.differs_from_saved(EXPERIMENT):
        raise InputError("This would replace the design that you typed. Save it first, with s.")
    words = "◆ marks each probe. n steps through the trials."
    opened = replace(_on_effect(state), way_back=state.way_back or partial(_back_to, state))
    return opened.with_notice(words, "good", "]", "goes to the other design")


def _back_to(before: State, state: State) -> State:
    """Return to the table and the earlier design, with the learners and values as they are now."""

    def as_before(now: Scenario, then: Scenario) -> Scenario:
        old = then.experiment
        timing = {name: old.settings[name] for name in old.task.settings}
        experiment = now.experiment.with_designs(old.designs, old.design_index).with_settings(
            timing
        )
        return replace(now, experiment=experiment, title=then.title, description=then.description)

    view = replace(before.view, slider=state.view.slider, effect=state.view.effect)
    if state.experiment.prefixes != before.experiment.prefixes:
        view = replace(view, hidden=(), pins=())
    opened, saved = as_before(state.opened, before.opened), as_before(state.saved, before.saved)
    back = replace(state, opened=opened, saved=saved, way_back=None)
    return back.with_scenario(replace(as_before(state.scenario, before.scenario), view=view))


def _on_effect(state: State) -> State:
    effect = effects_of(state)[_row(state)]

    def with_effect(scenario: Scenario) -> Scenario:
        experiment = effect.experiment(on_usual_task(scenario.experiment))
        title = effect.title[:1].upper() + effect.title[1:]
        return replace(scenario, experiment=experiment, title=title, description=effect.about)

    others = tuple(name for name in state.experiment.prefixes if name != state.focused_learner)
    scenario = with_effect(state.scenario).with_view(
        page="trials",
        chart="values",
        trial=0,
        time=None,
        zoom=0,
        window=None,
        hidden=others,
        pins=(),
    )
    typed = dict(state.typed)
    typed.pop(EXPERIMENT, None)
    state = replace(state, opened=with_effect(state.opened), saved=with_effect(state.saved))
    return replace(state.with_scenario(scenario), typed=typed)


PAGE = Page(
    draw,
    help="An effect is two designs that each end in a probe. Its size is the first prediction less "
    "the second, and a learner shows it from 0.05. “Could” and “never” come from a search within "
    "the sliders' ends. ▲ and ▼ mark what your changes gained and lost. n and b pick an effect, f "
    "moves the sliders to a setting that shows it, and Enter opens its two designs.",
    hints=(
        ("n/b", "effect", "n"),
        ("Enter", "open", "enter"),
        ("f", "find", "f"),
        ("=", "rule", "="),
    ),
    keys={
        "n": partial(_move, by=1),
        "b": partial(_move, by=-1),
        "N": partial(_move, by=10),
        "B": partial(_move, by=-10),
        "f": _go_to_setting,
        "enter": _open,
    },
    work=work,
    detail=_detail,
    figure=_figure,
    table=_table,
    follows_editor=True,
)
