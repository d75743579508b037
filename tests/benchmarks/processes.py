"""Timing a whole process, from launch to exit."""

import compileall
import os
import resource
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

COMMAND = str(Path(sys.executable).with_name("reward-lab"))


class Timing(NamedTuple):
    clock: float
    cpu: float
    output: str


def compile_bytecode():
    """Do what pip does on installing. A checkout lacks it where Python may write none."""
    for folder in "api", "charts", "engine", "scenarios", "tui":
        compileall.compile_dir(Path(__file__).parents[2] / folder, quiet=1)


def timed(arguments, cache=None):
    """Run a process. `cache` is a folder to use in place of the user's cache of machine code."""
    environment = os.environ | ({"XDG_CACHE_HOME": str(cache)} if cache else {})
    cpu, clock = _seconds_of_children(), time.perf_counter()
    done = subprocess.run(arguments, capture_output=True, text=True, env=environment)
    found_a_problem = done.returncode == 1 and "check" in arguments
    if done.returncode and not found_a_problem:
        raise RuntimeError(f"{arguments} failed:\n{done.stderr}")
    return Timing(time.perf_counter() - clock, _seconds_of_children() - cpu, done.stdout)


def _seconds_of_children():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime
