from typing import TypedDict

import pyarrow as pa

VERSION: str

class Ending(TypedDict):
    summary: str
    text: str
    failure: str | None
    page: str | None
    tables: list[tuple[str, pa.RecordBatchReader]]

class Runner:
    def run(
        self, arguments: list[str], inputs: list[tuple[str, object]], output: str
    ) -> Ending: ...

class Study:
    def __init__(self, arguments: list[str]) -> None: ...
    def cells(self) -> list[tuple[str, bool]]: ...
    def run(self, cell: int) -> str | None: ...
    def finish(self, failures: dict[int, str]) -> Ending: ...

def main(arguments: list[str]) -> int: ...
def signatures() -> str: ...
