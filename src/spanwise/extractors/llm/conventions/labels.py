"""Learn which label goes with which name, for a task whose records have one mention."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from spanwise.core.document import Document
from spanwise.core.record import Record, mentions_in
from spanwise.core.task import Task
from spanwise.extractors.llm.conventions.counts import outweighs

_MIN_CASES = 20
_MAX_EXCEPTION_RATE = 0.1


class Labels:
    """This corrects a label only if the labelled texts show that the name alone decides it.

    A label that depends on the sentence is left alone: most mentions of a symptom are affirmed, but
    that is no reason to change one that is denied.
    """

    def __init__(self, task: Task, pool: Sequence[Document]) -> None:
        self._fields = (
            [] if task.given else [n for n, f in task.fields.items() if f.kind == "label"]
        )
        self._seen: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
        for document in pool:
            for name, words, label in {t for r in document.records for t in self._labelled(r)}:
                self._seen[name, words][label] += 1

        cases = Counter[tuple[str, str]]()
        exceptions = Counter[tuple[str, str]]()
        for (name, _), seen in self._seen.items():
            if not outweighs(seen.total() - 1, 0):
                continue
            for label, count in seen.items():
                cases[name, label] += count
                if _preferred_label(seen - Counter([label]), label):
                    exceptions[name, label] += count
        self._fixed_by_name = {
            key
            for key, count in cases.items()
            if count >= _MIN_CASES and exceptions[key] <= _MAX_EXCEPTION_RATE * count
        }

    def corrections(self, record: Record) -> Record:
        """Return the labels that should replace the record's own, by field name."""
        return {
            name: preferred
            for name, words, label in self._labelled(record)
            if (name, label) in self._fixed_by_name
            and (preferred := _preferred_label(self._seen.get((name, words), Counter()), label))
        }

    def _labelled(self, record: Record) -> Iterator[tuple[str, str, str]]:
        mentions = mentions_in(record)
        if len(mentions) != 1:
            return
        for name in self._fields:
            if isinstance(label := record.get(name), str):
                yield name, mentions[0].words.casefold(), label


def _preferred_label(seen: Counter[str], label: str) -> str | None:
    """Return the name's commonest label if it clearly outweighs `label`, and otherwise None."""
    commonest = max(sorted(seen), key=seen.__getitem__, default=label)
    return commonest if outweighs(seen[commonest], seen[label]) else None
