"""Rows to test with, and the command line to compare with."""

import json
import subprocess
from pathlib import Path

ROOT = Path(__file__).parents[2]


def function(number, is_guarded):
    """No two numbers give near-copies."""
    guard = f"    if (at >= SIZE_{number})\n        return -1;\n" * is_guarded
    return (
        f"int get_{number}(struct box *box, unsigned at)\n{{\n"
        f"    at++;\n    box->reads_{number} += step_{number}(box, 1) * RATE_{number};\n"
        f"{guard}    return box->items_{number}[at];\n}}\n"
    )


def rows(numbers):
    """Every eighth is vulnerable."""
    return [
        {"idx": it, "func": function(it, it % 8 > 0), "target": int(it % 8 == 0)} for it in numbers
    ]


def write(name, records):
    Path(name).write_text("".join(json.dumps(record) + "\n" for record in records))
    return name


def read(name):
    return [json.loads(line) for line in Path(name).read_text().splitlines()]


def cli(arguments):
    return json.loads(subprocess.check_output(["vulsmith", *arguments.split(), "--json"]))


def without_nulls(value):
    """A table has a null wherever JSON Lines has no key."""
    if isinstance(value, list):
        return [without_nulls(item) for item in value]
    if isinstance(value, dict):
        return {key: without_nulls(item) for key, item in value.items() if item is not None}
    return value
