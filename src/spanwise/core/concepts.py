"""The link from a mention to the concepts of a vocabulary, and the comparison of concept ids."""

import re
from collections import defaultdict
from operator import not_
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

LinkMethod = Literal[
    "exact", "related", "synonym", "abbreviation", "context", "nearest",
    "ambiguous", "obsolete", "none", "no_concept",
]  # fmt: skip
"""How a mention got its concept ids. The values in `UNLINKED` say why it has none."""
UNLINKED = ("ambiguous", "obsolete", "none", "no_concept")

OBO_ADDRESS = re.compile(r"https?://purl\.obolibrary\.org/obo/(\w+?)_(\w+)")


class Candidate(BaseModel):
    """A concept that an unlinked mention may mean, with its id and its preferred name."""

    model_config = ConfigDict(frozen=True)

    id: str
    name: str


class ConceptLink(BaseModel):
    """The result of looking a mention up in a vocabulary."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    method: LinkMethod | None = Field(default=None, exclude_if=not_)
    """How the ids were found: by a name of the vocabulary (`exact`), a narrower or former one
    (`related`), one of your synonyms (`synonym`), a short form that the document defines
    (`abbreviation`), another mention or a name before a code (`context`), or a near name or a list
    of names (`nearest`). There are no ids if several concepts fit (`ambiguous`), the concept is
    retired (`obsolete`), none is likely enough (`none`), or a person said so (`no_concept`); ids
    without a method are a person's, and `spanwise link` keeps them.
    """
    names: tuple[str, ...] = Field(default=(), exclude_if=not_)
    """The preferred name of each of the mention's `ids`, in the same order.

    A table has them in `NAME_name`, with a bar between them, and Python in `mention.name`.
    """
    score: float | None = Field(default=None, exclude_if=lambda score: score is None)
    """The probability that the ids are right or, without ids, that the first candidate is.

    It is 1 only for a name in your table of synonyms.
    """
    candidates: tuple[Candidate, ...] = Field(default=(), exclude_if=not_)
    """Up to five concepts that an unlinked mention may mean, the likeliest first.

    Each has an `id` and a `name`.
    """


def split_id(concept_id: str) -> tuple[str, str]:
    """Split a concept id such as MESH:D001241 into its lowercase prefix, if any, and local part."""
    if address := OBO_ADDRESS.fullmatch(concept_id):
        return address[1].casefold(), address[2]
    if "://" in concept_id:
        return "", concept_id
    *prefixes, local = concept_id.strip().split(":")
    return "".join(prefixes[-1:]).casefold(), local  # CTD writes DO:DOID:9351 for DOID:9351.


def is_same_concept_id(first: str, second: str) -> bool:
    """Tell whether two concept ids are equal, even if only one has a prefix such as `MESH:`."""
    (prefix, local), (other_prefix, other_local) = split_id(first), split_id(second)
    return local == other_local and (prefix == other_prefix or not prefix or not other_prefix)


class ConceptIdNormaliser:
    """A register of concept ids that treats MESH:D001241 and D001241 as one id."""

    def __init__(self) -> None:
        self._seen: dict[str, list[str]] = defaultdict(list)

    def unify(self, concept_id: str) -> str:
        """Normalise a concept id to the spelling in which it was first seen."""
        seen = self._seen[split_id(concept_id)[1]]
        if first := next((known for known in seen if is_same_concept_id(known, concept_id)), None):
            return first
        seen.append(concept_id)
        return concept_id
