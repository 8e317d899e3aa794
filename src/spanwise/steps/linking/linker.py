"""Give each mention of a document its concept's ids if that is sure, and otherwise candidates."""

import logging
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from spanwise.core.concepts import UNLINKED, Candidate, ConceptLink, LinkMethod
from spanwise.core.document import Document
from spanwise.core.errors import UsageError
from spanwise.core.fields import Field, leaf_fields, mentions_by_field
from spanwise.core.hashing import fingerprint_json
from spanwise.core.mention import Mention
from spanwise.core.record import Record
from spanwise.core.record_key import get_entity_type
from spanwise.core.task import Task
from spanwise.steps.base import Keep, PipelineStep
from spanwise.steps.linking.build import hash_vocabulary_files, open_vocabulary_index
from spanwise.steps.linking.context import DocumentContext, Query
from spanwise.steps.linking.curated import CuratedName, CuratedNames
from spanwise.steps.linking.evidence import SURE, Match, compute_probability
from spanwise.steps.linking.index import Concept, ConceptGroup
from spanwise.steps.linking.synonyms import Synonym
from spanwise.steps.linking.vocabulary import Vocabulary

log = logging.getLogger(__name__)

_MAX_CANDIDATES = 5
_MIN_LOG_ODDS = -9
"""The log odds below which a concept is not even a candidate."""
_HIGHEST_SCORE = 0.99


class EntityLinker(PipelineStep):
    """A post-processing step that links mentions to a vocabulary, setting `ids` and `link`."""

    def __init__(
        self,
        task: Task,
        synonyms: Sequence[Synonym] = (),
        curated: Sequence[CuratedName] = (),
        *,
        keep: Keep = "nothing",
    ) -> None:
        """Open the vocabularies now, so that a bad one fails before extraction.

        `synonyms` from labelled texts are evidence, while the `curated` names are decisions.
        """
        self._keep = keep
        self._warned: set[str] = set()
        self._task = task
        self._fields = task.linked_fields
        self.curated = CuratedNames(curated)
        self._vocabularies: dict[str, Vocabulary] = {}
        self.settings: dict[str, Any] = {}
        synonyms = [*synonyms, *(Synonym(row.name, row.ids) for row in curated if row.ids)]
        opened: dict[tuple[str, str], Vocabulary] = {}
        for path, field in self._fields.items():
            files = list(map(Path, field.vocabulary))
            if missing := [file for file in files if not file.exists()]:
                raise UsageError(
                    f"cannot read {missing[0]}, as there is no such file; check the path, or name "
                    f"the vocabulary with --vocabulary {path}=FILE"
                )
            key = hash_vocabulary_files(files), re.sub(r"[\W_].*", "", field.locale)
            if key not in opened:
                opened[key] = Vocabulary(open_vocabulary_index(files, *key), synonyms, key[1])
            self._vocabularies[path] = opened[key]
            self.settings[f"vocabulary.{path}"] = key[0][:8]
        if names := [*synonyms, *(Synonym(row.name, ()) for row in curated if row.ids == ())]:
            self.settings["synonyms"] = fingerprint_json(sorted(names))
            _warn_of_unknown_concept_ids(synonyms, list(opened.values()))
        self._typed = {path for path in self._fields if self._uses_types(path)}

    def apply(self, document: Document) -> Document:
        mentions = mentions_by_field([*document.given, *document.records], self._task.all_fields)
        queries = [
            (path, self._to_query(path, mention, record))
            for path, field, mention, record in mentions
            if field.vocabulary
        ]
        if not queries:
            return document
        context = DocumentContext(document.text)
        decided = {
            (path, query): self._ask_curator(path, query, context)
            for path, query in dict.fromkeys(queries)
        }
        ranked = context.match_mentions(dict.fromkeys(query for _, query in queries))

        def link(path: str, field: Field, mention: Mention, record: Record) -> Mention:
            if not field.vocabulary:
                return mention
            query = self._to_query(path, mention, record)
            concepts = decided[path, query]
            if kept := self._keep_ids(path, mention, only_manual=concepts is not None):
                return kept
            if concepts is None:
                return _link_if_sure(mention, ranked[query], field.min_score)
            return _link(mention, concepts, "synonym" if concepts else "no_concept", 1)

        return self._task.replace_mentions(document, link)

    def search(self, path: str, words: str, record: Record) -> list[Candidate]:
        """Search a field's vocabulary for concepts by a name, prefix or id that a person typed."""
        if path not in self._fields:
            return []
        vocabulary, words, type_ = self._to_query(path, Mention(text=words), record)
        return _to_candidates(vocabulary.search(words, type_))

    def _ask_curator(
        self, path: str, query: Query, context: DocumentContext
    ) -> ConceptGroup | None:
        names = dict.fromkeys([context.name_for_curator(query.words), context.expand(query.words)])
        decisions = (self.curated.decide(path, name, query) for name in names)
        return next((concepts for concepts in decisions if concepts is not None), None)

    def _keep_ids(self, path: str, mention: Mention, *, only_manual: bool) -> Mention | None:
        """Keep a mention's ids, in the vocabulary's spelling, or return None to relink it."""
        if self._keep == "nothing" or not (mention.ids or mention.link):
            return None
        matches = list(map(self._vocabularies[path].index.find_concepts, mention.ids))
        is_manual = _is_manually_linked(mention, matches)
        if not is_manual and (only_manual or self._keep != "all"):
            return None
        if not mention.ids:
            return mention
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

    def _to_query(self, path: str, mention: Mention, record: Record) -> Query:
        type_ = get_entity_type(self._fields[path], record) or path.rpartition(".")[2].casefold()
        words = " ".join(mention.words.split())
        return Query(self._vocabularies[path], words, type_ if path in self._typed else None)


def _is_manually_linked(mention: Mention, matches: Sequence[list[Concept]]) -> bool:
    """Tell whether a person, rather than the entity linker, set a mention's concept ids.

    `matches` holds the vocabulary's concepts for each id.
    """
    link = mention.link
    if not (link and link.method) or (mention.ids and link.method in UNLINKED):
        return True
    if link.method == "no_concept":
        return link.score is None  # One that came from the table has a score.
    if not (link.names and matches and all(matches)):
        return False
    return link.names != tuple(concepts[0].name for concepts in matches)


def _link_if_sure(mention: Mention, ranked: list[Match], min_score: float | None) -> Mention:
    if not (ranked := [match for match in ranked if match.log_odds > _MIN_LOG_ODDS]):
        return _link(mention, (), "none", None)
    best, probability = ranked[0], min(compute_probability(ranked), _HIGHEST_SCORE)
    needed = SURE if min_score is None else min_score
    is_sure = probability >= (needed if best.method == "nearest" else min(needed, SURE))
    if is_sure and not any(concept.is_obsolete for concept in best.concepts):
        return _link(mention, best.concepts, best.method, probability)
    is_tie = len(ranked) > 1 and probability < SURE <= compute_probability(ranked[1:2])
    reason: LinkMethod = "obsolete" if is_sure else "ambiguous" if is_tie else "none"
    concepts = (concept for match in ranked for concept in match.concepts)
    candidates = _to_candidates(dict.fromkeys(concepts))[:_MAX_CANDIDATES]
    link = ConceptLink(method=reason, score=round(probability, 2), candidates=tuple(candidates))
    return mention.model_copy(update={"ids": (), "link": link})


def _link(
    mention: Mention, concepts: ConceptGroup, method: LinkMethod, score: float | None
) -> Mention:
    names = tuple(concept.name for concept in concepts)
    link = ConceptLink(method=method, score=score and round(score, 2), names=names)
    return mention.model_copy(update={"ids": tuple(each.id for each in concepts), "link": link})


def _to_candidates(concepts: Iterable[Concept]) -> list[Candidate]:
    return [Candidate(id=concept.id, name=concept.name) for concept in concepts]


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
