"""Show a document on the terminal: its text with the mentions highlighted, and its records."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import cycle
from typing import Any

from rich import box
from rich.console import Console, Group, RenderableType
from rich.table import Table
from rich.text import Text

from spanwise.core.document import Document
from spanwise.core.mention import Mention
from spanwise.core.record import mentions_in
from spanwise.core.task import Task
from spanwise.display.formatting import describe_normalised_mention
from spanwise.display.terminal.console import choose_progress_safe_console, to_plain_text

_COLOURS = ("cyan", "magenta", "green", "yellow", "blue", "red")
_LONGEST_SHOWN_WHOLE = 3000
_MARGIN = 80
"""The characters shown on each side of a mention, in a text too long to show whole."""


@contextmanager
def open_document_printer(task: Task, console: Console) -> Iterator[Callable[[Document], None]]:
    """Yield a function that prints a document on the terminal, in place of a file writer."""
    screen = choose_progress_safe_console(console)
    yield lambda document: screen.print(render_highlighted_document(task, document))


def render_highlighted_document(task: Task, document: Document) -> RenderableType:
    names = [*task.all_fields, *(name for record in document.records for name in record)]
    colours = dict(zip(dict.fromkeys(names), cycle(_COLOURS)))
    parts: list[RenderableType] = [
        to_plain_text(document.id, "bold"),
        _highlight_mentions(document, colours),
    ]
    if document.records:
        table = Table(box=box.SIMPLE_HEAD, show_edge=False)
        for name, colour in colours.items():
            table.add_column(to_plain_text(name, colour), overflow="fold")
        for record in document.records:
            table.add_row(*(_render_record_field_value(record.get(name)) for name in colours))
        parts += ["", table]
    elif document.status == "ok":
        parts.append(to_plain_text("nothing found", "dim"))
    parts += [
        to_plain_text(f"rejected: {rejection.reason}", "dim") for rejection in document.rejected
    ]
    if document.status != "ok":
        parts.append(to_plain_text(f"{document.status}: {document.reason}", "red"))
    return Group(*parts, "")


def _highlight_mentions(document: Document, colours: dict[str, str]) -> Text:
    text = to_plain_text(document.text)
    spans = []
    for record in document.records:
        for name, value in record.items():
            for span in filter(None, (mention.span for mention in mentions_in(value))):
                text.stylize(f"bold underline {colours[name]}", *span)
                spans.append(span)
    if len(text) > _LONGEST_SHOWN_WHOLE:
        text = Text(" … ", "dim").join(
            text[start:end] for start, end in _find_excerpts_around_spans(sorted(spans))
        )
    text.rstrip()
    return text


def _find_excerpts_around_spans(spans: list[tuple[int, int]]) -> Iterator[tuple[int, int]]:
    start, end = 0, _MARGIN
    for left, right in spans:
        if left - _MARGIN > end:
            yield start, end
            start = left - _MARGIN
        end = max(end, right + _MARGIN)
    yield start, end


def _render_record_field_value(value: Any) -> Text:
    if isinstance(value, Mention):
        offsets = f" {value.start}–{value.end}" if value.span else " (not in the text)"
        offsets += "".join(f" or {start}–{end}" for start, end in value.other_places)
        offsets += f" ({value.match})" if value.match else ""
        concept_or_value = (
            f"\n{described}" if (described := describe_normalised_mention(value)) else ""
        )
        return to_plain_text(value) + to_plain_text(offsets + concept_or_value, "dim")
    if isinstance(value, list):
        return Text("\n").join(map(_render_record_field_value, value))
    if isinstance(value, dict):
        return Text(" · ").join(map(_render_record_field_value, value.values()))
    return to_plain_text("" if value is None else value)
