"""Entity matching and the analyses, on cases small enough to check by eye."""

import pytest

import spanwise
from support import PAIRS, counts, save

TEXT = "Zorbex (ZX) binds KAT1, eases red fever, and spares KAT2 and ZX."
ENTITIES = [
    {"type": "ChemicalEntity", "ids": ["c"], "mentions": ["Zorbex", "ZX"]},
    {"type": "GeneOrGeneProduct", "ids": ["g1"], "mentions": ["KAT1"]},
    {"type": "GeneOrGeneProduct", "ids": ["g2"], "mentions": ["KAT2"]},
    {"type": "DiseaseOrPhenotypicFeature", "ids": ["d"], "mentions": ["red fever"]},
]
TYPES = {entity["type"][0]: entity["type"] for entity in ENTITIES}


def relations(*rows):
    """Each row is "C Zorbex/Bind/G KAT1", with the initial of each type."""

    def typed(words):
        return {"text": words[2:], "entity_type": TYPES[words[0]]}

    split = (row.split("/") for row in rows)
    return [
        {"entity1": typed(first), "relation": label, "entity2": typed(second)}
        for first, label, second in split
    ]


def scored(*predicted):
    wanted = relations("C Zorbex/Bind/G KAT1", "C Zorbex/Negative_Correlation/D red fever")
    gold = [{"text": TEXT, "records": wanted, "entities": ENTITIES}]
    predictions = [{"text": TEXT, "records": relations(*predicted)}]
    return spanwise.score("biored", gold=gold, predictions=predictions)


def test_any_mention_of_an_entity_counts_once_in_either_direction():
    right = ["G KAT1/Bind/C zx", "C Zorbex/Bind/G KAT1"]
    wrong = ["C ZX/Bind/G KAT2", "C Zorbex/Bind/G KAT2"]
    assert counts(scored(*right, *wrong).headline) == (1, 1, 1)


@pytest.mark.parametrize(
    ("predicted", "cause"),
    [
        ("C Quorbex/Bind/G KAT1", "not_in_text"),
        ("C ZX/Association/G KAT1", "wrong_predicate"),
        ("G ZX/Bind/G KAT1", "wrong_entity_type"),
        ("C ZX/Negative_Correlation/D fever", "partial_mention"),
        ("C ZX/Bind/G KAT2", "wrong_link"),
        ("C ZX/Bind/G and", "other"),
    ],
)
def test_the_cause_of_a_false_positive(predicted, cause):
    causes = scored(predicted).analysis.false_positives
    assert {name: count for name, count in causes.items() if count} == {cause: 1}


def test_contradictory_relations_on_one_pair():
    analysis = scored("C ZX/Bind/G KAT1", "G KAT1/Comparison/C Zorbex", "C ZX/Bind/G KAT2").analysis
    assert (analysis.contradictory_pairs, analysis.pairs) == (1, 2)


def test_a_combination_that_misses_a_member():
    def combination(*drugs):
        records = [{"drugs": list(drugs), "relation": "positive combination"}]
        return [{"text": "a b c", "records": records}]

    evaluation = spanwise.score("dce", gold=combination(*"abc"), predictions=combination(*"ab"))
    assert evaluation.analysis.false_positives["missing_member"] == 1


def test_ids_on_a_users_own_gold_allow_entity_matching():
    def pair(drug, concept):
        return {"drug": {"text": drug, "ids": [concept]}, "effect": "rash"}

    text = "Zorbex (ZX) and Quorbex (ZX) cause rash."
    records = [pair("Zorbex", "z"), pair("ZX", "z"), pair("Quorbex", "q"), pair("ZX", "q")]

    def score(drug, gold=records):
        predictions = [{"text": text, "records": [{"drug": drug, "effect": "rash"}]}]
        options = {"gold": [{"text": text, "records": gold}], "predictions": predictions}
        return counts(spanwise.score(PAIRS, match="entity", **options).headline)

    assert score("Zorbex") == (1, 0, 1)
    assert score("ZX") == (2, 0, 0)  # An ambiguous mention earns each of its readings.
    with pytest.raises(spanwise.UsageError, match='needs gold with "ids"'):
        score("ZX", gold=[{"drug": "ZX", "effect": "rash"}])


def test_recall_by_density_and_faithfulness_to_the_schema():
    def pairs(effects):
        return [{"drug": "x", "effect": effect} for effect in effects]

    gold = [
        {"id": number, "text": "x a b", "records": pairs(effects)}
        for number, effects in enumerate(["", "a", "ab", "ab"])
    ]
    said = [
        {"records": pairs("a")},
        {"records": pairs("a")},
        pairs("a"),
        {"records": [{"drug": "x"}]},
    ]
    replies = save(
        "replies.jsonl", *({"id": number, "reply": reply} for number, reply in enumerate(said))
    )
    evaluation = spanwise.score(PAIRS, gold=gold, replies=replies)
    bands = [
        (band.gold, band.documents, band.predicted, band.recall)
        for band in evaluation.analysis.by_density
    ]
    assert bands == [(0, 1, 1, None), (1, 1, 1, 100), (2, 2, 0.5, 25)]
    assert evaluation.summary.faithful_replies == 2
