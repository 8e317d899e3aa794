"""Print a command's results on standard output, and its messages on standard error."""

import json
from typing import Any, TextIO

from rich.console import RenderableType

from spanwise.display.terminal.console import make_console, print_message


class Output:
    """Commands print through this, since `print` goes to standard error while they run."""

    def __init__(self, stream: TextIO) -> None:
        self.stream = stream
        self.console = make_console(stream)

    def show(self, *results: RenderableType, soft_wrap: bool = False) -> None:
        self.console.print(*results, sep="\n", soft_wrap=soft_wrap)

    def show_json(self, value: Any) -> None:
        print(json.dumps(value, ensure_ascii=False), file=self.stream)

    def tell(self, message: str) -> None:
        """Print a message that is not a result, and so must stay out of a pipe."""
        print_message(message)
