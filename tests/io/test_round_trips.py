"""Whatever we write, we read back or warned about."""

import logging
import re
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import spanwise
from spanwise import Document, Mention

ENDINGS = ["jsonl", "json", "csv", "tsv", "xlsx", "parquet", "brat", "xml", "bioc.json"]
ENDINGS += ["pubtator", "conll", "ls.json"]
AWKWARD = [*"\0\t\n\r\x0c\x1f\x85\u2028\ufeff\xa0\"',;|=#<&\\_ 🙂é", "\r\n", "_x000D_", "_x0041_"]
AWKWARD += ["-DOCSTART-", "-LRB-", "O", "007", "1e3", " ... ", "a.txt", '[[0, 1, "a"]]']
PIECES = st.lists(st.sampled_from(["a", "Bo", " "]) | st.sampled_from(AWKWARD), max_size=3).map(
    "".join
)
LABELS = ["drug", "CPR:4", "is a, b", "Größe", "a|b", "O", "-"]


@st.composite
def documents(draw, fields):
    before, inside, between, after = (draw(PIECES) for _ in range(4))
    first = f"x{inside}y"
    text = f"{before} {first} {between} z {after}".strip(" ")
    places = [text.index(first), text.index("z", text.index(first) + len(first))]
    mentions = [
        Mention.at(text, (at, at + len(word)))
        for at, word in zip(places, (first, "z"), strict=True)
    ]
    record = dict(zip(fields, mentions, strict=False)) | {"type": draw(st.sampled_from(LABELS))}
    if draw(st.booleans()):
        return Document(id=f"d{draw(PIECES)}1", text=text, records=[record])
    return Document(id="d", text=before + after, records=[])


def gist(document):
    records = [
        {key: getattr(value, "span", value) for key, value in record.items()}
        for record in document.records
    ]
    return str(document.id), document.text, records


@pytest.mark.parametrize("ending", ENDINGS)
@settings(max_examples=40, suppress_health_check=list(HealthCheck))
@given(data=st.data(), fields=st.sampled_from([["name"], ["head", "tail"]]))
def test_what_we_write_is_read_back_or_was_warned_of(ending, data, fields, caplog):
    labels = {"type": {"kind": "label", "labels": LABELS}}
    task = {"instruction": "Find.", "fields": dict.fromkeys(fields, "mention") | labels}
    written = [Document(id="a", text="Plain words", records=[]), data.draw(documents(fields))]
    caplog.clear()
    with TemporaryDirectory() as folder, caplog.at_level(logging.WARNING):
        spanwise.write(written, path := Path(folder, f"out.{ending}"), task=task)
        losses = re.findall(r"(?:hold|\),) (.+?) \(\d+(?=\))", caplog.text)
        back = list(map(gist, spanwise.read(path, task=task)))
    expected = list(map(gist, written))
    if ending == "conll":  # It always loses the ids, which must not excuse any other loss.
        losses.remove("ids of documents")
        back, expected = ([row[1:] for row in side] for side in (back, expected))
    assert back == expected or losses
