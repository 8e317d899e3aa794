"""Decide, for the documents of each name, what an output needs: nothing, new values, or work."""

import re
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from spanwise.core.document import Document
from spanwise.core.errors import UsageError
from spanwise.core.identity import find_replaced, is_current
from spanwise.io.detect import format_by_ending
from spanwise.pipeline.appending.index import (
    DocumentState,
    WorkIndex,
    is_article,
    is_named_after_paper,
)

_POSITION = re.compile(r"(?P<file>stdin|.*?\.[\w.]+)((:.+)?(#|:|, object )\d+|(?<=^stdin))")
"""Readers give an id such as notes.csv#3 to a document that has none."""
_REMEDY = "give each text an id of its own, and name that with --id-column"

_Read = tuple[int, DocumentState, Document]


def choose_work(index: WorkIndex, columns: Iterable[str]) -> Counter[str]:
    """Mark in the index what each document of the input needs. Count those that need no model.

    `columns` are those of the input, so that a cell which was emptied is emptied in the output.
    """
    counts = Counter[str]()
    has_shared_names = index.has_shared_names()
    for group in index.group_read():
        held = index.find_held(group[0][1].name)
        earlier = [entry.copy for _, entry in held]
        copies = [*earlier, *(entry.copy for _, entry, _ in group)]
        current = _without_repeats([read for read in group if is_current(read[1].copy, copies)])
        counts["outdated or repeated"] += len(group) - len(current)
        if not current:
            continue
        first = current[0][2]
        is_shared = has_shared_names and is_named_after_paper(first)
        replaced = find_replaced(earlier, [e.copy for _, e, _ in current], is_shared=is_shared)
        if replaced is None or (replaced and _is_position(str(first.id))):
            raise _refuse_to_replace(first)

        for row, entry, document in current:
            same = [(at, old) for at, old in held if old.copy.content == entry.copy.content]
            if not same:
                index.add_waiting(row, "changed" if replaced else "new", replaced)
                continue
            updates = [_find_new_values(old, entry, document, columns) for _, old in same]
            if all(updates):
                index.set_values(same[0][0], updates[0])
            if any(old.status == "ok" for _, old in same):
                counts["with new values" if all(updates) else "already done"] += 1
            else:
                index.add_waiting(row, "not ok", ())
    return counts


def _without_repeats(group: list[_Read]) -> list[_Read]:
    """Keep one of each text, whatever the order: the newest, and then the fullest."""

    def rank(read: _Read) -> tuple[object, ...]:
        return read[1].copy.version or (), len(read[1].values), sorted(read[1].values.items())

    kept: dict[str, _Read] = {}
    for read in sorted(group, key=rank, reverse=True):
        _, entry, document = read
        best = kept.setdefault(entry.copy.content, read)[1].values
        differing = [name for name, value in entry.values.items() if best.get(name, value) != value]
        if differing and not is_article(document):  # Exports spell a journal in their own ways.
            raise UsageError(
                f"the id '{document.id}' comes twice with the same text, but with another "
                f"'{differing[0]}'; remove one, or {_REMEDY}"
            )
    return list(kept.values())


def _find_new_values(
    old: DocumentState, new: DocumentState, document: Document, columns: Iterable[str]
) -> dict[str, object]:
    if (new.copy.version or ()) < (old.copy.version or ()):
        return {}
    stated = (*new.values, *(name for name in (*columns, *document.meta) if name in old.values))
    changed = (name for name in stated if new.values.get(name) != old.values.get(name))
    return {name: document.meta.get(name) for name in changed}


def _refuse_to_replace(document: Document) -> UsageError:
    name = str(document.id)
    if _is_position(name):
        return UsageError(
            f"'{name}' is only a position, whose earlier text would be lost; {_REMEDY}"
        )
    column = next((key for key, value in document.meta.items() if str(value) == name), "id")
    return UsageError(
        f"texts share their '{column}', so those of '{name}' may add to its earlier ones or "
        f"replace them. To add, give the earlier ones too. Otherwise {_REMEDY}, in a new output"
    )


def _is_position(name: str) -> bool:
    found = _POSITION.fullmatch(name)
    return bool(found and (found["file"] == "stdin" or format_by_ending(Path(found["file"]))))
