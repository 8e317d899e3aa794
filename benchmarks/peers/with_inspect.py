"""Inspect: with_inspect.py TEXTS URL CONCURRENCY"""

import sys
from pathlib import Path

import inspect_ai
from inspect_ai.dataset import Sample
from inspect_ai.model import get_model
from inspect_ai.solver import generate

texts, url, concurrency = Path(sys.argv[1]).read_text().splitlines(), *sys.argv[2:]
samples = [Sample(input=f"Find the names.\n\nText:\n{text}") for text in texts]
(log,) = inspect_ai.eval(
    inspect_ai.Task(dataset=samples, solver=generate()),
    model=get_model("openai-api/loopback/scripted", base_url=url, api_key="none"),
    max_connections=int(concurrency),
    display="none",
)
assert log.status == "success"
