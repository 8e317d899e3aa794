"""The weight of each kind of evidence for a link, in log odds.

`benchmarks/linking_fit.py` fits the numbers, and writes them here.
"""

WEIGHTS: dict[str, float] = {
    # How the words compare on the whole: a name has exactly one of these.
    "equal": 1.8,
    "reworded": 1.6,
    "kind": 1.98,
    "different": -1.82,
    # An equal name.
    "same spelling": 1.25,
    "symbol": -1.07,
    "outranked name": -2.5,
    "overruled name": -2.5,
    # The name's scope and letter case.
    "preferred name": 0.5,
    "narrow name": -0.3,
    "related name": 0.0,
    "broad name": -1.0,
    "case of another word": -2.24,
    "symbol for a word": -0.81,
    # A name that people have linked in labelled texts.
    "learned name": -0.3,
    "votes": 1.08,
    "also its own name": 1.42,
    "often labelled": 0.22,
    "name of a list": -1.68,
    # Words that stand for others.
    "other ending": 0.41,
    "misspelling": 0.9,
    "substitute": 0.64,
    "weak substitute": -0.04,
    "doubtful substitute": -1.55,
    "other word for harm": 0.83,
    "shared trigrams": 8.78,
    # Words that are left unexplained: added by the mention, or missing from it.
    "added ailment": -0.83,
    "missing ailment": 1.22,
    "salt": 0.4,
    "dispensable word": 0.94,
    "added modifier": -0.75,
    "often omitted": 3.03,
    "any more specific concept": -0.36,
    "more specific concepts": -0.49,
    "another is closer": -2.0,
    "another has every word": -1.54,
    "longer proper name": 0.03,
    "compound": 0.79,
    "inexact head": -0.18,
    "modifier unlike the preferred": 4.32,
    "added head": -4.98,
    "added word": 0.38,
    "missing word": -5.28,
    "missing share": -1.16,
    "swapped word": 0.12,
    "added number": -2.04,
    "missing number": -6.77,
    "other negation": 0.0,
    # The order of the words, and a list of names.
    "other order": 1.19,
    "other head": -0.44,
    "other direction": 0.0,
    "list": 2.12,
    "doubt of its parts": -5.2,
    # The rest of the document.
    "defined": -0.48,
    "long form agrees": 0.41,
    "long form disagrees": 0.9,
    "redefined": 0.53,
    "alias": -1.55,
    "named elsewhere": 1.25,
    "one meaning named elsewhere": 1.6,
    "initials of another mention": 4.07,
    "part of another mention": 4.74,
}
