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
from spanwise.io.standoff.annotations import Annotation, Article, Doubt, Frame, Losses
from spanwise.io.standoff.from_records import RELATED
from spanwise.io.standoff.offsets import (
    CheckedOffsets,
    check_bare_offsets,
    check_offsets,
    to_offset,
)
from spanwise.io.syntax.rows import expecting
from spanwise.io.tables.columns import SAMPLE, has_text_column, text_column

log = logging.getLogger(__name__)


LABEL_KEYS = ("labels", "hypertextlabels", "htmllabels", "paragraphlabels")
"""A span has its labels under one of these keys, by the kind of its text."""
OTHER_VERSIONS = "other annotators' versions of a task are passed over"

_ADDRESS = re.compile(r"/data/[^\n]+|(?:https?|s3|gs|azure-blob)://\S+/\S+\.(?:txt|html?|json)\S*")
_HTML_PIECE = re.compile(r"(<!--.*?-->|</?[a-zA-Z!][^>]*>)|&#?\w+;|.", re.S)
_RESULT = "a span, a choice or a relation of the task's text"


def is_task(value: dict[str, Any]) -> bool:
    return isinstance(value.get("data"), dict) and not has_text_column(value, None)


def read_label_studio(
    tasks: Sequence[Located[Any]], name: str, column: str | None, *, labelled: bool
) -> list[Article]:
    """Read each task's ground truth, or else its last annotation, or else its last prediction."""
    with expecting(tasks[0].location, 'Label Studio tasks, each with "data"'):
        data = [Located(each.location, join_dialogues(each.value["data"])) for each in tasks]
    key = text_column(data[:SAMPLE], column)
    articles = []
    unlabelled = 0
    for number, (task, its) in enumerate(zip(tasks, data, strict=True), start=1):
        with expecting(task.location, "a Label Studio task with its text, and results"):
            meta = its.value
            own_id = str(meta.pop("id", task.value.get("id", number)))
            article = Article(own_id, meta.pop(key), meta=meta, location=task.location)
            check_text_is_present(article)
            stated = task.value.get("annotations") or task.value.get("completions") or ()
            made = [e for e in stated if not (e.get("was_cancelled") or e.get("skipped"))]
            guessed = [e for e in task.value.get("predictions") or () if isinstance(e, dict)]
            chosen = [each for each in made if each.get("ground_truth")] or made or guessed
            if labelled and chosen:
                add_results(article, chosen[-1]["result"] or [], task.value["data"][key])
        article.doubts += [Doubt(OTHER_VERSIONS, task.location) for _ in made[1:]]
        article.is_predicted = not made
        unlabelled += not chosen
        articles += [article] if chosen or not labelled else []
    if labelled and unlabelled:
        log.warning("%s: %d tasks are not labelled yet, and are left out", name, unlabelled)
    return articles


def check_text_is_present(article: Article) -> None:
    if _ADDRESS.fullmatch(article.text):
        raise UsageError(
            f"{article.location}: the task holds the path {article.text}, not its text; "
            "put that file's text in its place"
        )


def add_results(
    article: Article,
    results: list[dict[str, Any]],
    source: Any = None,
    in_units: bool | None = None,
) -> None:
    """Add the results of one annotator. `source` is the text as the task has it.

    `in_units` is that of `check_bare_offsets`.
    """
    regions: dict[Any, list[Located[dict[str, Any]]]] = defaultdict(list)
    relations = []
    for number, result in enumerate(results, start=1):
        with article.passing_over_odd(location := f"{article.location}, result {number}", _RESULT):
            if result.get("type") == "relation":
                relations.append(Located(location, result))
            elif "start" in result["value"] and not _is_of_other_text(result, article):
                span = result["value"]["start"], result["value"].get("startOffset")
                regions[result.get("id", location), span].append(Located(location, result))
            elif "start" not in (value := result["value"]) and {"choices", "taxonomy"} & {*value}:
                labels = value.get("choices") or _leaves(value.get("taxonomy", ()))
                article.frames += [Frame(str(label), location=location) for label in labels]
            else:
                article.pass_over("results that are no labels of this text", location)

    marked = {}
    related = {each.value.get(end) for each in relations for end in ("from_id", "to_id")}
    for (name, _), parts in regions.items():
        with article.passing_over_odd(location := parts[0].location, _RESULT):
            labels, attributes = _read_labels([each.value for each in parts])
            mention = article.accept(
                _find_span(article.text, parts[0].value, source, in_units), location
            )
            found = [Annotation(label, mention, attributes, location) for label in labels]
            article.annotations += found
            marked[name] = found[-1] if found else Annotation("", mention, location=location)
            if not found and name not in related:
                article.pass_over("spans without a label", location)
    for each in relations:
        with article.passing_over_odd(each.location, "a relation between two spans"):
            ends = [("", marked[each.value[end]]) for end in ("from_id", "to_id")]
            ends = ends[::-1] if each.value.get("direction") == "left" else ends
            labels = each.value.get("labels") or [RELATED]
            article.frames += [Frame(label, ends, location=each.location) for label in labels]


def _is_of_other_text(result: dict[str, Any], article: Article) -> bool:
    """Tell whether a span lies in another of the task's texts, which its `to_name` names."""
    other, value = article.meta.get(result.get("to_name", "")), result["value"]
    if not isinstance(other, str) or not isinstance(value["end"], int):
        return False
    held = other[value["start"] : value["end"]]
    return value["end"] <= len(other) and value.get("text", held) == held


def join_dialogues(data: dict[str, Any]) -> dict[str, Any]:
    """Turn each list of paragraphs into one text, with a line for each paragraph."""

    def is_dialogue(value: Any) -> bool:
        turns = value if isinstance(value, list) else []
        return bool(turns) and all(
            isinstance(each, dict) and "text" in each and ("author" in each or "start" not in each)
            for each in turns
        )

    return {k: "\n".join(e["text"] for e in v) if is_dialogue(v) else v for k, v in data.items()}


def _read_labels(results: list[dict[str, Any]]) -> tuple[list[str], dict[str, str]]:
    """Return a region's labels and its attributes. Without labels, its taxonomy gives them."""
    labels = [e for result in results for key in LABEL_KEYS for e in result["value"].get(key, ())]
    scores = [result["score"] for result in results if result.get("score") is not None]
    attributes = {CONFIDENCE: str(scores[0])} if scores else {}
    for result in results:
        value = result["value"]
        leaves = _leaves(value.get("taxonomy", ()))
        typed = value["text"] if isinstance(value.get("text"), list) else []
        numbers = [value[key] for key in ("number", "rating") if key in value]
        if leaves and not labels:
            labels = leaves
        elif stated := [*value.get("choices", ()), *leaves, *typed, *numbers]:
            attributes[result["from_name"]] = ", ".join(map(str, stated))
    return list(map(str, labels)), attributes


def _leaves(taxonomy: list[list[str]]) -> list[str]:
    return [path[-1] for path in taxonomy]


def _find_span(
    text: str, result: dict[str, Any], source: Any, in_units: bool | None
) -> CheckedOffsets:
    value = result["value"]
    said = value["text"] if isinstance(value.get("text"), str) else ""
    ids = tuple((result.get("meta") or {}).get("text", ()))
    start, end = value["start"], value["end"]
    if isinstance(source, list):  # The span names its paragraphs, and counts within them.
        starts = [0, *accumulate(len(each["text"]) + 1 for each in source)]
        start, end = (
            starts[int(start)] + value["startOffset"],
            starts[int(end)] + value["endOffset"],
        )
    elif "globalOffsets" in value or "startOffset" in value:
        return _find_in_html(text, said, value, ids)
    start, end = to_offset(start), to_offset(end)
    if said:
        return check_offsets(text, said, (start, end), ids=ids)
    found = check_bare_offsets(text, start, end, in_units=in_units)
    return found._replace(mention=found.mention.model_copy(update={"ids": ids}))


def _find_in_html(
    source: str, said: str, value: dict[str, Any], ids: tuple[str, ...]
) -> CheckedOffsets:
    """Find a span in the source of a page. Its offsets count only the characters outside tags."""
    shown, places = _outside_tags(source)
    stated = value.get("globalOffsets") or {"start": 0, "end": len(value["text"])}
    found = check_offsets(shown, said, (stated["start"], stated["end"]), ids=ids)
    if (span := found.mention.span) is None:
        return found
    mention = Mention.at(source, (places[span[0]][0], places[span[1] - 1][1]), ids=ids)
    if "globalOffsets" in value:
        return found._replace(mention=mention)
    doubt = f"{said!r:.80} occurs several times" if shown.count(said) > 1 else None
    return CheckedOffsets(mention, doubt, "spans without globalOffsets are put at the first match")


@lru_cache(maxsize=1)
def _outside_tags(source: str) -> tuple[str, list[Span]]:
    """Return the characters of a page that are outside its tags, and the place of each."""
    pieces = (each for each in _HTML_PIECE.finditer(source) if not each[1])
    shown = [(letter, each.span()) for each in pieces for letter in html.unescape(each[0])]
    return "".join(letter for letter, _ in shown), [place for _, place in shown]


_TEXT, _SPANS, _CHOICES = "text", "label", "choice"
"""The labelling interface must give these names to its text, labels and choices."""


def write_label_studio(articles: Iterable[Article], path: Path, losses: Losses) -> None:
    tasks = [
        {
            "data": article.meta | {"id": article.id, _TEXT: article.text},
            "predictions": [{"model_version": "spanwise", "result": [*_results(article, losses)]}],
        }
        for article in articles
    ]
    path.write_text(json.dumps(tasks, ensure_ascii=False, indent=1), "utf-8")


def _results(article: Article, losses: Losses) -> Iterator[dict[str, Any]]:
    def result(kind: str, name: str, value: dict[str, Any]) -> dict[str, Any]:
        return {"from_name": name, "to_name": _TEXT, "type": kind, "value": value}

    names = {each: f"T{number}" for number, each in enumerate(article.annotations, start=1)}
    for each, name in names.items():
        mention = each.mention
        losses["the gaps in discontinuous mentions"] += bool(mention.fragments)
        span = {"start": mention.start, "end": mention.end, "text": mention.text}
        concepts = {"meta": {"text": list(mention.ids)}} if mention.ids else {}
        attributes = dict(each.attributes)
        confidence = parse_confidence(attributes.get(CONFIDENCE))
        score = {} if confidence is None else {"score": confidence}
        if score:
            del attributes[CONFIDENCE]
        labelled = result("labels", _SPANS, span | {"labels": [each.type]})
        yield {"id": name} | labelled | concepts | score
        for attribute, value in attributes.items():
            yield {"id": name} | result("choices", attribute, span | {"choices": [value]})
    for frame in article.frames:
        losses["attributes"] += len(frame.attributes)
        if frame.slots or frame.trigger:
            frame.count_losses_as_pairs(losses)
        for first, label, second in frame.pairs():
            ends = {"from_id": names[first], "to_id": names[second]}
            yield ends | {"type": "relation", "direction": "right", "labels": [label]}
    if choices := [frame.label for frame in article.frames if not (frame.slots or frame.trigger)]:
        yield result("choices", _CHOICES, {"choices": choices})
