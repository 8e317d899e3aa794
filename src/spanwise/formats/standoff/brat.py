"""Read and write brat, in which each .txt file has a .ann file of annotations beside it."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import count
from pathlib import Path
from urllib.parse import quote, unquote

from spanwise.core.document import Mention
from spanwise.formats.located import Located
from spanwise.formats.standoff.annotations import Annotation, Article, Frame, Losses
from spanwise.formats.standoff.offsets import check_offsets
from spanwise.formats.syntax.rows import expecting, rows
from spanwise.formats.text import read_text

_LAYOUT = "a brat line, such as T1<tab>Type 0 4<tab>words, whose ids are in the file"
_OUR_SOURCE = "id:"
"""A brat reference must name a database. We write this prefix for an id that has none."""
_ROLES = {"subject": "Arg1", "object": "Arg2"}
_LONGEST_NAME = 200


def read_brat(path: Path) -> Article:
    """Read one document, given either its .txt file or its .ann file."""
    text = read_text(path.with_suffix(".txt"))
    lines = {
        row.value[0] if row.value[0] != "*" else row.location: row
        for row in rows(path.with_suffix(".ann"), "\t")
    }
    attributes: dict[str, dict[str, str]] = defaultdict(dict)
    ids: dict[str, tuple[str, ...]] = defaultdict(tuple)
    for row in lines.values():
        with expecting(row.location, _LAYOUT):
            mark = row.value[0][0]
            (name, *rest) = row.value[1].split()
            if mark in "AM":
                attributes[rest[0]][name] = " ".join(rest[1:]) or "true"
            elif mark == "N":
                ids[rest[0]] += (rest[1].removeprefix(_OUR_SOURCE),)
            elif mark not in "TER*#":
                raise ValueError(mark)

    marked = {}
    for name, row in lines.items():
        if row.value[0].startswith("T"):
            with expecting(row.location, _LAYOUT):
                kind, offsets = row.value[1].split(" ", 1)
                spans = [(int(a), int(b)) for a, b in map(str.split, offsets.split(";"))]
                found = check_offsets(text, "\t".join(row.value[2:]), *spans, ids=ids[name])
            marked[name] = Annotation(
                kind,
                _join_across_lines(found.checked(row.location), text),
                attributes[name],
                row.location,
            )
    article = Article(
        unquote(path.stem), text, list(marked.values()), location=str(path.with_suffix(".ann"))
    )
    for name, row in lines.items():
        with expecting(row.location, _LAYOUT):
            if row.value[0].startswith("E"):  # An event used as an argument stands for its trigger.
                marked[name] = marked[row.value[1].split()[0].rpartition(":")[2]]
    for name, row in lines.items():
        with expecting(row.location, _LAYOUT):
            article.frames += _read_frames(row, marked, attributes[name])
    return article


def _read_frames(
    row: Located[list[str]], marked: dict[str, Annotation], attributes: dict[str, str]
) -> Iterator[Frame]:
    name = row.value[0]
    (label, *parts) = row.value[1].split()
    if name == "*":
        yield from (
            Frame(label, [("", marked[parts[0]]), ("", marked[each])], location=row.location)
            for each in parts[1:]
        )
    elif name[0] in "RE":
        slots = [
            (role, marked[target]) for role, _, target in (each.rpartition(":") for each in parts)
        ]
        trigger = marked[name] if name[0] == "E" else None
        yield Frame(trigger.type if trigger else label, slots, trigger, attributes, row.location)


def _join_across_lines(mention: Mention, text: str) -> Mention:
    """Rejoin the fragments that brat makes of a mention that runs over a line break."""
    spans: list[tuple[int, int]] = []
    for start, end in filter(None, (piece.span for piece in mention.fragments)):
        if spans and re.fullmatch(r"\s*[\r\n]\s*", text[spans[-1][1] : start]):
            start = spans.pop()[0]
        spans.append((start, end))
    return Mention.at(text, *spans, ids=mention.ids) if spans else mention


def write_brat(articles: Iterable[Article], folder: Path, losses: Losses) -> None:
    """Write a pair of files for each article, and the annotation.conf that brat needs."""
    folder.mkdir()
    taken = set[str]()
    schema = _Schema()
    for article in articles:
        wanted = re.sub(r"^\.", "%2E", quote(article.id, safe=""))[:_LONGEST_NAME]
        names = (
            f"{wanted}-{number}" if number > 1 or not wanted else wanted for number in count(1)
        )
        name = next(each for each in names if each.casefold() not in taken)
        taken.add(name.casefold())
        losses["ids that repeat or are too long"] += unquote(name) != article.id
        losses["other columns and statuses"] += bool(article.meta)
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


class _Schema:
    def __init__(self) -> None:
        sections = ("entities", "relations", "events", "attributes")
        self.sections: dict[str, dict[str, dict[str, None]]] = {
            name: defaultdict(dict) for name in sections
        }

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
        self._losses = losses
        self._numbers = Counter[str]()
        self._names = dict[Annotation, str]()
        self.lines: list[str] = []

    def annotate(self, annotation: Annotation) -> None:
        name = self._names[annotation] = self._add_text_bound(annotation.type, annotation.mention)
        self._sections["entities"].setdefault(self._without_spaces(annotation.type), {})
        for concept in annotation.mention.ids:
            reference = self._without_spaces(concept if ":" in concept else _OUR_SOURCE + concept)
            self._add("N", f"Reference {name} {reference}\t{concept}")
        self._add_attributes(name, annotation.attributes)

    def join(self, frame: Frame) -> None:
        """Add a relation or an event.

        A brat relation has exactly two mentions, so any other frame becomes an event, with its
        first mention as the trigger.
        """
        is_event = bool(frame.trigger) or len(frame.slots) != 2
        label = self._without_spaces(frame.label)
        seen = Counter[str]()
        parts = []
        declared = self._sections["events" if is_event else "relations"][label]
        for stated, each in frame.slots:
            seen[
                role := self._without_spaces(stated if is_event else _ROLES.get(stated, stated))
            ] += 1
            numbered = f"{role}{seen[role]}" if seen[role] > 1 else role
            parts.append(f"{numbered}:{self._names[each]}")
            declared[f"{role}*:<ANY>" if is_event else f"{numbered}:<ANY>"] = None
        if frame.trigger:
            label += f":{self._names[frame.trigger]}"
        elif is_event:
            label += f":{self._add_text_bound(label, frame.slots[0][1].mention)}"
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
            "T", f"{self._without_spaces(kind)} {offsets}\t{' '.join(words for _, words in pieces)}"
        )

    def _add_attributes(self, target: str, attributes: Mapping[str, str]) -> None:
        for stated in attributes.items():
            name, value = map(self._without_spaces, stated)
            self._sections["attributes"][name][value] = None
            self._add("A", f"{name} {target} {value}")

    def _add(self, mark: str, line: str) -> str:
        self._numbers[mark] += 1
        name = f"{mark}{self._numbers[mark]}"
        self.lines.append(f"{name}\t{line}\n")
        return name

    def _without_spaces(self, label: str) -> str:
        self._losses["spaces in labels, which become underscores"] += len(label.split()) != 1
        return "_".join(label.split()) or "_"
