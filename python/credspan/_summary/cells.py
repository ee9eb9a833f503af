"""One row's numbers as text, each with the digits that its error supports."""

import math
from collections.abc import Mapping

from credspan._results.digits import place_of, rounded
from credspan._results.region import Region
from credspan._types.coercion import Floats

# However large the errors, print enough digits to resolve this fraction of the interval's width.
_RESOLUTION = 1 / 20
# A number without Monte Carlo error resolves this fraction of the width.
_EXACT_RESOLUTION = 1e-3
# The last digit of an exact figure is worth more than twice its numerical error.
_MARGIN = 20
# Averages over the draws, which can be far less certain than the interval is wide.
_AVERAGES = ("mean", "sd", "difference", "expected_loss")

DEFAULTS = dict.fromkeys(("period", "constant", "discrete", "flat", "exact", "baseline"), 0.0)
DEFAULTS |= dict.fromkeys(("lower", "upper", "mcse_lower", "mcse_upper", "sd"), math.nan)
DEFAULTS |= {"floor": -math.inf, "ceiling": math.inf, "ess_bulk": math.nan}
_OF_EVERY_GROUP = ("p_best", "expected_loss")


class Row:
    """One parameter's numbers at one level, and how finely each is known.

    Beside the columns, `values` may hold the entries of `DEFAULTS`, and for a column such as
    ``mean`` its Monte Carlo error ``mcse_mean`` or, if exact, its numerical error ``error_mean``.
    `decimals` has the columns whose digits the user has set.
    """

    def __init__(
        self,
        values: Mapping[str, float],
        decimals: Mapping[str, int],
        region: Region | None = None,
        piece_errors: Floats | None = None,
    ) -> None:
        self.values, self.decimals = DEFAULTS | dict(values), decimals
        self._region, self._piece_errors = region, piece_errors
        self._width = self.gap(self.values["lower"], self.values["upper"])
        self._scale = self._width if 0 < self._width < math.inf else self.values["sd"]
        self._end_places = self._own_place("lower"), self._own_place("upper")

    def gap(self, lower: float, upper: float) -> float:
        """`upper` − `lower`, measured upwards round the circle for angles."""
        period = self.values["period"]
        return (upper - lower) % period if period else upper - lower

    def cell(self, column: str) -> str:
        """The rounded text of a column. It is empty if the column does not apply to this row."""
        value, is_probability = self.values[column], column.startswith("p_")
        if self.values["baseline"] and not column.endswith(_OF_EVERY_GROUP):
            return ""
        # An event that never or always happened has no error to show, and an exact row no ESS.
        is_unmeasured = self.values["exact"] or column.endswith(_OF_EVERY_GROUP)
        if is_unmeasured and math.isnan(value) and column.startswith(("mcse", "ess", "rhat")):
            return ""
        if is_probability:
            return "" if math.isnan(value) else self._probability(column)
        if column == "rhat":
            digits = max(self.decimals.get(column, 3), 2)
            return f"{value:.{digits}f}" if not value >= 10 else f"{value:.3g}"
        if column.startswith("ess") or column == "pieces":
            return rounded(value, max((place_of(value) or 0) - 2, 0) if value < 1e6 else 0)
        if column.startswith("mcse"):
            text = self.text(column, value, place_of(value))
            is_lost = value and column in self.decimals and not float(text)
            return (
                f"<{self.text(column, 10.0 ** -self.decimals[column], None)}" if is_lost else text
            )
        return self.text(column, value, self.place(column))

    def text(self, column: str, value: float, place: int | None) -> str:
        """`value` to the digit worth 10**place, unless the user has set the column's digits."""
        if column in self.decimals:
            return f"{value:z.{self.decimals[column]}f}"
        return rounded(value, self._visible(column, value, place))

    def place(self, column: str) -> int | None:
        """The power of ten of the last digit worth printing; None for a value known exactly."""
        if column not in ("lower", "upper"):
            return self._own_place(column)
        lower, upper = self._end_places
        # Ends that are known about equally well get the same last digit.
        smaller, larger = sorted((self.values["mcse_lower"], self.values["mcse_upper"]))
        if lower is not None and upper is not None and larger < 3 * smaller:
            return max(lower, upper)
        return lower if column == "lower" else upper

    def shared_place(self, center: str | None) -> int | None:
        """One last digit for both ends and `center`, for an interval that is a single cell."""
        places = [place for end in ("lower", "upper") if (place := self.place(end)) is not None]
        if not places:
            return None
        place = max(min(places), max(places) - 1)
        if center is not None:
            # On a very skewed posterior, that digit could hide the short side altogether.
            lower, middle, upper = (self.values[c] for c in ("lower", center, "upper"))
            side = place_of(min(self.gap(lower, middle), self.gap(middle, upper)))
            place = place if side is None else max(min(place, side - 1), min(places))
        return place

    def pieces(self) -> list[tuple["Row", float]]:
        """A row for each piece of the region, and its mass, if there are several."""
        if self._region is None or len(self._region) == 1:
            return []
        unknown = [[0.0 if self.values["exact"] else math.nan] * 2] * len(self._region)
        errors = unknown if self._piece_errors is None else self._piece_errors.tolist()
        columns = "lower", "upper", "mcse_lower", "mcse_upper"
        rows = [
            Row(self.values | dict(zip(columns, ends + pair, strict=True)), self.decimals)
            for ends, pair in zip(self._region.pieces.tolist(), errors, strict=True)
        ]
        return list(zip(rows, self._region.masses.tolist(), strict=True))

    def limit(self) -> tuple[str, str, str] | None:
        """For a posterior piled at one known bound: the free end's column, relation and value."""
        if self._region is None or len(self._region) > 1 or self.values["flat"]:
            return None
        (lower, upper), *_ = self._region.pieces.tolist()
        at_floor, at_ceiling = lower == self.values["floor"], upper == self.values["ceiling"]
        if at_floor == at_ceiling or not 0 < upper - lower < math.inf:
            return None
        column, relation, value = ("upper", "<", upper) if at_floor else ("lower", ">", lower)
        relation += "=" if self.values["discrete"] else ""
        return column, relation, self.text(column, value, self.place(column))

    def _own_place(self, column: str) -> int | None:
        values = self.values
        if values["constant"] == 1 and column != "expected_loss":
            return None
        if column == "mode" and not values["exact"]:
            # Its error falls like ESS^(−1/3), and the median's like ESS^(−1/2).
            error = values["mcse_median"] * max(1.0, values["ess_bulk"]) ** (1 / 6)
        else:
            error = 0.0 if values["exact"] else values[f"mcse_{column}"]
        # Groups' losses are on one scale, whatever the width of each one's interval.
        scale = values["loss_scale"] if column == "expected_loss" else self._scale
        if values["exact"]:
            numerical = values.get(f"error_{column}", 0.0)
            place = place_of(max(scale * _EXACT_RESOLUTION, _MARGIN * numerical))
        elif not error > 0:
            # An error of 0 earns three digits of the width, and an unknown error only the minimum.
            place = place_of(scale * (_EXACT_RESOLUTION if error == 0 else _RESOLUTION))
        elif column in _AVERAGES:
            place = place_of(error)
        else:
            place = place_of(min(error, self._width * _RESOLUTION or error))
        # A count, or a whole number that many draws share, needs no decimals.
        is_count = values["discrete"] and column not in _AVERAGES
        is_shared = error == 0 and not values["exact"]
        is_whole = (is_count or is_shared) and float(values[column]).is_integer()
        return max(place, 0) if is_whole and place is not None else place

    def _visible(self, column: str, value: float, place: int | None) -> int | None:
        """`place`, or the value's first digit if a large error would otherwise print it as 0.

        "0.00" may stand if its digits resolve the interval, and 0 is a plausible value.
        """
        first = place_of(abs(value))
        if place is None or first is None or abs(value) > 10.0**place / 2:
            return place
        resolved = place_of(self._scale * _RESOLUTION)
        is_fine = "." in rounded(value, place) and resolved is not None and place <= resolved
        lower, upper = self.values["lower"], self.values["upper"]
        is_plausible = column in ("lower", "upper") or lower <= 0 <= upper
        return place if self.values["exact"] or (is_fine and is_plausible) else first

    def _probability(self, column: str) -> str:
        """Two to four decimals. Neither draws nor rounding can show that an event is certain."""
        values = self.values
        value, error = values[column], values.get(f"mcse_{column}", math.nan)
        if values["constant"] == 1 and value in (0, 1):
            return f"{value:.0f}"
        if values["exact"]:
            digits = -(place_of(max(1e-4, _MARGIN * values.get(f"error_{column}", 0.0))) or 0)
        elif error > 0:
            digits = min(max(-(place_of(error) or 0), 2), 4)
        else:  # an event that n independent draws never show has a probability under 3/n
            size = values["ess_bulk"] if values["ess_bulk"] > 30 else 30
            digits = min(math.floor(math.log10(size / 3)), 4)
        digits = self.decimals.get(column, digits)
        text, unit = f"{value:.{digits}f}", 10.0**-digits
        if float(text) == 0 and digits:
            return f"<{unit:.{digits}f}"
        return f">{1 - unit:.{digits}f}" if float(text) == 1 and digits else text
