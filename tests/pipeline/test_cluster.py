"""Two real Ray nodes on loopback."""

import json
import shutil
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest

import toy
from support import (
    COMMAND,
    NAMES,
    ROOT,
    STORED_MODEL,
    Said,
    capitals,
    load,
    numbered,
    run,
    save,
    texts_in,
)


@pytest.fixture
def cluster(monkeypatch, tmp_path):
    """With these settings, Ray reports nothing and does not look for a cloud around it."""
    (tmp_path / "ray_bootstrap_config.yaml").write_text("provider: {type: local}")
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("RAY_USAGE_STATS_ENABLED", "0")
    monkeypatch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")
    from ray.cluster_utils import Cluster

    node = {"num_cpus": 1, "object_store_memory": 100_000_000}
    cluster = Cluster(initialize_head=True, head_node_args=node | {"include_dashboard": False})
    try:
        cluster.add_node(**node)
        yield cluster
    finally:
        cluster.shutdown()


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
    on_ray = [*flags, "--ray", cluster.address]
    stopped = subprocess.run(
        [*COMMAND, *on_ray, "--max-cost", "0.405"], capture_output=True, timeout=150
    )
    assert (stopped.returncode, b"--max-cost" in stopped.stderr) == (1, True), stopped.stderr
    assert len(endpoint.requests) == 40

    # Ray prints a message when a node is lost, which must not end up among the results.
    with (
        Path("out.jsonl").open("w") as output,
        subprocess.Popen([*COMMAND, *on_ray], stdout=output) as process,
    ):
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


def test_every_kind_of_extractor_runs_on_a_cluster(cluster, endpoint):
    shutil.copytree(ROOT / "examples", "examples")
    labelled = load(Path("examples/gold.jsonl"))
    gold = save("gold.jsonl", *(document | {"id": i} for i, document in enumerate(labelled * 120)))
    mine = ["examples/adverse-events.yaml", "--model", "python:examples.wordlist:finder"]
    endpoint.answer = lambda request: [texts_in(request)[-1].removeprefix("to ")]
    demos = [{"text": f"to old Town{i}", "records": [{"name": f"Town{i}"}]} for i in range(3)]
    chat = [save("task.yaml", NAMES), save("in.jsonl", {"text": "to old Oslo"}), *endpoint.options]

    linked = ["--vocabulary", "drug=examples/terms.tsv"]
    trained = [STORED_MODEL / "task.json", save("toy.jsonl", *toy.documents("pairs", 20))]

    def run_apart(*arguments):
        command = [*COMMAND, *map(str, arguments)]
        return subprocess.run(command, stdout=subprocess.PIPE, check=True, timeout=150).stdout

    for arguments, expected in (
        (["extract", *mine, gold, "--min-confidence", 0.5, *linked], b"low_confidence"),
        (["extract", *chat, "--demos", save("demos.jsonl", *demos)], b"conventional"),
        (["extract", *trained, "--model", STORED_MODEL], b"confidence"),
    ):
        spread = run_apart(*arguments, "--ray", cluster.address)
        assert (spread, expected in spread) == (run_apart(*arguments), True)

    program = f"""
import spanwise
from examples.wordlist import finder
for ray in (None, {cluster.address!r}):
    model = spanwise.ModelSettings(own=finder, ray=ray)
    print(spanwise.evaluate({mine[0]!r}, gold="gold.jsonl", model=model).headline.tp)
"""
    printed = subprocess.check_output([sys.executable, "-c", program], text=True, timeout=150)
    assert printed.split() == ["480", "480"]


def test_calls_at_the_same_time_share_one_budget(cluster, endpoint):
    endpoint.says(Said("[]", tokens=(1000, 0)))  # A cent.
    program = f"""
import ray, spanwise
from concurrent.futures import ThreadPoolExecutor
ray.init({cluster.address!r})
model = spanwise.ModelSettings(
    name="openai:a", base_url={endpoint.url!r}, ray="auto", price=(10, 0), max_cost=0.105
)
with ThreadPoolExecutor() as threads:
    for call in "ab":
        threads.submit(spanwise.extract, {NAMES!r}, [call * n for n in range(1, 30)], model=model)
"""
    subprocess.run([sys.executable, "-c", program], check=True, timeout=150)
    assert len(endpoint.requests) == 10


def test_the_embedded_model_runs_on_a_cluster_and_fills_the_one_cache(cluster, small_weights):
    task = save("task.yaml", NAMES | {"many": False})
    flags = ["extract", str(task), str(numbered(3)), "--model", f"local:{small_weights}"]
    command = [*COMMAND, *flags, "--ray", cluster.address]
    spread = subprocess.run(command, stdout=subprocess.PIPE, check=True, text=True, timeout=200)
    assert [document["status"] for document in load(spread.stdout)] == ["ok"] * 3
    here = run(*flags)
    assert (here.stdout, "3 from the cache" in here.stderr) == (spread.stdout, True)
