"""Read several people's labelled files, and compare the documents that they share."""

import os
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

from spanwise.benchmarks.dataset import Dataset
from spanwise.core.document import Document
from spanwise.core.errors import UsageError
from spanwise.core.grounding.stored import validate_gold
from spanwise.core.identity import make_content_keys
from spanwise.core.task import Task
from spanwise.io.labelled import LabelledSource, keep_fully_labelled_documents, read_labelled
from spanwise.io.tasks import TaskSource
from spanwise.scoring.agreement import Agreement, compute_agreement


def measure_agreement(task: TaskSource, sources: Sequence[LabelledSource]) -> Agreement:
    """Measure how far people agree, on the documents that at least two of them labelled.

    A document is known by its text and any given items, and not by its id or its place.

    Args:
        sources: Each person's labelled documents, as a file, a folder, a list or a DataFrame.

    >>> gold = spanwise.read("examples/gold.jsonl")
    >>> agreement = measure_agreement("examples/adverse-events.yaml", [gold, gold[:3]])
    >>> agreement.documents, agreement.f1.value
    (3, 100.0)
    """
    loaded = Dataset.load(task).task
    copies = read_copies(loaded, sources)
    names = _name_sources(sources)
    shared = [copies[key] for key in sorted(copies) if len(copies[key]) > 1]
    if not shared:
        raise UsageError(f"{' and '.join(names)} share no text; let some be labelled twice")
    if alone := [name for name in names if not any(name in each for each in shared)]:
        raise UsageError(f"{alone[0]} shares no text with the others; leave it out")
    return compute_agreement(loaded, names, shared)


def read_copies(task: Task, sources: Sequence[LabelledSource]) -> dict[str, dict[str, Document]]:
    """Read each person's gold, and return every text's copies by the names of their sources."""
    if isinstance(sources, str | os.PathLike) or len(sources) < 2:
        raise UsageError("this compares people; name at least two labelled files")
    names = _name_sources(sources)
    if twice := [
        path for path, count in Counter(Path(n).resolve() for n in names).items() if count > 1
    ]:
        raise UsageError(f"{twice[0].name} is named twice; give each person's file once")
    copies: dict[str, dict[str, Document]] = defaultdict(dict)
    for name, source in zip(names, sources, strict=True):
        documents = keep_fully_labelled_documents(task, read_labelled(task, source, validate_gold))
        for key, document in zip(make_content_keys(documents), documents, strict=True):
            copies[key][name] = document
    return dict(copies)


def _name_sources(sources: Sequence[LabelledSource]) -> list[str]:
    return [
        str(source) if isinstance(source, str | os.PathLike) else f"source {number}"
        for number, source in enumerate(sources, start=1)
    ]
