import pytest

from credspan import _core


@pytest.fixture
def everywhere():
    """A function that yields once on each back end, with one thread and with two."""
    backend, threads = _core.backend(), _core.thread_limit()

    def settings():
        for name in _core.backends():
            for limit in (1, 2):
                _core.set_backend(name)
                _core.set_threads(limit)
                yield f"{name} on {limit} threads"

    yield settings
    _core.set_backend(backend)
    _core.set_threads(threads)
