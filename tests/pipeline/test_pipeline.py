"""A pipeline stays open between calls, from plain code, threads and coroutines."""

import asyncio
import gc
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

import spanwise
from support import NAMES, Failure, Said, capitals, save, texts_in

DEMOS = [
    {"id": "rain", "text": "it rained in Bergen", "records": [{"name": "Bergen"}]},
    {"id": "goal", "text": "a goal for Ajax", "records": [{"name": "Ajax"}]},
]


@pytest.fixture
def opened(endpoint):
    """Each time that a model is opened without a cache, it asks for the server's list of models."""
    times = []
    endpoint.other = lambda *_: times.append(1) or (404, {})
    endpoint.answer = capitals
    return times


@pytest.fixture
def pipeline(endpoint, opened):
    with spanwise.Pipeline(NAMES, model=endpoint.model(cache=False)) as made:
        yield made


def names(document):
    return [str(record["name"]) for record in document.records]


def test_it_reads_its_demonstrations_and_opens_its_model_once(endpoint, opened):
    demos, recipe = save("demos.jsonl", *DEMOS), spanwise.Recipe(shots=0, similar=1)
    model = endpoint.model(cache=False)
    with spanwise.Pipeline(NAMES, model=model, recipe=recipe, demos=demos) as pipeline:
        demos.unlink()
        assert names(pipeline.extract("it rained in Oslo")) == ["Oslo"]
        assert [names(each) for each in pipeline.extract(["a goal for Lyon"])] == [["Lyon"]]
    assert [texts_in(each)[0] for each in endpoint.requests] == [each["text"] for each in DEMOS]
    assert len(opened) == 1


def test_it_gives_what_the_function_gives(pipeline, endpoint):
    texts = [{"body": "to Oslo", "year": 1}, {"body": "nowhere", "id": 5}]
    expected = spanwise.extract(NAMES, texts, model=endpoint.model(), text_column="body")
    assert pipeline.extract(texts, text_column="body") == expected
    assert list(pipeline.stream(iter(texts), text_column="body")) == expected
    assert asyncio.run(pipeline.aextract(texts, text_column="body")) == expected
    assert pipeline.extract([]) == []


def test_a_wrong_option_is_refused_when_it_is_made():
    with pytest.raises(spanwise.UsageError, match="unknown model"):
        spanwise.Pipeline(NAMES, model="gpt")
    with pytest.raises(spanwise.UsageError, match="give --demos"):
        spanwise.Pipeline(NAMES, recipe=spanwise.Recipe(shots=2))


def test_coroutines_share_it_and_their_requests_overlap(pipeline, endpoint, opened):
    together = threading.Barrier(3, timeout=30)

    def answer(request):
        together.wait()
        return capitals(request)

    async def main():
        async with pipeline:
            await pipeline.aextract("first")
            endpoint.answer = answer
            return await asyncio.gather(*(pipeline.aextract(f"to Town{n}") for n in range(3)))

    assert [names(each) for each in asyncio.run(main())] == [["Town0"], ["Town1"], ["Town2"]]
    assert len(opened) == 1


def test_threads_share_it_within_one_limit(endpoint, opened):
    in_flight, most = [], []

    def answer(request):
        in_flight.append(1)
        most.append(len(in_flight))
        threading.Event().wait(0.01)
        in_flight.pop()
        return capitals(request)

    endpoint.answer = answer
    texts = [f"to Town{n}" for n in range(24)]
    with (
        spanwise.Pipeline(NAMES, model=endpoint.model(cache=False, concurrency=2)) as pipeline,
        ThreadPoolExecutor(6) as threads,
    ):
        found = list(threads.map(pipeline.extract, texts))
    assert [each.text for each in found] == [f"to {names(each)[0]}" for each in found] == texts
    assert (max(most) <= 2, len(opened)) == (True, 1)


def test_it_outlives_an_event_loop_and_works_inside_one(pipeline, caplog):
    async def notebook():
        return [pipeline.extract("to Oslo"), await pipeline.aextract("to Lima")]

    for _ in range(2):
        assert [names(each) for each in asyncio.run(notebook())] == [["Oslo"], ["Lima"]]
    gc.collect()
    assert not caplog.text


def test_it_recovers_after_the_provider_stopped_a_call(pipeline, endpoint):
    endpoint.says(Failure(402))
    with pytest.raises(spanwise.ProviderError, match="Add credit"):
        pipeline.extract("to Oslo")
    endpoint.answer = capitals
    assert names(pipeline.extract("to Oslo")) == ["Oslo"]


def test_closing_lets_the_coroutines_that_use_it_finish(pipeline):
    async def main():
        return await asyncio.gather(pipeline.aextract("to Oslo"), pipeline.aclose())

    assert names(asyncio.run(asyncio.wait_for(main(), 30))[0]) == ["Oslo"]


def test_its_calls_share_one_budget(endpoint):
    endpoint.says(Said("[]", tokens=(1000, 0)))
    model = endpoint.model(price=(10, 0), max_cost=0.205)
    with spanwise.Pipeline(NAMES, model=model) as pipeline, pytest.raises(spanwise.ProviderError):
        for number in range(100):
            pipeline.extract(f"text {number}")
    assert len(endpoint.requests) == 20  # Each costs a cent.


def test_texts_are_read_in_the_callers_thread(pipeline):
    with closing(sqlite3.connect(":memory:")) as database:
        for method in (pipeline.extract, pipeline.stream):
            rows = (text for (text,) in database.execute("VALUES ('to Oslo'), ('to Lima')"))
            assert [names(each) for each in method(rows)] == [["Oslo"], ["Lima"]]


@pytest.mark.parametrize("ending", ["closed", "forgotten"])
def test_it_leaves_no_thread_or_connection_behind(endpoint, caplog, ending):
    threads = []

    class Model:
        async def ask(self, request):
            threads.append(threading.current_thread())
            return "[]"

    pipelines = [spanwise.Pipeline(NAMES, model=each) for each in (Model(), endpoint.model())]
    assert [each.extract("Oslo").status for each in pipelines] == ["ok", "ok"]
    if ending == "closed":
        assert [each.close() for each in pipelines] == [None, None]
    else:
        pipelines.clear()
    gc.collect()
    assert (threads[0].is_alive(), caplog.text) == (False, "")
