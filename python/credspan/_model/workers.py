"""Running the log-likelihood on a pool, even if it is a lambda or a closure."""

import os
import pickle
import uuid
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Any, NamedTuple, Protocol
from weakref import WeakValueDictionary

import numpy as np

from credspan._model.likelihood import Arguments
from credspan._sampler import OnFailure
from credspan._types.coercion import Floats

Likelihood = Callable[[Arguments, OnFailure], Floats]

# A thread finds the likelihood in _RUNNING. Another process is sent the likelihood once, with its
# data, and keeps the latest one in _RECEIVED.
_RUNNING: WeakValueDictionary[str, "Pooled"] = WeakValueDictionary()
_RECEIVED: dict[str, Likelihood] = {}


class Pool(Protocol):
    """Anything with a `map` method, such as a pool of processes or an executor."""

    def map(self, function: Callable[[Any], Any], tasks: Iterable[Any], /) -> Iterable[Any]: ...


class _Task(NamedTuple):
    key: str
    arguments: Arguments
    on_failure: OnFailure
    pickled: bytes | None = None


class Pooled:
    """Calls a likelihood through `pool.map`, in one share of the points for each worker."""

    def __init__(self, likelihood: Likelihood, pool: Pool) -> None:
        if not callable(getattr(pool, "map", None)):
            raise TypeError(
                f"pool must have a map method, as multiprocessing.Pool() has, not be {pool!r}"
            )
        self.likelihood, self._pool, self._key = likelihood, pool, uuid.uuid4().hex
        # Pools have no common way to give their size: these are those of multiprocessing,
        # concurrent.futures and schwimmbad.
        sizes = (getattr(pool, name, None) for name in ("_processes", "_max_workers", "size"))
        self._workers = next((n for n in sizes if isinstance(n, int)), os.cpu_count()) or 1
        _RUNNING[self._key] = self

    def __call__(self, arguments: Arguments, on_failure: OnFailure) -> Floats:
        count = len(next(iter(arguments.values())))
        tasks = [
            _Task(self._key, {name: a[share] for name, a in arguments.items()}, on_failure)
            for share in np.array_split(np.arange(count), min(self._workers, count))
        ]
        results = list(self._pool.map(_work, tasks))
        if missed := [i for i, result in enumerate(results) if result is None]:
            again = [tasks[i]._replace(pickled=self._pickled) for i in missed]
            for i, result in zip(missed, self._pool.map(_work, again), strict=True):
                results[i] = result
        return np.concatenate(results)

    @cached_property
    def _pickled(self) -> bytes:
        import cloudpickle

        try:
            return bytes(cloudpickle.dumps(self.likelihood))
        except (pickle.PicklingError, TypeError, RuntimeError) as error:
            raise TypeError(
                f"the model cannot be pickled for the pool's processes: {error}. Define it in "
                "a module that they can import, or use multiprocessing.pool.ThreadPool or no pool"
            ) from error


def _work(task: _Task) -> Floats | None:
    """The results, or None from a process that has yet to be sent the likelihood."""
    running = _RUNNING.get(task.key)
    likelihood = _RECEIVED.get(task.key) if running is None else running.likelihood
    if likelihood is None:
        if task.pickled is None:
            return None
        _RECEIVED.clear()
        likelihood = _RECEIVED[task.key] = pickle.loads(task.pickled)
    return likelihood(task.arguments, task.on_failure)
