"""Users' files, as people save them, on their way into `extract`."""

import csv
import datetime
import gzip
import io
import json
import re
import unicodedata
import zipfile

import docx
import openpyxl
import pandas
import pypdfium2
import pytest

import spanwise
from files import written
from support import NAMES, load, run, save, spans, texts_in

ROWS = [
    ["id", "text", "year"],
    ["7", "Åse flew, then “ran”; far.", "2001"],
    ["7", "Bo\nsat.", "2002"],
]
CLEAN = [("7", ROWS[1][1], {"year": "2001"}), ("7", ROWS[2][1], {"year": "2002"})]


def table(rows=ROWS, **dialect):
    out = io.StringIO()
    csv.writer(out, **{"lineterminator": "\n"} | dialect).writerows(rows)
    return out.getvalue()


def seen(*paths, **options):
    return [
        (document.id, document.text, document.meta) for document in spanwise.read(paths, **options)
    ]


def real(shared, name):
    return next(
        path
        for owner in ("titipata", "allenai")
        for path in (shared / "corpora" / owner).rglob(name)
    )


@pytest.fixture
def extract(endpoint):
    endpoint.answer = lambda request: re.findall(r"[A-ZÅ]\w+", texts_in(request)[-1])
    return ["extract", str(save("task.yaml", NAMES)), *endpoint.options]


SAVED = {
    "clean": table(),
    "byte-order mark": table().encode("utf-8-sig"),
    "UTF-16": table(delimiter="\t").encode("utf-16"),
    "Windows-1252": table().encode("cp1252"),
    "CRLF": table(lineterminator="\r\n"),
    "CR": table(lineterminator="\r", quoting=csv.QUOTE_ALL),
    "semicolons": table(delimiter=";"),
    "a space after each comma": "".join(
        f'{first}, "{second}", {third}\n' for first, second, third in ROWS
    ),
    "a stated delimiter": "sep=;\n" + table(delimiter=";"),
    "a title": "Notes\nExported:,today\n\n" + table(),
    "a padded title": "Ward 3, by date;;\n" + table(delimiter=";"),
    "blank rows": table([ROWS[0], [], ROWS[1], ["", "", ""], ROWS[2], []]),
    "header case": table([["ID", " Text ", "year"], *ROWS[1:]]),
    "an empty column": table([[*row, ""] for row in ROWS]),
}


@pytest.mark.parametrize("form", SAVED)
def test_a_table_as_people_save_it(form):
    assert seen(written("notes.csv", SAVED[form])) == CLEAN


def test_a_workbook_with_a_title_numeric_ids_dates_and_another_sheet():
    book = openpyxl.Workbook()
    for row in [["Notes"], [], ["ID", "Text", "seen"], [7.0, "Åse", datetime.date(2001, 2, 3)]]:
        book.active.append(row)
    for row in [["code", "n"], ["a", 1]]:
        (book["Legend"] if "Legend" in book else book.create_sheet("Legend")).append(row)
    book.save("notes.xlsx")
    assert seen("notes.xlsx") == [("7", "Åse", {"seen": "2001-02-03"})]


def test_parquet_json_gzip_and_a_dataframe(endpoint):
    frame = pandas.DataFrame(ROWS[1:], columns=ROWS[0])
    frame.to_parquet("notes.parquet")
    written("notes.json", json.dumps(frame.to_dict("records"), indent=1))
    written("notes.csv.gz", gzip.compress(table().encode()))
    assert seen("notes.parquet", "notes.json", "notes.csv.gz") == CLEAN * 3

    endpoint.says(["Bo"])
    frame = pandas.DataFrame({"a": ["Bo", None], "b": ["x", "y"], "n": [1, None]}, index=["p", "q"])
    documents = spanwise.extract(NAMES, frame, text_column="a", model=endpoint.model())
    assert [(document.id, document.meta) for document in documents] == [
        ("p", {"b": "x", "n": 1}),
        ("q", {"b": "y"}),
    ]
    records = spanwise.to_dataframe(documents)
    assert (records["document"].tolist(), records["name_end"].dropna().tolist()) == (
        ["p", "q"],
        [2],
    )


@pytest.mark.parametrize(
    ("content", "text"),
    [
        ("pmid,Abstract,n\n1,Short,2", "Short"),
        ("who,said\nAnn,It was a long day", "It was a long day"),
        ("text\nOne, two, three", "One, two, three"),
        ('id\ttext\n1\t"Quoted" at the start', '"Quoted" at the start'),
    ],
)
def test_the_text_column_is_found(content, text):
    assert [document[1] for document in seen(written("notes.csv", content))] == [text]


def test_a_doubtful_text_column_is_asked_for(extract):
    written("notes.csv", "before,after\nAnn was ill that day,Bo was well that day")
    assert "--text-column (one of before, after)" in run(*extract, "notes.csv", status=2).stderr
    assert (
        "did you mean 'after'"
        in run(*extract, "notes.csv", "--text-column", "aftr", status=2).stderr
    )
    (document,) = load(run(*extract, "notes.csv", "--text-column", "After").stdout)
    assert (document["text"][:2], list(document["meta"])) == ("Bo", ["before"])


def test_decomposed_accents_ground_and_score(endpoint):
    text = unicodedata.normalize("NFD", "Then Zoë came")
    endpoint.says(["Zoë"])
    gold = written("gold.csv", f"text,name\n{text},Zoë")
    evaluation = spanwise.evaluate(NAMES, gold=gold, model=endpoint.model(), match="span")
    assert (spans(evaluation.predictions[0]), evaluation.headline.score) == ([(5, 9)], 100)


def test_a_folder_is_done_but_for_what_cannot_be_read(extract):
    written("in/a.md", "# Ann")
    written("in/deep/b.html", "<title>Bo</title><script>No</script><p>Cy &amp;\n <b>Di</b><p>Ed")
    for name in (
        "in/broken.pdf",
        "in/broken.xlsx",
        "in/broken.docx",
        "in/broken.parquet",
        "in/broken.xml",
    ):
        written(name, "Not so")
    for name in ("in/.hidden.txt", "in/~$lock.docx", "in/photo.png"):
        written(name, "No")
    done = run(*extract, "in", status=1)
    assert [document["text"] for document in load(done.stdout)] == ["# Ann", "Bo\n\nCy & Di\n\nEd"]
    assert len(re.findall("error: in.broken", done.stderr)) == 5
    assert "photo.png" in done.stderr
    assert len(load(run(*extract, "in/**/*.html").stdout)) == 1
    assert "also an input" in run(*extract, "in", "-o", "in/broken.xlsx", status=2).stderr


def test_a_word_document():
    document = docx.Document()
    paragraph = document.add_paragraph("An")
    paragraph.add_run("n").bold = True
    paragraph.add_run("\tsat.")
    document.add_table(1, 1).cell(0, 0).text = "Bo"
    document.save("note.docx")
    assert seen("note.docx") == [("note.docx", "Ann sat.\n\nBo", {})]


def test_a_pdf_keeps_its_pages(shared, extract):
    paper = real(shared, "N18-3011.pdf")
    run(*extract, paper, "-o", "out.csv")
    rows = pandas.read_csv("out.csv", keep_default_na=False)
    with pypdfium2.PdfDocument(paper) as pdf:
        pages = [re.sub("[\x02\ufffe]", "", page.get_textpage().get_text_range()) for page in pdf]
    assert set(rows["page"]) == set(range(1, len(pages) + 1))
    for row in rows.itertuples():
        assert row.name in pages[row.page - 1]
        assert row.name in row.evidence


def test_a_scan_is_reported(shared, extract, without_ocr):
    with (
        pypdfium2.PdfDocument.new() as pdf,
        pypdfium2.PdfDocument(real(shared, "N18-3011.pdf")) as paper,
    ):
        page, image = pdf.new_page(100, 100), pypdfium2.PdfImage.new(pdf)
        image.set_bitmap(paper[0].render(0.1))
        page.insert_obj(image)
        page.gen_content()
        pdf.save("scan.pdf")
        pdf.import_pages(paper, [0])
        pdf.save("half.pdf")
    assert "may be a scan" in run(*extract, "scan.pdf", status=2).stderr
    assert "partial: no text could be read on page 1" in run(*extract, "half.pdf", status=1).stderr


def test_pubmed_and_jats(shared):
    citation = real(shared, "pubmed-29768149.xml")
    (document,) = spanwise.read(written("set.xml.gz", gzip.compress(citation.read_bytes())))
    assert (document.id, document.meta["year"]) == ("29768149", "2018")
    assert "\n\nMETHODS: " in document.text
    for name in ("pone.0046493.nxml", "1472-6831-8-11.nxml"):
        source = real(shared, name).read_text("utf-8")
        (document,) = spanwise.read(real(shared, name))
        cited = re.findall("<article-title>([^<]{40,})<", source.partition("<ref-list")[2])
        assert re.fullmatch(r"PMC\d+", document.id)
        assert "\n\nDiscussion\n\n" in document.text or "Results and Discussion" in document.text
        assert cited
        assert not any(title in document.text for title in cited[:10])


def bomb():
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("word/document.xml", b" " * 60_000_000)
    return packed.getvalue()


REFUSED = {
    "long.txt": (lambda: "word " * 4_000_001, "more than 20,000,000 characters"),
    "bomb.txt.gz": (lambda: gzip.compress(b" " * 60_000_000), "expands more than 100 times"),
    "bomb.docx": (bomb, "expands more than 100 times"),
    "cut.txt.gz": (lambda: gzip.compress(b"Some words.")[:-9], "not a whole gzip"),
    "deep.xml": (lambda: "<article>" + "<p>" * 200, "nested more than 100"),
    "deep.jsonl": (
        lambda: '{"text": "a", "b": ' + "[" * 300 + "]" * 300 + "}",
        "nested more than 100",
    ),
    "entity.xml": (
        lambda: '<!DOCTYPE a [<!ENTITY b SYSTEM "own.txt">]><article>&b;</article>',
        "XML entities",
    ),
    "other.xml": (lambda: "<notes/>", "not PubMed, JATS or BioC"),
    "open.csv": (lambda: 'id,text\n1,"Ann\n2,Bo\n', "open.csv:2: a quote is not closed"),
    "wide.csv": (lambda: "id,text\n1,Bo\n3,Cy\n2,Ann, then Bo\n", "wide.csv:4: more cells"),
    "twice.csv": (lambda: "text,text\na,b\n", "two columns"),
    "old.doc": (lambda: "x", "cannot read .doc"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_what_is_refused_says_why(name):
    content, message = REFUSED[name]
    with pytest.raises(spanwise.UsageError, match=message):
        spanwise.read(written(name, content()))
