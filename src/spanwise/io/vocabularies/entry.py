"""The entry, into which every format of vocabulary is read."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class VocabularyEntry:
    """A concept's id, names and types from one vocabulary file. Entries with one id are merged."""

    id: str
    name: str = ""
    synonyms: Sequence[str] = ()
    related: Sequence[str] = ()
    """Broader, narrower or former names, which lose to the exact name of any other concept."""
    other_ids: Sequence[str] = ()
    types: Sequence[str] = ()
    is_obsolete: bool = False
    replaced_by: str | None = None
