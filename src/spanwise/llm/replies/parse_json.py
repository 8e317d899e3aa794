"""Find the list of records in whatever a model sent."""

import ast
import json
import re
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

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
_DEEPEST = 40


class UnusableReply(Exception):
    """No records can be read from a reply. The message says why."""


@dataclass(frozen=True)
class Parsed:
    items: list[Any]
    cut_off: bool = False
    """The list never closed. `items` are those that did."""
    with_reasons: bool = False
    """An answer in plain words came with more than the answer."""


def parse_strictly(reply: str, task: Task) -> Parsed:
    """Accept nothing but a JSON object with a list under the task's key."""
    value = _load(reply)
    if value is None:
        raise UnusableReply("the reply is not valid JSON")
    if not isinstance(value, dict) or not isinstance(value.get(task.key), list):
        raise UnusableReply(f'the reply has no list under "{task.key}"')
    return Parsed(value[task.key])


def parse(reply: str, task: Task, *, repair: bool) -> Parsed:
    """Look past reasoning, prose and fences. With `repair`, mend what JSON can be mended."""
    load = _mend if repair else _literal
    if (items := _items(_load(reply), task)) is not None:
        return Parsed(items)
    answer = without_reasoning(reply)
    if not answer.strip():
        raise UnusableReply("the reply holds no answer" if reply.strip() else "the reply is empty")

    lists: list[tuple[tuple[bool, bool, int], Parsed]] = []
    loose: list[Any] = []  # Records that stand alone, as in JSON Lines.
    cut_off = False
    for start, source, closed in _json_pieces(answer):
        value = load(source) if closed else None
        found = _salvage(source, task, load) if value is None else _whole(value, task)
        cut_off = found.cut_off if found else not closed
        if _is_record(value, task):
            loose.append(value)
        elif found:
            fenced = answer.count("```", 0, start) % 2 == 1
            lists.append(((bool(found.items), fenced, start), found))
    if loose and not any(found.items for _, found in lists):
        return Parsed(loose, cut_off)
    # An empty list does not stand in for a later one that was cut off.
    if usable := [(rank, found) for rank, found in lists if found.items or not cut_off]:
        return max(usable, key=lambda entry: entry[0])[1]
    raise UnusableReply(
        "the reply ends before its first record does"
        if cut_off
        else f'the reply holds no JSON with a list of "{task.key}"'
    )


def has_json(reply: str) -> bool:
    """Whether the answer sets out to be JSON, so that its scraps are not to be read as words."""
    return bool(_JSON_START.search(without_reasoning(reply)))


def without_reasoning(reply: str) -> str:
    """What follows the last closing tag, up to any opening one. Tags that JSON quotes are text."""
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


def _json_pieces(text: str) -> Iterator[tuple[int, str, bool]]:
    """Each stretch that opens like JSON: its offset, its source, and whether it closes."""
    position = 0
    while opening := _JSON_START.search(text, position):
        start = opening.start()
        end = _end_of(text, start)
        if end is None:
            # An unescaped quote throws the scan off; the way the text ends gives that away.
            rest = text[start:]
            odd_quotes = len(re.findall(r'(?<!\\)"', rest)) % 2 == 1
            yield start, rest, odd_quotes and _LOOKS_CLOSED.search(rest) is not None
            return
        yield start, text[start:end], True
        position = end


def _end_of(text: str, start: int) -> int | None:
    """Just past the bracket that closes the one at `start`."""
    depth = 0
    for token in _STRUCTURE.finditer(text, start):
        depth += (token[0] in ("[", "{")) - (token[0] in ("]", "}"))
        if depth == 0:
            return token.end()
        if depth > _DEEPEST:
            break
    return None


def _whole(value: Any, task: Task) -> Parsed | None:
    items = _items(value, task)
    # In prose, ["see", "this"] is an answer only where a record can be a single value.
    stray = isinstance(value, list) and len(task.fields) > 1 and all(map(_is_scalar, value))
    return None if items is None or (stray and items) else Parsed(items)


def _salvage(source: str, task: Task, load: Callable[[str], Any]) -> Parsed | None:
    """The records that are complete in JSON that is broken or never closes."""
    tokens = _STRUCTURE.finditer(source)
    opening = next((token for token in tokens if token[0] == "["), None)
    if opening is None:
        return None
    items = []
    depth = 0
    start = 0
    end = None
    for token in tokens:
        if depth == 0 and token[0] == "]":
            end = token.end()
            break
        start = token.start() if depth == 0 else start
        depth += (token[0] in ("[", "{")) - (token[0] in ("]", "}"))
        if depth == 0 and (item := load(source[start : token.end()])) is not None:
            items.append(item)
    # The list may belong to a single record that was cut off, rather than hold records.
    if _is_record(load(source[: opening.end()] + "]}"), task):
        return None
    return Parsed(items, cut_off=end is None) if items or end else None


def _items(value: Any, task: Task) -> list[Any] | None:
    """The list of records in a JSON value, under whatever key the model chose."""
    if isinstance(value, list):
        wrapped = len(value) == 1 and isinstance(value[0], dict) and task.key in value[0]
        return _items(value[0], task) if wrapped and task.key not in task.fields else value
    if not isinstance(value, dict):
        return None
    if _is_record(value, task):
        return [value]
    for key, inner in value.items():
        if key.casefold() == task.key.casefold():
            return [] if inner is None else _items(inner, task)
    containers = [inner for inner in value.values() if not _is_scalar(inner)]
    return _items(containers[0], task) if len(containers) == 1 and "error" not in value else None


def _is_record(value: Any, task: Task) -> bool:
    """Whether `value` has the task's fields, and is not just a wrapper that echoes one."""
    if not isinstance(value, dict):
        return False
    keys = {key.casefold(): inner for key, inner in value.items()}
    if task.key.casefold() in keys and not _is_scalar(keys[task.key.casefold()]):
        return False
    return any(name.casefold() in keys for name in task.fields)


def _is_scalar(value: Any) -> bool:
    return not isinstance(value, list | dict)


def _load(source: str) -> Any:
    """The JSON value, or None. Half of a surrogate pair, which no file can hold, becomes `?`."""
    try:
        value = json.loads(source, strict=False, parse_constant=str)
        if "\\ud" in source.lower():
            value = json.loads(json.dumps(value, ensure_ascii=False).encode(errors="replace"))
    except (ValueError, RecursionError):
        return None
    return value


def _literal(source: str) -> Any:
    """A JSON value, or the same as Python writes it."""
    if (value := _load(source)) is not None:
        return value
    try:
        with warnings.catch_warnings(action="ignore"):
            return _load(json.dumps(ast.literal_eval(source)))
    except (ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
        return None


def _mend(source: str) -> Any:
    """A whole object, list or string, despite stray commas, comments or the wrong quotes."""
    if (value := _load(source)) is not None:
        return value
    if source[0] not in "[{":
        return source[1:-1] if source[0] == "'" else None
    from json_repair import repair_json

    try:
        return _load(repair_json(source, skip_json_loads=True))
    except (ValueError, RecursionError):
        return None
