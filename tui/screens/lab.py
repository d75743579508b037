"""The main screen: a page, the sliders, the arithmetic, and a lesson if one is running."""

from collections.abc import Callable

from textual.app import ComposeResult
from textual.containers import Container

from reward_lab.engine.dataset import Dataset
from reward_lab.engine.errors import InputError
from reward_lab.scenarios import memory
from reward_lab.scenarios.scenario import Scenario
from reward_lab.tui.bench import Bench
from reward_lab.tui.drawing.text import Lines, indented
from reward_lab.tui.guide import Guide
from reward_lab.tui.pages import trials
from reward_lab.tui.screens import adjusting, filing, frame, keys, learning, motion
from reward_lab.tui.screens.stage import Stage
from reward_lab.tui.widgets.pane import Pane
from reward_lab.tui.widgets.sliders import Sliders

TICK = 0.5  # seconds between looks at an open scenario file


class LabScreen(Stage):
    def __init__(
        self,
        scenario: Scenario,
        data: Dataset | None,
        begin: Callable[["LabScreen"], object] | None = None,
    ) -> None:
        super().__init__()
        self.bench = Bench(scenario, data, self.lab_app.background)
        self.opened = scenario  # what reset goes back to
        self.saved = scenario  # what there is no need to keep for the next start
        self.watch_file = filing.Watch(scenario)
        self.guide: Guide | None = None
        self.last_guide: Guide | None = None  # to return to after wandering off
        self.motion: motion.Motion | None = None
        self.wants_fit = False
        self.stages_shown: int | None = None  # None: all of the trial's arithmetic
        self.scrolled = 0
        self.overflows = False
        self.unsaved = None if begin else memory.unsaved()
        self._kept: Scenario | None = None
        self._begin = begin
        self._layout_for = 0, False
        names = ("top", "body", "detail", "lesson", "bottom")
        self._top, self._body, self._detail, self._lesson, self._bottom = map(Pane, names)
        self._sliders = Sliders("sliders")

    @property
    def scenario(self) -> Scenario:
        return self.bench.scenario

    def panes(self) -> ComposeResult:
        yield self._top
        yield Container(self._body, self._sliders, id="main")
        yield from (self._detail, self._lesson, self._bottom)

    def on_mount(self) -> None:
        if self.bench.data:
            read = self.bench.data.notes[0].rpartition(": ")[2]
            self.say(f"{read} {frame.page_key(self.bench, 'check')} says how they were read.")
        try:
            if self._begin:
                self._begin(self)
        except InputError as error:
            self.say(str(error), "bad")
        self.set_interval(TICK, self._tick)
        self.redraw()

    def change(self, scenario: Scenario) -> None:
        if scenario.view.page != self.scenario.view.page:
            self.scrolled, self.wants_fit = 0, False
        self.bench.show(scenario)
        self.redraw()

    def open(self, scenario: Scenario) -> None:
        """Start afresh from a scenario, outside any lesson."""
        self.change(scenario)
        self.opened = self.saved = scenario
        self.guide, self.bench.on_offer, self.stages_shown = None, None, None
        self.watch_file = filing.Watch(scenario)
        motion.stop(self)

    def handle(self, key: str) -> None:
        if not (self.guide and learning.handle(self, self.guide, key)):
            keys.press(self, key)

    def on_sliders_moved(self, message: Sliders.Moved) -> None:
        if not self.dialog and not (self.guide and self.guide.is_asking):
            adjusting.drag(self, message.name, message.share)

    def on_pane_clicked(self, message: Pane.Clicked) -> None:
        if message.pane is self._body and self.scenario.view.page == "trials" and not self.dialog:
            width = trials.chart_width(self.bench, self._body.size.width, frame.is_plain(self))
            if (trial := trials.trial_at(self.bench, message.column, width)) is not None:
                self.change(self.scenario.with_view(trial=trial))

    def _tick(self) -> None:
        filing.reload_if_edited(self)
        self.keep_work()

    def keep_work(self) -> None:
        changed = self.guide is None and self.scenario.experiment != self.saved.experiment
        if changed and self.scenario.experiment != (self._kept and self._kept.experiment):
            self._kept = self.scenario
            memory.keep_unsaved(self.scenario)
        elif self._kept and not changed:
            self._kept = None
            memory.keep_unsaved(None)

    def draw(self) -> None:
        look, (width, height) = self.lab_app.look, self.app.size
        motion.follow_fit(self)
        side = width if look.heavy else min(max(width // 5, 26), 36)
        if self._layout_for != (side, look.heavy):
            self._layout_for = side, look.heavy
            self.set_class(look.heavy, "projector")
            self._sliders.styles.width = side
        parts = {
            self._top: self.banner(*frame.title(self)) + frame.tabs(self, width),
            self._detail: indented(frame.detail(self)),
            self._lesson: self.guide.lines(self.bench, width) if self.guide else [],
            self._bottom: frame.bottom(self, width),
        }
        room = height - sum(map(len, parts.values()))
        for pane, lines in parts.items():
            pane.fit(lines, look)
        size = (width - 1, room - 1) if look.heavy else (width - side, room)
        self._body.show(frame.body(self, (size[0], max(size[1], 4)), look.pen), look)
        self._sliders.show(self._side(side, room, look.heavy), look)

    def _side(self, width: int, height: int, projector: bool) -> Lines:
        if self.guide and self.guide.is_asking:  # a slider's value could be the answer
            return []
        rows = self._sliders.rows(self.bench, width, only_focused=projector)
        if len(rows) > height:  # keep the focused slider in view
            focused = next(y for y, row in enumerate(rows) if row[0].key == self.bench.slider.name)
            return rows[max(focused - height + 1, 0) :]
        side = [] if projector else indented(frame.side(self, width - 3), 2)
        spare = height - len(rows) - len(side)
        return rows + [[]] * min(spare, 1) + side if spare >= 0 else rows
