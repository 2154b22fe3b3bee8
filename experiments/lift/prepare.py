"""Writes the small sets of this folder's studies into DATA/lift, or into OUT.

Usage: prepare.py DATA [OUT]
"""

import io
import json
import random
import sys
from pathlib import Path
from typing import Any

import pyarrow as pa

Row = dict[str, Any]


def read(path: Path) -> list[Row]:
    lines = io.TextIOWrapper(pa.input_stream(path), encoding="utf-8", newline="\n")
    return [json.loads(line) for line in lines]


def sample(rows: list[Row], count: int) -> list[Row]:
    return random.Random(0).sample(rows, count)


def thinned(rows: list[Row], vulnerable: int, benign: int) -> list[Row]:
    counts = {1: vulnerable, 0: benign}.items()
    return [
        it for label, n in counts for it in sample([r for r in rows if r["target"] == label], n)
    ]


def is_ffmpeg(row: Row) -> bool:
    return str(row["project"]).lower() in ("ffmpeg", "libav") or "ffmpeg" in row.get("source", "")


def main(data: Path, out: Path) -> None:
    pairs, valid_pairs = (read(data / f"pairs/{name}.jsonl.zst") for name in ("train", "valid"))
    others = [row for row in pairs if not is_ffmpeg(row)]
    devign = read(data / "detection/devign.jsonl.zst")
    sets = {
        # A graph network on a CPU cannot afford the whole of these.
        "primevul_valid": thinned(read(data / "detection/primevul_valid.jsonl.zst"), 100, 300),
        "primevul_test": thinned(read(data / "detection/primevul_test.jsonl.zst"), 400, 1200),
        # FFmpeg stands for a new project: it gives no flaw to learn from.
        "other_pairs": others,
        "some_other_pairs": sample(others, 200),
        "ffmpeg_benign": thinned([row for row in devign if is_ffmpeg(row)], 0, 1000),
        "ffmpeg_valid": sample([row for row in valid_pairs if is_ffmpeg(row)], 100),
        "ffmpeg_test": sample([row for row in pairs if is_ffmpeg(row)], 500),
    }
    out.mkdir(exist_ok=True)
    for name, rows in sets.items():
        (out / f"{name}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    main(folder, Path(sys.argv[2]) if sys.argv[2:] else folder / "lift")
