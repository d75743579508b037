"""`reward-lab show`, which prints a learner's file, or its likelihood as a NumPy program."""

from argparse import Namespace

from reward_lab.engine.core.export import harmless
from reward_lab.scenarios.learners.showing import as_file, as_python, bounds_and_priors
from reward_lab.tui.cli.output import Output


def main(options: Namespace) -> None:
    output = Output(options)
    if options.python:
        lines = as_python(options.name).splitlines()
    else:
        lines = as_file(options.name).splitlines()
        summary = bounds_and_priors(options.name)
        if options.output:  # in a file that is about to be edited, it would soon be untrue
            output.notice(*summary)
        elif summary:
            lines += ["", *(f"# {line}" for line in summary)]
    output.write("\t".join(map(harmless, line.split("\t"))) + "\n" for line in lines)
