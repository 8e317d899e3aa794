"""Find the ways in which a mention may be cut into the two ends of a range."""

from collections.abc import Iterator

import regex

_BETWEEN = regex.compile(r"(?i)(?:between|zwischen|entre|tussen|tra) ")
_FROM = regex.compile(r"(?i)(?:from|von|vom|de|du|del|desde|van|dal?) ")
_TO = r" ?[-–—~] ?| (?:to|through|until|till|bis(?: zum)?|à|au|al?|hasta|tot) "
_AND = r" (?:and|und|et|y|en|e) "


def split_range(words: str) -> Iterator[tuple[str, str]]:
    """Yield the words before and after each mark that may join two ends.

    "and" joins them only after "between", since "5 and 6 mg" is two doses.
    """
    between = _BETWEEN.match(words)
    start = between or _FROM.match(words)
    words = words[start.end() :] if start else words
    for joint in regex.finditer(f"{_TO}|{_AND}" if between else _TO, words):
        if joint.start() and joint.end() < len(words):
            yield words[: joint.start()], words[joint.end() :]
