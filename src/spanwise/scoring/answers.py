"""Score tasks that have one answer to each item, and the baseline of the commonest answer."""

from collections import Counter
from collections.abc import Iterator, Sequence

from spanwise.core.document import Document
from spanwise.core.record import Record, mentions_in
from spanwise.core.record_key import item_key
from spanwise.core.task import Score, Task


def sum_pearson_moments(
    task: Task, score: Score, gold: Document, predicted: Document
) -> list[float]:
    """Return one document's sums of predicted and gold numbers, for Pearson's correlation."""
    (name,) = task.scored_fields(score)
    pairs = [
        (said.get(name), wanted[name])
        for wanted, said in _pair_gold_and_predicted_answers(task, gold, predicted)
        if name in wanted
    ]
    answered = [(x, y) for x, y in pairs if x is not None]
    return [
        len(answered),
        sum(x for x, _ in answered),
        sum(x * x for x, _ in answered),
        sum(x * y for x, y in answered),
        sum(y for _, y in answered),
        len(pairs),
        sum(y for _, y in pairs),
        sum(y * y for _, y in pairs),
    ]


def count_false_positives(
    task: Task, score: Score, gold: Document, predicted: Document
) -> list[float]:
    """Count a document's false positives and gold negatives, for the false positive rate."""

    def is_negative(record: Record) -> bool:
        return any(record.get(name) in score.ignore for name in task.fields)

    answers = [
        said
        for wanted, said in _pair_gold_and_predicted_answers(task, gold, predicted)
        if is_negative(wanted)
    ]
    return [sum(bool(said) and not is_negative(said) for said in answers), len(answers)]


def _pair_gold_and_predicted_answers(
    task: Task, gold: Document, predicted: Document
) -> Iterator[tuple[Record, Record]]:
    """Yield each gold answer with the first prediction for the same question or text, or `{}`."""
    answers = {item_key(task, record): record for record in reversed(predicted.records)}
    for record in gold.records:
        yield record, answers.get(item_key(task, record), {})


def predict_majority_baseline(task: Task, gold: Sequence[Document]) -> list[Document]:
    """Predict the majority baseline: the commonest gold answer, for every text or question.

    Only answers that quote no text are considered. If there is none, nothing is predicted.
    """
    answers = (
        _find_records_answering_item(task, document, item)
        for document in gold
        for item in task.list_items(document)
    )
    constant = [answer for answer in answers if not any(mentions_in(answer))]
    counted = Counter(map(repr, constant))
    commonest = max(constant, key=lambda answer: counted[repr(answer)], default=[])

    def answer_all(document: Document) -> Document:
        records = [item | record for item in task.list_items(document) for record in commonest]
        return document.model_copy(update={"records": records})

    return list(map(answer_all, gold))


def _find_records_answering_item(task: Task, document: Document, item: Record) -> list[Record]:
    """Return a document's records that answer one input item, such as a question.

    The records are sorted, and the item's own fields are left out.
    """
    answer = (
        {name: record[name] for name in task.fields if name in record}
        for record in document.records
        if task.item_of(record) == item
    )
    return sorted(answer, key=repr)
