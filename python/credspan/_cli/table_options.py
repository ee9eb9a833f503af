"""The options of `credspan summary` that say what its table holds."""

import math
import os
import re
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Sequence
from typing import Any

_NUMBERS = re.compile(r"[-+]?(inf|[\d.]+(e[-+]?\d+)?)?([,:][-+]?(inf|[\d.]+(e[-+]?\d+)?)?)*", re.I)
_TAKE_NUMBERS = ("--prob", "--ref", "--rope")


def add_to(parser: ArgumentParser) -> None:
    """Add the options."""
    add = parser.add_argument_group("what the table holds").add_argument
    add(
        "--prob",
        type=_levels,
        action="extend",
        metavar="P [P ...]",
        help="the level, or several (default: 0.95)",
    )
    add(
        "--ref",
        type=_ref,
        action="append",
        metavar="[NAME=]X",
        help="add p_above, the probability above X; with names, may be repeated",
    )
    add(
        "--rope",
        type=_rope,
        action="append",
        metavar="[NAME=]LO:HI",
        help="add p_rope, the probability from LO to HI; with names, may be repeated",
    )
    add("--columns", nargs="+", action="extend", metavar="NAME", help="such as mean lower upper")
    add("--digits", type=int, metavar="N", help="decimals (default: as the errors support)")
    add("--brackets", action="store_true", help="write each interval as 0.31 [0.09, 0.59]")


def with_numbers_joined(arguments: Sequence[str]) -> list[str]:
    """``--prob 0.5 0.9`` as ``--prob=0.5,0.9``, and likewise for --ref and --rope.

    On its own, argparse would take a file after the levels for another level, and ``-1:1`` for an
    option.
    """
    joined: list[str] = []
    for argument in arguments:
        option, equals, _ = joined[-1].partition("=") if joined else ("", "", "")
        is_number = argument != "-" and _NUMBERS.fullmatch(argument)
        if option in _TAKE_NUMBERS and is_number and not (equals and os.path.exists(argument)):
            joined[-1] += f"{',' if equals else '='}{argument}"
        else:
            joined.append(argument)
    return joined


def statistics(args: Namespace) -> dict[str, Any]:
    """The arguments of `summary`."""
    prob = args.prob or [0.95]
    return {
        "prob": prob if len(prob) > 1 else prob[0],
        "ref": _by_name(args.ref, "--ref"),
        "rope": _by_name(args.rope, "--rope"),
    }


def appearance(args: Namespace) -> dict[str, Any]:
    """The arguments of the method that prints the table."""
    columns = args.columns and [name for each in args.columns for name in each.split(",") if name]
    chosen = {"columns": columns, "digits": args.digits}
    if args.format not in ("csv", "json"):
        return chosen | {"notes": False, "style": "brackets" if args.brackets else None}
    if args.brackets:
        raise ValueError(f"--brackets is for printed tables, and {args.format} has plain numbers")
    return chosen


def _by_name(given: list[tuple[str, Any]] | None, option: str) -> Any:
    values = dict(given or ())
    if "" in values and len(given or ()) > 1:
        raise ValueError(f"give {option} once for all parameters, or each time with a name")
    return values.get("", values or None)


def _levels(text: str) -> list[float]:
    try:
        return [float(level) for level in text.split(",")]
    except ValueError:
        raise ArgumentTypeError(f"expected levels such as 0.5 0.9, not {text!r}") from None


def _ref(text: str) -> tuple[str, float]:
    name, _, value = text.rpartition("=")
    try:
        return name, float(value)
    except ValueError:
        raise ArgumentTypeError(f"expected a number or NAME=X, not {text!r}") from None


def _rope(text: str) -> tuple[str, tuple[float, float]]:
    name, _, limits = text.rpartition("=")
    try:
        lower, upper = re.split("[,:]", limits)
        return name, (float(lower or -math.inf), float(upper or math.inf))
    except ValueError:
        raise ArgumentTypeError(f"expected LO:HI or NAME=LO:HI, not {text!r}") from None
