"""Read ADE's ten published folds. Each file is one fold's test split, in SpERT's layout."""

from pathlib import Path

from spanwise.benchmarks.readers import layouts
from spanwise.core.document import Document


def read(files: list[Path], split: str) -> list[Document]:
    """`test-3` is the fourth file, and `train-3` is the other nine. Fold 0 has no suffix."""
    kind, _, number = split.partition("-")
    own = files[int(number or 0)]
    chosen = [own] if kind == "test" else [file for file in files if file != own]
    return [_as_drugs_and_effects(each) for each in layouts.read(chosen, split)]


def _as_drugs_and_effects(document: Document) -> Document:
    relations = [each for each in document.records if "relation" in each]
    records = [{"drug": each["object"], "ade": each["subject"]} for each in relations]
    return document.model_copy(update={"records": records})
