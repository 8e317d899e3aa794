"""Conventions that are learned from labelled texts: edges, abbreviations, words and labels."""

from itertools import product

import pytest

import spanwise
from support import ENTITIES, NAMES, SHARED, Replaying, spans

WORDS = ["".join(letters) for letters in product("bdfgk", "aeiou", "lmnrst")]


def labelled(pattern, name, count=3, **labels):
    """Texts in a pattern, each about a word of its own."""
    fields = {"text": name} | labels if labels else {"name": name}
    return [
        {
            "id": f"{pattern} {name} {word}",
            "text": pattern.format(word, word.title(), word[0].upper()),
            "records": [
                {
                    name: template.format(word, word.title(), word[0].upper())
                    for name, template in fields.items()
                }
            ],
        }
        for word in WORDS[:count]
    ]


def found(endpoint, pool, text, *said, task=NAMES, **recipe):
    endpoint.says(list(said))
    how, model = spanwise.Recipe(shots=1, **recipe), endpoint.model(cache=False)
    document = spanwise.extract(task, text, model=model, recipe=how, demos=pool)
    assert None not in spans(document)
    return document


def words(document):
    return [" ".join(map(str, record.values())) for record in document.records]


@pytest.mark.parametrize(
    ("marked", "said", "expected"),
    [
        ("{0}", "severe rash pain", "rash"),
        ("severe {0}", "rash", "severe rash"),
        ("{0} pain", "severe rash", "rash pain"),
        ("{0}", "severe", "severe"),
    ],
)
def test_edges_follow_the_labelled_texts(endpoint, marked, said, expected):
    pool = labelled("a severe {0} pain today", marked)
    document = found(endpoint, pool, "Hers was severe rash pain.", said)
    mention = document.records[0]["name"]
    assert mention.text == expected
    assert (mention.said, mention.match) == (
        (None, None) if said == expected else (said, "conventional")
    )


@pytest.mark.parametrize(
    ("pattern", "said"),
    [("{0}.", "U.S."), ("({0})", "poly ( A )"), ("{0} 2", "IL2"), ("和{0}", "和田")],
)
def test_no_word_is_cut_and_no_bracket_left_open(endpoint, pattern, said):
    assert words(found(endpoint, labelled(pattern, "{0}"), f"in {said} now", said)) == [said]


def test_records_that_become_one_leave_a_trace(endpoint):
    document = found(endpoint, labelled("severe {0}", "{0}"), "severe rash", "severe rash", "rash")
    assert (words(document), [rejection.fault for rejection in document.rejected]) == (
        ["rash"],
        ["repeat"],
    )


def test_one_case_or_mixed_ones_change_nothing(endpoint):
    left_out, taken_in = labelled("severe {0}", "{0}"), labelled("so severe {0}", "severe {0}", 1)
    for pool in (left_out[:1], left_out + taken_in):
        assert words(found(endpoint, pool, "severe rash", "severe rash")) == ["severe rash"]


@pytest.mark.parametrize("recipe", [{"conventions": False}, {"verbatim": True}])
def test_they_can_be_turned_off(endpoint, recipe):
    pool = labelled("severe {0}", "{0}")
    assert words(found(endpoint, pool, "severe rash", "severe rash", **recipe)) == ["severe rash"]


FORMS = {
    "{0} {0}": "heart failure",
    "{2}{2}": "HF",
    "{0} {0} ({2}{2})": "heart failure (HF)",
}


@pytest.mark.parametrize(("marked", "said"), list(product(FORMS, FORMS.values())))
def test_an_abbreviation_takes_the_form_that_is_marked(endpoint, marked, said):
    pool = labelled("with {0} {0} ({2}{2}) too", marked)
    assert words(found(endpoint, pool, "In heart failure (HF), rest.", said)) == [FORMS[marked]]


def test_brackets_that_abbreviate_nothing_are_left_alone(endpoint):
    pool = labelled("with {0} {0} ({2}{2}) too", "{0} {0}")
    assert words(found(endpoint, pool, "In heart failure (NYHA), rest.", "NYHA")) == ["NYHA"]


def test_words_unlike_any_labelled_mention_are_rejected(endpoint):
    def pool(size):
        return [
            {
                "id": number,
                "text": f"we {second}ed {first.title()} at {number}",
                "records": [{"name": first.title()}],
            }
            for number, first, second in zip(range(size), WORDS, reversed(WORDS), strict=False)
        ]

    text, said = "we admired Oslo at 2000", ["Oslo", "we", "admired", "2000"]
    document = found(endpoint, pool(120), text, *said)
    assert words(document) == ["Oslo"]
    assert [rejection.fault for rejection in document.rejected] == ["unconventional"] * 3
    assert words(found(endpoint, pool(99), text, *said)) == said
    needed = found(endpoint, pool(120), text, "admired", task=NAMES | {"many": False})
    assert words(needed) == ["admired"]


def typed(kind, *patterns):
    return [
        document for pattern in patterns for document in labelled(pattern, "{1}", 10, type=kind)
    ]


def test_a_name_gets_the_label_that_it_always_has(endpoint):
    people = [
        {
            "id": f"p{number}",
            "text": f"Ann {number}",
            "records": [{"text": "Ann", "type": "person"}],
        }
        for number in range(20)
    ]
    said = {"text": "Bal", "type": "person"}, {"text": "Cy", "type": "person"}
    document = found(
        endpoint, typed("city", "to {1}", "in {1}") + people, "Bal, Cy", *said, task=ENTITIES
    )
    assert words(document) == ["Bal city", "Cy person"]
    assert [rejection.said["type"] for rejection in document.rejected] == ["person"]


def test_a_label_that_depends_on_the_sentence_is_kept(endpoint):
    usual = typed("city", *(f"{{1}} {number}" for number in range(20)))
    pool = usual + typed("person", "Mr {1}", "Ms {1}")
    said = {"text": "Bal", "type": "person"}
    assert words(found(endpoint, pool, "Dr Bal", said, task=ENTITIES)) == ["Bal person"]


def test_a_text_learns_nothing_from_its_own_gold(endpoint):
    endpoint.says(["severe rash"])
    gold = [{"text": "severe rash, severe itch", "records": [{"name": "rash"}, {"name": "itch"}]}]
    gold.append({"text": "Well.", "records": []})
    recipe, model = spanwise.Recipe(shots=1), endpoint.model()
    evaluation = spanwise.evaluate(NAMES, gold=gold, model=model, recipe=recipe)
    assert words(evaluation.predictions[0]) == ["severe rash"]
    assert (
        "demos:0*"
        in spanwise.evaluate(
            NAMES, gold=gold, demos=gold, model=model, recipe=spanwise.Recipe(shots=0)
        ).headline.signature
    )
    assert words(found(endpoint, gold, "a severe rash", "severe rash")) == ["rash"]


def test_they_do_a_strong_model_no_harm(corpora):
    model = Replaying("ade", SHARED / "replies" / "ade.gpt-4.explicit.jsonl")
    without, learned = (
        spanwise.evaluate("ade", split="dev", model=model, recipe=recipe).headline.score
        for recipe in (spanwise.Recipe(shots=1, conventions=on) for on in (False, True))
    )
    assert learned > without
