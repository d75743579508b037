"""Starting the app, if there is a terminal that can show it."""

import gc
import importlib
import os
import sys
from argparse import Namespace
from collections.abc import Callable
from typing import TYPE_CHECKING

from reward_lab.engine.core.errors import InputError
from reward_lab.engine.core.export import harmless
from reward_lab.tui.app.drawing.look import locale_is_unicode

if TYPE_CHECKING:
    from reward_lab.tui.app.screens.base import BaseScreen


def _fault() -> str:
    # Textual reads standard input and paints on standard error.
    if not all(stream and stream.isatty() for stream in (sys.stdin, sys.stdout, sys.stderr)):
        return "there is none here"
    if sys.platform != "win32" and os.environ.get("TERM", "") in ("", "dumb", "unknown"):
        return f"TERM is '{os.environ.get('TERM', '')}'"
    return ""


def has_terminal() -> bool:
    return not _fault()


def require_terminal(instead: str) -> None:
    if not (fault := _fault()):
        return
    raise InputError(
        f"the app needs an interactive terminal, and {fault}. Over SSH, connect with `ssh -t`. "
        f"For plain text, use `{instead}`."
    )


def _import_plotext() -> None:
    """Without Pillow, which it loads if it can: 3 MB and 20 ms, for photographs."""
    if "PIL" not in sys.modules:
        sys.modules["PIL"] = None  # type: ignore[assignment]
        importlib.import_module("plotext")
        del sys.modules["PIL"]


def launch(first_screen: Callable[[], "BaseScreen"], options: Namespace) -> int:
    gc.disable()  # until all is loaded
    _import_plotext()
    from reward_lab.tui.app.application import RewardLab

    app = RewardLab(first_screen, options.ascii or not locale_is_unicode(), bool(options.projector))
    gc.freeze()  # what is loaded by now lives on, and scanning it would delay key presses
    gc.enable()
    app.run()
    if app.parting_words:
        print(harmless(app.parting_words))
    for note in app.parting_notes:
        if words := note():
            print(harmless(words))
    return app.return_code or 0
