"""Read Label Studio's JSON export, and write tasks with predictions for it to import."""

import html
import json
import logging
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import accumulate
from pathlib import Path
from typing import Any

from spanwise.core.confidence import parse_confidence
from spanwise.core.errors import UsageError
from spanwise.core.mention import Mention, Span
from spanwise.core.record import CONFIDENCE
from spanwise.io.located import Located
from spanwise.io.standoff.annotations import (
    RELATED,
    AnnotatedText,
    Annotation,
    InputFileIssue,
    Losses,
    RelationFrame,
)
from spanwise.io.standoff.offsets import (
    OffsetCheckResult,
    check_offsets,
    check_offsets_without_quote,
    parse_integer_offset,
)
from spanwise.io.syntax.rows import expecting_data_layout
from spanwise.io.tables.columns import SAMPLE, choose_text_column, has_text_column

log = logging.getLogger(__name__)


LABEL_KEYS = ("labels", "hypertextlabels", "htmllabels", "paragraphlabels")
"""The keys under which a span has its labels, one for each kind of text."""
OTHER_VERSIONS = "other annotators' versions of a task are passed over"

_ADDRESS = re.compile(r"/data/[^\n]+|(?:https?|s3|gs|azure-blob)://\S+/\S+\.(?:txt|html?|json)\S*")
_HTML_PIECE = re.compile(r"(<!--.*?-->|</?[a-zA-Z!][^>]*>)|&#?\w+;|.", re.S)
_UNFINISHED = ("was_cancelled", "skipped")
_RESULT = "a span, a choice or a relation of the task's text"
_TEXT, _SPANS, _CHOICES = "text", "label", "choice"
"""The names that the labelling interface must give to its text, its labels and its choices."""


def is_label_studio_task(value: dict[str, Any]) -> bool:
    return isinstance(value.get("data"), dict) and not has_text_column(value, None)


def read_label_studio(
    tasks: Sequence[Located[Any]], name: str, column: str | None, *, labelled: bool
) -> list[AnnotatedText]:
    """Read Label Studio tasks as annotated texts.

    Labels come from each task's ground truth, or else its last annotation, or else its last
    prediction.
    """
    with expecting_data_layout(tasks[0].location, 'Label Studio tasks, each with "data"'):
        data = [Located(task.location, join_dialogue_turns(task.value["data"])) for task in tasks]
    key = choose_text_column(data[:SAMPLE], column)
    articles = []
    unlabelled = 0
    for number, (task, task_data) in enumerate(zip(tasks, data, strict=True), start=1):
        with expecting_data_layout(task.location, "a Label Studio task with its text, and results"):
            meta = task_data.value
            task_id = str(meta.pop("id", task.value.get("id", number)))
            article = AnnotatedText(task_id, meta.pop(key), meta=meta, location=task.location)
            reject_path_in_place_of_text(article)
            versions = task.value.get("annotations") or task.value.get("completions") or ()
            made = [version for version in versions if not any(map(version.get, _UNFINISHED))]
            predictions = task.value.get("predictions") or ()
            guessed = [prediction for prediction in predictions if isinstance(prediction, dict)]
            chosen = [version for version in made if version.get("ground_truth")] or made or guessed
            if labelled and chosen:
                add_label_studio_results(
                    article, chosen[-1]["result"] or [], task.value["data"][key]
                )
        article.doubts += [InputFileIssue(OTHER_VERSIONS, task.location) for _ in made[1:]]
        article.is_predicted = not made
        unlabelled += not chosen
        articles += [article] if chosen or not labelled else []
    if labelled and unlabelled:
        log.warning("%s: %d tasks are not labelled yet, and are left out", name, unlabelled)
    return articles


def reject_path_in_place_of_text(article: AnnotatedText) -> None:
    if _ADDRESS.fullmatch(article.text):
        raise UsageError(
            f"{article.location}: the task holds the path {article.text}, not its text; "
            "put that file's text in its place"
        )


def add_label_studio_results(
    article: AnnotatedText, results: list[dict[str, Any]], source: Any
) -> None:
    """Add one Label Studio annotator's spans, choices and relations to an annotated text.

    `source` is the text as the Label Studio task stores it.
    """
    regions: dict[Any, list[Located[dict[str, Any]]]] = defaultdict(list)
    relations = []
    for number, result in enumerate(results, start=1):
        with article.skipping_malformed(
            location := f"{article.location}, result {number}", _RESULT
        ):
            if result.get("type") == "relation":
                relations.append(Located(location, result))
            elif "start" in result["value"] and not _is_span_in_other_text_field(result, article):
                span = result["value"]["start"], result["value"].get("startOffset")
                regions[result.get("id", location), span].append(Located(location, result))
            elif "start" not in (value := result["value"]) and {"choices", "taxonomy"} & {*value}:
                labels = value.get("choices") or _list_taxonomy_leaves(value.get("taxonomy", ()))
                article.frames += [RelationFrame(str(label), location=location) for label in labels]
            else:
                article.pass_over("results that are no labels of this text", location)

    marked = {}
    related = {relation.value.get(end) for relation in relations for end in ("from_id", "to_id")}
    for (name, _), parts in regions.items():
        with article.skipping_malformed(location := parts[0].location, _RESULT):
            labels, attributes = _read_span_labels_and_attributes([part.value for part in parts])
            mention = article.accept(
                _locate_label_studio_span(article, parts[0].value, source), location
            )
            annotations = [Annotation(label, mention, attributes, location) for label in labels]
            article.annotations += annotations
            marked[name] = annotations[-1] if annotations else Annotation("", mention, {}, location)
            if not annotations and name not in related:
                article.pass_over("spans without a label", location)
    for relation in relations:
        with article.skipping_malformed(relation.location, "a relation between two spans"):
            ends = [("", marked[relation.value[end]]) for end in ("from_id", "to_id")]
            ends = ends[::-1] if relation.value.get("direction") == "left" else ends
            labels = relation.value.get("labels") or [RELATED]
            article.frames += [
                RelationFrame(label, ends, location=relation.location) for label in labels
            ]


def _is_span_in_other_text_field(result: dict[str, Any], article: AnnotatedText) -> bool:
    """Tell whether a Label Studio span lies in another text field, which its `to_name` names."""
    other, value = article.meta.get(result.get("to_name", "")), result["value"]
    if not isinstance(other, str) or not isinstance(value["end"], int):
        return False
    held = other[value["start"] : value["end"]]
    return value["end"] <= len(other) and value.get("text", held) == held


def join_dialogue_turns(data: dict[str, Any]) -> dict[str, Any]:
    """Join each dialogue in a Label Studio task's data into one text, with a line per turn."""

    def is_dialogue(value: Any) -> bool:
        turns = value if isinstance(value, list) else []
        return bool(turns) and all(
            isinstance(turn, dict) and "text" in turn and ("author" in turn or "start" not in turn)
            for turn in turns
        )

    return {
        name: "\n".join(turn["text"] for turn in value) if is_dialogue(value) else value
        for name, value in data.items()
    }


def _read_span_labels_and_attributes(
    results: list[dict[str, Any]],
) -> tuple[list[str], dict[str, str]]:
    """Return the labels and attributes of a span that was marked in Label Studio.

    If it has no labels, its taxonomy choices serve as labels.
    """
    values = [result["value"] for result in results]
    labels = [label for value in values for key in LABEL_KEYS for label in value.get(key, ())]
    scores = [result["score"] for result in results if result.get("score") is not None]
    attributes = {CONFIDENCE: str(scores[0])} if scores else {}
    for result in results:
        value = result["value"]
        leaves = _list_taxonomy_leaves(value.get("taxonomy", ()))
        typed = value["text"] if isinstance(value.get("text"), list) else []
        numbers = [value[key] for key in ("number", "rating") if key in value]
        if leaves and not labels:
            labels = leaves
        elif answers := [*value.get("choices", ()), *leaves, *typed, *numbers]:
            attributes[result["from_name"]] = ", ".join(map(str, answers))
    return list(map(str, labels)), attributes


def _list_taxonomy_leaves(taxonomy: list[list[str]]) -> list[str]:
    return [path[-1] for path in taxonomy]


def _locate_label_studio_span(
    article: AnnotatedText, result: dict[str, Any], source: Any
) -> OffsetCheckResult:
    text, value = article.text, result["value"]
    said = value["text"] if isinstance(value.get("text"), str) else ""
    ids = tuple((result.get("meta") or {}).get("text", ()))
    start, end = value["start"], value["end"]
    if isinstance(source, list):  # The span names its paragraphs, and counts within them.
        starts = [0, *accumulate(len(turn["text"]) + 1 for turn in source)]
        start = starts[int(start)] + value["startOffset"]
        end = starts[int(end)] + value["endOffset"]
    elif "globalOffsets" in value or "startOffset" in value:
        return _locate_span_in_html(text, said, value, ids)
    start, end = parse_integer_offset(start), parse_integer_offset(end)
    if said:
        return check_offsets(text, said, (start, end), ids=ids)
    checked = check_offsets_without_quote(text, start, end, counts_utf16=article.counts_utf16)
    return checked._replace(mention=checked.mention.model_copy(update={"ids": ids}))


def _locate_span_in_html(
    source: str, said: str, value: dict[str, Any], ids: tuple[str, ...]
) -> OffsetCheckResult:
    """Locate a Label Studio span in HTML source, given offsets that do not count the tags."""
    shown, places = _strip_html_keeping_offsets(source)
    offsets = value.get("globalOffsets") or {"start": 0, "end": len(value["text"])}
    checked = check_offsets(shown, said, (offsets["start"], offsets["end"]), ids=ids)
    if (span := checked.mention.span) is None:
        return checked
    mention = Mention.at(source, (places[span[0]][0], places[span[1] - 1][1]), ids=ids)
    if "globalOffsets" in value:
        return checked._replace(mention=mention)
    doubt = f"{said!r:.80} occurs several times" if shown.count(said) > 1 else None
    return OffsetCheckResult(
        mention, doubt, "spans without globalOffsets are put at the first match"
    )


@lru_cache(maxsize=1)
def _strip_html_keeping_offsets(source: str) -> tuple[str, list[Span]]:
    """Return an HTML page's text without tags, and each character's offsets in the source."""
    pieces = (piece for piece in _HTML_PIECE.finditer(source) if not piece[1])
    shown = [(letter, piece.span()) for piece in pieces for letter in html.unescape(piece[0])]
    return "".join(letter for letter, _ in shown), [place for _, place in shown]


def write_label_studio(articles: Iterable[AnnotatedText], path: Path, losses: Losses) -> None:
    tasks = [
        {
            "data": article.meta | {"id": article.id, _TEXT: article.text},
            "predictions": [
                {
                    "model_version": "spanwise",
                    "result": [*_build_label_studio_results(article, losses)],
                }
            ],
        }
        for article in articles
    ]
    path.write_text(json.dumps(tasks, ensure_ascii=False, indent=1), "utf-8")


def _build_label_studio_results(article: AnnotatedText, losses: Losses) -> Iterator[dict[str, Any]]:
    def make_result(kind: str, name: str, value: dict[str, Any]) -> dict[str, Any]:
        return {"from_name": name, "to_name": _TEXT, "type": kind, "value": value}

    names = article.name_annotations()
    for annotation, name in names.items():
        mention = annotation.mention
        losses["the gaps in discontinuous mentions"] += bool(mention.fragments)
        span = {"start": mention.start, "end": mention.end, "text": mention.text}
        concepts = {"meta": {"text": list(mention.ids)}} if mention.ids else {}
        attributes = dict(annotation.attributes)
        confidence = parse_confidence(attributes.get(CONFIDENCE))
        score = {} if confidence is None else {"score": confidence}
        if score:
            del attributes[CONFIDENCE]
        labelled = make_result("labels", _SPANS, span | {"labels": [annotation.type]})
        yield {"id": name} | labelled | concepts | score
        for attribute, value in attributes.items():
            yield {"id": name} | make_result("choices", attribute, span | {"choices": [value]})
    for frame in article.frames:
        losses["attributes"] += len(frame.attributes)
        if frame.slots or frame.trigger:
            frame.count_losses_as_pairs(losses)
        for first, label, second in frame.pairs():
            ends = {"from_id": names[first], "to_id": names[second]}
            yield ends | {"type": "relation", "direction": "right", "labels": [label]}
    if choices := [frame.label for frame in article.frames if not (frame.slots or frame.trigger)]:
        yield make_result("choices", _CHOICES, {"choices": choices})
