"""Say what a review has come to: its files and the next commands, or the corrected scores."""

import math
import shlex
from collections.abc import Iterator, Sequence
from itertools import takewhile

from spanwise.apps.review.queue import sort_keys
from spanwise.apps.review.store import Store
from spanwise.apps.review.subjects import Disagreements, Subject
from spanwise.display.formatting import format_interval, format_metric, percent
from spanwise.scoring.align import Aligner, Alignment
from spanwise.scoring.result import measure

_Z = 1.96


def describe_findings(subject: Subject, store: Store) -> Iterator[str]:
    if isinstance(subject, Disagreements):
        yield from _describe_scores(subject, store)
        if store.log.labels:
            yield f"The new gold is {store.gold.path}."
    else:
        confirmed = len(store.gold) + len(store.held_out)
        where = f", in {store.gold.path}" if len(store.gold) else ""
        yield f"{confirmed:,} of {len(subject.documents):,} documents are confirmed{where}."
        if len(store.held_out):
            apart = store.held_out
            yield f"{len(apart):,} of them are kept apart for measuring, in {apart.path}."
        if len(rest := store.model_labelled) and store.log.labels:
            yield f"{len(rest):,} stay model-labelled, in {rest.path}."
    if flagged := sum(each.note is not None for each in store.log.labels.values()):
        yield f"{flagged:,} {'is' if flagged == 1 else 'are'} flagged."


def list_commands(subject: Subject, store: Store, task: Sequence[str]) -> list[str]:
    """Return the commands that train a model on what has been labelled, and measure it."""
    if isinstance(subject, Disagreements) or not len(store.gold):
        return []  # An evaluation's gold is usually a test set.
    train = ["spanwise", "train", *task, "--gold", store.gold.path]
    train += ["--silver", store.model_labelled.path] if len(store.model_labelled) else []
    commands = [[*train, "-o", "model"]]
    if len(store.held_out):
        commands.append(
            ["spanwise", "eval", *task, "--gold", store.held_out.path, "--model", "model"]
        )
    return [shlex.join(map(str, each)) for each in commands]


def _describe_scores(subject: Disagreements, store: Store) -> Iterator[str]:
    """Score the model against the new gold, just as `spanwise score` would."""
    evaluation = subject.evaluation
    before, aligner = evaluation.headline, Aligner(subject.task, evaluation.scores[0])
    aligned = {
        key: aligner.align(
            subject.make_gold(key, store.labels_of(key)) or gold, subject.documents[key]
        )
        for key, gold in sorted(subject.gold.items(), key=lambda each: str(each[1].id))
        if aligner.score.covers(gold)
    }
    after = measure(subject.task.name, aligner, list(aligned.values()), "")
    yield (
        f"{format_metric(before)}: {percent(before.score)} before, {percent(after.score)} "
        f"(95% interval {format_interval(after.interval)}) with the decisions so far."
    )
    if before.tp is not None and before.fp and aligner.score.unit == "record":
        yield from _correct_precision(subject, store, aligner, aligned)


def _correct_precision(
    subject: Disagreements, store: Store, aligner: Aligner, aligned: dict[str, Alignment]
) -> Iterator[str]:
    """Estimate the precision from the documents that were reviewed in the random order."""
    before = subject.evaluation.headline
    keys = sort_keys(
        {key: subject.gold[key] for key in aligned if subject.needs_review(key)}, "random"
    )
    reached = takewhile(lambda key: store.labels_of(key).status != "open", keys)
    sample = [key for key in reached if store.labels_of(key).status == "confirmed"]
    was_false = [len(aligner.align(subject.gold[k], subject.documents[k]).false) for k in sample]
    if not (judged := sum(was_false)):
        return
    gains = [was - len(aligned[key].false) for key, was in zip(sample, was_false, strict=True)]
    # What the person took away from the model's credit is subtracted, but not extrapolated.
    right, lost = sum(max(each, 0) for each in gains), sum(max(-each, 0) for each in gains)
    tp, fp = before.tp or 0, before.fp or 0
    shares = _wilson_interval(right, judged, fp)
    low, middle, high = (100 * (tp - lost + share * fp) / (tp + fp) for share in shares)
    yield (
        f"Corrected precision: about {percent(middle)} "
        f"(95% interval {format_interval((low, high))}), from a random {judged:,} "
        f"of the {fp:,} false positives. It was {percent(before.precision)}."
    )


def _wilson_interval(right: int, judged: int, total: int) -> tuple[float, float, float]:
    """Return the share that is right, between its 95% bounds, corrected for a finite total."""
    share = right / judged
    if judged >= total:
        return share, share, share
    spread = _Z**2 * (total - judged) / (judged * (total - 1))
    centre = (share + spread / 2) / (1 + spread)
    half = math.sqrt(spread * share * (1 - share) + spread**2 / 4) / (1 + spread)
    return (
        max(centre - half, right / total),
        share,
        min(centre + half, 1 - (judged - right) / total),
    )
