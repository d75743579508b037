"""Every page, by the name that a scenario stores. `scenarios.view.pages_of` gives the order."""

import importlib

from reward_lab.tui.app.pages.page import Page

# Its tab's title (if empty, the task names it), its module here, and its name there.
_PAGES = {
    "trials": ("Trials", "trials", "PAGE"),
    "group": ("", "behaviour", "PAGE"),
    "check": ("Check", "check", "PAGE"),
    "sweep": ("Sweep", "sweep", "PAGE"),
    "fit": ("Fit", "fit", "PAGE"),
    "landscape": ("Landscape", "fit", "LANDSCAPE"),
    "recover": ("Recover", "recover", "PAGE"),
    "people": ("Group", "group", "PAGE"),
}


def title_of(name: str) -> str:
    return _PAGES[name][0]


def page_named(name: str) -> Page:
    """Imported when it is first shown, so that the first chart waits for no other."""
    _, module, attribute = _PAGES[name]
    page: Page = getattr(importlib.import_module(f"{__package__}.{module}"), attribute)
    return page
