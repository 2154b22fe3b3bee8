"""Ray and Slurm give the results of one machine."""

import os
import subprocess
import sys
from pathlib import Path

import ray
from samples import ROOT, cli, rows, write

import vulsmith
import vulsmith.ray

# The first cell that runs this kills the process that started it. Each notes its GPUs.
KILLER = """
import json, os, signal, sys
if os.path.exists("armed"):
    os.remove("armed")
    os.kill(os.getppid(), signal.SIGKILL)
    sys.exit(1)
open("gpus", "a").write(os.environ.get("CUDA_VISIBLE_DEVICES", ""))
rows = map(json.loads, open(sys.argv[1]))
open(sys.argv[2], "w").writelines(f"{it['idx']}\\t0\\t{len(it['func'])}\\n" for it in rows)
"""


def plan():
    """Writes an experiment, and returns its report from one process."""
    for name, start in ("train", 0), ("valid", 100), ("test", 200):
        write(f"{name}.jsonl", rows(range(start, start + 64)))
    Path("own.py").write_text(KILLER)
    Path("plan.toml").write_text(
        "train = 'train.jsonl'\nvalid = 'valid.jsonl'\ntest = 'test.jsonl'\n"
        f"donors = '{ROOT}/examples/pairs.jsonl'\nseeds = 2\nsizes = [4]\narms.pattern = {{}}\n"
        "detectors.fast = {}\n"
        f"detectors.own.command = ['{sys.executable}', 'own.py', '{{test}}', '{{predictions}}']\n"
    )
    cli("experiment plan.toml -o local")
    return reports("local")


def reports(folder):
    return [Path(folder, f"report.{form}").read_text() for form in ("json", "md", "html")]


def test_ray_gives_the_local_report_though_a_worker_is_killed(cluster):
    local = plan()
    Path("gpus").write_text("")
    Path("armed").touch()
    report = vulsmith.ray.experiment("plan.toml", "out", task_options={"own": {"num_gpus": 1}})
    assert not Path("armed").exists() and set(Path("gpus").read_text()) == {"0"}
    assert reports("out") == local and report.page == local[2]
    assert report.summary["trained_now"] == 0


def test_ray_data_maps_batches_as_the_commands_do(cluster):
    data = rows(range(64))
    vulsmith.train(data, "model")
    predictor = vulsmith.Predictor(os.path.abspath("model"), threads=1)
    batches = ray.data.from_items(data)

    scored = batches.map_batches(predictor.__call__, batch_format="pyarrow", batch_size=10)
    scores = [row["probability"] for row in sorted(scored.take_all(), key=lambda it: it["idx"])]
    assert scores == vulsmith.predict("model", data).table["probability"].to_pylist()

    made = batches.map_batches(vulsmith.Augmenter, compute=ray.data.ActorPoolStrategy(size=1))
    whole = vulsmith.augment(data, count="all", new_only=True).table["func"].to_pylist()
    assert sorted(row["func"] for row in made.take_all()) == sorted(whole)


def test_the_slurm_script_gives_the_local_report():
    local = plan()
    array = os.environ | {"SLURM_ARRAY_TASK_COUNT": "2", "SLURM_CPUS_PER_TASK": "1"}
    command = [ROOT / "examples/slurm.sh", "plan.toml", "-o", "out"]
    tasks = [subprocess.Popen(command, env=array | {"SLURM_ARRAY_TASK_ID": it}) for it in "01"]
    assert [task.wait() for task in tasks] == [0, 0]
    assert reports("out") == local
