"""Score replies or predictions that were made elsewhere. No model is asked."""

import logging
import time
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from spanwise.benchmarks.dataset import Gold
from spanwise.benchmarks.task_list import RequestedTask, TaskList
from spanwise.core.document import Document
from spanwise.core.errors import UsageError
from spanwise.core.grounding.stored import strip_answers, validate_prediction
from spanwise.core.hashing import fingerprint_documents
from spanwise.core.mention import Mention
from spanwise.core.record import replace_mentions
from spanwise.evaluation.evaluator import Evaluator
from spanwise.evaluation.folder import PREDICTIONS, RUN, is_spanwise_manifest
from spanwise.evaluation.grid import make_config_for_task
from spanwise.evaluation.result import EvaluatedModel, Evaluation
from spanwise.evaluation.settings import EvalSettings
from spanwise.extractors.llm.checks import resolve_prompting_recipe
from spanwise.extractors.llm.recipe import Recipe, ResolvedPromptingRecipe
from spanwise.extractors.llm.session import RecordedModelReplyParser
from spanwise.extractors.outcome import ExtractionOutcome
from spanwise.extractors.passages import mark_failed
from spanwise.extractors.provenance import Provenance
from spanwise.extractors.providers.protocol import Reply, parse_finish_reason
from spanwise.io.labelled import LabelledSource, index_by_unique_id, read_labelled
from spanwise.io.located import Located
from spanwise.io.replies import read_recorded_model_replies
from spanwise.pipeline.config import Config
from spanwise.pipeline.session import add_step_settings_to_provenance, postprocess_extraction
from spanwise.steps.choice import (
    build_confidence_filters,
    build_linking_steps,
    build_value_parsers,
)
from spanwise.steps.linking.settings import LinkingSettings

log = logging.getLogger(__name__)


def match_predictions_to_gold(
    predictions: Sequence[Located[Document]], gold: Gold
) -> Iterator[tuple[str, Located[Document]]]:
    """Yield each predicted document with the id of its gold document, matched by id or text.

    One without a match keeps its own id. Formats such as CoNLL have no ids, and change the spacing.
    A text that they repeat goes to the gold's copies of it in turn.
    """
    texts = {str(document.id): document.text for document in gold.whole}
    claimed = {str(prediction.value.id) for prediction in predictions} & texts.keys()
    unmatched = (located.value for located in predictions if str(located.value.id) not in texts)
    counts = Counter(_remove_whitespace(document.text) for document in unmatched)
    sampled = {str(document.id) for document in gold.chosen}
    copies = defaultdict(list)
    for name, text in texts.items():
        if name not in claimed:
            copies[_remove_whitespace(text)].append(name)
    for letters, names in copies.items():
        if counts[letters] < len(names):  # The file may have only the sample.
            names.sort(key=lambda name: name not in sampled)
    for prediction in predictions:
        name, text = str(prediction.value.id), prediction.value.text
        if name not in texts and (free := copies.get(_remove_whitespace(text))):
            name = free.pop(0)
        elif name in texts and _remove_whitespace(texts[name]) != _remove_whitespace(text):
            raise UsageError(
                f"{prediction.location}: its text is not that of gold '{name}'; check the ids"
            )
        is_spaced_alike = texts.get(name, text).rstrip() == text.rstrip()
        if not is_spaced_alike:
            prediction = replace(
                prediction, value=_realign_mention_offsets(prediction.value, texts[name])
            )
        yield name, prediction


def _remove_whitespace(text: str) -> str:
    return "".join(text.split())


def _realign_mention_offsets(document: Document, text: str) -> Document:
    """Remap a document's mention offsets to a text that differs only in its whitespace."""
    places = [at for at, letter in enumerate(text) if not letter.isspace()]

    def move_span(start: int, end: int) -> tuple[int, int]:
        first, stop = (len(_remove_whitespace(document.text[:edge])) for edge in (start, end))
        return places[first], places[stop - 1] + 1

    def move(mention: Mention) -> Mention:
        spans = [
            piece.span
            for piece in mention.fragments or [mention]
            if piece.span and piece.text.strip()
        ]
        if not spans:
            return mention
        moved = Mention.at(text, *(move_span(*span) for span in spans))
        changes = {key: getattr(moved, key) for key in ("text", "start", "end", "fragments")}
        return mention.model_copy(update=changes | {"other_places": ()})

    parts = {key: replace_mentions(getattr(document, key), move) for key in ("records", "given")}
    return document.model_copy(update={k: v for k, v in parts.items() if v} | {"text": text})


def get_replies_or_predictions(settings: EvalSettings) -> Any:
    """Return the `--replies` or the `--predictions` to score. Exactly one must be given."""
    if (settings.replies is None) == (settings.predictions is None):
        raise UsageError("give either --replies FILE or --predictions FILE")
    return settings.replies or settings.predictions


def score_saved_predictions(evaluator: Evaluator) -> Evaluation:
    """Score saved model replies or predictions against gold, after the usual post-processing."""
    started = time.perf_counter()
    config, task = evaluator.config, evaluator.task
    settings, linking = config[EvalSettings], config[LinkingSettings]
    source, replies = get_replies_or_predictions(settings), settings.replies
    recipe, base = resolve_prompting_recipe(evaluator.dataset, config[Recipe])
    steps = [
        *build_confidence_filters(task, recipe.min_confidence),
        *build_value_parsers(task, keep="all"),
    ]
    if replies or linking.vocabulary or linking.synonyms:  # Predictions otherwise keep their ids.
        steps += build_linking_steps(task, linking, evaluator.gold.chosen, keep="nothing")
    elif task.synonyms:
        steps += build_linking_steps(task, linking, evaluator.gold.chosen, keep="all")
    if replies is not None:
        answers = _parse_saved_replies(evaluator, recipe, replies)
        provenance = Provenance(f"replies:{replies.name}", dict(recipe), dict(base))
    else:
        answers = _read_saved_predictions(evaluator, source)
        documents = (outcome.document for outcome in answers.values())
        provenance = Provenance(f"predictions:{fingerprint_documents(documents)}")

    for document in evaluator.gold.chosen:
        if not task.applies_to(document):
            answers.setdefault(str(document.id), ExtractionOutcome(strip_answers(task, document)))
    if settings.answered_only:
        evaluator = evaluator.with_gold(_keep_gold_with_predictions(evaluator.gold, answers))
    chosen = evaluator.gold.chosen
    missing = [document for document in chosen if str(document.id) not in answers]
    for document in missing:
        failed = mark_failed(strip_answers(task, document), "no answer was recorded")
        answers[str(document.id)] = ExtractionOutcome(failed)
    if missing:
        log.warning(
            "%d of %d documents have no line and count as unanswered; "
            "--answered-only leaves them out",
            len(missing),
            len(chosen),
        )
    outcomes = [postprocess_extraction(answers[str(document.id)], steps) for document in chosen]
    seconds = time.perf_counter() - started
    saved = evaluator.save_config(config, is_recorded=True)
    with evaluator.claim_folder():
        return evaluator.conclude(
            saved, outcomes, add_step_settings_to_provenance(provenance, steps), seconds
        )


def _parse_saved_replies(
    evaluator: Evaluator, recipe: ResolvedPromptingRecipe, path: Path
) -> dict[str, ExtractionOutcome]:
    recorded = index_by_unique_id(
        (line.value.id, line) for line in read_recorded_model_replies(path)
    )
    _check_prediction_ids(recorded, evaluator.gold, str(path))
    reader = RecordedModelReplyParser(evaluator.task, recipe)
    outcomes = {}
    for document in evaluator.gold.chosen:
        if line := recorded.get(str(document.id)):
            reply = Reply(
                line.value.reply,
                parse_finish_reason(line.value.finish_reason),
                line.value.prompt_tokens or 0,
                line.value.completion_tokens or 0,
            )
            outcomes[str(document.id)] = reader.read(strip_answers(evaluator.task, document), reply)
    return outcomes


def _read_saved_predictions(
    evaluator: Evaluator, source: LabelledSource
) -> dict[str, ExtractionOutcome]:
    read = read_labelled(evaluator.task, source, validate_prediction)
    predictions = index_by_unique_id(match_predictions_to_gold(read, evaluator.gold))
    source_name = str(source) if isinstance(source, str | Path) else "the list"
    _check_prediction_ids(predictions, evaluator.gold, source_name)
    return {name: ExtractionOutcome(prediction.value) for name, prediction in predictions.items()}


def _keep_gold_with_predictions(gold: Gold, answered: Collection[str]) -> Gold:
    chosen = [document for document in gold.chosen if str(document.id) in answered]
    if not chosen:
        raise UsageError("no document of the sample has an answer; leave out --limit")
    return replace(gold, chosen=chosen)


def _check_prediction_ids(answers: Collection[str], gold: Gold, source_name: str) -> None:
    known = {str(document.id) for document in gold.whole}
    unknown = [name for name in answers if name not in known]
    if len(unknown) == len(answers):
        raise UsageError(
            f"{source_name} has no id of the gold, such as '{gold.whole[0].id}'; "
            "check the file, the benchmark and --split"
        )
    if unknown:
        message = "%s: %d ids, such as '%s', are not in the gold and are left out"
        log.warning(message, source_name, len(unknown), unknown[0])


def score_predictions_per_task(
    config: Config, tasks: TaskList, out: Path | None
) -> Iterator[Evaluation]:
    """Score a file of saved replies or predictions or, for several tasks, a folder of them."""
    settings = config[EvalSettings]
    source, key = (
        get_replies_or_predictions(settings),
        "replies" if settings.replies else "predictions",
    )
    files = [source] if tasks.is_single else _find_prediction_files(source, tasks)
    system = EvaluatedModel(settings.name or ("" if tasks.is_single else source.resolve().name))
    for listed, file in zip(tasks.available, files, strict=True):
        if file:
            file = (
                file / PREDICTIONS
                if key == "predictions" and is_spanwise_manifest(file / RUN)
                else file
            )
            task_config = make_config_for_task(config, listed, tasks).with_settings(
                **{key: file}, name=system.name
            )
            evaluator = Evaluator.load(task_config).with_folder(out and tasks.place_in(out, listed))
            yield score_saved_predictions(replace(evaluator, system=system))


def _find_prediction_files(folder: Path, tasks: TaskList) -> list[Path | None]:
    files = [_find_task_prediction_file(folder, listed, tasks) for listed in tasks.available]
    missing = [listed for listed, file in zip(tasks.available, files, strict=True) if not file]
    if needed := [listed for listed in missing if listed.is_named or not any(files)]:
        example = folder / f"{needed[0].file_name}.jsonl"
        raise UsageError(f"there is no {example}; give a folder with such a file for each task")
    if missing:
        log.warning(
            "Skipped, for want of a file: %s", ", ".join(listed.file_name for listed in missing)
        )
    return files


def _find_task_prediction_file(folder: Path, listed: RequestedTask, tasks: TaskList) -> Path | None:
    """Find a task's predictions in a folder, as TASK.*. The longest matching task name wins."""

    def find_owner(file: Path) -> str | None:
        names = (other.file_name for other in tasks.available)
        fitting = (name for name in names if f"{file.name}.".startswith(f"{name}."))
        return max(fitting, key=len, default=None)

    name = listed.file_name
    files = [file for file in sorted(folder.glob("*")) if find_owner(file) == name]
    if len(files) > 1:
        raise UsageError(f"{files[0]} and {files[1].name} are both for {name}; keep one there")
    return files[0] if files else None
