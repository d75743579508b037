"""A fit's record holds all that is needed to run it again, and to tell whether anything changed."""

import dataclasses
import hashlib
import json
import platform
from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from reward_lab.api.fitting import FitRequest, FitResult
from reward_lab.engine.core.dataset import Dataset
from reward_lab.engine.data.opening import data_files
from reward_lab.engine.inference.group.hierarchy import EXP, PLAIN, PROBIT, WHOLE, Link, links
from reward_lab.engine.inference.group.layout import CHAINS
from reward_lab.engine.inference.study import StudyFit, VariantFit
from reward_lab.engine.simulation.experiment import Experiment

LINK_NAMES = {PROBIT: "probit", EXP: "log", PLAIN: "identity", WHOLE: "whole number"}
_LIBRARIES = ("numpy", "scipy", "numba")


def fit_record(request: FitRequest, result: FitResult, command: str | None) -> dict[str, Any]:
    """Return the facts of a fit, as plain values. `command` is its command line, if it had one."""
    setup, study = request.setup, result.study
    files = data_files(setup.source.files)
    if isinstance(request.people, str | Path):
        files.append(Path(request.people))
    return {
        "version": version("reward-lab"),
        "environment": {"python": platform.python_version()}
        | {name: version(name) for name in _LIBRARIES},
        "command": command,
        "seed": setup.experiment.seed,
        "data": {
            "sha256": data_digest(study),
            "files": [{"name": str(path), "sha256": _file_digest(path)} for path in files],
            "counts": study.data.counts,
            "reward_scale": list(study.data.scale),
        },
        "reading": {
            "options": [word for option in setup.source.recipe.options for word in option.words],
            "notes": list(study.data.notes),
        },
        "task": _task(setup.experiment),
        "design": {
            "within": setup.source.recipe.within or None,
            "by": request.predictors,
            "contrasts": list(request.contrasts),
        },
        "equations": {one.problem.name: _equations(one) for one in study.variants},
        "estimation": {one.problem.name: _estimation(one) for one in study.variants},
    }


def data_digest(study: StudyFit) -> str:
    """Return the SHA-256 of the trials and predictors as they were read, whatever their format."""
    digest = hashlib.sha256()
    for piece in _canonical_bytes(study.data):
        digest.update(piece)
    for fit in study.groups[:1]:
        for predictor in fit.design.predictors:
            digest.update(json.dumps(predictor.column.tolist()).encode())
    return digest.hexdigest()


def _canonical_bytes(data: Dataset) -> Iterator[bytes]:
    """Yield the trials field by field, as a record's padding and a NaN's bits can be anything."""
    yield np.asarray(data.starts, "<i8").tobytes()
    for name in sorted(data.rows.dtype.names or ()):
        values = data.rows[name].astype("<f8")
        yield name.encode()
        yield np.where(np.isnan(values), -np.inf, values + 0.0).tobytes()


def _file_digest(path: Path) -> str | None:
    """Return what `sha256sum` prints, or None for a pipe or for a file that has since gone."""
    if not path.is_file():
        return None
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _task(experiment: Experiment) -> dict[str, Any]:
    task, settings = experiment.task, dict(experiment.settings)
    if "phases" in settings:
        settings["phases"] = [dataclasses.asdict(phase) for phase in settings["phases"]]
    record = {"name": task.name, "title": task.title, "settings": settings}
    if task.world:
        record |= {"start": task.world.start, "trial": task.world.trial}
    return record


def _equations(one: VariantFit) -> dict[str, Any]:
    """Return the learner's equations, and what became of each parameter that was not free."""
    problem, learner = one.problem, one.problem.model.learner
    not_held = {*problem.names, *problem.inert, *problem.variant.tied}
    return {
        "learner": learner.name,
        "start": learner.start,
        "trial": learner.trial,
        "held": {name: value for name, value in problem.values.items() if name not in not_held},
        "tied": dict(problem.variant.tied),
        "without_effect": sorted(problem.inert),
    }


def _estimation(one: VariantFit) -> dict[str, Any]:
    """Return the method, and the bounds and priors that it used, with no rounding."""
    problem = one.problem
    free: dict[str, dict[str, Any]] = {
        name: {
            "bounds": list(problem.bounds[name]),
            "prior": {"distribution": prior.distribution, "arguments": list(prior.arguments)},
        }
        for name, prior in problem.priors.items()
    }
    record: dict[str, Any] = {"method": one.method, "free": free}
    if one.group:
        for link in links(problem):
            free[link.name]["group"] = _group_prior(link)
        record["sampler"] = {"chains": CHAINS, "sweeps": one.group.sweeps}
    return record


def _group_prior(link: Link) -> dict[str, Any]:
    record = {"link": LINK_NAMES[link.kind], "offset": link.offset, "factor": link.factor}
    return record | ({"levels": link.levels} if link.kind == WHOLE else {"m": link.m, "s": link.s})
