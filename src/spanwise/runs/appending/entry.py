"""An entry says just enough about a finished document to tell whether it must be done again."""

import hashlib
import json
from collections.abc import Sequence
from typing import NamedTuple

from spanwise.core.record import Record, map_mentions


class Entry(NamedTuple):
    id: str
    digest: bytes
    status: str


def digest_input(text: str, context: str | None, given: Sequence[Record] = ()) -> bytes:
    """Hash what an extractor reads of a document."""
    read = [text, context or None, map_mentions(list(given), str)]
    return hashlib.blake2b(json.dumps(read, sort_keys=True).encode(), digest_size=16).digest()
