"""Read the exports that have a tag at the start of each field: MEDLINE, RIS and Web of Science."""

import html
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

from spanwise.core.errors import UsageError
from spanwise.io.located import Located
from spanwise.io.prose.scripts import mark_subscript, mark_superscript, spell_marks
from spanwise.io.sections import Paragraph, join_paragraphs

_YEAR = re.compile(r"\b(?:1[5-9]|20)\d\d\b")


def to_document(
    title: str, abstract: Iterable[tuple[str, str]], *, date: str, own_id: str = "", **meta: Any
) -> dict[str, Any]:
    """Return the keys of a document. The abstract comes in parts, each with its label or none."""
    parts = (
        Paragraph(f"{label}: {text}", ("Abstract", label))
        if label
        else Paragraph(text, ("Abstract",))
        for label, text in abstract
    )
    year = _YEAR.search(date)
    return join_paragraphs([Paragraph(title, ("Title",)), *parts]) | {
        "id": meta.get("pmid") or own_id or meta.get("doi"),
        "year": year and year[0],
        # Without a PMID, only the title tells apart the abstracts that share a DOI.
        "title": title if meta.get("doi") and not meta.get("pmid") else None,
        **meta,
    }


_Fields = dict[str, list[str]]
_PUBMED_LINK = r".*(?:pubmed\.ncbi\.nlm\.nih\.gov|nih\.gov/pubmed)/(\d+).*"
_NUMBER = r"(\d{1,9})"
_DOI = r".*?(10\.\d+/\S+).*"
_PMC = r".*?(PMC\d+).*"
_PMID_BY_DATABASE = {"pubmed|nlm|(ovid )?medline.*": "AN", "embase": "C5", "scopus": "C2"}
"""In RIS, each of these databases has its own tag for the PubMed id."""
_NUMBERING = re.compile(r"<?\d+[.>]")
_SCRIPT = re.compile(r"<(sup|sub|inf)>(.*?)</\1>")
_OTHER_MARKUP = re.compile(r"</?(?:i|b|em|strong|p|h\d|italic|bold)>")
_LABEL = re.compile(r"(?:^|(?<=[.?!)]) +)([A-Z][A-Z,&/ ]{1,40}[A-Z]): ")


@dataclass(frozen=True)
class _Export:
    name: str
    field: re.Pattern[str]
    """This matches a line that starts a field, and gives its tag and its value."""
    opening: re.Pattern[str]
    """This matches a line near the start of such an export, and of hardly any other file."""
    first_tags: Sequence[str]
    """After a blank line, each of these starts a citation."""
    sources: Mapping[str, Mapping[str, str]]
    """For each of our keys, these are the tags that may hold it, and a pattern for each value."""


def _any_of(*tags: str, pattern: str = "(.+)") -> dict[str, str]:
    return dict.fromkeys(tags, pattern)


EXPORTS = {
    "medline": _Export(
        "MEDLINE",
        re.compile(r"(?=.{4}[-–])([A-Z][A-Z0-9]+)\s*[-–](?:\s(.*))?"),
        re.compile(r"(?:PMID|PMC |UI  )- *(?:PMC)?\d+\s*$"),
        ("PMID", "PMC", "UI"),
        {
            "title": _any_of("TI", "BTI", "TT"),
            "abstract": _any_of("AB", "OAB"),
            "date": _any_of("DP"),
            "journal": _any_of("JT", "TA"),
            "pmid": _any_of("PMID", "UI", pattern=_NUMBER),
            "pmcid": _any_of("PMC"),
            "doi": _any_of("AID", "LID", pattern=r"(\S+) \[doi\]"),
            "mesh": _any_of("MH", pattern=r"\*?([^/]+).*"),
        },
    ),
    "ris": _Export(
        "RIS",
        re.compile(r"([A-Z][A-Z0-9])\s{1,2}[-–](?:\s(.*))?"),
        re.compile(r"TY {1,2}- [A-Za-z ]+\s*$"),
        ("TY",),
        {
            "title": _any_of("TI", "T1", "CT", "BT"),
            "abstract": _any_of("AB", "N2"),
            "date": _any_of("PY", "Y1", "DA"),
            "journal": _any_of("JF", "T2", "JO", "JA", "J2"),
            "pmid": _any_of("PM", pattern=r"(?:PUBMED )?(\d+)")
            | _any_of("UR", "L2", pattern=_PUBMED_LINK)
            | _any_of("AN", "N1", "U1", pattern=r"(?:.*\bPMID:? ?|MEDLINE:)(\d+).*"),
            "pmcid": _any_of("C2", "UR", pattern=_PMC),
            "doi": _any_of("DO", "DI", "M3", pattern=_DOI),
            "accession": _any_of("AN", "U2"),
        },
    ),
    "wos": _Export(
        "Web of Science",
        re.compile(r"([A-Z][A-Z0-9])(?:\s(.*))?"),
        re.compile(r"PT [JBSPC]\s*$|PT\tAU\t|FN\s(?:Clarivate|Thomson|ISI\b)"),
        ("PT",),
        {
            "title": _any_of("TI"),
            "abstract": _any_of("AB"),
            "date": _any_of("PY", "EA"),
            "journal": _any_of("SO"),
            "pmid": _any_of("PM", pattern=_NUMBER) | _any_of("UT", pattern=r"MEDLINE:(\d+)"),
            "doi": _any_of("DI", pattern=_DOI),
            "accession": _any_of("UT"),
        },
    ),
}


def export_of(lines: Sequence[str]) -> str | None:
    """Tell from a file's first lines which export it is, if any. A few may be a preamble."""
    stripped = [line.strip("\ufeff").rstrip() for line in lines if line.strip()]
    for kind, export in EXPORTS.items():
        fields = sum(bool(export.field.fullmatch(line)) for line in stripped)
        if any(map(export.opening.match, stripped[:6])) and (fields > 1 or "\t" in stripped[0]):
            return kind
    return None


def read_citations(lines: Iterable[str], name: str, kind: str) -> Iterator[Located[dict[str, Any]]]:
    """Yield the keys of a document for each citation. `kind` is a key of `EXPORTS`."""
    export = EXPORTS[kind]
    first = next(remaining := iter(lines), "")
    if first.startswith("PT\t"):
        records = _split_rows(first, remaining, name)
    else:
        records = _split_records(chain([first], remaining), name, export)
    is_empty = True
    for record in records:
        if record.value.keys() & {*export.first_tags, *export.sources["title"]}:
            is_empty = False
            yield Located(record.location, _read_citation(record.value, export))
    if is_empty:
        raise UsageError(
            f"{name} is not a {export.name} export, as no line starts with "
            f"{export.first_tags[0]}; export it again"
        )


def _split_rows(header: str, lines: Iterable[str], name: str) -> Iterator[Located[_Fields]]:
    """Yield each citation's fields from Web of Science's table, whose header has the tags."""
    for number, line in enumerate(lines, start=2):
        cells = zip(header.split(), map(str.strip, line.split("\t")), strict=False)
        yield Located(f"{name}:{number}", defaultdict(list, {k: [v] for k, v in cells if v}))


def _split_records(lines: Iterable[str], name: str, export: _Export) -> Iterator[Located[_Fields]]:
    """Yield each citation's fields. A line without a tag continues the field above it."""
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
            if (
                not fields
                or is_first
                or "ER" in fields
                or (tag == "TI" and tag in fields and after_blank)
            ):
                yield record
                record = Located(f"{name}:{number}", defaultdict(list))
            values = record.value[tag]
            values.append((field[2] or "").strip())
        elif line and not (after_blank and _NUMBERING.fullmatch(line)):
            values[-1] = f"{values[-1]} {line.strip()}".strip()
        after_blank = not line
    yield record


def _read_citation(fields: _Fields, export: _Export) -> dict[str, Any]:
    found = {key: _values(fields, sources) for key, sources in export.sources.items()}
    title, abstract = (_without_markup(" ".join(found.pop(key))) for key in ("title", "abstract"))
    mesh = found.pop("mesh", None)
    for database, tag in _PMID_BY_DATABASE.items():
        if any(re.fullmatch(database, each, re.I) for each in fields["DB"] + fields["DP"]):
            found["pmid"] += _values(fields, _any_of(tag, pattern=_NUMBER))
    meta = {key: next(iter(values), "") for key, values in found.items()}
    opening, *labelled = _LABEL.split(abstract) if _LABEL.match(abstract) else [abstract]
    parts = zip(["", *labelled[::2]], map(str.strip, [opening, *labelled[1::2]]), strict=True)
    return to_document(title, parts, mesh=mesh, **meta)


def _without_markup(text: str) -> str:
    """Spell out the few HTML tags and entities that databases leave in a title or an abstract."""
    marked = _SCRIPT.sub(
        lambda m: (mark_superscript if m[1] == "sup" else mark_subscript)(m[2]), text
    )
    bare = _OTHER_MARKUP.sub(lambda m: " " if re.search(r"p|h", m[0]) else "", spell_marks(marked))
    return re.sub(r"&#?\w+;", lambda m: html.unescape(m[0]), bare).strip()


def _values(fields: _Fields, sources: Mapping[str, str]) -> list[str]:
    """Return the values of the first tag that has any which fit its pattern."""
    for tag, pattern in sources.items():
        if fitting := [found[1] for each in fields[tag] if (found := re.fullmatch(pattern, each))]:
            return fitting
    return []
