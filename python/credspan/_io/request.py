"""What a format's reader is asked for."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from credspan._data.names import check_distinct
from credspan._types.options import Options
from credspan._words import listing, suggest


class Selection:
    """Names of parameters, with ``*`` and ``?`` as wildcards. Brackets stand for themselves."""

    def __init__(self, patterns: str | Iterable[str] | None, unwanted: str = "") -> None:
        """Without `patterns`, every name is wanted but those that match `unwanted`."""
        self._unwanted = unwanted
        if patterns is None:
            patterns = ()
        elif not (patterns := [patterns] if isinstance(patterns, str) else list(patterns)):
            raise ValueError("variables is empty; leave it out to read every parameter")
        if not all(isinstance(pattern, str) for pattern in patterns):
            raise TypeError(f"variables must be names, such as 'theta[*]', not {patterns!r}")
        self.patterns = {pattern: _compile(pattern) for pattern in patterns}

    def pick(self, names: Collection[str]) -> list[str]:
        """The `names` that are wanted, in their own order. Every pattern must match one."""
        if not self.patterns:
            unwanted = set(matching(self._unwanted, names))
            if unwanted and len(unwanted) == len(names):
                raise ValueError(f"there are no parameters, only {listing(names)}")
            return [name for name in names if name not in unwanted]
        picked: set[str] = set()
        for pattern, expression in self.patterns.items():
            if not (matches := list(filter(expression.fullmatch, names))):
                raise ValueError(f"no parameter matches {pattern!r}; {_hint(pattern, names)}")
            picked.update(matches)
        return [name for name in names if name in picked]

    def candidates(self, variables: Collection[str]) -> list[str]:
        """The `variables` of which some element may be wanted."""
        starts = [re.split(r"[*?]", pattern)[0] for pattern in self.patterns]
        found = [
            name
            for name in variables
            if any(f"{name}[".startswith(s) or s.startswith(f"{name}[") for s in starts)
        ]
        return found or self.pick(variables)

    def names_exactly(self, name: str) -> bool:
        """Whether `name` was asked for in full, which brings in even a bookkeeping column."""
        return name in self.patterns


def matching(expression: str, names: Iterable[str]) -> list[str]:
    """The names that a regular expression matches in any letter case; none if it is empty."""
    return list(filter(re.compile(expression, re.I).fullmatch, names)) if expression else []


def _compile(pattern: str) -> re.Pattern[str]:
    wildcards = {"*": ".*", "?": ".", ",": ", ?"}
    letters = re.sub(r"\*+", "*", pattern.replace(", ", ","))
    # The name of a variable takes in its elements.
    return re.compile("".join(wildcards.get(c) or re.escape(c) for c in letters) + r"(\[.*\])?")


def _hint(pattern: str, names: Collection[str]) -> str:
    return suggest(pattern, dict.fromkeys(name.partition("[")[0] for name in names), "the names")


class Request(NamedTuple):
    """The arguments of `read` that a reader acts on."""

    selection: Selection
    names: Sequence[str] | None
    options: Options
    """Where the draws and their weights are, for the formats that do not say."""
    progress: bool | None

    @property
    def mentioned(self) -> list[str]:
        """The columns or variables that options such as `weights` name."""
        return [value for value in self.options.values() if isinstance(value, str)]

    def unnamed(self, count: int) -> list[str]:
        """What to call `count` columns that have no names in their file."""
        if self.names is None:
            return [f"x[{at}]" for at in range(count)] if count > 1 else ["x"]
        if len(self.names) != count:
            raise ValueError(
                f"names must have one entry per parameter: {count}, not {len(self.names)}"
            )
        check_distinct(self.names)
        return list(self.names)


@contextmanager
def blaming(files: object) -> Iterator[None]:
    """Name `files` in the errors of the adapters, which know nothing of them."""
    try:
        yield
    except (TypeError, ValueError) as error:
        raise ValueError(f"{files}: {error}") from None


def divergence_notes(count: int, total: int) -> list[str]:
    """A note on Hamiltonian Monte Carlo's divergences, if there were any."""
    note = (
        f"{count:,} of {total:,} transitions diverged, so the draws may miss part of the "
        "posterior. Raise the target acceptance rate or reparameterise the model."
    )
    return [note] if count else []
