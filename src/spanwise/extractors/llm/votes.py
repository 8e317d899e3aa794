"""Sample the model's answer several times, and keep the records that enough samples agree on."""

from collections import Counter
from collections.abc import Hashable, Sequence
from typing import get_args

from spanwise.core.confidence import split_by_confidence, without_confidence
from spanwise.core.document import Document, Rejection, Status
from spanwise.core.grounding.validate import quote
from spanwise.core.record import CONFIDENCE, Record, map_mentions
from spanwise.core.record_key import record_key
from spanwise.core.task import Task
from spanwise.extractors.llm.recipe import ResolvedRecipe

_SAMPLING_TEMPERATURE = 0.7
_LEAST_SHARE = 0.5


def recipes_for_votes(recipe: ResolvedRecipe) -> list[ResolvedRecipe]:
    """Return a recipe for each sample. The first is unchanged, so its replies may be cached."""
    temperature = recipe.temperature or _SAMPLING_TEMPERATURE
    seeds = (recipe.seed + vote * recipe.attempts for vote in range(1, recipe.votes))
    return [recipe, *(recipe.replace(temperature=temperature, seed=seed) for seed in seeds)]


def majority_vote(
    task: Task, samples: Sequence[Document], min_confidence: float | None
) -> Document:
    """Give each record the share of the samples that found it, and reject those with too few.

    Only the samples with the best status vote, since a failed one says nothing about any record.
    """
    best_status = min((each.status for each in samples), key=get_args(Status).index)
    voters = [each for each in samples if each.status == best_status]
    ballots = [{_vote_key(task, record): record for record in each.records} for each in voters]
    votes = Counter(key for ballot in ballots for key in ballot)
    earliest = {key: record for ballot in reversed(ballots) for key, record in ballot.items()}
    records = [
        earliest[key] | {CONFIDENCE: round(count / len(voters), 2)} for key, count in votes.items()
    ]
    minimum = _LEAST_SHARE if min_confidence is None else min_confidence
    kept, outvoted = split_by_confidence(task, records, minimum)

    rejected = list({repr(one): one for each in voters for one in each.rejected}.values())
    for record in outvoted:
        words = quote(map_mentions(without_confidence(record), str))
        reason = f"{words} has {votes[_vote_key(task, record)]} of {len(voters)} votes"
        rejected.append(Rejection.of(record, "outvoted", reason))

    problems = [f"sample {n}: {each.reason}" for n, each in enumerate(samples, 1) if each.reason]
    update = {
        "records": kept,
        "rejected": rejected,
        "status": "partial" if problems and best_status == "ok" else best_status,
        "reason": "; ".join(problems) or None,
    }
    return voters[0].model_copy(update=update)


def _vote_key(task: Task, record: Record) -> Hashable:
    """Free text is worded anew in each sample, so it counts only if a record has nothing else."""
    fields = {name: field for name, field in task.fields.items() if field.kind != "text"}
    return record_key(task, record, fields=fields or task.fields, ignore_case=True)
