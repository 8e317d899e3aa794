"""Look a mention up with the help of what its own document says."""

from dataclasses import replace
from functools import cached_property

from spanwise.core.text.abbreviations import expand_abbreviations, find_abbreviations, find_aliases
from spanwise.steps.linking.vocabulary import Lookup, Vocabulary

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
