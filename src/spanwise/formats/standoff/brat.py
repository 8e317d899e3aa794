"""brat: a .txt file with a .ann file beside it."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import count
from pathlib import Path
from urllib.parse import quote, unquote

from spanwise.core.document import Mention
from spanwise.formats.standoff.annotations import Annotation, Article, Frame, Losses
from spanwise.formats.standoff.offsets import anchor
from spanwise.formats.syntax.jsonl import Placed
from spanwise.formats.syntax.rows import expecting, rows
from spanwise.formats.text import read_text

_LAYOUT = "a brat line, such as T1<tab>Type 0 4<tab>words, whose ids are in the file"
_OUR_SOURCE = "id:"
"""brat's references name a database. This one stands for none."""
_ROLES = {"subject": "Arg1", "object": "Arg2"}
_LONGEST_NAME = 200


def read_brat(path: Path) -> Article:
    """`path` is either file of the pair."""
    text = read_text(path.with_suffix(".txt"))
    lines = {
        row.value[0] if row.value[0] != "*" else row.place: row
        for row in rows(path.with_suffix(".ann"), "\t")
    }
    attributes: dict[str, dict[str, str]] = defaultdict(dict)
    ids: dict[str, tuple[str, ...]] = defaultdict(tuple)
    for row in lines.values():
        with expecting(row.place, _LAYOUT):
            mark, (name, *rest) = row.value[0][0], row.value[1].split()
            if mark in "AM":
                attributes[rest[0]][name] = " ".join(rest[1:]) or "true"
            elif mark == "N":
                ids[rest[0]] += (rest[1].removeprefix(_OUR_SOURCE),)
            elif mark not in "TER*#":
                raise ValueError(mark)

    marked = {}
    for name, row in lines.items():
        if row.value[0].startswith("T"):
            with expecting(row.place, _LAYOUT):
                kind, offsets = row.value[1].split(" ", 1)
                spans = [(int(a), int(b)) for a, b in map(str.split, offsets.split(";"))]
                found = anchor(text, "\t".join(row.value[2:]), *spans, ids=ids[name])
            marked[name] = Annotation(
                kind, _whole(found.checked(row.place), text), attributes[name], row.place
            )
    article = Article(
        unquote(path.stem), text, list(marked.values()), place=str(path.with_suffix(".ann"))
    )
    for name, row in lines.items():
        with expecting(row.place, _LAYOUT):
            if row.value[0].startswith("E"):  # As an argument, an event is its trigger.
                marked[name] = marked[row.value[1].split()[0].rpartition(":")[2]]
    for name, row in lines.items():
        with expecting(row.place, _LAYOUT):
            article.frames += _frames(row, marked, attributes[name])
    return article


def _frames(
    row: Placed[list[str]], marked: dict[str, Annotation], attributes: dict[str, str]
) -> Iterator[Frame]:
    name, (label, *parts) = row.value[0], row.value[1].split()
    if name == "*":
        yield from (
            Frame(label, [("", marked[parts[0]]), ("", marked[each])], place=row.place)
            for each in parts[1:]
        )
    elif name[0] in "RE":
        slots = [
            (role, marked[target]) for role, _, target in (each.rpartition(":") for each in parts)
        ]
        trigger = marked[name] if name[0] == "E" else None
        yield Frame(trigger.type if trigger else label, slots, trigger, attributes, row.place)


def _whole(mention: Mention, text: str) -> Mention:
    """brat cuts a mention at each line break."""
    spans: list[tuple[int, int]] = []
    for start, end in filter(None, (piece.span for piece in mention.fragments)):
        if spans and re.fullmatch(r"\s*[\r\n]\s*", text[spans[-1][1] : start]):
            start = spans.pop()[0]
        spans.append((start, end))
    return Mention.at(text, *spans, ids=mention.ids) if spans else mention


def write_brat(articles: Iterable[Article], folder: Path, losses: Losses) -> None:
    """With the annotation.conf that brat needs in order to edit them."""
    folder.mkdir()
    taken, schema = set[str](), _Schema()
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
        sheet = _Sheet(schema, losses)
        for annotation in article.annotations:
            sheet.annotate(annotation)
        for frame in article.frames:
            if frame.slots or frame.trigger:
                sheet.join(frame)
            else:
                losses["labels of whole documents"] += 1
        (folder / f"{name}.ann").write_text("".join(sheet.lines), "utf-8", newline="")
    (folder / "annotation.conf").write_text(str(schema), "utf-8")


class _Schema:
    def __init__(self) -> None:
        sections = ("entities", "relations", "events", "attributes")
        self.sections: dict[str, dict[str, dict[str, None]]] = {
            name: defaultdict(dict) for name in sections
        }

    def __str__(self) -> str:
        lines, events = [], self.sections["events"]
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


class _Sheet:
    """The lines of one .ann file."""

    def __init__(self, schema: _Schema, losses: Losses) -> None:
        self._sections, self._losses = schema.sections, losses
        self._numbers, self._names = Counter[str](), dict[Annotation, str]()
        self.lines: list[str] = []

    def annotate(self, annotation: Annotation) -> None:
        name = self._names[annotation] = self._bound(annotation.type, annotation.mention)
        self._sections["entities"].setdefault(self._word(annotation.type), {})
        for concept in annotation.mention.ids:
            reference = self._word(concept if ":" in concept else _OUR_SOURCE + concept)
            self._add("N", f"Reference {name} {reference}\t{concept}")
        self._describe(name, annotation.attributes)

    def join(self, frame: Frame) -> None:
        """Only an event joins other than two mentions, so the first one serves as its trigger."""
        is_event = bool(frame.trigger) or len(frame.slots) != 2
        label, seen, parts = self._word(frame.label), Counter[str](), []
        declared = self._sections["events" if is_event else "relations"][label]
        for stated, each in frame.slots:
            seen[role := self._word(stated if is_event else _ROLES.get(stated, stated))] += 1
            numbered = f"{role}{seen[role]}" if seen[role] > 1 else role
            parts.append(f"{numbered}:{self._names[each]}")
            declared[f"{role}*:<ANY>" if is_event else f"{numbered}:<ANY>"] = None
        if frame.trigger:
            label += f":{self._names[frame.trigger]}"
        elif is_event:
            label += f":{self._bound(label, frame.slots[0][1].mention)}"
        self._describe(
            self._add("E" if is_event else "R", " ".join([label, *parts])), frame.attributes
        )

    def _bound(self, kind: str, mention: Mention) -> str:
        pieces = [
            ((piece.start or 0) + line.start(), line[0])
            for piece in mention.fragments or [mention]
            for line in re.finditer(r"[^\r\n]+", piece.text)
        ]
        offsets = ";".join(f"{start} {start + len(words)}" for start, words in pieces)
        return self._add(
            "T", f"{self._word(kind)} {offsets}\t{' '.join(words for _, words in pieces)}"
        )

    def _describe(self, target: str, attributes: Mapping[str, str]) -> None:
        for stated in attributes.items():
            name, value = map(self._word, stated)
            self._sections["attributes"][name][value] = None
            self._add("A", f"{name} {target} {value}")

    def _add(self, mark: str, line: str) -> str:
        self._numbers[mark] += 1
        name = f"{mark}{self._numbers[mark]}"
        self.lines.append(f"{name}\t{line}\n")
        return name

    def _word(self, label: str) -> str:
        self._losses["spaces in labels, which become underscores"] += len(label.split()) != 1
        return "_".join(label.split()) or "_"
