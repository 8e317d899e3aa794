"""Keep a job's summary in a JSON file, which a scheduler can trust to be of the latest job."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, replace
from pathlib import Path

from spanwise.core.errors import UsageError
from spanwise.io.saving.files import open_for_atomic_write
from spanwise.pipeline.summary import JobSummary

_VERSION = 1


@contextmanager
def saving_summary(
    path: Path | None, output: Path | None
) -> Iterator[Callable[[JobSummary], None]]:
    """Yield a function that takes the job's summary, which is written however the block ends."""
    summaries = [JobSummary()]
    if path is None:
        yield summaries.append
        return
    is_output = output is not None and path.resolve().is_relative_to(output.resolve())
    if is_output or (path.is_file() and path.stat().st_size and not _is_summary(path)):
        raise UsageError(f"--summary would replace {path}, which is no summary; name another file")
    if path.is_file() or not path.exists():  # A pipe is given only the last.
        _write(JobSummary(error="it is still running, or was killed"), path)
    try:
        yield summaries.append
    except BaseException as error:
        _write(
            replace(summaries[-1], error=summaries[-1].error or str(error) or "it was stopped"),
            path,
        )
        raise
    _write(summaries[-1], path)


def _is_summary(path: Path) -> bool:
    with suppress(ValueError, TypeError):
        return {"version", "complete", "drift"} <= dict(json.loads(path.read_bytes())).keys()
    return False


def _write(summary: JobSummary, path: Path) -> None:
    totals = {"version": _VERSION, "complete": summary.is_complete, "documents": summary.documents}
    with open_for_atomic_write(path) as file:
        file.write(json.dumps(totals | asdict(summary), ensure_ascii=False, indent=2) + "\n")
