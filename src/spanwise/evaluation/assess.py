"""Score a run's outcomes against the gold, and give each score its signature."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path

from spanwise.benchmarks.dataset import Gold
from spanwise.core.document import Document
from spanwise.core.errors import UsageError
from spanwise.core.hashing import fingerprint_json, fingerprint_labels
from spanwise.core.record import mentions_in
from spanwise.core.task import Score, Task
from spanwise.core.version import __version__
from spanwise.evaluation.result import EvaluatedModel, Evaluation, PaperComparability
from spanwise.evaluation.settings import EvalSettings
from spanwise.extractors.outcome import ExtractionOutcome
from spanwise.extractors.provenance import Provenance, shorten_model_name
from spanwise.pipeline.summary import RunSummary
from spanwise.scoring.align import Aligner, Alignment
from spanwise.scoring.analysis.summary import analyse_prediction_errors
from spanwise.scoring.answers import predict_majority_baseline
from spanwise.scoring.fields import score_fields
from spanwise.scoring.guarantee import find_safe_threshold
from spanwise.scoring.result import Result, compute_evaluation_result


@dataclass(frozen=True)
class _ScoreWithAlignments:
    result: Result
    aligner: Aligner
    alignments: list[Alignment]


class PredictionScorer:
    """A scorer that turns a run's predictions into an `Evaluation`, against one set of gold."""

    def __init__(
        self,
        name: str,
        task: Task,
        gold: Gold,
        scores: Sequence[Score],
        target_precision: float | None = None,
    ) -> None:
        self._target_precision = target_precision
        self._name = name
        self._task = task
        self._gold = gold.chosen
        self._scores = scores
        # Documents are taken in order of id, so the bootstrap does not depend on a file's order.
        self._order = sorted(range(len(self._gold)), key=lambda index: str(self._gold[index].id))
        ids = [self._gold[index].id for index in self._order]
        # The paths of vocabularies and synonyms differ between machines. Their content is signed.
        portable = task.with_vocabularies(dict.fromkeys(task.linked_fields, ("linked",)))
        portable = portable.model_copy(update={"synonyms": None})
        self._signed_parts = {
            "split": gold.split,
            "data": fingerprint_labels(task, gold.whole),
            "sample": f"{len(ids)}@{fingerprint_json(ids)}"
            if len(ids) < len(gold.whole)
            else "all",
            "task": fingerprint_json(portable.to_dict()),
        }

    def assess(
        self,
        outcomes: Sequence[ExtractionOutcome],
        provenance: Provenance,
        summary: RunSummary,
        *,
        setting: PaperComparability | None,
        folder: Path | None,
        with_baseline: bool,
        system: EvaluatedModel,
    ) -> Evaluation:
        """Score a run's predictions, which must be in the same order as the gold documents."""
        main, *others = self._scores
        predictions = [outcome.document for outcome in outcomes]
        headline = self._measure(main, predictions, provenance)
        quotes_text = headline.aligner.scored.answers_with_mentions
        soft = uncorrected = baseline = None
        if main.match == "hard" and quotes_text:
            softly = main.model_copy(update={"match": "soft"})
            soft = self._measure(softly, predictions, provenance).result
        if any(outcome.trace.uncorrected for outcome in outcomes):
            first = [outcome.trace.uncorrected or outcome.document for outcome in outcomes]
            uncorrected = self._measure(main, first, provenance).result
        if with_baseline or not quotes_text:
            commonest = predict_majority_baseline(self._task, self._gold)
            baseline = self._measure(main, commonest, Provenance("commonest")).result
        further = [self._measure(score, predictions, provenance) for score in others]
        return Evaluation(
            results=[self._add_details(each, predictions) for each in (headline, *further)],
            summary=summary,
            _analyse=partial(analyse_prediction_errors, headline.aligner, headline.alignments),
            predictions=predictions,
            gold=self._gold,
            task=self._task,
            scores=self._scores,
            provenance=provenance,
            soft=soft,
            uncorrected=uncorrected,
            baseline=baseline,
            folder=folder,
            setting=setting,
            system=system
            if system.name
            else replace(system, name=shorten_model_name(provenance.model)),
        )

    def _measure(
        self, score: Score, predictions: Sequence[Document], provenance: Provenance
    ) -> _ScoreWithAlignments:
        aligner = Aligner(self._task, score)
        alignments = [
            aligner.align(self._gold[index], predictions[index])
            for index in self._order
            if score.covers(self._gold[index])
        ]
        seen = provenance.count_seen(alignment.gold for alignment in alignments)
        result = compute_evaluation_result(
            self._name, aligner, alignments, self._sign(score, provenance, seen)
        )
        return _ScoreWithAlignments(replace(result, seen=seen), aligner, alignments)

    def _add_details(self, scored: _ScoreWithAlignments, said: Sequence[Document]) -> Result:
        result = replace(scored.result, fields=score_fields(scored.aligner, scored.alignments))
        if self._target_precision is None:
            return result
        covers = scored.aligner.score.covers
        pairs = [pair for pair in zip(self._gold, said, strict=True) if covers(pair[0])]
        guarantee = find_safe_threshold(scored.aligner, pairs, self._target_precision)
        return replace(result, **asdict(guarantee))

    def _sign(self, score: Score, provenance: Provenance, seen: int | None) -> str:
        parts = {
            **self._signed_parts,
            "match": f"soft>{score.threshold:g}" if score.match == "soft" else score.match,
            **provenance.list_signature_parts(),
            "seen": seen,
            "version": __version__,
        }
        return "|".join([self._task.name, *(f"{k}:{value}" for k, value in parts.items() if value)])


def select_applicable_metrics(task: Task, gold: Gold, settings: EvalSettings) -> list[Score]:
    """Return the task's metrics that apply to some gold, with the user's span-matching mode."""
    stated = {"match": settings.match, "threshold": settings.threshold}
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
    if matches & {"entity", "ids"} and not any(map(_has_concept_annotations, gold.whole)):
        raise UsageError(
            'matching by concept needs gold with "ids" on its mentions, or with "entities"; '
            "add them, or use --match hard"
        )
    return scores


def _has_concept_annotations(document: Document) -> bool:
    return bool(document.entities) or any(mention.ids for mention in mentions_in(document.records))
