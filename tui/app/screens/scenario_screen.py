"""A screen with a scenario on it. It holds the state, hands it to actions, and draws the result.

It has the keys, the sliders and the editor. A subclass says what goes in the frame: `LabScreen`
puts the numbered pages there, with their tabs.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar

from textual import events
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Container
from textual.timer import Timer

from reward_lab.engine.core.errors import InputError
from reward_lab.scenarios.drafts import DraftPlace
from reward_lab.tui.app import episodes, tracing
from reward_lab.tui.app.jobs import Work
from reward_lab.tui.app.pages.page import page_named
from reward_lab.tui.app.screens import editor_view, keys, prompts, unsaved
from reward_lab.tui.app.screens.base import BaseScreen
from reward_lab.tui.app.screens.frame import (
    Contents,
    Frame,
    body_lines,
    bottom_border,
    lay_out,
    middle_border,
    side_lines,
    top_border,
)
from reward_lab.tui.app.state import adjusting, editing, navigating
from reward_lab.tui.app.state.state import Notice, State
from reward_lab.tui.app.widgets.dialogs import Act, Menu, MenuOption
from reward_lab.tui.app.widgets.markings import EditorRoom
from reward_lab.tui.app.widgets.pane import Pane
from reward_lab.tui.app.widgets.sliders import Sliders

# What the first chart does not need is imported where it is used.
if TYPE_CHECKING:
    from reward_lab.tui.app.widgets.editor import Editor

KEEP_INTERVAL, PLAY_INTERVAL, GLIDE_INTERVAL = 0.5, 0.25, 0.06  # seconds
SCROLL_ROWS = 8


class ScenarioScreen(BaseScreen):
    """A subclass provides `contents`, and an `action_help`."""

    BINDINGS: ClassVar[list[BindingType]] = keys.bindings()
    COMMANDS = {keys.KeyPalette}  # noqa: RUF012

    def __init__(self, state: State) -> None:
        super().__init__()
        self.state = replace(state, projector=self.shell.projector)
        self.editor: Editor | None = None  # until it is first opened
        self._frame: Frame | None = None  # until something changes
        self._last_place: DraftPlace | None = None
        self._animation: Timer | None = None
        names = ("top", "tabs", "body", "divider", "detail", "strip", "column", "bottom")
        self._panes = {name: Pane(name) for name in names}
        self._sliders = Sliders("sliders")

    def on_mount(self) -> None:
        self.take(self.state)
        self.set_interval(KEEP_INTERVAL, self._keep_typing)

    # What a subclass provides or extends.

    def contents(self) -> Contents:
        """Return the page, and the lines that go around it."""
        raise NotImplementedError

    def more_keys(self) -> keys.KeyMeanings:
        """Return any groups of keys that the help lists before the screen's usual ones."""
        return {}

    def draft_place(self) -> DraftPlace:
        """Return the place to which equations that are typed now belong."""
        return DraftPlace.of(self.state.scenario)

    def commands(self) -> dict[str, str]:
        """Return the command lines that reproduce the screen, by their purposes."""
        from reward_lab.tui.app.reproduce import app_command, text_command

        commands = {"This screen": app_command(self.state.scenario, self.state.projector)}
        if as_text := text_command(self.state):
            commands["As text"] = as_text
        return commands

    # From one state to the next.

    def attempt(self, act: Act | None) -> None:
        self.collect_typing()
        super().attempt(act)

    def take(self, result: object) -> None:
        """Make a state the current one. Every change of state comes through here."""
        if isinstance(result, Notice):
            result = replace(self.state, notice=result)
        if not isinstance(result, State):
            super().take(result)
            return
        old, self.state = self.state, result
        if not result.has_same_model_and_data(old):
            self.shell.jobs.forget()
        self.shell.set_projector(result.projector)
        self._update_drafts()
        self._update_editor()
        if (result.playing, result.glide is None) != (old.playing, old.glide is None):
            self._update_animation()
        self.redraw()

    def change_unasked(self, action: Callable[[State], State]) -> None:
        """Make a change that no key made, unless a dialog is open: that holds the state it saw."""
        if self.is_active and (state := action(self.state)) is not self.state:
            self.take(state)

    def _update_animation(self) -> None:
        if self._animation:
            self._animation.stop()
        if self.state.glide:
            glide_on = partial(self.change_unasked, adjusting.glide_on)
            self._animation = self.set_interval(GLIDE_INTERVAL, glide_on)
        elif self.state.playing:
            play_on = partial(
                self.change_unasked, partial(episodes.play_on, results=self.shell.jobs)
            )
            self._animation = self.set_interval(PLAY_INTERVAL, play_on)

    # Slow work.

    def work(self) -> list[Work[Any]]:
        state, wanted = self.state, []
        with suppress(InputError):  # drawing the page raises it too, and shows it
            wanted += self.frame.contents.page.work(state, self.shell.jobs, self.frame.body_size)
        if state.editing:
            wanted += tracing.work(state, self.shell.jobs)
        if state.wants_fit and state.person:
            from reward_lab.tui.app.pages.fit import person_fit

            wanted.append(person_fit(state))
        return wanted

    def hear_news(self) -> None:
        state = self.state
        if state.wants_fit and state.person:
            from reward_lab.tui.app.pages.fit import person_fit, slider_values

            if result := self.shell.jobs.of(person_fit(state)).result:
                estimates = slider_values(state, result.fit)
                self.change_unasked(partial(adjusting.glide_to, estimates=estimates))
        super().hear_news()

    # Keys.

    def on_key(self, event: events.Key) -> None:
        """Clear the status line, and act on the keys that come before the bindings."""
        state = self.state
        if state.notice or state.offer or state.glide:
            offer = state.offer if state.notice else None  # if it was covered, it has its turn now
            self.take(adjusting.finish_glide(replace(state, notice=None, offer=offer)))
        if state.typing or self.is_too_small:
            return
        key, page_keys = keys.key_of(event), page_named(state.view.page).keys
        if state.editing and key in keys.BESIDE_EDITOR:
            event.stop()
            self.attempt(lambda: keys.BESIDE_EDITOR[key](self.state))
        elif key in page_keys and self.check_action("act", (key,)):
            event.stop()
            self.attempt(lambda: page_keys[key](self.state, self.shell.jobs))

    def action_act(self, key: str) -> None:
        """Act on a key whose action is a function of the state."""
        action = keys.ACTIONS[key]
        assert not isinstance(action, str)
        self.attempt(lambda: action(self.state))
        self.hear_news()  # a fit that was asked for may be there already

    def action_step(self, by: int) -> None:
        """Move through the trials, or through a page that is too long to show."""
        if overflow := self._overflow():
            self.take(navigating.scroll(self.state, by * SCROLL_ROWS, overflow))
        else:
            self.take(navigating.step(self.state, by))

    def action_episode(self, by: int) -> None:
        self.attempt(lambda: episodes.step(self.state, self.shell.jobs, by))

    def action_play_episodes(self) -> None:
        self.attempt(lambda: episodes.play_or_pause(self.state, self.shell.jobs))

    def action_edit(self) -> None:
        self.attempt(lambda: editing.open_editor(self.state))

    def action_restore(self) -> None:
        drafts, place = self.shell.drafts, self.draft_place()
        self.attempt(lambda: unsaved.restore(self.state, drafts, place, self._try_out))

    def action_discard(self) -> None:
        self.attempt(lambda: unsaved.discard(self.state, self.shell.drafts, self.draft_place()))

    def action_export(self) -> None:
        trials = partial(prompts.export_trials, self.state)
        learner = partial(prompts.export_learner, self.state)
        options = [
            MenuOption("Trials, with every term, as CSV", trials),
            MenuOption("This page as a figure: PNG, SVG or PDF", self.action_picture, "i"),
            MenuOption("The learner, as a file for --learner", learner),
            MenuOption("Command that reproduces this screen", self.action_commands, "k"),
        ]
        if any(model.is_timed for model in self.state.experiment.models()):
            steps = partial(prompts.export_trials, self.state, steps=True)
            options.insert(1, MenuOption("Time steps, with every term, as CSV", steps))
        if table := self.frame.contents.page.table:
            own = partial(
                prompts.export_table, self.state, partial(table, self.state, self.shell.jobs)
            )
            options.insert(0, MenuOption("This page's table, as CSV", own))
        self.open(Menu("Export", options))

    def action_picture(self) -> None:
        state, page = self.state, self.frame.contents.page

        async def write(file: prompts.FigureFile) -> None:
            self.take(await prompts.write_figure(state, page, self.shell.jobs, file))

        def start_writing(file: prompts.FigureFile) -> None:
            self.run_worker(write(file))

        self.attempt(lambda: prompts.export_figure(state, page, self.shell.jobs, start_writing))

    def action_commands(self) -> None:
        self.attempt(lambda: self.show_commands(self.commands()))

    # The mouse. It may do only what the keys for the same thing may do.

    def on_mouse_scroll_down(self) -> None:
        self._wheel(1)

    def on_mouse_scroll_up(self) -> None:
        self._wheel(-1)

    def _wheel(self, by: int) -> None:
        if not self.check_action("step", (by,)):
            return
        if self.state.view.page == "trials" or self._overflow():
            self.action_step(by)

    def on_sliders_moved(self, message: Sliders.Moved) -> None:
        if self.check_action("act", ("right",)):
            self.attempt(lambda: adjusting.drag(self.state, message.name, message.share))

    def on_pane_clicked(self, message: Pane.Clicked) -> None:
        if message.pane.id == "body" and not message.key and self.check_action("step", (0,)):
            size, click = self.frame.body_size, self.frame.contents.page.click
            self.attempt(lambda: click(self.state, self.shell.jobs, size, message.place))

    # The editor.

    def _update_editor(self) -> None:
        """This is done at once and not with the next drawing, as the next key may be for it."""
        state = self.state
        if self.editor:
            self.editor.display = state.editing
            self.editor.hold(state.subject, editing.texts(state), state.typing)
        elif state.editing:
            self.call_later(self._mount_editor)

    async def _mount_editor(self) -> None:
        from reward_lab.tui.app.widgets.editor import Editor

        if self.editor is None:
            editor = Editor()
            await self.query_one("#work").mount(editor, after=self._panes["detail"])
            self.editor = editor
            self._update_editor()
            self.redraw()

    def _try_out(self, state: State) -> None:
        tracing.try_out(state, self.shell.jobs)

    def collect_typing(self) -> None:
        """Bring the state up to date with what has been typed in the editor."""
        if self.editor and self.state.editing and (texts := self.editor.collect()):
            self.take(editing.take_typing(self.state, texts, self._try_out))

    def on_editor_paused(self) -> None:
        self.collect_typing()

    def on_editor_asked(self, message: "Editor.Asked") -> None:
        if message.request == "names":
            self.attempt(lambda: prompts.name_to_type(self.state, message.editor.insert))
        else:
            self.attempt(lambda: keys.EDITOR_REQUESTS[message.request](self.state))

    # Drafts of unsaved edits.

    def _update_drafts(self) -> None:
        """Tell the keeper what has become of the typing, and offer the drafts of a new place."""
        if self.is_replaced:  # the keeper now follows the next screen
            return
        keeper, place = self.shell.drafts, self.draft_place()
        set_aside = unsaved.follow_typing(self.state, keeper, place)
        if set_aside:
            self.state = unsaved.telling_of(self.state, set_aside, place)
        if place != self._last_place or (set_aside and not self.state.notice):
            offer = unsaved.offer(self.state, keeper.offered_at(place))
            self.state, self._last_place = replace(self.state, offer=offer), place

    def _keep_typing(self) -> None:
        self.collect_typing()
        fault = self.shell.drafts.write()
        if fault != self.state.draft_fault:
            self.change_unasked(partial(replace, draft_fault=fault))

    def keep_work(self) -> None:
        state = self.state
        is_typing_here = state.editing and not self.is_replaced
        if self.editor and is_typing_here and self.editor.texts != editing.texts(state):
            # There is no time left to try the last keys out.
            typed = {**state.typed, state.subject: self.editor.texts}
            self.shell.drafts.hold(self.draft_place(), state.scenario, typed)
        self.shell.drafts.write()

    # Drawing.

    def panes(self) -> ComposeResult:
        panes = self._panes
        yield panes["top"]
        with Container(id="middle"):
            with Container(id="work"):
                yield panes["tabs"]
                yield Container(panes["body"], self._sliders, id="main")
                yield panes["divider"]
                yield panes["detail"]
                yield panes["strip"]
            yield panes["column"]
        yield panes["bottom"]

    def redraw(self) -> None:
        self._frame = None
        super().redraw()

    @property
    def frame(self) -> Frame:
        """How the terminal is shared out. It is worked out once after each change."""
        if self._frame is None:
            self._frame = lay_out(self.state, self.shell.jobs, self.contents(), self.app.size)
        return self._frame

    def _overflow(self) -> int:
        """Return by how many rows the page can be scrolled. The Trials page never is."""
        if self.state.view.page == "trials":
            return 0
        _, overflow = body_lines(self.state, self.shell.jobs, self.frame, self.shell.look.pen)
        return overflow

    def draw(self) -> None:
        state, results, look = self.state, self.shell.jobs, self.shell.look
        frame, contents, panes = self.frame, self.frame.contents, self._panes
        self.set_class(frame.is_bordered, "bordered")
        self.set_class(frame.has_slider_below, "slider-below")
        self.set_class(frame.junction is not None, "sliders-beside")
        side_width, _ = frame.side_size
        self._sliders.display = bool(side_width)
        self._sliders.styles.width = frame.width if frame.has_slider_below else side_width + 2
        self._sliders.show(side_lines(state, results, frame, look.pen), look)
        body, _ = body_lines(state, results, frame, look.pen)
        panes["body"].show(body, look)
        panes["column"].display = bool(contents.beside)
        panes["column"].styles.width = contents.beside_width
        panes["column"].show(contents.beside, look)
        panes["top"].fit(contents.top, look)
        panes["tabs"].fit(top_border(frame), look)
        panes["divider"].fit(middle_border(frame), look)
        panes["detail"].fit(frame.detail[1:], look)
        panes["strip"].fit(bottom_border(frame) + contents.below, look)
        panes["bottom"].fit(contents.bottom, look)
        if self.editor and state.editing:
            with_arithmetic = contents.has_editor_arithmetic
            room = EditorRoom(frame.width, frame.editor_height, frame.is_bordered, frame.junction)
            self.editor.show(editor_view.annotations(state, results, look, room, with_arithmetic))
