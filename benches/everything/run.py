"""Times every command and strategy, through the command line and Python, at three sizes.

Usage: run.py DATA [JOB]...

It prints a Markdown table. It needs the Python package, git, and `vulsmith` on the PATH. Each peer
in peers.py is timed at the middle size if it is installed.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any, NamedTuple

HERE = Path(__file__).parent


class Job(NamedTuple):
    command: str
    # In Python, each that ends in .jsonl is given as a table.
    operands: list[str]
    options: dict[str, Any]
    rows: int = 5000


ROWS, OUT = "rows.jsonl", {"output": "out.jsonl"}
PROMPTS = OUT | {"donors": "pairs.jsonl", "dry_run": True, "count": "all"}
JOBS = {
    "convert": Job("convert", [ROWS], {"output": "out.parquet"}),
    "pattern": Job("augment", [ROWS], OUT | {"count": "all"}),
    "rewrite": Job("augment", [ROWS], OUT | {"count": "all", "strategy": "rewrite"}),
    "oversample": Job("augment", [ROWS], OUT | {"strategy": "oversample"}),
    **{
        name: Job("augment", [ROWS], PROMPTS | {"strategy": name}, rows=2000)
        for name in ("mutation", "injection", "extension")
    },
    "learn": Job("learn", ["pairs.jsonl"], {"output": "out.model"}, rows=2000),
    "mine": Job("mine", ["repository"], OUT | {"from_messages": True}, rows=2000),
    "audit": Job("audit", [ROWS], {}),
    "curate": Job("curate", [ROWS], {"output": "out", "keep_labels": True, "split": "random"}),
    "graph": Job("graph", [ROWS], OUT),
    "train": Job("train", [ROWS], {"output": "out.model"}),
    "predict": Job("predict", ["fast.model", ROWS], OUT),
    "evaluate": Job("evaluate", [ROWS, "scores.jsonl"], {}),
    "experiment": Job("experiment", ["plan.toml"], {"output": "out"}, rows=2000),
    "devign": Job("train", [ROWS], {"output": "m", "detector": "devign", "epochs": 1}, rows=200),
}

IN_PYTHON = """
import json, sys, time, pyarrow.json, vulsmith
command, operands, options = json.loads(sys.argv[1])
whole = pyarrow.json.ReadOptions(block_size=1 << 24)
operands = [pyarrow.json.read_json(it, whole) if it.endswith(".jsonl") else it for it in operands]
if str(options.get("output")).endswith((".jsonl", ".parquet")):
    del options["output"]
start = time.perf_counter()
getattr(vulsmith, command)(*operands, **options)
print(time.perf_counter() - start)
"""


def measure(command: list[str], folder: Path, *, times_itself: bool) -> str:
    """Seconds, and peak MiB. A command that times itself leaves out its imports."""
    subprocess.run(["rm", "-rf", folder / "out"], check=True)
    with tempfile.TemporaryFile("w+") as said:
        start = time.perf_counter()
        process = subprocess.Popen(command, cwd=folder, stdout=said, stderr=said)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        said.seek(0)
        lines = said.read().splitlines()
    if status:
        return f"failed: {lines[-1]}"
    return f"{float(lines[-1]) if times_itself else seconds:.3g} s, {usage.ru_maxrss >> 10}"


def command_line(job: Job) -> list[str]:
    flags = {f"--{name.replace('_', '-')}": value for name, value in job.options.items()}
    words = [flag if value is True else f"{flag}={value}" for flag, value in flags.items()]
    return ["vulsmith", job.command, *job.operands, *words]


def main(data: str, *names: str) -> None:
    print("| Job | Rows | CLI, 10 | CLI | CLI, 10× | Python, 10 | Python | Python, 10× | Peer |")
    print("|---|--:|--:|--:|--:|--:|--:|--:|---|")
    with tempfile.TemporaryDirectory() as root:
        for name in names or JOBS:
            job = JOBS[name]
            folders = [Path(root, str(rows)) for rows in (10, job.rows, 10 * job.rows)]
            for folder in folders:
                if not folder.exists():
                    # In a process of its own, since a child's peak memory starts at its parent's.
                    subprocess.run([sys.executable, HERE / "inputs.py", data, folder], check=True)
            python = [sys.executable, "-c", IN_PYTHON, json.dumps(job[:3])]
            cells = [measure(command_line(job), it, times_itself=False) for it in folders]
            cells += [measure(python, it, times_itself=True) for it in folders]
            peer = [sys.executable, str(HERE.resolve() / "peers.py"), name]
            cells.append(subprocess.check_output(peer, cwd=folders[1], text=True).strip())
            print(f"| {name} | {job.rows:,} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main(os.path.abspath(sys.argv[1]), *sys.argv[2:])
