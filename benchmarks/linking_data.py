"""The corpora and vocabularies of `linking.py`. They come from pinned commits."""

import csv
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from spanwise.benchmarks.catalogue import load_corpus
from spanwise.benchmarks.download import fetch_corpus_files
from spanwise.core.document import Document
from spanwise.core.home import cache_home
from spanwise.core.mention import Mention
from spanwise.io.standoff.annotations import clean_concept_ids
from spanwise.io.standoff.pubtator import read_pubtator

NCBI = "spyysalo/ncbi-disease/5a266c6fc76fb2b5184cfa397ff0a5ecdb133aec/original-data"
INDRA = "gyorilab/indra/aff5d49bf4b24446002bb12c9e6f5f7bd35b090e/indra/resources"
PINNED = {
    "train": (
        f"{NCBI}/train/NCBItrainset_corpus.txt",
        "f311381b28a6d0f641f57f4a963bb83619c2bdec5cd9caabb1381f894d5db817",
    ),
    "dev": (
        f"{NCBI}/devel/NCBIdevelopset_corpus.txt",
        "02db559974624ae9cbe6cd95d64d953e6926bb63afb6b25b63e53bd8b41a4b55",
    ),
    "test": (
        f"{NCBI}/test/NCBItestset_corpus.txt",
        "61c8050bf6979ef7b943ec1158dfc03b651ea3367d4c37356f9de4841e85c9a3",
    ),
    "medic-2012": (
        "dmis-lab/BioSyn/c984e904e8c17bf9fa24e75c8bd80025efc43d6d/preprocess/resources/"
        "medic_06Jul2012.txt",
        "4cee49829be79b7b71492ad275ea9373250446f15bbf485d728bde39dbffa156",
    ),
    "medic-2017": (
        "isglobal-brge/CTDquerier/fcc1cfbf561961a40d7c1b7e8a6f6f61c15cd619/CTD_diseases.tsv.gz",
        "3a83865362b11f996fec18562d2e7996f66e94d01d2e0c6360770d64184e3326",
    ),
    "descriptors": (
        f"{INDRA}/mesh_id_label_mappings.tsv",
        "23166134e2b9e68fbea7835e0c12324e24b8b1871119e7b178079eee5af039fa",
    ),
    "supplementary": (
        f"{INDRA}/mesh_supp_id_label_mappings.tsv",
        "8f5d396c39fe2e14021672a8e0a7ea0d482cc62e7af241b5c3d201c18087ca28",
    ),
}
FOLDER = cache_home() / "benchmarks"


def fetch(name: str) -> Path:
    return fetch_corpus_files(dict([PINNED[name]]))[0]


def write_table(name: str, rows: Iterable[Iterable[str]]) -> Path:
    FOLDER.mkdir(parents=True, exist_ok=True)
    with (path := FOLDER / f"{name}.tsv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter="\t").writerows([("id", "name", "synonyms"), *rows])
    return path


def medic_2012() -> Path:
    """The order of a line's ids means nothing, so MeSH's comes first, as it does in CTD's files."""

    def convert(line: str) -> tuple[str, str, str]:
        ids, _, names = line.partition("||")
        name, _, synonyms = names.partition("|")
        return "|".join(sorted(ids.split("|"), key=str.isdigit)), name, synonyms

    lines = fetch("medic-2012").read_text("utf-8").splitlines()
    return write_table("medic-2012", map(convert, lines))


def mesh_chemicals() -> Path:
    """These are the descriptors in tree D, and the supplementary records that map to one."""

    def read(name: str) -> Iterator[list[str]]:
        with fetch(name).open(encoding="utf-8", newline="") as file:
            yield from csv.reader(file, delimiter="\t")

    main = [row[:3] for row in read("descriptors") if "|D" in f"|{row[3]}"]
    ids = {row[0] for row in main}
    more = [row[:3] for row in read("supplementary") if ids.intersection(row[3].split(","))]
    return write_table("mesh-chemicals", main + more)


def cdr_file(split: str) -> Path:
    return fetch_corpus_files(load_corpus("cdr").splits[split].pinned)[0]


def with_split_ids(mention: Mention) -> Mention:
    ids = re.split(r"[|+]", "|".join(mention.ids))
    return mention.model_copy(update={"ids": clean_concept_ids(ids)})


@dataclass(frozen=True)
class Corpus:
    name: str
    vocabulary: Path
    type: str | None = None

    def read(self, split: str) -> list[Document]:
        """Return documents with a record for each gold mention. CDR's -1 leaves one without ids."""
        documents = {}
        for article in read_pubtator(cdr_file(split) if self.type else fetch(split)):
            mentions = {
                each.location: each.mention  # The parts of a composite share its line.
                for each in reversed(article.annotations)
                if self.type in (None, each.type)
            }
            records = [{"name": with_split_ids(each)} for each in reversed(mentions.values())]
            documents[article.id] = Document(id=article.id, text=article.text, records=records)
        return list(documents.values())


def load_corpora() -> list[Corpus]:
    return [
        Corpus("NCBI-disease", medic_2012()),
        Corpus("CDR diseases", fetch("medic-2017"), "Disease"),
        Corpus("CDR chemicals", mesh_chemicals(), "Chemical"),
    ]
