"""The reader of numeric text."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeAlias, final

import numpy as np
from numpy.typing import NDArray

_Dialect: TypeAlias = tuple[str, bool, str, bool]

MAX_LINE: int
EMPTY_BITS: int
TEXT_BITS: int

@final
class Rows:
    @property
    def count(self) -> int: ...
    @property
    def unterminated(self) -> str | None: ...

def split(line: str, dialect: _Dialect) -> list[str]: ...
def kinds(line: str, dialect: _Dialect, limit: int) -> str: ...
def scan(bodies: Sequence[tuple[str, Path | bytes, int, int, _Dialect]]) -> list[Rows]: ...
def parse(
    parts: Sequence[tuple[Rows, int, int, Sequence[int | None]]],
    labels: bool,
    out: NDArray[np.float64],
    progress: Callable[[float], object],
) -> tuple[dict[int, tuple[int, int, str]], dict[int, dict[int, str]], bool]: ...
