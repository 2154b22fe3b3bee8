"""The forms in which rows can be given."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from typing import Any, Protocol, TypeAlias, runtime_checkable


@runtime_checkable
class ArrowTable(Protocol):
    """A table of pandas, Polars or PyArrow, or a `Report`."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> object: ...


@runtime_checkable
class Dataset(Protocol):
    """A `datasets.Dataset`."""

    def with_format(self, type: str) -> Any: ...


Path: TypeAlias = str | os.PathLike[str]
Table: TypeAlias = ArrowTable | Dataset | Sequence[Mapping[str, Any]] | Mapping[str, Any]
Data: TypeAlias = Path | Table


def is_one(data: Data | Sequence[Data]) -> bool:
    """Tells one dataset from a list of them."""
    return not isinstance(data, list | tuple) or (bool(data) and isinstance(data[0], Mapping))


def for_rust(table: Table) -> object:
    """`table` as a list of dicts, or with Arrow's stream interface."""
    if isinstance(table, list | tuple):
        return list(table)
    return as_arrow(table)


def as_arrow(table: Table) -> Any:
    """`table` as a `pyarrow.Table`."""
    # It takes longer to import than a small run does, so the command line never pays for it.
    import pyarrow as pa

    if isinstance(table, list | tuple):
        return pa.Table.from_struct_array(pa.array(table, from_pandas=True))
    if isinstance(table, Mapping):
        if isinstance(table, Dataset):
            raise TypeError(f"choose one of the splits {list(table)}")
        return pa.table(dict(table))
    if isinstance(table, Dataset):
        # Its own Arrow table knows nothing of `select`, `shuffle` or `filter`.
        return table.with_format("arrow")[:]
    if not isinstance(table, ArrowTable):
        raise TypeError(f"expected a path, a table or a list of dicts, not {type(table).__name__}")
    # `pa.table` would import pandas, to see whether this is one of its frames.
    arrow = pa.RecordBatchReader.from_stream(table).read_all()
    # What pandas adds for an index with no name, which is left by any filtering.
    return arrow.drop_columns([it for it in arrow.column_names if it.startswith("__index_level_")])
