"""Link the mentions of each document, with the help of what the document itself defines."""

import logging
import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any

from spanwise.core.concepts import UNLINKED, Candidate, ConceptLink
from spanwise.core.document import Document
from spanwise.core.fields import Field, leaf_fields, mentions_by_field
from spanwise.core.hashing import fingerprint_json
from spanwise.core.mention import Mention
from spanwise.core.record import Record
from spanwise.core.record_key import get_entity_type
from spanwise.core.task import Task
from spanwise.core.text.abbreviations import (
    expand_abbreviations,
    find_abbreviations,
    find_bracketed_aliases,
)
from spanwise.steps.base import Keep, PipelineStep
from spanwise.steps.linking.build import hash_vocabulary_files, open_vocabulary_index
from spanwise.steps.linking.index import Concept, ConceptGroup
from spanwise.steps.linking.synonyms import Synonym
from spanwise.steps.linking.vocabulary import MAX_CANDIDATES, ConceptLookup, Vocabulary

log = logging.getLogger(__name__)


_ALIAS_SCORE = 0.8
_MAX_WORDS_BEFORE_ALIAS = 4
_MAX_AMBIGUOUS_LENGTH = 4

DEFAULT_MIN_SCORE = 0.6
"""The score at which, on dev data, a near name was right about as often as it was wrong."""

_Query = tuple[str, str, str | None]
"""A field's path, a mention's words, and the type that its concept must have."""


class _DocumentAbbreviationResolver:
    """An entity linking lookup that first applies a document's own abbreviations and aliases."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._abbreviations = find_abbreviations(text)

    def look_up(self, vocabulary: Vocabulary, words: str, type_: str | None) -> ConceptLookup:
        expanded = " ".join(expand_abbreviations(words, self._abbreviations).split())
        lookup = vocabulary.look_up(expanded, type_)
        if expanded == words:
            is_doubtful = lookup.score < _ALIAS_SCORE or lookup.method == "ambiguous"
            return (is_doubtful and self._look_up_alias(vocabulary, words, type_)) or lookup
        if lookup.is_certain:
            return replace(lookup, method="abbreviation")
        if lookup.method == "obsolete" or not (short := vocabulary.find_exact(words, type_)):
            return lookup
        if agreed := [group for group in lookup.candidates if group in short.candidates]:
            return ConceptLookup("abbreviation", short.score, agreed[:1])
        # A longer name, such as "MESNA" or "HIV infection", seldom names a second concept.
        return short if len(words) > _MAX_AMBIGUOUS_LENGTH else lookup

    def _look_up_alias(
        self, vocabulary: Vocabulary, code: str, type_: str | None
    ) -> ConceptLookup | None:
        """Link an alias to the concept that is named just before it, as in "zidovudine (AZT)"."""
        before = self._aliases.get(code, [])[-_MAX_WORDS_BEFORE_ALIAS:]
        tails = (" ".join(before[start:]) for start in range(len(before)))
        lookup = next(filter(None, (vocabulary.find_exact(tail, type_) for tail in tails)), None)
        if lookup and lookup.is_certain:
            return ConceptLookup("context", _ALIAS_SCORE, lookup.candidates)
        return None

    @cached_property
    def _aliases(self) -> dict[str, list[str]]:
        return find_bracketed_aliases(self._text)


class EntityLinker(PipelineStep):
    """A post-processing step that links mentions to a vocabulary, setting `ids` and `link`."""

    def __init__(
        self, task: Task, synonyms: Sequence[Synonym] = (), *, keep: Keep = "nothing"
    ) -> None:
        """Open the entity linking vocabularies now, so that a bad one fails before extraction."""
        self._keep = keep
        self._warned: set[str] = set()
        self._task = task
        self._fields = task.linked_fields
        self._vocabularies: dict[str, Vocabulary] = {}
        self.settings: dict[str, Any] = {}
        opened: dict[tuple[str, str], Vocabulary] = {}
        for path, field in self._fields.items():
            files = list(map(Path, field.vocabulary))
            key = hash_vocabulary_files(files), re.sub(r"[\W_].*", "", field.locale)
            if key not in opened:
                opened[key] = Vocabulary(open_vocabulary_index(files, *key), synonyms)
            self._vocabularies[path] = opened[key]
            self.settings[f"vocabulary.{path}"] = key[0][:8]
        if synonyms:
            self.settings["synonyms"] = fingerprint_json(sorted(synonyms))
            _warn_of_unknown_concept_ids(synonyms, list(opened.values()))
        self._typed = {path for path in self._fields if self._uses_types(path)}

    def apply(self, document: Document) -> Document:
        mentions = mentions_by_field([*document.given, *document.records], self._task.all_fields)
        queries = {
            self._to_query(path, field, mention, record)
            for path, field, mention, record in mentions
            if field.vocabulary
        }
        if not queries:
            return document
        context = _DocumentAbbreviationResolver(document.text)
        lookups = {
            (path, words, type_): context.look_up(self._vocabularies[path], words, type_)
            for path, words, type_ in queries
        }
        named = {lookup.candidates[0] for lookup in lookups.values() if lookup.is_certain}

        def link(path: str, field: Field, mention: Mention, record: Record) -> Mention:
            if not field.vocabulary:
                return mention
            if (kept := self._keep_ids(path, mention)) is not None:
                return kept
            lookup = lookups[self._to_query(path, field, mention, record)]
            return _attach_concept_link(
                mention, _threshold_and_disambiguate_link(lookup, named, field)
            )

        return self._task.replace_mentions(document, link)

    def search(self, path: str, words: str, record: Record) -> list[Candidate]:
        """Search a field's vocabulary for concepts by a name, prefix or id that a person typed."""
        if path not in self._fields:
            return []
        _, words, type_ = self._to_query(path, self._fields[path], Mention(text=words), record)
        concepts = self._vocabularies[path].search(words, type_)
        return [Candidate(id=concept.id, name=concept.name) for concept in concepts]

    def _keep_ids(self, path: str, mention: Mention) -> Mention | None:
        """Keep a mention's ids, in the vocabulary's spelling, or return None to relink it."""
        if self._keep == "nothing" or not (mention.ids or mention.link):
            return None
        matches = list(map(self._vocabularies[path].index.find_concepts, mention.ids))
        is_manual = _is_manually_linked(mention, matches)
        if not (is_manual or self._keep == "all"):
            return None
        if any(len(match) != 1 for match in matches):
            if path not in self._warned:
                self._warned.add(path)
                message = "%s: some ids, such as %s, are not in the vocabulary, and so have no name"
                log.warning(message, path, "|".join(mention.ids))
            return mention.model_copy(update={"link": None})
        concepts = dict.fromkeys(concept for (concept,) in matches)
        ids = tuple(concept.id for concept in concepts)
        link = mention.link if mention.link and not is_manual else ConceptLink()
        link = link.model_copy(update={"names": tuple(concept.name for concept in concepts)})
        return mention.model_copy(update={"ids": ids, "link": link})

    def _uses_types(self, path: str) -> bool:
        """Tell whether linking should filter a field's candidate concepts by entity type.

        It should if the vocabulary has any of the types that the field's mentions can have.
        """
        field = self._fields[path]
        types = [field.type or path.rpartition(".")[2]]
        if field.type_from:
            beside = "".join(path.rpartition(".")[:2]) + field.type_from
            types = list(dict(leaf_fields(self._task.all_fields))[beside].labels)
        return not self._vocabularies[path].index.types.isdisjoint(map(str.casefold, types))

    def _to_query(self, path: str, field: Field, mention: Mention, record: Record) -> _Query:
        type_ = get_entity_type(field, record) or path.rpartition(".")[2].casefold()
        return path, " ".join(mention.words.split()), type_ if path in self._typed else None


def _is_manually_linked(mention: Mention, matches: Sequence[list[Concept]]) -> bool:
    """Tell whether a person, rather than the entity linker, set a mention's concept ids.

    `matches` holds the vocabulary's concepts for each id.
    """
    link = mention.link
    if not (link and link.method) or (mention.ids and link.method in UNLINKED):
        return True
    if not (link.names and matches and all(matches)):
        return False
    return link.names != tuple(concepts[0].name for concepts in matches)


def _threshold_and_disambiguate_link(
    lookup: ConceptLookup, named: set[ConceptGroup], field: Field
) -> ConceptLookup:
    """Reject a low-scoring entity link, or disambiguate a tie by the rest of the document.

    A tie is resolved if just one of its concepts is linked with certainty elsewhere in the
    document.
    """
    least = DEFAULT_MIN_SCORE if field.min_score is None else field.min_score
    if lookup.score < least and not lookup.is_certain:
        return replace(lookup, method="none")
    if lookup.method == "ambiguous" and len(meant := named.intersection(lookup.candidates)) == 1:
        return ConceptLookup("context", lookup.score, list(meant))
    return lookup


def _attach_concept_link(mention: Mention, lookup: ConceptLookup) -> Mention:
    score = round(lookup.score, 2) if lookup.candidates else None
    if lookup.method in UNLINKED:
        concepts = dict.fromkeys(chain(*lookup.candidates[:MAX_CANDIDATES]))
        candidates = tuple(Candidate(id=concept.id, name=concept.name) for concept in concepts)
        link = ConceptLink(method=lookup.method, score=score, candidates=candidates)
        return mention.model_copy(update={"ids": (), "link": link})
    ids, names, *_ = zip(*lookup.candidates[0], strict=True)
    link = ConceptLink(method=lookup.method, score=score, names=names)
    return mention.model_copy(update={"ids": ids, "link": link})


def _warn_of_unknown_concept_ids(
    synonyms: Sequence[Synonym], vocabularies: Sequence[Vocabulary]
) -> None:
    given = {concept_id for synonym in synonyms for concept_id in synonym.ids}
    if unknown := given.difference(*(vocabulary.learned.known_ids for vocabulary in vocabularies)):
        log.warning(
            "%s of the %s ids in the synonyms, such as %s, are obsolete or in no vocabulary, so "
            "their names are not learned",
            *(f"{len(unknown):,}", f"{len(given):,}", min(unknown)),
        )
