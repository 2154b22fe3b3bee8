"""Our files load in pandas and `datasets` as they are."""

import datasets
import pandas as pd
import pytest
from samples import cli, read, rows, write


def assert_loads(name, count):
    is_parquet = name.endswith(".parquet")
    frame = pd.read_parquet(name) if is_parquet else pd.read_json(name, lines=True)
    loaded = datasets.load_dataset(
        "parquet" if is_parquet else "json", data_files=name, split="train", cache_dir="cache"
    )
    assert len(frame) == len(loaded) == count
    assert list(frame["func"]) == list(loaded["func"])
    return loaded


def bulky(numbers, **columns):
    """More than the 10 MiB from which `datasets` takes its schema."""
    padding = f"/* {'x' * 30_000} */"
    return [row | {"func": padding + row["func"]} | columns for row in rows(numbers)]


@pytest.mark.parametrize("output", ["out.jsonl", "out.parquet"])
def test_generated_rows_load_before_an_input_with_more_columns(output):
    write("in.jsonl", bulky(range(400), hash=2**127, message="a note"))
    summary = cli(f"augment in.jsonl -n all -o {output}")
    loaded = assert_loads(output, summary["rows_out"])
    assert loaded[0]["origin"]["strategy"] == "pattern"
    assert sum(note == "a note" for note in loaded["message"]) == 400


def test_merged_inputs_load_and_keep_their_numbers_and_pairs():
    write("a.jsonl", bulky(range(400)))
    write("b.jsonl", [{"func": f"int f{it}();", "target": 0, "size": it} for it in range(4)])
    cli("convert a.jsonl b.jsonl -o out.jsonl")
    assert_loads("out.jsonl", 404)
    assert [row["idx"] for row in read("out.jsonl")] == [400, 401, *range(400), 402, 403]
