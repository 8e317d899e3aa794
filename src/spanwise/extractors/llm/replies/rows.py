"""Write and parse replies that have a line for each record, such as `- aspirin | hives`."""

import re
from collections.abc import Iterable
from itertools import accumulate

from spanwise.core.task import Task
from spanwise.extractors.llm.replies.parse_json import RawRecords, strip_reasoning_block

BULLET, BAR, NOTHING = "- ", " | ", "none"

_ANY_BULLET = re.compile(r"^\s*(?:[-*•]\s*|\d+[.)]\s+)")
_CELL = re.compile(r"((?:[^|\\]|\\.?)*)(?:\||$)")
_ESCAPED = re.compile(r"\\([|\\])")


def task_fits_row_format(task: Task) -> bool:
    """Tell whether a task's records fit `a | b` rows: each field is one mention or one label."""
    return task.lists_findings and all(
        field.kind in ("mention", "label") and not (field.is_list or field.optional)
        for field in task.fields.values()
    )


def escape_pipe_delimited_cell(words: str) -> str:
    return " ".join(words.split()).replace("\\", "\\\\").replace("|", "\\|")


def write_pipe_delimited_rows(records: Iterable[Iterable[object]]) -> str:
    lines = (
        BULLET + BAR.join(escape_pipe_delimited_cell(str(value)) for value in record)
        for record in records
    )
    return "\n".join(lines) or NOTHING


def parse_pipe_delimited_rows(reply: str, *, finished: bool) -> RawRecords | None:
    """Parse a model's reply as rows like `- aspirin | hives`, or return None if it has none.

    The last line of a truncated reply is dropped.
    """
    answer = strip_reasoning_block(reply).lstrip()
    lines = answer.split("\n")
    if finished and "".join(lines).strip(" .").casefold() == NOTHING:
        return RawRecords([], "rows")
    whole = lines if finished else lines[:-1]
    starts = accumulate((len(line) + 1 for line in whole), initial=reply.rfind(answer))
    marked = {
        (start, start + len(line)): _split_pipe_delimited_row(_ANY_BULLET.sub("", line))
        for start, line in zip(starts, whole, strict=False)
        if _ANY_BULLET.match(line) or BAR in line
    }
    rows = RawRecords([*marked.values()], "rows", is_cut_off=not finished, spans=[*marked])
    return rows if marked else None


def _split_pipe_delimited_row(line: str) -> list[str]:
    return [_ESCAPED.sub(r"\1", cell[1].strip()) for cell in _CELL.finditer(line) if cell[0]]
