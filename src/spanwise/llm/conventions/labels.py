"""Which label goes with a name, for a task whose record is one mention and its labels."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from spanwise.core.document import Document, Record, mentions_in
from spanwise.core.task import Task
from spanwise.llm.conventions.counts import outweighs

_FEWEST_CASES = 20
_MOST_EXCEPTIONS = 0.1


class Labels:
    """Only a label that goes with its names is overruled, and not one that depends on the sentence.

    Most mentions of a symptom are affirmed, but that is no reason to change one that is denied.
    """

    def __init__(self, task: Task, pool: Sequence[Document]) -> None:
        self._fields = (
            [] if task.given else [n for n, f in task.fields.items() if f.kind == "label"]
        )
        self._seen: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
        for document in pool:
            for name, words, label in {t for r in document.records for t in self._labelled(r)}:
                self._seen[name, words][label] += 1

        cases, exceptions = Counter[tuple[str, str]](), Counter[tuple[str, str]]()
        for (name, _), seen in self._seen.items():
            for label, count in seen.items() if outweighs(seen.total() - 1, 0) else ():
                cases[name, label] += count
                exceptions[name, label] += count * bool(_rival(seen - Counter([label]), label))
        self._of_names = {
            key
            for key, count in cases.items()
            if count >= _FEWEST_CASES and exceptions[key] <= _MOST_EXCEPTIONS * count
        }

    def usual(self, record: Record) -> Record:
        """The labels that take the place of the record's own."""
        return {
            name: rival
            for name, words, label in self._labelled(record)
            if (name, label) in self._of_names
            and (rival := _rival(self._seen.get((name, words), Counter()), label))
        }

    def _labelled(self, record: Record) -> Iterator[tuple[str, str, str]]:
        mentions = mentions_in(record)
        for name in self._fields if len(mentions) == 1 else ():
            if isinstance(label := record.get(name), str):
                yield name, mentions[0].words.casefold(), label


def _rival(seen: Counter[str], label: str) -> str | None:
    commonest = max(sorted(seen), key=seen.__getitem__, default=label)
    return commonest if outweighs(seen[commonest], seen[label]) else None
