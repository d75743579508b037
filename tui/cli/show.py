"""`reward-lab show`."""

from argparse import Namespace

from reward_lab.engine.core.export import harmless
from reward_lab.scenarios.learners.showing import as_file, as_python
from reward_lab.tui.cli.output import Output


def main(options: Namespace) -> None:
    output = Output(options)
    text = (as_python if options.python else as_file)(options.name)
    output.write("\t".join(map(harmless, line.split("\t"))) + "\n" for line in text.splitlines())
