"""In a notebook, a long call shows its progress, and a list of results is brief."""

from collections import defaultdict

import pytest
from jupyter_client.manager import run_kernel

import spanwise
from support import NAMES, run, save

SETUP = f"""
import time, spanwise

class Finder:
    batch_size = 1

    def extract(self, documents):
        time.sleep(0.7 * ("slow" in documents[0].text))
        return [[{{"name": "Oslo"}}]]

pipeline = spanwise.Pipeline({NAMES}, model=Finder())
"""


@pytest.mark.slow
def test_a_real_kernel_shows_progress_and_a_short_table():
    with run_kernel() as kernel:

        def execute(code):
            shown = defaultdict(list)

            def keep(message):
                if "data" in message["content"]:
                    shown[message["msg_type"]].append(message["content"]["data"])

            reply = kernel.execute_interactive(code, output_hook=keep, timeout=60)
            assert reply["content"]["status"] == "ok", reply["content"]
            return shown

        execute(SETUP)
        assert not execute("_ = pipeline.extract('Oslo')")
        for call in ("pipeline.extract", "await pipeline.aextract"):
            shown = execute(f"{call}(['slow <b>Oslo</b>'] * 4 + ['Oslo'] * 96)")
            assert "<progress" in shown["display_data"][0]["text/html"]
            assert "100 of 100" in shown["update_display_data"][-1]["text/plain"]
            (result,) = shown["execute_result"]
            assert "100 documents (100 ok), 100 records" in result["text/plain"]
            assert "&lt;b&gt;Oslo" in result["text/html"]
            assert len(result["text/plain"]) < 500 and len(result["text/html"]) < 5000


def test_python_has_the_commands_dry_run(endpoint):
    texts = ["Oslo is far.", "Lima is farther."]
    estimate = spanwise.estimate(NAMES, texts, model=endpoint.model(price=(1, 2)))
    assert (estimate.documents, estimate.requests, endpoint.requests) == (2, 2, [])
    assert estimate.cost == (estimate.input_tokens + 2 * estimate.output_tokens) / 1e6
    flags = ["--lines", "--dry-run", *endpoint.options]
    told = run("extract", save("task.yaml", NAMES), *flags, stdin="\n".join(texts)).stdout
    assert f"about {estimate.input_tokens} tokens in" in told
