"""Say what is wrong with the labels, before any time is spent on learning them."""

import logging
import random
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence

from spanwise.core.document import Document
from spanwise.core.fields import leaf_fields
from spanwise.core.grounding.validate import quote_briefly
from spanwise.core.record import mentions_in, replace_mentions
from spanwise.core.record_key import item_key, record_key
from spanwise.core.task import Task
from spanwise.core.text.words import is_span_on_word_boundaries
from spanwise.core.unlabelled import list_unlabelled_fields
from spanwise.extractors.encoder.heads import TaskHeads
from spanwise.extractors.encoder.windows import SlidingWindowCutter
from spanwise.training.coverage import measure_record_coverage
from spanwise.training.measure import collect_field_values
from spanwise.training.targets import TrainingExampleBuilder

log = logging.getLogger(__name__)

_MIN_LABEL_COUNT = 5
_CASES_SHOWN = 3
_LABELS_SHOWN = 10
_CHECKED_DOCUMENTS = 2000
"""The size of the sample on which the form of the records is checked."""


def warn_of_label_faults(task: Task, gold: Sequence[Document], silver: Sequence[Document]) -> None:
    """Warn of rare labels, of equal texts with other records, and of mentions that cut words."""
    documents = [*gold, *silver]
    _warn(
        f"Labels with fewer than {_MIN_LABEL_COUNT} examples will hardly be learned",
        list(_find_rare_labels(task, documents)),
        "Label more texts that have them, or merge them with others",
        _LABELS_SHOWN,
    )
    _warn(
        "Equal texts have different records",
        [*_find_conflicts(task, gold), *_find_conflicts(task, silver)],
        "Correct them, since no model can give both",
    )
    _warn(
        "Mentions start or end within a word",
        list(_find_cut_words(documents)),
        "Check their offsets, since a model marks whole words",
    )


def measure_lost_share(
    heads: TaskHeads,
    cutter: SlidingWindowCutter,
    builder: TrainingExampleBuilder,
    documents: Sequence[Document],
) -> float:
    """Log and return the share of the labelled records that a model cannot represent."""
    documents = [document for document in documents if not list_unlabelled_fields(document)]
    sample = random.Random(0).sample(documents, min(len(documents), _CHECKED_DOCUMENTS))
    coverage = measure_record_coverage(heads, cutter, builder, sample)
    share = len(coverage.lost) / max(coverage.records, 1)
    sampled = " in a sample" if len(sample) < len(documents) else ""
    counts = f"{coverage.records - len(coverage.lost):,} of {coverage.records:,}"
    message = "The model can represent %s labelled records%s (%.1f%%)"
    log.info(message, counts, sampled, 100 - 100 * share)
    for document, record in coverage.lost[:_CASES_SHOWN]:
        quoted = quote_briefly(replace_mentions(record, str))
        log.info("  but not %s in document %s", quoted, document.id)
    return share


def _warn(fault: str, cases: Sequence[str], remedy: str, shown: int = _CASES_SHOWN) -> None:
    if cases:
        more = f"; and {len(cases) - shown:,} more" if len(cases) > shown else ""
        log.warning("%s: %s%s. %s", fault, "; ".join(cases[:shown]), more, remedy)


def _find_rare_labels(task: Task, documents: Sequence[Document]) -> Iterator[str]:
    records = [record for document in documents for record in document.records]
    values = dict(collect_field_values(records, task.fields))
    for name, field in leaf_fields(task.fields):
        counts = Counter(values.get(name, ()) if field.labels else ())
        for label in field.labels:
            if counts[label] < _MIN_LABEL_COUNT:
                yield f"{name} {quote_briefly(label)} has {counts[label]}"


def _find_conflicts(task: Task, documents: Sequence[Document]) -> Iterator[str]:
    """Name the complete documents that answer the same text and item in different ways."""
    first_ids: dict[Hashable, dict[Hashable, object]] = defaultdict(dict)
    for document in documents:
        answers = defaultdict(set)
        for record in document.records:
            answers[item_key(task, record)].add(record_key(task, record))
        for item in task.list_items(document) if document.status == "ok" else ():
            key = item_key(task, item)
            by_answer = first_ids[document.text, document.context, key]
            by_answer.setdefault(frozenset(answers[key]), document.id)
    conflicts = (tuple(by_answer.values()) for by_answer in first_ids.values())
    for ids in dict.fromkeys(ids for ids in conflicts if len(ids) > 1):
        yield f"documents {' and '.join(map(str, ids))}"


def _find_cut_words(documents: Sequence[Document]) -> Iterator[str]:
    for document in documents:
        for mention in dict.fromkeys(mentions_in(document.records)):
            if mention.span and not is_span_on_word_boundaries(document.text, mention.span):
                yield f"{quote_briefly(mention.text)} in document {document.id}"
