"""Write a brat folder, with the configuration that brat needs in order to show it."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import count
from pathlib import Path
from urllib.parse import quote, unquote

from spanwise.core.mention import Mention
from spanwise.core.text.names import number_name
from spanwise.io.standoff.annotations import Annotation, Article, Frame, Losses
from spanwise.io.standoff.brat import NOTE, OUR_LABELS, OUR_SOURCE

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
