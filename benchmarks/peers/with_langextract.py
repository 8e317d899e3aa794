"""LangExtract: with_langextract.py JOB

JOB is a JSON file with the `url`, `key`, `concurrency`, `instruction`, `examples` and `texts`.
Prints the seconds that extraction took, and each text's extractions.
"""

import json
import logging
import sys
import time
from pathlib import Path

import langextract as lx

job = json.loads(Path(sys.argv[1]).read_text())
examples = [
    lx.data.ExampleData(text, [lx.data.Extraction(**each) for each in found])
    for text, found in job["examples"]
]
settings = {"api_key": job["key"], "base_url": job["url"], "max_workers": job["concurrency"]}
config = lx.factory.ModelConfig(
    model_id="served",
    provider="OpenAILanguageModel",
    provider_kwargs=settings | {"temperature": 0, "max_output_tokens": 512},
)
logging.disable(logging.WARNING)

began = time.perf_counter()
documents = lx.extract(
    [lx.data.Document(text, document_id=str(n)) for n, text in enumerate(job["texts"])],
    prompt_description=job["instruction"],
    examples=examples,
    config=config,
    # It waits for the whole of each batch, so one batch of everything is its fastest.
    batch_length=len(job["texts"]),
    max_workers=job["concurrency"],
    show_progress=False,
)
found = [[(e.extraction_text, e.attributes) for e in each.extractions] for each in documents]
print(json.dumps({"seconds": time.perf_counter() - began, "found": found}))
