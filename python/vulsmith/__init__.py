"""Builds training sets for C/C++ vulnerability detectors, and shows whether they helped.

Each command of `vulsmith` is a function here, with the same options. Where the command takes a
dataset file, the function also takes a table or a list of dicts.
"""

from vulsmith._commands import (
    audit,
    augment,
    convert,
    curate,
    evaluate,
    experiment,
    graph,
    learn,
    mine,
    predict,
    train,
)
from vulsmith._errors import IncompleteError, InputError, VulsmithError
from vulsmith._loaded import Augmenter, Predictor
from vulsmith._native import VERSION
from vulsmith._report import Report

__version__ = VERSION

__all__ = [
    "Augmenter",
    "IncompleteError",
    "InputError",
    "Predictor",
    "Report",
    "VulsmithError",
    "audit",
    "augment",
    "convert",
    "curate",
    "evaluate",
    "experiment",
    "graph",
    "learn",
    "mine",
    "predict",
    "train",
]
