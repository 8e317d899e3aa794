"""Bytes become text."""

import os
import sys

import pytest

import spanwise
from files import text_of, written
from support import load, run

RUSSIAN = "Сыпь прошла."


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
@pytest.mark.parametrize("text", ["½ dose", "5 µg at 37 °C\r\n", "a\n" * 300_000 + "é"], ids=len)
def test_a_text_in_the_usual_encodings(text, encoding, caplog):
    assert text_of(written("own.txt", text.encode(encoding))) == text
    assert ("read as Windows-1252" in caplog.text) == (encoding == "cp1252")


def test_files_that_were_joined_may_differ_in_encoding():
    assert text_of(written("own.txt", "é\n".encode() + "é\n".encode("cp1252"))) == "é\né\n"


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("own.txt", "{}"),
        ("own.csv", "text\n{}"),
        ("own.json", '["{}"]'),
        ("own.html", "<meta charset=koi8-r>{}"),
        ("own.nxml", '<?xml version="1.0" encoding="UTF-8"?><article><body>{}</body></article>'),
        ("own.pubtator", "1|t|{}"),
        ("own.ris", "TY  - JOUR\nTI  - {}"),
        ("own.conll", "{}\tO"),
    ],
)
def test_a_stated_encoding_overrules(name, content):
    written(name, content.format(RUSSIAN).encode("cp1251"))
    (document,) = load(run("convert", name, "-", "--encoding", "windows-1251").stdout)
    assert document["text"] == RUSSIAN


@pytest.mark.parametrize("charset", ["koi8-r", "shift_jis", "gb18030", "utf-16"])
@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("own.html", '<meta http-equiv="Content-Type" content="text/html; charset={}">{}'),
        ("own.nxml", '<?xml version="1.0" encoding="{}"?><article><body>{}</body></article>'),
    ],
)
def test_a_declared_charset_holds(name, content, charset, caplog):
    path = written(name, content.format(charset, RUSSIAN).encode(charset))
    assert (text_of(path), caplog.text) == (RUSSIAN, "")


@pytest.mark.parametrize(
    ("content", "encoding", "message"),
    [
        (b"\xe9", "utf-8", "own.txt is not utf-8"),
        (b"a", "klingon", "unknown encoding 'klingon'"),
        (b"a", "hex", "unknown encoding 'hex'"),
        (RUSSIAN.encode("utf-16-le"), None, "own.txt:1 has NUL bytes"),
    ],
)
def test_what_cannot_be_decoded_says_why(content, encoding, message):
    with pytest.raises(spanwise.UsageError, match=message):
        spanwise.read(written("own.txt", content), encoding=encoding)


def test_a_stray_nul_does_not_refuse_a_file(caplog):
    documents = spanwise.read(written("own.csv", "text\nA\0b\nC"))
    assert [each.text for each in documents] == ["A b", "C"]
    assert "own.csv:2 has a NUL byte" in caplog.text


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux allows such a name")
@pytest.mark.parametrize("ending", [".txt", ".conll", ".csv"])
def test_a_file_name_in_latin_1(ending):
    (document,) = spanwise.read(written(os.fsdecode(b"caf\xe9") + ending, "text\tO\nb\tO"))
    assert document.id.startswith("café")
