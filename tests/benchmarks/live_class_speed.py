"""A live class with 100 scripted students, beside the same screens with no class.

python tests/benchmarks/live_class_speed.py [STUDENTS]

Run it as root, as each student needs an account. The lecturer is the real app in an 80×24 pty.
One more student never reads, and another keeps sending nonsense. While the lecturer's keys are
timed at a goal, every student sends a new curve twice a second, which is as fast as the app does.
"""

import multiprocessing
import os
import random
import re
import select
import selectors
import sys
import time
import zlib
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

sys.path.insert(0, str(Path(__file__).parent.parent))

from app_speed import LEFT, RIGHT, cpu_milliseconds, press, within
from driving import Terminal
from scripted_students import FIRST_ACCOUNT, ScriptedStudent, framed, secret_of, socket_of
from support import COMMAND

from reward_lab.scenarios.lessons.loading import load_lesson

LESSON = load_lesson("surprise")
GOAL = next(exercise for exercise in LESSON.exercises if exercise.kind == "goal")
QUESTIONS = {each.step - 1: each.key for each in LESSON.exercises if each.kind == "question"}
CURVE = f"{zlib.crc32(b'rl'):x}"  # the name of the goal's curve
STEP_BUDGET, SLIDER_BUDGET = 200, 16  # milliseconds
SKETCH_INTERVAL = 0.5  # seconds


@cache
def sketch(lesson, rate):
    """A message with as many curves and points as the app ever sends."""
    trials = [round(point / 11.9, 4) for point in range(120)]
    curve = {"x": trials, "y": [round(1 - (1 - rate) ** trial, 5) for trial in trials]}
    curves = dict.fromkeys((CURVE, "a", "b", "c"), curve)
    return framed(
        "sketch", lesson=lesson, step=GOAL.step - 1, is_at_goal=rate > 0.41, curves=curves
    )


def attend(code, count, arrivals):
    """Be the whole class. Report the time at which each stage has reached the last student."""
    door = socket_of(os.geteuid(), code), secret_of(code)
    students = [ScriptedStudent(*door, FIRST_ACCOUNT + number) for number in range(count)]
    _never_reads = ScriptedStudent(*door, FIRST_ACCOUNT + count)
    selector, reported, garbled_at = selectors.DefaultSelector(), None, 0
    for student in students:
        selector.register(student.socket, selectors.EVENT_READ, student)
    sketched_at = {student: time.monotonic() - random.random() for student in students}
    while True:
        for key, _ in selector.select(0.02):
            if not key.data.receive():
                return
        now, stages = time.monotonic(), [student.latest.get("stage") for student in students]
        if stages[0] != reported and all(stage == stages[0] for stage in stages):
            reported = stages[0]
            arrivals.send(now)
            if reported["lesson"] and reported["step"] in QUESTIONS:
                for student in students:
                    student.answer(QUESTIONS[reported["step"]], random.randrange(3))
        if reported and reported["lesson"] and reported["step"] == GOAL.step - 1:
            for student in students:
                if (late := now - sketched_at[student]) > SKETCH_INTERVAL:
                    sketched_at[student] = now - late % SKETCH_INTERVAL
                    student.socket.sendall(sketch(reported["lesson"], random.randrange(1, 50) / 50))
        if now - garbled_at > 1:
            garbled_at = now
            with suppress(OSError), ScriptedStudent(*door, FIRST_ACCOUNT + count + 1) as garbled:
                garbled.socket.sendall(os.urandom(10_000))


@contextmanager
def live_class(subject, count):
    with Terminal([COMMAND, "teach", subject, "--new"]) as lecturer:
        lecturer.until("students have joined")
        code = re.search(r"reward-lab join (\S+)", lecturer.text)[1]
        arrivals, theirs = multiprocessing.Pipe(duplex=False)
        room = multiprocessing.get_context("fork").Process(
            target=attend, args=(code, count, theirs)
        )
        room.start()
        try:
            lecturer.until(f" {count + 1} joined")
            press(lecturer, "\r", quiet=2)
            yield lecturer, arrivals, code
        finally:
            room.kill()


def reach(lecturer, arrivals, key):
    """Milliseconds from a key until the last student has been sent what it did."""
    while arrivals.poll():
        arrivals.recv()
    start = time.monotonic()
    lecturer.send(key)
    while arrivals not in select.select([arrivals, lecturer.master], [], [])[0]:
        os.read(lecturer.master, 1 << 16)
    took = 1e3 * (arrivals.recv() - start)
    press(lecturer, "", quiet=0.5)
    return took


def spread_of(times, budget):
    return f"median {median(times):.0f} ms, worst {within(max(times), budget, ' ms')}"


def slider(terminal):
    """The median milliseconds of a slider's key, and the CPU time of the app for each."""
    press(terminal, "", quiet=1)
    before = cpu_milliseconds(terminal)
    times = [press(terminal, RIGHT)[0] for _ in range(15)]
    return median(times), (cpu_milliseconds(terminal) - before) / len(times)


def compared(what, in_class, alone, budget=None):
    (took, cpu), (took_alone, cpu_alone) = in_class, alone
    shown = within(took, budget, " ms") if budget else f"{took:.1f} ms"
    print(
        f"{what}: {shown}, which is {took / took_alone:.2f}× the {took_alone:.1f} ms with no "
        f"class; CPU {cpu:.0f} ms and {cpu_alone:.0f} ms"
    )


def lab(count):
    with Terminal([COMMAND, "bandit"]) as terminal:
        terminal.until("quit")
        alone = slider(terminal)
    with live_class("bandit", count) as (lecturer, arrivals, _):
        compared("a slider in the lab", slider(lecturer), alone, SLIDER_BUDGET)
        times = [reach(lecturer, arrivals, LEFT) for _ in range(9)]
        print(f"a slider reaches all {count}: {spread_of(times, STEP_BUDGET)}")


def lesson(count):
    with Terminal([COMMAND, "learn", LESSON.name, "--step", str(GOAL.step)]) as terminal:
        terminal.until("Goal")
        alone = slider(terminal)
    with live_class(LESSON.name, count) as (lecturer, arrivals, code):
        there = "c" * (GOAL.step - 1)
        times = [reach(lecturer, arrivals, key) for key in there + "x" * len(there) + there]
        print(f"a step reaches all {count}: {spread_of(times, STEP_BUDGET)}")
        compared("a slider at a goal, as curves come in", slider(lecturer), alone)
        lecturer.send("A")
        times = []
        for _ in range(9):
            lecturer.until("at the goal now")
            start = time.monotonic()
            lecturer.send("s")
            lecturer.until("Folder")
            times.append(1e3 * (time.monotonic() - start))
            lecturer.send("\t")
            lecturer.until(lambda: "Folder" not in lecturer.text)
        print(f"a dialog opens over everyone's curves: median {median(times):.0f} ms")
        lecturer.send("\r")
        with Terminal([COMMAND, "join", code]) as student:
            student.until(f"Step {GOAL.step} of")
            times = []
            for step in range(GOAL.step - 1, 0, -1):
                press(lecturer, "", quiet=0.5)
                start = time.monotonic()
                lecturer.send("x")
                student.until(f"Step {step} of")
                times.append(1e3 * (time.monotonic() - start))
            print(f"a step is on a real student's screen: {spread_of(times, STEP_BUDGET)}")


if __name__ == "__main__":
    if os.geteuid() != 0:
        sys.exit("Run this as root: each scripted student needs an account of its own.")
    students = int(sys.argv[1]) if sys.argv[1:] else 100
    with TemporaryDirectory() as state:
        os.environ |= {"XDG_STATE_HOME": state, "TERM": "xterm-256color", "LC_ALL": "C.UTF-8"}
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed package has its bytecode
        lab(students)
        lesson(students)
