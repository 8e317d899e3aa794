"""Find the list of records in whatever a model sent."""

import ast
import json
import re
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal

from spanwise.core.mention import Span
from spanwise.core.task import Task

_TAG = r"(?:think|thinking|thought|reasoning)"
_REASONING_END = re.compile(rf"</{_TAG}>|\[/THINK\]|<\|channel\|>final<\|message\|>", re.I)
_REASONING_START = re.compile(rf"<{_TAG}>|\[THINK\]", re.I)
_JSON_START = re.compile(r"""\{\s*(?:["'“}]|/[/*]|\w+\s*:)|\[\s*(?:[\[\]{"']|/[/*])""")
_STRUCTURE = re.compile(
    r"""
      "(?:[^"\\]|\\.)*+"?                # A string, which a cut may have left open.
    | (?<!\w)'(?:[^'\\\n]|\\.)*+'(?!\w)  # Python's kind of string.
    | [\[\]{}]
    """,
    re.X | re.S,
)
_LOOKS_CLOSED = re.compile(r'[^\s:\\]"\s*\}\s*\]\s*\}?[\s`]*\Z')
_MAX_DEPTH = 40

FormatName = Literal["json", "rows", "bare"]


class UnusableReplyError(Exception):
    """An error for a model's reply from which no records can be parsed. Its message says why."""


@dataclass(frozen=True)
class RawRecords:
    """Records parsed from a model's reply, not yet validated or aligned with the source text."""

    records: list[Any]
    format: FormatName | None = None
    """The format that the reply kept to exactly, or None if it had to be searched or repaired."""
    is_cut_off: bool = False
    """Whether the list never closed, in which case `records` has those that were complete."""
    has_reasons: bool = False
    """Whether an answer in plain words came with more than just the answer."""
    spans: Sequence[Span] = ()
    """Where each record stands in the reply, if that is known and they are not JSON objects."""


def parse_strict_json_reply(reply: str, task: Task) -> RawRecords:
    """Parse a model's reply only if it is a valid JSON object with the task's list of records."""
    value = _parse_json_or_none(reply)
    if value is None:
        raise UnusableReplyError("the reply is not valid JSON")
    if not isinstance(value, dict) or not isinstance(value.get(task.key), list):
        raise UnusableReplyError(f'the reply has no list under "{task.key}"')
    return RawRecords(value[task.key], "json")


def parse_lenient_json_reply(reply: str, task: Task, *, repair: bool) -> RawRecords:
    """Parse the JSON records in a model's reply, skipping reasoning, prose and code fences.

    With `repair`, malformed JSON is repaired.
    """
    load = _parse_json_with_repair if repair else _parse_json_or_python_literal
    whole = _parse_json_or_none(reply)
    if (records := _find_record_list_in_json(whole, task)) is not None:
        is_exact = isinstance(whole, dict) and whole.get(task.key) is records
        return RawRecords(records, "json" if is_exact else None)
    answer = strip_reasoning_block(reply)
    if not answer.strip():
        raise UnusableReplyError(
            "the reply holds no answer" if reply.strip() else "the reply is empty"
        )

    # The best list has records, is in a code fence, and comes last.
    lists: dict[tuple[bool, bool, int], RawRecords] = {}
    loose: list[Any] = []  # Records that stand alone, as in JSON Lines.
    is_cut_off = False
    for start, source, closed in _find_json_substrings(answer):
        value = load(source) if closed else None
        candidate = (
            _salvage_broken_json_records(source, task, load)
            if value is None
            else _records_from_embedded_json(value, task)
        )
        is_cut_off = candidate.is_cut_off if candidate else not closed
        if _looks_like_task_record(value, task):
            loose.append(value)
        elif candidate:
            fenced = answer.count("```", 0, start) % 2 == 1
            lists[bool(candidate.records), fenced, start] = candidate
    if loose and not any(candidate.records for candidate in lists.values()):
        return RawRecords(loose, is_cut_off=is_cut_off)
    # An empty list does not stand in for a later one that was cut off.
    if usable := [rank for rank in lists if lists[rank].records or not is_cut_off]:
        return lists[max(usable)]
    raise UnusableReplyError(
        "the reply ends before its first record does"
        if is_cut_off
        else f'the reply holds no JSON with a list of "{task.key}"'
    )


def reply_looks_like_json(reply: str) -> bool:
    """Tell whether a model's reply contains JSON, even broken, so it is not parsed as prose."""
    return bool(_JSON_START.search(strip_reasoning_block(reply)))


def strip_reasoning_block(reply: str) -> str:
    """Remove `<think>` blocks and the like from a model's reply, ignoring tags inside JSON."""
    if not (_REASONING_END.search(reply) or _REASONING_START.search(reply)):
        return reply
    masked = list(reply)
    position = 0
    while opening := _JSON_START.search(reply, position):
        try:
            _, position = json.JSONDecoder().raw_decode(reply, opening.start())
            masked[opening.start() : position] = " " * (position - opening.start())
        except ValueError:
            position = opening.start() + 1
        except RecursionError:
            break
    prose = "".join(masked)
    start = max((tag.end() for tag in _REASONING_END.finditer(prose)), default=0)
    unclosed = _REASONING_START.search(prose, start)
    return reply[start : unclosed.start() if unclosed else None]


def _find_json_substrings(text: str) -> Iterator[tuple[int, str, bool]]:
    """Yield (offset, source, is_closed) for each substring of a text that starts like JSON."""
    position = 0
    while opening := _JSON_START.search(text, position):
        start = opening.start()
        end = _find_closing_bracket(text, start)
        if end is None:
            # An unescaped quote throws the scan off; the way the text ends gives that away.
            rest = text[start:]
            odd_quotes = len(re.findall(r'(?<!\\)"', rest)) % 2 == 1
            yield start, rest, odd_quotes and _LOOKS_CLOSED.search(rest) is not None
            return
        yield start, text[start:end], True
        position = end


def _find_closing_bracket(text: str, start: int) -> int | None:
    """Return the offset after the bracket that closes the one at `start`, or None if none does."""
    depth = 0
    for token in _STRUCTURE.finditer(text, start):
        depth += (token[0] in ("[", "{")) - (token[0] in ("]", "}"))
        if depth == 0:
            return token.end()
        if depth > _MAX_DEPTH:
            break
    return None


def _records_from_embedded_json(value: Any, task: Task) -> RawRecords | None:
    records = _find_record_list_in_json(value, task)
    # In prose, ["see", "this"] is an answer only where a record can be a single value.
    stray = isinstance(value, list) and len(task.fields) > 1 and all(map(_is_json_scalar, value))
    return None if records is None or (stray and records) else RawRecords(records)


def _salvage_broken_json_records(
    source: str, task: Task, load: Callable[[str], Any]
) -> RawRecords | None:
    """Recover the complete records from a model's malformed or truncated JSON."""
    tokens = _STRUCTURE.finditer(source)
    opening = next((token for token in tokens if token[0] == "["), None)
    if opening is None:
        return None
    records = []
    depth = 0
    start = 0
    end = None
    for token in tokens:
        if depth == 0 and token[0] == "]":
            end = token.end()
            break
        start = token.start() if depth == 0 else start
        depth += (token[0] in ("[", "{")) - (token[0] in ("]", "}"))
        if depth == 0 and (record := load(source[start : token.end()])) is not None:
            records.append(record)
    # The list may belong to a single record that was cut off, rather than hold records.
    if _looks_like_task_record(load(source[: opening.end()] + "]}"), task):
        return None
    return RawRecords(records, is_cut_off=end is None) if records or end else None


def _find_record_list_in_json(value: Any, task: Task) -> list[Any] | None:
    """Return the list of records in a model's parsed JSON, under whichever key it was put."""
    if isinstance(value, str) and value.lstrip().startswith("["):  # The list is inside a string.
        with suppress(ValueError, RecursionError):
            value = json.loads(value)
    if isinstance(value, list):
        wrapped = len(value) == 1 and isinstance(value[0], dict) and task.key in value[0]
        return (
            _find_record_list_in_json(value[0], task)
            if wrapped and task.key not in task.fields
            else value
        )
    if not isinstance(value, dict):
        return None
    if _looks_like_task_record(value, task):
        return [value]
    for key, inner in value.items():
        if key.casefold() == task.key.casefold():
            return [] if inner is None else _find_record_list_in_json(inner, task)
    containers = [inner for inner in value.values() if not _is_json_scalar(inner)]
    if len(containers) != 1 or "error" in value:
        return None
    return _find_record_list_in_json(containers[0], task)


def _looks_like_task_record(value: Any, task: Task) -> bool:
    """Tell whether a JSON value is one record of a task, and not a wrapper around records."""
    if not isinstance(value, dict):
        return False
    keys = {key.casefold(): inner for key, inner in value.items()}
    if task.key.casefold() in keys and not _is_json_scalar(keys[task.key.casefold()]):
        return False
    return any(name.casefold() in keys for name in task.fields)


def _is_json_scalar(value: Any) -> bool:
    return not isinstance(value, list | dict)


def _parse_json_or_none(source: str) -> Any:
    """Parse JSON, or return None. A lone surrogate, which UTF-8 cannot encode, becomes `?`."""
    try:
        value = json.loads(source, strict=False, parse_constant=str)
        if "\\ud" in source.lower():
            value = json.loads(json.dumps(value, ensure_ascii=False).encode(errors="replace"))
    except (ValueError, RecursionError):
        return None
    return value


def _parse_json_or_python_literal(source: str) -> Any:
    """Parse JSON or a Python literal, or return None."""
    if (value := _parse_json_or_none(source)) is not None:
        return value
    try:
        with warnings.catch_warnings(action="ignore"):
            return _parse_json_or_none(json.dumps(ast.literal_eval(source)))
    except (ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
        return None


def _parse_json_with_repair(source: str) -> Any:
    """Parse malformed JSON, despite stray commas, comments or wrong quotes, or return None."""
    if (value := _parse_json_or_none(source)) is not None:
        return value
    if source[0] not in "[{":
        return source[1:-1] if source[0] == "'" else None
    from json_repair import repair_json

    try:
        return _parse_json_or_none(repair_json(source, skip_json_loads=True))
    except (ValueError, RecursionError):
        return None
