"""Read PGR, which has a gene and a phenotype on each row, or its conversion to TACRED's layout."""

from pathlib import Path

from spanwise.benchmarks.readers import layouts
from spanwise.benchmarks.records import NO_RELATION, assign_ids, merge_by_text, relation
from spanwise.core.document import Document
from spanwise.io.standoff.offsets import repaired_mention
from spanwise.io.syntax.rows import expecting, rows


def read(files: list[Path], split: str) -> list[Document]:
    if files[0].suffix.lower() == ".json":
        return layouts.read(files, split)
    documents = []
    for row in list(rows(files[0], "\t"))[1:]:
        with expecting(
            row.location, "id, sentence, gene, phenotype, two ids, four offsets, relation"
        ):
            _, text, gene, phenotype = row.value[:4]
            a, b, c, d = map(int, row.value[6:10])
            label = {"true": "True", "false": NO_RELATION}[row.value[10].strip().lower()]
            link = relation(
                repaired_mention(text, gene, (a, b)),
                label,
                repaired_mention(text, phenotype, (c, d)),
            )
            documents.append(Document(id="", text=text, records=[link]))
    return assign_ids(merge_by_text(documents), split)
