"""Show what the cache folder holds."""

from collections.abc import Mapping
from typing import Any

from rich.console import Group, RenderableType
from rich.filesize import decimal

from spanwise.display.terminal.console import plain
from spanwise.display.terminal.scores import table


def show_cache(described: Mapping[str, Any]) -> RenderableType:
    files = table(["path", "holds"], ["size"])
    for each in described["files"]:
        files.add_row(*map(plain, (each["path"], each["holds"], decimal(each["bytes"]))))
    replies = table(["model"], ["replies", "size", "oldest", "newest"])
    for each in described["replies"]:
        figures = f"{each['replies']:,}", decimal(each["bytes"]), each["oldest"], each["newest"]
        replies.add_row(*map(plain, (each["model"], *figures)))
    total = decimal(sum(each["bytes"] for each in described["files"]))
    shown = (part for each in (files, replies) if each.row_count for part in ("", each))
    return Group(plain(f"{described['folder']} holds {total}"), *shown)
