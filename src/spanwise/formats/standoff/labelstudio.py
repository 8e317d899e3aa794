"""Read Label Studio's JSON exports, and write tasks with predictions for it to import."""

import json
import logging
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from spanwise.formats.located import Located
from spanwise.formats.standoff.annotations import Annotation, Article, Frame, Losses
from spanwise.formats.standoff.from_records import RELATED
from spanwise.formats.standoff.offsets import check_offsets
from spanwise.formats.syntax.rows import expecting
from spanwise.formats.tables.columns import SAMPLE, text_column

log = logging.getLogger(__name__)

_TEXT, _SPANS, _CHOICES = "text", "label", "choice"
"""The labelling interface must give these names to its text, labels and choices."""


def is_task(value: Any) -> bool:
    return isinstance(value, dict) and isinstance(value.get("data"), dict) and "text" not in value


def read_label_studio(
    tasks: Sequence[Located[Any]], column: str | None, *, labelled: bool
) -> list[Article]:
    """Read each task's ground truth, or else its last annotation, or else its last prediction."""
    with expecting(tasks[0].location, 'Label Studio tasks, each with "data"'):
        text = text_column([Located(t.location, t.value["data"]) for t in tasks[:SAMPLE]], column)
    articles = []
    unlabelled = 0
    predicted = 0
    for number, task in enumerate(tasks, start=1):
        with expecting(
            task.location, "a Label Studio task with its text, and results that have values"
        ):
            meta = dict(task.value["data"])
            name = str(meta.pop("id", task.value.get("id", number)))
            article = Article(name, meta.pop(text), meta=meta, location=task.location)
            made = [
                each for each in task.value.get("annotations", ()) if not each.get("was_cancelled")
            ]
            guessed = [each for each in task.value.get("predictions", ()) if isinstance(each, dict)]
            chosen = [each for each in made if each.get("ground_truth")] or made or guessed
            if labelled and chosen:
                _add_results(article, chosen[-1]["result"])
            predicted += bool(chosen and not made)
            unlabelled += not chosen
            articles += [article] if chosen or not labelled else []
    file = tasks[0].location.rpartition(",")[0]
    if labelled and unlabelled:
        log.warning("%s: %d tasks are not labelled yet, and are left out", file, unlabelled)
    if labelled and predicted:
        log.warning(
            "%s: %d tasks have predictions alone, which nobody has confirmed", file, predicted
        )
    return articles


def _add_results(article: Article, results: list[dict[str, Any]]) -> None:
    marked = {}
    attributes = dict[str, dict[str, str]]()
    for number, result in enumerate(results, start=1):
        value = result.get("value", {})
        location = f"{article.location}, result {number}"
        if "labels" in value:
            ids = tuple(result.get("meta", {}).get("text", ()))
            found = check_offsets(
                article.text, value.get("text") or "", (value["start"], value["end"]), ids=ids
            )
            for label in value["labels"]:
                its = attributes.setdefault(result.get("id", location), {})
                marked[result.get("id")] = Annotation(label, found.checked(location), its, location)
                article.annotations.append(marked[result.get("id")])
        elif "choices" in value and "start" in value:
            attributes.setdefault(result["id"], {})[result["from_name"]] = ", ".join(
                value["choices"]
            )
        elif "choices" in value:
            article.frames += [Frame(choice, location=location) for choice in value["choices"]]
    for number, result in enumerate(results, start=1):
        if result.get("type") == "relation":
            ends = [("", marked[result[end]]) for end in ("from_id", "to_id")]
            ends = ends[::-1] if result.get("direction") == "left" else ends
            location = f"{article.location}, result {number}"
            article.frames += [
                Frame(label, ends, location=location) for label in result.get("labels") or [RELATED]
            ]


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
        yield {"id": name} | result("labels", _SPANS, span | {"labels": [each.type]}) | concepts
        for attribute, value in each.attributes.items():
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
