"""Spell superscripts, subscripts and citation marks in plain text, so that no number changes.

How one is spelled depends on its neighbours. So a reader first marks it, and
`render_script_and_citation_marks` spells all the marks of a paragraph. The marks are code points
that Unicode reserves for such a use.

    "10" + mark_superscript("4") + mark_citation("12")   is spelled   10⁴ [12]
"""

import re

_RAISED, _LOWERED, _CITED, _END = "\ufdd0\ufdd1\ufdd2\ufdd3"
GAP = "\ufdd4"
"""A mark that becomes a space between two words or numbers, and otherwise nothing."""
NUMBER_GAP = "\ufdd5"
"""A mark that becomes a space only between two digits."""

_SUPERSCRIPTS = str.maketrans("0123456789+-−–", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁻")
_SUBSCRIPTS = str.maketrans("0123456789+-−–", "₀₁₂₃₄₅₆₇₈₉₊₋₋₋")
_WHOLE_NUMBERS = re.compile(r"[-+−–]?[0-9]+(?:(?:[-−–]|, ?)[0-9]+)*[-+−–]?")
_NEEDS_NO_SIGN = re.compile(r"[-+−–/±*†‡§¶®™©°′″'’,.#•() ]*|st|nd|rd|th")
_ONE_TERM = re.compile(r"[-−]?(?:[^\W\d]\w*|\d+(?:\.\d+)?)|\([^()]*\)|.")
_CITATION = re.compile(r"(?:\d{1,3}|[a-z]|[*†‡§¶]+)(?:\s*[-–,;]\s*\w{1,3})*")
_INNERMOST = re.compile(rf"([{_RAISED}-{_CITED}])([^{_RAISED}-{_END}]*){_END}")
_NEIGHBOURS = re.compile(rf"(([{_RAISED}{_LOWERED}])[^{_RAISED}-{_END}]*){_END}\2")
"""Two adjacent pieces of one superscript or subscript, such as "−" and "3", as editors split it."""
_BETWEEN_CITATIONS = re.compile(
    rf"({_CITED}[^{_RAISED}-{_END}]*){_END}(?:{_RAISED}([-–,;\s]+){_END}|([-–,;]\s*)){_CITED}"
)
"""The join of two citations that are to become one, such as "1" and "2" with a comma between."""
_ALL_CITATIONS = re.compile(rf"([\[(\s]*{_CITED}.*{_END}[\])\s]*)", re.S)


def add_superscript_markers(text: str) -> str:
    """Wrap text in placeholder characters that tag it as a superscript, to be rendered later.

    Any citations inside it are merged into one citation, which is tagged separately.
    """
    before, *others = _ALL_CITATIONS.split(text)
    cited = (
        add_citation_markers(others[0]) + _wrap_in_marker_characters(_RAISED, others[1])
        if others
        else ""
    )
    return _wrap_in_marker_characters(_RAISED, before.rstrip(",") if cited else before) + cited


def add_subscript_markers(text: str) -> str:
    return _wrap_in_marker_characters(_LOWERED, text)


def add_citation_markers(text: str) -> str:
    return _wrap_in_marker_characters(_CITED, re.sub(f"[{_RAISED}-{NUMBER_GAP}]", "", text))


def format_superscript_as_text(text: str) -> str:
    """Write a superscript in plain text: 10⁴, 10^4.5 or Apc^(Min/+). A sign stays, as in CD4+."""
    return (
        text
        if _NEEDS_NO_SIGN.fullmatch(text)
        else _format_sub_or_superscript(text, _SUPERSCRIPTS, "^")
    )


def format_subscript_as_text(text: str) -> str:
    return _format_sub_or_superscript(text, _SUBSCRIPTS, "_") if text else ""


def parenthesise_if_needed(text: str) -> str:
    """Put brackets around `text`, unless it is one word or number, or has brackets already."""
    text = text.strip(f" {GAP}")
    return text if _ONE_TERM.fullmatch(text) else f"({text})"


def render_script_and_citation_marks(text: str) -> str:
    """Render tagged superscripts, subscripts and citations as plain text, as in 10⁴ [12]."""
    text = _substitute_until_stable(
        _BETWEEN_CITATIONS, r"\1\2\3", _substitute_until_stable(_NEIGHBOURS, r"\1", text)
    )
    while (spelled := _INNERMOST.sub(_render_script_or_citation_match, text)) != text:
        text = spelled
    text = re.sub(rf"(?<=[\w)\]]){GAP}+(?=[\w(]|[.,]\d)|(?<=\d[.,]){GAP}+(?=\d)", " ", text)
    text = re.sub(rf"(?<=\d)[{GAP}{NUMBER_GAP}]+(?=\d)", " ", text)
    return re.sub(f"[{_RAISED}-{NUMBER_GAP}]", "", text)


def _wrap_in_marker_characters(kind: str, text: str) -> str:
    return f"{kind}{text}{_END}" if text.strip().strip(GAP + NUMBER_GAP) else text


def _substitute_until_stable(pattern: re.Pattern[str], replacement: str, text: str) -> str:
    changes = 1
    while changes:
        text, changes = pattern.subn(replacement, text)
    return text


def _format_sub_or_superscript(text: str, digits: dict[int, int], sign: str) -> str:
    if _WHOLE_NUMBERS.fullmatch(text):
        return text.translate(digits)
    return sign + parenthesise_if_needed(text) + GAP


def _render_script_or_citation_match(match: re.Match[str]) -> str:
    kind, padded = match.groups()
    text = padded.strip()
    before = match.string[match.start() - 1 : match.start()]
    after = match.string[match.end() : match.end() + 2]
    if kind == _RAISED:
        spelled = format_superscript_as_text(text)
    elif kind == _LOWERED:
        # Names are usually written level, as in IC50 and H2O, but two numbers must not meet.
        meets_number = text[-1].isdigit() and re.match(r"[.,]?\d", after)
        is_in_name = before.isalpha() or before == ")"
        is_level = is_in_name and not meets_number and not {*"+=/"} & {*text}
        spelled = text if is_level else format_subscript_as_text(text)
    elif _CITATION.fullmatch(text) and before not in ("(", "["):
        spelled = f" [{text}]{GAP}"
    else:
        spelled = f" {text}{GAP}" if text.startswith("[") else f"{GAP}{text}{GAP}"
    return padded.replace(text, spelled, 1)
