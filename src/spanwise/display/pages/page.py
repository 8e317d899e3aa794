"""Build a page as one self-contained HTML file. Its script shows all the data as text."""

import base64
import hashlib
import html
import json
from collections.abc import Sequence
from importlib.resources import files
from typing import Any

WEB = files("spanwise.display.pages") / "web"
_MODULE = '<script type="module" src="/web/{}.js"></script>'


def render_html_page(title: str, scripts: Sequence[str], data: Any, module: str = "") -> str:
    """Build an HTML page with `data` as JSON, and the named scripts with their styles.

    The page can run no other script and reach no other host. It is self-contained unless it starts
    a `module`, which its server must offer under /web/, with those that it imports.
    """
    names = "base", "view", *scripts
    code = "\n".join((WEB / f"{name}.js").read_text("utf-8") for name in names)
    sheets = (WEB / f"{name}.css" for name in (*names, *["review/main"] * bool(module)))
    style = "\n".join(sheet.read_text("utf-8") for sheet in sheets if sheet.is_file())
    digest = base64.b64encode(hashlib.sha256(code.encode()).digest()).decode()
    own, start = ("", "") if not module else (" 'self'", _MODULE.format(module))
    policy = (
        f"default-src 'none'; script-src 'sha256-{digest}'{own}; "
        "style-src 'unsafe-inline'; img-src data:; connect-src 'self'"
    )
    payload = json.dumps(data, separators=(",", ":")).replace("<", "\\u003c")
    return f"""<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<link rel="icon" href="data:,">
<title>{html.escape(title)}</title>
<style>{style}</style>
<main></main>
<noscript>This page needs JavaScript.</noscript>
<script type="application/json" id="data">{payload}</script>
<script>{code}</script>{start}
</html>
"""
