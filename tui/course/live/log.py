"""Both ends of a class keep what must outlive them in a file that is only ever added to."""

import json
from pathlib import Path

from reward_lab.engine.core.files import private_folder
from reward_lab.scenarios.memory import state_file
from reward_lab.tui.course.lessons.progress import Event, read_events


def classes_folder() -> Path | None:
    """Return this user's folder for live classes, or None if they can have no private one."""
    folder = state_file("classes")
    return private_folder(folder) if folder else None


class EventLog:
    """A log holds events in memory, and on disk whenever it can. With no path it has no file."""

    def __init__(self, path: Path | None) -> None:
        self.path = path
        self.events = read_events(path) if path else []
        self.fault = "" if path else "There is no private folder to keep them in."
        self._written = len(self.events)

    def add(self, event: Event) -> None:
        self.events.append(event)
        self.write()

    def write(self) -> None:
        """Add to the file whatever it lacks. On failure, set `fault`."""
        waiting = self.events[self._written :]
        if not (self.path and waiting):
            return
        try:
            with self.path.open("a") as file:
                # Each line break comes first, so that a line that was cut short spoils no other.
                file.write("".join(f"\n{json.dumps(event)}" for event in waiting))
        except OSError as error:
            self.fault = f"{error.strerror}."
        else:
            self._written, self.fault = len(self.events), ""
