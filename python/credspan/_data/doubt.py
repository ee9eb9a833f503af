"""A note that is a problem with the whole run."""


class Doubt(str):
    """A note that makes every row of a summary doubtful. It travels among the others, as text."""

    __slots__ = ()
