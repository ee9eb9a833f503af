"""What a format's reader is asked for."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from credspan._data.names import check_distinct
from credspan._data.selection import Selection
from credspan._types.options import Options


class Request(NamedTuple):
    """The arguments of `read` that a reader acts on."""

    selection: Selection
    names: Sequence[str] | None
    options: Options
    """Where the draws and their weights are, for the formats that do not say."""
    progress: bool | None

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
        is_named = str(files).partition(", ")[0] in str(error)
        raise ValueError(str(error) if is_named else f"{files}: {error}") from None
