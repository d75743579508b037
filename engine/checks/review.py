"""Plain-language findings about settings and data."""

from dataclasses import replace

import numpy as np

from reward_lab.engine.checks import long_run, simulated
from reward_lab.engine.checks.declared import declared_findings
from reward_lab.engine.checks.probing import idle, unused
from reward_lab.engine.core.dataset import Dataset, Scale
from reward_lab.engine.core.errors import counted, listed
from reward_lab.engine.core.export import harmless
from reward_lab.engine.core.findings import Finding
from reward_lab.engine.core.parameters import Values
from reward_lab.engine.simulation.behaviour import Summary, like_data, of_live_group
from reward_lab.engine.simulation.experiment import Experiment
from reward_lab.engine.simulation.model import Model

MANY_MISSES = 0.2
FEW_TRIALS = 30
_SEVERITY = ("problem", "caution", "note")


def check(experiment: Experiment, data: Dataset | None = None) -> list[Finding]:
    """Every finding, the most serious first."""
    found = of_settings(experiment, data) + of_agents(experiment, data)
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
    """The findings that are quick enough to follow a slider."""
    scale, (judged, found) = experiment.scale(data), _in_the_datas_unit(experiment, data)
    values = judged.resolved(scale)
    for model in judged.models(data):
        own = declared_findings(judged, model, values)
        worked_out = long_run.findings(judged, model, values) if long_run.applies(judged) else []
        found += _whose(judged, model, own) + _unless_stated(own, worked_out)
    return ranked(found + _off_scale(judged, values, scale) + _without_effect(judged, values))


def of_agents(experiment: Experiment, data: Dataset | None = None) -> list[Finding]:
    """The findings that need a simulation."""
    judged = like_data(_in_the_datas_unit(experiment, data)[0], data)
    found, scale = [], experiment.scale(data)
    for one, model in zip(judged.apart(), judged.models(), strict=True):
        shown = simulated.findings(judged, model, data)
        if judged.task.moves and not any(finding.title == simulated.FAILS for finding in shown):
            shown += of_group(of_live_group(one), scale.span)
        own = declared_findings(judged, model, judged.resolved(scale))
        found += _whose(judged, model, _unless_stated(own, shown))
    return found


def _unless_stated(own: list[Finding], general: list[Finding]) -> list[Finding]:
    """A learner's own account of a problem is the more exact."""
    has_problem = any(finding.level == "problem" for finding in own)
    return [
        f for f in general if not has_problem or f.level != "problem" or f.title == simulated.FAILS
    ]


def _whose(experiment: Experiment, model: Model, found: list[Finding]) -> list[Finding]:
    title, is_alone = model.learner.title, len(experiment.learners) == 1
    return [
        f if is_alone or f.title.startswith(title) else f._replace(title=f"{title}: {f.title}")
        for f in found
    ]


def _in_the_datas_unit(
    experiment: Experiment, data: Dataset | None
) -> tuple[Experiment, list[Finding]]:
    """A default suits rewards of 0 to 1. Nobody chose it, so data are not failed for it."""
    span = experiment.scale(data).span
    # A typed learner whose β suits these rewards as it stands was written for them.
    suited = {
        p.owner
        for p in experiment.parameters
        if p.has_implied_unit and p.reward_power < 0 and 1 <= (p.default or 0) * span <= 50
    }
    moved = {
        p.name: p.default * span**p.reward_power
        for p in experiment.parameters
        if data and p.default and p.reward_power and p.name not in experiment.chosen
        if experiment.values.get(p.name) == p.default and span != 1 and p.owner not in suited
    }
    notes = [
        Finding(
            "note",
            f"{name} is at its default, which suits rewards of 0 to 1",
            f"These rewards run from {experiment.scale(data)}, so it was checked as {value:.3g}.",
            f"A fit finds its own value. To replay the data, use --set {name}={value:.3g}.",
        )
        for name, value in moved.items()
    ]
    return replace(
        experiment, values={**experiment.values, **moved}
    ) if moved else experiment, notes


def _off_scale(experiment: Experiment, values: Values, scale: Scale) -> list[Finding]:
    found = []
    for name in (
        parameter.name for parameter in experiment.parameters if parameter.default is None
    ):
        said, remedy = (
            f"{name} = {values[name]:g} is",
            f"{name} unset, or set it near {scale.midpoint:g}.",
        )
        if not scale.low <= values[name] <= scale.high:
            title = f"{said} off the reward scale of {scale}"
            reason = "Early choices will reflect the starting value and not the rewards."
            found.append(Finding("problem", title, reason, f"Leave {remedy}"))
        elif scale.span > 1 and abs(values[name] - scale.midpoint) > 0.4 * scale.span:
            title = f"{said} at the edge of the reward scale of {scale}"
            reason = "Almost every early reward falls on one side of it, which biases exploration."
            found.append(Finding("caution", title, reason, f"Unless you mean that, leave {remedy}"))
    return found


def _without_effect(experiment: Experiment, values: Values) -> list[Finding]:
    """Only a value of 0 or 1 can switch another parameter off, as a rule."""
    seen, outcome = unused(experiment), "choice" if experiment.task.moves else "value"
    reasons = {f"No {outcome} depends on it": set(seen)}
    for parameter in (p for p in experiment.parameters if values[p.name] in (0, 1)):
        name = parameter.name
        quiet = idle(experiment, {name: values[name]}) - seen
        reasons[f"While {parameter.long} is {values[name]:g}, no {outcome} depends on it"] = quiet
        seen |= quiet
    remedy = "Leave it out of a fit, and read nothing into its value."
    order = [p.name for p in experiment.parameters if p.fitted]
    groups = {reason: [n for n in order if n in names] for reason, names in reasons.items()}
    return [
        Finding(
            "caution",
            f"{listed(names)} {'has' if len(names) == 1 else 'have'} no effect",
            f"{reason}.",
            remedy,
        )
        for reason, names in groups.items()
        if names
    ]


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
    found = [account_note(data), *data.findings]
    answered = ~data.rows["missed"]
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
    for name in task.responses:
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
