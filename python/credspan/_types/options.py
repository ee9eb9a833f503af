"""The keyword arguments that every function on draws takes."""

from collections.abc import Mapping
from typing import Any, Literal, TypedDict, cast

from credspan._words import suggest


class Options(TypedDict, total=False):
    """Where the draws are and what is known about them."""

    axis: int | str | tuple[int | str, ...] | None
    chain_axis: int | str | None
    weights: Any
    log_weights: Any
    nan_policy: Literal["propagate", "omit", "raise"]
    period: Any
    bounds: Any
    independent: bool | None
    group: str | None
    burn_in: float | Literal["auto"] | None


# What other libraries call the same things.
_ELSEWHERE = {
    "alpha": "pass prob, which is 1 - alpha",
    "ci_prob": "pass prob",
    "circular": "pass period, such as period=2*np.pi",
    "dim": "pass the dimension's name as axis",
    "discard": "pass burn_in",
    "hdi_prob": "pass prob",
    "multimodal": "call hpd_region",
    "skipna": 'pass nan_policy="omit"',
    "var_names": "select the variables first",
}


def check_names(options: Mapping[str, Any]) -> None:
    """Refuse a keyword that is not one of the options."""
    for name in options:
        if name not in Options.__optional_keys__:
            hint = _ELSEWHERE.get(name) or suggest(name, Options.__annotations__, "those for draws")
            raise TypeError(f"unexpected keyword argument {name!r}; {hint}")


def changed(options: Options, **changes: Any) -> Options:
    """A copy of the options with some replaced."""
    return cast(Options, options | changes)


def refuse_axes(options: Options, what: str) -> None:
    """Refuse `axis` and `chain_axis` for an input whose layout is fixed."""
    for name in ("axis", "chain_axis"):
        if options.get(name) is not None:
            raise ValueError(f"{what} already says where its draws are; leave out {name}")
