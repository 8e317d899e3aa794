"""Weigh each near name against the other names of its concept, and those of other concepts."""

from collections.abc import Iterator, Mapping, Sequence

from spanwise.steps.linking.evidence import DIFFERENT, OUTDONE, Evidence, Match
from spanwise.steps.linking.index import ConceptGroup


def weigh_against_rivals(compared: Mapping[ConceptGroup, Sequence[Evidence]]) -> Iterator[Match]:
    """Yield a match for each compared name, with the evidence that the other names add."""
    every_name = [evidence for names in compared.values() for evidence in names]
    closest = max(map(_rank_closeness, every_name), default=0)
    has_whole = any("added word" not in evidence for evidence in every_name)
    for concepts, names in compared.items():
        shared: Evidence = {
            "name of a list": len(concepts) > 1,
            "another has every word": has_whole and all("added word" in each for each in names),
        }
        # "hypoglycemic coma" is no kind of "coma", if that is short for "hyperglycemic coma".
        is_unlike = any(
            {"preferred name", "swapped word"} <= each.keys() and each["missing share"] <= 0.5
            for each in names
        )
        for evidence in names:
            rivals = shared | {OUTDONE: _rank_closeness(evidence) < closest}
            if is_unlike and "kind" in evidence:
                rivals |= {"kind": 0, DIFFERENT: 1, "modifier unlike the preferred": 1}
            yield Match(concepts, "nearest", evidence | rivals)


def _rank_closeness(evidence: Evidence) -> int:
    """Return 2 for a preferred name that is merely reworded, 1 for another such name, or else 0."""
    is_plain = "reworded" in evidence and "dispensable word" not in evidence
    return is_plain * (1 + ("preferred name" in evidence))
