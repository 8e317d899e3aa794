"""Sample the model's answer several times, and keep the records that enough samples agree on."""

from collections import Counter
from collections.abc import Hashable, Sequence
from typing import get_args

from spanwise.core.confidence import drop_record_confidence, split_records_by_confidence
from spanwise.core.document import Document, Rejection, Status
from spanwise.core.grounding.validate import quote_briefly
from spanwise.core.record import CONFIDENCE, Record, replace_mentions
from spanwise.core.record_key import record_key
from spanwise.core.task import Task
from spanwise.extractors.llm.recipe import ResolvedPromptingRecipe

_SAMPLING_TEMPERATURE = 0.7
_DEFAULT_MIN_SHARE = 0.5


def make_self_consistency_settings(
    recipe: ResolvedPromptingRecipe,
) -> list[ResolvedPromptingRecipe]:
    """Return the prompting settings, with their own seed, for each sample of a majority vote.

    The first sample's are unchanged, so that its replies may already be cached.
    """
    temperature = recipe.temperature or _SAMPLING_TEMPERATURE
    seeds = (recipe.seed + vote * recipe.attempts for vote in range(1, recipe.votes))
    return [recipe, *(recipe.replace(temperature=temperature, seed=seed) for seed in seeds)]


def take_majority_vote(
    task: Task, samples: Sequence[Document], min_confidence: float | None
) -> Document:
    """Merge sampled extractions of a document, keeping the records that enough samples found.

    A record's confidence is its share of the votes. Only the samples with the best status vote,
    since a failed one says nothing about any record.
    """
    best_status = min((sample.status for sample in samples), key=get_args(Status).index)
    voters = [sample for sample in samples if sample.status == best_status]
    ballots = [
        {_make_record_vote_key(task, record): record for record in voter.records}
        for voter in voters
    ]
    votes = Counter(key for ballot in ballots for key in ballot)
    earliest = {key: record for ballot in reversed(ballots) for key, record in ballot.items()}
    records = [
        earliest[key] | {CONFIDENCE: round(count / len(voters), 2)} for key, count in votes.items()
    ]
    minimum = _DEFAULT_MIN_SHARE if min_confidence is None else min_confidence
    kept, outvoted = split_records_by_confidence(task, records, minimum)

    rejected = list(
        {repr(rejection): rejection for voter in voters for rejection in voter.rejected}.values()
    )
    for record in outvoted:
        words = quote_briefly(replace_mentions(drop_record_confidence(record), str))
        reason = f"{words} has {votes[_make_record_vote_key(task, record)]} of {len(voters)} votes"
        rejected.append(Rejection.of(record, "outvoted", reason))

    problems = [
        f"sample {number}: {sample.reason}"
        for number, sample in enumerate(samples, 1)
        if sample.reason
    ]
    update = {
        "records": kept,
        "rejected": rejected,
        "status": "partial" if problems and best_status == "ok" else best_status,
        "reason": "; ".join(problems) or None,
    }
    return voters[0].model_copy(update=update)


def _make_record_vote_key(task: Task, record: Record) -> Hashable:
    """Return a key that matches a record across sampled answers, for majority voting.

    Free-text fields vary, so they count only if the task has no other field.
    """
    fields = {name: field for name, field in task.fields.items() if field.kind != "text"}
    return record_key(task, record, fields=fields or task.fields, ignore_case=True)
