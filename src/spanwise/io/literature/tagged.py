"""Read the exports that have a tag at the start of each field: MEDLINE, RIS and Web of Science."""

import html
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

from spanwise.core.errors import UsageError
from spanwise.io.input_file import InputFile
from spanwise.io.located import Located
from spanwise.io.prose.scripts import (
    add_subscript_markers,
    add_superscript_markers,
    render_script_and_citation_marks,
)
from spanwise.io.sections import Paragraph, join_paragraphs
from spanwise.io.text import split_at_carriage_returns

_YEAR = re.compile(r"\b(?:1[5-9]|20)\d\d\b")
_Fields = dict[str, list[str]]
_PUBMED_LINK = r".*(?:pubmed\.ncbi\.nlm\.nih\.gov|nih\.gov/pubmed)/(\d+).*"
_NUMBER = r"(\d{1,9})"
_DOI = r".*?(10\.\d+/\S+).*"
_PMC = r".*?(PMC\d+).*"
_PMID_BY_DATABASE = {"pubmed|nlm|(ovid )?medline.*": "AN", "embase": "C5", "scopus": "C2"}
"""The RIS tag in which each database gives the PubMed id."""
_NUMBERING = re.compile(r"<?\d+[.>]")
_SCRIPT = re.compile(r"<(sup|sub|inf)>(.*?)</\1>")
_SCRIPT_MARKS = {
    "sup": add_superscript_markers,
    "sub": add_subscript_markers,
    "inf": add_subscript_markers,
}
_OTHER_MARKUP = re.compile(r"</?(?:i|b|em|strong|p|h\d|italic|bold)>")
_LABEL = re.compile(r"(?:^|(?<=[.?!)]) +)([A-Z][A-Z,&/ ]{1,40}[A-Z]): ")


@dataclass(frozen=True)
class CitationExportFormat:
    """A file format for citations, such as RIS or MEDLINE, in which each field has a tag."""

    name: str
    field: re.Pattern[str]
    """The pattern of a line that starts a field. Its groups are the tag and the value."""
    opening: re.Pattern[str]
    """The pattern of a line near the start of the export, and of hardly any other file."""
    first_tags: Sequence[str]
    """The tags that start a new citation if they follow a blank line."""
    sources: Mapping[str, Mapping[str, str]]
    """The tags that may hold each key of a document, with a pattern for each tag's value."""

    def matches_start(self, lines: Sequence[str]) -> bool:
        """Tell whether a file's first lines fit a citation format, allowing for a preamble."""
        stripped = [line.strip("\ufeff").rstrip() for line in lines if line.strip()]
        fields = sum(bool(self.field.fullmatch(line)) for line in stripped)
        return any(map(self.opening.match, stripped[:6])) and (fields > 1 or "\t" in stripped[0])

    def read(self, file: InputFile) -> Iterator[Located[dict[str, Any]]]:
        """Read a citation export, such as RIS, and yield a document's fields per citation."""
        name = str(file.path)
        first = next(lines := split_at_carriage_returns(file.read_lines()), "")
        if first.startswith("PT\t"):
            records = _split_web_of_science_table(first, lines, name)
        else:
            records = _split_tagged_citations(chain([first], lines), name, self)
        is_empty = True
        for record in records:
            if record.value.keys() & {*self.first_tags, *self.sources["title"]}:
                is_empty = False
                yield Located(record.location, _read_tagged_citation(record.value, self))
        if is_empty:
            raise UsageError(
                f"{name} is not a {self.name} export, as no line starts with "
                f"{self.first_tags[0]}; export it again"
            )


def _map_citation_tags(*tags: str, pattern: str = "(.+)") -> dict[str, str]:
    return dict.fromkeys(tags, pattern)


MEDLINE = CitationExportFormat(
    "MEDLINE",
    re.compile(r"(?=.{4}[-–])([A-Z][A-Z0-9]+)\s*[-–](?:\s(.*))?"),
    re.compile(r"(?:PMID|PMC |UI  )- *(?:PMC)?\d+\s*$"),
    ("PMID", "PMC", "UI"),
    {
        "title": _map_citation_tags("TI", "BTI", "TT"),
        "abstract": _map_citation_tags("AB", "OAB"),
        "date": _map_citation_tags("DP"),
        "journal": _map_citation_tags("JT", "TA"),
        "pmid": _map_citation_tags("PMID", "UI", pattern=_NUMBER),
        "pmcid": _map_citation_tags("PMC"),
        "doi": _map_citation_tags("AID", "LID", pattern=r"(\S+) \[doi\]"),
        "mesh": _map_citation_tags("MH", pattern=r"\*?([^/]+).*"),
    },
)
RIS = CitationExportFormat(
    "RIS",
    re.compile(r"([A-Z][A-Z0-9])\s{1,2}[-–](?:\s(.*))?"),
    re.compile(r"TY {1,2}- [A-Za-z ]+\s*$"),
    ("TY",),
    {
        "title": _map_citation_tags("TI", "T1", "CT", "BT"),
        "abstract": _map_citation_tags("AB", "N2"),
        "date": _map_citation_tags("PY", "Y1", "DA"),
        "journal": _map_citation_tags("JF", "T2", "JO", "JA", "J2"),
        "pmid": _map_citation_tags("PM", pattern=r"(?:PUBMED )?(\d+)")
        | _map_citation_tags("UR", "L2", pattern=_PUBMED_LINK)
        | _map_citation_tags("AN", "N1", "U1", pattern=r"(?:.*\bPMID:? ?|MEDLINE:)(\d+).*"),
        "pmcid": _map_citation_tags("C2", "UR", pattern=_PMC),
        "doi": _map_citation_tags("DO", "DI", "M3", pattern=_DOI),
        "accession": _map_citation_tags("AN", "U2"),
    },
)
WEB_OF_SCIENCE = CitationExportFormat(
    "Web of Science",
    re.compile(r"([A-Z][A-Z0-9])(?:\s(.*))?"),
    re.compile(r"PT [JBSPC]\s*$|PT\tAU\t|FN\s(?:Clarivate|Thomson|ISI\b)"),
    ("PT",),
    {
        "title": _map_citation_tags("TI"),
        "abstract": _map_citation_tags("AB"),
        "date": _map_citation_tags("PY", "EA"),
        "journal": _map_citation_tags("SO"),
        "pmid": _map_citation_tags("PM", pattern=_NUMBER)
        | _map_citation_tags("UT", pattern=r"MEDLINE:(\d+)"),
        "doi": _map_citation_tags("DI", pattern=_DOI),
        "accession": _map_citation_tags("UT"),
    },
)
CITATION_EXPORTS = (MEDLINE, RIS, WEB_OF_SCIENCE)


def citation_to_document_fields(
    title: str, abstract: Iterable[tuple[str, str]], *, date: str, **meta: Any
) -> dict[str, Any]:
    """Build a document's fields from a citation's title, abstract, date and other metadata.

    The abstract comes in sections, each with its label or none.
    """
    parts = (
        Paragraph(f"{label}: {text}", ("Abstract", label))
        if label
        else Paragraph(text, ("Abstract",))
        for label, text in abstract
    )
    year = _YEAR.search(date)
    return join_paragraphs([Paragraph(title, ("Title",)), *parts]) | {
        "id": meta.get("pmid") or meta.get("doi"),
        "year": year and year[0],
        # Without a PMID, only the title tells apart the abstracts that share a DOI.
        "title": title if meta.get("doi") and not meta.get("pmid") else None,
        **meta,
    }


def _split_web_of_science_table(
    header: str, lines: Iterable[str], name: str
) -> Iterator[Located[_Fields]]:
    """Yield each citation's fields from Web of Science's table, whose header has the tags."""
    for number, line in enumerate(lines, start=2):
        cells = zip(header.split(), map(str.strip, line.split("\t")), strict=False)
        fields = defaultdict(list, {tag: [cell] for tag, cell in cells if cell})
        yield Located(f"{name}:{number}", fields)


def _split_tagged_citations(
    lines: Iterable[str], name: str, export: CitationExportFormat
) -> Iterator[Located[_Fields]]:
    """Split the lines of a RIS, MEDLINE or Web of Science export into each citation's fields.

    A line without a tag continues the field above it.
    """
    record = Located[_Fields](name, defaultdict(list))
    values = [""]
    after_blank = False
    tag_width = 0
    for number, whole in enumerate(lines, start=1):
        line = whole.strip("\ufeff").rstrip()
        field = export.field.fullmatch(line)
        # In a file whose tags have two spaces after them, "IL - 6 rose" is a line of text.
        if field and field[2] and field.start(2) != (tag_width := tag_width or field.start(2)):
            field = None if field.start(2) < tag_width else field
        if field:
            tag, fields = field[1], record.value
            is_first = tag in export.first_tags and (after_blank or tag in fields)
            is_next_title = tag == "TI" and tag in fields and after_blank
            if not fields or is_first or is_next_title or "ER" in fields:
                yield record
                record = Located(f"{name}:{number}", defaultdict(list))
            values = record.value[tag]
            values.append((field[2] or "").strip())
        elif line and not (after_blank and _NUMBERING.fullmatch(line)):
            values[-1] = f"{values[-1]} {line.strip()}".strip()
        after_blank = not line
    yield record


def _read_tagged_citation(fields: _Fields, export: CitationExportFormat) -> dict[str, Any]:
    by_key = {
        key: _find_citation_field_values(fields, sources) for key, sources in export.sources.items()
    }
    title, abstract = (
        _strip_html_from_citation(" ".join(by_key.pop(key))) for key in ("title", "abstract")
    )
    mesh = by_key.pop("mesh", None)
    for database, tag in _PMID_BY_DATABASE.items():
        if any(re.fullmatch(database, source, re.I) for source in fields["DB"] + fields["DP"]):
            by_key["pmid"] += _find_citation_field_values(
                fields, _map_citation_tags(tag, pattern=_NUMBER)
            )
    meta = {key: next(iter(values), "") for key, values in by_key.items()}
    opening, *labelled = _LABEL.split(abstract) if _LABEL.match(abstract) else [abstract]
    parts = zip(["", *labelled[::2]], map(str.strip, [opening, *labelled[1::2]]), strict=True)
    return citation_to_document_fields(title, parts, mesh=mesh, **meta)


def _strip_html_from_citation(text: str) -> str:
    """Convert the HTML tags and entities in a citation's title or abstract to plain text."""
    marked = _SCRIPT.sub(lambda match: _SCRIPT_MARKS[match[1]](match[2]), text)
    spelled = render_script_and_citation_marks(marked)
    bare = _OTHER_MARKUP.sub(lambda match: " " if re.search(r"p|h", match[0]) else "", spelled)
    return re.sub(r"&#?\w+;", lambda match: html.unescape(match[0]), bare).strip()


def _find_citation_field_values(fields: _Fields, sources: Mapping[str, str]) -> list[str]:
    """Return a citation field's values from the first of its tags that matches its pattern."""
    for tag, pattern in sources.items():
        if fitting := [
            match[1] for value in fields[tag] if (match := re.fullmatch(pattern, value))
        ]:
            return fitting
    return []
