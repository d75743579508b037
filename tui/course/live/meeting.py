"""A meeting is one live class on the lecturer's side, from its first `teach` until it is ended.

Its folder holds its record, and a bookmark with its code and its place. The bookmark goes when the
class ends. Until then, the same `teach` command takes the class up again.
"""

import json
import os
import shlex
import signal
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from reward_lab.engine.core.errors import InputError
from reward_lab.engine.core.files import private_folder
from reward_lab.scenarios.memory import read_own_text
from reward_lab.tui.course.live import address
from reward_lab.tui.course.live.address import ClassCode
from reward_lab.tui.course.live.log import classes_folder
from reward_lab.tui.course.live.record import ClassRecord
from reward_lab.tui.course.live.stage import Stage, read_stage
from reward_lab.tui.course.live.wire import as_table

BOOKMARK, RECORD, ANSWERS = "bookmark", "record", "answers"
HOURS_TO_RESUME = 4  # after so long, the same command is for another class
SECONDS_TO_HAND_OVER = 3
POLL_INTERVAL = 0.05  # seconds


class Bookmark(NamedTuple):
    """This is what a class needs in order to go on, besides its record."""

    subject: str  # what `teach` was given, in a form that is the same from any folder
    code: ClassCode
    socket: str = ""
    stage: Stage = Stage()
    scenario: str = ""  # as students were sent it


class Meeting:
    """A meeting has a bookmark and a record. With no `folder`, they are only in memory."""

    def __init__(self, name: str, folder: Path | None, bookmark: Bookmark) -> None:
        self.folder, self.bookmark = folder, bookmark
        self.record = ClassRecord(name, folder / RECORD if folder else None)
        self.is_resumed = bool(bookmark.socket)
        self.has_ended = False
        self._written: object = None

    def keep_bookmark(self) -> None:
        """Write the bookmark. This does not wait for the disk, as it is done while keys come."""
        bookmark, minute = self.bookmark, time.time() // 60  # its age says when the class stopped
        if self.folder and not self.has_ended and self._written != (bookmark, minute):
            content = bookmark._asdict() | {"stage": bookmark.stage._asdict()}
            draft = self.folder / f"{BOOKMARK}-{os.getpid()}"
            with suppress(OSError):  # the record fails too, and the screen says so
                draft.write_text(json.dumps(content))
                draft.replace(self.folder / BOOKMARK)
                self._written = bookmark, minute

    def end(self) -> None:
        self.has_ended = True
        if self.folder:
            with suppress(OSError):
                (self.folder / BOOKMARK).unlink()

    def save_anywhere(self, wanted: Path | None = None) -> str:
        """Save the answers in the first folder that takes them, and say where they are."""
        if self.record.is_empty:
            return ""
        faults: list[str] = []
        for folder in wanted, self.folder and self.folder / ANSWERS:
            if folder:
                try:
                    return " ".join([*faults, self._saved_in(folder)])
                except InputError as error:
                    faults.append(str(error))
        with suppress(OSError, InputError):
            spare = Path(tempfile.mkdtemp(prefix="reward-lab-"))
            return " ".join([*faults, self._saved_in(spare)])
        return " ".join(
            [*faults, "The class's answers could not be saved. Students have their own."]
        )

    def _saved_in(self, folder: Path) -> str:
        command = shlex.join(["reward-lab", "class", str(folder)])
        return f"Saved {self.record.save(folder)}. To see them, run: {command}"


def meeting_on(subject: str, is_new: bool = False) -> tuple[Meeting, list[str]]:
    """Return this user's open class on a subject, or else a new one, and what to tell them.

    A class that was cut off long ago is ended now, and its answers are saved.
    """
    classes, notes, resumed = classes_folder(), [], None
    for path in sorted(classes.glob(f"*/{BOOKMARK}")) if classes else ():
        bookmark = _read_bookmark(path)
        if bookmark is None:
            continue
        is_recent = time.time() - path.stat().st_mtime < HOURS_TO_RESUME * 3600
        if is_recent and bookmark.subject == subject and not is_new:
            resumed = path
        elif is_recent and not is_new and _process_of(bookmark) is None:
            notes.append(
                f"The class on the {bookmark.subject} was cut off. Teach that again to go on with "
                "it, or to save its answers."
            )
        elif not is_recent and _process_of(bookmark) is None:
            old = Meeting(path.parent.name, path.parent, bookmark)
            if saved := old.save_anywhere():
                notes.append(f"The class of {old.record.name} was cut off. {saved}")
            old.end()
    if resumed and (bookmark := _read_bookmark(resumed)):
        _take_over(bookmark)
        return Meeting(resumed.parent.name, resumed.parent, bookmark), notes
    name = f"{time.strftime('%Y-%m-%d-%H%M')}-{address.random_letters(4)}"
    folder = private_folder(classes / name) if classes else None
    return Meeting(name, folder, Bookmark(subject, address.new_code())), notes


def _read_bookmark(path: Path) -> Bookmark | None:
    with suppress(KeyError, ValueError, TypeError, AttributeError):
        content = json.loads(read_own_text(path))
        code, stage = ClassCode(*content["code"]), read_stage(as_table(content["stage"]))
        return Bookmark(content["subject"], code, content["socket"], stage, content["scenario"])
    return None


def _process_of(bookmark: Bookmark) -> int | None:
    """Return the ID of this user's process that still holds the class's socket, if one does."""
    connection = address.connect(bookmark.socket, os.geteuid())
    if connection is None:
        return None
    with connection:
        return address.peer_of(connection).process or None


def _take_over(bookmark: Bookmark) -> None:
    """End the app that still holds the class, so that its students come to this one.

    When a connection drops, SSH can take minutes to notice, and the app may be stuck meanwhile.
    """
    for number in signal.SIGTERM, signal.SIGKILL:
        process = _process_of(bookmark)
        if process is None or process == os.getpid():
            return
        with suppress(OSError):
            os.kill(process, number)
        deadline = time.monotonic() + SECONDS_TO_HAND_OVER
        while _process_of(bookmark) and time.monotonic() < deadline:
            time.sleep(POLL_INTERVAL)
