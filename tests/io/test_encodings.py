"""Bytes become text."""

import os
import sys

import pytest

import spanwise
from files import text_of, written
from support import NAMES, load, run, save

RUSSIAN = "Сыпь прошла."


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
@pytest.mark.parametrize("text", ["½ dose", "5 µg at 37 °C\r\n", "a\n" * 300_000 + "é"], ids=len)
def test_a_text_in_the_usual_encodings(text, encoding):
    assert text_of(written("own.txt", text.encode(encoding))) == text


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("После второй дозы появилась сыпь.", "cp1251"),
        ("二回目の投与のあとで発疹が出た。", "shift_jis"),
        ("第二次服药后出现了皮疹和头痛。", "gb18030"),
        ("Μετά τη δεύτερη δόση εμφανίστηκε εξάνθημα.", "cp1253"),
        ("Une éruption est apparue après la deuxième dose.", "cp1252"),
        (RUSSIAN, "utf-16-le"),
    ],
)
def test_other_encodings_are_detected(text, encoding):
    assert text_of(written("own.txt", text.encode(encoding))) == text


@pytest.mark.parametrize(
    ("text", "encoding"),
    [("두 번째 투여 후 발진이 생겼다", "euc-kr"), ("第二次服藥後出現皮疹。", "big5")],
)
def test_an_encoding_that_cannot_be_told_is_refused(text, encoding):
    with pytest.raises(spanwise.UsageError, match="--encoding"):
        text_of(written("own.txt", text.encode(encoding)))


@pytest.mark.parametrize("name", ["own.txt", "own.csv", "own.jsonl"])
def test_a_stray_byte_harms_only_itself_and_its_document_is_not_ok(name, endpoint):
    form = {"own.txt": "{}", "own.csv": "text\n{}\nSo.", "own.jsonl": '{{"text": "{}"}}'}[name]
    written(name, form.format("Zoë took ½ mg#").encode().replace(b"#", b"\x9d"))
    done = run("extract", save("task.yaml", NAMES), name, *endpoint.options, status=1)
    damaged, *others = load(done.stdout)
    assert (damaged["text"], damaged["status"]) == ("Zoë took ½ mg\ufffd", "partial")
    assert [document["status"] for document in others] == ["ok"] * (name == "own.csv")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_replacement_character_that_a_file_really_holds_is_no_fault(encoding):
    assert spanwise.read(written("own.txt", "a \ufffd".encode(encoding)))[0].status == "ok"


def test_a_stray_byte_in_a_declared_charset_makes_its_document_partial():
    page = f"<meta charset=shift_jis>{RUSSIAN}".encode("shift_jis") + b"\x81 a"
    (document,) = spanwise.read(written("own.html", page))
    assert (document.text, document.status) == (f"{RUSSIAN}\ufffd a", "partial")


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
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", None, "own.txt is not plain text"),
    ],
)
def test_what_cannot_be_decoded_says_why(content, encoding, message):
    with pytest.raises(spanwise.UsageError, match=message):
        spanwise.read(written("own.txt", content), encoding=encoding)


def test_a_stray_nul_does_not_refuse_a_file():
    documents = spanwise.read(written("own.csv", "text\nA\0b\nC"))
    assert [document.text for document in documents] == ["A b", "C"]


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux allows such a name")
@pytest.mark.parametrize("ending", [".txt", ".conll", ".csv"])
def test_a_file_name_in_latin_1(ending):
    (document,) = spanwise.read(written(os.fsdecode(b"caf\xe9") + ending, "text\tO\nb\tO"))
    assert document.id.startswith("café")
