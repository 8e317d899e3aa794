"""Read the exports that have a tag at the start of each field: MEDLINE, RIS and Web of Science."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from spanwise.core.errors import UsageError
from spanwise.formats.literature import citation
from spanwise.formats.located import Located

_Fields = dict[str, list[str]]
_PUBMED_LINK = r".*(?:pubmed\.ncbi\.nlm\.nih\.gov|nih\.gov/pubmed)/(\d+).*"
_NUMBER = r"(\d{1,9})"
_DOI = r".*?(10\.\d+/\S+).*"
_PMC = r".*?(PMC\d+).*"
_LABEL = re.compile(r"(?:^|(?<=[.?!)]) +)([A-Z][A-Z,&/ ]{1,40}[A-Z]): ")


@dataclass(frozen=True)
class _Export:
    name: str
    field: re.Pattern[str]
    """This matches a line that starts a field, and gives its tag and its value."""
    first_tag: str
    sources: Mapping[str, Mapping[str, str]]
    """For each of our keys, these are the tags that may hold it, and a pattern for each value."""


def _any_of(*tags: str, pattern: str = "(.+)") -> dict[str, str]:
    return dict.fromkeys(tags, pattern)


EXPORTS = {
    "medline": _Export(
        "MEDLINE",
        re.compile(r"(?=[A-Z0-9 ]{4}-)([A-Z][A-Z0-9]+) *-(?: (.*))?"),
        "PMID",
        {
            "title": _any_of("TI", "BTI", "TT"),
            "abstract": _any_of("AB", "OAB"),
            "date": _any_of("DP"),
            "journal": _any_of("JT", "TA"),
            "pmid": _any_of("PMID"),
            "pmcid": _any_of("PMC"),
            "doi": _any_of("AID", "LID", pattern=r"(\S+) \[doi\]"),
            "mesh": _any_of("MH", pattern=r"\*?([^/]+).*"),
        },
    ),
    "ris": _Export(
        "RIS",
        re.compile(r"([A-Z][A-Z0-9]) {1,2}-(?: (.*))?"),
        "TY",
        {
            "title": _any_of("TI", "T1", "CT", "BT"),
            "abstract": _any_of("AB", "N2"),
            "date": _any_of("PY", "Y1", "DA"),
            "journal": _any_of("JF", "T2", "JO", "JA", "J2"),
            "pmid": _any_of("PM", "C5", pattern=_NUMBER)
            | _any_of("UR", "L2", pattern=_PUBMED_LINK)
            | _any_of("AN", "N1", "U1", pattern=r"(?:.*\bPMID:? ?|MEDLINE:)(\d+).*"),
            "pmcid": _any_of("C2", "UR", pattern=_PMC),
            "doi": _any_of("DO", "DI", "M3", pattern=_DOI),
            "accession": _any_of("AN", "U2"),
        },
    ),
    "wos": _Export(
        "Web of Science",
        re.compile(r"([A-Z][A-Z0-9])(?: (.*))?"),
        "PT",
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


def read_citations(lines: Iterable[str], name: str, kind: str) -> Iterator[Located[dict[str, Any]]]:
    """Yield the keys of a document for each citation. `kind` is a key of `EXPORTS`."""
    export = EXPORTS[kind]
    is_empty = True
    for record in _split_records(lines, name, export):
        is_empty = False
        yield Located(record.location, _read_citation(record.value, export))
    if is_empty:
        raise UsageError(
            f"{name} is not a {export.name} export, as no line starts with {export.first_tag}; "
            "export it again"
        )


def _split_records(lines: Iterable[str], name: str, export: _Export) -> Iterator[Located[_Fields]]:
    """Yield each citation's fields. A line without a tag continues the field above it."""
    record: Located[_Fields] | None = None
    values = [""]
    for number, line in enumerate(lines, start=1):
        if not (field := export.field.fullmatch(line.strip("\ufeff").rstrip())):
            values[-1] = f"{values[-1]} {line.strip()}".strip()
            continue
        if field[1] == export.first_tag:
            yield from [record] if record else []
            record = Located(f"{name}:{number}", defaultdict(list))
        values = record.value[field[1]] if record else []
        values.append((field[2] or "").strip())
    yield from [record] if record else []


def _read_citation(fields: _Fields, export: _Export) -> dict[str, Any]:
    found = {key: _values(fields, sources) for key, sources in export.sources.items()}
    title, abstract = (" ".join(found.pop(key)) for key in ("title", "abstract"))
    mesh = found.pop("mesh", None)
    meta = {key: next(iter(values), "") for key, values in found.items()}
    if re.search("pubmed|medline|NLM", " ".join(fields["DB"] + fields["DP"]), re.I):
        # Reference managers keep a PubMed id as the accession number.
        numbers = _values(fields, _any_of("AN", "ID", pattern=_NUMBER))
        meta["pmid"] = meta["pmid"] or next(iter(numbers), "")
    opening, *labelled = _LABEL.split(abstract) if _LABEL.match(abstract) else [abstract]
    parts = zip(["", *labelled[::2]], map(str.strip, [opening, *labelled[1::2]]), strict=True)
    return citation.to_document(title, parts, mesh=mesh, **meta)


def _values(fields: _Fields, sources: Mapping[str, str]) -> list[str]:
    """Return the values of the first tag that has any which fit its pattern."""
    for tag, pattern in sources.items():
        if fitting := [found[1] for each in fields[tag] if (found := re.fullmatch(pattern, each))]:
            return fitting
    return []
