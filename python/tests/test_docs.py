"""Runs the examples of each page, in order, beside made-up files with the names that they use.

A shell block marked `no-run` needs a server, a download or a GPU. Only its options are checked.
"""

import csv
import json
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest
from samples import ROOT, cli, function, rows, write

BLOCK = re.compile(r"^```(sh|python|toml)( [^\n]+)?\n(.*?)^```", re.MULTILINE | re.DOTALL)
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def pair(number):
    return {"func_before": function(number, False), "func_after": function(number, True)}


@pytest.fixture(scope="module")
def made_up(tmp_path_factory):
    folder = tmp_path_factory.mktemp("made-up")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        for name in "examples", "experiments":
            shutil.copytree(ROOT / name, name)
        shutil.copytree(ROOT / "examples/src", "src")
        write("train.jsonl", rows(range(6000)))
        write("valid.jsonl", rows(range(6000, 6100)))
        test = write("test.jsonl", rows(range(7000, 7100)))
        write("pairs.jsonl", map(pair, range(8000, 8040)))
        labelled = rows(range(400))
        write("devign.jsonl", labelled)
        devign = [{"project": "box", "commit_id": f"{it['idx']:040}", **it} for it in labelled]
        Path("function.json").write_text(json.dumps(devign))
        for name, header in ("mine", "snippet,bad"), ("MSR_data_cleaned", "func_before,vul"):
            with open(f"{name}.csv", "w", newline="") as file:
                body = [(row["func"], row["target"]) for row in labelled]
                csv.writer(file).writerows([header.split(","), *body])
        cli("train devign.jsonl -o made-up.model")
        cli("predict made-up.model valid.jsonl -o valid.txt")
        for name in "predictions", "ours", "theirs", "test":
            cli(f"predict made-up.model {test} -o {name}.txt")
        write("test_paired.jsonl", rows([7000, 7001]))
    return folder


def assert_options_exist(block):
    for line in block.replace("\\\n", " ").splitlines():
        if line.startswith("vulsmith "):
            subprocess.check_output([*shlex.split(line, comments=True), "--help"])


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples(page, made_up, request):
    shutil.copytree(made_up, ".", dirs_exist_ok=True)
    variables = {}
    for language, note, block in BLOCK.findall(page.read_text()):
        if note == " no-run":
            assert_options_exist(block)
        elif language == "toml":
            Path(note.strip() or "fragment.toml").write_text(block)
        elif language == "sh":
            block = block.replace("cargo run --release --", "vulsmith")
            subprocess.run(["bash", "-ec", block], check=True)
        else:
            if "import ray" in block:
                request.getfixturevalue("cluster")
            exec(block, variables)  # noqa: S102


def test_every_command_shows_an_example_whose_options_exist():
    def help_of(*command):
        return subprocess.check_output(["vulsmith", *command, "--help"], text=True)

    listed = help_of().split("Commands:")[1].split("\n\n")[0]
    commands = set(re.findall(r"^  (\w+)", listed, re.MULTILINE)) - {"help"}
    assert len(commands) == 12
    for command in commands:
        examples = help_of(command).split("\nExample")[1]
        assert f"vulsmith {command}" in examples
        assert_options_exist(examples.replace("\n  ", "\n"))


def test_bash_completes_options():
    script = 'COMP_WORDS=(vulsmith augment --stra); COMP_CWORD=2; _vulsmith vulsmith --stra augment; echo "$COMPREPLY"'
    done = subprocess.check_output(["bash", "-c", f"source <(vulsmith completions bash); {script}"])
    assert done == b"--strategy\n"
