"""Decide which input documents an output lacks, and which of its texts they replace."""

import re
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from spanwise.core.document import Document
from spanwise.core.errors import UsageError
from spanwise.core.identity import find_superseded_text_hashes, is_current_pubmed_version
from spanwise.io.detect import find_format_by_extension
from spanwise.pipeline.appending.index import (
    REDONE,
    RETRIED,
    AppendProgressIndex,
    DocumentState,
    IndexedInputDocument,
    is_sectioned_article,
    uses_paper_id_as_row_id,
)

_POSITIONAL_ID = re.compile(r"(?P<file>stdin|.*?\.[\w.]+)((:.+)?(#|:|, object )\d+|(?<=^stdin))")
"""An id such as notes.csv#3, which readers give to a document that has none."""
_REMEDY = "give each text an id of its own, and name that with --id-column"


def mark_documents_to_extract(
    index: AppendProgressIndex, columns: Iterable[str], redo_with: str | None
) -> Counter[str]:
    """Mark in an `--append` index which input documents need extraction, and count the rest.

    `columns` are those of the input, so that a cell which was emptied is emptied in the output.
    """
    counts = Counter[str]()
    has_shared_names = index.has_shared_names()
    for group in index.group_input():
        stored = index.find_in_output(group[0].state.name)
        earlier = [state.copy for _, state in stored]
        copies = [*earlier, *(item.state.copy for item in group)]
        current = _drop_duplicate_documents(
            [item for item in group if is_current_pubmed_version(item.state.copy, copies)]
        )
        counts["outdated or repeated"] += len(group) - len(current)
        if not current:
            continue
        first = current[0].document
        is_shared = has_shared_names and uses_paper_id_as_row_id(first)
        later = [item.state.copy for item in current]
        replaced = find_superseded_text_hashes(earlier, later, is_shared=is_shared)
        if replaced is None or (replaced and _is_auto_generated_id(str(first.id))):
            raise _make_ambiguous_id_error(first)

        for row, state, document in current:
            same = {number: old for number, old in stored if old.copy.content == state.copy.content}
            if not same:
                index.add_waiting(row, "changed" if replaced else "new", replaced)
                continue
            updates = [
                _find_changed_metadata(old, state, document, columns) for old in same.values()
            ]
            if all(updates):
                index.set_values(next(iter(same)), updates[0])
            if not any(old.status == "ok" for old in same.values()):
                index.add_waiting(row, RETRIED, ())
            elif all(old.is_outdated_by(redo_with) for old in same.values()):
                index.add_waiting(row, REDONE, ())
            else:
                counts["with new values" if all(updates) else "already done"] += 1
    return counts


def _drop_duplicate_documents(group: list[IndexedInputDocument]) -> list[IndexedInputDocument]:
    """Deduplicate input documents by text, keeping the newest, then the one with most metadata."""

    def rank(item: IndexedInputDocument) -> tuple[object, ...]:
        state = item.state
        return state.copy.version or (), len(state.values), sorted(state.values.items())

    kept: dict[str, IndexedInputDocument] = {}
    for item in sorted(group, key=rank, reverse=True):
        _, state, document = item
        best = kept.setdefault(state.copy.content, item).state.values
        differing = [name for name, value in state.values.items() if best.get(name, value) != value]
        # Exports spell a journal in their own ways.
        if differing and not is_sectioned_article(document):
            raise UsageError(
                f"the id '{document.id}' comes twice with the same text, but with another "
                f"'{differing[0]}'; remove one, or {_REMEDY}"
            )
    return list(kept.values())


def _find_changed_metadata(
    old: DocumentState, new: DocumentState, document: Document, columns: Iterable[str]
) -> dict[str, object]:
    """Return the metadata in which an input document differs from its copy in the output.

    An input that is an older version than that copy changes nothing.
    """
    if (new.copy.version or ()) < (old.copy.version or ()):
        return {}
    names = (*new.values, *(name for name in (*columns, *document.meta) if name in old.values))
    changed = (name for name in names if new.values.get(name) != old.values.get(name))
    return {name: document.meta.get(name) for name in changed}


def _make_ambiguous_id_error(document: Document) -> UsageError:
    name = str(document.id)
    if _is_auto_generated_id(name):
        return UsageError(
            f"'{name}' is only a position, whose earlier text would be lost; {_REMEDY}"
        )
    column = next((key for key, value in document.meta.items() if str(value) == name), "id")
    return UsageError(
        f"texts share their '{column}', so those of '{name}' may add to its earlier ones or "
        f"replace them. To add, give the earlier ones too. Otherwise {_REMEDY}, in a new output"
    )


def _is_auto_generated_id(name: str) -> bool:
    match = _POSITIONAL_ID.fullmatch(name)
    return bool(
        match and (match["file"] == "stdin" or find_format_by_extension(Path(match["file"])))
    )
