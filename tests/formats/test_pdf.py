"""A PDF's text reads as its pages look."""

import pytest
from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import SimpleDocTemplate, Table

import spanwise
from files import text_of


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
