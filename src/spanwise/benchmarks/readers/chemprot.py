"""Read ChemProt's tab-separated files of abstracts, entities and gold-standard relations."""

from collections import defaultdict
from pathlib import Path

from spanwise.core.document import Document
from spanwise.core.record import Record
from spanwise.io.standoff.annotations import Annotation, entities_of
from spanwise.io.standoff.offsets import repaired_mention
from spanwise.io.syntax.rows import expecting, rows


def read(files: list[Path], split: str) -> list[Document]:
    abstracts, entities, relations = files
    texts: dict[str, str] = {}
    terms: dict[str, dict[str, Annotation]] = defaultdict(dict)
    records: dict[str, list[Record]] = defaultdict(list)
    for row in rows(abstracts, "\t"):
        with expecting(row.location, "PMID, title, abstract"):
            pmid, title, abstract = row.value
            texts[pmid] = f"{title} {abstract}"
    for row in rows(entities, "\t"):
        with expecting(row.location, f"a PMID of {abstracts.name}, term, type, start, end, text"):
            pmid, term, kind, start, end, said = row.value
            mention = repaired_mention(texts[pmid], said, (int(start), int(end)))
            # GENE-Y and GENE-N differ only in whether the gene could be normalised.
            terms[pmid][term] = Annotation(kind.partition("-")[0], mention)
    for row in rows(relations, "\t"):
        with expecting(row.location, f"PMID, CPR group, and Arg1 and Arg2 from {entities.name}"):
            pmid, label, *arguments = row.value
            chemical, gene = (terms[pmid][each.partition(":")[2]].mention for each in arguments)
            records[pmid].append({"chemical": chemical, "gene": gene, "relation": label})
    return [
        Document(
            id=pmid, text=text, records=records[pmid], entities=entities_of(terms[pmid].values())
        )
        for pmid, text in texts.items()
    ]
