"""The entry, into which every format of vocabulary is read."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum


class Scope(IntEnum):
    """How closely a name fits its concept. The closest comes first."""

    PREFERRED = 0
    EXACT = 1
    NARROW = 2
    """A kind, a brand or a former name of the concept."""
    RELATED = 3
    BROAD = 4
    """A name that other things have too."""


@dataclass(frozen=True, slots=True)
class VocabularyEntry:
    """A concept's id, names and types from one vocabulary file. Entries with one id are merged."""

    id: str
    name: str = ""
    synonyms: Sequence[tuple[str, Scope]] = ()
    other_ids: Sequence[str] = ()
    types: Sequence[str] = ()
    is_obsolete: bool = False
    replacements: Sequence[str] = ()


def scope_ontology_synonym(text: str, scope: str, kind: str) -> list[tuple[str, Scope]]:
    """Pair an ontology's synonym with its scope, unless its `kind` says never to use it.

    `scope` is a word such as EXACT, or a predicate such as hasExactSynonym.
    """
    if re.search("exclude", kind, re.IGNORECASE):
        return []
    if re.search("ambiguous|dubious", kind, re.IGNORECASE):
        return [(text, Scope.BROAD)]
    return [(text, next((each for each in Scope if each.name in scope.upper()), Scope.RELATED))]
