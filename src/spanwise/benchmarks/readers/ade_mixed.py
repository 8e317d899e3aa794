"""Read ADE's sentences with an event together with those without, and split them by abstract."""

from collections import Counter, defaultdict
from pathlib import Path

from spanwise.benchmarks.readers import ade
from spanwise.core.document import Document
from spanwise.io.syntax.rows import expecting
from spanwise.io.text import read_lines


def read(files: list[Path], split: str) -> list[Document]:
    """The test split has the abstracts of `ade`'s dev split, and the train split has the rest."""
    documents = [*ade.read(files[:1], "test"), *_read_without_events(files[1])]
    chosen = [
        each for each in documents if ade.is_held_out(each.meta["pmids"]) == (split == "test")
    ]
    return sorted(chosen, key=lambda each: int(each.meta["pmids"][0]))


def _read_without_events(path: Path) -> list[Document]:
    sources: dict[str, dict[str, None]] = defaultdict(dict)
    for number, line in enumerate(read_lines(path), start=1):
        with expecting(f"{path}:{number}", "PMID NEG sentence"):
            pmid, sentence = line.split(" NEG ", 1)
            sources[sentence.strip()][str(int(pmid))] = None
    documents = []
    numbered = Counter[str]()
    for sentence, pmids in sources.items():
        first = next(iter(pmids))
        name = f"{first}.none-{numbered[first]}"
        numbered[first] += 1
        documents.append(Document(id=name, text=sentence, records=[], meta={"pmids": [*pmids]}))
    return documents
