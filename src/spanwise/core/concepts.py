"""A mention may name concepts of a vocabulary. This says how it was linked, and compares ids."""

import re
from collections import defaultdict
from operator import not_
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

LinkMethod = Literal[
    "exact", "synonym", "abbreviation", "context", "nearest", "ambiguous", "obsolete", "none"
]
"""This says how a mention got its ids. The last three say why it has none."""
UNLINKED = ("ambiguous", "obsolete", "none")

_OBO_ADDRESS = re.compile(r"https?://purl\.obolibrary\.org/obo/(\w+?)_(\w+)")


class Candidate(BaseModel):
    """A candidate is a concept that an unlinked mention may mean."""

    model_config = ConfigDict(frozen=True)

    id: str
    name: str


class ConceptLink(BaseModel):
    """This is the result of looking a mention up in a vocabulary."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    method: LinkMethod | None = Field(default=None, exclude_if=not_)
    names: tuple[str, ...] = Field(default=(), exclude_if=not_)
    """These are the preferred names of the mention's ids, in the same order."""
    score: float | None = Field(default=None, exclude_if=lambda score: score is None)
    """The mention is this similar to the best name, from 0 to 1. It is not a probability."""
    candidates: tuple[Candidate, ...] = Field(default=(), exclude_if=not_)


def split_id(concept_id: str) -> tuple[str, str]:
    """Return an id's prefix, which may be empty, and the rest. The prefix has no letter case."""
    if found := _OBO_ADDRESS.fullmatch(concept_id):
        return found[1].casefold(), found[2]
    if "://" in concept_id:
        return "", concept_id
    *prefixes, local = concept_id.strip().split(":")
    return "".join(prefixes[-1:]).casefold(), local  # CTD writes DO:DOID:9351 for DOID:9351.


def is_same_id(first: str, second: str) -> bool:
    """Tell whether two ids are equal, where one of them may lack the prefix of the other."""
    (prefix, local), (other_prefix, other_local) = split_id(first), split_id(second)
    return local == other_local and (prefix == other_prefix or not prefix or not other_prefix)


class IdSpellings:
    """This spells all the forms of an id, such as MESH:D001241 and D001241, as the first one."""

    def __init__(self) -> None:
        self._seen: dict[str, list[str]] = defaultdict(list)

    def unify(self, concept_id: str) -> str:
        seen = self._seen[split_id(concept_id)[1]]
        if first := next((each for each in seen if is_same_id(each, concept_id)), None):
            return first
        seen.append(concept_id)
        return concept_id
