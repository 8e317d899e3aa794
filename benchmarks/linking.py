"""Linking alone, on gold mentions and beside Gilda; linked relations; and the speed of linking.

python benchmarks/linking.py [accuracy] [dev] [speed] [relations REPLIES]

REPLIES are a model's, recorded on CDR. The first run downloads 35 MB, and builds the indexes.
"""

import json
import logging
import sys
import time
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from linking_data import Corpus, cdr_file, load_corpora, write_table
from paired import interval
from peers import script, spread, timed

import spanwise
from spanwise import Document, Mention
from spanwise.core.text.abbreviations import expand_abbreviations, find_abbreviations
from spanwise.io.vocabularies.read import read_vocabulary
from spanwise.scoring import metrics
from spanwise.steps.linking.linker import EntityLinker
from spanwise.steps.linking.synonyms import find_labelled_synonyms

RUNS = 5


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


class Judge:
    """A link is right if each of its concepts has a gold id. No link, or a tie, is not right."""

    def __init__(self, vocabulary: Path, gold: Sequence[Document]) -> None:
        self._gold = gold
        self.ids: dict[str, set[str]] = defaultdict(set)
        for entry in read_vocabulary(vocabulary, "en"):
            self.ids[entry.id] |= set(map(bare_id, [entry.id, *entry.other_ids]))

    def describe(self, found: Sequence[Sequence[str]]) -> str:
        answers = iter(found)
        counts = np.zeros((len(self._gold), 3))
        no_concept = Counter[bool]()
        for row, document in zip(counts, self._gold, strict=True):
            for gold, ids in zip(mentions_of([document]), answers, strict=False):
                wanted = set(map(bare_id, gold.ids))
                is_right = all(wanted & (self.ids.get(each) or {each}) for each in ids)
                if wanted:
                    row[2 if not ids else 0 if is_right else 1] += 1
                else:
                    no_concept[bool(ids)] += 1
        draws = counts[np.random.default_rng(0).integers(len(counts), size=(1000, len(counts)))]
        low, high = metrics.bootstrap_interval(100 * draws[..., 0].sum(1) / draws.sum((1, 2)))
        right, wrong, unlinked = 100 * counts.sum(0) / counts.sum()
        return (
            f"{right:.1f} ({low:.1f} to {high:.1f}) of {counts.sum():.0f}, wrong {wrong:.1f}, "
            f"unlinked {unlinked:.1f}; {no_concept[True]} of {no_concept.total()} -1s got an id"
        )


def bare_id(concept_id: str) -> str:
    return concept_id.rpartition(":")[2]


def link_with_gilda(
    files: Sequence[Path], known: Sequence[Document], gold: Sequence[Document]
) -> dict:
    """Gilda gets the same vocabulary. With synonyms, it also gets our abbreviations written out."""
    entries = [entry for file in files for entry in read_vocabulary(file, "en")]
    names = [(each.name, each.id, "name") for each in entries]
    names += [(name, each.id, "synonym") for each in entries for name in each.synonyms]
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


def with_retired_ids(corpus: Corpus, judge: Judge, known: Sequence[Document]) -> Path | None:
    """Write the labelled ids that the vocabulary no longer has as a second vocabulary."""
    current = set().union(*judge.ids.values())
    single = (each for each in mentions_of(known) if len(each.ids) == 1)
    retired = {each.ids[0]: each.words for each in single if bare_id(each.ids[0]) not in current}
    return write_table("retired", retired.items()) if corpus.type == "Chemical" else None


def accuracy(split: str = "test") -> None:
    for corpus in load_corpora():
        gold = corpus.read(split)
        labelled = corpus.read("train") + (corpus.read("dev") if split == "test" else [])
        judge = Judge(corpus.vocabulary, gold)
        settings = {"no synonyms": ([], []), "synonyms": ([], labelled)}
        if retired := with_retired_ids(corpus, judge, labelled):
            settings["synonyms and retired ids"] = [retired], labelled
        for name, (more, known) in settings.items():
            files = [corpus.vocabulary, *more]
            for how, field in {"default": {}, "min_score 0.3": {"min_score": 0.3}}.items():
                linked = spanwise.link(
                    make_task(*files, **field), without_ids(gold), synonyms=known or None
                )
                report(corpus.name, name, how, judge.describe([m.ids for m in mentions_of(linked)]))
            found = link_with_gilda(files, known, gold)["found"]
            report(corpus.name, name, "Gilda", judge.describe([[e] if e else [] for e in found]))


def relations(replies: Path) -> None:
    _, diseases, chemicals = load_corpora()
    known = chemicals.read("train") + chemicals.read("dev")
    retired = with_retired_ids(chemicals, Judge(chemicals.vocabulary, []), known)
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
    """Link CDR's chemicals in new processes. The first builds the index, and the rest load it."""
    corpus = load_corpora()[2]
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
    asked = sys.argv[1:] or ["accuracy", "speed"]
    for name, part in {
        "accuracy": accuracy,
        "dev": lambda: accuracy("dev"),
        "speed": speed,
    }.items():
        if name in asked:
            part()
    for name, with_file in {"relations": relations, "once": once}.items():
        if name in asked:
            with_file(Path(asked[asked.index(name) + 1]))
