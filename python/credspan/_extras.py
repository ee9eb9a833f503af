"""Importing the libraries that come with an optional extra."""

from importlib import import_module
from typing import Any


def require(module: str, extra: str) -> Any:
    """Import `module`, or say which extra provides it."""
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            f"this needs {error.name}, which comes with credspan's {extra!r} extra. "
            f'In a clone of credspan, run: pip install ".[{extra}]"',
            name=error.name,
        ) from error
