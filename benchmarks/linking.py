"""Linking alone, on gold mentions and beside Gilda; linked relations; and the speed of linking.

python benchmarks/linking.py [accuracy] [dev] [others] [speed] [memory] [relations REPLIES]

REPLIES are a model's, recorded on CDR. The first run downloads 35 MB, and builds the indexes.
"""

import json
import logging
import sys
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from linking_data import (
    Corpus,
    Job,
    bare_id,
    cdr_file,
    list_article_jobs,
    load_corpora,
    make_small_table_job,
    read_ids,
    write_table,
)
from paired import interval
from peers import SPANWISE, script, spread, timed

import spanwise
from spanwise import Document, Mention
from spanwise.core.text.abbreviations import expand_abbreviations, find_abbreviations
from spanwise.io.vocabularies.read import read_vocabulary
from spanwise.scoring import metrics
from spanwise.steps.linking.linker import EntityLinker
from spanwise.steps.linking.synonyms import find_labelled_synonyms

RUNS = 5
BANDS = [0, 0.2, 0.5, 0.8, 0.9]


def make_task(*files: Path, **settings: object) -> spanwise.Task:
    field = {"kind": "mention", "vocabulary": files, **settings}
    return spanwise.load_task({"instruction": "Link the names.", "fields": {"name": field}})


def mentions_of(documents: Sequence[Document]) -> list[Mention]:
    return [record["name"] for each in documents for record in each.records]


def without_ids(documents: Sequence[Document]) -> list[Document]:
    def strip(document: Document) -> Document:
        bare = [each.model_copy(update={"ids": ()}) for each in mentions_of([document])]
        return document.model_copy(update={"records": [{"name": each} for each in bare]})

    return list(map(strip, documents))


def link(job: Job) -> list[Mention]:
    documents, synonyms = without_ids(job.documents), job.known or None
    return mentions_of(spanwise.link(make_task(*job.files), documents, synonyms=synonyms))


def format_share(parts: np.ndarray, wholes: np.ndarray) -> str:
    """Write a percentage with its interval, from a bootstrap over documents."""
    draws = np.random.default_rng(0).integers(len(parts), size=(1000, len(parts)))
    shares = 100 * parts[draws].sum(1) / np.maximum(wholes[draws].sum(1), 1)
    low, high = metrics.bootstrap_interval(shares)
    return f"{100 * parts.sum() / max(wholes.sum(), 1):.1f} ({low:.1f}–{high:.1f})"


def judge(job: Job, found: Sequence[Mention]) -> list[Counter[str]]:
    """Count each document's outcomes. A link is right if each of its concepts has a gold id."""
    answers, tallies = iter(found), []
    for document in job.documents:
        tallies.append(tally := Counter[str]())
        for gold, mention in zip(mentions_of([document]), answers, strict=False):
            if not gold.ids:
                tally.update(["without a concept", *["of those, linked"] * bool(mention.ids)])
                continue
            candidates = [each.id for each in mention.link.candidates] if mention.link else []
            is_right = job.is_right(mention.ids or candidates[:1] or ["-"], gold.ids)
            outcome = "unlinked" if not mention.ids else "right" if is_right else "wrong"
            tally.update(["mentions", outcome])
            tally[f"{outcome}, with a retired gold id"] += not job.can_judge(gold.ids)
            tally["among the candidates"] += any(job.is_right([c], gold.ids) for c in candidates)
            if mention.link and mention.link.score is not None and job.can_judge(gold.ids):
                band = BANDS[np.searchsorted(BANDS, mention.link.score, "right") - 1]
                tally.update([f"from {band}", *[f"right from {band}"] * is_right])
    return tallies


def describe(tallies: Sequence[Counter[str]]) -> str:
    def share(part: str, whole: str = "mentions") -> str:
        parts, wholes = (np.array([each[key] for each in tallies]) for key in (part, whole))
        return f"{part} {format_share(parts, wholes)}"

    total = sum(tallies, Counter[str]())
    cells = [f"{total['mentions']} mentions", share("right"), share("wrong")]
    cells += [share("among the candidates", "unlinked"), f"of {total['unlinked']}"]
    cells += [f"{key} {count}" for key, count in total.items() if "retired" in key]
    cells.append(f"{total['of those, linked']} of {total['without a concept']} -1s linked")
    bands = (band for band in BANDS if total[f"from {band}"])
    cells += [f"from {b}: {total[f'right from {b}']} of {total[f'from {b}']}" for b in bands]
    return "; ".join(cells)


def link_with_gilda(
    files: Sequence[Path], known: Sequence[Document], gold: Sequence[Document]
) -> dict:
    """Gilda gets the same vocabulary. With synonyms, it also gets our abbreviations written out."""
    entries = [entry for file in files for entry in read_vocabulary(file, "en")]
    names = [(each.name, each.id, "name") for each in entries]
    names += [(name, each.id, "synonym") for each in entries for name, _ in each.synonyms]
    ids = {bare_id(other): each.id for each in entries for other in each.other_ids}
    ids |= {bare_id(each.id): each.id for each in entries}
    votes = Counter(each for document in known for each in find_labelled_synonyms(document))
    learned = {
        words: ids[bare_id(its[0])]
        for (words, its), _ in reversed(votes.most_common())
        if len(its) == 1 and bare_id(its[0]) in ids
    }
    names += [(words, concept, "curated") for words, concept in learned.items()]
    mentions = [
        expand_abbreviations(each.words, find_abbreviations(document.text) if known else {})
        for document in gold
        for each in mentions_of([document])
    ]
    with TemporaryDirectory() as folder:
        Path(folder, "job.json").write_text(json.dumps({"names": names, "mentions": mentions}))
        done = timed([*script("with_gilda"), "job.json"], folder)
    return json.loads(done.output) | {"megabytes": done.peak_megabytes}


def with_retired_ids(corpus: Corpus, known: Sequence[Document]) -> Path | None:
    """Write the labelled ids that the vocabulary no longer has as a second vocabulary."""
    current = read_ids(corpus.vocabulary)
    single = (each for each in mentions_of(known) if len(each.ids) == 1)
    retired = {each.ids[0]: each.words for each in single if bare_id(each.ids[0]) not in current}
    return write_table("retired", retired.items()) if corpus.type == "Chemical" else None


def accuracy(split: str = "test") -> None:
    for corpus in load_corpora():
        labelled = corpus.read("train") + (corpus.read("dev") if split == "test" else [])
        bare = Job("no synonyms", (corpus.vocabulary,), corpus.read(split))
        jobs = [bare, replace(bare, name="synonyms", known=labelled)]
        if retired := with_retired_ids(corpus, labelled):
            jobs.append(replace(jobs[1], name="and retired ids", files=(*bare.files, retired)))
        for job in jobs:
            report(corpus.name, job.name, "spanwise", describe(judge(job, link(job))))
            found = link_with_gilda(job.files, job.known, job.documents)["found"]
            mentions = [Mention(text="", ids=[each] if each else []) for each in found]
            report(corpus.name, job.name, "Gilda", describe(judge(job, mentions)))


def others() -> None:
    """Link to vocabularies that lack many of the mentions' concepts, and to one of news."""
    diseases = load_corpora()[1]
    small = make_small_table_job(diseases, diseases.read("test"), 1)
    for jobs in ([small], list(list_article_jobs("dwie", "test"))):
        report(jobs[0].name, describe([each for job in jobs for each in judge(job, link(job))]))


def relations(replies: Path) -> None:
    _, diseases, chemicals = load_corpora()
    known = chemicals.read("train") + chemicals.read("dev")
    retired = with_retired_ids(chemicals, known)
    synonyms = [cdr_file("train"), cdr_file("dev")]
    settings = {
        "no synonyms": ([], None),
        "synonyms": ([], synonyms),
        "synonyms and retired ids": ([retired], synonyms),
    }
    for name, (more, learned) in settings.items():
        files = {"chemical": [chemicals.vocabulary, *more], "disease": diseases.vocabulary}
        run = spanwise.score(
            "cdr", replies=replies, match="ids", vocabulary=files, synonyms=learned
        )
        report(name, interval(run), f"P {run.headline.precision:.1f}, R {run.headline.recall:.1f}")


def speed() -> None:
    for corpus in load_corpora():
        report(corpus.name)
        time_linking(corpus)


def time_linking(corpus: Corpus) -> None:
    """Link a test set in new processes. The first builds the index, and the rest load it."""
    with TemporaryDirectory() as folder:
        spanwise.write(without_ids(corpus.read("test")), Path(folder, "mentions.jsonl"))
        command = [sys.executable, Path(__file__).absolute(), "once", corpus.vocabulary]
        first, *later = (timed(command, folder, SPANWISE_HOME=folder) for _ in range(1 + RUNS))
        size = sum(each.stat().st_size for each in Path(folder).rglob("*.sqlite")) / 1e6
    report(
        f"building {json.loads(first.output)[0]:.0f} s",
        f"{first.peak_megabytes:.0f} MB",
        f"{size:.0f} MB on disk",
    )
    loads, throughputs = zip(*(json.loads(each.output) for each in later), strict=True)
    memory = spread((each.peak_megabytes for each in later), 0)
    report(
        f"loading {spread(loads)} s", f"{spread(throughputs, 0)} mentions a second", f"{memory} MB"
    )
    gilda = link_with_gilda([corpus.vocabulary], [], corpus.read("test"))
    throughput = len(gilda["found"]) / gilda["link"]
    report(
        "Gilda",
        f"{gilda['load']:.1f} s",
        f"{throughput:.0f} a second",
        f"{gilda['megabytes']:.0f} MB",
    )


def memory() -> None:
    """Give the peak memory of the command, for two sizes of input with 25,000 distinct names."""
    task = make_task(load_corpora()[1].vocabulary).to_dict() | {"synonyms": "names.csv"}
    for size in (25_000, 100_000):
        with TemporaryDirectory() as folder:
            Path(folder, "task.json").write_text(json.dumps(task))
            with Path(folder, "in.jsonl").open("w") as file:
                for name in (f"z{number}" if number < 25_000 else "gout" for number in range(size)):
                    print(json.dumps({"text": name, "records": [{"name": name}]}), file=file)
            for source, out in (("in.jsonl", "out.parquet"), ("out.parquet", "out.jsonl")):
                done = timed([*SPANWISE, "link", "task.json", source, "-o", out], folder)
                report(f"{size:,} documents", source, f"{done.peak_megabytes:.0f} MB")


def once(vocabulary: Path) -> None:
    documents, task = spanwise.read("mentions.jsonl"), make_task(vocabulary)
    began = time.perf_counter()
    linker = EntityLinker(task)
    loaded = time.perf_counter()
    linked = mentions_of(list(map(linker.apply, documents)))
    print(json.dumps([loaded - began, len(linked) / (time.perf_counter() - loaded)]))


def report(*parts: object) -> None:
    print(*parts, sep=" | ", flush=True)


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    asked = sys.argv[1:] or ["accuracy", "others", "speed"]
    for name, part in {
        "accuracy": accuracy,
        "dev": lambda: accuracy("dev"),
        "others": others,
        "speed": speed,
        "memory": memory,
    }.items():
        if name in asked:
            part()
    for name, with_file in {"relations": relations, "once": once}.items():
        if name in asked:
            with_file(Path(asked[asked.index(name) + 1]))
