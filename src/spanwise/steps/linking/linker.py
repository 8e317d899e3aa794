"""Link the mentions of each document, with the help of what the document itself defines."""

import logging
import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

from spanwise.core.concepts import UNLINKED, Candidate, ConceptLink
from spanwise.core.document import Document
from spanwise.core.fields import Field, leaf_fields, mentions_by_field
from spanwise.core.hashing import fingerprint
from spanwise.core.mention import Mention
from spanwise.core.record import Record
from spanwise.core.record_key import entity_type
from spanwise.core.task import Task
from spanwise.core.text.abbreviations import expand_abbreviations, find_abbreviations, find_aliases
from spanwise.steps.base import Keep, Step
from spanwise.steps.linking.build import hash_files, open_index
from spanwise.steps.linking.synonyms import Synonym
from spanwise.steps.linking.vocabulary import MOST_CANDIDATES, Lookup, Meaning, Vocabulary

log = logging.getLogger(__name__)


_ALIAS_SCORE = 0.8
_MOST_WORDS_BEFORE_ALIAS = 4
_LONGEST_AMBIGUOUS = 4


class Context:
    """What a document defines overrules what an abbreviation usually means."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._abbreviations = find_abbreviations(text)

    def look_up(self, vocabulary: Vocabulary, words: str, kind: str | None) -> Lookup:
        expanded = " ".join(expand_abbreviations(words, self._abbreviations).split())
        found = vocabulary.look_up(expanded, kind)
        if expanded == words:
            is_doubtful = found.score < _ALIAS_SCORE or found.method == "ambiguous"
            return (is_doubtful and self._look_up_alias(vocabulary, words, kind)) or found
        if found.is_sure:
            return replace(found, method="abbreviation")
        if found.method == "obsolete" or not (short := vocabulary.find_exact(words, kind)):
            return found
        if agreed := [each for each in found.meanings if each in short.meanings]:
            return Lookup("abbreviation", short.score, agreed[:1])
        # A longer name, such as "MESNA" or "HIV infection", seldom has a second meaning.
        return short if len(words) > _LONGEST_AMBIGUOUS else found

    def _look_up_alias(self, vocabulary: Vocabulary, code: str, kind: str | None) -> Lookup | None:
        """Link a code to the name before it, as in "zidovudine (AZT)"."""
        before = self._aliases.get(code, [])[-_MOST_WORDS_BEFORE_ALIAS:]
        tails = (vocabulary.find_exact(" ".join(before[n:]), kind) for n in range(len(before)))
        found = next(filter(None, tails), None)
        return Lookup("context", _ALIAS_SCORE, found.meanings) if found and found.is_sure else None

    @cached_property
    def _aliases(self) -> dict[str, list[str]]:
        return find_aliases(self._text)


DEFAULT_MIN_SCORE = 0.6
"""On dev data, a near name with this score was right about as often as it was wrong."""

_Query = tuple[str, str, str | None]
"""A query is a field's path, a mention's words, and the type that its concept must have."""


class Linker(Step):
    """This step gives each mention of a field with a vocabulary its `ids` and its `link`."""

    def __init__(
        self, task: Task, synonyms: Sequence[Synonym] = (), *, keep: Keep = "nothing"
    ) -> None:
        """Open the vocabularies, so that a fault in one is found before any model is asked."""
        self._keep = keep
        self._warned: set[str] = set()
        self._task = task
        self._fields = task.linked_fields
        self._vocabularies: dict[str, Vocabulary] = {}
        self.settings: dict[str, Any] = {}
        opened: dict[tuple[str, str], Vocabulary] = {}
        for path, field in self._fields.items():
            files = list(map(Path, field.vocabulary))
            key = hash_files(files), re.sub(r"[\W_].*", "", field.locale)
            if key not in opened:
                opened[key] = Vocabulary(open_index(files, *key), synonyms)
            self._vocabularies[path] = opened[key]
            self.settings[f"vocabulary.{path}"] = key[0][:8]
        if synonyms:
            self.settings["synonyms"] = fingerprint(sorted(synonyms))
            _warn_of_unknown_ids(synonyms, list(opened.values()))
        self._typed = {path for path in self._fields if self._uses_types(path)}

    def apply(self, document: Document) -> Document:
        found = mentions_by_field([*document.given, *document.records], self._task.all_fields)
        if not (queries := {self._to_query(*each) for each in found if each[1].vocabulary}):
            return document
        context = Context(document.text)
        lookups = {q: context.look_up(self._vocabularies[q[0]], *q[1:]) for q in queries}
        named = {each.meanings[0] for each in lookups.values() if each.is_sure}

        def link(path: str, field: Field, mention: Mention, record: Record) -> Mention:
            if not field.vocabulary:
                return mention
            is_stated = self._keep != "nothing" and (mention.ids or mention.link)
            if is_stated and (self._keep == "all" or self._is_persons(path, mention)):
                return self._update_ids(path, mention)
            lookup = lookups[self._to_query(path, field, mention, record)]
            return _with_link(mention, _settle(lookup, named, field))

        return self._task.map_mentions(document, link)

    def search(self, path: str, words: str, record: Record) -> list[Candidate]:
        """List the concepts that a person may be looking for, by a name, its start, or an id."""
        if path not in self._fields:
            return []
        _, words, kind = self._to_query(path, self._fields[path], Mention(text=words), record)
        found = self._vocabularies[path].search(words, kind)
        return [Candidate(id=each.id, name=each.name) for each in found]

    def _is_persons(self, path: str, mention: Mention) -> bool:
        """Tell whether no linker gave these ids, or somebody has changed them since."""
        link = mention.link
        if not (link and link.method) or (mention.ids and link.method in UNLINKED):
            return True
        found = [self._vocabularies[path].index.find_concepts(each) for each in mention.ids]
        names = tuple(concepts[0].name for concepts in found if concepts)
        return bool(link.names) and len(names) == len(found) > 0 and names != link.names

    def _update_ids(self, path: str, mention: Mention) -> Mention:
        """Keep a mention's concepts, but give them the vocabulary's current ids and names."""
        found = [self._vocabularies[path].index.find_concepts(each) for each in mention.ids]
        concepts = list(dict.fromkeys(each[0] for each in found if len(each) == 1))
        if any(len(each) != 1 for each in found):
            if path not in self._warned:
                self._warned.add(path)
                message = "%s: some ids, such as %s, are not in the vocabulary, and so have no name"
                log.warning(message, path, "|".join(mention.ids))
            return mention.model_copy(update={"link": None})
        names = tuple(each.name for each in concepts)
        is_linkers = mention.link and not self._is_persons(path, mention)
        link = (mention.link if is_linkers else None) or ConceptLink()
        link = link.model_copy(update={"names": names})
        return mention.model_copy(update={"ids": tuple(c.id for c in concepts), "link": link})

    def _uses_types(self, path: str) -> bool:
        """Tell whether the vocabulary has any of the types that the field's mentions can have."""
        field = self._fields[path]
        types = [field.type or path.rpartition(".")[2]]
        if field.type_from:
            beside = "".join(path.rpartition(".")[:2]) + field.type_from
            types = list(dict(leaf_fields(self._task.all_fields))[beside].labels)
        return not self._vocabularies[path].index.types.isdisjoint(map(str.casefold, types))

    def _to_query(self, path: str, field: Field, mention: Mention, record: Record) -> _Query:
        kind = entity_type(field, record) or path.rpartition(".")[2].casefold()
        return path, " ".join(mention.words.split()), kind if path in self._typed else None


def _settle(lookup: Lookup, named: set[Meaning], field: Field) -> Lookup:
    """Refuse a low score, and resolve a doubt if the document names just one of the concepts."""
    least = DEFAULT_MIN_SCORE if field.min_score is None else field.min_score
    if lookup.score < least and not lookup.is_sure:
        return replace(lookup, method="none")
    if lookup.method == "ambiguous" and len(meant := named.intersection(lookup.meanings)) == 1:
        return Lookup("context", lookup.score, list(meant))
    return lookup


def _with_link(mention: Mention, lookup: Lookup) -> Mention:
    score = round(lookup.score, 2) if lookup.meanings else None
    if lookup.method in UNLINKED:
        meanings = lookup.meanings[:MOST_CANDIDATES]
        concepts = dict.fromkeys(concept for meaning in meanings for concept in meaning)
        candidates = tuple(Candidate(id=each.id, name=each.name) for each in concepts)
        link = ConceptLink(method=lookup.method, score=score, candidates=candidates)
        return mention.model_copy(update={"ids": (), "link": link})
    ids, names, *_ = zip(*lookup.meanings[0], strict=True)
    link = ConceptLink(method=lookup.method, score=score, names=names)
    return mention.model_copy(update={"ids": ids, "link": link})


def _warn_of_unknown_ids(synonyms: Sequence[Synonym], vocabularies: Sequence[Vocabulary]) -> None:
    stated = {concept_id for each in synonyms for concept_id in each.ids}
    if unknown := stated.difference(*(each.learned.known_ids for each in vocabularies)):
        log.warning(
            "%s of the %s ids in the synonyms, such as %s, are obsolete or in no vocabulary, so "
            "their names are not learned",
            *(f"{len(unknown):,}", f"{len(stated):,}", min(unknown)),
        )
