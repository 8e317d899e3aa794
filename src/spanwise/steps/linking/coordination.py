"""Split a mention that names several things, such as "breast and ovarian cancer"."""

import re

_CONJUNCTION = re.compile(r",? (?:and ?/ ?or|and|or|nor) |, |(?<=\w{3}) ?/ ?(?=\w{3})")
_IS_LIST = re.compile(r" (?:and|or|nor)\b|/")


def split_coordination(text: str) -> list[list[str]]:
    """Return each thing's possible names, the likeliest first, or nothing if the text is no list.

    The things may share their last words, or their first as in "cleft lip and palate", or none.
    """
    *firsts, last = _CONJUNCTION.split(text)
    if not (firsts and _IS_LIST.search(text)):
        return []
    tail, front = last.partition(" ")[2], firsts[0].rpartition(" ")[0]
    parts = [[f"{each} {tail}".strip(), each] for each in firsts]
    return [*parts, [f"{front} {last}".strip(), last]]
