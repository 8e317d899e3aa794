"""Read JSON objects that list spans by their offsets, as doccano, Prodigy and spaCy write them.

Label Studio's JSON-MIN and CSV exports have this form too. The tools differ only in their keys.
"""

import ast
import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from spanwise.io.labelling import labelstudio
from spanwise.io.located import Located
from spanwise.io.standoff.annotations import (
    RELATED,
    AnnotatedText,
    Annotation,
    Doubt,
    Frame,
    to_attributes,
    warn_of_doubts,
)
from spanwise.io.standoff.offsets import (
    check_bare_offsets,
    check_offsets,
    detect_utf16_offsets,
    to_offset,
)
from spanwise.io.syntax.rows import LAYOUT_ERRORS, expecting
from spanwise.io.tables.columns import SAMPLE, TEXT, NamedRow, choose_text_column, find_id_column

_LISTS = ("label", "labels", "entities", "ents", "spans", "annotations")
"""The keys under which a list may be spans. Other lists stay in `meta`, unless Label Studio's."""
_STARTS = ("start", "start_offset", "start_char")
_ENDS = ("end", "end_offset", "end_char")
_LABELS = ("label", "type", "entity", "entity_group", "tag")
_NOT_ATTRIBUTES = {*_STARTS, *_ENDS, *_LABELS, "id", "text", "token_start", "token_end", "kb_id"}
_STUDIO_VALUES = (*labelstudio.LABEL_KEYS, "taxonomy", "choices")
_FIRST_ENDS, _SECOND_ENDS = ("from_id", "head_span"), ("to_id", "child_span")
_NOT_ACCEPTED = ("reject", "ignore")
_NOT_META = ("tokens", "relations", "answer", "accept", "cats", "context")
_OF_LABELS = ("answer", "accept", "cats", "relations")
_LIST_IN_CELL = re.compile(r"\s*\[\s*[\[({]")


def has_spans(objects: Sequence[NamedRow]) -> bool:
    """Tell whether any object lists spans, or is Prodigy's. Documents from spanwise never count."""
    if any("records" in row.value or TEXT in row.value for row in objects):
        return False
    answered = (row.value for row in objects if row.value.get("answer") == "accept")
    is_from_prodigy = any({"accept", "relations"} & {*values} for values in answered)
    return is_from_prodigy or bool(_find_span_keys(objects))


def read_spans(objects: Sequence[NamedRow], name: str, column: str | None) -> list[AnnotatedText]:
    """Read an article from each object that somebody has labelled."""
    keys = _find_span_keys(objects)
    joined = [Located(row.location, labelstudio.join_dialogues(row.value)) for row in objects]
    in_data = isinstance(joined[0].value.get("data"), str) and "text" not in joined[0].value
    column = column or ("data" if in_data else None)
    text = choose_text_column(joined[:SAMPLE], column, besides=keys)
    articles: dict[object, AnnotatedText] = {}
    left_out = []
    counts_utf16 = detect_utf16_offsets(_list_bare_spans(joined, text, keys))
    for number, (row, original) in enumerate(zip(joined, objects, strict=True), start=1):
        if reason := _explain_exclusion(row.value, text, keys):
            left_out.append(Doubt(f"{reason} are left out", row.location))
            continue
        with expecting(row.location, "a text with its spans"):
            article = _read_text(row, text, keys, f"{name}#{number}")
            article.counts_utf16 = counts_utf16
            _annotate(article, original.value, text, keys)
        # Label Studio repeats a task for each of its annotators.
        task = str(row.value.get("id", number)) if "annotation_id" in row.value else number
        if task in articles:
            left_out.append(Doubt(labelstudio.OTHER_VERSIONS, articles[task].location))
        articles[task] = article
    warn_of_doubts(left_out)
    return list(articles.values())


def _list_bare_spans(
    objects: Sequence[NamedRow], text: str, keys: list[str]
) -> Iterator[tuple[str, int, int]]:
    for row in objects:
        if isinstance(words := row.value.get(text), str) and not words.isascii():
            for span in filter(
                _is_span, (member for key in keys for member in _list_members(row.value, key))
            ):
                with suppress(*LAYOUT_ERRORS):
                    yield words, *_read_offsets(_to_object(span))


def _find_span_keys(objects: Sequence[NamedRow]) -> list[str]:
    def lists_spans(values: dict[str, Any], key: str) -> bool:
        members = _list_members(values, key)
        if key not in _LISTS:
            return any(map(_is_from_studio, members))
        is_broken = "annotation_id" in values and members == [values[key]]
        return is_broken or any(map(_is_span, members))

    keys = (key for row in objects for key in row.value if lists_spans(row.value, key))
    return list(dict.fromkeys(keys))


def _explain_exclusion(values: dict[str, Any], text: str, keys: list[str]) -> str | None:
    if values.get("answer") in _NOT_ACCEPTED:
        return "texts that were not accepted"
    if not isinstance(values.get(text), str):
        return "rows without a text"
    if "annotation_id" in values:
        is_labelled = bool(values["annotation_id"])
    else:  # An empty list says that there is nothing to mark, and a missing one says nothing.
        is_labelled = any(values.get(key) is not None for key in (*keys, *_LISTS, *_OF_LABELS))
    return None if is_labelled else "texts that nobody has labelled"


def _read_text(row: NamedRow, text: str, keys: list[str], default_id: str) -> AnnotatedText:
    used = {text, *_NOT_META, *(key for key in keys if _list_members(row.value, key))}
    filled = {key: value for key, value in row.value.items() if value not in (None, [])}
    meta = {key: value for key, value in filled.items() if key not in used}
    meta |= meta.pop("meta") if isinstance(meta.get("meta"), dict) else {}
    id_key = (
        "id"
        if "id" in row.value
        else find_id_column(name for name in row.value if name in meta) or ""
    )
    name = meta.pop(id_key, default_id) if id_key == "id" else meta.get(id_key, default_id)
    context = None if row.value.get("context") is None else str(row.value["context"])
    return AnnotatedText(
        str(name), row.value[text], meta=meta, location=row.location, context=context
    )


def _annotate(article: AnnotatedText, values: dict[str, Any], text: str, keys: list[str]) -> None:
    spans = [(key, span) for key in keys for span in _list_members(values, key)]
    if "annotation_id" in values:
        labelstudio.check_has_text(article)
    results = [
        {"id": str(span["end"]), "from_name": key, "value": span}
        for key, span in spans
        if _is_from_studio(span)
    ]
    labelstudio.add_results(article, results, values[text])

    marked = {}
    for number, (_, span) in enumerate(spans, start=1):
        location = f"{article.location}, span {number}"
        with article.skipping_malformed(location, "a start, an end and a label"):
            span_keys = _to_object(span)
            if span_keys.get("answer") in _NOT_ACCEPTED:
                article.pass_over("spans that were not accepted", location)
            elif not _is_from_studio(span):
                marked[span_keys.get("id")] = _read_span(article, span_keys, location)
                article.annotations.append(marked[span_keys.get("id")])
    for number, relation in enumerate(_list_members(values, "relations"), start=1):
        location = f"{article.location}, relation {number}"
        with article.skipping_malformed(location, "a relation between two spans"):
            article.frames.append(_read_relation(article, relation, marked, location))
    cats = values.get("cats") or []
    chosen = [label for label in cats if cats[label] == 1] if isinstance(cats, dict) else cats
    labels = [*chosen, *_list_members(values, "accept")]
    article.frames += [Frame(str(label), location=article.location) for label in labels]


def _read_span(article: AnnotatedText, span: dict[str, Any], location: str) -> Annotation:
    start, end = _read_offsets(span)
    label = str(_get_first(span, _LABELS))
    if isinstance(said := span.get("text"), str):
        checked = check_offsets(article.text, said, (start, end))
    else:
        checked = check_bare_offsets(article.text, start, end, counts_utf16=article.counts_utf16)
    concepts = {"ids": (str(span["kb_id"]),)} if span.get("kb_id") else {}
    mention = article.accept(checked, location).model_copy(update=concepts)
    others = to_attributes(span, besides=_NOT_ATTRIBUTES)
    return Annotation(label, mention, others, location)


def _read_relation(
    article: AnnotatedText, relation: dict[str, Any], marked: dict[Any, Annotation], location: str
) -> Frame:
    """Read a relation. doccano names its spans by their ids, and Prodigy repeats them."""
    ends = [
        _read_span(article, end | {"type": ""}, location) if isinstance(end, dict) else marked[end]
        for end in (_get_first(relation, _FIRST_ENDS), _get_first(relation, _SECOND_ENDS))
    ]
    label = relation.get("type") or relation.get("label") or RELATED
    return Frame(str(label), [("", end) for end in ends], location=location)


def _list_members(values: dict[str, Any], key: str) -> list[Any]:
    """Return the members of the list under a key, in whichever way the list is stored."""
    value: Any = values.get(key)
    match value:
        case str() if _LIST_IN_CELL.match(value):
            for parse in (json.loads, ast.literal_eval):  # pandas writes a list as Python does.
                with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
                    return list(parse(value))
            return [value]
        case {"start": list(), "end": list()} as lists:  # Hugging Face has a list for each key.
            members = zip(*lists.values(), strict=False)
            return [dict(zip(lists, member, strict=True)) for member in members]
        case {"start": _, "end": _}:
            return [value]
        case dict() if key == "spans":  # spaCy has groups of spans.
            return [span for group in value.values() if isinstance(group, list) for span in group]
    return value if isinstance(value, list) else []


def _is_span(value: Any) -> bool:
    with suppress(*LAYOUT_ERRORS):
        span = _to_object(value)
        start, end = _read_offsets(span)
        label = _get_first(span, _LABELS)
        return start < end and (isinstance(value, dict) or isinstance(label, str))
    return _is_from_studio(value)


def _is_from_studio(span: Any) -> bool:
    is_placed = isinstance(span, dict) and {"start", "end"} <= span.keys()
    return is_placed and any(isinstance(span.get(key), list) for key in _STUDIO_VALUES)


def _to_object(span: Any) -> dict[str, Any]:
    if isinstance(span, list | tuple):
        return dict(zip(("start", "end", "label"), span, strict=False))
    return dict(span)


def _read_offsets(span: dict[str, Any]) -> tuple[int, int]:
    return to_offset(_get_first(span, _STARTS)), to_offset(_get_first(span, _ENDS))


def _get_first(values: dict[str, Any], keys: Sequence[str]) -> Any:
    for key in keys:
        if values.get(key) is not None:
            return values[key]
    raise KeyError(keys[0])
