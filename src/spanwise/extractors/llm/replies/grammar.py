"""Build a GBNF grammar that admits only the task's shape, its labels, and words of the text.

Each token of the text is one rule, which may continue with the next token's rule, and a mention may
start at any of them. So the model can quote any stretch of the text, and the grammar's size is
linear in the text's.
"""

import json
import re
from collections.abc import Callable, Iterable

from spanwise.core.document import Document
from spanwise.core.fields import (
    Field,
    Fields,
    fields_allowed_by,
    find_restricting_label_field,
    restrict_labels,
)
from spanwise.core.record import Record
from spanwise.core.task import EXPLANATION, ITEM, Task
from spanwise.core.text.words import PIECE
from spanwise.extractors.llm.replies import rows

_FIXED_RULES = r"""
string ::= "\"" ([^"\\\x00-\x1F] | "\\" ["\\/nt])+ "\""
integer ::= "-"? ("0" | [1-9] [0-9]{0,15})
number ::= integer ("." [0-9]{1,8})?
"""
_CONTROL = re.compile(r"[\x00-\x1f]")
_MAX_INTEGERS_LISTED = 101
# Bounded, since a small model may never stop explaining.
_EXPLAINING = rf'"{{\"{EXPLANATION}\": \"" ([^"\\\x00-\x1F] | "\\" ["\\/nt]){{1,800}} "\""'


def json_grammar(
    task: Task, document: Document, *, explained: bool, longest_list: int | None = None
) -> str:
    """Return the grammar of a JSON reply. `longest_list` bounds the lists within a record."""
    rules = _RecordRules(longest_list)
    items = [
        rules.record(_fields_for(task, item), f'"{ITEM}": {number}, ')
        for number, item in enumerate(document.given, start=1)
    ] or [rules.record(task.fields)]
    if not task.many:
        records = _joined(items)
    elif task.at_least_one:
        records = _joined(_repeated(rules.rule(item), 1) for item in items)
    else:
        records = _repeated(rules.rule(_one_of(items)), 0)
    opening = json.dumps(task.key, ensure_ascii=False) + ": ["
    opening = f"{_EXPLAINING} {_literal(', ' + opening)}" if explained else _literal("{" + opening)
    root = f"root ::= {opening} {records} {_literal(']}')}"
    mentions = _mention_rules(document.text, lambda w: json.dumps(w, ensure_ascii=False)[1:-1])
    return "\n".join([root, *rules.lines(), *mentions]) + _FIXED_RULES


def rows_grammar(task: Task, document: Document) -> str:
    cells = (
        f"({_one_of(_literal(rows.escape_cell(word)) for word in field.labels) or 'mention'})"
        for field in task.fields.values()
    )
    rules = [
        f'root ::= {_literal(rows.NOTHING)} | row ("\\n" row)*',
        f"row ::= {_literal(rows.BULLET)} {f' {_literal(rows.BAR)} '.join(cells)}",
    ]
    return "\n".join([*rules, *_mention_rules(document.text, rows.escape_cell), ""])


class _RecordRules:
    """This builds the rules for records. Rules with equal bodies share one name."""

    def __init__(self, longest_list: int | None) -> None:
        self._longest_list = longest_list
        self._names: dict[str, str] = {}

    def rule(self, body: str) -> str:
        return self._names.setdefault(body, f"r{len(self._names)}")

    def lines(self) -> list[str]:
        return [f"{name} ::= {body}" for body, name in self._names.items()]

    def record(self, fields: Fields, first: str = "") -> str:
        """Return a record's rule, with an alternative for each label that limits its groups."""
        variants = [fields]
        if name := find_restricting_label_field(fields):
            variants = [
                fields_allowed_by(label, fields) | {name: restrict_labels(fields[name], [word])}
                for word, label in fields[name].labels.items()
            ]
        body = self.rule(_one_of(self._pairs(variant) for variant in variants))
        return f"{_literal('{' + first)} {body} {_literal('}')}"

    def _pairs(self, fields: Fields) -> str:
        return _joined(
            f"{_literal(json.dumps(name, ensure_ascii=False) + ': ')} {self._field(field)}"
            for name, field in fields.items()
        )

    def _field(self, field: Field) -> str:
        if any(inner.kind == "label" and not inner.labels for inner in field.fields.values()):
            return '"[]"' if field.is_list else '"null"'  # The chosen label allows nothing here.
        value = self.rule(self._value(field))
        if field.is_list:
            value = f'"[" {_repeated(value, field.min_items, self._longest_list)} "]"'
        return self.rule(f'{value} | "null"') if field.optional else value

    def _value(self, field: Field) -> str:
        match field.kind:
            case "mention":
                return r'"\"" mention "\""'
            case "label":
                return _one_of(_literal(json.dumps(w, ensure_ascii=False)) for w in field.labels)
            case "group":
                return self.record(field.fields)
            case "number":
                return _number(field)
            case "text":
                return "string"


def _fields_for(task: Task, item: Record) -> Fields:
    name = find_restricting_label_field(task.given)
    return fields_allowed_by(
        task.given[name].labels[item[name]] if name and name in item else None, task.fields
    )


def _number(field: Field) -> str:
    """Return the rule for a number. A short range is listed, and other bounds are checked later."""
    if not field.integer:
        return "number"
    if field.min is None or field.max is None or field.max - field.min > _MAX_INTEGERS_LISTED:
        return "integer"
    near = range(int(field.min), int(field.max) + 1)
    return _one_of(f'"{n}"' for n in near if field.min <= n <= field.max) or "integer"


def _mention_rules(text: str, escaped: Callable[[str], str]) -> list[str]:
    """Return the rules for quoting the text. Any run of white space is quoted as one space."""
    pieces = list(PIECE.finditer(text))
    rules = []
    for index, piece in enumerate(pieces):
        rule = f"w{index} ::= {_piece(piece[0], escaped)}"
        if index + 1 < len(pieces):
            space = '" " ' if pieces[index + 1].start() > piece.end() else ""
            rule += f" ({space}w{index + 1})?"
        rules.append(rule)
    return [f"mention ::= {_one_of(f'w{index}' for index in range(len(pieces)))}", *rules]


def _piece(piece: str, escaped: Callable[[str], str]) -> str:
    """Return the rule for one token, whose first letter may have either case.

    A model that starts "Aspirin" with a small letter would otherwise be forced into another word.
    """
    first = piece[0]
    rest = piece[1:]
    other = first.swapcase()
    if other == first or other.casefold() != first.casefold() or len(other) > 1:
        return _literal(escaped(piece))
    return f"[{first}{other}] {_literal(rest)}" if rest else f"[{first}{other}]"


def _repeated(member: str, at_least: int, at_most: int | None = None) -> str:
    fewest = max(at_least - 1, 0)
    most = "" if at_most is None else max(at_most, at_least, 2) - 1
    series = f'{member} (", " {member}){{{fewest},{most}}}'
    return series if at_least else f"({series})?"


def _joined(parts: Iterable[str]) -> str:
    return ' ", " '.join(parts)


def _one_of(options: Iterable[str]) -> str:
    return " | ".join(options)


def _literal(text: str) -> str:
    escaped = text.replace("\\", "\\\\").replace('"', '\\"')
    return '"' + _CONTROL.sub(lambda found: f"\\u{ord(found[0]):04x}", escaped) + '"'
