"""Check the offsets that a file or a user's extractor states for its mentions."""

from spanwise.core.grounding.validate import InvalidRecord, quote
from spanwise.core.record import Record, mentions_in


class OffsetError(InvalidRecord):
    """A mention's offsets do not hold its words."""


def check_stated_offsets(record: Record, text: str) -> None:
    """Raise `OffsetError` unless `text[start:end]` is the text of each mention that has offsets."""
    for whole in mentions_in(record):
        for mention in (whole, *whole.fragments):
            start, end = mention.start, mention.end
            if start is None and end is None:
                continue
            is_inside = start is not None and end is not None and 0 <= start <= end <= len(text)
            if is_inside and text[start:end] == mention.text:
                continue
            problem = f"text[{start}:{end}] is {quote(text[start:end])}, not {quote(mention.text)}"
            if not is_inside:
                problem = (
                    f"text[{start}:{end}] is no place for {quote(mention.text)}, "
                    f"as both offsets must be in order and from 0 to {len(text)}"
                )
            raise OffsetError(
                f"{problem}; count code points with the end left out, or give the words alone"
            )
