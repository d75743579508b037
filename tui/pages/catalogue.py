"""Every page, by the name that a scenario stores. `scenarios.view.pages_of` gives the order."""

from reward_lab.tui.pages import check, fit, group, people, recover, sweep, trials

PAGES = {
    "trials": trials.PAGE,
    "group": group.PAGE,
    "check": check.PAGE,
    "sweep": sweep.PAGE,
    "fit": fit.PAGE,
    "landscape": fit.LANDSCAPE,
    "recover": recover.PAGE,
    "people": people.PAGE,
}
