"""Actions that save and export."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from reward_lab.engine.core.errors import InputError
from reward_lab.engine.core.export import as_csv
from reward_lab.engine.core.files import check_destination, write_bytes, write_text
from reward_lab.engine.simulation.runs import is_anonymous, run_one
from reward_lab.scenarios import saving
from reward_lab.scenarios.learners.loading import learner_text
from reward_lab.tui.app.figures import figure_bytes
from reward_lab.tui.app.jobs import Jobs
from reward_lab.tui.app.notice import Notice
from reward_lab.tui.app.screens.frame import picture_of
from reward_lab.tui.app.screens.watching import own_file
from reward_lab.tui.app.state.state import State
from reward_lab.tui.app.widgets.dialogs import Prompt
from reward_lab.tui.app.widgets.filing import file_prompt
from reward_lab.tui.cli.output import FIGURES

FIGURE_ROOM = 110, 34


def save(state: State) -> Prompt:
    def write(path: Path, overwrite: bool) -> State:
        scenario = replace(state.scenario, origin=str(path))
        saving.save(scenario, path, overwrite)
        # They are now in that file, which is where a command finds them.
        learners = [x if x.builtin else replace(x, origin="") for x in state.experiment.learners]
        scenario = replace(scenario, experiment=replace(state.experiment, learners=tuple(learners)))
        kept = replace(state, scenario=scenario, opened=scenario, saved=scenario, file_fault="")
        new = state if state.framing else kept
        if state.mistakes:
            return new.saying(f"Saved {path}, with the last equations that worked.", "warn")
        return new.saying(f"Saved {path}")

    own = own_file(state.scenario) or f"my-{state.scenario.origin or 'scenario'}.toml"
    return file_prompt("Save as a scenario", str(own), write)


def export_learner(state: State) -> Prompt:
    learners, groups = state.experiment.learners, state.experiment.prefixes
    focused = state.slider.prefix if state.sliders else ""
    learner = learners[groups.index(focused) if focused in groups else state.edited]
    return file_prompt(
        f"Save {learner.title} as a learner file",
        f"my-{learner.name}.toml",
        lambda path, overwrite: write_text(path, [learner_text(learner)], overwrite),
    )


def export_trials(state: State) -> Prompt:
    def write(path: Path, overwrite: bool) -> None:
        experiment, person = state.experiment, state.person
        columns = run_one(experiment, person).columns(is_anonymous(experiment, person, 1))
        write_text(path, as_csv([columns]), overwrite)

    return file_prompt("Export CSV", "trials.csv", write)


def export_figure(state: State, start: Callable[[Path, bool], object]) -> Prompt:
    def write(path: Path, overwrite: bool) -> Notice:
        if _format(path) not in FIGURES:
            raise InputError(f"{path}: a figure's name ends in .png, .svg or .pdf.")
        check_destination(path, overwrite)
        start(path, overwrite)
        return Notice(f"Drawing {path}…")

    if state.veils("chart"):
        raise InputError("Make your prediction first.")
    name = f"{Path(state.scenario.origin).stem or 'figure'}-{state.view.page}.png"
    return file_prompt("Save this page as a figure: .png, .svg or .pdf", name, write)


async def write_figure(state: State, jobs: Jobs, path: Path, overwrite: bool) -> Notice:
    """The page's own picture, as it would be with plenty of room."""
    whose = (
        f", person {state.person.people[0]}" if state.person and state.scenario.source.files else ""
    )
    whose *= state.view.page in ("trials", "sweep", "fit", "landscape")
    roomy = replace(state, projector=True, editing=False)
    try:
        picture = await jobs.completed(lambda: picture_of(roomy, jobs, FIGURE_ROOM))
        arguments = picture, _format(path), state.scenario.title + whose
        job = await jobs.completed(lambda: jobs.ask("figure", figure_bytes, *arguments))
        write_bytes(path, [job.result or b""], overwrite)
    except InputError as error:
        return Notice(f"Not saved. {error}", "bad")
    return Notice(f"Saved {path}")


def _format(path: Path) -> str:
    return path.suffix.lower().removeprefix(".")
