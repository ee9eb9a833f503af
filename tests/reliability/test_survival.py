"""The interpreter outlives Ctrl-C and a lack of memory.

Each case runs in a child process, so that a crash or a hang fails that case alone.
"""

import multiprocessing
import sys

import pytest

from reliability import calls, trials

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's limits and timers")

TIMEOUT = 120


def survives(trial, name):
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["numpy", "pytest"])
    child = context.Process(target=trials.run, args=(trial, name))
    child.start()
    child.join(TIMEOUT)
    status = child.exitcode
    child.kill()
    assert status == 0


@pytest.mark.parametrize("name", calls.MARGINAL)
def test_ctrl_c_stops_a_long_call(name):
    survives(trials.interrupt, name)


@pytest.mark.parametrize("name", calls.CALLS)
def test_a_failed_allocation_is_a_memory_error(name):
    survives(trials.exhaust_memory, name)
