"""Read brat, in which each .txt file has a .ann file of annotations beside it."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote

from spanwise.core.errors import UsageError
from spanwise.core.mention import Mention
from spanwise.io.located import Located
from spanwise.io.standoff.annotations import Annotation, Article, Frame
from spanwise.io.standoff.offsets import OddAnnotation, check_offsets
from spanwise.io.syntax.rows import rows
from spanwise.io.text import read_text

OUR_SOURCE = "id:"
"""A brat reference must name a database. We write this prefix for an id that has none."""
OUR_LABELS = "# spanwise reads each name below as the label after it."
"""Our visual.conf starts with this line. In any other, a label is only for display."""
NOTE = "note"
"""An annotator's note is read as the attribute of this name."""

_LAYOUT = "a brat line, such as T1<tab>Type 0 4<tab>words, whose ids are in the file"
_ORDER = "NTEAM#R*"
"""The kinds of line are read in this order, as each may refer to those before it."""

_Line = Located[list[str]]


def read_brat(path: Path, encoding: str | None = None) -> Article:
    """Read one document, given either its .txt file or its .ann file."""
    ann = path.with_suffix(".ann")
    text = read_text(path.with_suffix(".txt"), encoding)
    article = Article(unquote(path.stem), text, location=str(ann))
    lines = list(rows(ann, "\t", encoding=encoding))
    reader = _Reader(article, _read_labels(path.with_name("visual.conf")))
    readable = set()
    for line in sorted(lines, key=lambda each: _ORDER.find(each.value[0][:1])):
        with article.passing_over_odd(line.location, _LAYOUT):
            reader.read(line)
            readable.add(line.location)
    if lines and not readable:
        raise UsageError(
            f"{lines[0].location}: expected {_LAYOUT}; check that it is the right file"
        )
    for line in lines:
        if line.location in readable:
            with article.passing_over_odd(line.location, _LAYOUT):
                article.frames += reader.frames_in(line)
    return article


def _read_labels(path: Path) -> dict[str, str]:
    lines = read_text(path).splitlines() if path.is_file() else []
    if lines[:1] != [OUR_LABELS]:
        return {}
    pairs = (line.partition(" | ") for line in lines)
    return {name: unquote(label) for name, _, label in pairs if label}


class _Reader:
    def __init__(self, article: Article, labels: dict[str, str]) -> None:
        self._article = article
        self._labels = labels
        self._names = set[str]()
        self._marked: dict[str, Annotation] = {}
        self._attributes: dict[str, dict[str, str]] = defaultdict(dict)
        self._ids: dict[str, tuple[str, ...]] = defaultdict(tuple)

    def read(self, line: _Line) -> None:
        """Read a line, apart from the frame that it may state."""
        name, fields, *words = line.value
        first, *rest = fields.split()
        self._names.add(name)
        match name[0]:
            case "N" if rest[0].startswith("T"):
                self._ids[rest[0]] += (rest[1].removeprefix(OUR_SOURCE),)
            case "T" if name not in self._marked:
                self._marked[name] = self._read_text_bound(line)
                self._article.annotations.append(self._marked[name])
            case "E":  # An event used as an argument stands for its trigger.
                self._marked[name] = self._marked[first.rpartition(":")[2]]
            case "A" | "M":
                self._add_attribute(rest[0], self._label(first), self._label(" ".join(rest[1:])))
            case "#" if rest:
                self._add_attribute(rest[0], NOTE, "\t".join(words))
            case mark if mark not in "R*":
                raise ValueError(mark)

    def frames_in(self, line: _Line) -> Iterator[Frame]:
        name, (label, *parts) = line.value[0], line.value[1].split()
        if name[0] in "NAM#" and parts[0] not in self._names:
            raise OddAnnotation(f"the file has no {parts[0]}")
        if name == "*":
            first, *others = (("", self._marked[each]) for each in parts)
            yield from (Frame(label, [first, each], location=line.location) for each in others)
        elif name[0] in "RE":
            pairs = (each.rpartition(":") for each in parts)
            slots = [(self._role(role), self._marked[target]) for role, _, target in pairs]
            trigger = self._marked[name] if name[0] == "E" else None
            kind = trigger.type if trigger else self._label(label)
            yield Frame(kind, slots, trigger, self._attributes[name], line.location)

    def _add_attribute(self, target: str, name: str, value: str) -> None:
        its = self._attributes[target]
        its[name] = ", ".join(filter(None, [its.get(name), value or "true"]))

    def _read_text_bound(self, line: _Line) -> Annotation:
        name, fields, *words = line.value
        kind, offsets = fields.split(" ", 1)
        spans = [(int(a), int(b)) for a, b in map(str.split, offsets.split(";"))]
        text = self._article.text
        found = check_offsets(text, "\t".join(words), *spans, ids=self._ids[name])
        mention = _join_across_lines(self._article.accept(found, line.location), text)
        return Annotation(self._label(kind), mention, self._attributes[name], line.location)

    def _label(self, name: str) -> str:
        return self._labels.get(name, name)

    def _role(self, name: str) -> str:
        """Return a role's label. A role that an event has twice is numbered the second time."""
        return self._labels.get(name) or self._labels.get(name.rstrip("0123456789")) or name


def _join_across_lines(mention: Mention, text: str) -> Mention:
    """Rejoin the fragments that brat makes of a mention that runs over a line break."""
    spans: list[tuple[int, int]] = []
    for start, end in filter(None, (piece.span for piece in mention.fragments)):
        if spans and re.fullmatch(r"\s*[\r\n]\s*", text[spans[-1][1] : start]):
            start = spans.pop()[0]
        spans.append((start, end))
    return Mention.at(text, *spans, ids=mention.ids) if spans else mention
