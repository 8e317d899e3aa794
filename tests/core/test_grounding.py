import unicodedata

import pytest
from hypothesis import assume, example, given
from hypothesis import strategies as st

from spanwise.core.grounding.locate import PhraseLocator
from spanwise.core.text.words import NUMBER
from support import ENTITIES, NAMES, PAIRS, read, spans


def named(text, *names, **recipe):
    return read(NAMES, text, {"records": [{"name": name} for name in names]}, **recipe)


def paired(text, *pairs):
    return read(
        PAIRS, text, {"records": [{"drug": drug, "effect": effect} for drug, effect in pairs]}
    )


def test_a_repeated_mention_takes_the_next_occurrence():
    reply = [{"text": "Jordan", "type": "person"}, {"text": "Jordan", "type": "location"}]
    document = read(ENTITIES, "Jordan flew to Jordan.", reply)
    assert spans(document) == [(0, 6), (15, 21)]
    assert [record["type"] for record in document.records] == ["person", "location"]


@pytest.mark.parametrize(
    ("text", "said", "span"),
    [
        ("小猫住在杭州。", "杭州", (4, 6)),
        ("🙂Nova手机", "Nova", (1, 5)),
        ("그는 서울에 산다", "서울", (3, 5)),
        ("placebo and ACE", "ACE", (12, 15)),
        ("the cathedral cat", "cat", (14, 17)),
        ("antihypertensive", "hypertensive", (4, 16)),
        ("Aspirin, then aspirin", "aspirin", (14, 21)),
        ("15 mg, then 5 mg", "5 mg", (12, 16)),
    ],
)
def test_exact_words_are_placed_and_not_marked(text, said, span):
    document = named(text, said)
    assert spans(document) == [span]
    assert document.to_dict()["records"] == [
        {"name": {"text": said, "start": span[0], "end": span[1]}}
    ]


@pytest.mark.parametrize(
    ("text", "said", "words", "match"),
    [
        ("Took ASPIRIN daily", "aspirin", "ASPIRIN", "tolerant"),
        ("placebo and ACE", "ace", "ACE", "tolerant"),
        ("acute\r\n  renal failure", "acute renal failure", "acute\r\n  renal failure", "tolerant"),
        ("It cost $ 10 .", "$10", "$ 10", "tolerant"),
        ("at the cafe\u0301 door", "café", "cafe\u0301", "tolerant"),
        ("die Straße dort", "STRASSE", "Straße", "tolerant"),
        ("İİ cystic ﬁbrosis", "cystic fibrosis", "cystic ﬁbrosis", "tolerant"),
        ("Crohn’s, Guillain–Barré", "Guillain-Barré", "Guillain–Barré", "tolerant"),
        ("on amoxicillin now", "amoxicilin", "amoxicillin", "fuzzy"),
        ("immunised mice", "immunized", "immunised", "fuzzy"),
        ("in neutropenic mice", "neutropenia", "neutropenic", "fuzzy"),
        ("two seizures", "siezures", "seizures", "fuzzy"),
        ("drug-induced lupus", "drug induced lupus", "drug-induced lupus", "fuzzy"),
        ("raised IL-6 levels", "IL6", "IL-6", "fuzzy"),
    ],
)
def test_inexact_words_are_placed_and_marked(text, said, words, match):
    document = named(text, said)
    mention = document.records[0]["name"]
    assert len(spans(document)) == 1
    assert (mention.text, mention.said, mention.match) == (words, said, match)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("Dose: 5 mg twice daily.", "5 mg every night before going to bed"),
        ("It rained all day.", "Zorbex"),
        ("metformin 500 mg twice daily", "metformin 600 mg twice daily"),
        ("Dose: 15 mg", "5 mg"),
        ("Dose: 0.5 mg", "5 mg"),
        ("interleukin-12", "interleukin-1"),
        ("scores 1 5", "15"),
        ("changed by 5 points", "-5 points"),
        ("severe hypertension", "severe hypotension"),
        ("microcytic anaemia", "macrocytic anaemia"),
        ("sodium nitrate", "sodium nitrite"),
        ("chronic hepatitis B", "chronic hepatitis C"),
        ("from Zambia", "Gambia"),
        ("a fast ringer", "string"),
    ],
)
def test_what_is_not_in_the_text_is_rejected(text, said):
    document = named(text, said)
    assert (document.status, document.records) == ("ok", [])
    (rejection,) = document.rejected
    assert (rejection.said, rejection.fault) == ({"name": said}, "not_in_text")
    assert "not in the text" in rejection.reason


def test_a_long_near_miss_in_a_repetitive_text_gets_a_verdict():
    document = named("red fox " * 2000, "red fox " * 60 + "wolf")
    assert [rejection.fault for rejection in document.rejected] == ["not_in_text"]


def test_the_mentions_of_a_record_go_nearest_each_other():
    text = "She took aspirin for years and was well until a rash followed aspirin."
    assert spans(paired(text, ("aspirin", "rash"))) == [(62, 69), (48, 52)]


def test_the_same_sentence_is_nearer_than_the_next():
    text = "Aspirin caused rash. Aspirin caused fever."
    document = paired(text, ("Aspirin", "rash"), ("Aspirin", "fever"))
    assert spans(document) == [(0, 7), (15, 19), (21, 28), (36, 41)]


def test_records_share_an_occurrence():
    text = "Codeine caused nausea and itching. Much later we stopped Codeine."
    document = paired(text, ("Codeine", "nausea"), ("Codeine", "itching"))
    assert spans(document) == [(0, 7), (15, 21), (0, 7), (26, 33)]


def test_a_short_name_keeps_out_of_a_longer_one():
    assert spans(named("New York is far from York.", "York", "New York")) == [(21, 25), (0, 8)]


def test_a_repeat_with_no_occurrence_left_is_rejected():
    document = named("Oslo, oslo", "Oslo", "Oslo", "Oslo")
    assert spans(document) == [(0, 4), (6, 10)]
    assert [rejection.fault for rejection in document.rejected] == ["repeat"]


def test_occurrences_all_marks_a_name_everywhere_longest_first():
    task = NAMES | {"fields": {"name": {"kind": "mention", "occurrences": "all"}}}
    document = read(task, "flu, bird flu, fluid, flu", ["flu", "bird flu"])
    assert sorted(spans(document)) == [(0, 3), (5, 13), (22, 25)]
    assert spans(read(task, "The US told us.", ["US"])) == [(4, 6)]


def test_offsets_from_the_model_are_not_trusted():
    assert spans(named("in Oslo", {"text": "Oslo", "start": 0, "end": 4})) == [(3, 7)]


def test_verbatim_keeps_words_that_cannot_be_placed():
    document = named("on amoxicillin", "amoxicilin", "AMOXICILLIN", verbatim=True)
    assert [(record["name"].text, record["name"].span) for record in document.records] == [
        ("amoxicilin", None),
        ("amoxicillin", (3, 14)),
    ]


AWKWARD = st.text("abAB 12.-\n\u0301éßİﬁ杭州🙂\u200d²", max_size=30)
WORDS = st.lists(st.text("abcéßΩжש杭州", min_size=1, max_size=6), min_size=1, max_size=8)


@given(st.one_of(AWKWARD, st.text(max_size=30)), st.one_of(AWKWARD, st.text(max_size=6)))
@example("1", "\u0301")
def test_any_occurrence_lies_in_the_text_and_is_marked_unless_exact(text, said):
    for start, end, match in PhraseLocator(text + said[1:] + said).find(said):
        words = (text + said[1:] + said)[start:end]
        assert words
        assert (words == said) == (match is None)


@given(WORDS, st.data())
def test_a_run_of_words_is_found_in_any_case_spacing_and_form(words, data):
    first = data.draw(st.integers(0, len(words) - 1))
    last = data.draw(st.integers(first, len(words) - 1))
    start = len(" ".join([*words[:first], ""]))
    said = " ".join(words[first : last + 1])
    changed = unicodedata.normalize("NFD", said.upper().replace(" ", " \n"))
    for wording in (said, changed):
        occurrences = PhraseLocator(" ".join(words)).find(wording)
        assert (start, start + len(said)) in [occurrence[:2] for occurrence in occurrences]


@given(st.integers(0, 9999), st.integers(0, 9999), st.sampled_from(["", "-", " ", "0."]))
def test_no_match_changes_a_number(written, said, joint):
    wording = f"interleukin{joint}{said} receptor antagonist"
    text = f"the interleukin{joint}{written} receptor antagonist"
    assume(NUMBER.findall(wording) != NUMBER.findall(text))
    assert PhraseLocator(text).find(wording) == []
    assert PhraseLocator(text).find(f"{said} receptor antagonist") == []


def test_a_verbatim_record_keeps_its_spelling_though_another_took_its_partner():
    reply = [["Zor Bex", "flu"], ["Zorbex", "flu"]]
    assert spans(read(PAIRS, "Zorbex or Zor Bex: flu", reply, verbatim=True))[::2] == [
        (10, 17),
        (0, 6),
    ]
