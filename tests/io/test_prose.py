"""No number, unit, symbol or name changes between a Word, HTML or JATS file and its text."""

import re
from html import escape

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import spanwise
from files import jats_file, text_of, word_file, word_run, written
from support import NAMES, read, spans

RAISED = '<w:vertAlign w:val="superscript"/>'
LOWERED = '<w:vertAlign w:val="subscript"/>'


def word_fraction(above, below):
    parts = (
        f"<m:num><m:r><m:t>{above}</m:t></m:r></m:num><m:den><m:r><m:t>{below}</m:t></m:r></m:den>"
    )
    return f"<m:oMath><m:f>{parts}</m:f></m:oMath>"


def word_table(*rows):
    cells = ("".join(f"<w:tc><w:p>{cell}</w:p></w:tc>" for cell in row) for row in rows)
    return "<w:tbl>" + "".join(f"<w:tr>{row}</w:tr>" for row in cells) + "</w:tbl>"


def xml_table(*rows):
    cells = ("".join(f"<td>{cell}</td>" for cell in row) for row in rows)
    return "<table>" + "".join(f"<tr>{row}</tr>" for row in cells) + "</table>"


WRITERS = {
    "docx": {
        "plain": word_run,
        "bold": lambda text: word_run(text, "<w:b/>"),
        "sup": lambda text: word_run(text, RAISED),
        "sub": lambda text: word_run(text, LOWERED),
        "cite": lambda text: f'<w:hyperlink w:anchor="r">{word_run(text, RAISED)}</w:hyperlink>',
        "hidden": lambda text: word_run(text, "<w:vanish/>"),
        "fraction": word_fraction,
        "paragraph": "<w:p>{}</w:p>".format,
        "table": word_table,
        "file": word_file,
    },
    "html": {
        "plain": str,
        "bold": "<b>{}</b>".format,
        "sup": "<sup>{}</sup>".format,
        "sub": '<span style="vertical-align: sub">{}</span>'.format,
        "cite": '<sup><a href="#r">{}</a></sup>'.format,
        "hidden": "<span hidden>{}</span>".format,
        "fraction": "<math><mfrac><mn>{}</mn><mn>{}</mn></mfrac></math>".format,
        "paragraph": "<p>{}".format,
        "table": xml_table,
        "file": lambda body: written("own.html", body),
    },
    "jats": {
        "plain": str,
        "bold": "<bold>{}</bold>".format,
        "sup": "<sup>{}</sup>".format,
        "sub": "<sub>{}</sub>".format,
        "cite": '<xref ref-type="bibr">{}</xref>'.format,
        "hidden": "<!--{}-->".format,
        "fraction": (
            "<mml:math><mml:mfrac><mml:mn>{}</mml:mn><mml:mn>{}</mml:mn></mml:mfrac></mml:math>"
        ).format,
        "paragraph": "<p>{}</p>".format,
        "table": xml_table,
        "file": jats_file,
    },
}

WHOLE = st.integers(0, 999).map(str)
NUMBER = WHOLE | st.builds("{}.{}".format, WHOLE, WHOLE)
UNIT = st.sampled_from([" µg", " °C", "%", " mL/h", " ≥ ", " ± ", " × ", " <", " IL-", " log", " "])
PIECE = st.one_of(
    st.tuples(st.sampled_from(["sup", "sub"]), NUMBER),
    st.tuples(st.sampled_from(["cite", "hidden"]), WHOLE),
    st.tuples(st.just("fraction"), WHOLE, WHOLE),
)
VALUE = st.tuples(NUMBER, PIECE, st.just("") | NUMBER, UNIT)
LEVEL = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹₀₁₂₃₄₅₆₇₈₉", "0123456789" * 2)


def values_in(text):
    """List each number with the way in which it is set, and each unit."""
    matches = re.findall(r"([⁰¹²³⁴-⁹]+|\^[\d.]+)|([₀-₉]+|_[\d.]+)|\[(\d+)\]|([0-9.]+)|(\S)", text)
    kinds = ("sup", "sub", "cite", "plain", "unit")
    return [
        (kind, group.translate(LEVEL).lstrip("^_"))
        for groups in matches
        for kind, group in zip(kinds, groups, strict=True)
        if group
    ]


@pytest.mark.parametrize("kind", WRITERS)
@settings(max_examples=40)
@given(
    values=st.lists(VALUE, min_size=1, max_size=5), in_table=st.booleans(), cut=st.integers(0, 3)
)
def test_every_value_is_unchanged(kind, values, in_table, cut):
    write = WRITERS[kind]
    source, expected = "", []
    for number, (style, *inner), following, unit in values:
        following = "" if style == "hidden" else following
        source += write["plain"](number[:cut]) + write["bold"](number[cut:]) + write[style](*inner)
        source += write["plain"](following + escape(unit))
        expected += [("plain", number)]
        if style == "fraction":
            expected += [("plain", inner[0]), ("unit", "/"), ("plain", inner[1])]
        elif style != "hidden":
            expected += [(style, inner[0])]
        expected += values_in(following + unit)
    body = write["table"](["", source]) if in_table else write["paragraph"](source)
    assert values_in(text_of(write["file"](body))) == [("unit", "|")] * in_table + expected


@pytest.mark.parametrize(
    ("source", "text"),
    [
        ("2 × 10<sup>−</sup><sup>3</sup> mol", "2 × 10⁻³ mol"),
        ("CD4<sup>+</sup> and Ca<sup>2+</sup> on the 3<sup>rd</sup>", "CD4+ and Ca²⁺ on the 3rd"),
        ("Apc<sup>Min/+</sup> and 10<sup>4.5</sup>", "Apc^(Min/+) and 10^4.5"),
        ("IC<sub>50</sub>, H<sub>2</sub>O and log<sub>10</sub>5", "IC50, H2O and log₁₀5"),
        ("2<sup>1</sup>/<sub>2</sub>", "2¹/₂"),
        ('10<sup>4</sup><sup><a href="#1">1</a>,<a href="#2">2</a></sup>.', "10⁴ [1,2]."),
        ('p53<sup class="reference"><a href="#n">[7]</a></sup>', "p53 [7]"),
        ("Take <s>50</s>100 <del>2</del>mg", "Take ~~50~~100 mg"),
        ('5 <font face="Symbol">m</font>g of <img alt="β">-carotene', "5 μg of β-carotene"),
        ("hepa&shy;rin", "heparin"),
        ('<script src="a.js"/><p>5 <img alt="[mu]">g <input type=checkbox checked>', "5 μg ☒"),
        (
            '10<span style="position:relative;top:-.5em">4</span> or 2<a href="#n">1</a>',
            "10⁴ or 2 1",
        ),
        ("<div style='display:flex'><span>12</span><span>34</span></div>", "12 34"),
        ("<table><tr><td>1<td style='visibility:hidden'>2<td>3</table>", "1 | | 3"),
        ("<noscript><style>p{display:none}</style></noscript><p>1", "1"),
        (
            "<style>b :is(i, p){display:none} p{display:block}</style><p>1",
            "1",
        ),
        ("<meta charset=iso-8859-1>5–10 µg", "5–10 µg"),
        (
            "<style>.a{display:none} .a.b{display:inline}</style><i class=a>1</i><i class='a b'>2",
            "2",
        ),
        ("<style>@media print{i{display:none}} u{vertical-align:super}</style><i>10<u>2", "10²"),
        ("<style>body{display:none}</style><p>1<span style='display:block'>2", "1\n\n2"),
        ("<math><msqrt><mi>x</mi><mo>+</mo><mn>1</mn></msqrt><annotation>y</annotation>", "√(x+1)"),
        ("<table><tr><td rowspan=2>a<td colspan=2>b<tr><td>c<td>d</table>", "a | b |\n\n| c | d"),
        ("<table><tr><td><h1>a</h1><p>b<td>c</table>", "a\n\nb\n\nc"),
        ("<div><font>a" * 500, "\n\n".join("a" * 500)),
    ],
    ids=lambda value: value[:20],
)
def test_a_web_page(source, text):
    assert text_of(written("own.html", source)) == text


def field(code, result):
    begin, end = (f'<w:r><w:fldChar w:fldCharType="{edge}"/></w:r>' for edge in ("begin", "end"))
    return f"{begin}<w:r><w:instrText>{code}</w:instrText></w:r>{result}{end}"


DRAWING = (
    "<w:r><mc:AlternateContent><mc:Choice><w:drawing><x:width>40</x:width>{0}</w:drawing>"
    "</mc:Choice><mc:Fallback><w:pict>{0}</w:pict></mc:Fallback></mc:AlternateContent></w:r>"
).format(f"<w:txbxContent><w:p>{word_run('Boxed')}</w:p></w:txbxContent>")
STYLES = (
    f'<w:style w:type="character" w:styleId="Up"><w:rPr>{RAISED}</w:rPr></w:style>'
    '<w:style w:type="character" w:styleId="Power"><w:basedOn w:val="Up"/></w:style>'
    '<w:style w:type="character" w:styleId="Hint"><w:rPr><w:vanish/></w:rPr></w:style>'
)


@pytest.mark.parametrize(
    ("middle", "text"),
    [
        ('<w:r><w:sym w:font="Symbol" w:char="F0B1"/></w:r>', "10±2"),
        (word_run("\uf0b4m", '<w:rFonts w:ascii="Symbol"/>'), "10×μ2"),
        (word_run("3", '<w:rStyle w:val="Power"/>'), "10³2"),
        (word_run("3", '<w:position w:val="8"/>'), "10³2"),
        (word_run("7", '<w:rStyle w:val="Hint"/>'), "102"),
        (word_run("7", '<w:rStyle w:val="Hint"/><w:vanish w:val="0"/>'), "1072"),
        (f'<w:fldSimple w:instr="REF a">{word_run(".")}</w:fldSimple>', "10.2"),
        (f"<w:del>{word_run('7')}</w:del><w:ins>{word_run('.')}</w:ins>", "10.2"),
        ('<w:r><w:br w:type="page"/></w:r>', "10 2"),
        ("<w:r><w:noBreakHyphen/></w:r>", "10-2"),
        ('<w:r><w:footnoteReference w:id="4"/></w:r>', "10 [1] 2\n\n[1] Daily."),
        (field('SYMBOL 177 \\f "Symbol"', ""), "10±2"),
        (word_run("4", RAISED) + field("ADDIN ZOTERO_ITEM", word_run("12", RAISED)), "10⁴ [12] 2"),
        (word_run("×", '<w:rFonts w:ascii="Symbol" w:hAnsi="Arial"/>'), "10×2"),
        (f'<w:hyperlink x:id="lost">{word_run(".")}</w:hyperlink>', "10.2"),
        (DRAWING, "102\n\nBoxed"),
    ],
    ids=range(16),
)
def test_a_word_document(middle, text):
    notes = f'<w:footnote w:id="4"><w:p>{word_run("Daily.")}</w:p></w:footnote>'
    body = f"<w:p>{word_run('10')}{middle}{word_run('2')}</w:p>"
    assert text_of(word_file(body, styles=STYLES, footnotes=notes)) == text


def test_the_body_of_a_word_document_may_have_another_name():
    assert text_of(word_file(f"<w:p>{word_run('Hi')}</w:p>", part="word/document2.xml")) == "Hi"


def test_a_row_that_starts_late_keeps_its_column():
    table = word_table([word_run("a"), word_run("b")], [word_run("c")])
    late = '</w:tr><w:tr><w:trPr><w:gridBefore w:val="1"/></w:trPr>'
    assert text_of(word_file(table.replace("</w:tr><w:tr>", late))) == "a | b\n\n| c"


def test_a_symbol_that_cannot_be_read_is_shown_and_reported(caplog):
    symbol = '<w:r><w:sym w:font="Own Signs" w:char="F041"/></w:r>'
    assert text_of(word_file(f"<w:p>{word_run('5 ')}{symbol}{word_run('g')}</w:p>")) == "5 \ufffdg"
    assert "own.docx: pictures and symbols that cannot be read" in caplog.text


def test_a_word_file_with_text_in_an_embedded_file_is_refused():
    with pytest.raises(spanwise.UsageError, match=r"own\.docx holds text in an embedded file"):
        text_of(word_file(f"<w:p>{word_run('Findings:')}</w:p><w:altChunk/>"))


TEX = r"<tex-math>\documentclass{minimal}\begin{document}$$k=2$$\end{document}</tex-math>"


@pytest.mark.parametrize(
    ("source", "text"),
    [
        ("TNF-&alpha; &plusmn; 2", "TNF-α ± 2"),
        (f"At <inline-formula>{TEX}</inline-formula>.", "At k=2."),
        (f"<alternatives>{TEX}<mml:math><mml:mi>k</mml:mi></mml:math></alternatives>", "k"),
        (
            '(<xref ref-type="bibr">Lee, 2019</xref>) [<xref ref-type="bibr">3</xref>]',
            "(Lee, 2019) [3]",
        ),
        ("5 <inline-graphic><alt-text>μ</alt-text></inline-graphic>g of &agr;", "5 μg of α"),
        ('n=25<xref ref-type="table">1</xref>', "n=25 1"),
        (
            "<table><tgroup><row><entry>a</entry><entry/><entry>5</entry></row></tgroup></table>",
            "a | | 5",
        ),
        ("<fn><label>1</label>5 mg</fn>", "1 5 mg"),
    ],
)
def test_an_article_in_jats(source, text):
    assert text_of(jats_file(f"<p>{source}</p>")) == text


def test_an_unknown_entity_is_named():
    with pytest.raises(spanwise.UsageError, match="&ownsign; is unknown"):
        text_of(jats_file("<p>5 &ownsign;g</p>"))


@pytest.mark.parametrize(
    ("said", "expected"),
    [("10⁴", [(0, 3)]), ("10^4", [(0, 3)]), ("104", [(7, 10)]), ("10", []), ("IL-6", [(14, 18)])],
)
def test_grounding_tells_a_power_from_a_longer_number(said, expected):
    assert spans(read(NAMES, "10⁴ or 104 of IL-6¹²", f'{{"records": ["{said}"]}}')) == expected
