"""Mail, Rich Text, OpenDocument and TEI; labels of whole texts; relations over tokens."""

import json
import zipfile
from email.message import EmailMessage

import pyarrow.parquet
import pytest

import spanwise
from files import marked, text_of, written
from support import save

TOPICS = {
    "instruction": "Say.",
    "fields": {"topic": {"kind": "label", "labels": ["food", "price"]}},
}


@pytest.mark.parametrize(("subtype", "charset"), [("plain", "cp1252"), ("html", "utf-8")])
def test_a_mail_gives_its_body_and_names_its_attachments(subtype, charset, caplog):
    message = EmailMessage()
    message["Subject"], message["Date"] = "Größe", "5 Mar 2020 23:30 -0800"
    body = "50 µg – no more" if subtype == "plain" else "<p>50 &micro;g – <b>no</b> more</p>"
    message.set_content(body, subtype, charset, cte="base64")
    message.add_attachment(b"%PDF", "application", "pdf", filename="form.pdf")
    (document,) = spanwise.read(written("own.eml", bytes(message)))
    assert (document.text, document.meta) == (
        "50 µg – no more",
        {"subject": "Größe", "date": "2020-03-05"},
    )
    assert "form.pdf" in caplog.text


def test_a_mail_that_names_no_charset_is_read_as_any_text_is():
    assert text_of(written("own.eml", "Date: soon\r\n\r\n50 µg\r\nof it\r\n")) == "50 µg\nof it"


@pytest.mark.parametrize("end", [" \r\n", "\r"])
def test_a_mail_is_decoded_however_its_lines_end(end):
    lines = "Content-Transfer-Encoding: quoted-printable", "", "50 =C2=B5g of zorba=", "mide"
    assert text_of(written("own.eml", end.join(lines))) == "50 µg of zorbamide"


@pytest.mark.parametrize("name", ["own.rtf", "own.txt"])
def test_rich_text_keeps_the_value_of_every_number(name):
    source = (
        r"{\rtf1\ansi\ansicpg1252{\fonttbl{\f0 Arial;}{\f1\ftech\fcharset2 Symbol;}}\f0 "
        r"10{\super 3} and 10\super 4\nosupersub  cells, 50 {\f1 m}g{\v  unseen}{\deleted  gone}"
        r" \'e9\u-10179?\u-8704?\par a\cell b\cell\row}"
    )
    assert text_of(written(name, source)) == "10³ and 10⁴ cells, 50 μg é😀\n\na | b"


def test_rich_text_keeps_its_notes_text_boxes_and_rows():
    source = (
        r"{\rtf1 Take 10{\super\chftn{\*\footnote\pard\plain{\super\chftn} Or 10{\super 2}.}} mg"
        r"{\shp{\*\shpinst{\shptxt Boxed \{x\}.\par}}} at {\mmath{\*\moMath t}}.\par"
        r"\pard\intbl a\par b\cell c\cell\row\pard End}"
    )
    paragraphs = "Take 10 [1] mg at \ufffd.", "a b | c", "End", "Boxed {x}.", "[1] Or 10²."
    assert text_of(written("own.rtf", source)) == "\n\n".join(paragraphs)


def test_an_opendocument_text_reads_as_a_word_file_does():
    spaces = " ".join(f'xmlns:{name}="urn:{name}"' for name in ("o", "t", "s"))
    content = f"""<o:document-content {spaces}><o:automatic-styles>
      <s:style s:name="Up"><s:text-properties s:text-position="super 58%"/></s:style>
      <s:style s:name="T1" s:parent-style-name="Up"/></o:automatic-styles><o:body><o:text>
      <t:tracked-changes><t:p>gone</t:p></t:tracked-changes><t:h t:outline-level="1">Dose</t:h>
      <t:p>10<t:span t:style-name="T1">3</t:span><t:s/>cells<t:note>
      <t:note-citation>1</t:note-citation><t:note-body><t:p>Or so.</t:p></t:note-body></t:note
      ><o:annotation><t:p>Why?</t:p></o:annotation>.</t:p>
      <t:table><t:table-row><t:table-cell><t:p>a</t:p></t:table-cell><t:table-cell><t:p>b</t:p>
      </t:table-cell></t:table-row></t:table></o:text></o:body></o:document-content>"""
    with zipfile.ZipFile("own.odt", "w") as archive:
        archive.writestr("content.xml", content)
    assert text_of("own.odt") == "Dose\n\n10³ cells [1].\n\na | b\n\n[1] Or so."


def test_tei_has_its_sections_and_no_references():
    source = """<TEI xmlns="http://www.tei-c.org/ns/1.0"><teiHeader><fileDesc><titleStmt>
      <title>T</title></titleStmt>
      <sourceDesc><idno type="DOI">10.1/x</idno></sourceDesc></fileDesc></teiHeader>
      <text><body><div><head n="1">Results</head></div><div><head n="1.1">Rash</head>
      <p><s>Nine had one <ref type="bibr">[1]</ref>.</s><s>Two left.</s></p></div>
      <figure><head>Table 1</head><label>1</label>
      <table><row><cell>a</cell><cell>b</cell></row></table></figure></body>
      <back><div><listBibl><biblStruct>Old</biblStruct></listBibl></div></back></text></TEI>"""
    (document,) = spanwise.read(written("own.xml", source))
    assert (
        document.text == "T\n\nResults\n\nRash\n\nNine had one [1]. Two left.\n\nTable 1\n\na | b"
    )
    sections = [name for _, name in document.meta["section_starts"]]
    assert (document.id, sections) == (
        "10.1/x",
        ["Title", "Results", "Results > Rash", "Figures and tables"],
    )


@pytest.mark.parametrize(
    "both",
    [
        {"topic": ["food", "price"]},
        {"label": "food#price"},
        {"label": {"choices": ["food", "price"]}},
        {"cats": {"food": 1.0, "price": 1.0}},
        {"cats": {"food": "1", "price": True}},
        {"labels": [1, 0], "labels_text": ["food", "price"]},
    ],
)
def test_labels_of_whole_texts_are_read_as_tools_export_them(both):
    key = next(iter(both))
    rows = {"text": "A"} | both, {"text": "B", key: []}, {"text": "C"}, {"text": "D", key: -1}
    documents = spanwise.read(save("own.jsonl", *rows), task=TOPICS)
    found = [(each.text, [record["topic"] for record in each.records]) for each in documents]
    assert found == [("A", ["food", "price"]), ("B", [])]


@pytest.mark.parametrize("flag", [0.9, "n/a", None])
def test_a_flag_that_is_neither_one_nor_zero_is_refused(flag):
    with pytest.raises(spanwise.UsageError, match=r'own\.jsonl:1: "food" has the value'):
        spanwise.read(save("own.jsonl", {"text": "A", "cats": {"food": flag}}), task=TOPICS)


def test_numbers_take_their_names_from_the_file_and_never_from_the_task():
    features = {"label": {"names": ["price", "food"]}}
    table = pyarrow.table({"text": ["A"], "label": [0]})
    named = table.replace_schema_metadata(
        {"huggingface": json.dumps({"info": {"features": features}})}
    )
    pyarrow.parquet.write_table(named, "named.parquet")
    pyarrow.parquet.write_table(table, "bare.parquet")
    assert marked("named.parquet", task=TOPICS) == [("price",)]
    with pytest.raises(spanwise.UsageError, match="does not name them"):
        spanwise.read("bare.parquet", task=TOPICS)


def test_treebank_escapes_are_undone():
    assert text_of(written("own.conll", "``\tO\n-lrb-\tO\n1\\/2\tB-N\n''\tO\n")) == '" ( 1/2 "'
    row = {"text": "“Oslo” (x)", "tokens": ["``", "Oslo", "''", "-LRB-", "x", "-RRB-"]}
    assert text_of(save("own.jsonl", row | {"ner_tags": ["O", "B-LOC", *"OOOO"]})) == row["text"]


WORDS = ["Acme", "-lrb-", "UK", "-rrb-", "hired", "Bo"]
PLACES = {"subj_start": 0, "subj_end": 0, "obj_start": 5, "obj_end": 5}
SPANS = [{"type": "ORG", "start": 0, "end": 1}, {"type": "PER", "start": 5, "end": 6}]
JOBS = {"firm": "mention", "kind": {"kind": "label", "labels": ["employs"]}, "person": "mention"}


@pytest.mark.parametrize(
    "rows",
    [
        [{"token": WORDS, "relation": label, **PLACES} for label in ("employs", "no_relation")],
        [
            {
                "tokens": WORDS,
                "entities": SPANS,
                "relations": [{"type": "employs", "head": 0, "tail": 1}],
            }
        ],
        [{"doc_key": "a", "sentences": [WORDS], "relations": [[[0, 0, 5, 5, "employs"]]]}],
    ],
)
def test_relations_over_tokens_fit_a_task_of_ones_own(rows):
    file = save("own.jsonl", *rows)
    assert text_of(file) == "Acme ( UK ) hired Bo"
    assert marked(file, task={"instruction": "Find.", "fields": JOBS}) == [
        ("Acme", "employs", "Bo")
    ]
