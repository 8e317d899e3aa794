"""Make names that tell things apart."""

from collections.abc import Iterator
from itertools import count


def number_name(name: str, separator: str) -> Iterator[str]:
    """Yield a name, and then the same name with 2, 3 and so on after it, for ever."""
    yield name
    yield from (f"{name}{separator}{number}" for number in count(2))
