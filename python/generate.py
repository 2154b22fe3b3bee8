"""Writes `vulsmith/_commands.py` from the options of the built extension.

Run it after changing an option. A test fails while the file is out of date.
"""

import json
import subprocess
import sys
import textwrap
from pathlib import Path
from typing import Any

from vulsmith import _native

TARGET = Path(__file__).parent / "vulsmith" / "_commands.py"

HEADING = '''"""Every command, as a function. `python/generate.py` writes this file."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Literal

from vulsmith._call import Call
from vulsmith._data import Data, Path
from vulsmith._report import OUTPUT, Report
'''

TYPES = {
    "flag": "bool",
    "integer": "int",
    "float": "float",
    "text": "str",
    "count": 'int | Literal["all"]',
    "path": "Path",
    "data": "Data",
    "rows": "Path",
    "renaming": "Mapping[str, str]",
    "weighting": "Mapping[str, float]",
}

Parameter = dict[str, Any]


def declaration(parameter: Parameter) -> str:
    kind, default = parameter["kind"], parameter["default"]
    annotation = TYPES[kind]
    if parameter["choices"] and kind == "text":
        annotation = f"Literal{parameter['choices']}"
    if parameter["is_repeated"] and not annotation.startswith("Mapping"):
        annotation += f" | Sequence[{annotation}]"
    if kind == "flag":
        annotation += " = False"
    elif default is not None:
        annotation += f" = {default!r}" if kind == "text" else f" = {default}"
    elif kind == "rows" or not parameter["is_required"]:
        annotation += " | None = None"
    return f"{parameter['name']}: {annotation},"


def description(parameter: Parameter) -> str:
    in_memory = " [default: the report's `table`]" * (parameter["kind"] == "rows")
    text = f"{parameter['name']}: {parameter['help']}{in_memory}"
    return textwrap.fill(text, 100, initial_indent=" " * 8, subsequent_indent=" " * 12)


def value(parameter: Parameter) -> str:
    name: str = parameter["name"]
    forms = {"data": f'call.data("{name}", {name})', "rows": f"{name} or OUTPUT"}
    return forms.get(parameter["kind"], name)


def function(name: str, about: str, parameters: list[Parameter]) -> str:
    operands = [it for it in parameters if it["is_positional"]]
    options = [it for it in parameters if not it["is_positional"]]
    leading = operands + [it for it in options if it["name"] == "output"]
    keywords = [it for it in options if it["name"] != "output"]
    descriptions = "\n".join(map(description, leading + keywords))
    return f'''
def {name}({" ".join(map(declaration, leading))} *, {" ".join(map(declaration, keywords))}) -> Report:
    """{about}.

    Args:
{descriptions}
    """
    call = Call("{name}")
    call.options({", ".join(f"{it['name']}={value(it)}" for it in options)})
    return call.operands({", ".join(map(value, operands))}).run()
'''


def source() -> str:
    text = HEADING + "".join(function(**command) for command in json.loads(_native.signatures()))
    ruff = [sys.executable, "-m", "ruff", "format", "--stdin-filename", str(TARGET)]
    return subprocess.run(ruff, input=text, stdout=subprocess.PIPE, text=True, check=True).stdout


if __name__ == "__main__":
    TARGET.write_text(source())
