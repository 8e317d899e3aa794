"""Every format of vocabulary is read into entries."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Entry:
    """An entry is what one file says about one concept. Entries with the same id add up."""

    id: str
    name: str = ""
    synonyms: Sequence[str] = ()
    related: Sequence[str] = ()
    """These names are broader, narrower or former ones, so any other concept's name beats them."""
    other_ids: Sequence[str] = ()
    types: Sequence[str] = ()
    is_obsolete: bool = False
    replaced_by: str | None = None
