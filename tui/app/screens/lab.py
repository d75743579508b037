"""The lab. It holds the state, hands it to actions, and shows the frame that is drawn from it."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

from textual import events
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Container
from textual.timer import Timer

from reward_lab.charts.text import Line, Lines, Span, bold, line
from reward_lab.engine.core.dataset import Dataset
from reward_lab.scenarios.scenario import Scenario
from reward_lab.tui.app import tracing
from reward_lab.tui.app.drawing.text import wrapped
from reward_lab.tui.app.notice import Notice
from reward_lab.tui.app.screens import asking, filing, keys, sheet
from reward_lab.tui.app.screens.base import BaseScreen
from reward_lab.tui.app.screens.frame import Frame, frame, page_of, usual_hints
from reward_lab.tui.app.screens.keeping import Keeper, left_unsaved
from reward_lab.tui.app.screens.opening import Unread
from reward_lab.tui.app.screens.palette import LabCommands
from reward_lab.tui.app.screens.watching import Watch
from reward_lab.tui.app.state import adjusting, animation, editing, navigating
from reward_lab.tui.app.state.state import EditorMistake, State
from reward_lab.tui.app.widgets.dialogs import Act, Menu, MenuOption, TextDialog
from reward_lab.tui.app.widgets.pane import Pane
from reward_lab.tui.app.widgets.sliders import Sliders

# What the first chart does not need is imported where it is used.
if TYPE_CHECKING:
    from reward_lab.tui.app.widgets.editor import Editor

LOOK_AT_FILES, PLAY_INTERVAL, GLIDE_INTERVAL = 0.5, 0.25, 0.06  # seconds
SCROLL_LINES = 8
COLUMN_FROM, COLUMN_WIDTH = 124, 44  # a lesson's text gets a column in a terminal this wide


def arrival(scenario: Scenario, data: Dataset | None) -> State:
    """The state to start in."""
    state = State.of(scenario, data)
    return navigating.arriving(replace(state, offer=left_unsaved(state), offering=True))


class LabScreen(BaseScreen):
    BINDINGS: ClassVar[list[BindingType]] = keys.bindings()
    COMMANDS = {LabCommands}  # noqa: RUF012

    def __init__(self, state: State) -> None:
        super().__init__()
        self.state = replace(state, projector=self.shell.projector)
        self._watch = Watch(state.opened)
        self._keeper, self._quitting = Keeper(), False
        self._beat: Timer | None = None
        names = ("top", "body", "detail", "strip", "column", "bottom")
        self._panes = {name: Pane(name) for name in names}
        self._sliders = Sliders("sliders")
        self.editor: Editor | None = None  # until it is first opened

    # What a lesson overrides.

    def panel(self, width: int) -> Lines:
        """Text that goes below the lab, or beside it in a large terminal."""
        return []

    def hints(self) -> Line:
        return (
            sheet.hints(self.state)
            if self.state.editing
            else usual_hints(self.state, self.app.size.width, self.shell.look)
        )

    def help_text(self) -> tuple[Sequence[str], Iterable[tuple[str, str]]]:
        """Paragraphs, and keys with what they do."""
        paragraphs = [page_of(self.state).help, *self.state.display.about]
        meanings = [(key.shown, key.help) for key in keys.KEYS]
        if self.state.editing:
            return [keys.EDITOR_HELP], [*keys.EDITOR_KEYS, *meanings]
        return paragraphs, meanings

    def commands(self) -> dict[str, str]:
        from reward_lab.tui.app.reproduce import app_command, text_command

        state = self.state
        commands = {"This screen": app_command(state.scenario, state.projector)}
        return commands | ({"As text": text} if (text := text_command(state)) else {})

    # From one state to the next.

    def take(self, result: object) -> None:
        if isinstance(result, Notice):
            result = replace(self.state, notice=result)
        if isinstance(result, Unread):
            from reward_lab.tui.app.screens.importing import ImportScreen

            left = self.state
            result = ImportScreen(
                result.scenario, lambda *read: LabScreen(arrival(*read)), lambda: LabScreen(left)
            )
        if not isinstance(result, State):
            return super().take(result)
        old, self.state = self.state, result
        if result.subject != old.subject:
            self.shell.jobs.forget()
        if result.opened is not old.opened:
            self._watch = Watch(result.opened)
        self.shell.set_projector(result.projector)
        self._attend_to_editor()
        if (result.playing, result.glide is None) != (old.playing, old.glide is None):
            self._keep_time()
        return self.redraw()

    def _keep_time(self) -> None:
        if self._beat:
            self._beat.stop()
        if self.state.glide:
            self._beat = self.set_interval(GLIDE_INTERVAL, partial(self._move, animation.glide_on))
        elif self.state.playing:
            self._beat = self.set_interval(PLAY_INTERVAL, partial(self._move, animation.play_on))

    def _move(self, action: Callable[[State], State]) -> None:
        """A change that no key made. It waits for any dialog, which holds the state that it saw."""
        if self.is_active and (state := action(self.state)) is not self.state:
            self.take(state)

    def hear_news(self) -> None:
        state = self.state
        if state.wants_fit and state.person:
            from reward_lab.tui.app.pages import fit

            portrait = fit.portrait(state, self.shell.jobs).result
            if portrait:
                self._move(
                    partial(animation.glide_to, estimates=fit.slider_values(state, portrait.fit))
                )
        super().hear_news()

    def on_key(self, event: events.Key) -> None:
        if self.state.notice or self.state.glide or self.state.offering:
            # An offer that a notice has covered has its turn first.
            offering = self.state.offering and self.state.notice is not None
            self.take(animation.finish_glide(replace(self.state, notice=None, offering=offering)))
        key = event.character if event.is_printable and event.key != "space" else event.key
        if self.state.typing or self.is_too_small:
            return
        if self.state.editing and (own := keys.BESIDE_EDITOR.get(key or "")):
            event.stop()
            self.attempt(lambda: own(self.state))
        elif (action := page_of(self.state).keys.get(key or "")) and self.check_action(
            "act", (key,)
        ):
            event.stop()
            self.attempt(lambda: action(self.state, self.shell.jobs))

    def action_act(self, key: str) -> None:
        action = keys.ACTIONS[key]
        assert not isinstance(action, str)
        self.attempt(lambda: action(self.state))
        self.hear_news()  # a fit that was asked for may be there already

    def action_step(self, by: int) -> None:
        """Through the trials, or through a page too long to show."""
        if self.state.view.page != "trials" and (most := self._frame()[0].overflow):
            self.take(navigating.scroll(self.state, by * SCROLL_LINES, most))
        else:
            self.take(navigating.step(self.state, by))

    def on_mouse_scroll_down(self) -> None:
        self._wheel(1)

    def on_mouse_scroll_up(self) -> None:
        self._wheel(-1)

    def _wheel(self, by: int) -> None:
        is_allowed = self.check_action("step", (by,))
        if is_allowed and (self.state.view.page == "trials" or self._frame()[0].overflow):
            self.action_step(by)

    def on_sliders_moved(self, message: Sliders.Moved) -> None:
        if self.check_action("act", ("right",)):
            self.attempt(lambda: adjusting.drag(self.state, message.name, message.share))

    def on_pane_clicked(self, message: Pane.Clicked) -> None:
        if message.pane.id == "body" and not message.key and self.check_action("step", (0,)):
            size, click = self._frame()[0].body_size, page_of(self.state).click
            self.attempt(lambda: click(self.state, self.shell.jobs, size, message.place))

    def action_restore(self) -> None:
        self.attempt(lambda: editing.restore(self.state, self._try_out))

    def action_export(self) -> None:
        options = [
            MenuOption("Trials, with every term, as CSV", lambda: filing.export_trials(self.state)),
            MenuOption("This page as a figure: PNG, SVG or PDF", self.action_picture, "i"),
            MenuOption(
                "The learner, as a file for --learner", lambda: filing.export_learner(self.state)
            ),
            MenuOption("Command that reproduces this screen", self.action_commands, "k"),
        ]
        self.open(Menu("Export", options))

    def action_picture(self) -> None:
        async def write(path: Path, overwrite: bool) -> None:
            self.take(await filing.write_figure(state, self.shell.jobs, path, overwrite))

        state = self.state
        self.attempt(lambda: filing.export_figure(state, lambda *to: self.run_worker(write(*to))))

    def action_commands(self) -> None:
        self.attempt(lambda: self.show_commands(self.commands()))

    def action_help(self) -> None:
        paragraphs, meanings = self.help_text()

        def text(width: int) -> Lines:
            lines = [row for words in paragraphs if words for row in (*wrapped(words, width), [])]
            lines.append(line(bold("Keys")))
            for shown, meaning in meanings:
                lines += wrapped(
                    meaning, width, lead=Span(f"{self.shell.look.spelled(shown):<9}", "accent bold")
                )
            return lines

        self.open(TextDialog(self.state.scenario.title, text))

    def action_quit(self) -> None:
        self._quitting = True
        self.app.exit()

    # The editor.

    def _attend_to_editor(self) -> None:
        """At once and not with the next drawing, as the next key may be for the editor."""
        state = self.state
        if self.editor:
            self.editor.display = state.editing
            self.editor.hold(state.edited, editing.texts(state), state.typing)
        elif state.editing:
            self.call_later(self._mount_editor)

    async def _mount_editor(self) -> None:
        from reward_lab.tui.app.widgets.editor import Editor

        if self.editor is None:
            editor = Editor()
            await self.query_one("#work").mount(editor, after=self._panes["detail"])
            self.editor = editor
            self._attend_to_editor()
            self.redraw()

    def _try_out(self, state: State) -> None:
        tracing.try_out(state, self.shell.jobs)

    def _collect_typing(self) -> None:
        if self.editor and self.state.editing and (texts := self.editor.collect()):
            self.take(editing.typed(self.state, texts, self._try_out))

    def attempt(self, act: Act | None) -> None:
        self._collect_typing()
        super().attempt(act)

    def on_editor_paused(self) -> None:
        self._collect_typing()

    def on_editor_asked(self, message: "Editor.Asked") -> None:
        if message.request == "names":
            self.attempt(lambda: asking.name(self.state, message.editor.insert))
        else:
            self.attempt(lambda: keys.REQUESTS[message.request](self.state))

    # Files.

    def on_mount(self) -> None:
        self._attend_to_editor()
        self.set_interval(LOOK_AT_FILES, self._look_at_files)

    def _look_at_files(self) -> None:
        if not self.state.framing:
            self._move(self._watch.reloaded)
        self.keep_work()

    def keep_work(self) -> None:
        state = self.state
        if self.editor and state.editing and self.editor.texts != editing.texts(state):  # untried
            drafts = {**state.drafts, state.edited: self.editor.texts}
            state = replace(state, drafts=drafts, mistakes={state.edited: EditorMistake("")})
        self._keeper.keep(state, self._quitting)

    # Drawing.

    def panes(self) -> ComposeResult:
        panes = self._panes
        yield panes["top"]
        with Container(id="middle"):
            with Container(id="work"):
                yield Container(panes["body"], self._sliders, id="main")
                yield from (panes["detail"], panes["strip"])
            yield panes["column"]
        yield panes["bottom"]

    def _frame(self) -> tuple[Frame, Lines, Lines]:
        """With the panel as a strip and as a column, of which one is empty."""
        width, height = self.app.size
        is_wide = width >= COLUMN_FROM
        panel = self.panel(COLUMN_WIDTH if is_wide else width)
        strip, column = ([], panel) if is_wide else (panel, [])
        taken = COLUMN_WIDTH * bool(column), len(strip)
        hints = sheet.hints(self.state) if self.state.typing else self.hints()
        pen, jobs = self.shell.look.pen, self.shell.jobs
        return frame(self.state, jobs, (width, height), pen, hints, taken), strip, column

    def draw(self) -> None:
        (drawn, strip, column), look, panes = self._frame(), self.shell.look, self._panes
        self.set_class(self.state.projector, "projector")
        self._sliders.styles.width = drawn.side_width
        self._sliders.show(drawn.side, look)
        panes["body"].show(drawn.body, look)
        panes["column"].display, panes["column"].styles.width = bool(column), COLUMN_WIDTH
        panes["column"].show(column, look)
        rows = {"top": drawn.top, "detail": drawn.detail, "strip": strip, "bottom": drawn.bottom}
        for name, lines in rows.items():
            panes[name].fit(lines, look)
        if self.editor and self.state.editing:
            self.editor.show(sheet.sheet(self.state, self.shell.jobs, look, drawn.editor_height))
