"""Read an answer in plain words, for a task whose record is one value. Nothing is guessed."""

import re
from collections.abc import Callable, Iterator

from spanwise.core.fields import Field
from spanwise.core.task import ITEM, Task
from spanwise.extractors.llm.replies.parse_json import (
    RawRecords,
    UnusableReplyError,
    strip_reasoning_block,
)

_WRAPPING = "\"'“”‘’*_`<>[](){} \t"
_CLOSING = r"""["'”’*_`>\])}]*"""
_BULLET = re.compile(r"\s*(?:[-*•]|(?:item\s*)?\d+[.):])\s+", re.I)
_SENTENCES = re.compile(r"(?<=[.!?])\s+|\n+")
_NOTHING = re.compile(
    r"""(?:there\s(?:is|are)\s)?
    (?:none | nothing | n/a | no\s\w+s | no\s[\w\s]+\s(?:found|mentioned|named|present|text))\.?""",
    re.I | re.X,
)

# An answer opens its sentence, is marked, or follows a word that announces it; it ends a clause.
_ANNOUNCED = re.compile(
    r"""(?:^|[:=→<*`\[]|\b(?:is|are|be|as|say|type|class|label|answer|so|therefore|thus)\b,?)
    (?:\s*an?\s)?[\s"'“‘*_`<\[(]*$""",
    re.I | re.X,
)
_ENDS_A_CLAUSE = re.compile(
    rf"[*`>\]]|{_CLOSING}(?:\s*$|\s*[.,;:!(\[–—]|\s+-|\s+(?:because|since|as)\b)", re.I
)
_DOUBT = re.compile(
    r"\b(?:not|never|cannot|neither|nor|whether|either|unclear|if)\b|n[’']t\b", re.I
)
_ALTERNATIVE = re.compile(
    rf"""{_CLOSING}\s*(?:[/|–-]|,?\s*(?:or|and|but|to)\b|,)[\s"'“‘*_`<\[(]*""", re.I
)

_NUMBER = r"[-+]?(?:\d+(?:\.\d+)?|\.\d+)"
_LONE_NUMBER = re.compile(rf"(?<![\w.-])(?<!\d,){_NUMBER}(?![\w%]|[.,]\d)")
_MEASURE = r"score|rat(?:e|ed|ing)|similar(?:ity)?|answer|value|give|assign"


def parse_plain_text_reply(
    reply: str, task: Task, item_count: int, is_valid: Callable[[str], bool]
) -> RawRecords | None:
    """Parse a model's plain-text reply, or return None unless each record is a single value.

    `is_valid` tells whether a string is a valid value.
    """
    if len(task.fields) > 1 or (item_count > 1 and task.many):
        return None
    ((name, field),) = task.fields.items()
    words = strip_reasoning_block(reply).strip()
    if not words or field.is_list or field.kind not in ("label", "number", "mention"):
        return None
    if task.many or field.kind == "mention":
        listed = _parse_plain_text_list(words, is_valid)
        return None if listed is None else RawRecords(listed)

    lines = [words] if item_count <= 1 else [line for line in words.splitlines() if line.strip()]
    if len(lines) != max(item_count, 1):
        return None
    lines = [_strip_bullet(line) for line in lines] if item_count > 1 else lines
    answers = [_parse_label_or_number_answer(line, name, field) for line in lines]
    records = [{ITEM: number, name: answer} for number, (answer, _) in enumerate(answers, start=1)]
    return RawRecords(records, "bare", has_reasons=any(more for _, more in answers))


def _parse_plain_text_list(words: str, is_valid: Callable[[str], bool]) -> list[str] | None:
    """Parse a model's reply as a bulleted list, or a delimited one whose members are all valid."""
    lines = words.splitlines()
    if bulleted := [
        _strip_quotes_and_emphasis(_strip_bullet(line)) for line in lines if _BULLET.match(line)
    ]:
        return [member for member in bulleted if is_valid(member) or not _NOTHING.fullmatch(member)]
    for answer in (words, words.partition(":")[2]):
        for separator in (r"\n", r"[\n;]", r"[\n;]|,\s(?:and\s)?"):
            members = [
                bare
                for part in re.split(separator, answer)
                if (bare := _strip_quotes_and_emphasis(part))
            ]
            if members and all(map(is_valid, members)):
                return members
    return [] if _NOTHING.fullmatch(words.strip(_WRAPPING)) else None


def _parse_label_or_number_answer(words: str, name: str, field: Field) -> tuple[str, bool]:
    """Return the one label or number that a prose reply states, and whether it says more."""
    answers: list[str] = []
    for sentence in _SENTENCES.split(words):
        if sentence.rstrip(_WRAPPING).endswith("?"):
            continue  # A question that the model repeats or makes up answers nothing.
        if field.kind == "label":
            answers += _find_labels_in_sentence(sentence, field)
        else:
            answers += _find_numeric_answers(sentence, name, field)
    answers = list(dict.fromkeys(answers))
    if len(answers) > 1:
        raise UnusableReplyError(f"the reply gives several answers: {', '.join(answers)}")
    if not answers:
        raise UnusableReplyError("the reply states no allowed answer")
    rest = _strip_quotes_and_emphasis(
        re.sub(rf"^\W*(?:answer|{re.escape(name)})\W*:", "", words, flags=re.I)
    )
    alone = rest.casefold() in field.spellings or re.fullmatch(_NUMBER, rest)
    return answers[0], not alone


def _find_labels_in_sentence(sentence: str, field: Field) -> Iterator[str]:
    labels = {
        _normalise_label_spelling(spelling): label for spelling, label in field.spellings.items()
    }
    longest_first = sorted(labels, key=len, reverse=True)
    choices = "|".join(
        r"[\s_-]+".join(map(re.escape, spelling.split())) for spelling in longest_first
    )
    pattern = re.compile(rf"(?<![\w-])(?<!\d[.,])(?:{choices})(?![^\W_]|-\w|[.,]\d)", re.I)
    for spelling in _find_asserted_answer_matches(sentence, pattern, _ANNOUNCED):
        if label := labels.get(_normalise_label_spelling(spelling)):
            yield label


def _find_numeric_answers(sentence: str, name: str, field: Field) -> Iterator[str]:
    """Yield the numbers that a sentence of a model's reply gives as its answer or score."""
    announced = re.compile(
        rf"""(?:^|\b(?:{_MEASURE}|{re.escape(name)})\b(?:.*(?:[:=]|\b(?:is|be|as|at|an?)\b)|\sof)?)
        [\s"'“‘*_`<\[(]*$""",
        re.I | re.X,
    )
    for number in _find_asserted_answer_matches(
        _remove_rating_scale_phrases(sentence, field), _LONE_NUMBER, announced
    ):
        yield repr(float(number)).removesuffix(".0")


def _find_asserted_answer_matches(
    sentence: str, pattern: re.Pattern[str], announced: re.Pattern[str]
) -> Iterator[str]:
    """Yield the regex matches that a sentence of a model's reply asserts as its answer.

    For a hedge such as "yes or no", both alternatives are yielded.
    """
    for match in pattern.finditer(sentence):
        before = sentence[: match.start()]
        if not announced.search(before) or _DOUBT.search(re.split(r"[,;:]", before)[-1]):
            continue
        joint = _ALTERNATIVE.match(sentence, match.end())
        rest = sentence[joint.end() :] if joint else ""
        if (other := pattern.match(rest)) and _ENDS_A_CLAUSE.match(rest, other.end()):
            yield from (match[0], other[0])
        elif _ENDS_A_CLAUSE.match(sentence, match.end()):
            yield match[0]


def _remove_rating_scale_phrases(sentence: str, field: Field) -> str:
    """Remove phrases like "on a scale of 0 to 4" and "out of 4", which are not a reply's score."""
    if field.max is None:
        return sentence
    low, high = (rf"{re.escape(f'{bound or 0:g}')}(?:\.0)?" for bound in (field.min, field.max))
    gloss = r"(?:\s*\([^()]*\))?"
    extent = (
        rf"(?:from\s|between\s|of\s)?(?<![\d.]){low}{gloss}\s*(?:to|and|[-–])\s*{high}\b{gloss}"
    )
    scale = rf"\(?(?:on\s(?:a|the)\s)?(?:scale\s)?{extent}(?:\sscale)?\)?"
    return re.sub(rf"\s*(?:{scale}|(?:/|out\sof)\s*{high}\b(?!\.\d))", "", sentence, flags=re.I)


def _strip_bullet(line: str) -> str:
    bullet = _BULLET.match(line)
    return line[bullet.end() :] if bullet else line


def _strip_quotes_and_emphasis(words: str) -> str:
    """Strip a final full stop, and any surrounding quotes or Markdown emphasis, from a string."""
    words = words.strip().removesuffix(".")
    wrapped = re.fullmatch(r"""["'“‘*_`<\[]+(.*?)\.?["'”’*_`>\]]+""", words, re.S)
    return (wrapped[1] if wrapped else words).strip()


def _normalise_label_spelling(spelling: str) -> str:
    return " ".join(re.split(r"[\s_-]+", spelling.casefold())).strip()
