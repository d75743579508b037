"""The lab: the numbered pages of one scenario, with their tabs and a status line."""

import math
from bisect import bisect_right
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from reward_lab.charts.behaviour import behaviour_view
from reward_lab.charts.text import Line, Lines, Span, bold, dim, line, number
from reward_lab.engine.checks import long_run, review
from reward_lab.engine.core.dataset import Dataset
from reward_lab.engine.core.errors import InputError
from reward_lab.engine.core.findings import Finding
from reward_lab.engine.simulation.experiment import Experiment
from reward_lab.engine.tasks.schedules import phase_starts
from reward_lab.scenarios import memory
from reward_lab.scenarios.drafts import EXPERIMENT, DraftPlace, stored_drafts
from reward_lab.scenarios.scenario import Scenario
from reward_lab.scenarios.view import pages_of
from reward_lab.tui.app.drawing.look import Look
from reward_lab.tui.app.drawing.text import key_hints, length, wrapped
from reward_lab.tui.app.jobs import Results, Work
from reward_lab.tui.app.pages.page import Hint, page_named, page_title
from reward_lab.tui.app.screens import frame, keys
from reward_lab.tui.app.screens.editor_view import editor_hints
from reward_lab.tui.app.screens.opening import FileWatcher, NeedsAnswers
from reward_lab.tui.app.screens.scenario_screen import KEEP_INTERVAL, ScenarioScreen
from reward_lab.tui.app.state import editing, navigating
from reward_lab.tui.app.state.state import Notice, State
from reward_lab.tui.app.widgets.dialogs import Act, TextDialog
from reward_lab.tui.app.widgets.pane import HOME_HINT, notice_lines

MOST_PAGE_HINTS = 4


def open_lab(scenario: Scenario, data: Dataset | None) -> "LabScreen":
    """Return the lab as a run of the app begins, with any unsaved work on offer."""
    state = State.of(scenario, data)
    if not stored_drafts(DraftPlace.of(scenario)):  # or else `u` is for those
        state = replace(state, unsaved_sliders=memory.kept_sliders())
    return LabScreen(navigating.announce_data(state))


class LabScreen(ScenarioScreen):
    """The screen for exploring freely. It reloads edited files, and keeps the sliders' values."""

    def __init__(self, state: State) -> None:
        super().__init__(state)
        self._watcher = FileWatcher(state.opened)
        self._kept_sliders: Experiment | None = None
        self._were_sliders_offered = state.unsaved_sliders is not None
        self._is_leaving = False

    def on_mount(self) -> None:
        self.set_interval(KEEP_INTERVAL, self._look_at_files)

    def contents(self) -> frame.Contents:
        state, width = self.state, self.app.size.width
        notice = frame.pressing_notice(state) or _gravest_warning(state, self.shell.jobs)
        footing, bottom = _status(state, notice, width)
        if state.editing:
            bottom.append(editor_hints(state))
        elif not state.projector:
            bottom.append(_hints(state, self.back_hint, width, self.shell.look))
        heading = [] if _is_bare(state) else _tabs(state, width - 2)
        page = page_named(state.view.page)
        return frame.Contents(page, [_title(state, width)], bottom, heading, footing)

    def work(self) -> list[Work[Any]]:
        wanted = super().work()
        return [*wanted, _warnings(self.state)] if _shows_warnings(self.state) else wanted

    def take(self, result: object) -> None:
        if isinstance(result, NeedsAnswers):
            from reward_lab.tui.app.screens.importing import ImportScreen

            state = self.state
            result = ImportScreen(result.scenario, open_lab, back=lambda: LabScreen(state))
        elif isinstance(result, State) and result.opened is not self.state.opened:
            self._watcher = FileWatcher(result.opened)
        super().take(result)

    @property
    def _way_back(self) -> Callable[[State], State] | None:
        """It would replace a design that was typed since, so then there is none."""
        is_open = EXPERIMENT not in self.state.typed and not self.is_too_small
        return self.state.way_back if is_open else None

    @property
    def back_hint(self) -> Hint:
        return ("q", "back", "q") if self._way_back else super().back_hint

    def action_back(self) -> None:
        if go_back := self._way_back:
            self.attempt(lambda: go_back(self.state))
        else:
            super().action_back()

    def action_edit(self) -> None:
        self._edit_on_trials(editing.open_editor)

    def action_edit_experiment(self) -> None:
        self._edit_on_trials(editing.open_experiment)

    def _edit_on_trials(self, open_it: Callable[[State], State]) -> None:
        page = self.state.view.page
        stays = page_named(page).follows_editor and open_it is editing.open_editor
        if not (self.state.editing or stays):
            page = "trials"
        self.attempt(lambda: open_it(self.state.with_view(page=page)))

    def action_lessons(self) -> None:
        self.attempt(lambda: self.leave(partial(self.shell.home.screen, True), "go home"))

    def action_help(self) -> None:
        state = self.state
        paragraphs = [page_named(state.view.page).help, *state.task_view.about]
        if state.editing:
            paragraphs = [keys.EXPERIMENT_HELP if state.edits_experiment else keys.EDITOR_HELP]

        def text(width: int) -> Lines:
            lines: Lines = []
            for paragraph in filter(None, paragraphs):
                lines += [*wrapped(paragraph, width), []]
            meanings = self.more_keys() | keys.key_meanings(state)
            return lines + keys.key_table(meanings, width, self.shell.look)

        self.open(TextDialog(state.scenario.title, text))

    def leave(self, go: Act, doing: str) -> object:
        self._is_leaving = True
        self.shell.home.remember(replace(self.state, playing=False, notice=None))
        return go()

    def keep_work(self) -> None:
        super().keep_work()
        self._keep_sliders()

    def _look_at_files(self) -> None:
        self.collect_typing()  # a reload would replace it
        self.change_unasked(self._watcher.reloaded)
        self._keep_sliders()

    def _keep_sliders(self) -> None:
        """Keep moved sliders for the next start, unless the user chose to leave.

        Only a change is written, so that what another copy of the app has kept is left alone.
        A draft of equations holds its own sliders.
        """
        state, moved = self.state, None
        is_moved = state.experiment != state.saved.experiment
        if is_moved and not (state.has_unsaved_edits or self._is_leaving):
            moved = state.experiment
        if moved != self._kept_sliders or (self._is_leaving and self._were_sliders_offered):
            self._kept_sliders = moved
            memory.keep_sliders(state.scenario if moved else None)


def _is_bare(state: State) -> bool:
    """The editor needs the rows, and the projector view shows one thing at a time."""
    return state.editing or state.projector


# The rows at the top.


def _title(state: State, width: int) -> Line:
    title, facts = state.scenario.title, [frame.person_fact(state)]
    if EXPERIMENT in state.typed and state.differs_from_saved(EXPERIMENT):
        title += " (edited)"
    if state.person and not state.has_data_files:
        facts.append("simulated person")
    if not state.editing:
        if state.view.pins:
            facts.append(f"{len(state.view.pins)} pinned")
        if unusual := _unusual_learners(state):
            title += f" · {', '.join(unusual)}"
    facts.append(frame.trial_fact(state))
    hint = [] if _is_bare(state) else _title_hint(state)
    return frame.title_bar(state, title, facts, width, hint)


def _unusual_learners(state: State) -> list[str]:
    """Return the titles of the learners on show, unless they are all the task's usual ones."""
    learners = [x for x in state.experiment.learners if x.name not in state.hidden]
    are_usual = all(x.builtin and x.name in state.task.learners for x in learners)
    return [] if are_usual else [x.title for x in learners]


def _title_hint(state: State) -> Line:
    if state.experiment.compared and not state.data:
        return [Span("   ]", "band accent bold", "]"), Span(" next design", "band dim", "]")]
    if state.data is None or len(state.data.people) == 1:
        return [*HOME_HINT]
    return [Span("   ]", "band accent bold", "]"), Span(" next person", "band dim", "]")]


def _tabs(state: State, width: int) -> Line:
    padded = _page_tabs(state, " ")
    return padded if length(padded) <= width else _page_tabs(state, "")


def _page_tabs(state: State, padding: str) -> Line:
    spans: Line = []
    for page in pages_of(state.task):
        key = navigating.page_key(state, page)
        title = page_title(page) or behaviour_view(state.task).title
        if page == state.view.page:
            spans.append(Span("" if padding else " "))
            spans.append(Span(f"{padding}{key} {title}{padding}", "bold chosen"))
        else:
            spans += [Span(f" {key}", "accent bold", key), Span(f" {title}{padding}", "dim", key)]
    return spans


# The rows at the foot.


def _hints(state: State, back: Hint, width: int, look: Look) -> Line:
    """Return the few keys that matter on this page. The help has all the others."""
    hints = [("↑↓←→", "sliders", "right"), *page_named(state.view.page).hints[:MOST_PAGE_HINTS]]
    if state.view.page == "trials":
        is_maze = bool(state.task_view.episode_ends)
        hints[2:] = [("j", "episode", "j") if is_maze else ("c", "compare", "c")]
        if any(model.is_timed for model in state.experiment.models()):
            hints[2:] = [(". ,", "time", ".")]
        hints += [("=", "rule", "="), ("x", "experiment", "x")]
    always = key_hints(("?", "help", "?"), back)
    while len(look.spelled("".join(span.text for span in key_hints(*hints) + always))) > width:
        hints.pop(1)
    return key_hints(*hints) + always


def _status(state: State, notice: Notice | None, width: int) -> tuple[Line, Lines]:
    """Return the words in the bottom border, and the lines below it.

    A short notice goes in the border, so that the chart keeps its size.
    """
    about = [] if _is_bare(state) else [_about_slider(state, width)]
    in_border = notice_lines(notice, width - 2)
    if len(in_border) > 1 or state.projector:
        return [], notice_lines(notice, width)
    return in_border[0] if in_border else [], about


def _shows_warnings(state: State) -> bool:
    is_covered = _is_bare(state) or frame.pressing_notice(state) is not None
    return not is_covered and state.view.page != "check"


def _warnings(state: State) -> Work[list[Finding]]:
    return Work("warnings", _find_warnings, state.experiment, state.data, in_worker=False)


def _find_warnings(experiment: Experiment, data: Dataset | None) -> list[Finding]:
    return [finding for finding in review.of_settings(experiment, data) if finding.level != "note"]


def _gravest_warning(state: State, results: Results) -> Notice | None:
    warnings = results.of(_warnings(state)).latest if _shows_warnings(state) else None
    if not warnings:
        return None
    key = navigating.page_key(state, "check")
    key_does = f"shows all {len(warnings)}" if len(warnings) > 1 else "says why"
    if warnings[0].level == "problem":
        return Notice(f"✗ {warnings[0].title}", "bad", key, key_does)
    return Notice(f"! {warnings[0].title}", "warn", key, key_does)


def _about_slider(state: State, width: int) -> Line:
    if not state.sliders:
        return []
    about = line(" ", bold(state.slider.symbol))
    if state.slider.help:
        about += line(f": {state.slider.help} ")
    if state.person and state.slider in state.task.sliders.values():
        return [*about[:2], dim(": it changes simulated agents, and not this person's trials.")]
    with suppress(InputError):
        level = resting_level(state)
        if not math.isnan(level):
            for words in "In this phase it tends to", "Tends to":
                longer = [*about, dim(f"{words} {number(level, 2)}.")]
                if length(longer) <= width:
                    return longer
    return about


def resting_level(state: State) -> float:
    """Return the value that the focused learner tends to in the cursor's phase, or else NaN."""
    experiment = state.experiment
    if state.person or state.view.page != "trials" or not long_run.applies(experiment):
        return math.nan
    phases = experiment.settings["phases"]
    phase = phases[bisect_right(phase_starts(phases), state.cursor) - 1]
    if phase.kind == "probability":
        chance, size, *_ = phase.numbers
    elif phase.kind == "reward":
        chance, size = 1, phase.numbers[0]
    else:
        return math.nan
    model = experiment.model(None, editing.focused_index(state) or 0)
    course = long_run.long_run(model, state.values, chance, size)
    return course.level if math.isfinite(course.half_life) else math.nan
