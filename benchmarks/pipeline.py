"""The CPU time of one call for one text, with 1,000 demonstrations and `similar=2`.

python benchmarks/pipeline.py

The demonstrations are training sentences of CoNLL03, and each call brings a new test sentence. The
scripted endpoint runs in a process of its own, so only spanwise's own CPU time is counted.
"""

import asyncio
import multiprocessing
import os
import time
from collections.abc import Callable, Iterable
from tempfile import TemporaryDirectory

from peers import spread
from scripted import TASK, endpoint

import spanwise
from spanwise.benchmarks.dataset import Dataset

DEMONSTRATIONS = 1000
CALLS = 200
ONE_OFF_CALLS = 10


def serve(urls: multiprocessing.Queue) -> None:
    with endpoint() as url:
        urls.put(url)
        time.sleep(600)


def milliseconds(call: Callable[[str], object], texts: Iterable[str]) -> list[float]:
    times = []
    for text in texts:
        began = time.process_time()
        call(text)
        times.append(1000 * (time.process_time() - began))
    return times


def main(url: str) -> None:
    corpus = Dataset.load("conll03")
    demos = [
        {"text": each.text, "records": [{"name": record["text"]} for record in each.records]}
        for each in corpus.demonstration_split().documents[:DEMONSTRATIONS]
    ]
    texts = iter(dict.fromkeys(each.text for each in corpus.split("test")))
    options = {
        "model": spanwise.ModelSettings(name="openai:scripted", base_url=url),
        "recipe": spanwise.Recipe(similar=2),
        "demos": demos,
    }

    def report(title: str, call: Callable[[str], object], calls: int) -> None:
        first, *later = milliseconds(call, (next(texts) for _ in range(1 + calls)))
        figures = f"{first:.0f}", f"{later[0]:.1f}", spread(later, 1), calls
        print(title, *figures, sep=" | ", flush=True)

    print("CPU ms | first call | second call | later calls: median (range) | calls")
    with TemporaryDirectory() as home, asyncio.Runner() as runner:
        os.environ["SPANWISE_HOME"] = home  # The reply cache is on, and starts empty.
        report("spanwise.extract", lambda t: spanwise.extract(TASK, t, **options), ONE_OFF_CALLS)
        with spanwise.Pipeline(TASK, **options) as pipeline:
            report("Pipeline.extract", pipeline.extract, CALLS)
        with spanwise.Pipeline(TASK, **options) as pipeline:
            report("Pipeline.aextract", lambda text: runner.run(pipeline.aextract(text)), CALLS)


if __name__ == "__main__":
    queue = multiprocessing.Queue()
    multiprocessing.Process(target=serve, args=[queue], daemon=True).start()
    main(queue.get())
