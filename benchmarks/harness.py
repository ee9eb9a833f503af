"""Times credspan beside its peers, in turns, on the same fresh data."""

import argparse
import gc
import statistics
import time
from collections.abc import Callable, Iterable, Mapping
from importlib import import_module
from typing import Any, NamedTuple

import numpy as np

Call = Callable[[Any], object]

ROUND_SECONDS = 0.02
MAX_INPUTS = 200


class Case(NamedTuple):
    """One row of a table. `make` builds an input, which `ours` and each peer are called on."""

    name: str
    make: Callable[[np.random.Generator], Any]
    ours: Call
    peers: Mapping[str, Call]
    rounds: int = 5
    peer_share: float = 1
    """The share of our work that the peers are given, if all of it would take them too long."""


class Timing(NamedTuple):
    """Median seconds per call."""

    name: str
    ours: float
    peer: float
    peer_name: str


def measure(case: Case) -> Timing:
    """Time a case. No call sees an input twice, so no branch predictor can learn one."""
    rng = np.random.default_rng(2027)
    calls = {"": case.ours, **case.peers}
    warm_up = case.make(rng)
    slowest = 0.0
    for call in calls.values():
        seconds = _seconds(call, [warm_up])
        slowest = max(slowest, _seconds(call, [warm_up]) if seconds < 1 else seconds)
    count = int(np.clip(ROUND_SECONDS / slowest, 1, MAX_INPUTS))
    times: dict[str, list[float]] = {name: [] for name in calls}
    for _ in range(case.rounds):
        inputs = [case.make(rng) for _ in range(count)]
        for name, call in calls.items():
            if slowest < ROUND_SECONDS:
                call(warm_up)  # brings its code back into the caches
            times[name].append(_seconds(call, inputs))
    medians = {name: statistics.median(seconds) for name, seconds in times.items()}
    fastest = min(case.peers, key=medians.__getitem__)
    return Timing(case.name, medians[""], medians[fastest] / case.peer_share, fastest)


def measure_module(name: str) -> list[Timing]:
    """Time the `cases()` of one module of this package."""
    return [measure(case) for case in import_module(f"benchmarks.{name}").cases()]


def _seconds(call: Call, inputs: list[Any]) -> float:
    gc.disable()
    try:
        start = time.perf_counter()
        for data in inputs:
            call(data)
        return (time.perf_counter() - start) / len(inputs)
    finally:
        gc.enable()


def print_table(timings: Iterable[Timing]) -> None:
    """Print a Markdown table, row by row."""
    print("| Work | credspan | Fastest peer | Its time | Ratio |")
    print("|---|--:|---|--:|--:|")
    for name, ours, peer, peer_name in timings:
        cells = [name, _duration(ours), peer_name, _duration(peer), f"{peer / ours:.1f}×"]
        print("|", " | ".join(cells), "|", flush=True)


def _duration(seconds: float) -> str:
    scale, unit = (1, "s") if seconds >= 1 else (1e3, "ms") if seconds >= 1e-3 else (1e6, "µs")
    return f"{seconds * scale:.3g} {unit}"


def main(cases: Iterable[Case]) -> None:
    """The command line of one benchmark module: `if __name__ == "__main__": main(cases())`."""
    parser = argparse.ArgumentParser(description="Time credspan beside its peers.")
    parser.add_argument("words", nargs="*", help="run only the rows whose names hold all of these")
    words = parser.parse_args().words
    print_table(measure(case) for case in cases if all(word in case.name for word in words))
