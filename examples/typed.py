"""A program over DataFrames that passes `mypy --strict` with pandas-stubs."""

from pathlib import Path

import pandas

import spanwise

TASK = Path("examples/adverse-events.yaml")

notes = pandas.read_json("examples/notes.jsonl", lines=True)
with spanwise.Pipeline.from_config("examples/config.yaml") as pipeline:
    first: spanwise.Document = pipeline.extract("Nausea on metformin.")
    documents: list[spanwise.Document] = pipeline.extract(notes)
    by_column: list[spanwise.Document] = spanwise.extract(
        TASK, notes["text"], model="python:examples.wordlist:finder"
    )
    summary: spanwise.JobSummary = pipeline.run("examples/notes.jsonl", "found", append=True)
    records = spanwise.to_dataframe(documents)
    evaluation: spanwise.Evaluation = spanwise.evaluate(pipeline, gold=records)

facts: pandas.DataFrame = spanwise.count_facts(TASK, records).to_dataframe()
print(summary.is_complete, evaluation.headline.score, len(facts))
