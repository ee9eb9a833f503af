"""Wording that messages share."""

from collections.abc import Collection, Iterable

_LISTED = 12


def listing(items: Iterable[object], most: int = 5) -> str:
    """The first few items, and how many more there are."""
    words = [str(item) for item in items]
    more = f" and {len(words) - most:,} more" if len(words) > most else ""
    return ", ".join(words[:most]) + more


def suggest(name: str, known: Collection[str], what: str) -> str:
    """The nearest of the `known` names, or else a list of them."""
    from difflib import get_close_matches

    for near in get_close_matches(name, known, 1, cutoff=0.7):
        return f"did you mean {near!r}?"
    return f"{what} are {listing(known, _LISTED)}"
