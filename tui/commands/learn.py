"""`reward-lab learn`."""

from argparse import Namespace

from reward_lab.engine.errors import InputError, located
from reward_lab.engine.parameters import checked_number
from reward_lab.scenarios.lessons.handout import handout
from reward_lab.scenarios.lessons.loading import load_lesson
from reward_lab.scenarios.loading import DEFAULT, load
from reward_lab.tui.commands.output import Output
from reward_lab.tui.terminal import launch, require_terminal


def main(options: Namespace) -> int:
    output = Output(options)
    lesson = load_lesson(options.lesson) if options.lesson else None
    if options.handout or options.answers or options.output:
        if lesson is None:
            raise InputError("name the lesson to print, as in: reward-lab learn 1 --handout")
        output.write([handout(lesson, options.answers)])
        return 0
    if lesson and options.step is not None:
        with located("--step"):
            checked_number(options.step, (1, len(lesson.steps)), integer=True)
    require_terminal(f"reward-lab learn {options.lesson or 1} --handout` or `reward-lab run step")

    from reward_lab.tui.screens import learning
    from reward_lab.tui.state.state import State

    if lesson:
        return launch(lambda: learning.start(lesson, options.step and options.step - 1), options)
    return launch(lambda: learning.MenuScreen(State.of(load(DEFAULT), None)), options)
