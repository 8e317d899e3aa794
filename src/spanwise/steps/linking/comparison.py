"""Compare a mention with a name, and list the evidence that they do or do not mean the same."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator

from spanwise.io.vocabularies.entry import Scope
from spanwise.steps.linking.evidence import DIFFERENT, Evidence
from spanwise.steps.linking.index import ConceptIndex, ConceptName
from spanwise.steps.linking.phrases import (
    AILMENTS,
    DEGREES,
    HARMS,
    METALS,
    NEGATIONS,
    SALTS,
    Phrase,
    is_mark,
    parse_phrase,
)
from spanwise.steps.linking.spelling import (
    is_misspelling,
    is_rare_name,
    is_symbol,
    means_another_thing,
    share_stem,
)
from spanwise.steps.linking.substitutes import NOTHING

FindSubstitutes = Callable[[str], dict[str, float]]
"""A function that gives the words which can stand for a word, each with its reliability."""
_Clue = tuple[str, float]
"""One piece of evidence, and how much of it there is."""

_EVIDENCE_OF_SCOPE: dict[int, str] = {
    Scope.PREFERRED: "preferred name",
    Scope.NARROW: "narrow name",
    Scope.RELATED: "related name",
    Scope.BROAD: "broad name",
}
_DIFFERENCES = {
    *("related name", "broad name", "case of another word", "other negation", "added number"),
    *("missing number", "missing word", "added head", "longer proper name", "other head"),
    *("other direction", "weak substitute", "other word for harm", "inexact head"),
    *("added ailment", "missing ailment", "compound"),
}
"""The evidence that a name may be that of another thing, however alike the rest is."""
_OTHER_ENDING = "other ending", 1.0
_OFTEN = 0.5
_RELIABLE = 0.85
"""The share of names that must keep their concept if a word is swapped or dropped.

Below it lie opposites such as "left" and "right", which a vocabulary may list under one concept.
"""


class NameComparer:
    """A comparer of one mention with the names of a vocabulary."""

    def __init__(
        self, index: ConceptIndex, find_substitutes: FindSubstitutes, text: str, *, is_english: bool
    ) -> None:
        self._index = index
        self._find_substitutes = find_substitutes
        self._text = text
        self._mention = parse_phrase(text)
        self._is_english = is_english
        self._pairings: dict[tuple[str, str], _Clue | None] = {}

    def compare_equal(self, name: ConceptName) -> Evidence:
        """Return the evidence for a name that has the mention's very words."""
        is_short = self._text.isalpha() and (len(self._text) <= 3 or is_symbol(self._text))
        evidence = _add_up(*self._describe_name(name))
        if _DIFFERENCES & evidence.keys():
            return evidence | {DIFFERENT: 1, "shared trigrams": 1}
        is_same = name.text.casefold() == self._text.casefold()
        return evidence | {"equal": 1, "same spelling": is_same, "symbol": is_short}

    def compare_near(self, name: ConceptName) -> Evidence:
        """Return the evidence for a name whose words differ from the mention's."""
        mention, other = self._mention, parse_phrase(name.text)
        partners = {word: word for word in mention.words if word in other.words}
        clues: list[_Clue] = []
        free = [word for word in other.words if word not in partners]
        for word in mention.words:
            pairings = [] if word in partners else [(self._pair(word, each), each) for each in free]
            if paired := [(clue, partner) for clue, partner in pairings if clue]:
                clue, partners[word] = max(paired, key=lambda pair: pair[0][1])
                clues += [(clue[0], 1), ("doubtful substitute", 1 - clue[1])]
        evidence = _add_up(
            *clues,
            *self._describe_name(name),
            *self._describe_unexplained(other, partners),
            *self._describe_order(other, partners),
        )
        if _DIFFERENCES & evidence.keys():
            return evidence | {DIFFERENT: 1, "shared trigrams": self._compute_cosine(other)}
        return evidence | {"kind" if "added modifier" in evidence else "reworded": 1}

    def _pair(self, word: str, other: str) -> _Clue | None:
        """Say how a word of the mention can stand for one of a name, and how reliably."""
        if (word, other) not in self._pairings:
            clue = None
            if word[:4] == other[:4] and share_stem(word, other):
                clue = _OTHER_ENDING
            elif (reliability := self._find_substitutes(word).get(other, 0)) >= _RELIABLE:
                clue = "substitute", reliability
            elif word in HARMS and other in HARMS:
                clue = "other word for harm", 1.0
            elif reliability:
                clue = "weak substitute", reliability
            elif not self._index.count_concepts_with(word) and is_misspelling(word, other):
                clue = "misspelling", 1.0
            self._pairings[word, other] = clue
        return self._pairings[word, other]

    def _describe_name(self, name: ConceptName) -> Iterator[_Clue]:
        """Yield the evidence in a name's scope and in its letter case."""
        if name.scope in _EVIDENCE_OF_SCOPE:
            yield _EVIDENCE_OF_SCOPE[name.scope], 1
        mention, other = self._mention, parse_phrase(name.text)
        if other.is_in_capitals or name.file in self._index.files_in_capitals:
            return
        spellings = dict(zip(other.words, other.written, strict=True))
        is_numbered = any(map(str.isdigit, mention.words))
        for word, written in zip(mention.words, mention.written, strict=True):
            if (spelling := spellings.get(word, written)) == written or is_mark(word):
                continue
            # Very short names must agree in case, since Pb is not PB, and "dox" is not DOX.
            is_tiny = len(self._text) < (4 if written.islower() and is_symbol(spelling) else 3)
            if not is_numbered and (is_tiny or means_another_thing(written, spelling)):
                yield "case of another word", 1
            elif is_symbol(written) and not mention.is_in_capitals:
                yield "symbol for a word", 1

    def _describe_unexplained(self, name: Phrase, partners: dict[str, str]) -> Iterator[_Clue]:
        """Yield the evidence in the words of either side that have no partner on the other."""
        mention, explained = self._mention, set(partners.values())
        added = [word for word in mention.words if word not in partners]
        missing = [word for word in name.words if word not in explained]
        yield "other negation", not NEGATIONS.isdisjoint(added + missing)
        yield "added number", any(map(is_mark, added))
        yield "missing number", any(map(is_mark, missing))
        yield "added ailment", not AILMENTS.isdisjoint(added)
        yield "missing ailment", not AILMENTS.isdisjoint(missing)
        salts = SALTS.intersection(added + missing)
        is_last = salts <= {mention.words[-1], name.words[-1]}
        is_salt = len(salts) == 1 and is_last and not METALS.issuperset(partners)
        yield "salt", is_salt
        harmless = AILMENTS | SALTS if is_salt else AILMENTS
        added, missing = (
            [word for word in words if not (word in harmless or is_mark(word))]
            for words in (added, missing)
        )
        spare = [word for word in added + missing if self._is_dispensable(word)]
        if spare and partners and not (added and missing):
            yield "dispensable word", len(spare)
            added, missing = (
                [each for each in side if each not in spare] for side in (added, missing)
            )
        is_repeated = any(0 < mention.words.count(w) != name.words.count(w) for w in explained)
        yield "missing word", bool(missing) or is_repeated or all(map(is_mark, partners))
        yield "added word", bool(added)
        yield "missing share", len(missing) / len(name.words)
        if added and missing:
            yield "swapped word", len(added) / len(mention.words)
        elif added and partners:
            yield from self._describe_added_words(added, partners)

    def _describe_added_words(self, added: list[str], partners: dict[str, str]) -> Iterator[_Clue]:
        """Weigh the words that a mention adds to a whole name, as "severe" does to "asthma"."""
        mention, count = self._mention, self._index.count_concepts_with
        is_vague = (METALS | SALTS | HARMS).issuperset(partners)
        if mention.head in added or mention.is_list or is_vague or not self._is_english:
            yield "added head", len(added) / len(mention.words)
            return
        head = partners.get(mention.head, mention.head)
        is_inflected = head != mention.head and self._pair(mention.head, head) == _OTHER_ENDING
        yield "added modifier", len(added)
        yield "inexact head", is_inflected
        omitted = {word: self._find_substitutes(word).get(NOTHING, 0) for word in added}
        yield "often omitted", min(omitted.values())
        # An everyday word tends to make the name of something else, as in "hay fever".
        unusual = (word for word in added if word not in DEGREES and omitted[word] < _OFTEN)
        yield "compound", not all(len(word) > 3 and is_rare_name(word) for word in unusual)
        family = min(map(count, partners.values()))
        yield "any more specific concept", family > 1
        yield "more specific concepts", math.log(max(family, 1))
        later = zip(mention.words[1:], mention.written[1:], strict=True)
        capitals = {word for word, written in later if written.istitle() or mention.is_in_capitals}
        yield "longer proper name", not capitals.isdisjoint([mention.head, *added])

    def _describe_order(self, name: Phrase, partners: dict[str, str]) -> Iterator[_Clue]:
        """Yield the evidence in the order of the shared words, as in "chocolate milk"."""
        mention = self._mention
        head = partners.get(mention.head, name.head)
        yield "other head", head != name.head and name.head in partners.values()
        ours = [partners[word] for word in mention.words if word in partners]
        theirs = [word for word in name.words if word in ours]
        is_reversed = any(
            (first, last) == other[::-2]
            or (last == other[2] and {joint, other[1]} == {"to", "from"})
            for first, joint, last in mention.joints - name.joints
            for other in name.joints
            if (joint == "-") == (other[1] == "-")
        )
        is_code = " " not in self._text
        fixed = [[word for word in side if is_code or is_mark(word)] for side in (ours, theirs)]
        yield "other direction", is_reversed or fixed[0] != fixed[1]
        yield "other order", ours != theirs and not (mention.joints or name.joints)

    def _is_dispensable(self, word: str) -> bool:
        return self._find_substitutes(word).get(NOTHING, 0) >= _RELIABLE

    def _compute_cosine(self, name: Phrase) -> float:
        ours, theirs = self._mention.trigrams, name.trigrams
        return len(ours & theirs) / math.sqrt(len(ours) * len(theirs))


def _add_up(*clues: _Clue) -> Evidence:
    evidence: Evidence = defaultdict(float)
    for kind, amount in clues:
        if amount:
            evidence[kind] += amount
    return dict(evidence)
