"""Build a GBNF grammar that admits only the task's shape, its labels, and words of the text.

Each token of the text is one rule, which may continue with the next token's rule, and a mention may
start at any of them. So the model can quote any stretch of the text, and the grammar's size is
linear in the text's.
"""

import math
import re
from collections.abc import Callable, Iterable

from spanwise.core.document import Document
from spanwise.core.fields import (
    Field,
    Fields,
    find_field_limiting_nested_labels,
    restrict_field_labels,
    restrict_fields_for_label,
)
from spanwise.core.record import Record
from spanwise.core.task import EXPLANATION, ITEM, Task
from spanwise.core.text.words import PIECE
from spanwise.extractors.llm.describe import to_prompt_json
from spanwise.extractors.llm.replies import rows

_FIXED_RULES = r"""
string ::= "\"" ([^"\\\x00-\x1F] | "\\" ["\\/nt])+ "\""
integer ::= "-"? ("0" | [1-9] [0-9]{0,15})
number ::= integer ("." [0-9]{1,8})?
"""
_CONTROL = re.compile(r"[\x00-\x1f]")
_MAX_INTEGERS_LISTED = 101
_EXPLANATION_OPENING = rf'"{{\"{EXPLANATION}\": \"" ([^"\\\x00-\x1F] | "\\" ["\\/nt]){{1,800}} "\""'
"""The start of a reply that explains itself. It is bounded, as a small model may never stop."""


def build_json_reply_grammar(
    task: Task, document: Document, *, explained: bool, max_list_length: int | None = None
) -> str:
    """Build a GBNF grammar that limits a JSON reply to a task's shape and a document's words.

    `max_list_length` bounds the lists within a record.
    """
    rules = _RecordGrammarRules(max_list_length)
    items = [
        rules.add_record(_fields_allowed_by_item_label(task, item), f'"{ITEM}": {number}, ')
        for number, item in enumerate(document.given, start=1)
    ] or [rules.add_record(task.fields)]
    if not task.many:
        records = _join_gbnf_with_commas(items)
    elif task.at_least_one:
        records = _join_gbnf_with_commas(
            _write_gbnf_repetition(rules.add_rule(item), 1) for item in items
        )
    else:
        records = _write_gbnf_repetition(rules.add_rule(_join_gbnf_alternatives(items)), 0)
    key = to_prompt_json(task.key) + ": ["
    opening = (
        f"{_EXPLANATION_OPENING} {_quote_gbnf_literal(', ' + key)}"
        if explained
        else _quote_gbnf_literal("{" + key)
    )
    root = f"root ::= {opening} {records} {_quote_gbnf_literal(']}')}"
    mentions = _write_gbnf_mention_rules(document.text, lambda words: to_prompt_json(words)[1:-1])
    return "\n".join([root, *rules.list_rules(), *mentions]) + _FIXED_RULES


def build_row_reply_grammar(task: Task, document: Document) -> str:
    cells = (
        _join_gbnf_alternatives(
            _quote_gbnf_literal(rows.escape_pipe_delimited_cell(word)) for word in field.labels
        )
        or "mention"
        for field in task.fields.values()
    )
    row = f" {_quote_gbnf_literal(rows.BAR)} ".join(f"({cell})" for cell in cells)
    rules = [
        f'root ::= {_quote_gbnf_literal(rows.NOTHING)} | row ("\\n" row)*',
        f"row ::= {_quote_gbnf_literal(rows.BULLET)} {row}",
    ]
    return "\n".join(
        [*rules, *_write_gbnf_mention_rules(document.text, rows.escape_pipe_delimited_cell), ""]
    )


class _RecordGrammarRules:
    """A builder of GBNF rules for a task's records. Rules with equal bodies share one name."""

    def __init__(self, max_list_length: int | None) -> None:
        self._max_list_length = max_list_length
        self._names: dict[str, str] = {}

    def add_rule(self, body: str) -> str:
        return self._names.setdefault(body, f"r{len(self._names)}")

    def list_rules(self) -> list[str]:
        return [f"{name} ::= {body}" for body, name in self._names.items()]

    def add_record(self, fields: Fields, prefix: str = "") -> str:
        """Add a GBNF rule for a JSON record, and return the expression that matches it.

        If a label restricts the record's nested fields, each label gets its own alternative.
        """
        variants = [fields]
        if name := find_field_limiting_nested_labels(fields):
            variants = [
                restrict_fields_for_label(label, fields)
                | {name: restrict_field_labels(fields[name], [word])}
                for word, label in fields[name].labels.items()
            ]
        body = self.add_rule(
            _join_gbnf_alternatives(self._write_pairs(variant) for variant in variants)
        )
        return f"{_quote_gbnf_literal('{' + prefix)} {body} {_quote_gbnf_literal('}')}"

    def _write_pairs(self, fields: Fields) -> str:
        return _join_gbnf_with_commas(
            f"{_quote_gbnf_literal(to_prompt_json(name) + ': ')} {self._write_field(field)}"
            for name, field in fields.items()
        )

    def _write_field(self, field: Field) -> str:
        if any(inner.kind == "label" and not inner.labels for inner in field.fields.values()):
            return '"[]"' if field.is_list else '"null"'  # The chosen label allows nothing here.
        value = self.add_rule(self._write_value(field))
        if field.is_list:
            value = (
                f'"[" {_write_gbnf_repetition(value, field.min_items, self._max_list_length)} "]"'
            )
        return self.add_rule(f'{value} | "null"') if field.optional else value

    def _write_value(self, field: Field) -> str:
        match field.kind:
            case "mention":
                return r'"\"" mention "\""'
            case "label":
                return _join_gbnf_alternatives(
                    _quote_gbnf_literal(to_prompt_json(label)) for label in field.labels
                )
            case "group":
                return self.add_record(field.fields)
            case "number":
                return _write_gbnf_number_rule(field)
            case "text":
                return "string"


def _fields_allowed_by_item_label(task: Task, item: Record) -> Fields:
    name = find_field_limiting_nested_labels(task.given)
    return restrict_fields_for_label(
        task.given[name].labels[item[name]] if name and name in item else None, task.fields
    )


def _write_gbnf_number_rule(field: Field) -> str:
    """Return the GBNF rule for a numeric field, enumerating a short range of integers.

    Other bounds are checked when the reply is parsed.
    """
    if not field.integer:
        return "number"
    if field.min is None or field.max is None or field.max - field.min > _MAX_INTEGERS_LISTED:
        return "integer"
    integers = range(math.ceil(field.min), math.floor(field.max) + 1)
    return _join_gbnf_alternatives(f'"{integer}"' for integer in integers) or "integer"


def _write_gbnf_mention_rules(text: str, escape: Callable[[str], str]) -> list[str]:
    """Return GBNF rules that match any span of a text, with white space collapsed to one space."""
    pieces = list(PIECE.finditer(text))
    rules = []
    for index, piece in enumerate(pieces):
        rule = f"w{index} ::= {_write_gbnf_token_rule(piece[0], escape)}"
        if index + 1 < len(pieces):
            space = '" " ' if pieces[index + 1].start() > piece.end() else ""
            rule += f" ({space}w{index + 1})?"
        rules.append(rule)
    starts = _join_gbnf_alternatives(f"w{index}" for index in range(len(pieces)))
    return [f"mention ::= {starts}", *rules]


def _write_gbnf_token_rule(piece: str, escape: Callable[[str], str]) -> str:
    """Return the GBNF rule for one token of a text, whose first letter may have either case.

    A model that starts "Aspirin" with a small letter would otherwise be forced into another word.
    """
    first = piece[0]
    rest = piece[1:]
    other = first.swapcase()
    if other == first or other.casefold() != first.casefold() or len(other) > 1:
        return _quote_gbnf_literal(escape(piece))
    return f"[{first}{other}] {_quote_gbnf_literal(rest)}" if rest else f"[{first}{other}]"


def _write_gbnf_repetition(member: str, at_least: int, at_most: int | None = None) -> str:
    fewest = max(at_least - 1, 0)
    most = "" if at_most is None else max(at_most, at_least, 2) - 1
    series = f'{member} (", " {member}){{{fewest},{most}}}'
    return series if at_least else f"({series})?"


def _join_gbnf_with_commas(parts: Iterable[str]) -> str:
    return ' ", " '.join(parts)


def _join_gbnf_alternatives(options: Iterable[str]) -> str:
    return " | ".join(options)


def _quote_gbnf_literal(text: str) -> str:
    """Return the text as a GBNF string literal."""
    escaped = text.replace("\\", "\\\\").replace('"', '\\"')
    return '"' + _CONTROL.sub(lambda match: f"\\u{ord(match[0]):04x}", escaped) + '"'
