"""Draw the labelled documents that are held out, so that they are as new as unseen ones."""

import math
import statistics
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain

from spanwise.core.document import Document
from spanwise.core.hashing import shuffle_documents
from spanwise.core.leakage import LeakageGuard
from spanwise.core.text.words import TOKEN

_HELD_OUT_SHARE = 0.1
_MAX_HELD_OUT = 500
_MAX_HELD_OUT_CHARACTERS = 1_000_000
"""The size of a fold of long texts, which bounds the time and the memory for scoring it."""
_ENOUGH_RECORDS, _RECORDS_IN_FOLDS = 100, 300
"""The held-out records that make cross-validation needless, and those at which it stops."""
_MAX_FOLDS = 10
_MAX_SOURCE_SHARE = 1 / 3
"""The largest share of the texts that one article may have and still be held out."""
_MIN_RUNS, _MAX_RUN_LENGTH = 4, 50
_COMPARED_TEXTS = 2000
_FAR = 25
"""A distance that leaves most articles, but seldom a label's part of a file sorted by label."""
_MIN_ODDS, _MIN_STANDARD_ERRORS = 1.5, 3
"""How much more often a neighbour must be the more similar text, and how far beyond chance."""


def draw_folds(guard: LeakageGuard, documents: list[Document], seed: int) -> list[list[Document]]:
    """Draw tenths of the documents to hold out, by whole articles in seeded order.

    One will do if it has enough records. Otherwise more are drawn, for cross-validation.
    Sentences that follow each other but name no article are drawn in runs. Otherwise the names of
    a held-out sentence would be learned from its neighbours, and a word list would seem the best.
    """
    by_key = defaultdict(list)
    for document in documents:
        for key in guard.keys(document):
            by_key[key].append(document)
    largest_group = _MAX_SOURCE_SHARE * len(documents)
    fitting = _MAX_HELD_OUT_CHARACTERS / statistics.fmean(len(each.text) for each in documents)
    size = max(round(min(_HELD_OUT_SHARE * len(documents), _MAX_HELD_OUT, fitting)), 1)
    left = [document for document in documents if document.status == "ok"]
    is_in_articles = not guard.source_key and _are_neighbours_related(left)
    run_length = min(math.ceil(size / _MIN_RUNS), _MAX_RUN_LENGTH) if is_in_articles else 1
    folds: list[list[Document]] = []
    records = 0
    while len(folds) < _MAX_FOLDS and records < (
        _RECORDS_IN_FOLDS if folds[1:] else _ENOUGH_RECORDS
    ):
        taken: set[int] = set()
        for document in _shuffle_runs(left, run_length, seed):
            related = [by_key[key] for key in guard.keys(document)]
            if max(map(len, related)) > largest_group:
                continue
            group = set(map(id, chain(*related)))
            if not taken or len(taken | group) <= 2 * size:
                taken |= group if len(group) <= largest_group else set()
            if len(taken) >= size:
                break
        if not taken:
            break
        folds.append([document for document in left if id(document) in taken])
        left = [document for document in left if id(document) not in taken]
        records += sum(len(document.records) for document in folds[-1])
    return folds


def _are_neighbours_related(documents: Sequence[Document]) -> bool:
    """Tell whether texts mostly share more words with their neighbour than with one further off."""
    words = [set(TOKEN.findall(document.text)) for document in documents[:_COMPARED_TEXTS]]
    leads = [
        len(own & near) / len(own | near) - len(own & far) / len(own | far)
        for own, near, far in zip(words, words[1:], words[_FAR:], strict=False)
    ]
    wins, losses = sum(lead > 0 for lead in leads), sum(lead < 0 for lead in leads)
    is_beyond_chance = wins - losses > _MIN_STANDARD_ERRORS * math.sqrt(wins + losses)
    return is_beyond_chance and wins > _MIN_ODDS * losses


def _shuffle_runs(documents: Sequence[Document], length: int, seed: int) -> Iterator[Document]:
    """Yield the documents in shuffled runs of `length` neighbours."""
    runs = {
        id(documents[start]): documents[start : start + length]
        for start in range(0, len(documents), length)
    }
    for first in shuffle_documents(documents[::length], seed, "held out"):
        yield from runs[id(first)]
