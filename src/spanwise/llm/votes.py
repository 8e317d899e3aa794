"""Several samples of an answer, and the records that enough of them agree on."""

from collections import Counter
from collections.abc import Hashable, Sequence
from typing import Any, get_args

from spanwise.core.document import (
    CONFIDENCE,
    Document,
    Mention,
    Record,
    Rejection,
    Status,
    identity,
    map_mentions,
)
from spanwise.core.recipe import Recipe
from spanwise.core.task import Task
from spanwise.grounding.validate import quote

_SAMPLING_TEMPERATURE = 0.7


def samples_of(recipe: Recipe) -> list[Recipe]:
    """The first is the recipe itself, so that a run without votes has already paid for it."""
    temperature = recipe.temperature or _SAMPLING_TEMPERATURE
    seeds = (recipe.seed + vote * recipe.attempts for vote in range(1, recipe.votes))
    further = ({"temperature": temperature, "seed": seed} for seed in seeds)
    return [recipe, *(recipe.model_copy(update=settings) for settings in further)]


def elected(task: Task, samples: Sequence[Document], min_confidence: float) -> Document:
    """Each record's confidence is the share of the samples that gave it.

    Only the most complete samples vote. Where an answer is needed, the most confident one stands,
    and on a tie the earliest.
    """
    best = min((each.status for each in samples), key=get_args(Status).index)
    voters = [each for each in samples if each.status == best]
    ballots = [{_ballot(task, record): record for record in each.records} for each in voters]
    votes = Counter(key for ballot in ballots for key in ballot)
    candidates = {key: record for ballot in reversed(ballots) for key, record in ballot.items()}
    favourites: dict[Hashable, Hashable] = {}
    for key, _ in votes.most_common() if task.needs_answers else ():
        favourites.setdefault(identity(task.item_of(candidates[key])), key)

    records = []
    rejected = list({repr(r): r for each in voters for r in each.rejected}.values())
    for key, count in votes.items():
        confidence = round(count / len(voters), 2)
        record = candidates[key] | {CONFIDENCE: confidence}
        if key in favourites.values() or (task.many and confidence >= min_confidence):
            records.append(record)
        else:
            reason = (
                f"{quote(map_mentions(candidates[key], str))} has {count} of {len(voters)} votes"
            )
            rejected.append(Rejection.of(record, "outvoted", reason))

    losses = [f"sample {n}: {each.reason}" for n, each in enumerate(samples, 1) if each.reason]
    status = "partial" if losses and best == "ok" else best
    ending = {"status": status, "reason": "; ".join(losses) or None}
    return voters[0].model_copy(update={"records": records, "rejected": rejected} | ending)


def _ballot(task: Task, record: Record) -> Hashable:
    """Equal for records that say the same, in whatever order their lists and swappable fields are.

    Free text is worded anew each time, so it counts only where the record has nothing else.
    """
    firm = [name for name, field in task.fields.items() if field.kind != "text"] or task.fields
    swappable = task.swappable(record)
    return frozenset(
        (None if name in swappable else name, _meaning(record.get(name)))
        for name in (*task.given, *firm)
    )


def _meaning(value: Any) -> Hashable:
    if isinstance(value, dict):
        return frozenset((name, _meaning(inner)) for name, inner in value.items())
    if isinstance(value, list):
        return frozenset(map(_meaning, value))
    if isinstance(value, Mention):
        return value.span or value.text
    return str(value).casefold()
