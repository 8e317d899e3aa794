"""The public functions, and the names that the package exports."""

import asyncio
import gc

import pytest

import spanwise
from support import NAMES, spans


def test_the_api_works_in_a_running_loop_and_with_await(endpoint):
    endpoint.says(["Oslo"])
    model, gold = endpoint.model(), [{"text": "Oslo", "records": [{"name": "Oslo"}]}]

    async def notebook():
        documents = [
            spanwise.extract(NAMES, "Oslo", model=model),
            *spanwise.stream(NAMES, ["Oslo"], model=model),
            *await asyncio.gather(*(spanwise.aextract(NAMES, "Oslo", model=model) for _ in "ab")),
        ]
        evaluations = [
            spanwise.evaluate(NAMES, gold=gold, model=model),
            await spanwise.aevaluate(NAMES, gold=gold, model=model),
        ]
        return [spans(each) for each in documents], [each.headline.score for each in evaluations]

    assert asyncio.run(notebook()) == ([[(0, 4)]] * 4, [100, 100])


def test_a_stream_reads_no_further_ahead_than_it_must(endpoint):
    texts = (f"text {number}" for number in range(1000))
    documents = spanwise.stream(NAMES, texts, model=endpoint.model(concurrency=2))
    assert next(documents).id == "0"
    documents.close()
    assert len(list(texts)) > 950


def test_a_misspelt_option_is_refused():
    with pytest.raises(TypeError, match="did you mean 'model'"):
        spanwise.extract(NAMES, "Oslo", modle="openai:x")


def test_scoring_leaves_the_garbage_collector_alone():
    enabled = []

    def predictions():
        enabled.append(gc.isenabled())
        yield {"text": "Oslo", "records": []}

    spanwise.score(NAMES, gold=[{"text": "Oslo", "records": []}], predictions=predictions())
    assert enabled == [True]


def test_one_document_serves_where_several_do(endpoint):
    endpoint.says(["Oslo"])
    document = endpoint.extract(NAMES, "in Oslo")
    spanwise.write(document, "one.jsonl")
    assert spanwise.read("one.jsonl")[0].records == document.records
    assert spanwise.to_dataframe(document)["name"].tolist() == ["Oslo"]
    assert len(spanwise.count_facts(NAMES, document)) == 1
