"""Say how a run differs from the stored one whose configuration it repeats."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

from spanwise.evaluation.folder import CONFIG, RUN, is_spanwise_manifest
from spanwise.evaluation.stored import read_run_manifest
from spanwise.io.syntax.rows import expecting_data_layout
from spanwise.scoring.result import Result, split_signature


@dataclass(frozen=True)
class RepeatedRun:
    """The headline of a finished run, as its folder records it."""

    folder: Path
    score: float | None
    signature: str

    @classmethod
    def find(cls, config_file: Path | None) -> Self | None:
        if not (config_file and config_file.name == CONFIG):
            return None
        file = config_file.with_name(RUN)
        manifest = read_run_manifest(file) if is_spanwise_manifest(file) else {}
        if not manifest.get("finished"):
            return None
        with expecting_data_layout(file, "the record of a run"):
            headline = manifest["results"][0]
            return cls(file.parent, headline["score"], headline["signature"])

    def list_differences(self, result: Result) -> dict[str, tuple[str | None, str | None]]:
        """Return each part of the signatures that differs, as it was then and as it is now."""
        then, now = map(split_signature, (self.signature, result.signature))
        parts = {name: (then.get(name), now.get(name)) for name in then | now}
        return {name: pair for name, pair in parts.items() if pair[0] != pair[1]}
