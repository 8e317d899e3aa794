"""Two real Ray nodes on loopback."""

import json
import subprocess
import threading
import time
from pathlib import Path

import pytest

from support import COMMAND, NAMES, Said, capitals, numbered, run, save


@pytest.fixture
def cluster(monkeypatch, tmp_path):
    """With these settings, Ray reports nothing and does not look for a cloud around it."""
    (tmp_path / "ray_bootstrap_config.yaml").write_text("provider: {type: local}")
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("RAY_USAGE_STATS_ENABLED", "0")
    monkeypatch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")
    from ray.cluster_utils import Cluster

    node = {"num_cpus": 1, "object_store_memory": 100_000_000}
    made = Cluster(initialize_head=True, head_node_args=node | {"include_dashboard": False})
    try:
        made.add_node(**node)
        yield made
    finally:
        made.shutdown()


def test_a_cluster_gives_the_same_output_within_one_budget_though_a_node_dies(cluster, endpoint):
    numbered(120)
    task = save("task.yaml", NAMES)
    flags = [
        "extract",
        str(task),
        "in.jsonl",
        *endpoint.options,
        "--concurrency",
        "2",
        "--price",
        "10",
        "0",
    ]
    midway = threading.Event()

    def answer(request):
        if len(endpoint.requests) > 70:
            midway.set()
            time.sleep(0.2)
        return Said(json.dumps(capitals(request)), tokens=(1000, 0))  # A cent.

    endpoint.answer = answer
    on_ray = [*flags, "--ray", cluster.address, "-o", "out.jsonl"]
    stopped = subprocess.run(
        [*COMMAND, *on_ray, "--max-cost", "0.405"], capture_output=True, timeout=150
    )
    assert (stopped.returncode, b"--max-cost" in stopped.stderr) == (1, True), stopped.stderr
    assert len(endpoint.requests) == 40

    with subprocess.Popen([*COMMAND, *on_ray]) as process:
        assert midway.wait(120)
        (worker,) = cluster.worker_nodes
        cluster.remove_node(worker, allow_graceful=False)
        try:
            assert process.wait(150) == 0
        finally:
            process.kill()
    assert len(endpoint.requests) <= 120 + 4

    endpoint.answer = lambda request: Said(json.dumps(capitals(request)), tokens=(1000, 0))
    assert Path("out.jsonl").read_text() == run(*flags, "--no-cache").stdout
