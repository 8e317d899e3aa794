"""Sentences decide a record's evidence, so they are tested by the evidence in a table."""

import csv
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import spanwise
from spanwise.core.text.sentences import split_sentences


@pytest.mark.parametrize(
    "marked",
    [
        "Dr. Smith gave St. John's wort vs. Placebo.",
        "It fell. |p53 rose. |mRNA did not. |12 patients left (see Fig. 2). |6-MP was given.",
        "E. coli and Candida spp. grew, e.g. in 0.5 ml. |J. R. Smith et al. (2001) saw none.",
        "She took 5 mg p.o. daily. |He lacked vitamin D. |Tests in the U.S. Army ended.",
        "It was made in the U.S. |The rest came from Smith et al. |We kept it.",
        "It causes a rash.12 |So does heat.[3,4] |Cold does not.¹² |Why? |Nobody knows!",
        'He said "Stop." |She asked "why?" and left.',
        "Steps: 1. Wash it. |2. Dry it.",
        "a note in small letters. |more follows\n\n|after a gap",
        "A line that is\nWrapped goes on.\r\n|Another begins.",
        "Das war z. B. Aspirin. |Он пришёл. |Г. Иванов ушёл, т. е. сбежал.",
        "他来了。|真的吗！？|３．５倍だ．|「はい。」|そう",
        "वह आया। |هل جاء؟ |Նա եկավ։ |መጣ። |그는 왔다. |끝",
    ],
)
def test_the_evidence_of_a_mention_is_its_sentence(marked):
    parts = marked.split("|")
    text = "".join(parts)
    starts = [len("".join(parts[:number])) for number in range(len(parts))]
    records = [{"name": spanwise.Mention.at(text, (start, start + 1))} for start in starts]
    spanwise.write([spanwise.Document(text=text, records=records)], "out.csv")
    rows = csv.DictReader(Path("out.csv").read_text("utf-8-sig").splitlines(keepends=True))
    assert [row["evidence"] for row in rows] == [" ".join(part.split()) for part in parts]


@given(st.text('aA1 .!?\n"[]。²', max_size=60), st.integers(1, 70))
def test_the_pieces_cover_the_text_and_keep_to_the_limit(text, longest):
    pieces = [text[start:end] for start, end in split_sentences(text, (0, len(text)), longest)]
    assert "".join(pieces) == text
    assert all(0 < len(piece) <= longest for piece in pieces)
