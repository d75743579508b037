"""These helpers run a learner through the back ends that no option of the product selects."""

import csv
import io
from contextlib import contextmanager
from unittest import mock

from reward_lab.engine.core.export import as_csv
from reward_lab.engine.equations import interpreter, native
from reward_lab.engine.equations.numpy_export import as_numpy


def exported_nll(experiment, run):
    """Return what the script of `show --python` gives on the trials that the run exports."""
    model, script = experiment.model(), {}
    values = model.given(experiment.all_values(model.scale))
    exec(as_numpy(model.task, model.equations, model.options, "", values), script)
    return script["nll"](list(csv.DictReader(io.StringIO("".join(as_csv(run.exported()))))))


@contextmanager
def interpreting():
    """Treat every program as too large to compile."""
    native._compile.cache_clear()
    try:
        with mock.patch.object(interpreter, "MAX_COMPILED_STEPS", 0):
            yield
    finally:
        native._compile.cache_clear()
