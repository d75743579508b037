"""Learners and pins are compared here, so that colour stands for one thing in a chart.

While several runs are compared, colour says whose a curve is. So if each run has several curves,
such as one for each cue, the chart must be split into panels: see `splits_of`.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from reward_lab.charts.chart import Chart, Curve
from reward_lab.charts.names import Label, pin_style
from reward_lab.charts.text import brief
from reward_lab.charts.views.scene import ChartMaker, PinnedRun, Scene
from reward_lab.engine.core.dataset import Scale
from reward_lab.engine.core.parameters import Parameter, Values
from reward_lab.engine.simulation.experiment import Experiment
from reward_lab.engine.simulation.runs import Run
from reward_lab.engine.simulation.trace import Trace

MOST_ITEM_PANELS = 6  # with more cues or arms, each pin gets a panel instead
MOST_VALUES_IN_LABEL = 2
NO_POINTS = np.zeros(0)


class Contender(NamedTuple):
    """One learner at the sliders' values, or at a pin's."""

    label: Label  # it says what sets this one apart
    trace: Trace
    run: Run
    pin: int = 0


def contenders(scene: Scene, trace: Trace) -> list[Contender]:
    """Return a learner as it is now, and then as each pin has it.

    Among several pins, one that has the sliders' values is left out: the live one has its name.
    """
    own, run = scene.label_of(trace), scene.run
    whose = own.name if len(scene.visible) > 1 else ""
    parameters = [p for p in run.experiment.parameters if p.prefix in ("", trace.learner.name)]
    pinned = []
    for number, pin in enumerate(scene.pins, start=1):
        if len(scene.pins) > 1 and is_as_now(pin.run.experiment, run.experiment, run.data.scale):
            continue
        if copy := scene.copy_in(pin, trace):
            changed = changed_parameters(parameters, run.values, [pin.run.values])
            label = Label(_pin_name(scene, pin, changed, whose), pin_style(run.experiment, number))
            pinned.append(Contender(label, copy, pin.run, number))
    changed = changed_parameters(parameters, run.values, [pin.run.values for pin in pinned])
    values = values_text(changed, run.values) or "now"
    name = f"{whose} {values}".strip() if pinned else own.name
    return [Contender(Label(name, own.style), trace, run), *pinned]


def is_as_now(pinned: Experiment, current: Experiment, scale: Scale) -> bool:
    """Tell whether a pin has the task, the learners and the values that are on screen."""
    is_alike = replace(pinned, values=current.values) == current
    return is_alike and pinned.all_values(scale) == current.all_values(scale)


def changed_parameters(
    parameters: Sequence[Parameter], values: Values, others: Sequence[Values]
) -> list[Parameter]:
    """Return the parameters to which any of the others give another value."""
    return [
        parameter
        for parameter in parameters
        if any(
            other[parameter.name] != values[parameter.name]
            for other in others
            if parameter.name in other
        )
    ]


def values_text(parameters: Sequence[Parameter], values: Values) -> str:
    """Write the first few values, such as "α = 0.1, β = 5 +1 more"."""
    named, more = parameters[:MOST_VALUES_IN_LABEL], len(parameters) - MOST_VALUES_IN_LABEL
    text = ", ".join(f"{one.symbol} = {brief(values[one.name])}" for one in named)
    return f"{text} +{more} more" if more > 0 else text


def _pin_name(scene: Scene, pin: PinnedRun, changed: Sequence[Parameter], whose: str) -> str:
    """Among several learners, a pin's curve is named by its learner and that one's values."""
    if len(scene.run.traces) == 1:
        return pin.label
    is_edit = pin.run.experiment.learners != scene.run.experiment.learners
    what = pin.label if is_edit or not changed else values_text(changed, pin.run.values)
    return f"{whose} {what}".strip()


def with_pins(scene: Scene, curves_of: Callable[[Trace], list[Curve]]) -> list[Curve]:
    """Return the curves of every visible learner, over those of the pins.

    A pin whose curves all lie under its learner's is only noted in the legend.
    """
    own = curves_of(scene.trace)
    if not scene.visible:
        return []
    if len(scene.visible) == 1 and not (own and scene.pins):
        return own
    live, pinned, own_keys = list[Curve](), list[Curve](), {curve.key for curve in own}
    same = set[int]()  # the pins whose curves lie under some learner's
    for trace in scene.visible:
        now, *pins = contenders(scene, trace)
        curves = own if trace is scene.trace else curves_of(trace)
        copies = []
        for pin in pins:
            if (copy := curves_of(pin.trace)) and _are_same(copy, curves):
                same.add(pin.pin)
            elif copy:
                copies.append((pin, copy))
        if not copies:
            now = now._replace(label=scene.label_of(trace))
        # A lesson's name for a key means the learner that is followed.
        is_twin = trace is not scene.trace and bool(own_keys & {one.key for one in curves})
        live += _as_of(now, curves, scene, f"@{trace.learner.name}" if is_twin else "")
        for pin, copy in copies:
            pinned += _as_of(pin, copy, scene, f"@{pin.pin}")
    if not live:
        return []
    drawn = {curve.pin for curve in pinned}
    hidden = [scene.pins[number - 1].label for number in sorted(same - drawn)]
    curves = pinned + live if pinned or len(scene.visible) > 1 else own
    if not hidden:
        return curves
    who = f"pin {hidden[0]}" if len(hidden) == 1 else f"{len(hidden)} pins"
    return [Curve(NO_POINTS, NO_POINTS, "dim", f"{who}: same curve", pin=1), *curves]


def _are_same(first: Sequence[Curve], second: Sequence[Curve]) -> bool:
    return len(first) == len(second) and all(
        one.y.shape == other.y.shape and np.allclose(one.y, other.y, atol=1e-9, equal_nan=True)
        for one, other in zip(first, second, strict=True)
    )


def _as_of(who: Contender, curves: Sequence[Curve], scene: Scene, key_ending: str) -> list[Curve]:
    """Give curves a contender's name and colour. What each is of stays in its `item`."""
    learner = scene.label_of(who.trace).name
    return [
        replace(
            curve,
            label=who.label.name,
            style=who.label.style,
            key=curve.key + key_ending,
            pin=who.pin,
            item="" if curve.label == learner and len(curves) == 1 else curve.label,
        )
        for curve in curves
    ]


def items_of(curves: Sequence[Curve]) -> list[str]:
    """Return the cues or arms that compared curves are of."""
    return list(dict.fromkeys(curve.item for curve in curves if curve.item))


class Split(NamedTuple):
    """One of the panels that a comparison is split into: that of a run, or else of one item."""

    title: str
    who: Contender | None = None

    def chart(self, make: ChartMaker, scene: Scene, rows: int) -> Chart | None:
        if self.who:
            name = self.who.trace.learner.name
            others = [one.learner.name for one in self.who.run.traces if one is not self.who.trace]
            return make(
                replace(scene, run=self.who.run, pins=(), learner=name, hidden=others), rows
            )
        chart = make(scene, rows)
        if chart is None or not self.title:
            return chart
        # Strips in the colours of the cues or arms would give a colour two meanings.
        return replace(
            chart,
            curves=[curve for curve in chart.curves if curve.item in ("", self.title)],
            strips=[strip for strip in chart.strips if strip.style == "dim"],
        )

    def holds(self, scene: Scene, item: str) -> bool:
        """Tell whether this panel has the followed learner's curve of an item."""
        return self.who.trace is scene.trace if self.who else self.title in ("", item)


def splits_of(chart: Chart, scene: Scene) -> list[Split]:
    """Return the panels that a chart needs. One that can stand as it is has one, with no title.

    Pins of one learner are best told apart on the same axes, so each cue or arm gets a panel.
    Several learners get a panel each.
    """
    items = items_of(chart.curves)
    if len(items) < 2:
        return [Split("")]
    if len(scene.visible) == 1 and len(items) <= MOST_ITEM_PANELS:
        return [Split(item) for item in items]
    labels = {(curve.pin, curve.label) for curve in chart.curves}
    splits = []
    for trace in scene.visible:
        now, *pins = contenders(scene, trace)
        pins = [pin for pin in pins if (pin.pin, pin.label.name) in labels]
        name = now.label.name if pins else scene.label_of(trace).name
        if (0, name) in labels:
            splits.append(Split(name if pins else _title(trace, scene), now))
        splits += [Split(pin.label.name, pin) for pin in pins]
    return splits


def _title(trace: Trace, scene: Scene) -> str:
    """Return a learner's title or, if another has the same, its name."""
    titles = [one.learner.title for one in scene.visible]
    is_own = trace.learner.title and titles.count(trace.learner.title) == 1
    return trace.learner.title if is_own else scene.label_of(trace).name
