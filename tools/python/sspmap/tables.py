"""Hands rows to the driver, which checks every cell as it does a file's."""

from __future__ import annotations

from collections.abc import Mapping
from os import PathLike
from typing import Any, Protocol, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._common import FilePath, refusal


class Frame(Protocol):
    """A DataFrame of pandas or Polars."""

    @property
    def columns(self) -> Any: ...
    def __getitem__(self, name: Any, /) -> Any: ...


Rows: TypeAlias = Mapping[str, Any] | Frame | ArrayLike | FilePath
"""A dict of columns or of one row's cells, a DataFrame, an array of rows by columns, or a file's path."""

Cells: TypeAlias = float | list[str] | NDArray[Any]
EXACT_INTEGERS = 2**53


def to_table(rows: Any, name: str) -> _core.Table:
    """`name` stands where a file's name would in messages."""
    if isinstance(rows, dict):
        return _core.Table(_named_columns(rows, name), name, False)
    if isinstance(rows, str | PathLike):
        return _core.Table.read(rows)
    columns = None if type(rows) is np.ndarray and not rows.dtype.names else _as_dict(rows, name)
    if columns is not None:
        return _core.Table(_named_columns(columns, name), name, False)
    array = _as_array(rows, name)
    cells = array.T if array.ndim == 2 else [array]
    return _core.Table({index: _cells(column) for index, column in enumerate(cells)}, name, True)


def _as_dict(rows: Any, name: str) -> dict[Any, Any] | None:
    """The columns of a table that names them."""
    if isinstance(rows, Mapping):
        return dict(rows)
    if fields := getattr(getattr(rows, "dtype", None), "names", None):
        return {field: rows[field] for field in fields}
    if hasattr(rows, "columns"):
        return _frame_columns(rows, name)
    if isinstance(getattr(rows, "name", None), str):
        return {rows.name: rows}
    if isinstance(rows, list | tuple) and rows and all(isinstance(row, Mapping) for row in rows):
        return {key: [row.get(key) for row in rows] for key in {key: None for row in rows for key in row}}
    if hasattr(rows, "to_dict") and len(rows) and all(isinstance(label, str) for label in rows.index):
        return dict(rows.to_dict())  # one row of a DataFrame
    return None


def _frame_columns(frame: Any, name: str) -> dict[Any, Any] | None:
    labels = list(frame.columns)
    if labels == list(range(len(labels))):
        return None
    if len(set(labels)) < len(labels):
        raise refusal("two columns have the same name", "rename or drop one of them", name)
    columns = {label: frame[label] for label in labels}
    if (index := getattr(getattr(frame, "index", None), "name", None)) is not None:
        columns.setdefault(index, frame.index)
    return columns


def _named_columns(columns: dict[Any, Any], name: str) -> dict[Any, Cells]:
    """A matrix under the name "a" gives the columns a0, a1, ..."""
    cells: dict[Any, Cells] = {}
    count = 0
    for key, values in columns.items():
        count += 1
        if isinstance(values, float):
            cells[key] = values
        elif isinstance(values, str | int | np.integer):
            cells[key] = [str(values)]
        elif (array := _as_array(values, name)).ndim < 2:
            cells[key] = _cells(array)
        else:
            cells |= {f"{key}{index}": _cells(column) for index, column in enumerate(array.T)}
            count += array.shape[1] - 1
    if len(cells) < count:
        raise refusal("a matrix gives a column whose name is taken", "rename or drop one of them", name)
    return cells


def _as_array(values: Any, name: str) -> NDArray[Any]:
    if type(values) is np.ndarray:
        array = values
    elif np.ma.isMaskedArray(values):
        array = np.where(values.mask, np.array(None), values.data)
    else:
        try:
            array = np.asarray(values)
        except ValueError:
            raise refusal("the rows differ in length", "give every row the same cells", name) from None
        if array.dtype.kind == "O" and hasattr(values, "isna"):
            array = np.where(np.asarray(values.isna()), np.array(None), array)
    if array.ndim > 2:
        raise refusal(f"the array has {array.ndim} axes, so it is not a table", "give rows by columns", name)
    return array


def _cells(column: NDArray[Any]) -> Cells:
    """Numbers stay numbers. All else goes as the text that a file would hold."""
    kind = column.dtype.kind
    if kind == "f" or (kind in "iu" and np.abs(column, dtype=float).max(initial=0) < EXACT_INTEGERS):
        return column
    # Times become text as they are, or else they would pass for counts of nanoseconds.
    cells = column.astype(str) if kind in "SMm" else column
    return ["" if cell is None else str(cell) for cell in cells.ravel().tolist()]
