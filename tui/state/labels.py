"""Naming pinned runs by what differs."""

from collections.abc import Sequence

from reward_lab.engine.dataset import Scale
from reward_lab.engine.experiment import Experiment
from reward_lab.engine.parameters import Parameter
from reward_lab.tui.drawing.text import brief

MOST_NAMED = 2


def differences(pins: Sequence[Experiment], current: Experiment, scale: Scale) -> list[str]:
    """For each pin, its values of the parameters in which it differs from the sliders."""
    return [_label(pin, current, scale) for pin in pins]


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
    return ", ".join(parts[:MOST_NAMED]) + more or "pinned"


def _name(parameter: Parameter, others: Sequence[Parameter]) -> str:
    is_shared = sum(p.symbol == parameter.symbol for p in others) > 1
    return f"{parameter.group} {parameter.symbol}".strip() if is_shared else parameter.symbol
