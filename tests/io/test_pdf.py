"""A PDF's text reads as its pages look."""

import pytest
from PIL import Image
from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import SimpleDocTemplate, Table

import spanwise
from files import text_of
from support import NAMES, run, save


def pdf(*pages, head=None, foot=None):
    """Write a PDF. In a line, every second part between bars is a superscript."""
    canvas = Canvas("own.pdf")
    for number, lines in enumerate(pages, start=41):
        canvas.setFont("Helvetica", 10)
        for height, margin in ((810, head), (30, foot)):
            canvas.drawString(72, height, (margin or "").format(number))
        text = canvas.beginText(72, 770)
        for line in lines:
            for index, part in enumerate(line.split("|")):
                text.setFont("Helvetica", 7 if index % 2 else 10, leading=12)
                text.setRise(4 * (index % 2))
                text.textOut(part)
            text.textLine()
        canvas.drawText(text)
        canvas.showPage()
    canvas.save()
    return "own.pdf"


@pytest.mark.parametrize(
    ("end", "start", "joined"),
    [
        ("CD-", "19", "CD-19"),
        ("non-", "Hodgkin", "non-Hodgkin"),
        ("5-", "15", "5-15"),
        ("HIV-", "infected", "HIV-infected"),
        ("long-", "acting", "long-acting"),
        ("quellimab-", "resistant", "quellimab-resistant"),
        ("thera-", "pist", "therapist"),
        ("quelli-", "mab", "quellimab"),
        ("pre-", "and", "pre-\nand"),
        ("p-", "value", "p-value"),
        ("fore-", "arm", "forearm"),
        ("re-", "cover", "re-cover"),
        ("co-", "amoxiclav", "co-amoxiclav"),
        ("alpha-", "synuclein", "alpha-synuclein"),
        ("co-", "deine", "codeine"),
    ],
)
def test_a_hyphen_at_the_end_of_a_line(end, start, joined):
    lines = [f"They re-cover it with {end}", f"{start} today."]
    assert text_of(pdf(lines)) == f"They re-cover it with {joined} today.\n"


def test_superscripts_stay_apart():
    lines = ["We gave 2 x 10|6| cells per m|2|,", "as in 2019|12,13| and |18|F scans."]
    assert text_of(pdf(lines)) == "We gave 2 x 10⁶ cells per m²,\nas in 2019¹²,¹³ and ¹⁸F scans.\n"


def test_page_numbers_and_running_heads_stay_out_of_sentences():
    pages = [["It began.", "The dose was"], ["5 mg in the treat-"], ["ment group.", "12"]]
    (document,) = spanwise.read(pdf(*pages, head="Own Journal 7:{}", foot="- {} -"))
    assert document.text == "It began.\nThe dose was\n5 mg in the treatment group.\n12\n"
    assert document.meta == {"page_starts": [0, 23, 40], "running_heads": ["Own Journal 7:41"]}


def test_a_table_that_goes_on_over_the_page_keeps_its_header():
    pages = [["Drug Dose", f"Zorbex {dose}", "a", "b"] for dose in (5, 6)]
    assert text_of(pdf(*pages)).count("Drug Dose\nZorbex") == 2


@pytest.mark.parametrize(
    ("rows", "lines"),
    [
        (
            [["Drug", "Rash", "Pain"], ["Zinc", "", 12], ["Iron", 12, ""]],
            ["Drug | Rash | Pain", "Zinc | | 12", "Iron | 12 |"],
        ),
        ([["Placebo", "rash", 2]] * 150, ["Placebo | rash | 2"] * 150),
        ([[1], [2], [3]], ["1", "2", "3"]),
    ],
    ids=["empty cells", "rows that repeat", "single digits"],
)
def test_a_table_keeps_its_rows_and_cells(rows, lines):
    SimpleDocTemplate("own.pdf").build([Table(rows)])
    assert text_of("own.pdf").splitlines() == lines


PROSE = [
    "Twelve children with a mild fever were given quellimab",
    "15 mg twice a day, and their parents kept a diary of",
    "what they saw. Three of them had a headache on the",
    "second day, and one child had a rash on both arms",
    "that went away by itself. No child had to stay in the",
    "hospital, and all of them were back at school within",
    "a week of the last dose, which we had hoped for from",
    "the start. The diaries were then read by two nurses.",
]


def drawn(*pieces, size=9):
    """Write a page of (x, row, text) in this order."""
    canvas = Canvas("own.pdf")
    canvas.setFont("Helvetica", size)
    for x, row, text in pieces:
        canvas.drawString(x, 700 - 12 * row, str(text))
    canvas.save()
    return "own.pdf"


@pytest.mark.parametrize("margin", [40, 54, 500])
@pytest.mark.parametrize("apart", [False, True])
@pytest.mark.parametrize("step", [1, 5])
def test_line_numbers_are_left_out(margin, apart, step):
    lines = [(72, row, line) for row, line in enumerate(PROSE * 2)]
    numbers = [(margin, row, row + 30) for row in range(0, len(lines), step)]
    pieces = (
        lines + numbers
        if apart
        else sorted(lines + numbers, key=lambda piece: (piece[1], piece[0]))
    )
    assert text_of(drawn(*pieces)).splitlines() == PROSE * 2


def test_the_numbers_of_a_list_or_a_table_stay():
    items = ["Give the first dose with food.", "Wait for a day.", "Take a sample of blood."] * 2
    pieces = [
        piece for row, item in enumerate(items) for piece in ((72, row, row + 1), (95, row, item))
    ]
    assert text_of(drawn(*pieces)).splitlines()[2] == "3 Take a sample of blood."
    pieces += [(300, row, "5 mg") for row in range(len(items))]
    assert "2 | Wait for a day. | 5 mg" in text_of(
        drawn(*sorted(pieces, key=lambda piece: piece[1]))
    )


@pytest.mark.parametrize("order", ["across", "right first", "left first"])
@pytest.mark.parametrize("drop", [0, 0.4])
def test_two_columns_are_read_one_after_the_other(order, drop):
    left = [(50, row, line) for row, line in enumerate(PROSE[:4])]
    right = [(310, row + drop, line) for row, line in enumerate(PROSE[4:])]
    across = [piece for pair in zip(left, right, strict=True) for piece in pair]
    pieces = {"across": across, "right first": right + left, "left first": left + right}[order]
    title = (200, -2, "A title that runs over both of the columns")
    assert text_of(drawn(title, *pieces)).splitlines() == [title[2], *PROSE]


def test_text_that_nobody_can_see_is_left_out_but_that_over_a_scan_is_read():
    canvas = Canvas("own.pdf")
    canvas.rect(60, 590, 300, 70, fill=1)
    canvas.drawInlineImage(Image.new("L", (9, 9), 230), 60, 390, 300, 40)
    for height, grey, mode, words in [
        (750, 0, 0, "Black on white."),
        (700, 1, 0, "White on white."),
        (640, 1, 0, "White on black."),
        (610, 0, 0, "Black on black."),
        (500, 0, 3, "Not drawn."),
        (400, 0, 3, "From OCR."),
    ]:
        canvas.saveState()
        canvas.setFillGray(grey)
        canvas.drawString(72, height, words, mode)
        canvas.restoreState()
    canvas.save()
    assert text_of("own.pdf").splitlines() == ["Black on white.", "White on black.", "From OCR."]


def test_a_scanned_page_makes_its_document_partial_and_is_not_retried(endpoint, without_ocr):
    canvas = Canvas("own.pdf")
    canvas.drawString(72, 700, "In Oslo.")
    for stamp in ("", "Downloaded from the library"):
        canvas.showPage()
        canvas.drawInlineImage(Image.new("L", (9, 9), 200), 0, 0, 590, 840)
        canvas.drawString(72, 20, stamp)
    canvas.save()
    flags = ["own.pdf", "-o", "found", "--append", "--no-cache", *endpoint.options]
    assert "page 2, 3" in run("extract", save("task.yaml", NAMES), *flags, status=1).stderr
    assert "to do: nothing" in run("extract", "task.yaml", *flags).stderr
    assert [spanwise.read(file)[0].status for file in ("own.pdf", "found")] == ["partial"] * 2
