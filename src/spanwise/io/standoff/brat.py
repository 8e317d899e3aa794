"""Read and write brat's standoff format: a .txt file, and a .ann file of annotations."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import count
from pathlib import Path
from urllib.parse import quote, unquote

from spanwise.core.errors import UsageError
from spanwise.core.mention import Mention
from spanwise.core.text.words import generate_numbered_names
from spanwise.io.input_file import InputFile
from spanwise.io.located import Located
from spanwise.io.standoff.annotations import AnnotatedText, Annotation, Losses, RelationFrame
from spanwise.io.standoff.offsets import MalformedAnnotationError, check_offsets
from spanwise.io.syntax.rows import read_delimited_lines
from spanwise.io.text import read_text

_DEFAULT_DATABASE = "id:"
"""The prefix for a concept id that has none, since a brat reference must name a database."""
_LABELS_HEADER = "# spanwise reads each name below as the label after it."
"""The first line of a visual.conf from spanwise. In any other, a label is only for display."""
_NOTE = "note"
"""The attribute that holds an annotator's note."""

_LAYOUT = "a brat line, such as T1<tab>Type 0 4<tab>words, whose ids are in the file"
_ORDER = "NTEAM#R*"
"""The order in which the kinds of line are read, as each may refer to those before it."""

_Line = Located[list[str]]
_ROLES = {"subject": "Arg1", "object": "Arg2"}
_LONGEST_NAME = 200
_NOT_IN_NAMES = re.compile(r"[^A-Za-z0-9_-]|^-|^$")
_NOT_SHOWN = re.compile(r"\||[^\S ]|%(?=[0-9A-Fa-f]{2})")
_NOT_IN_VALUES = re.compile(r"[\s,|]|^$")


def read_brat(file: InputFile) -> list[AnnotatedText]:
    """Read one brat document with its annotations, given either its .txt file or its .ann file."""
    path = file.path
    ann = path.with_suffix(".ann")
    text = read_text(path.with_suffix(".txt"), file.decoder)
    article = AnnotatedText(unquote(path.stem), text, location=str(ann))
    lines = list(read_delimited_lines(ann, "\t", decoder=file.decoder))
    reader = _BratAnnReader(article, _read_brat_label_names(path.with_name("visual.conf")))
    readable = set()
    for line in sorted(lines, key=lambda row: _ORDER.find(row.value[0][:1])):
        with article.skipping_malformed(line.location, _LAYOUT):
            reader.read(line)
            readable.add(line.location)
    if lines and not readable:
        raise UsageError(
            f"{lines[0].location}: expected {_LAYOUT}; check that it is the right file"
        )
    for line in lines:
        if line.location in readable:
            with article.skipping_malformed(line.location, _LAYOUT):
                article.frames += reader.read_frames(line)
    return [article]


def _read_brat_label_names(path: Path) -> dict[str, str]:
    lines = read_text(path).splitlines() if path.is_file() else []
    if lines[:1] != [_LABELS_HEADER]:
        return {}
    pairs = (line.partition(" | ") for line in lines)
    return {name: unquote(label) for name, _, label in pairs if label}


class _BratAnnReader:
    """A parser of one brat .ann file, which adds its entities and relations to a text."""

    def __init__(self, article: AnnotatedText, labels: dict[str, str]) -> None:
        self._article = article
        self._labels = labels
        self._names = set[str]()
        self._marked: dict[str, Annotation] = {}
        self._attributes: dict[str, dict[str, str]] = defaultdict(dict)
        self._ids: dict[str, tuple[str, ...]] = defaultdict(tuple)

    def read(self, line: _Line) -> None:
        """Parse a brat line's entity, concept id or attribute. Relations are read later."""
        name, fields, *words = line.value
        first, *rest = fields.split()
        self._names.add(name)
        match name[0]:
            case "N" if rest[0].startswith("T"):
                self._ids[rest[0]] += (rest[1].removeprefix(_DEFAULT_DATABASE),)
            case "T" if name not in self._marked:
                self._marked[name] = self._read_text_bound(line)
                self._article.annotations.append(self._marked[name])
            case "E":  # An event used as an argument stands for its trigger.
                self._marked[name] = self._marked[first.rpartition(":")[2]]
            case "A" | "M":
                value = self._get_label(" ".join(rest[1:]))
                self._add_attribute(rest[0], self._get_label(first), value)
            case "#" if rest:
                self._add_attribute(rest[0], _NOTE, "\t".join(words))
            case mark if mark not in "R*":
                raise ValueError(mark)

    def read_frames(self, line: _Line) -> Iterator[RelationFrame]:
        name, (label, *parts) = line.value[0], line.value[1].split()
        if name[0] in "NAM#" and parts[0] not in self._names:
            raise MalformedAnnotationError(f"the file has no {parts[0]}")
        if name == "*":
            first, *others = (("", self._marked[member]) for member in parts)
            yield from (
                RelationFrame(label, [first, other], location=line.location) for other in others
            )
        elif name[0] in "RE":
            pairs = (part.rpartition(":") for part in parts)
            slots = [(self._get_role_label(role), self._marked[end]) for role, _, end in pairs]
            trigger = self._marked[name] if name[0] == "E" else None
            kind = trigger.type if trigger else self._get_label(label)
            yield RelationFrame(kind, slots, trigger, self._attributes[name], line.location)

    def _add_attribute(self, target: str, name: str, value: str) -> None:
        attributes = self._attributes[target]
        attributes[name] = ", ".join(filter(None, [attributes.get(name), value or "true"]))

    def _read_text_bound(self, line: _Line) -> Annotation:
        name, fields, *words = line.value
        kind, offsets = fields.split(" ", 1)
        spans = [(int(start), int(end)) for start, end in map(str.split, offsets.split(";"))]
        text = self._article.text
        checked = check_offsets(text, "\t".join(words), *spans, ids=self._ids[name])
        mention = _rejoin_multiline_mention(self._article.accept(checked, line.location), text)
        return Annotation(self._get_label(kind), mention, self._attributes[name], line.location)

    def _get_label(self, name: str) -> str:
        return self._labels.get(name, name)

    def _get_role_label(self, name: str) -> str:
        """Return the label of a brat argument role, ignoring the number on a repeated role."""
        return self._labels.get(name) or self._labels.get(name.rstrip("0123456789")) or name


def _rejoin_multiline_mention(mention: Mention, text: str) -> Mention:
    """Rejoin the fragments that brat makes of a mention that runs over a line break."""
    spans: list[tuple[int, int]] = []
    for start, end in filter(None, (piece.span for piece in mention.fragments)):
        if spans and re.fullmatch(r"\s*[\r\n]\s*", text[spans[-1][1] : start]):
            start = spans.pop()[0]
        spans.append((start, end))
    return Mention.at(text, *spans, ids=mention.ids) if spans else mention


def write_brat(articles: Iterable[AnnotatedText], folder: Path, losses: Losses) -> None:
    """Write a brat folder: a .txt and a .ann file for each text, and brat's .conf files."""
    folder.mkdir()
    taken = set[str]()
    numbers: dict[str, Iterator[int]] = defaultdict(lambda: count(1))
    config = _BratConfFileWriter()
    for article in articles:
        wanted = re.sub(r"^\.", "%2E", quote(article.id, safe=""))[:_LONGEST_NAME]
        untried = numbers[wanted.casefold()]
        names = (f"{wanted}-{number}" if number > 1 or not wanted else wanted for number in untried)
        name = next(candidate for candidate in names if candidate.casefold() not in taken)
        taken.add(name.casefold())
        losses["ids that repeat or are too long"] += unquote(name) != article.id
        losses["other columns and statuses"] += bool(article.meta)
        losses["byte-order marks at the start of a text"] += article.text.startswith("\ufeff")
        (folder / f"{name}.txt").write_text(article.text, "utf-8", newline="")
        ann_file = _BratAnnWriter(config, losses)
        for annotation in article.annotations:
            ann_file.add_annotation(annotation)
        for frame in article.frames:
            if frame.slots or frame.trigger:
                ann_file.add_frame(frame)
            else:
                losses["labels of whole documents"] += 1
        (folder / f"{name}.ann").write_text("".join(ann_file.lines), "utf-8", newline="")
    (folder / "annotation.conf").write_text(config.render_annotation_conf(), "utf-8")
    (folder / "visual.conf").write_text(config.render_visual_conf(), "utf-8")


class _BratConfFileWriter:
    """A builder of a brat folder's .conf files, which gives each label a name that brat allows."""

    def __init__(self) -> None:
        self._labels: dict[str, str] = {}
        sections = ("entities", "relations", "events", "attributes")
        self.sections = {name: defaultdict[str, dict[str, None]](dict) for name in sections}

    def name_label(self, label: str, forbidden: re.Pattern[str] = _NOT_IN_NAMES) -> str:
        shown = _NOT_SHOWN.sub(lambda match: quote(match[0], safe=""), label)
        names = generate_numbered_names(forbidden.sub("_", label), "-")
        return next(name for name in names if self._labels.setdefault(name, shown) == shown)

    def render_visual_conf(self) -> str:
        labels = [
            f"{name} | {label}" for name, label in self._labels.items() if label not in ("", name)
        ]
        return "\n".join([_LABELS_HEADER, "[labels]", *labels, "[drawing]", ""])

    def render_annotation_conf(self) -> str:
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


class _BratAnnWriter:
    """A builder of the lines of one brat .ann file, from a text's entities and relations."""

    def __init__(self, config: _BratConfFileWriter, losses: Losses) -> None:
        self._sections = config.sections
        self._name_label = config.name_label
        self._losses = losses
        self._numbers = Counter[str]()
        self._names = dict[Annotation, str]()
        self.lines: list[str] = []

    def add_annotation(self, annotation: Annotation) -> None:
        name = self._names[annotation] = self._add_text_bound(annotation.type, annotation.mention)
        self._sections["entities"].setdefault(self._name_label(annotation.type), {})
        for concept in annotation.mention.ids:
            joined = "_".join(concept.split())
            self._losses["spaces in concept ids"] += joined != concept
            reference = joined if ":" in concept else _DEFAULT_DATABASE + joined
            self._add("N", f"Reference {name} {reference}\t{joined}")
        self._add_attributes(name, annotation.attributes)

    def add_frame(self, frame: RelationFrame) -> None:
        """Add the line for a relation or an event to a brat .ann file.

        A brat relation has exactly two mentions, so one with any other number becomes an event,
        with its first mention as the trigger.
        """
        is_event = bool(frame.trigger) or len(frame.slots) != 2
        label = self._name_label(frame.label)
        seen = Counter[str]()
        parts = []
        declared = self._sections["events" if is_event else "relations"][label]
        for role_label, argument in frame.slots:
            role = self._name_label(role_label if is_event else _ROLES.get(role_label, role_label))
            seen[role] += 1
            numbered = f"{role}{seen[role]}" if seen[role] > 1 else role
            parts.append(f"{numbered}:{self._names[argument]}")
            declared[f"{role}*:<ANY>" if is_event else f"{numbered}:<ANY>"] = None
        if frame.trigger:
            label += f":{self._names[frame.trigger]}"
        elif is_event:
            label += f":{self._add_text_bound(frame.label, frame.slots[0][1].mention)}"
        name = self._add("E" if is_event else "R", " ".join([label, *parts]))
        self._add_attributes(name, frame.attributes)

    def _add_text_bound(self, kind: str, mention: Mention) -> str:
        pieces = [
            ((piece.start or 0) + line.start(), line[0])
            for piece in mention.fragments or [mention]
            for line in re.finditer(r"[^\r\n]+", piece.text)
        ]
        offsets = ";".join(f"{start} {start + len(words)}" for start, words in pieces)
        text = " ".join(words for _, words in pieces)
        return self._add("T", f"{self._name_label(kind)} {offsets}\t{text}")

    def _add_attributes(self, target: str, attributes: Mapping[str, str]) -> None:
        for attribute, words in attributes.items():
            if attribute == _NOTE and words.isprintable() and words.strip():
                self._add("#", f"AnnotatorNotes {target}\t{words}")
            else:
                name, value = self._name_label(attribute), self._name_label(words, _NOT_IN_VALUES)
                self._sections["attributes"][name][value] = None
                self._add("A", f"{name} {target} {value}")

    def _add(self, mark: str, line: str) -> str:
        self._numbers[mark] += 1
        name = f"{mark}{self._numbers[mark]}"
        self.lines.append(f"{name}\t{line}\n")
        return name
