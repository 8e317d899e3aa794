"""Scans are read by OCR, and a mention in a PDF or a picture has its place on the page."""

import shutil
from pathlib import Path

import matplotlib
import pypdfium2
import pytest
from PIL import Image, ImageDraw, ImageFont
from playwright.sync_api import expect
from reportlab.pdfgen.canvas import Canvas

import spanwise
from reviews import Curator, reviewing
from support import NAMES, run, save

pytestmark = pytest.mark.slow

LEFT = [f"the left column has its line {word} here" for word in ("one", "two", "three", "four")]
RIGHT = [f"and the right one has line {word} there" for word in ("five", "six", "seven", "eight")]
WIDTH, HEIGHT = 500, 200


def write_pdf(name, *pages, rotation=0):
    canvas = Canvas(name, (WIDTH, HEIGHT))
    for columns in pages:
        for left, lines in zip((20, 260), columns, strict=False):
            for number, line in enumerate(lines):
                canvas.drawString(left, 150 - 16 * number, line)
        canvas.showPage()
    canvas.save()
    with pypdfium2.PdfDocument(Path(name).read_bytes()) as pdf:
        for each in pdf:
            each.set_rotation(rotation)
        pdf.save(name)
    return name


def draw(name, number=0):
    with pypdfium2.PdfDocument(name) as pdf:
        return pdf[number].render(scale=2).to_pil().convert("L")


@pytest.fixture(autouse=True)
def small_pictures(monkeypatch):
    monkeypatch.setattr("spanwise.io.pdf.ocr._PIXELS", 1000)


@pytest.fixture
def extract(endpoint):
    def extract(file, *names, out="found.jsonl"):
        endpoint.says({"records": [{"name": name} for name in names]})
        run("extract", save("task.yaml", NAMES), file, "-o", out, *endpoint.options)
        return spanwise.read(out)[0]

    return extract


def test_a_real_page_keeps_its_columns_though_a_box_reaches_over_the_gutter(shared, monkeypatch):
    monkeypatch.setattr("spanwise.io.pdf.ocr._PIXELS", 2339)
    with pypdfium2.PdfDocument(next(shared.glob("corpora/allenai/*/*/tests/pdf/N18*"))) as paper:
        picture = paper[7].render(scale=200 / 72).to_pil().convert("L")
    picture.save("references.pdf", resolution=200, quality=90)
    text = spanwise.read("references.pdf")[0].text
    places = [text.index(name) for name in ("Augenstein", "Hochreiter", "Krallinger", "Xiong")]
    assert places == sorted(places)


@pytest.mark.parametrize("degrees", [1, 90, 180])
def test_a_scan_reads_in_order_however_it_lay(extract, degrees):
    picture = draw(write_pdf("own.pdf", [LEFT, RIGHT]))
    picture.rotate(degrees, Image.BICUBIC, expand=degrees > 1, fillcolor=255).save("scan.png")
    document = extract("scan.png", "seven")
    assert document.text.split() == " ".join(LEFT + RIGHT).split()
    assert (document.status, document.meta["ocr_pages"]) == ("ok", [1])
    assert '"isOcr":true' in spanwise.show([document]).html
    run("facts", "task.yaml", "found.jsonl", "-o", "facts.html")
    assert "page 1, by OCR" in Path("facts.html").read_text()
    (box,) = document.records[0]["name"].boxes
    middle = {1: (0.82, 0.38), 90: (0.39, 0.18), 180: (0.18, 0.61)}[degrees]
    assert ((box.left + box.right) / 2, (box.top + box.bottom) / 2) == pytest.approx(
        middle, abs=0.04
    )


def test_only_scanned_pages_get_ocr_and_only_once(monkeypatch):
    draw(write_pdf("own.pdf", [["It was scanned."]])).save("scan.pdf", resolution=144)
    with pypdfium2.PdfDocument(write_pdf("typed.pdf", [["It was typed."]])) as pdf:
        pdf.import_pages(pypdfium2.PdfDocument("scan.pdf"))
        pdf.save("both.pdf")
    (document,) = spanwise.read("both.pdf")
    assert (document.text, document.meta["ocr_pages"]) == ("It was typed.\nIt was scanned.\n", [2])
    monkeypatch.delattr("spanwise.io.pdf.ocr._load_engine")
    assert spanwise.read("both.pdf") == [document]


def test_a_folder_may_hold_faxes_figures_and_broken_pictures(endpoint, home):
    Path("in").mkdir()
    first, second = (draw(write_pdf("own.pdf", [[words]])) for words in ("First page", "And more"))
    first.convert("1", dither=0).save("in/fax.tif", save_all=True, append_images=[second])
    Image.new("RGBA", (50, 50)).save("in/figure.png")
    Path("in/broken.jpg").write_bytes(b"none")
    flags = "in", "-o", "found.jsonl", "--no-cache", *endpoint.options
    told = run("extract", save("task.yaml", NAMES), *flags, status=1).stderr
    assert ("broken.jpg is not a whole picture" in told, "figure.png: articles and" in told) == (
        True,
        True,
    )
    assert [each.text for each in spanwise.read("found.jsonl")] == ["First page\nAnd more\n"]
    assert not (home / "ocr").exists()


def test_print_that_ocr_cannot_read_is_reported_and_a_photograph_is_not(endpoint):
    samples = Path(matplotlib.get_data_path())
    russian = Image.new("L", (1000, 400), 255)
    font = ImageFont.truetype(samples / "fonts" / "ttf" / "DejaVuSans.ttf", 24)
    words = "Пациент принимал аспирин и отметил сильную головную боль\n" * 4
    ImageDraw.Draw(russian).multiline_text((40, 40), words, font=font, spacing=12)
    russian.save("russian.png")
    assert (
        "OCR cannot read russian.png" in run("convert", "russian.png", "o.jsonl", status=2).stderr
    )
    others = [russian.copy(), Image.open(samples / "sample_data" / "grace_hopper.jpg").convert("L")]
    draw(write_pdf("own.pdf", [LEFT])).save("all.tif", save_all=True, append_images=others)
    run(
        "extract", save("task.yaml", NAMES), "all.tif", "-o", "o.jsonl", *endpoint.options, status=1
    )
    (document,) = spanwise.read("o.jsonl")
    assert (document.status, document.text[:8]) == ("partial", "the left")
    assert "OCR cannot read much of page 2;" in document.reason


def test_without_the_extra_the_message_names_it(without_ocr):
    Path("in").mkdir()
    Image.new("L", (9, 9)).save("in/scan.png")
    for source in ("in/scan.png", "in"):
        assert "spanwise[ocr]" in run("convert", source, "out.jsonl", status=2).stderr


@pytest.mark.parametrize("rotation", [0, 90, 180, 270])
def test_a_mention_has_a_box_around_its_ink_on_each_line(extract, rotation):
    write_pdf("own.pdf", [["Nothing."]], [["Zorba-", "mide"]], rotation=rotation)
    boxes = extract("own.pdf", "Zorbamide").records[0]["name"].boxes
    picture = draw("own.pdf", 1)
    left, top, right, bottom = picture.point(lambda value: 255 - value).getbbox()
    ink = left / picture.width, top / picture.height, right / picture.width, bottom / picture.height
    lows, highs = zip(*(((b.left, b.top), (b.right, b.bottom)) for b in boxes), strict=True)
    around = [*map(min, *lows), *map(max, *highs)]
    assert ([box.page for box in boxes], around) == ([2, 2], pytest.approx(ink, abs=0.025))


def test_the_reading_pages_cut_a_record_out_of_its_page(extract, page):
    extract(write_pdf("own.pdf", [LEFT, RIGHT]), "seven")
    run("convert", "found.jsonl", "found.html")
    page.goto(Path("found.html").resolve().as_uri())
    page.locator(".records li").click()
    expect(page.locator(".cutout rect")).to_have_count(1)
    page.locator(".cutout").click()
    expect(page.locator(".cutout")).to_have_attribute("viewBox", "0 0 1600 640")
    run("facts", "task.yaml", "found.jsonl", "-o", "facts.html")
    page.goto(Path("facts.html").resolve().as_uri())
    page.locator("tr.fact").click()
    expect(page.locator(".cutout rect")).to_have_count(1)
    with reviewing("found.jsonl", "--task", "task.yaml") as url:
        Curator(page, url).press("j")
        expect(page.locator(".cutout rect")).to_have_count(1)
    shutil.copy(write_pdf("other.pdf", [RIGHT, LEFT]), "own.pdf")
    assert "image/webp" not in spanwise.show(spanwise.read("found.jsonl")).html
