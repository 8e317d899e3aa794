"""These layouts were made for relations."""

import unicodedata
from collections.abc import Iterator
from itertools import accumulate, chain
from typing import Any

from spanwise.benchmarks.records import NO_RELATION, in_text_order, relation
from spanwise.core.document import Document
from spanwise.core.mention import Mention
from spanwise.io.standoff.annotations import Annotation, entities_of
from spanwise.io.standoff.tokens import Tokens

_NEGATIVES = ("no_relation", "False")


def tacred(row: Any) -> Iterator[Document]:
    """Read TACRED's layout, which has one pair of one sentence on a row. Ends are inclusive."""
    tokens = Tokens(row["token"])
    subject, object_ = (
        tokens.mention(row[f"{side}_start"], row[f"{side}_end"] + 1) for side in ("subj", "obj")
    )
    label = NO_RELATION if (stated := str(row["relation"])) in _NEGATIVES else stated
    records = [relation(subject, label, object_)]
    yield Document(id=str(row.get("id", "")), text=tokens.text, records=records)


def docred(row: Any) -> Iterator[Document]:
    """Read DocRED's layout. An entity has several mentions, and its earliest stands for it."""
    tokens = Tokens(list(chain.from_iterable(row["sents"])))
    before = [0, *accumulate(map(len, row["sents"]))]

    def marked(number: int, stated: Any) -> Annotation:
        first, stop = (before[stated["sent_id"]] + position for position in stated["pos"])
        return Annotation(stated["type"], tokens.mention(first, stop, ids=(str(number),)))

    entities = [[marked(n, each) for each in vertex] for n, vertex in enumerate(row["vertexSet"])]
    earliest = [min((a.mention for a in each), key=lambda m: m.start or 0) for each in entities]
    links = [relation(earliest[one["h"]], one["r"], earliest[one["t"]]) for one in row["labels"]]
    yield Document(
        id=row.get("title", ""),
        text=tokens.text,
        records=in_text_order(links),
        entities=entities_of(chain.from_iterable(entities)),
    )


def triple_list(row: Any) -> Iterator[Document]:
    """Read triples of names without offsets. A name may have accents that the text has lost."""
    text = row["text"]

    def named(name: str) -> Mention:
        plain = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
        return Mention(text=plain if name not in text and plain in text else name)

    links = [relation(named(a), label, named(b)) for a, label, b in row["triple_list"]]
    marked = (Annotation("entity", link[side]) for link in links for side in ("subject", "object"))
    yield Document(id="", text=text, records=links, entities=entities_of(marked))
