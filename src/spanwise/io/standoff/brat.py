"""Read and write brat's standoff format: a .txt file, and a .ann file of annotations."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import count
from pathlib import Path
from urllib.parse import quote, unquote

from spanwise.core.errors import UsageError
from spanwise.core.mention import Mention
from spanwise.core.text.words import number_name
from spanwise.io.located import Located
from spanwise.io.standoff.annotations import Annotation, Article, Frame, Losses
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


_ROLES = {"subject": "Arg1", "object": "Arg2"}
_LONGEST_NAME = 200
_NOT_IN_NAMES = re.compile(r"[^A-Za-z0-9_-]|^-|^$")
_NOT_SHOWN = re.compile(r"\||[^\S ]|%(?=[0-9A-Fa-f]{2})")
_NOT_IN_VALUES = re.compile(r"[\s,|]|^$")


def write_brat(articles: Iterable[Article], folder: Path, losses: Losses) -> None:
    """Write a pair of files for each article, and the annotation.conf that brat needs."""
    folder.mkdir()
    taken = set[str]()
    numbers: dict[str, Iterator[int]] = defaultdict(lambda: count(1))
    schema = _Schema()
    for article in articles:
        wanted = re.sub(r"^\.", "%2E", quote(article.id, safe=""))[:_LONGEST_NAME]
        untried = numbers[wanted.casefold()]
        names = (f"{wanted}-{number}" if number > 1 or not wanted else wanted for number in untried)
        name = next(each for each in names if each.casefold() not in taken)
        taken.add(name.casefold())
        losses["ids that repeat or are too long"] += unquote(name) != article.id
        losses["other columns and statuses"] += bool(article.meta)
        losses["byte-order marks at the start of a text"] += article.text.startswith("\ufeff")
        (folder / f"{name}.txt").write_text(article.text, "utf-8", newline="")
        ann_file = _AnnFile(schema, losses)
        for annotation in article.annotations:
            ann_file.annotate(annotation)
        for frame in article.frames:
            if frame.slots or frame.trigger:
                ann_file.join(frame)
            else:
                losses["labels of whole documents"] += 1
        (folder / f"{name}.ann").write_text("".join(ann_file.lines), "utf-8", newline="")
    (folder / "annotation.conf").write_text(str(schema), "utf-8")
    (folder / "visual.conf").write_text(schema.visual_conf(), "utf-8")


class _Schema:
    """This collects the configuration, and gives each label a name that brat takes."""

    def __init__(self) -> None:
        self._labels: dict[str, str] = {}
        sections = ("entities", "relations", "events", "attributes")
        self.sections: dict[str, dict[str, dict[str, None]]] = {
            name: defaultdict(dict) for name in sections
        }

    def name(self, label: str, forbidden: re.Pattern[str] = _NOT_IN_NAMES) -> str:
        shown = _NOT_SHOWN.sub(lambda found: quote(found[0], safe=""), label)
        names = number_name(forbidden.sub("_", label), "-")
        return next(each for each in names if self._labels.setdefault(each, shown) == shown)

    def visual_conf(self) -> str:
        labels = [
            f"{name} | {label}" for name, label in self._labels.items() if label not in ("", name)
        ]
        return "\n".join([OUR_LABELS, "[labels]", *labels, "[drawing]", ""])

    def __str__(self) -> str:
        lines = []
        events = self.sections["events"]
        for section, kinds in self.sections.items():
            lines.append(f"[{section}]")
            for kind, parts in kinds.items():
                if section == "attributes":
                    lines.append(f"{kind}\tArg:<ANY>, Value:{'|'.join(parts)}")
                elif section != "entities" or kind not in events:
                    lines.append(f"{kind}\t{', '.join(parts)}".rstrip())
            if section == "relations":
                lines.append("<OVERLAP>\tArg1:<ANY>, Arg2:<ANY>, <OVL-TYPE>:<ANY>")
        return "\n".join(lines) + "\n"


class _AnnFile:
    """This collects the lines of one .ann file."""

    def __init__(self, schema: _Schema, losses: Losses) -> None:
        self._sections = schema.sections
        self._name = schema.name
        self._losses = losses
        self._numbers = Counter[str]()
        self._names = dict[Annotation, str]()
        self.lines: list[str] = []

    def annotate(self, annotation: Annotation) -> None:
        name = self._names[annotation] = self._add_text_bound(annotation.type, annotation.mention)
        self._sections["entities"].setdefault(self._name(annotation.type), {})
        for concept in annotation.mention.ids:
            joined = "_".join(concept.split())
            self._losses["spaces in concept ids"] += joined != concept
            reference = joined if ":" in concept else OUR_SOURCE + joined
            self._add("N", f"Reference {name} {reference}\t{joined}")
        self._add_attributes(name, annotation.attributes)

    def join(self, frame: Frame) -> None:
        """Add a relation or an event.

        A brat relation has exactly two mentions, so any other frame becomes an event, with its
        first mention as the trigger.
        """
        is_event = bool(frame.trigger) or len(frame.slots) != 2
        label = self._name(frame.label)
        seen = Counter[str]()
        parts = []
        declared = self._sections["events" if is_event else "relations"][label]
        for stated, each in frame.slots:
            role = self._name(stated if is_event else _ROLES.get(stated, stated))
            seen[role] += 1
            numbered = f"{role}{seen[role]}" if seen[role] > 1 else role
            parts.append(f"{numbered}:{self._names[each]}")
            declared[f"{role}*:<ANY>" if is_event else f"{numbered}:<ANY>"] = None
        if frame.trigger:
            label += f":{self._names[frame.trigger]}"
        elif is_event:
            label += f":{self._add_text_bound(frame.label, frame.slots[0][1].mention)}"
        self._add_attributes(
            self._add("E" if is_event else "R", " ".join([label, *parts])), frame.attributes
        )

    def _add_text_bound(self, kind: str, mention: Mention) -> str:
        pieces = [
            ((piece.start or 0) + line.start(), line[0])
            for piece in mention.fragments or [mention]
            for line in re.finditer(r"[^\r\n]+", piece.text)
        ]
        offsets = ";".join(f"{start} {start + len(words)}" for start, words in pieces)
        return self._add(
            "T", f"{self._name(kind)} {offsets}\t{' '.join(words for _, words in pieces)}"
        )

    def _add_attributes(self, target: str, attributes: Mapping[str, str]) -> None:
        for stated, words in attributes.items():
            if stated == NOTE and words.isprintable() and words.strip():
                self._add("#", f"AnnotatorNotes {target}\t{words}")
            else:
                name, value = self._name(stated), self._name(words, _NOT_IN_VALUES)
                self._sections["attributes"][name][value] = None
                self._add("A", f"{name} {target} {value}")

    def _add(self, mark: str, line: str) -> str:
        self._numbers[mark] += 1
        name = f"{mark}{self._numbers[mark]}"
        self.lines.append(f"{name}\t{line}\n")
        return name
