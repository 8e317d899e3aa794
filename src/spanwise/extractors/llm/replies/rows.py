"""Write and parse replies that have a line for each record, such as `- aspirin | hives`."""

import re
from collections.abc import Iterable
from itertools import accumulate

from spanwise.core.task import Task
from spanwise.extractors.llm.replies.parse_json import RawRecords, strip_reasoning

BULLET, BAR, NOTHING = "- ", " | ", "none"

_ANY_BULLET = re.compile(r"^\s*(?:[-*•]\s*|\d+[.)]\s+)")
_CELL = re.compile(r"((?:[^|\\]|\\.?)*)(?:\||$)")
_ESCAPED = re.compile(r"\\([|\\])")


def fits_rows(task: Task) -> bool:
    """Tell whether a record can be a row, as it can if each field is one mention or one label."""
    return task.lists_findings and all(
        field.kind in ("mention", "label") and not (field.is_list or field.optional)
        for field in task.fields.values()
    )


def escape_cell(words: str) -> str:
    return " ".join(words.split()).replace("\\", "\\\\").replace("|", "\\|")


def write_rows(records: Iterable[Iterable[object]]) -> str:
    lines = (BULLET + BAR.join(escape_cell(str(value)) for value in record) for record in records)
    return "\n".join(lines) or NOTHING


def parse_rows(reply: str, *, finished: bool) -> RawRecords | None:
    """Parse rows, or return None if there are none. An unfinished reply's last line is dropped."""
    answer = strip_reasoning(reply).lstrip()
    lines = answer.split("\n")
    if finished and "".join(lines).strip(" .").casefold() == NOTHING:
        return RawRecords([], "rows")
    whole = lines if finished else lines[:-1]
    starts = accumulate((len(line) + 1 for line in whole), initial=reply.rfind(answer))
    marked = {
        (start, start + len(line)): _split_cells(_ANY_BULLET.sub("", line))
        for start, line in zip(starts, whole, strict=False)
        if _ANY_BULLET.match(line) or BAR in line
    }
    rows = RawRecords([*marked.values()], "rows", is_cut_off=not finished, spans=[*marked])
    return rows if marked else None


def _split_cells(line: str) -> list[str]:
    return [_ESCAPED.sub(r"\1", cell[1].strip()) for cell in _CELL.finditer(line) if cell[0]]
