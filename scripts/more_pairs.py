"""Prints the fixes inside PrimeVul's training set that resemble no held-out pair.

Usage: more_pairs.py CONVERTED.jsonl HELD_OUT.jsonl...

`learn --exclude` is not strict enough here. These rows have no commits or CVEs to match, and
VulGen's test set has gained braces and lost keywords, so a copy need not be a near-copy.
"""

import json
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

COMMENT = re.compile(r"/\*.*?\*/|//[^\n]*", re.DOTALL)
WORD = re.compile(r"\b(?!goto\b|else\b)\w+")
NAME = re.compile(r"(\w+)\s*\(")

# A pair is dropped if it has this share of a held-out function's word triples, or the reverse.
MOST_SHARED = 0.5


def rows(path: str) -> Iterator[dict[str, Any]]:
    with open(path, newline="\n", encoding="utf-8") as file:
        yield from map(json.loads, file)


def sketch(function: str) -> tuple[str, set[tuple[str, ...]]]:
    """Its name, and its triples of words."""
    code = COMMENT.sub(" ", function)
    name, words = NAME.search(code), WORD.findall(code)
    return name[1] if name else "", set(zip(words, words[1:], words[2:], strict=False))


def main(converted: str, *held_out: str) -> None:
    held = [sketch(row["func_after"]) for path in held_out for row in rows(path)]
    names, owners = {name for name, _ in held}, defaultdict(list)
    for number, (_, triples) in enumerate(held):
        for triple in triples:
            owners[triple].append(number)

    for row in rows(converted):
        if not row.get("func_after"):
            continue
        name, triples = sketch(row["func_after"])
        shared = Counter(owner for triple in triples for owner in owners.get(triple, []))
        shares = (count / min(len(triples), len(held[it][1])) for it, count in shared.items())
        if name not in names and all(share < MOST_SHARED for share in shares):
            pair = {"func_before": row["func"], "func_after": row["func_after"]}
            print(json.dumps(pair | {"source": "primevul"}))


if __name__ == "__main__":
    main(*sys.argv[1:])
