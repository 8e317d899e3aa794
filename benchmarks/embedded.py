"""spanwise and LangExtract on sentences of ADE: one llama.cpp server, five demonstrations.

python benchmarks/embedded.py [SENTENCES]

Each has the server to itself, and its time includes reading its prompt's prefix once.
"""

import asyncio
import json
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from paired import gain, interval
from peers import script, timed

import spanwise
from spanwise.evaluation.evaluator import Evaluator
from spanwise.extractors.llm.demos import build_demo_pool
from spanwise.extractors.llm.recipe import ResolvedPromptingRecipe
from spanwise.extractors.providers.local import engine
from spanwise.pipeline.config import Config
from spanwise.pipeline.settings import DEFAULT_MODEL


def langextract(size: int, recipe: spanwise.Recipe, url: str) -> tuple[spanwise.Evaluation, float]:
    """An extraction is an effect, with its drug as an attribute: its shortest way to say a pair."""
    evaluator = Evaluator.load(Config().with_settings(task="ade", limit=size))
    task, gold = evaluator.task, evaluator.gold.chosen
    demos = build_demo_pool(
        evaluator.dataset, ResolvedPromptingRecipe.of(recipe, {}), None
    ).choose_for(gold[0])

    def extraction(record: dict[str, spanwise.Mention]) -> dict[str, object]:
        drug, effect = {"drug": record["drug"].text}, record["ade"].text
        return {"extraction_class": "ade", "extraction_text": effect, "attributes": drug}

    fields = (f"{name}: {field.description}" for name, field in task.fields.items())
    job = {
        "url": url,
        "key": engine.API_KEY,
        "concurrency": 1,
        "instruction": "\n".join([task.instruction, *fields]),
        "examples": [(d.text, list(map(extraction, d.records))) for d in demos],
        "texts": [each.text for each in gold],
    }
    with TemporaryDirectory() as folder:
        Path(folder, "job.json").write_text(json.dumps(job))
        told = json.loads(timed([*script("with_langextract"), "job.json"], folder).output)
    predictions = [
        {
            "id": document.id,
            "text": document.text,
            "records": [
                {"drug": drug, "ade": effect}
                for effect, attributes in found
                if (drug := (attributes or {}).get("drug"))
            ],
        }
        for document, found in zip(gold, told["found"], strict=True)
    ]
    return spanwise.score("ade", limit=len(gold), predictions=predictions), told["seconds"]


def main(size: int) -> None:
    recipe = spanwise.Recipe(shots=5, conventions=False)  # Those are learned from more than five.
    uncached = spanwise.ModelSettings(cache=False)
    model = engine.LocalLlamaCppModel(DEFAULT_MODEL.removeprefix("local:"), uncached)
    asyncio.run(model.open(None))
    server = model.server()
    ours = spanwise.evaluate("ade", limit=size, recipe=recipe, model=uncached)
    print(f"spanwise: F1 {interval(ours)}, {ours.summary.seconds / size:.2f} s a text", flush=True)
    theirs, seconds = langextract(size, recipe, f"{server.listening_address}/v1")
    print(f"LangExtract: F1 {interval(theirs)}, {seconds / size:.2f} s a text")
    print(f"F1 {gain(theirs, ours)}, at {seconds / ours.summary.seconds:.2f} times the pace")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 60)
