"""Rough treatment of a call, for a child process to run."""

import contextlib
import signal
import sys
import threading
from pathlib import Path

import numpy as np
import pytest

from reliability import calls


def run(trial, name):
    """Put a call through a trial, after which it must work as before."""
    x = calls.draws()
    before = calls.answer(name, x)
    trial(calls.CALLS[name])
    assert calls.answer(name, x) == before


def interrupt(call):
    # Hours of work in little memory, so that the test ends only if the call answers the signal.
    endless = np.broadcast_to(calls.draws(4_000_000, 1), (4_000_000, 1_000_000))
    signal.signal(signal.SIGVTALRM, signal.default_int_handler)
    signal.setitimer(signal.ITIMER_VIRTUAL, 0.2)
    with pytest.raises(KeyboardInterrupt):
        call(endless)


def exhaust_memory(call):
    import resource  # not on Windows

    # One parameter's draws, as float64, take four times the memory that is left.
    values = np.zeros(30_000_001, np.float32)
    values[::10_007] = 1
    x = np.lib.stride_tricks.sliding_window_view(values, 2)
    in_use = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    limits = resource.getrlimit(resource.RLIMIT_AS)
    resource.setrlimit(resource.RLIMIT_AS, (in_use + 60_000_000, limits[1]))
    # Some calls need no copy of the draws, and succeed.
    with contextlib.suppress(MemoryError):
        call(x)
    resource.setrlimit(resource.RLIMIT_AS, limits)


def race(call):
    sys.setswitchinterval(1e-4)
    done = threading.Event()

    def scribble(x, original):
        while not done.is_set():
            for factor in (1e9, -1, 0, np.inf, 1, np.nan, 1):
                np.multiply(original, factor, out=x)

    arrays = [calls.draws(), np.ascontiguousarray(calls.draws()), calls.draws(100_000, 2)]
    for x in arrays:
        done.clear()
        writer = threading.Thread(target=scribble, args=(x, x.copy("K")), daemon=True)
        writer.start()
        for _ in range(10):
            with contextlib.suppress(ValueError, RuntimeError), np.errstate(all="ignore"):
                call(x)
        done.set()
        writer.join()
