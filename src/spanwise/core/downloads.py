"""Try a download again after a fault of the network or the server."""

import re
import time
from collections.abc import Callable
from typing import TypeVar

_T = TypeVar("_T")
_RETRY_DELAYS_IN_SECONDS = (0.5, 1, 2)
_NETWORK_ERROR_NAME = re.compile(
    "Connect|Timeout|Protocol|ChunkedEncoding|ReadError|IncompleteRead"
)
"""The class names of network errors. Each HTTP library has its own, but they name them alike."""


def retry_download(download: Callable[[], _T]) -> _T:
    for wait in _RETRY_DELAYS_IN_SECONDS:
        try:
            return download()
        except Exception as error:
            if not _is_transient_network_error(error):
                raise
        time.sleep(wait)
    return download()


def _is_transient_network_error(error: BaseException | None) -> bool:
    while error is not None:
        if status := getattr(getattr(error, "response", None), "status_code", None):
            return bool(status in (408, 429) or status >= 500)
        if _NETWORK_ERROR_NAME.search(type(error).__name__):
            return True
        error = error.__cause__
    return False
