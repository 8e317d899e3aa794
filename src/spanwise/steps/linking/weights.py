"""The weight of each kind of evidence for a link, in log odds.

`benchmarks/linking_fit.py` fits the numbers, and writes them here.
"""

WEIGHTS: dict[str, float] = {
    # How the words compare on the whole: a name has exactly one of these.
    "equal": 1.84,
    "reworded": 1.61,
    "kind": 2.32,
    "different": -0.23,
    # An equal name.
    "same spelling": 1.35,
    "symbol": -1.07,
    "outranked name": -2.5,
    "overruled name": -2.5,
    # The name's scope and letter case.
    "preferred name": 0.42,
    "narrow name": -0.3,
    "related name": 0.0,
    "broad name": -1.0,
    "case of another word": -2.61,
    "symbol for a word": -0.75,
    # A name that people have linked in labelled texts.
    "learned name": -0.35,
    "votes": 1.06,
    "also its own name": 1.4,
    "often labelled": 0.18,
    "name of a list": -1.8,
    # Words that stand for others.
    "other ending": 0.48,
    "misspelling": 0.89,
    "substitute": 0.35,
    "weak substitute": -1.37,
    "doubtful substitute": -2.2,
    "other word for harm": 0.1,
    "shared trigrams": 7.56,
    # Words that are left unexplained: added by the mention, or missing from it.
    "added ailment": -0.69,
    "missing ailment": 0.0,
    "salt": 0.39,
    "dispensable word": 0.02,
    "added modifier": -0.62,
    "often omitted": 2.86,
    "any more specific concept": -0.47,
    "more specific concepts": -0.3,
    "another is closer": -2.0,
    "another has every word": -1.41,
    "longer proper name": 0.21,
    "inexact head": -0.98,
    "modifier unlike the preferred": 4.37,
    "added head": -3.54,
    "added word": -0.1,
    "missing word": -4.94,
    "missing share": -2.82,
    "swapped word": 0.78,
    "added number": -2.29,
    "missing number": -6.89,
    "other negation": -0.07,
    # The order of the words, and a list of names.
    "other order": 0.64,
    "other head": -0.77,
    "other direction": 0.0,
    "list": 2.14,
    "doubt of its parts": -5.42,
    # The rest of the document.
    "defined": -0.48,
    "long form agrees": 0.35,
    "long form disagrees": 0.9,
    "redefined": -0.37,
    "alias": -1.69,
    "named elsewhere": 1.1,
    "one meaning named elsewhere": 1.6,
    "initials of another mention": 2.86,
    "part of another mention": 3.51,
}
