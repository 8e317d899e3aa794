"""Let a document display itself in a notebook, although pages are built in a higher layer."""

from collections.abc import Callable
from typing import Any


class NotebookHook:
    """The package's `__init__` sets `render`, so that no lower layer has to import `report`."""

    render: Callable[[Any], str]


notebook = NotebookHook()
