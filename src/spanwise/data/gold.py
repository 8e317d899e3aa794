"""The labelled documents that a run is measured on."""

import hashlib
import json
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from spanwise.core.document import Document
from spanwise.core.errors import UsageError
from spanwise.core.sampling import sample
from spanwise.data.dataset import Assignment
from spanwise.data.documents import Labelled, read_labelled


@dataclass(frozen=True)
class Gold:
    whole: list[Document]
    chosen: list[Document]
    """Those of `whole` that are scored."""
    split: str | None
    """None for the user's own labels."""

    @classmethod
    def of(
        cls,
        assignment: Assignment,
        labelled: Labelled | None,
        *,
        split: str | None = None,
        limit: int | None = None,
        seed: int = 0,
    ) -> "Gold":
        if limit is not None and limit < 1:
            raise UsageError("the limit must be 1 or more")
        if labelled is not None:
            if split:
                raise UsageError("--split is for a benchmark's own data; leave it out with --gold")
            whole = eligible = read_labelled(assignment.task, labelled)
        elif assignment.benchmark:
            corpus = assignment.benchmark.corpus
            split = split or "test"
            whole = eligible = assignment.scored(split)
            limit = limit or corpus.sample
            if limit and split == "test" and corpus.dev_within_test:
                tuned_on = {each.id for each in assignment.scored("dev")}
                eligible = [each for each in whole if each.id not in tuned_on]
        else:
            raise UsageError("a task of your own needs labelled documents; add --gold FILE")
        if limit and limit < len(whole) and assignment.task.given:
            eligible = [each for each in eligible if each.given]
        return cls(whole, sample(eligible, limit, seed) if limit else whole, split)


def fingerprint(value: Any) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:8]


def fingerprint_of(documents: Iterable[Document]) -> str:
    """Of their content, so it is the same whichever file format or order they came in."""
    return fingerprint(sorted(document.model_dump_json() for document in documents))
