"""Every test runs in an empty folder, with the `vulsmith` command of this package on its PATH."""

import os
import sys

import pytest


@pytest.fixture(scope="session", autouse=True)
def command(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bin")
    (folder / "vulsmith").write_text(f'#!/bin/sh\nexec "{sys.executable}" -m vulsmith "$@"\n')
    (folder / "vulsmith").chmod(0o755)
    os.environ["PATH"] = f"{folder}{os.pathsep}{os.environ['PATH']}"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


# These are read at import. They keep `datasets` off the network, and Ray on loopback.
os.environ |= {
    "HF_HUB_OFFLINE": "1",
    "HF_DATASETS_OFFLINE": "1",
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
}


@pytest.fixture(scope="session")
def cluster():
    """Two Ray nodes on loopback. Only the second claims to have a GPU."""
    import ray
    from ray.cluster_utils import Cluster

    node = {"num_cpus": 1, "object_store_memory": 200 << 20}
    with pytest.MonkeyPatch.context() as patch:
        # Even when it is turned off, the dashboard asks cloud metadata servers where it runs.
        patch.setattr("ray._private.node.Node.start_api_server", lambda *_, **__: None)
        nodes = Cluster(initialize_head=True, head_node_args=node)
    nodes.add_node(**node, num_gpus=1)
    ray.init(address=nodes.address)
    yield nodes
    ray.shutdown()
    nodes.shutdown()
