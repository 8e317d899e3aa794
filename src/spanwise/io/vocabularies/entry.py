"""The entry, into which every format of vocabulary is read."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Entry:
    """What one vocabulary file says about one concept. Entries with the same id add up."""

    id: str
    name: str = ""
    synonyms: Sequence[str] = ()
    related: Sequence[str] = ()
    """Broader, narrower or former names, which lose to the exact name of any other concept."""
    other_ids: Sequence[str] = ()
    types: Sequence[str] = ()
    is_obsolete: bool = False
    replaced_by: str | None = None
