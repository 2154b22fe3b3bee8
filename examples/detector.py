"""A detector for `vulsmith experiment` to run: naive Bayes on tokens. Put your own in its place."""

import json
import math
import re
import sys
from collections import Counter
from typing import Any


def rows(path: str) -> list[dict[str, Any]]:
    with open(path, encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def tokens(row: dict[str, Any]) -> set[str]:
    return set(re.findall(r"\w+|\S", row["func"]))


train, test, predictions = sys.argv[1:]

seen: list[Counter[str]] = [Counter(), Counter()]
totals = [0, 0]
for row in rows(train):
    seen[row["target"]].update(tokens(row))
    totals[row["target"]] += 1


def log_odds(token: str) -> float:
    benign, vulnerable = ((seen[label][token] + 1) / (totals[label] + 2) for label in (0, 1))
    return math.log(vulnerable / benign)


with open(predictions, "w", encoding="utf-8") as output:
    for row in rows(test):
        print(row["idx"], math.fsum(map(log_odds, tokens(row))), sep="\t", file=output)
