"""The vector back end and the number of threads, which the environment sets at import."""

import os

from credspan import _core


def show_config() -> None:
    """Print the version, the vector back end and the most threads that a call uses.

    Set ``CREDSPAN_SIMD`` (``scalar``, ``avx2``, ``avx512`` or ``neon``) or ``CREDSPAN_THREADS``
    before importing credspan to change them. Neither changes any result.
    """
    print(f"credspan {_core.VERSION}")
    print(f"SIMD back end: {_core.backend()}")
    print(f"Threads: {_core.thread_limit()}")


def _read_environment() -> None:
    if backend := os.environ.get("CREDSPAN_SIMD", "").strip():
        try:
            _core.set_backend(backend.lower())
        except ValueError as error:
            raise ValueError(f"CREDSPAN_SIMD={backend}: {error}") from None
    if threads := os.environ.get("CREDSPAN_THREADS", "").strip():
        if not threads.isdecimal() or int(threads) < 1:
            raise ValueError(f"CREDSPAN_THREADS must be a whole number from 1 up, not {threads!r}")
        _core.set_threads(min(int(threads), _core.thread_limit()))


_read_environment()
