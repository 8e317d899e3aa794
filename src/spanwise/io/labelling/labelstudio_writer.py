"""Write tasks with predictions, for Label Studio to import."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from spanwise.core.confidence import parse_confidence
from spanwise.core.record import CONFIDENCE
from spanwise.io.standoff.annotations import Article, Losses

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
