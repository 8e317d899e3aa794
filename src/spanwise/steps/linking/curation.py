"""Add to a curator's table of names: those that were not linked, and those chosen in a review."""

import logging
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from spanwise.core.document import Document
from spanwise.core.errors import UsageError
from spanwise.core.fields import mentions_by_field
from spanwise.core.mention import Mention
from spanwise.core.record import Record
from spanwise.core.task import Task
from spanwise.io.evidence import EvidenceFinder
from spanwise.io.saving.output import AtomicOutput
from spanwise.io.tables.editing import Cells, Plan, edit_table
from spanwise.io.tables.sheet import InMemoryTable
from spanwise.io.writing import save_tables_atomically
from spanwise.steps.linking.context import DocumentContext
from spanwise.steps.linking.curated import FROM_REVIEW, NO_CONCEPT, make_name_key

log = logging.getLogger(__name__)

_MOST_NEW_NAMES = 10_000
"""The most names that one run adds. It also bounds the memory for counting them."""

_Key = tuple[str, Hashable]
"""A field's path, and the key of a name."""


@contextmanager
def adding_unsure_names(task: Task, path: Path) -> Iterator[Callable[[Document], None]]:
    """Yield a function that counts a document's unlinked names. The new ones go in at the end."""
    counts, rows = Counter[_Key](), dict[_Key, Cells]()

    def collect(document: Document) -> None:
        describer = _MentionDescriber(document)
        for field, _, mention, _ in mentions_by_field(document.records, task.all_fields):
            if mention.link and not mention.ids and mention.link.method != "no_concept":
                counts[key := (field, make_name_key(describer.name(mention)))] += 1
                rows[key] = rows.get(key) or describer.describe(field, mention)
        if len(counts) > 2 * _MOST_NEW_NAMES:
            for key, _ in counts.most_common()[_MOST_NEW_NAMES:]:
                del counts[key], rows[key]

    def plan(table: list[Cells]) -> dict[int, Cells]:
        listed = set(map(_make_row_key, table))
        new = [
            {**rows[field, name], "mentions": count}
            for (field, name), count in counts.most_common()
            if listed.isdisjoint([(field, name), ("", name)])
        ][:_MOST_NEW_NAMES]
        added.extend(new)
        return dict(enumerate(new, len(table)))

    yield collect
    added: list[Cells] = []
    try:
        _update_table(path, plan)
        if not path.exists():
            save_tables_atomically({"names": InMemoryTable(("name", "id"), [])}, path)
    except UsageError as error:  # The documents are done, and `link` can add the names later.
        log.warning("No names were added to %s: %s", path, error)
    else:
        log.info("New names to decide in %s: %s", path, f"{len(added):,}")


def save_chosen_concepts(
    task: Task, path: Path, document: Document, before: Sequence[Record], after: Sequence[Record]
) -> bool:
    """Put the concepts that a reviewer has just chosen in the table, and take out undone ones.

    Tell whether there were any.
    """
    describer = _MentionDescriber(document)

    def list_choices(records: Sequence[Record]) -> dict[Hashable, Cells]:
        return {
            (mention.span, mention.ids): describer.describe(field, mention)
            | {"id": "|".join(mention.ids) or NO_CONCEPT, "link": FROM_REVIEW}
            for field, mention in _list_mentions(task, records)
            if _is_chosen(mention)
        }

    old, new = list_choices(before), list_choices(after)
    had = {(each.span, each.ids) for _, each in _list_mentions(task, before) if each.ids}
    edits: list[Cells] = [{**old[key], "id": None} for key in old if key not in new]
    edits += [new[key] for key in new if key not in old and key not in had]

    def plan(table: list[Cells]) -> dict[int, Cells]:
        """Write each choice into its own earlier row, or else an undecided one, or a new one."""
        changes: dict[int, Cells] = {}
        for edit in edits:
            same = [n for n, row in enumerate(table) if _make_row_key(row) == _make_row_key(edit)]
            reviewed = (number for number in same if table[number].get("link") == FROM_REVIEW)
            own = [number for number in reviewed if table[number].get("example") == edit["example"]]
            vacant = [number for number in same if not table[number].get("id")]
            if edit["id"] or own:
                number = next(iter(own + vacant), len(table))
                kept = ("name", "mentions", "candidates") if number < len(table) else ()
                changes[number] = {key: cell for key, cell in edit.items() if key not in kept}
                table[number : number + 1] = [edit]
        return changes

    if edits:
        _update_table(path, plan)
    return bool(edits)


class _MentionDescriber:
    """A maker of the table's rows for the mentions of one document."""

    def __init__(self, document: Document) -> None:
        self._context = DocumentContext(document.text)
        self._evidence = EvidenceFinder(document)

    def name(self, mention: Mention) -> str:
        return self._context.name_for_curator(" ".join(mention.words.split()))

    def describe(self, field: str, mention: Mention) -> dict[str, object]:
        candidates = mention.link.candidates if mention.link else ()
        return {
            "name": self.name(mention),
            "id": None,
            "field": field,
            "mentions": None,
            "link": mention.link and mention.link.method,
            "candidates": "; ".join(f"{each.id} {each.name}" for each in candidates) or None,
            "example": self._evidence.quote_sentences(mention),
        }


def _list_mentions(task: Task, records: Iterable[Record]) -> Iterator[tuple[str, Mention]]:
    mentions = mentions_by_field(records, task.all_fields)
    return ((path, mention) for path, field, mention, _ in mentions if field.vocabulary)


def _is_chosen(mention: Mention) -> bool:
    link = mention.link
    return bool(
        link and link.score is None and link.method == (None if mention.ids else "no_concept")
    )


def _make_row_key(row: Cells) -> _Key:
    return row.get("field") or "", make_name_key(str(row.get("name") or ""))


def _update_table(path: Path, plan: Plan) -> None:
    """Change the table as it is now, since its curator may have saved it in the meantime."""
    output = AtomicOutput(path)
    with output.claim() as temporary, output.explaining_errors():
        if edit_table(path, temporary, {"name", "id"}, plan):
            output.commit()
