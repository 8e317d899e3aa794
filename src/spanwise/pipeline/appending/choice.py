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
    InputDocument,
    WorkIndex,
    is_article,
    is_named_after_paper,
)

_POSITIONAL_ID = re.compile(r"(?P<file>stdin|.*?\.[\w.]+)((:.+)?(#|:|, object )\d+|(?<=^stdin))")
"""An id such as notes.csv#3, which readers give to a document that has none."""
_REMEDY = "give each text an id of its own, and name that with --id-column"


def choose_work(index: WorkIndex, columns: Iterable[str]) -> Counter[str]:
    """Mark in the index what each document of the input needs. Count those that need no model.

    `columns` are those of the input, so that a cell which was emptied is emptied in the output.
    """
    counts = Counter[str]()
    has_shared_names = index.has_shared_names()
    for group in index.group_input():
        stored = index.find_in_output(group[0].state.name)
        earlier = [state.copy for _, state in stored]
        copies = [*earlier, *(item.state.copy for item in group)]
        current = _drop_repeats([item for item in group if is_current(item.state.copy, copies)])
        counts["outdated or repeated"] += len(group) - len(current)
        if not current:
            continue
        first = current[0].document
        is_shared = has_shared_names and is_named_after_paper(first)
        later = [item.state.copy for item in current]
        replaced = find_replaced(earlier, later, is_shared=is_shared)
        if replaced is None or (replaced and _is_positional_id(str(first.id))):
            raise _refuse_to_replace(first)

        for row, state, document in current:
            same = {number: old for number, old in stored if old.copy.content == state.copy.content}
            if not same:
                index.add_waiting(row, "changed" if replaced else "new", replaced)
                continue
            updates = [_find_new_values(old, state, document, columns) for old in same.values()]
            if all(updates):
                index.set_values(next(iter(same)), updates[0])
            if any(old.status == "ok" for old in same.values()):
                counts["with new values" if all(updates) else "already done"] += 1
            else:
                index.add_waiting(row, "not ok", ())
    return counts


def _drop_repeats(group: list[InputDocument]) -> list[InputDocument]:
    """Keep one of each text, whatever the order: the newest, and then the fullest."""

    def rank(item: InputDocument) -> tuple[object, ...]:
        state = item.state
        return state.copy.version or (), len(state.values), sorted(state.values.items())

    kept: dict[str, InputDocument] = {}
    for item in sorted(group, key=rank, reverse=True):
        _, state, document = item
        best = kept.setdefault(state.copy.content, item).state.values
        differing = [name for name, value in state.values.items() if best.get(name, value) != value]
        if differing and not is_article(document):  # Exports spell a journal in their own ways.
            raise UsageError(
                f"the id '{document.id}' comes twice with the same text, but with another "
                f"'{differing[0]}'; remove one, or {_REMEDY}"
            )
    return list(kept.values())


def _find_new_values(
    old: DocumentState, new: DocumentState, document: Document, columns: Iterable[str]
) -> dict[str, object]:
    """Return the cells of the user's columns that the input changes, unless it is outdated."""
    if (new.copy.version or ()) < (old.copy.version or ()):
        return {}
    names = (*new.values, *(name for name in (*columns, *document.meta) if name in old.values))
    changed = (name for name in names if new.values.get(name) != old.values.get(name))
    return {name: document.meta.get(name) for name in changed}


def _refuse_to_replace(document: Document) -> UsageError:
    name = str(document.id)
    if _is_positional_id(name):
        return UsageError(
            f"'{name}' is only a position, whose earlier text would be lost; {_REMEDY}"
        )
    column = next((key for key, value in document.meta.items() if str(value) == name), "id")
    return UsageError(
        f"texts share their '{column}', so those of '{name}' may add to its earlier ones or "
        f"replace them. To add, give the earlier ones too. Otherwise {_REMEDY}, in a new output"
    )


def _is_positional_id(name: str) -> bool:
    match = _POSITIONAL_ID.fullmatch(name)
    return bool(match and (match["file"] == "stdin" or format_by_ending(Path(match["file"]))))
