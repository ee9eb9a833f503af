"""Progress bars that keep out of logs and pipes."""

import sys
from collections.abc import Iterable
from typing import Any

# A call that ends sooner than this many seconds shows no bar unless one was asked for.
DELAY = 0.5


def progress_bar(
    iterable: Iterable[Any] | None = None, *, show: bool | None = None, **settings: Any
) -> Any:
    """A tqdm bar on standard error, made with tqdm's own `settings`.

    With `show=None` it appears only on a terminal or in a notebook, and is cleared at the end.
    """
    from tqdm import tqdm

    if show is None:
        show = _watched()
        settings = {"delay": DELAY, "leave": False} | settings
    return tqdm(iterable, disable=not show, **settings)


def _watched() -> bool:
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    return hasattr(shell, "kernel") or (sys.stderr is not None and sys.stderr.isatty())
