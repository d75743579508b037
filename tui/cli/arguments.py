"""This module declares the commands and their options, and parses a command line."""

import argparse
from collections.abc import Sequence
from typing import Any, NamedTuple, NoReturn

from reward_lab.engine.core.errors import InputError, shown, unknown


class _Last(argparse.Action):
    """This action lets a later value replace an earlier one, as usual, but not in silence."""

    def __call__(
        self, parser: object, namespace: argparse.Namespace, value: object, option: object = None
    ) -> None:
        earlier = getattr(namespace, self.dest)
        if earlier is not None and earlier != value:
            namespace.notices.append(_replaced(str(option), value))
        setattr(namespace, self.dest, value)


def _replaced(option: str, last: object) -> str:
    return f"{option} is given more than once. Only the last value, {shown(last)}, is used."


def _once(metavar: str | None, help: str, **more: object) -> dict[str, Any]:
    return {"action": _Last, "metavar": metavar, "help": help, **more}


def _whole(help: str) -> dict[str, Any]:
    return _once("N", help, type=int)


def _repeated(metavar: str, help: str, **more: object) -> dict[str, Any]:
    return {"action": "append", "default": [], "metavar": metavar, "help": help, **more}


def _flag(help: str) -> dict[str, Any]:
    return {"action": "store_true", "help": help}


# These are the keywords that `ArgumentParser.add_argument` takes for each option.
OPTIONS: dict[str, dict[str, Any]] = {
    "--set": _repeated("NAME=VALUE", "a parameter or task setting"),
    "--free": _repeated("NAME", "also estimate a parameter that is usually held, such as q_init"),
    "--preset": _once("NAME", "one of the scenario's presets"),
    "--seed": _whole("for the random draws"),
    "--participant": _once("ID", "one person; in play and a report, your name"),
    "--data": {"nargs": "+", "action": "extend", "metavar": "FILE", "help": "files or folders"},
    "--column": _repeated("NAME=HEADING", "your file's name for a column"),
    "--missing": _repeated("COLUMN=VALUE", "a code that marks a miss"),
    "--code": _repeated("COLUMN=VALUE:NUMBER", "what a value stands for"),
    "--where": _repeated("HEADING=VALUE", "only these rows; != leaves out"),
    "--table": _once("NAME", "a workbook's sheet or a MAT-file's variable, or all"),
    "--encoding": _once("NAME", "of the data files, such as windows-1252"),
    "--ids": _once("same|different", "whether IDs that look alike are one person"),
    "--learner": _repeated("NAME|FILE", "repeat it to compare learners"),
    "--design": _repeated("LINE", "such as '20 A+ | 20 AB+ | B?'; repeat it to compare designs"),
    "--edit": _repeated("trial+=LINE", "change the learner's equations"),
    "--group": _flag("a hierarchical fit of the whole group"),
    "--by": _repeated("COLUMN", "with --group: 'file', or groups or numbers; repeat it to adjust"),
    "--within": _once("COLUMN", "with --group: 'file', or conditions that the same people did"),
    "--contrast": _repeated("EXPRESSION", "with --group: such as 'w_high - w_low'"),
    "--methods": _flag("a methods paragraph, in place of the tables"),
    "--people": _once("TABLE", "one row per person, with columns for --by"),
    "--draws": _repeated("FILE", "with --group: save the draws, for ArviZ"),
    "--minutes": _once("N", "with --group: the time limit", type=float),
    "--fits": _once("FILE", "people's estimates, as `fit` writes them"),
    "--difference": _repeated("NAME=SIZE", "the effect to look for, in the parameter's own units"),
    "--spread": _once("SD", "with --within: how far people's own changes vary", type=float),
    "--python": _flag("as a stand-alone NumPy likelihood"),
    "--report": _flag("write your answers, to hand in"),
    "--names": _flag("show the students' names"),
    "--agents": _whole("how many to simulate"),
    "--trials": _whole("short for --set trials=N"),
    "--jobs": _whole("threads (default: 2, or up to 4 on a large server)"),
    "--format": _once(None, "default: text, or as -o ends", choices=("text", "csv", "json")),
    "-o": _repeated("FILE", "write to a file; repeat it for several", dest="output"),
    "--panel": _once("NAME", "save only this panel of the figure"),
    "--force": _flag("let -o replace a file"),
    "--ascii": _flag("draw with ASCII only"),
    "--generate": _flag("with --data: sample choices on its payouts"),
    "--steps": _flag("a row for each time step of each trial"),
    "--time": _whole("the time step to show, for a learner that has them"),
    "--effects": _once("FILE", "more effects for the Effects page"),
    "--summary": _flag("the summary, in place of every trial or person"),
    "--trial": _whole("the trial to show"),
    "--vary": _repeated("NAME=LOW:HIGH:STEPS", "give one or two"),
    "--outcome": _once("NAME", "the one to draw; CSV and JSON hold them all"),
    "--variant": _repeated("NAME", "repeat it to compare, or give all"),
    "--prior": _flag("MAP estimates under weak priors"),
    "--intervals": _flag("95%% profile-likelihood intervals"),
    "--view": _repeated("KEY=VALUE", "a key of a scenario's [view]"),
    "--simulated": _repeated("NAME=VALUE", "replay an agent with this value"),
    "--projector": _flag("start in the projector view"),
    "--step": _whole("the step to start at (default: where you left off)"),
    "--lesson": _flag("check the lesson of that name, and not the scenario"),
    "--scenario": _flag("teach the scenario of that name, and not the lesson")
    | {"dest": "as_scenario"},
    "--game": _flag("begin with the scenario as a game, which everyone plays"),
    "--new": _flag("begin a new class, and do not resume one that was cut off"),
    "--handout": _flag("print the lesson as Markdown"),
    "--answers": _flag("print the handout with its answers"),
}
# A plan has no data, so for it these three say what the study would have.
_OWN_OPTIONS = {
    "plan": {
        "--within": _flag("the same people do both conditions"),
        "--people": _repeated("N,N", "the sizes of each group"),
        "--trials": _repeated("N,N", "a curve for each number of trials"),
    }
}
_ONE_VALUE_FOR_EACH_NAME = ("--set", "--column", "--view", "--simulated", "--difference")
_SETTINGS = "--design --learner --edit --set --preset --seed --trials"
_DATA = "--data --participant --column --missing --code --where --table --ids --encoding"
_OUTPUT = "--format -o --force"
_FIGURE = f"{_OUTPUT} --panel"
SETUP_OPTIONS = f"{_SETTINGS} --free {_DATA}".split()


class Command(NamedTuple):
    """A command is run by the `main` of its module in this package."""

    module: str
    description: str
    options: str  # their names, separated by spaces


COMMANDS = {
    "list": Command("listing", "scenarios, presets, learners and lessons", _OUTPUT),
    "show": Command("show", "a learner's file, to start your own from", "--python -o --force"),
    "run": Command(
        "run",
        "simulate, or replay people's trials",
        f"{_SETTINGS} {_DATA} --generate --fits --variant --agents --steps --summary "
        f"--jobs {_FIGURE}",
    ),
    "explain": Command(
        "explain", "one trial's arithmetic", f"--trial --time {_SETTINGS} {_DATA} {_OUTPUT}"
    ),
    "check": Command(
        "check",
        "are these settings, data or this lesson sound?",
        f"--lesson {_SETTINGS} --free {_DATA} {_OUTPUT}",
    ),
    "sweep": Command(
        "sweep",
        "an outcome across one or two parameters",
        f"--vary --outcome {_SETTINGS} {_DATA} --agents --jobs {_FIGURE}",
    ),
    "effects": Command(
        "effects",
        "which classic effects of conditioning does a learner show?",
        f"--learner --edit --set --preset --seed {_FIGURE}",
    ),
    "fit": Command(
        "fit",
        "estimate each person's parameters; --set holds one fixed",
        f"{_DATA} --learner --edit --variant --prior --intervals --group --by --within "
        "--contrast --people --draws --minutes --summary --methods "
        f"--set --free --preset --seed --jobs {_FIGURE}",
    ),
    "recover": Command(
        "recover",
        "could this design recover the parameters?",
        f"--agents --variant --prior --fits --group {_SETTINGS} --free --jobs {_FIGURE}",
    ),
    "plan": Command(
        "plan",
        "how many people would a study need?",
        f"--difference --within --spread --people --fits --variant --learner --edit --set --preset "
        f"--seed --trials --free --jobs {_FIGURE}",
    ),
    "learn": Command(
        "learn",
        "guided lessons",
        "--step --projector --handout --answers --report --participant -o --force",
    ),
    "play": Command(
        "play",
        "do a task yourself, then see your fit",
        "--participant --trials --learner --set --seed -o",
    ),
    "class": Command(
        "classroom",
        "what a class answered and played",
        f"--names --projector --jobs {_FIGURE}",
    ),
    "teach": Command(
        "teach",
        "lead a live class of people who are logged in to this machine",
        f"--step --scenario --game --new --names --projector {_SETTINGS} -o",
    ),
    "join": Command("join", "follow a live class", ""),
}
_APP = Command(
    "app",
    "Learn, teach and sanity-check models of reward learning.\n"
    "With no command it opens the app. New here? Try: reward-lab learn",
    f"{_SETTINGS} {_DATA} --trial --time --effects --view --simulated --projector",
)
_SCENARIO = "a built-in's name (see `reward-lab list`) or a TOML file"


class _Parser(argparse.ArgumentParser):
    """This parser refuses bad arguments with an InputError, as the rest of the program does."""

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}. See `{self.prog} --help`.")


def parse(words: list[str]) -> argparse.Namespace:
    """Return a command line's options. `module` names the module that runs the command.

    `notices` holds a sentence for each value that a later one replaced, and `words` the line.
    """
    if words and words[0] in COMMANDS:
        command, parser, arguments = COMMANDS[words[0]], _command_parser(words[0]), words[1:]
    else:
        command, parser, arguments = _APP, _app_parser(words), words
    names = [*command.options.split(), "--ascii"]
    declared = OPTIONS | _OWN_OPTIONS.get(command.module, {})
    for name in names:
        parser.add_argument(name, **declared[name])
    # Every option exists for every command, so that shared code need not ask which it has.
    absent = {
        settings.get("dest", name.removeprefix("--")): settings.get("default")
        for name, settings in OPTIONS.items()
        if name not in names
    }
    parser.set_defaults(module=command.module, notices=[], words=words, **absent)
    options, rest = parser.parse_known_args(arguments)
    if rest and rest[0].startswith("-"):
        raise unknown("option", rest[0].partition("=")[0], names)
    if rest:
        parser.error(f"'{rest[0]}' was not expected here")
    for option in _ONE_VALUE_FOR_EACH_NAME:
        given = values_by_name(option, getattr(options, option.removeprefix("--")))
        for name, values in given.items():
            if len(set(values)) > 1:
                options.notices.append(_replaced(f"{option} {name}", values[-1]))
    return options


def only_one(option: str, values: Sequence[str]) -> str | None:
    """Return the value of a repeatable option, where the command can use only one."""
    for value in values:
        if value != values[0]:
            raise InputError(
                f"{option} is given twice, as {shown(values[0])} and {shown(value)}. "
                "It takes one value."
            )
    return values[0] if values else None


def values_by_name(option: str, texts: Sequence[str]) -> dict[str, list[str]]:
    """Return all the values that a repeated option of the form NAME=VALUE gives to each name."""
    values: dict[str, list[str]] = {}
    for text in texts:
        name, equals, value = text.partition("=")
        if not equals:
            form = OPTIONS[option]["metavar"]
            raise InputError(f"{option}: found {shown(text)}; allowed is {form}.")
        values.setdefault(name.strip(), []).append(value.strip())
    return values


def value_by_name(option: str, texts: Sequence[str]) -> dict[str, str]:
    """Return the last value that a repeated option of the form NAME=VALUE gives to each name."""
    return {name: values[-1] for name, values in values_by_name(option, texts).items()}


def _command_parser(command: str) -> _Parser:
    description = COMMANDS[command].description
    parser = _Parser(f"reward-lab {command}", description=description, allow_abbrev=False)
    if command == "learn":
        parser.add_argument("lesson", nargs="?", help="a lesson's name, number or TOML file")
    elif command == "class":
        parser.add_argument("files", nargs="+", help="reports and games, or folders of them")
    elif command == "teach":
        parser.add_argument("scenario", metavar="LESSON|SCENARIO", help="a name or a TOML file")
        parser.epilog = "Here -o names one folder, which gets a file for each student."
    elif command == "join":
        parser.add_argument("code", nargs="?", help="from the lecturer's screen (default: ask)")
    elif command == "effects":
        parser.add_argument("file", nargs="?", help="a file of effects, or a scenario")
    elif command == "show":
        parser.add_argument("name", metavar="LEARNER", help="a built-in's name, or a TOML file")
    elif command == "plan":
        parser.add_argument("scenarios", nargs="+", metavar="scenario", help=_SCENARIO)
    elif command != "list":
        parser.add_argument("scenario", help=_SCENARIO)
    return parser


def _app_parser(words: list[str]) -> _Parser:
    if words and words[0].isalpha():  # a mistyped command must not be taken for a scenario
        from reward_lab.scenarios.loading import builtin_names, locate

        try:
            locate(words[0])
        except InputError:
            raise unknown("command or scenario", words[0], [*COMMANDS, *builtin_names()]) from None
    commands = "\n".join(f"  {name:<9}{one.description}" for name, one in COMMANDS.items())
    parser = _Parser(
        "reward-lab",
        usage="reward-lab [SCENARIO] [options]\n       reward-lab COMMAND ...",
        description=f"{_APP.description}\n\ncommands:\n{commands}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    parser.add_argument("scenario", nargs="?", help=f"{_SCENARIO}; --data can do without")
    if "--version" in words:
        from importlib.metadata import version

        parser.add_argument("--version", action="version", version=version("reward-lab"))
    return parser
