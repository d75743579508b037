"""The app in an 80×24 pty, beside the smallest Textual app. docs/performance.md gives the method.

python tests/benchmarks/app_speed.py
"""

import os
import select
import sys
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

sys.path.insert(0, str(Path(__file__).parent.parent))

from driving import ARROWS, CHART, Terminal, family, megabytes
from support import COMMAND

SMALLEST_APP = """
from textual import app, widgets
class Smallest(app.App):
    def compose(self):
        return [widgets.Static("ready")]
Smallest().run()
"""
SCENARIOS = "step", "two-step", "daw", "set-size"
RIGHT, LEFT = ARROWS["right"], ARROWS["left"]


def start_up(command, sign):
    with TemporaryDirectory() as empty_cache:
        start = time.perf_counter()
        with Terminal(command, env={"XDG_CACHE_HOME": empty_cache}) as terminal:
            terminal.until(sign)
            return time.perf_counter() - start


def press(terminal, key, quiet=0.15):
    """Milliseconds from the key to the last byte before the output rests, and kilobytes."""
    size, start = 0, (last := time.perf_counter())
    terminal.send(key)
    while select.select([terminal.master], [], [], quiet)[0]:
        size, last = size + len(os.read(terminal.master, 1 << 16)), time.perf_counter()
    return 1e3 * (last - start), size / 1e3


def typical(terminal, keys):
    press(terminal, "", quiet=1)
    milliseconds, kilobytes = zip(*(press(terminal, key) for key in keys), strict=True)
    return f"{median(milliseconds):.0f} ms, {median(kilobytes):.1f} kB"


def idle_share(terminal, seconds=10):
    def ticks():
        stats = (Path(f"/proc/{pid}/stat").read_text() for pid in family(terminal.process.pid))
        return sum(int(n) for stat in stats for n in stat.rpartition(")")[2].split()[11:13])

    before = ticks()
    time.sleep(seconds)
    return (ticks() - before) / os.sysconf("SC_CLK_TCK") / seconds


def screens():
    # No value comes twice: a curve that was drawn before is cached.
    rising, falling = [RIGHT] * 9, [ARROWS["up"], *[LEFT] * 9]
    for name in SCENARIOS:
        pairs = [
            (
                start_up([COMMAND, name], CHART),
                start_up([sys.executable, "-c", SMALLEST_APP], "ready"),
            )
            for _ in range(9)
        ]
        own, floor = map(median, zip(*pairs, strict=True))
        print(f"{name}: first chart {own:.2f} s, {own / floor:.1f}× the smallest app")
        with Terminal([COMMAND, name]) as terminal:
            terminal.until(CHART)
            terminal.send(ARROWS["down"] if name != "set-size" else ARROWS["down"] * 3)
            print(f"  slider {typical(terminal, rising)}; trial {typical(terminal, 'n' * 31)}")
            if name != "step":
                terminal.send("2")
                terminal.until("agents")
                print(f"  slider on the group page {typical(terminal, falling)}")
                terminal.send("f7")
                terminal.until("rmse")
            press(terminal, "1", quiet=1)
            print(f"  {megabytes(terminal.process.pid):.0f} MB; idle {idle_share(terminal):.1%}")


def endurance():
    with Terminal([COMMAND, "two-step"]) as terminal:
        terminal.until(CHART)
        keys = [ARROWS["down"], *[RIGHT] * 7, *"nnnnnn", *[LEFT] * 7, "d", "p", "b"]
        for presses in range(7201):
            press(terminal, keys[presses % len(keys)], quiet=0.025)
            if presses % 1800 == 0:
                print(f"after {presses:,} keys: {megabytes(terminal.process.pid):.0f} MB")


def long_schedule():
    path = Path(os.environ["XDG_STATE_HOME"], "long.toml")
    path.write_text('format = 1\nmodel = "rules"\n[[phases]]\ntrials = 100000\nprobability = 0.5')
    with Terminal([COMMAND, path]) as terminal:
        terminal.until(CHART)
        slider, trial = typical(terminal, [RIGHT] * 9), typical(terminal, "n" * 9)
        memory = megabytes(terminal.process.pid)
        print(f"100,000 trials: slider {slider}; trial {trial}; {memory:.0f} MB")


if __name__ == "__main__":
    with TemporaryDirectory() as state:
        os.environ |= {"XDG_STATE_HOME": state, "TERM": "xterm-256color", "LC_ALL": "C.UTF-8"}
        for part in screens, long_schedule, endurance:
            if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
                part()
