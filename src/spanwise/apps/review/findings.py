"""Say what a review has come to: its files and the next commands, or the corrected scores."""

import shlex
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, takewhile

from spanwise.apps.review.adjudication import Adjudication
from spanwise.apps.review.decisions import DecisionLog
from spanwise.apps.review.disagreements import Disagreements
from spanwise.apps.review.queue import order_documents_for_review
from spanwise.apps.review.store import ReviewStore
from spanwise.apps.review.subjects import DocumentsUnderReview
from spanwise.display.formatting import format_interval, format_metric_name, format_percent
from spanwise.scoring.align import Aligner, Alignment
from spanwise.scoring.proportions import compute_wilson_interval
from spanwise.scoring.result import compute_evaluation_result


def describe_review_results(subject: DocumentsUnderReview, store: ReviewStore) -> Iterator[str]:
    if isinstance(subject, Disagreements):
        yield from _describe_score_after_review(subject, store.log)
        if store.log.annotations:
            yield f"The new gold is {store.gold.path}."
    elif isinstance(subject, Adjudication):
        disputed = list(filter(subject.needs_review, subject.documents))
        settled = sum(store.log.get_annotation(key).status == "confirmed" for key in disputed)
        yield f"{settled:,} of the {len(disputed):,} documents with a disagreement are settled."
        total = len(subject.documents)
        yield f"{len(store.gold):,} of all {total:,} are gold, in {store.gold.path}."
    else:
        gold, held_out, rest = store.gold, store.held_out, store.model_labelled
        confirmed = len(gold) + len(held_out)
        where = f", in {gold.path}" if gold else ""
        due = {*filter(subject.needs_review, subject.documents), *store.log.annotations}
        total = len(due & subject.documents.keys())
        yield f"{confirmed:,} of {total:,} documents are confirmed{where}."
        if held_out:
            yield f"{len(held_out):,} of them are kept apart for measuring, in {held_out.path}."
        if rest and store.log.annotations:
            verb = "stays" if len(rest) == 1 else "stay"
            yield f"{len(rest):,} {verb} model-labelled, in {rest.path}."
    for path, count in Counter(chain(*store.incomplete.values())).items():
        yield f"{count:,} {'is' if count == 1 else 'are'} not yet labelled in the field {path}."
    if flagged := sum(annotation.note is not None for annotation in store.log.annotations.values()):
        yield f"{flagged:,} {'is' if flagged == 1 else 'are'} flagged."


def suggest_training_commands(
    subject: DocumentsUnderReview, store: ReviewStore, task: Sequence[str]
) -> list[str]:
    """Return the shell commands that train and evaluate a model on a review's new labels."""
    if isinstance(subject, Disagreements) or not store.gold:
        return []  # An evaluation's gold is usually a test set.
    train = ["spanwise", "train", *task, "--gold", store.gold.path]
    train += ["--silver", store.model_labelled.path] if store.model_labelled else []
    commands = [[*train, "-o", "model"]]
    if store.held_out:
        commands.append(
            ["spanwise", "eval", *task, "--gold", store.held_out.path, "--model", "model"]
        )
    return [shlex.join(map(str, command)) for command in commands]


def _describe_score_after_review(subject: Disagreements, log: DecisionLog) -> Iterator[str]:
    """Yield sentences that give a model's score before and after a review corrected the gold."""
    evaluation = subject.evaluation
    before, aligner = evaluation.headline, Aligner(subject.task, evaluation.scores[0])
    aligned = {}
    for key in sorted(subject.gold, key=lambda key: str(subject.gold[key].id)):
        if aligner.score.covers(subject.gold[key]):
            gold = subject.make_gold(key, log.get_annotation(key)) or subject.gold[key]
            aligned[key] = aligner.align(gold, subject.documents[key])
    after = compute_evaluation_result(subject.task.name, aligner, list(aligned.values()), "")
    yield (
        f"{format_metric_name(before)}: {format_percent(before.score)} before, "
        f"{format_percent(after.score)} (95% interval {format_interval(after.interval)}) "
        "with the decisions so far."
    )
    if before.tp is not None and before.fp and aligner.score.unit == "record":
        yield from _describe_corrected_precision(subject, log, aligner, aligned)


def _describe_corrected_precision(
    subject: Disagreements, log: DecisionLog, aligner: Aligner, aligned: dict[str, Alignment]
) -> Iterator[str]:
    """Yield a sentence that estimates true precision from randomly reviewed false positives."""
    before = subject.evaluation.headline
    disputed = {key: subject.gold[key] for key in aligned if subject.needs_review(key)}
    statuses = {
        key: log.get_annotation(key).status
        for key in order_documents_for_review(disputed, "random")
    }
    reached = takewhile(lambda key: statuses[key] != "open", statuses)
    sample = [key for key in reached if statuses[key] == "confirmed"]
    were_aligned = (aligner.align(subject.gold[key], subject.documents[key]) for key in sample)
    was_false = [len(alignment.false) for alignment in were_aligned]
    if not (judged := sum(was_false)):
        return
    gains = [was - len(aligned[key].false) for key, was in zip(sample, was_false, strict=True)]
    # What the person took away from the model's credit is subtracted, but not extrapolated.
    right, lost = sum(max(gain, 0) for gain in gains), sum(max(-gain, 0) for gain in gains)
    tp, fp = before.tp or 0, before.fp or 0
    shares = compute_wilson_interval(right, judged, fp)
    low, middle, high = (100 * (tp - lost + share * fp) / (tp + fp) for share in shares)
    yield (
        f"Corrected precision: about {format_percent(middle)} "
        f"(95% interval {format_interval((low, high))}), from a random {judged:,} "
        f"of the {fp:,} false positives. It was {format_percent(before.precision)}."
    )
