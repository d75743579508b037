"""The app in an 80×24 pty, beside the smallest Textual app. docs/performance.md gives the method.

python tests/benchmarks/app_speed.py [PART ...]

The parts are home, screens, editor, mazes, conditioning, memory, long_schedule and endurance.

For `memory`, set PEER to the command of another release, to measure it in the same run.
"""

import os
import re
import select
import shlex
import sys
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

sys.path.insert(0, str(Path(__file__).parent.parent))

from driving import ARROWS, Terminal, family, megabytes
from support import COMMAND

SMALLEST_APP = """
from textual import app, widgets
class Smallest(app.App):
    def compose(self):
        return [widgets.Static("ready")]
Smallest().run()
"""
# For each, how far down is a slider that moves the chart, and a line to type into its rule.
SCENARIOS = {
    "step": (1, "x -= decay * x"),
    "two-step": (1, "Q2 -= decay * Q2"),
    "daw": (1, "Q2 -= decay * Q2"),
    "set-size": (3, "S -= leak * S"),
    "bandit": (0, "Q -= decay * Q"),
    "blocking": (0, "V -= decay * V"),
    "go-no-go": (0, "Q -= decay * Q"),
    "selection": (0, "Q -= decay * Q"),
    "iowa": (0, "E -= decay * E"),
}
ONE_CELL, WHOLE_TABLE = "Q[state, action] -= 0.01", "Q -= 0.01 * Q"
# For each maze, the command's words and a line to type into its rule. The cliff has 12,000 moves.
MAZES = [
    ("maze", ONE_CELL),
    ("shortcut", ONE_CELL),
    ("devaluation", ONE_CELL),
    ("cliff", ONE_CELL),
    ("cliff", WHOLE_TABLE),
    ("cliff --learner maze-q-learning --learner sarsa", ONE_CELL),
    ("cliff --learner planner", ONE_CELL),
]
CONDITIONING_LEARNERS = (
    "rescorla-wagner",
    "pearce-hall",
    "mackintosh",
    "kalman-cues",
    "configural",
    "td-presence",
    "td",
)
RIGHT, LEFT, DOWN = ARROWS["right"], ARROWS["left"], ARROWS["down"]


def within(value, budget, unit):
    return f"{value:.1f}{unit}{'' if value <= budget else f' (OVER {budget})'}"


def start_up(command, sign):
    """Seconds until the sign is on screen: by the clock, and of the main thread's CPU time."""
    with TemporaryDirectory() as empty_cache:
        start = time.perf_counter()
        with Terminal(command, env={"XDG_CACHE_HOME": empty_cache}) as terminal:
            terminal.until(sign)
            return time.perf_counter() - start, cpu_milliseconds(terminal) / 1e3


def beside_smallest_app(command):
    smallest = [sys.executable, "-c", SMALLEST_APP]
    runs = [(*start_up(command, "quit"), *start_up(smallest, "ready")) for _ in range(9)]
    clock, cpu, floor_clock, floor_cpu = map(median, zip(*runs, strict=True))
    by_clock, by_cpu = within(clock / floor_clock, 3, "×"), within(cpu / floor_cpu, 3, "×")
    return f"{clock:.2f} s, {by_clock} the smallest app; by CPU {by_cpu}"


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


def cpu_milliseconds(terminal):
    """Of the app's main thread. On a busy machine it says more than the clock."""
    return int(Path(f"/proc/{terminal.process.pid}/schedstat").read_text().split()[0]) / 1e6


def idle_share(terminal, seconds=5):
    def ticks():
        stats = (Path(f"/proc/{pid}/stat").read_text() for pid in family(terminal.process.pid))
        return sum(int(n) for stat in stats for n in stat.rpartition(")")[2].split()[11:13])

    before = ticks()
    time.sleep(seconds)
    return (ticks() - before) / os.sysconf("SC_CLK_TCK") / seconds


def home():
    print(f"home: with its chart {beside_smallest_app([COMMAND])}")
    with Terminal([COMMAND]) as terminal:
        terminal.until("quit")
        print(f"  next item {typical(terminal, [DOWN] * 5)}; idle {idle_share(terminal):.1%}")


def screens():
    for name, (down, _) in SCENARIOS.items():
        print(f"{name}: first chart {beside_smallest_app([COMMAND, name])}")
        with Terminal([COMMAND, name]) as terminal:
            terminal.until("quit")
            terminal.send(DOWN * down)
            press(terminal, "", quiet=1)
            # No value comes twice: a curve that was drawn before is cached.
            before = cpu_milliseconds(terminal)
            steps = [press(terminal, RIGHT) for _ in range(9)]
            cpu = (cpu_milliseconds(terminal) - before) / len(steps)
            took, size = map(median, zip(*steps, strict=True))
            print(f"  slider {within(took, 16, ' ms')}, {within(size, 4, ' kB')}; CPU {cpu:.0f} ms")
            print(f"  trial {typical(terminal, 'n' * 31)}; idle {idle_share(terminal):.1%}")


def echo(terminal, key):
    """Milliseconds until the character is on screen, and until the output rests."""
    start = time.perf_counter()
    terminal.send(key)
    output = b""
    while key.encode() not in re.sub(rb"\x1b\[[\d;?]*.", b"", output):
        output += os.read(terminal.master, 1 << 16)
    echoed = 1e3 * (time.perf_counter() - start)
    return echoed, echoed + press(terminal, "", quiet=0.4)[0]


def editor():
    """Each digit makes a rule that is valid and new, and so a new chart."""
    for name, (_, line) in SCENARIOS.items():
        with Terminal([COMMAND, name]) as terminal:
            terminal.until("quit")
            terminal.send(f"=\r{line} * 0.")
            terminal.until("new")
            press(terminal, "", quiet=1)
            echoed, drawn = map(median, zip(*(echo(terminal, d) for d in "198273645"), strict=True))
            print(f"{name}: echo {within(echoed, 25, ' ms')}, chart {within(drawn, 150, ' ms')}")


def drawings(terminal, key, quiet=1.2):
    """Milliseconds until the grid is first drawn anew, and until the output rests; and CPU."""
    before, start, times = cpu_milliseconds(terminal), time.perf_counter(), []
    terminal.send(key)
    while select.select([terminal.master], [], [], quiet)[0]:
        output = os.read(terminal.master, 1 << 16)
        times.append((1e3 * (time.perf_counter() - start), b";48;5;1" in output))
    first = next((when for when, has_shades in times if has_shades), times[-1][0])
    return first, times[-1][0], cpu_milliseconds(terminal) - before


def mazes():
    """A long run is drawn as far as the cursor, and then again when the rest has arrived."""

    def report(what, terminal, keys):
        press(terminal, "", quiet=2)
        timed = [drawings(terminal, key) for key in keys]
        first, last, cpu = map(median, zip(*timed, strict=True))
        print(f"  {what}: grid {within(first, 150, ' ms')}, all {last:.0f} ms; CPU {cpu:.0f} ms")

    for words, line in MAZES:
        print(f"{words}, typing {line}")
        with Terminal([COMMAND, *words.split()]) as terminal:
            terminal.until("episode \\d")
            report("slider", terminal, [LEFT] * 7)
            report("move", terminal, "n" * 5)
            terminal.send(f"=\r{line} * 0.")
            terminal.until("edited")
            report("edit", terminal, "1982736")


def conditioning():
    """Time steps, and the scorecard. The cache is empty, so a wait for the compiler would show."""
    with TemporaryDirectory() as cache:
        env = {"XDG_CACHE_HOME": cache}
        print(f"dopamine: first chart {beside_smallest_app([COMMAND, 'dopamine'])}")
        with Terminal([COMMAND, "dopamine"], env=env) as terminal:
            terminal.until("quit")
            slider = median(press(terminal, RIGHT)[0] for _ in range(9))
            print(f"  slider {within(slider, 100, ' ms')}; time step {typical(terminal, '.' * 9)}")
        for learner in CONDITIONING_LEARNERS:
            with Terminal([COMMAND, "classic-effects", "--learner", learner], env=env) as terminal:
                terminal.until("of the 19 effects")
                start = time.perf_counter()
                terminal.until("never")
                searched = time.perf_counter() - start
                column = median(press(terminal, RIGHT, quiet=0.3)[0] for _ in range(7))
                print(
                    f"{learner}: column {within(column, 150, ' ms')},"
                    f" search {within(searched, 2, ' s')}"
                )


def memory():
    """At the first chart; and after compiling, a group chart, a fit and a recovery."""
    commands = {"this": [COMMAND], "peer": shlex.split(os.environ.get("PEER", ""))}
    for name in "step", "two-step", "daw", "set-size":
        for label, command in commands.items():
            if command:
                print(f"{name}, {label}: {footprint([*command, name], name != 'step')}")


def footprint(command, has_choices):
    with (
        TemporaryDirectory() as cache,
        Terminal(command, env={"XDG_CACHE_HOME": cache}) as terminal,
    ):
        terminal.until("quit")
        press(terminal, RIGHT, quiet=1)
        sizes = [megabytes(terminal.process.pid)]
        if has_choices:
            for keys, sign in ("2", "agents"), ("f", "at the best fit"), ("7", "rmse"):
                terminal.send(keys)
                terminal.until(sign)
            press(terminal, "1", quiet=1)
            sizes.append(megabytes(terminal.process.pid))
        return ", then ".join(f"{size:.0f} MB" for size in sizes)


def endurance():
    with Terminal([COMMAND, "two-step"]) as terminal:
        terminal.until("quit")
        keys = [DOWN, *[RIGHT] * 7, *"nnnnnn", *[LEFT] * 7, "d", "p", "b"]
        for presses in range(7201):
            press(terminal, keys[presses % len(keys)], quiet=0.025)
            if presses % 1800 == 0:
                print(f"after {presses:,} keys: {megabytes(terminal.process.pid):.0f} MB")


def long_schedule():
    path = Path(os.environ["XDG_STATE_HOME"], "long.toml")
    path.write_text('format = 1\nmodel = "rules"\n[[phases]]\ntrials = 100000\nprobability = 0.5')
    with Terminal([COMMAND, path]) as terminal:
        terminal.until("[\u2801-\u28ff]")
        slider, trial = typical(terminal, [RIGHT] * 9), typical(terminal, "n" * 9)
        memory = megabytes(terminal.process.pid)
        print(f"100,000 trials: slider {slider}; trial {trial}; {memory:.0f} MB")


if __name__ == "__main__":
    with TemporaryDirectory() as state:
        os.environ |= {"XDG_STATE_HOME": state, "TERM": "xterm-256color", "LC_ALL": "C.UTF-8"}
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed package has its bytecode
        start_up([COMMAND], "quit")
        for part in home, screens, editor, mazes, conditioning, memory, long_schedule, endurance:
            if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
                part()
