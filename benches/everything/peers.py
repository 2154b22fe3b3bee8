"""Times the usual Python way of doing a job, on the inputs in the current folder.

Usage: peers.py JOB

Each does only the core of the job, and its imports are not timed.
"""

import importlib
import json
import re
import sys
import time
from typing import Any

TOKEN = r"\w+|\S"


def column(name: str, file: str = "rows.jsonl") -> list[Any]:
    with open(file, newline="\n", encoding="utf-8") as lines:
        return [json.loads(line)[name] for line in lines]


def convert(pandas: Any) -> None:
    pandas.read_json("rows.jsonl", lines=True).to_parquet("out.parquet", compression="zstd")


def audit(datasketch: Any) -> None:
    index = datasketch.MinHashLSH(threshold=0.8)
    for number, function in enumerate(column("func")):
        tokens, sketch = re.findall(TOKEN, function), datasketch.MinHash()
        sketch.update_batch([" ".join(tokens[at : at + 5]).encode() for at in range(len(tokens))])
        index.query(sketch)
        index.insert(number, sketch)


def injection(bm25s: Any) -> None:
    def tokens(texts: list[str]) -> list[list[str]]:
        return [re.findall(r"\w+", text) or [""] for text in texts]

    index = bm25s.BM25()
    index.index(tokens(column("func_before", "pairs.jsonl")), show_progress=False)
    index.retrieve(tokens(column("func")), k=5, show_progress=False)


def train(text: Any, linear: Any) -> None:
    features = text.TfidfVectorizer(token_pattern=TOKEN, ngram_range=(1, 2))
    linear.LogisticRegression().fit(features.fit_transform(column("func")), column("target"))


def evaluate(metrics: Any, numpy: Any) -> None:
    truth, scores = numpy.array(column("target")), numpy.array(column("score", "scores.jsonl"))
    for sample in numpy.random.default_rng(0).integers(len(truth), size=(1000, len(truth))):
        metrics.average_precision_score(truth[sample], scores[sample])


PEERS = {
    "convert": ["pandas"],
    "audit": ["datasketch"],
    "injection": ["bm25s"],
    "train": ["sklearn.feature_extraction.text", "sklearn.linear_model"],
    "evaluate": ["sklearn.metrics", "numpy"],
}


def main(job: str) -> None:
    if job not in PEERS:
        return
    name = PEERS[job][0].split(".")[0]
    try:
        modules = [importlib.import_module(module) for module in PEERS[job]]
    except ImportError:
        print(f"{name} is not installed")
        return
    start = time.perf_counter()
    globals()[job](*modules)
    print(f"{name}: {time.perf_counter() - start:.3g} s")


if __name__ == "__main__":
    main(sys.argv[1])
