"""What a call can raise, besides `OSError` and `KeyboardInterrupt`."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from vulsmith._report import Report


class VulsmithError(Exception):
    """The work could not be done."""


class InputError(VulsmithError, ValueError):
    """The options or the data are not usable. Nothing was written."""


class IncompleteError(VulsmithError):
    """The run ended short of what was asked for. `report` has what it did make."""

    def __init__(self, message: str, report: Report) -> None:
        super().__init__(message, report)
        self.report = report

    def __str__(self) -> str:
        return str(self.args[0])
