"""Turn verdicts into partly labelled documents, from which a model can learn."""

from collections import defaultdict
from collections.abc import Iterator

from spanwise.core.document import PROVENANCE_KEYS, Document, Rejection, mark_partial
from spanwise.core.record import Record
from spanwise.facts.papers import load_document
from spanwise.facts.store import FactStore


def list_judged_documents(store: FactStore) -> Iterator[Document]:
    """Yield each document with the records that a curator accepted in it, and those she rejected.

    A verdict on a fact teaches only about the evidence that it rests on.
    """
    judged: dict[int, dict[bytes, str | None]] = defaultdict(dict)
    for fact, ruling in store.rulings.items():
        sources = ruling.of_fact.sources if ruling.of_fact else ()
        query = "SELECT document, json_extract(id, '$') FROM evidence WHERE fact = ?"
        for number, name in store.database.execute(query, (fact,)):
            if ruling.of_fact and str(name) in sources:
                judged[number][fact] = ruling.of_fact.verdict
    for (fact, number), row in store.evidence_rows.items():
        judged[number] |= {fact: row.verdict} if row.verdict else {}
    for number, verdicts in sorted(judged.items()):
        records: dict[str | None, list[Record]] = defaultdict(list)
        for fact, verdict in verdicts.items():
            for record, is_part in store.list_statements(fact, number):
                own = {
                    name: record[name] for name in store.grouping.task.all_fields if name in record
                }
                records[None if is_part else verdict].append(own)
        # To accept a fact of some fields says nothing about the rest of its records.
        accepted = records["accepted"] if store.grouping.is_whole else []
        rejected = [
            Rejection.of(each, "refuted", "a person rejected it") for each in records["rejected"]
        ]
        if accepted or rejected:
            labels = {"records": accepted, "rejected": rejected, "usage": None, "reason": None}
            labels |= dict.fromkeys(PROVENANCE_KEYS)
            document = load_document(store.database, number).model_copy(update=labels)
            yield mark_partial(document, "only some of its facts were judged")
