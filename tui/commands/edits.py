"""`--edit`: the editor's changes as options, so that a command needs no file."""

from collections.abc import Sequence
from dataclasses import replace

from reward_lab.engine.editing import with_range
from reward_lab.engine.errors import InputError, located, shown, unknown
from reward_lab.engine.experiment import Experiment
from reward_lab.engine.parameters import typed_number
from reward_lab.scenarios.revising import revised, texts_of
from reward_lab.scenarios.scenario import Scenario

FORMS = (
    "trial=LINE, start=LINE (either after LEARNER. where there are several), or range.NAME=LOW:HIGH"
)


def with_edits(scenario: Scenario, edits: Sequence[str]) -> Scenario:
    """The lines given for a section replace all of it."""
    unedited, names = scenario.experiment.learners, [x.name for x in scenario.experiment.learners]
    sections: dict[int, dict[str, str]] = {}
    ranges = {}
    with located("--edit"):
        for edit in edits:
            key, is_pair, text = edit.partition("=")
            owner, _, section = key.rpartition(".")
            if is_pair and key.startswith("range.") and ":" in text:
                low, _, high = text.partition(":")
                ranges[key.removeprefix("range.")] = typed_number(low), typed_number(high)
            elif not is_pair or section not in ("start", "trial") or not (owner or len(names) == 1):
                raise InputError(f"found {shown(edit)}; allowed is {FORMS}.")
            elif owner and owner not in names:
                raise unknown("learner", owner, names)
            else:
                own = sections.setdefault(names.index(owner) if owner else 0, {})
                own[section] = f"{own[section]}\n{text}" if section in own else text
        for index, own in sections.items():
            scenario = revised(scenario, index, texts_of(unedited[index])._replace(**own), unedited)
        for name, ends in ranges.items():
            scenario = replace(scenario, experiment=with_range(scenario.experiment, name, *ends))
    return scenario


def edits_between(base: Experiment, now: Experiment) -> list[str]:
    """What `with_edits` needs to get from one to the other. They have the same learners' names."""
    edits = []
    for old, new in zip(base.learners, now.learners, strict=True):
        owner = f"{new.name}." * bool(now.groups)
        for section, text in texts_of(new)._asdict().items():
            if text != getattr(old, section):
                edits += [f"{owner}{section}={row}" for row in text.rstrip("\n").split("\n")]
    known = {p.name: p.valid for p in base.parameters}
    for p in now.parameters:
        ends, usual = now.bounds.get(p.name, p.valid), base.bounds.get(p.name, known.get(p.name))
        if ends != (usual or (0, 1)):
            edits.append(f"range.{p.name}={ends[0]:.15g}:{ends[1]:.15g}")
    return edits
