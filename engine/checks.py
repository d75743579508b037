"""Plain-language findings about settings and data."""

import numpy as np

from reward_lab.engine.behaviour import Summary, like_data, of_live_group
from reward_lab.engine.dataset import Dataset
from reward_lab.engine.errors import counted, listed
from reward_lab.engine.export import harmless
from reward_lab.engine.model import Finding
from reward_lab.engine.settings import Setup

MANY_MISSES = 0.2
FEW_TRIALS = 30
_SEVERITY = ("problem", "caution", "note")


def check(setup: Setup, data: Dataset | None = None) -> list[Finding]:
    """Every finding, the most serious first."""
    found = of_settings(setup, data)
    if setup.model.choices:
        found += of_group(of_live_group(like_data(setup, data)), setup.scale(data).span)
    if data:
        found += of_data(setup, data)
    return ranked(found)


def notices(setup: Setup, data: Dataset | None) -> list[str]:
    """What goes with every result: how the data were read, and any problem in them."""
    problems = [f for f in of_data(setup, data) if f.level == "problem"] if data else []
    warnings = [f"Problem: {f.title}. {f.reason} {f.remedy}" for f in problems]
    return [*(data.notes if data else ()), *setup.notes(data), *warnings]


def ranked(findings: list[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda finding: _SEVERITY.index(finding.level))


def of_settings(setup: Setup, data: Dataset | None = None) -> list[Finding]:
    """The findings that need no simulation."""
    scale, model = setup.scale(data), setup.model
    values = setup.resolved(scale)
    found = model.findings(values, setup.task, scale)
    inert: dict[str, list[str]] = {}
    for name, reason in model.inert(values).items():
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


def of_data(setup: Setup, data: Dataset) -> list[Finding]:
    model = setup.model
    found = [Finding("note", "How the data were read", "\n".join(map(harmless, data.notes)))]
    answered = ~data.rows["missed"]
    if answered.any():
        found += model.data_findings(setup.resolved(data.scale), data.rows[answered])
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
    for name in model.choices.responses if model.choices else ():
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
    if model.choices and (brief := np.flatnonzero(answers < FEW_TRIALS).tolist()):
        found.append(
            Finding(
                "caution",
                f"{whom(brief)} answered fewer than {FEW_TRIALS} trials",
                f"{listed(data.people[i] for i in brief)}. Their estimates will be mostly noise.",
                "Fit with --prior, and look at --intervals.",
            )
        )
    return found
