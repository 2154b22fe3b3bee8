"""Compares `vulsmith mine` with a table's `changed_functions`, and with PyDriller's speed.

Usage: python benches/mine.py VULSMITH FIX_COMMITS.jsonl CLONE...

Each row of the table has a `project`, which is its clone's folder, and a `commit_url`.
"""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from git import GitCommandError
from pydriller import Git

RUNS = 3

Row = dict[str, Any]


def read_rows(path: str) -> list[Row]:
    with open(path, encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def with_vulsmith(
    vulsmith: str, table: str, clones: Sequence[str], output: str, *options: str
) -> None:
    command = [vulsmith, "mine", *clones, "--advisories", table, "-o", output, *options]
    subprocess.run(command, check=True, capture_output=True)


def with_pydriller(fixes: list[Row], clones: Sequence[str]) -> dict[str, set[str]]:
    """Its quickest route: straight to each commit, and only to the C files outside tests."""
    repositories = {Path(clone).stem: Git(clone) for clone in clones}
    changed: dict[str, set[str]] = defaultdict(set)
    for fix in fixes:
        try:
            files = repositories[fix["project"]].get_commit(fix["hash"]).modified_files
        except GitCommandError:
            print(f"PyDriller cannot read {fix['hash'][:10]}: the clone lacks one of its files")
            continue
        for file in files:
            if file.filename.endswith((".c", ".h")) and "test" not in (file.new_path or ""):
                changed[fix["hash"]].update(method.name for method in file.changed_methods)
    return changed


def timed(work: Callable[[], Any]) -> tuple[float, Any]:
    start = time.perf_counter()
    result = work()
    return time.perf_counter() - start, result


def main(vulsmith: str, table: str, *clones: str) -> None:
    fixes = [fix | {"hash": fix["commit_url"].rsplit("/", 1)[1]} for fix in read_rows(table)]
    with tempfile.TemporaryDirectory() as folder:
        output = f"{folder}/mined.jsonl"
        rivals: dict[str, Callable[[], Any]] = {
            "vulsmith": lambda: with_vulsmith(vulsmith, table, clones, output),
            "vulsmith, one thread": lambda: with_vulsmith(
                vulsmith, table, clones, output, "--threads=1"
            ),
            "PyDriller": lambda: with_pydriller(fixes, clones),
        }
        runs = [{name: timed(work) for name, work in rivals.items()} for _ in range(RUNS)]
        rows = read_rows(output) + read_rows(f"{output}.unlabelled.jsonl")

    seconds = {name: statistics.median(run[name][0] for run in runs) for name in rivals}
    for name, median in seconds.items():
        print(
            f"{name:<22}{median:6.2f} s  {seconds['PyDriller'] / median:5.1f} times PyDriller's speed"
        )

    ours, theirs = defaultdict(set), runs[0]["PyDriller"][1]
    for row in rows:
        if row["target"] == 1:
            ours[row["commit_id"]].add(row["func_name"])
    for name, changed in [("PyDriller", theirs), ("vulsmith", ours)]:
        agreed = sum(changed[fix["hash"]] == set(fix["changed_functions"]) for fix in fixes)
        print(f"{name} agrees with the table on {agreed} of {len(fixes)} commits")
    for fix in fixes:
        if difference := ours[fix["hash"]] ^ set(fix["changed_functions"]):
            print(f"  {fix['project']} {fix['hash'][:10]}: {', '.join(sorted(difference))}")


if __name__ == "__main__":
    main(*sys.argv[1:])
