"""Plain-language findings about settings and data."""

import numpy as np

from reward_lab.engine.behaviour import Summary, like_data, of_live_group
from reward_lab.engine.dataset import Dataset
from reward_lab.engine.errors import counted, listed
from reward_lab.engine.experiment import Experiment
from reward_lab.engine.export import harmless
from reward_lab.engine.findings import Finding

MANY_MISSES = 0.2
FEW_TRIALS = 30
_SEVERITY = ("problem", "caution", "note")


def check(experiment: Experiment, data: Dataset | None = None) -> list[Finding]:
    """Every finding, the most serious first."""
    found = of_settings(experiment, data)
    if experiment.task.moves:
        found += of_group(of_live_group(like_data(experiment, data)), experiment.scale(data).span)
    if data:
        found += of_data(experiment, data)
    return ranked(found)


def notices(experiment: Experiment, data: Dataset | None) -> list[str]:
    """What goes with every result: how the data were read, and any problem in them."""
    problems = [f for f in of_data(experiment, data) if f.level == "problem"] if data else []
    warnings = [f"Problem: {f.title}. {f.reason} {f.remedy}" for f in problems]
    return [*(data.notes if data else ()), *experiment.notes(data), *warnings]


def ranked(findings: list[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda finding: _SEVERITY.index(finding.level))


def of_settings(experiment: Experiment, data: Dataset | None = None) -> list[Finding]:
    """The findings that need no simulation."""
    scale, task = experiment.scale(data), experiment.task
    values = experiment.resolved(scale)
    found = task.findings(values, experiment.settings, scale)
    inert: dict[str, list[str]] = {}
    for name, reason in task.inert(values).items():
        if name in values:
            inert.setdefault(reason, []).append(name)
    for reason, names in inert.items():
        title = f"{listed(names)} {'has' if len(names) == 1 else 'have'} no effect"
        remedy = "Leave it out of a fit, and read nothing into its value."
        found.append(Finding("caution", title, f"{reason}.", remedy))
    return ranked(found)


def of_group(group: Summary, span: float) -> list[Finding]:
    mean, error = group.outcome("reward_above_chance")
    figure = (
        f"{group.size:,} simulated agents earn {mean:+.3f} ± {error:.3f} a trial against chance."
    )
    if mean > max(2 * error, 0.005 * span):
        return [Finding("note", "Agents earn more than chance", figure)]
    remedy = "Raise the learning rate, or make choices follow the values more closely."
    return [Finding("caution", "Agents earn no more than chance", figure, remedy)]


def account_note(data: Dataset) -> Finding:
    return Finding("note", "How the data were read", "\n".join(map(harmless, data.notes)))


def of_data(experiment: Experiment, data: Dataset) -> list[Finding]:
    task = experiment.task
    found = [account_note(data)]
    answered = ~data.rows["missed"]
    found += data.findings
    if answered.any():
        found += task.data_findings(experiment.resolved(data.scale), data.rows[answered])
    answers = data.per_person(answered)
    misses = 1 - answers / np.diff(data.starts)

    def whom(people: list[int]) -> str:
        return counted(len(people), "person", "people")

    if absent := np.flatnonzero(misses > MANY_MISSES).tolist():
        found.append(
            Finding(
                "problem",
                f"{whom(absent)} missed more than {MANY_MISSES:.0%} of trials",
                f"{listed(f'{data.people[i]} ({misses[i]:.0%})' for i in absent)}. "
                "The trials that remain may not be typical of them.",
                "Decide on an exclusion rule before fitting.",
            )
        )
    for name in task.choices.responses if task.choices else ():
        codes, firsts = data.rows[name], data.starts[:-1]
        highest = np.maximum.reduceat(np.where(answered, codes, -1), firsts)
        lowest = np.minimum.reduceat(np.where(answered, codes, 127), firsts)
        if fixed := np.flatnonzero((highest == lowest) & (answers > 5)).tolist():
            found.append(
                Finding(
                    "problem",
                    f"{whom(fixed)} gave only one response ({name})",
                    f"{listed(data.people[i] for i in fixed)}. Choices that never vary say nothing "
                    "about learning.",
                    "Exclude them, or check that the column holds what it should.",
                )
            )
    if task.moves and (brief := np.flatnonzero(answers < FEW_TRIALS).tolist()):
        found.append(
            Finding(
                "caution",
                f"{whom(brief)} answered fewer than {FEW_TRIALS} trials",
                f"{listed(data.people[i] for i in brief)}. Their estimates will be mostly noise.",
                "Fit with --prior, and look at --intervals.",
            )
        )
    return found
