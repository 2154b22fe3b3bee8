"""Models that stay loaded between calls: for loops, and for Ray Data's `map_batches`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Literal

from vulsmith import _native
from vulsmith._call import Call
from vulsmith._data import Path, Table, as_arrow
from vulsmith._report import OUTPUT

if TYPE_CHECKING:
    import pyarrow as pa


class _Loaded:
    def __init__(self, **options: object) -> None:
        self._options = options
        self._runner = _native.Runner()

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_runner"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _runner=_native.Runner())

    def _run(self, command: str, rows: str | Table, *before: Path) -> pa.Table:
        call, options = Call(command), self._options
        if isinstance(rows, str):
            rows, options = [{"func": rows, "target": 0}], options | {"threads": 1}
        call.options(output=OUTPUT, **options).operands(*before, call.data("rows", rows))
        # A batch cannot know which numbers the other batches use.
        return call.run(self._runner).table.drop_columns("idx")


class Augmenter(_Loaded):
    """The `pattern` strategy of `augment`, whose options these are.

    It sees one batch at a time, so it cannot tell that another labels a function vulnerable, or
    gives the same row. Pass the whole set through `curate` first if that can happen.
    """

    def __init__(
        self,
        model: Path | None = None,
        *,
        per_function: int = 1,
        min_confidence: float | None = None,
        device: Literal["cpu", "cuda"] = "cpu",
        threads: int | None = None,
    ) -> None:
        super().__init__(
            count="all",
            new_only=True,
            model=model,
            per_function=per_function,
            min_confidence=min_confidence,
            device=device,
            threads=threads,
        )

    def __call__(self, rows: str | Table) -> pa.Table:
        """The new rows, without `idx`, from a table or from the text of one benign function."""
        return self._run("augment", rows)


class Predictor(_Loaded):
    """A model from `train`, with the options of `predict`."""

    def __init__(
        self,
        model: Path,
        *,
        lines: int = 5,
        device: Literal["cpu", "cuda"] = "cpu",
        threads: int | None = None,
    ) -> None:
        super().__init__(lines=lines, device=device, threads=threads)
        self._model = model

    def __call__(self, rows: str | Table) -> pa.Table:
        """The prediction for one function's text; or a table, with those for its `func` added."""
        if isinstance(rows, str):
            return self._run("predict", rows, self._model)
        table = as_arrow(rows)
        if table.num_rows == 0:
            return table
        predictions = self._run("predict", table.select(["func"]), self._model)
        for name in ("prediction", "probability", "lines"):
            table = table.append_column(name, predictions[name])
        return table
