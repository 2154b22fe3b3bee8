"""Ctrl-C, and other threads, during a long call."""

import _thread
import os
import threading
import time

import pytest
from samples import rows

import vulsmith


def test_ctrl_c_stops_the_work_and_nothing_is_written():
    threads_before = len(os.listdir("/proc/self/task")) if os.path.isdir("/proc") else None

    def press_once_training_runs():
        # This thread could not run if the call held the GIL.
        while not (os.path.isdir("saved") and os.listdir("saved")):
            time.sleep(0.01)
        _thread.interrupt_main()

    threading.Thread(target=press_once_training_runs, daemon=True).start()
    with pytest.raises(KeyboardInterrupt):
        endless = {"epochs": 10**6, "patience": 10**6, "checkpoints": "saved"}
        vulsmith.train(rows(range(32)), "model", detector="devign", **endless)

    deadline = time.monotonic() + 60
    while threads_before and len(os.listdir("/proc/self/task")) > threads_before:
        assert time.monotonic() < deadline, "the work goes on"
        time.sleep(0.01)
    assert os.listdir() == ["saved"]
