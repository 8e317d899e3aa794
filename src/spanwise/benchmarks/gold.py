"""Choose the labelled documents on which a run is measured."""

from dataclasses import dataclass

from spanwise.benchmarks.dataset import Dataset
from spanwise.core.document import Document
from spanwise.core.errors import UsageError
from spanwise.core.sampling import sample
from spanwise.io.labelled import Labelled, read_gold


@dataclass(frozen=True)
class Gold:
    """This holds a set of labelled documents, and the sample of them that is scored."""

    whole: list[Document]
    chosen: list[Document]
    split: str | None
    """This names the benchmark's split, and is None for the user's own labels."""


def select_gold(
    dataset: Dataset, labelled: Labelled | None, *, split: str | None, limit: int | None, seed: int
) -> Gold:
    """Read the user's labels or a benchmark's split, and sample `limit` documents of it."""
    if limit is not None and limit < 1:
        raise UsageError("the limit must be 1 or more")
    if labelled is not None:
        if split:
            raise UsageError("--split is for a benchmark's own data; leave it out with --gold")
        whole = eligible = read_gold(dataset.task, labelled)
    elif dataset.benchmark:
        corpus = dataset.benchmark.corpus
        split = split or "test"
        whole = eligible = dataset.split(split)
        limit = limit or corpus.sample
        if limit and split == "test" and corpus.dev_within_test:
            tuned_on = {each.id for each in dataset.split("dev")}
            eligible = [each for each in whole if each.id not in tuned_on]
    else:
        raise UsageError("a task of your own needs labelled documents; add --gold FILE")
    if limit and limit < len(whole):
        eligible = list(filter(dataset.task.applies_to, eligible))
    return Gold(whole, sample(eligible, limit, seed) if limit else whole, split)
