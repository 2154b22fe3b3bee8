"""Fills a folder, whose name is a number of rows, with that many of each input. All are real.

Usage: inputs.py DATA FOLDER
"""

import io
import itertools
import json
import os
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pyarrow as pa

Row = dict[str, Any]
# Below this, rows are picked so that every command has something to work on.
FEW = 100


def read(path: str, count: int) -> list[Row]:
    lines = io.TextIOWrapper(pa.input_stream(path), encoding="utf-8", newline="\n")
    return [json.loads(line) for line in itertools.islice(lines, count)]


def write(name: str, rows: Iterable[Row]) -> None:
    Path(name).write_text("".join(json.dumps(row) + "\n" for row in rows))


def labelled(path: str, count: int) -> list[Row]:
    rows = read(path, max(count, 10 * FEW))
    if count >= FEW:
        return rows
    classes = ([row for row in rows if row["target"] == label] for label in (0, 1))
    return [row for both in zip(*classes, strict=False) for row in both][:count]


def repository(pairs: list[Row]) -> None:
    """Two commits for each pair: its function, and then its fix."""
    stream = bytearray()
    for number, pair in enumerate(pairs):
        for column, message in ("func_before", "Add"), ("func_after", f"Fix CVE-2020-{number:05}"):
            text = pair[column].encode()
            stream += (
                f"commit refs/heads/main\ncommitter A <a@example.org> {number} +0000\n"
                f"data {len(message)}\n{message}\n"
                f"M 644 inline {number // 100}/{number}.c\ndata {len(text)}\n"
            ).encode() + text
    subprocess.run(["git", "init", "-q", "--bare", "-b", "main", "repository"], check=True)
    subprocess.run(["git", "-C", "repository", "fast-import", "--quiet"], input=stream, check=True)


def main(data: str, folder: str) -> None:
    os.mkdir(folder)
    os.chdir(folder)
    count = int(Path(folder).name)
    rows = labelled(f"{data}/detection/primevul_train.jsonl.zst", count)
    pairs = read(f"{data}/pairs/train.jsonl.zst", count)
    write("rows.jsonl", rows)
    write("pairs.jsonl", ({it: row[it] for it in ("func_before", "func_after")} for row in pairs))
    write("scores.jsonl", ({"idx": row["idx"], "score": len(row["func"])} for row in rows))
    repository(pairs)

    held_out = labelled(f"{data}/detection/primevul_valid.jsonl.zst", max(count // 5, 8))
    write("valid.jsonl", held_out[: len(held_out) // 2])
    write("test.jsonl", held_out[len(held_out) // 2 :])
    Path("plan.toml").write_text(
        "train = 'rows.jsonl'\nvalid = 'valid.jsonl'\ntest = 'test.jsonl'\nseeds = 2\n[arms.rewrite]"
    )
    train = ["vulsmith", "train", "valid.jsonl", "-o", "fast.model", "--json"]
    subprocess.check_output(train)


if __name__ == "__main__":
    main(*sys.argv[1:])
