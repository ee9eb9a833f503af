"""Rough treatment of a call, for a child process to run."""

import contextlib
import signal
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
