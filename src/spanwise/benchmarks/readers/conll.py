"""Read entities from CoNLL columns, in any tagging scheme."""

from pathlib import Path

from spanwise.benchmarks.readers import layouts
from spanwise.benchmarks.records import entity
from spanwise.core.document import Document
from spanwise.io.labelling.conll import sentences
from spanwise.io.labelling.tags import chunks
from spanwise.io.standoff.tokens import Tokens


def read(files: list[Path], split: str) -> list[Document]:
    if files[0].suffix.lower().startswith(".json"):
        return layouts.read(files, split)
    documents = []
    for index, sentence in enumerate(sentences(files[0])):
        tokens = Tokens(sentence.tokens)
        found = [entity(tokens.mention(a, b), kind) for a, b, kind in chunks(sentence.tags)]
        documents.append(Document(id=f"{split}-{index}", text=tokens.text, records=found))
    return documents
