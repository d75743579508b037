"""Ctrl-C ends a command at once, whatever it is doing, and leaves nothing half-written."""

import signal
import sys
import time
from pathlib import Path

import pytest
from driving import Terminal
from support import write

from reward_lab import api

# Each script prints "busy" and then enters work that Python cannot interrupt.
IN_A_KERNEL = """
from pathlib import Path
from reward_lab.engine.core import files, interrupts, jit, work

@jit.Kernel
def spin(x, steps):
    for _ in range(steps):
        x = 3.9 * x * (1 - x)
    return x

def pieces():
    yield "half of a file"
    spin(0.3, 1)
    print("busy", flush=True)
    yield from work.in_parallel(lambda x: spin(x, 10**15), [0.2, 0.3], 2, jobs={jobs})

interrupts.watch_for_interrupts()
files.write_text(Path("out.csv"), pieces())
"""
IN_LLVM = """
import sys
from numba.core.codegen import JitEngine
from reward_lab.engine.equations import emit, interpreter
from reward_lab.tui.cli import main

interpreter.MAX_COMPILED_STEPS = 10**9
emit_block = emit.Emitter.emit_block
finalize = JitEngine.finalize_object

def emit_and_watch(emitter, plan):
    emit_block(emitter, plan)
    if sum(map(len, plan.loops)) > 500:
        JitEngine.finalize_object = announce_and_finalize

def announce_and_finalize(engine):
    print("busy", flush=True)
    finalize(engine)

emit.Emitter.emit_block = emit_and_watch
sys.argv[1:] = "sweep bandit --data d.csv --learner mine.toml --vary b=0:1:2 -o out.csv".split()
sys.exit(main())
"""
SLOW_TO_COMPILE = '''
format = 1
task = "bandit"
start = "G = table(b, 150)"
trial = """
choose(softmax([G[0], G[1]]))
G = exp(-exp(-b * G * reward))
"""
[parameters]
b = 0.3
'''


def interrupt(script, cache):
    """Press Ctrl-C once the script is busy, check how it ends, and return all that it printed."""
    command = [sys.executable, write("script.py", script)]
    with Terminal(command, env={"XDG_CACHE_HOME": str(cache)}) as terminal:
        terminal.until(lambda: b"busy" in terminal.output or terminal.process.poll() is not None)
        time.sleep(0.1)
        terminal.send("\x03")
        terminal.process.wait(timeout=1)
        assert terminal.status() == 130
    assert terminal.output.endswith(b"Cancelled.\r\n")
    assert b"Traceback" not in terminal.output
    assert not [*Path().glob("out.csv"), *Path().rglob("*.part"), *cache.rglob("learner_*")]
    return terminal.output


@pytest.mark.parametrize("jobs", [1, 2])
def test_in_a_kernel_of_the_main_thread_or_of_workers(jobs, tmp_path):
    interrupt(IN_A_KERNEL.format(jobs=jobs), tmp_path / "cache")


def test_while_llvm_compiles_behind_a_progress_bar(tmp_path):
    write("mine.toml", SLOW_TO_COMPILE)
    write("d.csv", "participant,action,reward\n" + "1,0,1\n1,1,0\n" * 5)
    output = interrupt(IN_LLVM, tmp_path / "cache")
    show_cursor, hide_cursor = b"\x1b[?25h", b"\x1b[?25l"
    assert output.rfind(show_cursor) > output.rfind(hide_cursor) >= 0


def test_a_host_program_keeps_its_own_signal_handling(cli):
    def handlers():
        wakeup = signal.set_wakeup_fd(-1)
        signal.set_wakeup_fd(wakeup)
        return wakeup, *map(signal.getsignal, (signal.SIGINT, signal.SIGTERM, signal.SIGHUP))

    before = handlers()
    api.run("step")
    assert cli("run step -o out.csv")[0] == 0
    assert handlers() == before
