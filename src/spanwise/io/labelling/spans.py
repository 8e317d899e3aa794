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
    InputFileIssue,
    RelationFrame,
    to_string_attributes,
    warn_of_input_issues,
)
from spanwise.io.standoff.offsets import (
    check_offsets,
    check_offsets_without_quote,
    detect_utf16_offsets,
    parse_integer_offset,
)
from spanwise.io.syntax.rows import LAYOUT_ERRORS, expecting_data_layout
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


def has_span_annotations(objects: Sequence[NamedRow]) -> bool:
    """Tell whether any JSON object lists labelled spans, or comes from Prodigy.

    spanwise's own documents never count.
    """
    if any("records" in row.value or TEXT in row.value for row in objects):
        return False
    answered = (row.value for row in objects if row.value.get("answer") == "accept")
    is_from_prodigy = any({"accept", "relations"} & {*values} for values in answered)
    return is_from_prodigy or bool(_find_keys_holding_spans(objects))


def read_span_annotations(
    objects: Sequence[NamedRow], name: str, column: str | None
) -> list[AnnotatedText]:
    """Read labelled JSON objects, as doccano, Prodigy and spaCy export them, as annotated texts."""
    keys = _find_keys_holding_spans(objects)
    joined = [Located(row.location, labelstudio.join_dialogue_turns(row.value)) for row in objects]
    in_data = isinstance(joined[0].value.get("data"), str) and "text" not in joined[0].value
    column = column or ("data" if in_data else None)
    text = choose_text_column(joined[:SAMPLE], column, besides=keys)
    articles: dict[object, AnnotatedText] = {}
    left_out = []
    counts_utf16 = detect_utf16_offsets(_list_spans_in_non_ascii_texts(joined, text, keys))
    for number, (row, original) in enumerate(zip(joined, objects, strict=True), start=1):
        if reason := _explain_why_row_is_skipped(row.value, text, keys):
            left_out.append(InputFileIssue(f"{reason} are left out", row.location))
            continue
        with expecting_data_layout(row.location, "a text with its spans"):
            article = _read_row_text_and_metadata(row, text, keys, f"{name}#{number}")
            article.counts_utf16 = counts_utf16
            _add_spans_and_relations(article, original.value, text, keys)
        # Label Studio repeats a task for each of its annotators.
        task = str(row.value.get("id", number)) if "annotation_id" in row.value else number
        if task in articles:
            left_out.append(InputFileIssue(labelstudio.OTHER_VERSIONS, articles[task].location))
        articles[task] = article
    warn_of_input_issues(left_out)
    return list(articles.values())


def _list_spans_in_non_ascii_texts(
    objects: Sequence[NamedRow], text: str, keys: list[str]
) -> Iterator[tuple[str, int, int]]:
    for row in objects:
        if isinstance(words := row.value.get(text), str) and not words.isascii():
            for span in filter(
                _is_labelled_span,
                (member for key in keys for member in _parse_list_field(row.value, key)),
            ):
                with suppress(*LAYOUT_ERRORS):
                    yield words, *_read_span_offsets(_span_to_dict(span))


def _find_keys_holding_spans(objects: Sequence[NamedRow]) -> list[str]:
    def lists_spans(values: dict[str, Any], key: str) -> bool:
        members = _parse_list_field(values, key)
        if key not in _LISTS:
            return any(map(_is_label_studio_span, members))
        is_broken = "annotation_id" in values and members == [values[key]]
        return is_broken or any(map(_is_labelled_span, members))

    keys = (key for row in objects for key in row.value if lists_spans(row.value, key))
    return list(dict.fromkeys(keys))


def _explain_why_row_is_skipped(values: dict[str, Any], text: str, keys: list[str]) -> str | None:
    if values.get("answer") in _NOT_ACCEPTED:
        return "texts that were not accepted"
    if not isinstance(values.get(text), str):
        return "rows without a text"
    if "annotation_id" in values:
        is_labelled = bool(values["annotation_id"])
    else:  # An empty list says that there is nothing to mark, and a missing one says nothing.
        is_labelled = any(values.get(key) is not None for key in (*keys, *_LISTS, *_OF_LABELS))
    return None if is_labelled else "texts that nobody has labelled"


def _read_row_text_and_metadata(
    row: NamedRow, text: str, keys: list[str], default_id: str
) -> AnnotatedText:
    used = {text, *_NOT_META, *(key for key in keys if _parse_list_field(row.value, key))}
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


def _add_spans_and_relations(
    article: AnnotatedText, values: dict[str, Any], text: str, keys: list[str]
) -> None:
    spans = [(key, span) for key in keys for span in _parse_list_field(values, key)]
    if "annotation_id" in values:
        labelstudio.reject_path_in_place_of_text(article)
    results = [
        {"id": str(span["end"]), "from_name": key, "value": span}
        for key, span in spans
        if _is_label_studio_span(span)
    ]
    labelstudio.add_label_studio_results(article, results, values[text])

    marked = {}
    for number, (_, span) in enumerate(spans, start=1):
        location = f"{article.location}, span {number}"
        with article.skipping_malformed(location, "a start, an end and a label"):
            span_keys = _span_to_dict(span)
            if span_keys.get("answer") in _NOT_ACCEPTED:
                article.pass_over("spans that were not accepted", location)
            elif not _is_label_studio_span(span):
                marked[span_keys.get("id")] = _json_span_to_annotation(article, span_keys, location)
                article.annotations.append(marked[span_keys.get("id")])
    for number, relation in enumerate(_parse_list_field(values, "relations"), start=1):
        location = f"{article.location}, relation {number}"
        with article.skipping_malformed(location, "a relation between two spans"):
            article.frames.append(_read_relation_between_spans(article, relation, marked, location))
    cats = values.get("cats") or []
    chosen = [label for label in cats if cats[label] == 1] if isinstance(cats, dict) else cats
    labels = [*chosen, *_parse_list_field(values, "accept")]
    article.frames += [RelationFrame(str(label), location=article.location) for label in labels]


def _json_span_to_annotation(
    article: AnnotatedText, span: dict[str, Any], location: str
) -> Annotation:
    start, end = _read_span_offsets(span)
    label = str(_get_first_non_null(span, _LABELS))
    if isinstance(said := span.get("text"), str):
        checked = check_offsets(article.text, said, (start, end))
    else:
        checked = check_offsets_without_quote(
            article.text, start, end, counts_utf16=article.counts_utf16
        )
    concepts = {"ids": (str(span["kb_id"]),)} if span.get("kb_id") else {}
    mention = article.accept(checked, location).model_copy(update=concepts)
    others = to_string_attributes(span, besides=_NOT_ATTRIBUTES)
    return Annotation(label, mention, others, location)


def _read_relation_between_spans(
    article: AnnotatedText, relation: dict[str, Any], marked: dict[Any, Annotation], location: str
) -> RelationFrame:
    """Read a relation between two spans, which doccano names by id and Prodigy gives in full."""
    ends = [
        _json_span_to_annotation(article, end | {"type": ""}, location)
        if isinstance(end, dict)
        else marked[end]
        for end in (
            _get_first_non_null(relation, _FIRST_ENDS),
            _get_first_non_null(relation, _SECOND_ENDS),
        )
    ]
    label = relation.get("type") or relation.get("label") or RELATED
    return RelationFrame(str(label), [("", end) for end in ends], location=location)


def _parse_list_field(values: dict[str, Any], key: str) -> list[Any]:
    """Return the list under a JSON key, even if it is stored as a string or as parallel lists."""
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


def _is_labelled_span(value: Any) -> bool:
    with suppress(*LAYOUT_ERRORS):
        span = _span_to_dict(value)
        start, end = _read_span_offsets(span)
        label = _get_first_non_null(span, _LABELS)
        return start < end and (isinstance(value, dict) or isinstance(label, str))
    return _is_label_studio_span(value)


def _is_label_studio_span(span: Any) -> bool:
    is_placed = isinstance(span, dict) and {"start", "end"} <= span.keys()
    return is_placed and any(isinstance(span.get(key), list) for key in _STUDIO_VALUES)


def _span_to_dict(span: Any) -> dict[str, Any]:
    if isinstance(span, list | tuple):
        return dict(zip(("start", "end", "label"), span, strict=False))
    return dict(span)


def _read_span_offsets(span: dict[str, Any]) -> tuple[int, int]:
    return parse_integer_offset(_get_first_non_null(span, _STARTS)), parse_integer_offset(
        _get_first_non_null(span, _ENDS)
    )


def _get_first_non_null(values: dict[str, Any], keys: Sequence[str]) -> Any:
    for key in keys:
        if values.get(key) is not None:
            return values[key]
    raise KeyError(keys[0])
