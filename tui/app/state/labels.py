"""Naming pinned runs by what differs."""

from collections.abc import Sequence

from reward_lab.charts.text import brief
from reward_lab.engine.core.dataset import Scale
from reward_lab.engine.core.parameters import Parameter
from reward_lab.engine.simulation.experiment import Experiment

MOST_NAMED = 2


def differences(pins: Sequence[Experiment], current: Experiment, scale: Scale) -> list[str]:
    """For each pin, its values of the parameters in which it differs from the sliders."""
    labels = [_label(pin, current, scale) for pin in pins]
    # One that is the same as the sliders is named by what sets it apart from the other pins.
    other = next((pin for pin, label in zip(pins[::-1], labels[::-1], strict=True) if label), None)
    same = _label(current, other, scale) if other and other.learners == current.learners else ""
    return [label or same or "as now" for label in labels]


def _label(pin: Experiment, current: Experiment, scale: Scale) -> str:
    own, now = pin.resolved(scale), current.resolved(scale)
    parts = [
        f"{_name(p, pin.parameters)} = {brief(own[p.name])}"
        for p in pin.parameters
        if own[p.name] != now.get(p.name, own[p.name])
    ]
    if pin.learners != current.learners:
        is_edit = [x.name for x in pin.learners] == [x.name for x in current.learners]
        parts.insert(0, "as it was" if is_edit else ", ".join(x.title for x in pin.learners))
    more = f" +{len(parts) - MOST_NAMED} more" if len(parts) > MOST_NAMED else ""
    return ", ".join(parts[:MOST_NAMED]) + more


def _name(parameter: Parameter, others: Sequence[Parameter]) -> str:
    is_shared = sum(p.symbol == parameter.symbol for p in others) > 1
    return f"{parameter.prefix} {parameter.symbol}".strip() if is_shared else parameter.symbol
