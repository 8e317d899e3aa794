"""Deal texts out to several people, who need not share a machine."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from spanwise.core.errors import UsageError, suggest_spelling

DEFAULT_OVERLAP = 0.2


@dataclass(frozen=True)
class Team:
    """The person who labels, and any others among whom the texts are dealt out."""

    annotator: str | None = None
    members: tuple[str, ...] = ()
    overlap: float | None = None
    """The share of the texts that every member labels."""

    def __post_init__(self) -> None:
        for name in (*self.members, *([] if self.annotator is None else [self.annotator])):
            if not re.fullmatch(r"\w[\w-]{0,39}", name):
                raise UsageError(f"'{name}' is to name a file; use only letters, digits, - and _")
        if self.overlap is not None and not (self.members and 0 <= self.overlap <= 1):
            raise UsageError("--overlap takes a share from 0 to 1, and needs --team")
        if not self.members:
            return
        if not 1 < len({name.casefold() for name in self.members}) == len(self.members):
            raise UsageError("--team takes two or more different names, as in ann,bo")
        if self.annotator is None:
            raise UsageError("say which of the team you are, with --annotator NAME")
        if self.annotator not in self.members:
            remedy = suggest_spelling(self.annotator, self.members)
            raise UsageError(f"'{self.annotator}' is not in the --team; {remedy}")

    def deal(self, keys: Iterable[str]) -> set[str]:
        """Return the keys of the annotator's documents: those that all share, and her own.

        Each has a stretch of the texts in the order of their hashes. So the order of the files and
        of the names does not matter, and few texts change hands when more are added.
        """
        if not self.members:
            return set(keys)
        texts = {key: key.partition("-")[0] for key in keys}  # Equal texts go together.
        ordered = sorted(set(texts.values()))
        count = round(len(ordered) * (DEFAULT_OVERLAP if self.overlap is None else self.overlap))
        shared, rest = ordered[:count], ordered[count:]
        seat = sorted(self.members, key=str.casefold).index(self.annotator or "")
        first, last = (len(rest) * edge // len(self.members) for edge in (seat, seat + 1))
        own = {*shared, *rest[first:last]}
        return {key for key, text in texts.items() if text in own}
