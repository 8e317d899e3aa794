"""Read an e-mail's body, with its subject, its sender and its date."""

import email
import email.policy
import io
import logging
from pathlib import Path
from typing import Any

from selectolax.lexbor import LexborHTMLParser

from spanwise.core.errors import UsageError
from spanwise.io.prose.html import extract_html_paragraphs
from spanwise.io.sections import join_paragraphs
from spanwise.io.text import TextDecoder, read_file_bytes

log = logging.getLogger(__name__)

_HEADERS = ("subject", "from", "to")


def read_mail(path: Path, decoder: TextDecoder) -> dict[str, Any]:
    lines = read_file_bytes(path).removeprefix(b"\xef\xbb\xbf").splitlines()
    source = b"\n".join(map(bytes.rstrip, lines))  # Gateways pad lines, which spoils the decoding.
    message = email.message_from_bytes(source, policy=email.policy.default)
    if (body := message.get_body(("plain", "html"))) is None:
        raise UsageError(f"{path} has no body that is text; save its attachments, and name those")
    if body.get_content_charset() and not decoder.encoding:
        try:
            text = body.get_content()
        except LookupError:
            raise UsageError(f"{path} names an unknown charset; give it with --encoding") from None
    else:
        payload: Any = io.BytesIO(body.get_payload(decode=True) or b"")  # type: ignore[arg-type]
        text = "".join(decoder.decode_lines(io.BufferedReader(payload), str(path)))
    if names := [part.get_filename() for part in message.walk() if part.is_attachment()]:
        log.warning("%s: its attachments are not read (%s), such as %s", path, len(names), names[0])
    if body.get_content_subtype() == "html":
        keys = join_paragraphs(extract_html_paragraphs(LexborHTMLParser(text), path))
    else:
        keys = {"text": text.replace("\r\n", "\n").strip()}
    sent = message["date"] and message["date"].datetime
    headers = {name: str(message[name]) for name in _HEADERS if message[name]}
    return keys | headers | ({"date": sent.date().isoformat()} if sent else {})
