"""The types of what public functions return, for editors and type checkers."""

from typing import TYPE_CHECKING, Any, TypeAlias

PerParameter: TypeAlias = Any
"""A value for each parameter, labelled as the input was: a float, an array, a dict, a Series or an
xarray object. A union of these would make every caller test which one it got."""

if TYPE_CHECKING:  # a default needs Python 3.13 at run time
    from typing_extensions import TypeVar

    Value = TypeVar("Value", covariant=True, default=PerParameter)
else:
    from typing import TypeVar

    Value = TypeVar("Value", covariant=True)
