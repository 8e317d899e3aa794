"""Keep an endpoint's credentials out of whatever its server sends back."""

import json
import re
from base64 import b64encode
from collections.abc import Sequence
from urllib.parse import SplitResult, quote, quote_plus, unquote, unquote_plus

_MASK = "[key]"
_SECRET_PARAMETER = re.compile("key|token|secret|sig|auth|pass|pwd|code|credential", re.I)
_SECRET_LENGTH = 16
"""A value in the address that is this long counts as a secret, whatever its name."""
_SHORTEST_IN_REPLIES = 8
"""A shorter key is a placeholder, such as `ollama`, and may well occur in a reply by chance."""
_QUOTED_KEY = re.compile(r"\bsk-[\w*-]{8,}")
"""OpenAI quotes a part of a wrong key."""


def basic_credentials(url: SplitResult) -> str | None:
    """Return the user and the password of an address, as an `Authorization` header has them."""
    if not (url.username or url.password):
        return None
    return b64encode(unquote(f"{url.username or ''}:{url.password or ''}").encode()).decode()


def remove_secrets(url: str) -> str:
    """Return an address without its user, its password, and any parameter that may be a key."""
    address, _, query = re.sub(r"(?<=://)[^/?]*@", "", url, count=1).partition("?")
    kept = (parameter for parameter in query.split("&") if not _is_secret(parameter))
    return "?".join(filter(None, [address, "&".join(kept)]))


def _is_secret(parameter: str) -> bool:
    name, _, value = parameter.partition("=")
    return bool(_SECRET_PARAMETER.search(name)) or len(value) >= _SECRET_LENGTH


class Secrets:
    """These are the key, and the credentials in the address, in each form that may be echoed."""

    def __init__(self, key: str, url: SplitResult) -> None:
        user, password = url.username or "", url.password or ""
        is_token = not password or len(user) >= _SHORTEST_IN_REPLIES
        in_address = [password, user] if is_token else [password]
        encoded = (basic_credentials(url) or "").rstrip("=")
        plain = {key, encoded, *in_address, *map(unquote, in_address)}
        for parameter in filter(_is_secret, url.query.split("&")):
            value = parameter.partition("=")[2]
            plain |= {value, unquote(value), unquote_plus(value)}
        forms = {
            form
            for each in filter(None, plain)
            for form in (each, quote(each), quote_plus(each), json.dumps(each)[1:-1])
        }
        self._forms = sorted(forms, key=len, reverse=True)

    def mask_message(self, message: str) -> str:
        for secret in self._forms:
            message = message.replace(secret, _MASK)
        return _QUOTED_KEY.sub(_MASK, message)

    def mask_reply(self, reply: str, prompt: Sequence[str]) -> str:
        """Mask a reply's text. Words that the prompt has too are the user's, and stay."""
        for secret in self._forms:
            is_echoed = len(secret) >= _SHORTEST_IN_REPLIES and secret in reply
            if is_echoed and not any(secret in each for each in prompt):
                reply = reply.replace(secret, _MASK)
        return reply
