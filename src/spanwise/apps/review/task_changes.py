"""Tell a task that has grown, whose labels still hold, from another task."""

import logging
from collections.abc import Iterator
from pathlib import Path

from spanwise.core.errors import UsageError
from spanwise.core.fields import Field, leaf_fields
from spanwise.core.grounding.validate import quote_briefly
from spanwise.core.task import Task

log = logging.getLogger(__name__)

_KEYS = {"instruction", "given", "fields", "many"}


def outline_task(task: Task) -> dict[str, object]:
    """Return what a task asks of a person, as a review's log stores it. It names no file."""
    keys = task.with_vocabularies(dict.fromkeys(task.linked_fields, ())).to_dict()
    return {key: value for key, value in keys.items() if key in _KEYS}


def check_task_change(path: Path, earlier: Task, task: Task, *, is_same_task: bool) -> None:
    """Refuse a task unless the decisions that were made under an earlier one hold for it.

    New fields and labels need no permission. Other words may or may not mean another task, which
    only the person knows, and says with `is_same_task`.
    """
    refusal = f"{path} holds decisions about another task"
    if fault := next(_find_other_shapes(earlier, task), None):
        raise UsageError(f"{refusal}, in which {fault}; name another gold with -o")
    if not is_same_task and (doubt := next(_find_other_meanings(earlier, task), None)):
        raise UsageError(
            f"{refusal}, in which {doubt}; name another gold with -o, or add --same-task if "
            "those decisions still hold"
        )
    gained = [
        label
        for _, old, new in _pair_fields(earlier, task)
        for label in new.labels
        if label not in old.labels
    ]
    if gained:
        message = "The texts that are confirmed stay so, though they were labelled without %s"
        log.warning(message, ", ".join(map(quote_briefly, gained)))


def _pair_fields(earlier: Task, task: Task) -> Iterator[tuple[str, Field, Field]]:
    fields = dict(leaf_fields(task.fields))
    return (
        (path, old, fields[path]) for path, old in leaf_fields(earlier.fields) if path in fields
    )


def _find_other_shapes(earlier: Task, task: Task) -> Iterator[str]:
    pairs = list(_pair_fields(earlier, task))
    if not pairs:
        yield f"the fields are {', '.join(earlier.fields)}"
    if earlier.given.keys() != task.given.keys():
        yield f"{', '.join(earlier.given) or 'nothing'} is given"
    if earlier.many != task.many:
        yield f"`many` is {str(earlier.many).lower()}"
    for path, old, new in pairs:
        if old.kind != new.kind:
            yield f"'{path}' is a {old.kind}"


def _find_other_meanings(earlier: Task, task: Task) -> Iterator[str]:
    if earlier.instruction.casefold().split() != task.instruction.casefold().split():
        yield f"the instruction is {quote_briefly(earlier.instruction)}"
    pairs = list(_pair_fields(earlier, task))
    kept = {path for path, _, _ in pairs}
    yield from (
        f"'{path}' is a field" for path, _ in leaf_fields(earlier.fields) if path not in kept
    )
    for path, old, new in pairs:
        if old.description and old.description.split() != new.description.split():
            yield f"'{path}' is {quote_briefly(old.description)}"
        yield from (f"'{label}' is a label" for label in old.labels if label not in new.labels)
