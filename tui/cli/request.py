"""These functions turn a command's options into a setup, and describe a setup above its result."""

from argparse import Namespace
from collections.abc import Sequence

from reward_lab.api.request import Setup, SetupKeywords, load_scenario, load_setup
from reward_lab.charts.text import Lines, bold, dim, line
from reward_lab.engine.core.parameters import Values
from reward_lab.scenarios.scenario import Scenario
from reward_lab.tui.app.drawing.text import wrapped
from reward_lab.tui.cli.arguments import value_by_name, values_by_name


def keywords_from(options: Namespace) -> SetupKeywords:
    """Return the options as the keywords that a Python caller would give."""
    return SetupKeywords(
        learner=options.learner,
        design=options.design,
        edits=options.edit,
        preset=options.preset,
        parameters=value_by_name("--set", options.set),
        free=options.free,
        trials=options.trials,
        seed=options.seed,
        participant=options.participant,
        columns=value_by_name("--column", options.column),
        missing=values_by_name("--missing", options.missing),
        codes=values_by_name("--code", options.code),
        where=values_by_name("--where", options.where),
        table=options.table,
        ids=options.ids,
        encoding=options.encoding,
    )


def setup_from(options: Namespace) -> Setup:
    """Return the experiment that the options describe, with any data read."""
    return load_setup(
        options.scenario, options.data, keywords_from(options), bool(options.generate)
    )


def scenario_from(options: Namespace) -> tuple[Scenario, Values]:
    """Return the scenario that the options describe, with its data unread, and the values set."""
    return load_scenario(options.scenario, options.data, keywords_from(options))


def heading(setup: Setup, width: int, leave_out: Sequence[str] = ()) -> Lines:
    """Return the lines that a result in text begins with: the title, the seed and the values."""
    title = line(bold(setup.title), dim(f"  seed {setup.experiment.seed}"))
    values = [f"{name}={value:g}" for name, value in setup.values.items() if name not in leave_out]
    return [title, *wrapped(" ".join(values), width, "dim"), []]


def json_head(setup: Setup) -> dict[str, object]:
    """Return the keys that a result in JSON begins with."""
    return {
        "scenario": setup.title,
        "model": setup.experiment.task.name,
        "learners": [learner.name for learner in setup.experiment.learners],
        "seed": setup.experiment.seed,
        "parameters": setup.values,
        "notes": setup.notes,
    }
