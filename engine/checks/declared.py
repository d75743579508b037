"""The [[checks]] that a learner's file states about its parameters."""

import re
from dataclasses import replace

from reward_lab.engine.core.dataset import blank_rows
from reward_lab.engine.core.errors import shown
from reward_lab.engine.core.findings import Finding
from reward_lab.engine.core.parameters import Values
from reward_lab.engine.equations.expressions import Expressions
from reward_lab.engine.equations.once import numbers
from reward_lab.engine.equations.parse import EquationError, parse_expression
from reward_lab.engine.equations.scope import Scope
from reward_lab.engine.simulation.experiment import Experiment
from reward_lab.engine.simulation.model import Model

_NUMBER = re.compile(r"\{([^{}:]+)(?::(\.\d[fg%]))?\}")


def declared_findings(
    experiment: Experiment, model: Model, values: Values, every: bool = False
) -> list[Finding]:
    """Those whose condition holds, or `every` one, to see that they can be worked out."""
    row = blank_rows(1, model.task.row)[0]
    for name, known in model.task.names.items():
        if known.largest:  # it stands for the largest in the design
            row[name] = max(experiment.settings[f"{name}s"])
    given = model.given(values)
    scope = Scope(model.task, model.equations, model.options, given, lambda n: row[n].tolist())

    def value(text: str) -> float:
        block, expression = parse_expression("checks", text.strip())
        lines = Expressions(scope, replace(block, section="start"))
        try:
            return float(numbers(lines.value(expression)).flat[0])
        except EquationError as error:
            raise EquationError(
                "checks", 1, error.column, f"in {shown(text)}, {error.problem}"
            ) from None

    def filled(text: str) -> str:
        return _NUMBER.sub(lambda found: format(value(found[1]), found[2] or "g"), text)

    return [
        Finding(check.level, *map(filled, (check.title, check.reason, check.remedy)))
        for check in model.learner.checks
        if value(check.when) or every
    ]
