"""The adapters for pandas and polars. Missing values of every kind become NaN."""

import sys
from collections.abc import Callable, Sequence
from itertools import groupby
from typing import Any

import numpy as np

from credspan._adapters import arrays, named
from credspan._adapters.columns import steers_rows, table_blocks
from credspan._data.block import Source
from credspan._types.coercion import is_instance, real_array
from credspan._types.levels import Levels
from credspan._types.options import Options, changed, refuse_axes


def adapt_pandas(frame: Any, options: Options) -> Source:
    """Rows are draws; chains and their order may be columns or levels of the index."""
    pandas = sys.modules["pandas"]
    is_wide = frame.ndim == 2 and {frame.index.name, frame.columns.name} == {"chain", "draw"}
    if is_wide and options.get("axis") is None and options.get("chain_axis") is None:
        options = changed(options, chain_axis=int(frame.columns.name == "chain"))
    if not _rows_are_draws(frame, options):
        if options.get("chain_axis") is not None:
            return arrays.adapt(_from_pandas(frame), options)
        frame = frame.T
    options = _aligned(options, frame.index)
    levels = [name for name in frame.index.names if isinstance(name, str) and steers_rows(name)]
    if levels and frame.index.nlevels > len(levels) and _repeats_draws(frame.index, levels):
        raise ValueError(
            f"the index {list(frame.index.names)} gives each draw several rows; "
            "unstack the other levels, so that each parameter has a column"
        )
    if frame.ndim == 1:
        return _series(frame, levels, options)
    names = frame.columns.tolist()
    levels = [level for level in levels if level not in names]
    parts = _parts(frame, frame.dtypes.tolist(), frame.iloc, _from_pandas)
    blocks = table_blocks(names + levels, parts + _index_parts(frame.index, levels), options)
    blocks = [block for block in blocks if block.row_name(0) not in levels] if levels else blocks
    columns = _kept_columns(frame.columns, names, blocks)

    def label(results: Sequence[Any], levels: Levels | None) -> Any:
        if results[0].dtype == object:
            return named.label(blocks, results, levels)
        values = np.concatenate(results, axis=-1)
        if values.ndim == 1:
            return pandas.Series(values, columns, copy=False)
        assert levels is not None
        return pandas.DataFrame(values, pandas.Index(levels.values, name=levels.name), columns)

    return Source(blocks, label)


def _kept_columns(columns: Any, names: list[Any], blocks: Sequence[Any]) -> Any:
    """The part of the column index that the blocks hold, with its type and its name."""
    parts, stop = [], 0
    for block in blocks:
        start = names.index(block.coords[0][0], stop)
        stop = start + block.size
        parts.append(columns[start:stop])
    return parts[0].append(parts[1:]) if len(parts) > 1 else parts[0]


def _series(series: Any, levels: list[str], options: Options) -> Source:
    parts = [real_array(_from_pandas(series))[:, None], *_index_parts(series.index, levels)]
    block = table_blocks(["x", *levels], parts, options)[0]
    name = None if series.name is None else str(series.name)
    return Source(
        [block._replace(values=block.values[..., 0], name=name, coords=None)], arrays.label
    )


def _rows_are_draws(frame: Any, options: Options) -> bool:
    """Whether each row is a draw, as it is unless `axis` or `chain_axis` says otherwise."""
    axis, chain_axis = options.get("axis"), options.get("chain_axis")
    axes = arrays.draw_axes(frame.shape, 0 if axis is chain_axis is None else axis, chain_axis)
    if axes == (0,):
        return True
    if any(steers_rows(str(name)) for name in frame.columns):
        refuse_axes(options, "a table with a column for chains, iterations or weights")
    if len(axes) > 1 and chain_axis is None:
        raise ValueError("to pool a table's columns, pass chain_axis=1, or its .to_numpy()")
    return False


def _aligned(options: Options, index: Any) -> Options:
    """The options, with weights in a Series put in the order of `index`, as pandas aligns them."""
    options = options.copy()
    for keyword in ("weights", "log_weights"):
        given: Any = options.get(keyword)
        if is_instance(given, "pandas", "Series"):
            if not given.index.equals(index):
                if not (given.index.is_unique and index.isin(given.index).all()):
                    raise ValueError(
                        f"the index of {keyword} does not match that of the draws; "
                        f"to pair them by position, pass {keyword}.to_numpy()"
                    )
                given = given.reindex(index)
            options[keyword] = _from_pandas(given)
    return options


def _repeats_draws(index: Any, levels: list[str]) -> bool:
    others = [at for at, name in enumerate(index.names) if name not in levels]
    is_named = any(index.names[at] is not None for at in others)
    return is_named and len(levels) > 1 and index.droplevel(others).has_duplicates


def _index_parts(index: Any, levels: list[str]) -> list[Any]:
    return [index.get_level_values(level).to_numpy()[:, None] for level in levels]


def _parts(frame: Any, dtypes: list[Any], select: Any, convert: Callable[[Any], Any]) -> list[Any]:
    """An array for each run of columns of one dtype, which keeps integers apart from floats."""
    parts, start = [], 0
    for dtype, run in groupby(dtypes):
        stop = start + len(list(run))
        part = convert(frame if stop - start == len(dtypes) else select[:, start:stop])
        if part.dtype.kind in "iub" or stop - start == 1 or "float" in str(dtype).lower():
            parts.append(part)
        else:  # a missing value or text in one column must not change its neighbours' dtype
            parts += [convert(select[:, at : at + 1]) for at in range(start, stop)]
        start = stop
    return parts


def _from_pandas(data: Any) -> Any:
    values = data.to_numpy()
    if values.dtype != object:
        return values
    # Nullable dtypes come out as objects.
    missing = data.isna().to_numpy()
    dtypes = {data.dtype} if data.ndim == 1 else set(data.dtypes)
    if len(dtypes) > 1 or (dtype := dtypes.pop()).kind not in "fiub":
        return np.where(missing, np.nan, values)
    if missing.any():
        return data.to_numpy(float, na_value=np.nan)
    return data.to_numpy(getattr(dtype, "numpy_dtype", float))


def adapt_polars(frame: Any, options: Options) -> Source:
    """Rows are draws. A polars Series has no labels, so a frame's results are dicts."""
    if is_instance(frame, "polars", "Series"):
        block = arrays.array_block(_from_polars(frame.to_frame())[:, 0], options)
        return Source([block._replace(name=frame.name or None)], arrays.label)
    if is_instance(frame, "polars", "LazyFrame"):
        frame = frame.collect()
    if not _rows_are_draws(frame, options):
        return arrays.adapt(_from_polars(frame), options)
    parts = _parts(frame, frame.dtypes, frame, _from_polars)
    return named.source(table_blocks(frame.columns, parts, options))


def _from_polars(frame: Any) -> Any:
    values = frame.to_numpy()
    if values.dtype != object:
        return values
    return np.frompyfunc(lambda value: np.nan if value is None else value, 1, 1)(values)
