"""The commands and their options."""

import argparse
from typing import Any, NoReturn

from reward_lab.engine.core.errors import InputError, unknown

_REPEATED: dict[str, Any] = {"action": "append", "default": []}
_FLAG: dict[str, Any] = {"action": "store_true"}
_WHOLE: dict[str, Any] = {"type": int, "metavar": "N"}
OPTIONS: dict[str, dict[str, Any]] = {
    "--set": {**_REPEATED, "metavar": "NAME=VALUE", "help": "a parameter or task setting"},
    "--preset": {"metavar": "NAME", "help": "one of the scenario's presets"},
    "--seed": {**_WHOLE, "help": "for the random draws"},
    "--participant": {"metavar": "ID", "help": "one person; in play and a report, your name"},
    "--data": {"nargs": "+", "action": "extend", "metavar": "FILE", "help": "files or folders"},
    "--column": {**_REPEATED, "metavar": "NAME=HEADING", "help": "your file's name for a column"},
    "--missing": {**_REPEATED, "metavar": "COLUMN=VALUE", "help": "a code that marks a miss"},
    "--code": {**_REPEATED, "metavar": "COLUMN=VALUE:NUMBER", "help": "what a value stands for"},
    "--where": {**_REPEATED, "metavar": "HEADING=VALUE", "help": "only these rows; != leaves out"},
    "--table": {"metavar": "NAME", "help": "a workbook's sheet or a MAT-file's variable, or all"},
    "--ids": {"choices": ("same", "different"), "help": "like IDs, in a file or across files"},
    "--learner": {**_REPEATED, "metavar": "NAME|FILE", "help": "repeat it to compare learners"},
    "--edit": {**_REPEATED, "metavar": "trial+=LINE", "help": "change the learner's equations"},
    "--group": {**_FLAG, "help": "a hierarchical fit of the whole group"},
    "--by": {
        **_REPEATED,
        "metavar": "COLUMN",
        "help": "with --group: 'file', or a column of groups or numbers",
    },
    "--people": {"metavar": "TABLE", "help": "one row per person, with columns for --by"},
    "--draws": {"metavar": "FILE", "help": "with --group: save the draws, for ArviZ"},
    "--minutes": {"type": float, "metavar": "N", "help": "with --group: the time limit"},
    "--fits": {"metavar": "FILE", "help": "people's estimates, as `fit` writes them"},
    "--python": {**_FLAG, "help": "as a stand-alone NumPy likelihood"},
    "--report": {**_FLAG, "help": "write your answers, to hand in"},
    "--names": {**_FLAG, "help": "show the students' names"},
    "--agents": {**_WHOLE, "help": "how many to simulate"},
    "--trials": {**_WHOLE, "help": "short for --set trials=N"},
    "--jobs": {**_WHOLE, "help": "threads (default: 2, or up to 4 on a large server)"},
    "--format": {"choices": ("text", "csv", "json"), "help": "default: text, or as -o ends"},
    "-o": {"dest": "output", "metavar": "FILE", "help": "write to a file"},
    "--force": {**_FLAG, "help": "let -o replace a file"},
    "--ascii": {**_FLAG, "help": "draw with ASCII only"},
    "--generate": {**_FLAG, "help": "with --data: sample choices on its payouts"},
    "--summary": {**_FLAG, "help": "the summary, in place of every trial or person"},
    "--trial": {**_WHOLE, "help": "the trial to show"},
    "--vary": {**_REPEATED, "metavar": "NAME=LOW:HIGH:STEPS", "help": "give one or two"},
    "--outcome": {"metavar": "NAME", "help": "the one to draw; CSV and JSON hold them all"},
    "--variant": {**_REPEATED, "metavar": "NAME", "help": "repeat it to compare, or give all"},
    "--prior": {**_FLAG, "help": "MAP estimates under weak priors"},
    "--intervals": {**_FLAG, "help": "95%% profile-likelihood intervals"},
    "--view": {**_REPEATED, "metavar": "KEY=VALUE", "help": "a key of a scenario's [view]"},
    "--simulated": {
        **_REPEATED,
        "metavar": "NAME=VALUE",
        "help": "replay an agent with this value",
    },
    "--projector": {**_FLAG, "help": "start in the projector view"},
    "--step": {**_WHOLE, "help": "the step to start at (default: where you left off)"},
    "--handout": {**_FLAG, "help": "print the lesson as Markdown"},
    "--answers": {**_FLAG, "help": "print the handout with its answers"},
}
_SETTINGS, _DATA = (
    "--learner --edit --set --preset --seed --trials",
    "--data --participant --column --missing --code --where --table --ids",
)
_OUTPUT = "--format -o --force"
COMMANDS = {
    "list": ("scenarios, presets, learners and lessons", _OUTPUT),
    "show": ("a learner's file, to start your own from", "--python -o --force"),
    "run": (
        "simulate, or replay people's trials",
        f"{_SETTINGS} {_DATA} --generate --fits --variant --agents --summary --jobs {_OUTPUT}",
    ),
    "explain": ("one trial's arithmetic", f"--trial {_SETTINGS} {_DATA} {_OUTPUT}"),
    "check": ("are these settings, data or this lesson sound?", f"{_SETTINGS} {_DATA} {_OUTPUT}"),
    "sweep": (
        "an outcome across one or two parameters",
        f"--vary --outcome {_SETTINGS} {_DATA} --agents --jobs {_OUTPUT}",
    ),
    "fit": (
        "estimate each person's parameters; --set holds one fixed",
        f"{_DATA} --learner --edit --variant --prior --intervals --group --by --people "
        f"--draws --minutes --summary --set --preset --seed --jobs {_OUTPUT}",
    ),
    "recover": (
        "could this design recover the parameters?",
        f"--agents --variant --prior --fits --group {_SETTINGS} --jobs {_OUTPUT}",
    ),
    "learn": (
        "guided lessons",
        "--step --projector --handout --answers --report --participant -o --force",
    ),
    "play": (
        "do a task yourself, then see your fit",
        "--participant --trials --learner --set --seed -o",
    ),
    "class": ("what a class answered and played", f"--names --projector --jobs {_OUTPUT}"),
}
_APP = f"{_SETTINGS} {_DATA} --trial --view --simulated --projector"
_SCENARIO = "a built-in's name (see `reward-lab list`) or a TOML file"


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}. See `{self.prog} --help`.")


def parse(words: list[str]) -> argparse.Namespace:
    command = words[0] if words and words[0] in COMMANDS else ""
    parser = _command_parser(command) if command else _app_parser(words)
    names = [*(COMMANDS[command][1] if command else _APP).split(), "--ascii"]
    for name in names:
        parser.add_argument(name, **OPTIONS[name])
    # Every option exists for every command, so that shared code need not ask which it has.
    absent = {
        settings.get("dest", name[2:]): settings.get("default")
        for name, settings in OPTIONS.items()
        if name not in names
    }
    parser.set_defaults(
        module={"": "app", "list": "listing", "class": "classroom"}.get(command, command), **absent
    )
    options, rest = parser.parse_known_args(words[bool(command) :])
    if rest and rest[0].startswith("-"):
        raise unknown("option", rest[0].partition("=")[0], names)
    if rest:
        parser.error(f"'{rest[0]}' was not expected here")
    return options


def _command_parser(command: str) -> _Parser:
    parser = _Parser(f"reward-lab {command}", description=COMMANDS[command][0], allow_abbrev=False)
    if command == "learn":
        parser.add_argument("lesson", nargs="?", help="a lesson's number, name or TOML file")
    elif command == "class":
        parser.add_argument("files", nargs="+", help="reports and games, or folders of them")
    elif command == "show":
        parser.add_argument("name", metavar="LEARNER", help="a built-in's name, or a TOML file")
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
    commands = "\n".join(f"  {name:<9}{about}" for name, (about, _) in COMMANDS.items())
    parser = _Parser(
        "reward-lab",
        usage="reward-lab [SCENARIO] [options]\n       reward-lab COMMAND ...",
        description="Learn, teach and sanity-check models of reward learning.\n"
        "With no command it opens the app. New here? Try: reward-lab learn\n\n"
        f"commands:\n{commands}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    parser.add_argument("scenario", nargs="?", help=f"{_SCENARIO}; --data can do without")
    if "--version" in words:
        from importlib.metadata import version

        parser.add_argument("--version", action="version", version=version("reward-lab"))
    return parser
