"""`reward-lab join` follows a live class. It gets in first, and only then loads the app."""

import os
import sys
from argparse import Namespace
from typing import TYPE_CHECKING

from reward_lab.engine.core.errors import InputError
from reward_lab.tui.course.live.address import read_code, require_support

if TYPE_CHECKING:
    from reward_lab.tui.course.live.student import StudentApp, WaitingScreen

CODE_VARIABLE = "REWARD_LAB_CLASS_CODE"
SHARED_ACCOUNT = (
    "Your account is in the class from another terminal too. Both count as one student."
)


def main(options: Namespace) -> int:
    require_support()
    if options.code:
        _hide_from_other_accounts(options.code)

    from reward_lab.tui.cli.app import launch, require_terminal
    from reward_lab.tui.course.live.attendance import Attendance
    from reward_lab.tui.course.live.client import ClassClient, knock

    typed = options.code or os.environ.pop(CODE_VARIABLE, "")
    code = read_code(typed) if typed else None
    require_terminal("reward-lab learn surprise --handout")
    code = code or read_code(_asked_code())
    connection, welcome = knock(code)
    attendance = Attendance(ClassClient(code, connection))
    if welcome.table.number("others"):
        attendance.greeting = SHARED_ACCOUNT

    def first_screen() -> "WaitingScreen":
        from reward_lab.tui.course.live.student import WaitingScreen

        return WaitingScreen()

    def make_app(*arguments: object) -> "StudentApp":
        from reward_lab.tui.course.live.student import StudentApp

        return StudentApp(attendance, *arguments)

    return launch(first_screen, options, make_app=make_app)


def _hide_from_other_accounts(code: str) -> None:
    """Start again without the code on the command line, which `ps` shows to everyone.

    Only its own account can read a process's environment.
    """
    if sys.argv[1:2] == ["join"] and code in sys.orig_argv:
        words = [word for word in sys.orig_argv if word != code]
        os.execve(sys.executable, [sys.executable, *words[1:]], os.environ | {CODE_VARIABLE: code})


def _asked_code() -> str:
    try:
        return input("The code on the lecturer's screen: ").strip().rpartition(" ")[2]
    except EOFError:
        raise InputError("give the class's code, as in `reward-lab join ada-k7m2-p9xq`.") from None
