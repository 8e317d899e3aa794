"""Add what a document says about its own mentions: what it defines, and what else it names."""

from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import cache, cached_property, lru_cache
from itertools import islice
from typing import NamedTuple

from spanwise.core.text.abbreviations import (
    expand_abbreviations,
    find_abbreviation_expansion_start,
    find_abbreviations,
    find_bracketed_aliases,
)
from spanwise.steps.linking.evidence import (
    DIFFERENT,
    SURE,
    Match,
    compute_probability,
    rank_matches,
)
from spanwise.steps.linking.names import split_words
from spanwise.steps.linking.vocabulary import Vocabulary

_MAX_WORDS_BEFORE_ALIAS = 4
_MAX_OTHER_MENTIONS = 200
_LONGEST_AMBIGUOUS = 4
"""A longer short form, such as "MESNA" or "HIV infection", seldom names a second concept."""
_CLASHES = {"swapped word", "other negation", "missing number", "other direction"}


class Query(NamedTuple):
    """A mention to be linked."""

    vocabulary: Vocabulary
    words: str
    type: str | None
    """The type that its concept must have."""


class DocumentContext:
    """The abbreviations and the aliases of one text."""

    def __init__(self, text: str) -> None:
        self._text = text
        self.expand = cache(self._expand)

    def _expand(self, words: str) -> str:
        """Write out the abbreviations in a mention that the document defines."""
        return " ".join(expand_abbreviations(words, self._abbreviations).split())

    def name_for_curator(self, words: str) -> str:
        """Return the words under which a mention is decided once for all documents.

        A symbol that the document defines may mean something else in the next. It is written out.
        """
        return self.expand(words) if len(words) <= _LONGEST_AMBIGUOUS else words

    def match_mentions(self, queries: Collection[Query]) -> dict[Query, list[Match]]:
        """Rank the concepts of all of a document's mentions. The sure ones help the others."""
        ranked = {query: self._match(*query) for query in queries}
        sure = {
            query: each[0] for query, each in ranked.items() if compute_probability(each) >= SURE
        }
        named = Counter(match.concepts for match in sure.values())
        others = list(islice(sure.items(), _MAX_OTHER_MENTIONS))

        def support(query: Query, match: Match) -> Match:
            if named[match.concepts] <= (sure.get(query) is match):
                return match
            if query in sure or "equal" not in match.evidence:
                return match.supported_by("named elsewhere")
            return match.supported_by("one meaning named elsewhere", "context")

        def list_hints(query: Query) -> Iterator[Match]:
            for other, match in () if query in sure else others:
                is_alike = (other.vocabulary, other.type) == (query.vocabulary, query.type)
                if is_alike and (kind := self._relate(query.words, other.words)):
                    yield Match(match.concepts, "context", {DIFFERENT: 1, kind: 1})

        return {
            query: rank_matches([*(support(query, each) for each in matches), *list_hints(query)])
            for query, matches in ranked.items()
        }

    def _match(self, vocabulary: Vocabulary, words: str, type_: str | None) -> list[Match]:
        if (expanded := self.expand(words)) == words:
            matches = vocabulary.find_matches(words, type_)
            if compute_probability(matches) >= SURE:
                return matches
            return rank_matches([*matches, *self._match_alias(vocabulary, words, type_)])
        matches = [
            match.supported_by("defined", None if match.method == "nearest" else "abbreviation")
            for match in vocabulary.find_matches(expanded, type_)
        ]
        if compute_probability(vocabulary.find_equal(expanded, type_)) < SURE:
            fitting = {match.concepts for match in matches if not _CLASHES & match.evidence.keys()}
            for match in vocabulary.find_equal(words, type_):
                if match.concepts in fitting:
                    matches.append(match.supported_by("long form agrees", "abbreviation"))
                elif len(words) > _LONGEST_AMBIGUOUS:
                    matches.append(match.supported_by("long form disagrees"))
                else:
                    matches.append(replace(match, evidence={DIFFERENT: 1, "redefined": 1}))
        return rank_matches(matches)

    def _match_alias(self, vocabulary: Vocabulary, code: str, type_: str | None) -> list[Match]:
        """Match a code to the name that stands just before it, as in "zidovudine (AZT)".

        Unless it has the name's initials, it may as well be a remark, as in "heparin (IV)".
        """
        before = self._aliases.get(code, [])[-_MAX_WORDS_BEFORE_ALIAS:]
        for tail in (before[start:] for start in range(len(before))):
            if found := vocabulary.find_equal(" ".join(tail), type_):
                has_initials = {word[0].upper() for word in tail} <= {*code.upper()}
                aliases = (match.supported_by("alias", "context") for match in found)
                return [each if has_initials else each.supported_by(DIFFERENT) for each in aliases]
        return []

    def _relate(self, words: str, longer: str) -> str | None:
        """Tell whether a mention is a shorter form of another, and in which way."""
        longer = self.expand(longer)
        is_code = words.isalnum() and longer.casefold().startswith(words[0].casefold())
        if is_code and find_abbreviation_expansion_start(longer, len(longer), words) == 0:
            return "initials of another mention"
        is_part = set() < _collect_words(self.expand(words)) < _collect_words(longer)
        return "part of another mention" if is_part else None

    @cached_property
    def _abbreviations(self) -> dict[str, str]:
        return find_abbreviations(self._text)

    @cached_property
    def _aliases(self) -> dict[str, list[str]]:
        return find_bracketed_aliases(self._text)


@lru_cache(maxsize=1000)
def _collect_words(mention: str) -> frozenset[str]:
    return frozenset(split_words(mention))
