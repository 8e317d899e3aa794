"""Score replies or predictions that were made elsewhere. No model is asked."""

import logging
import time
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from typing import Any

from spanwise.benchmarks.dataset import Gold
from spanwise.core.errors import UsageError
from spanwise.core.fingerprints import fingerprint_documents
from spanwise.core.grounding.stored import as_input, as_prediction
from spanwise.evaluation.evaluator import Evaluator
from spanwise.evaluation.joining import join_to_gold
from spanwise.evaluation.result import Evaluation
from spanwise.evaluation.settings import EvalSettings
from spanwise.extractors.llm.checks import resolve_recipe
from spanwise.extractors.llm.recipe import Recipe, ResolvedRecipe
from spanwise.extractors.llm.recorded import RecordedReplyReader
from spanwise.extractors.merge import mark_failed
from spanwise.extractors.outcome import Outcome
from spanwise.extractors.provenance import Provenance
from spanwise.extractors.providers.protocol import Reply, parse_finish_reason
from spanwise.io.labelled import Labelled, index_by_id, read_labelled
from spanwise.io.replies import read_replies
from spanwise.pipeline.config import Config
from spanwise.pipeline.session import describe_steps, finish_outcome
from spanwise.steps.choice import choose_filters, choose_linkers, choose_parsers
from spanwise.steps.linking.settings import LinkingSettings

log = logging.getLogger(__name__)


def is_recorded(config: Config) -> bool:
    """Tell whether a configuration names answers to score, and no flag names a model instead."""
    settings = config[EvalSettings]
    has_answers = settings.replies is not None or settings.predictions is not None
    return has_answers and not (settings.models or "model" in config.overrides)


def find_answers(settings: EvalSettings) -> Any:
    """Return the replies or the predictions, of which there must be just one."""
    if (settings.replies is None) == (settings.predictions is None):
        raise UsageError("give either --replies FILE or --predictions FILE")
    return settings.replies or settings.predictions


def score_recorded(evaluator: Evaluator) -> Evaluation:
    """Score the configuration's replies or predictions, after the steps that a model's get."""
    started = time.perf_counter()
    config, task = evaluator.config, evaluator.task
    settings, linking = config[EvalSettings], config[LinkingSettings]
    source, replies = find_answers(settings), settings.replies
    recipe, base = resolve_recipe(evaluator.dataset, config[Recipe])
    steps = [*choose_filters(task, recipe.min_confidence), *choose_parsers(task, keep="all")]
    if replies or linking.vocabulary or linking.synonyms:  # Predictions otherwise keep their ids.
        steps += choose_linkers(task, linking, evaluator.gold.chosen, keep="nothing")
    if replies is not None:
        found = _read_replies(evaluator, recipe, replies)
        provenance = Provenance(f"replies:{replies.name}", dict(recipe), dict(base))
    else:
        found = _read_predictions(evaluator, source)
        documents = (outcome.document for outcome in found.values())
        provenance = Provenance(f"predictions:{fingerprint_documents(documents)}")

    for document in evaluator.gold.chosen:
        if not task.applies_to(document):
            found.setdefault(str(document.id), Outcome(as_input(task, document)))
    if settings.answered_only:
        evaluator = evaluator.with_gold(_only_answered(evaluator.gold, found))
    chosen = evaluator.gold.chosen
    missing = [document for document in chosen if str(document.id) not in found]
    for document in missing:
        failed = mark_failed(as_input(task, document), "no answer was recorded")
        found[str(document.id)] = Outcome(failed)
    if missing:
        log.warning(
            "%d of %d documents have no line and count as unanswered; "
            "--answered-only leaves them out",
            len(missing),
            len(chosen),
        )
    outcomes = [finish_outcome(found[str(document.id)], steps) for document in chosen]
    seconds = time.perf_counter() - started
    with evaluator.claim_folder():
        return evaluator.conclude(outcomes, describe_steps(provenance, steps), seconds)


def _read_replies(evaluator: Evaluator, recipe: ResolvedRecipe, path: Path) -> dict[str, Outcome]:
    recorded = index_by_id((each.value.id, each) for each in read_replies(path))
    _check_ids(recorded, evaluator.gold, str(path))
    reader = RecordedReplyReader(evaluator.task, recipe)
    outcomes = {}
    for document in evaluator.gold.chosen:
        if line := recorded.get(str(document.id)):
            reply = Reply(
                line.value.reply,
                parse_finish_reason(line.value.finish_reason),
                line.value.prompt_tokens or 0,
                line.value.completion_tokens or 0,
            )
            outcomes[str(document.id)] = reader.read(as_input(evaluator.task, document), reply)
    return outcomes


def _read_predictions(evaluator: Evaluator, source: Labelled) -> dict[str, Outcome]:
    read = read_labelled(evaluator.task, source, as_prediction)
    predictions = index_by_id(join_to_gold(read, evaluator.gold))
    source_name = str(source) if isinstance(source, str | Path) else "the list"
    _check_ids(predictions, evaluator.gold, source_name)
    return {name: Outcome(each.value) for name, each in predictions.items()}


def _only_answered(gold: Gold, answered: Collection[str]) -> Gold:
    chosen = [document for document in gold.chosen if str(document.id) in answered]
    if not chosen:
        raise UsageError("no document of the sample has an answer; leave out --limit")
    return replace(gold, chosen=chosen)


def _check_ids(found: Collection[str], gold: Gold, source_name: str) -> None:
    known = {str(document.id) for document in gold.whole}
    unknown = [each for each in found if each not in known]
    if len(unknown) == len(found):
        raise UsageError(
            f"{source_name} has no id of the gold, such as '{gold.whole[0].id}'; "
            "check the file, the benchmark and --split"
        )
    if unknown:
        message = "%s: %d ids, such as '%s', are not in the gold and are left out"
        log.warning(message, source_name, len(unknown), unknown[0])
