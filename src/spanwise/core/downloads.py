"""Try a download again after a fault of the network or the server."""

import re
import time
from collections.abc import Callable
from typing import TypeVar

_T = TypeVar("_T")
_WAITS = (0.5, 1, 2)
_OF_THE_NETWORK = re.compile("Connect|Timeout|Protocol|ChunkedEncoding|ReadError|IncompleteRead")
"""Each HTTP library has its own classes of error, but they name them alike."""


def retry_download(download: Callable[[], _T]) -> _T:
    for wait in _WAITS:
        try:
            return download()
        except Exception as error:
            if not _is_transient(error):
                raise
        time.sleep(wait)
    return download()


def _is_transient(error: BaseException | None) -> bool:
    while error is not None:
        if status := getattr(getattr(error, "response", None), "status_code", None):
            return bool(status in (408, 429) or status >= 500)
        if _OF_THE_NETWORK.search(type(error).__name__):
            return True
        error = error.__cause__
    return False
