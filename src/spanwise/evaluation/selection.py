"""Choose which labelled documents a run is scored on, and by which of the task's scores."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import get_args

from spanwise.benchmarks.gold import Gold
from spanwise.core.document import Document
from spanwise.core.errors import UsageError, suggest
from spanwise.core.record import mentions_in
from spanwise.core.task import Match, Score, Task
from spanwise.io.labelled import Labelled
from spanwise.steps.linking.settings import Linking


@dataclass(frozen=True)
class Selection:
    """These are the user's choices of what to score on, and of how mentions are matched."""

    gold: Labelled | None = None
    data: Path | None = None
    split: str | None = None
    limit: int | None = None
    sample_seed: int = 0
    match: Match | None = None
    threshold: float | None = None
    linking: Linking = field(default_factory=Linking)


def select_scores(task: Task, gold: Gold, selection: Selection) -> list[Score]:
    """Return the task's scores that apply to this gold, with the user's choice of matcher."""
    match, threshold = selection.match, selection.threshold
    if match and match not in get_args(Match):
        raise UsageError(f"unknown match '{match}'; {suggest(match, get_args(Match))}")
    if threshold is not None and not 0 <= threshold <= 1:
        raise UsageError("the threshold must be from 0 to 1")
    stated = {"match": match, "threshold": threshold}
    distinct: dict[str, Score] = {}  # Scores that differed only in their matcher become one.
    for score in task.scores:
        if any(score.covers(document) for document in gold.chosen):
            changed = score.model_copy(update={k: v for k, v in stated.items() if v is not None})
            distinct.setdefault(changed.model_dump_json(exclude={"name"}), changed)
    scores = list(distinct.values())
    if not scores:
        raise UsageError("no document has the `meta` that the task's scores ask for under `where`")
    matches = {score.match for score in scores}
    if "value" in matches and not task.has_values:
        raise UsageError("matching by value needs a mention with `value:`; add one to the task")
    if matches & {"entity", "ids"} and not any(map(_has_concepts, gold.whole)):
        raise UsageError(
            'matching by concept needs gold with "ids" on its mentions, or with "entities"; '
            "add them, or use --match hard"
        )
    return scores


def _has_concepts(document: Document) -> bool:
    return bool(document.entities) or any(each.ids for each in mentions_in(document.records))
