"""Draws random generated rows for a reader to judge by docs/rubric.md.

Usage: label_sheet.py AUGMENTED.jsonl COUNT SEED > sheet.txt

Each is headed by its `idx`, and shows only its code.
"""

import difflib
import json
import random
import sys

# The lines shown on either side of an edit.
CONTEXT = 45


def main(path: str, count: str, seed: str) -> None:
    with open(path, newline="\n", encoding="utf-8") as file:
        rows = [row for row in map(json.loads, file) if row.get("origin") and row["target"]]
    for row in random.Random(int(seed)).sample(rows, int(count)):
        host, edited = (
            [line for line in row[column].splitlines() if line.strip()]
            for column in ("func_after", "func")
        )
        diff = list(difflib.unified_diff(host, edited, n=CONTEXT, lineterm=""))[2:]
        print(f"=== {row['idx']}", *diff, sep="\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
