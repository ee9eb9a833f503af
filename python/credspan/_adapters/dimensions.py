"""The adapters for xarray and ArviZ, whose draws are found by the names of their dimensions."""

import math
import sys
from collections.abc import Hashable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from credspan._adapters import arrays, named
from credspan._adapters.columns import group_rows, is_reserved
from credspan._data.block import Block, Source
from credspan._data.selection import Selection
from credspan._data.weights import flatten, is_candidate, is_weights, weight_column
from credspan._types.coercion import is_instance
from credspan._types.levels import Levels
from credspan._types.options import Options, changed

Dims = tuple[Hashable, ...]


def has_groups(data: Any) -> bool:
    """Whether `data` is a DataTree, or the InferenceData of ArviZ before 1.0."""
    return is_instance(data, "xarray", "DataTree") or is_instance(
        data, "arviz.data.inference_data", "InferenceData"
    )


def adapt_group(tree: Any, options: Options) -> Source:
    """The posterior group, the one that `group` names, or a node's own variables."""
    is_tree = hasattr(tree, "children")
    group = options.get("group")
    if group is None and is_tree and "posterior" not in tree.children and tree.data_vars:
        node = tree
    else:
        group = "posterior" if group is None else group
        try:
            node = tree[group]
        except KeyError:
            node = None
        if not hasattr(node, "data_vars"):
            groups = ", ".join(tree.children if is_tree else tree.groups()) or "none"
            raise ValueError(f"there is no {group!r} group; pass one of these as group=: {groups}")
    # A model may well have a parameter called "weight", and ArviZ's groups hold parameters.
    suspects = [name for name in node.data_vars if is_candidate(name, options)]
    if suspects == ["weight"] and options.get("weights") is None:
        options = options | {"weights": False}
    return adapt_dataset(node.to_dataset() if is_tree else node, options)


def adapt_array(array: Any, options: Options) -> Source:
    """One quantity. Weights may be named by one of its coordinates."""
    draw_dims = _draw_dims(array.sizes, options)
    options, _ = _with_weights(array, {}, draw_dims, options)
    name = None if array.name is None else str(array.name)
    block = _block(array, array.variable, name, draw_dims, options)
    dims = [dim for dim in array.dims if dim not in draw_dims]
    kept = _kept_coords(array, draw_dims)

    def label(results: Sequence[Any], levels: Levels | None) -> Any:
        if results[0].dtype == object:
            return arrays.label(results, levels)
        leading, coords = _with_levels(kept, levels, array.dims)
        return sys.modules["xarray"].DataArray(results[0], coords, leading + dims, array.name)

    return Source([block], label)


def adapt_dataset(dataset: Any, options: Options) -> Source:
    """Every variable that has the draw dimensions."""
    draw_dims = _draw_dims(dataset.sizes, options)
    variables = {name: dataset.variables[name] for name in dataset.data_vars}
    options, weights_name = _with_weights(dataset, variables, draw_dims, options)
    constants = [name for name, v in variables.items() if draw_dims[-1] not in v.dims]
    for name in list(variables):
        if name in (weights_name, *constants) or is_reserved(name):
            del variables[name]
    if not variables:
        raise ValueError(f"there are no draws: no variable has the dimensions {draw_dims}")
    if options.get("variables") is not None:
        variables = _chosen(dataset, variables, draw_dims, Selection(options["variables"]))
        constants = []
    blocks = []
    for name, variable in variables.items():
        try:
            blocks.append(_block(dataset, variable, str(name), draw_dims, options))
        except TypeError as error:
            raise named.about(name, error) from None
    dims = {name: [d for d in v.dims if d not in draw_dims] for name, v in variables.items()}
    label = partial(_label_dataset, blocks, dims, _kept_coords(dataset, draw_dims))
    left_out = f"Left out {', '.join(map(str, constants))}: no {draw_dims[-1]!r} dimension."
    return Source(blocks, label, (left_out,) if constants else ())


def _chosen(
    dataset: Any, variables: Mapping[Hashable, Any], draw_dims: Dims, selection: Selection
) -> dict[Hashable, Any]:
    """The variables that have a wanted element. None is loaded to find out."""
    by_text = {str(name): variable for name, variable in variables.items()}

    def elements(name: str) -> list[str]:
        sizes = {d: n for d, n in by_text[name].sizes.items() if d not in draw_dims}
        coords = tuple(map(dataset.indexes.get, sizes))
        empty = np.empty((0, 0, *sizes.values()))
        return Block(empty, name=name, coords=coords).row_names()

    wanted = set(selection.candidates(by_text, elements))
    return {name: variable for name, variable in variables.items() if str(name) in wanted}


def _label_dataset(
    blocks: Sequence[Block],
    dims: Mapping[Hashable, list[Hashable]],
    kept: Any,
    results: Sequence[Any],
    levels: Levels | None,
) -> Any:
    if results[0].dtype == object:
        return named.label(blocks, results, levels)
    leading, coords = _with_levels(kept, levels, [*dims, *(d for v in dims.values() for d in v)])
    pairs = zip(dims.items(), results, strict=True)
    return sys.modules["xarray"].Dataset({n: (leading + d, r) for (n, d), r in pairs}, coords)


def _draw_dims(sizes: Mapping[Hashable, int], options: Options) -> Dims:
    """The dimensions that hold draws, with time last."""
    dims = tuple(sizes)
    axis: Any = options.get("axis")
    chain_axis: Any = options.get("chain_axis")

    def position(given: Any) -> Any:
        if isinstance(given, str) and given not in dims:
            raise ValueError(f"there is no dimension {given!r}; the dimensions are {dims}")
        return dims.index(given) if isinstance(given, str) else given

    if axis is None:
        axis = next((dim for dim in ("draw", "sample") if dim in dims), None)
        if chain_axis is None and axis is not None and "chain" in dims:
            chain_axis = "chain"
        if chain_axis is None and axis is None and (len(dims) != 1 or dims == ("chain",)):
            raise ValueError(
                f"the dimensions {dims} do not say where the draws are. Rename them to chain and "
                "draw, or pass their names as axis= and chain_axis="
            )
    axis = tuple(map(position, axis)) if isinstance(axis, tuple | list) else position(axis)
    axes = arrays.draw_axes(tuple(sizes.values()), axis, position(chain_axis))
    return tuple(dims[at] for at in axes)


def _with_weights(
    data: Any, variables: Mapping[Hashable, Any], draw_dims: Dims, options: Options
) -> tuple[Options, str | None]:
    """Options with labelled weights as plain arrays, and the name of the variable used, if any."""
    candidates: dict[Any, Any] = {
        name: variable
        for name, variable in {**data.coords.variables, **variables}.items()
        if is_candidate(name, options) and (is_weights(name) or _is_per_draw(variable, draw_dims))
    }
    plain: dict[str, Any] = {}
    keyword, name = weight_column(candidates, options) or ("", None)
    if name is not None:
        plain[keyword] = _per_draw(candidates[name], repr(name), data, draw_dims)
    for keyword in ("weights", "log_weights"):
        given: Any = options.get(keyword)
        if is_instance(given, "xarray", "DataArray"):
            plain[keyword] = _per_draw(given.reindex_like(data).variable, keyword, data, draw_dims)
        elif not variables and isinstance(given, np.ndarray | list | tuple):
            # As for any array, plain weights follow the order of its own axes.
            own = [dim for dim in data.dims if dim in draw_dims]
            shape = tuple(data.sizes[dim] for dim in own)
            if np.shape(given) not in (shape, (math.prod(shape),)):
                raise ValueError(f"{keyword} must have shape {shape}, not {np.shape(given)}")
            plain[keyword] = np.reshape(given, shape).transpose(list(map(own.index, draw_dims)))
    return changed(options, **plain), name


def _is_per_draw(variable: Any, draw_dims: Dims) -> bool:
    return bool(variable.dims) and set(variable.dims) <= set(draw_dims)


def _per_draw(weights: Any, name: str, data: Any, draw_dims: Dims) -> Any:
    """An array with `draw_dims`. Weights broadcast by name, so one for each chain will do."""
    if not _is_per_draw(weights, draw_dims):
        raise ValueError(f"{name} must have dimensions {draw_dims}, not {weights.dims}")
    return weights.set_dims({dim: data.sizes[dim] for dim in draw_dims}).values


def _block(data: Any, variable: Any, name: str | None, draw_dims: Dims, options: Options) -> Block:
    """The draws of one variable of `data`, with the labels of its other dimensions."""
    present = [dim for dim in draw_dims if dim in variable.dims]
    dims = [dim for dim in variable.dims if dim not in draw_dims]
    values = variable.data.transpose(variable.get_axis_num(present + dims))
    layout: Options = {"axis": tuple(range(len(present))), "chain_axis": None}
    block = arrays.array_block(values, options | layout)
    coords = data.coords.variables
    if len(present) == 1 and "chain" in coords and coords["chain"].dims == (present[0],):
        block = _unstacked(block, coords["chain"], coords.get("draw"))
    indexes = data.indexes if dims else {}
    return block._replace(
        name="x" if name is None and dims else name,
        dims=tuple(map(str, dims)),
        coords=tuple(indexes.get(dim) for dim in dims),
    )


def _unstacked(block: Block, chain: Any, draw: Any) -> Block:
    """Chains again, from the one dimension that `stack` or `arviz.extract` made of them."""
    time = draw.values if draw is not None and draw.dims == chain.dims else None
    rows = group_rows(chain.size, chain.values, time)
    weights = None if block.weights is None else flatten(rows.arrange(block.weights))
    return rows.block(block.values[0], weights)


def _kept_coords(data: Any, draw_dims: Dims) -> Any:
    """The coordinates that do not depend on the draws, with their indexes."""
    coords = data.coords.to_dataset()
    return coords.drop_dims([dim for dim in draw_dims if dim in coords.dims]).coords


def _with_levels(coords: Any, levels: Levels | None, taken: Sequence[Any]) -> tuple[list[Any], Any]:
    """The dimension that a list of levels adds, and the coordinates with it."""
    if levels is None or not levels.listed:
        return [], coords
    name = levels.name
    while name in taken or name in coords:  # a parameter may well be called "prob" or "q"
        name += "_"
    return [name], coords.assign({name: list(levels.values)})
