"""A GBNF grammar for one text: the task's shape, its labels, and mentions that are in the text.

Each piece of the text is one rule, which may go on to the next piece's rule, and a mention may
start at any of them. So every stretch of the text can be said, and the grammar's size is linear.
"""

import json
import re
from collections.abc import Callable, Iterable

from spanwise.core.document import Document, Record
from spanwise.core.fields import Field, Fields, governor, only, under
from spanwise.core.task import EXPLANATION, ITEM, Task
from spanwise.core.text.segment import PIECE
from spanwise.llm.replies import rows

_FIXED_RULES = r"""
string ::= "\"" ([^"\\\x00-\x1F] | "\\" ["\\/nt])+ "\""
integer ::= "-"? ("0" | [1-9] [0-9]{0,15})
number ::= integer ("." [0-9]{1,8})?
"""
_CONTROL = re.compile(r"[\x00-\x1f]")
_MOST_WHOLE_NUMBERS_LISTED = 101
# Bounded, since a small model may never stop explaining.
_EXPLAINING = rf'"{{\"{EXPLANATION}\": \"" ([^"\\\x00-\x1F] | "\\" ["\\/nt]){{1,800}} "\""'


def reply_grammar(
    task: Task, document: Document, *, explained: bool, longest_list: int | None = None
) -> str:
    """`longest_list` bounds the lists within a record."""
    shapes = _Shapes(longest_list)
    items = [
        shapes.record(_fields_for(task, item), f'"{ITEM}": {number}, ')
        for number, item in enumerate(document.given, start=1)
    ] or [shapes.record(task.fields)]
    if not task.many:
        records = _joined(items)
    elif task.at_least_one:
        records = _joined(_series(shapes.rule(item), 1) for item in items)
    else:
        records = _series(shapes.rule(_either(items)), 0)
    opening = json.dumps(task.key, ensure_ascii=False) + ": ["
    opening = f"{_EXPLAINING} {_literal(', ' + opening)}" if explained else _literal("{" + opening)
    root = f"root ::= {opening} {records} {_literal(']}')}"
    mentions = _mention_rules(document.text, lambda w: json.dumps(w, ensure_ascii=False)[1:-1])
    return "\n".join([root, *shapes.lines(), *mentions]) + _FIXED_RULES


def rows_grammar(task: Task, document: Document) -> str:
    cells = (
        f"({_either(_literal(rows.cell(word)) for word in field.labels) or 'mention'})"
        for field in task.fields.values()
    )
    rules = [
        f'root ::= {_literal(rows.NOTHING)} | row ("\\n" row)*',
        f"row ::= {_literal(rows.BULLET)} {f' {_literal(rows.BAR)} '.join(cells)}",
    ]
    return "\n".join([*rules, *_mention_rules(document.text, rows.cell), ""])


class _Shapes:
    """The rules for records. Equal bodies share one rule."""

    def __init__(self, longest_list: int | None) -> None:
        self._longest_list = longest_list
        self._names: dict[str, str] = {}

    def rule(self, body: str) -> str:
        return self._names.setdefault(body, f"r{len(self._names)}")

    def lines(self) -> list[str]:
        return [f"{name} ::= {body}" for body, name in self._names.items()]

    def record(self, fields: Fields, first: str = "") -> str:
        """One alternative for each label that governs what the groups may hold."""
        variants = [fields]
        if name := governor(fields):
            variants = [
                under(label, fields) | {name: only(fields[name], [word])}
                for word, label in fields[name].labels.items()
            ]
        body = self.rule(_either(self._pairs(variant) for variant in variants))
        return f"{_literal('{' + first)} {body} {_literal('}')}"

    def _pairs(self, fields: Fields) -> str:
        return _joined(
            f"{_literal(json.dumps(name, ensure_ascii=False) + ': ')} {self._field(field)}"
            for name, field in fields.items()
        )

    def _field(self, field: Field) -> str:
        if any(inner.kind == "label" and not inner.labels for inner in field.fields.values()):
            return '"[]"' if field.is_list else '"null"'  # Its governor allows nothing.
        value = self.rule(self._value(field))
        if field.is_list:
            value = f'"[" {_series(value, field.min_items, self._longest_list)} "]"'
        return self.rule(f'{value} | "null"') if field.optional else value

    def _value(self, field: Field) -> str:
        match field.kind:
            case "mention":
                return r'"\"" mention "\""'
            case "label":
                return _either(_literal(json.dumps(w, ensure_ascii=False)) for w in field.labels)
            case "group":
                return self.record(field.fields)
            case "number":
                return _number(field)
            case "text":
                return "string"


def _fields_for(task: Task, item: Record) -> Fields:
    name = governor(task.given)
    return under(
        task.given[name].labels[item[name]] if name and name in item else None, task.fields
    )


def _number(field: Field) -> str:
    """A short range of whole numbers is listed. Other bounds are checked after the reply."""
    if not field.integer:
        return "number"
    if field.min is None or field.max is None or field.max - field.min > _MOST_WHOLE_NUMBERS_LISTED:
        return "integer"
    near = range(int(field.min), int(field.max) + 1)
    return _either(f'"{n}"' for n in near if field.min <= n <= field.max) or "integer"


def _mention_rules(text: str, escaped: Callable[[str], str]) -> list[str]:
    """Any run of white space is said as one space, which grounding tolerates."""
    pieces = list(PIECE.finditer(text))
    rules = []
    for index, piece in enumerate(pieces):
        rule = f"w{index} ::= {_piece(piece[0], escaped)}"
        if index + 1 < len(pieces):
            space = '" " ' if pieces[index + 1].start() > piece.end() else ""
            rule += f" ({space}w{index + 1})?"
        rules.append(rule)
    return [f"mention ::= {_either(f'w{index}' for index in range(len(pieces)))}", *rules]


def _piece(piece: str, escaped: Callable[[str], str]) -> str:
    """Its first letter may have either case.

    A model that starts "Aspirin" with a small a would otherwise be forced into some other word.
    """
    first, rest = piece[0], piece[1:]
    other = first.swapcase()
    if other == first or other.casefold() != first.casefold() or len(other) > 1:
        return _literal(escaped(piece))
    return f"[{first}{other}] {_literal(rest)}" if rest else f"[{first}{other}]"


def _series(member: str, at_least: int, at_most: int | None = None) -> str:
    fewest, most = max(at_least - 1, 0), "" if at_most is None else max(at_most, at_least, 2) - 1
    series = f'{member} (", " {member}){{{fewest},{most}}}'
    return series if at_least else f"({series})?"


def _joined(parts: Iterable[str]) -> str:
    return ' ", " '.join(parts)


def _either(options: Iterable[str]) -> str:
    return " | ".join(options)


def _literal(text: str) -> str:
    escaped = text.replace("\\", "\\\\").replace('"', '\\"')
    return '"' + _CONTROL.sub(lambda found: f"\\u{ord(found[0]):04x}", escaped) + '"'
