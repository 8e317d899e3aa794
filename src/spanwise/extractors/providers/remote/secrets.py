"""Keep an endpoint's credentials out of whatever its server sends back."""

import json
import re
from base64 import b64encode
from collections.abc import Sequence
from urllib.parse import SplitResult, quote, quote_plus, unquote, unquote_plus

_MASK = "[key]"
_SECRET_PARAMETER = re.compile("key|token|secret|sig|auth|pass|pwd|code|credential", re.I)
_MIN_SECRET_LENGTH = 16
"""The length from which a value in a URL's query counts as a secret, unless its name is below."""
_HARMLESS_PARAMETERS = ("api-version", "deployment", "model")
_MIN_KEY_LENGTH = 8
"""The least length of a real key. A placeholder like `ollama` may be in a reply by chance."""
_QUOTED_KEY = re.compile(r"\bsk-[\w*-]{8,}")
"""The part of a wrong key that OpenAI quotes in its error."""


def encode_basic_auth(url: SplitResult) -> str | None:
    """Encode a URL's user and password in base64 for HTTP Basic authentication, or give None."""
    if not (url.username or url.password):
        return None
    return b64encode(unquote(f"{url.username or ''}:{url.password or ''}").encode()).decode()


def remove_secrets_from_url(url: str) -> str:
    """Return a URL without its user, its password, or any query parameter that may be a key."""
    address, _, query = re.sub(r"^(\w+://)?[^/?]*@", r"\1", url).partition("?")
    kept = (
        parameter for parameter in query.split("&") if not _is_secret_query_parameter(parameter)
    )
    return "?".join(filter(None, [address, "&".join(kept)]))


def _is_secret_query_parameter(parameter: str) -> bool:
    name, _, value = parameter.partition("=")
    is_long = len(value) >= _MIN_SECRET_LENGTH and name not in _HARMLESS_PARAMETERS
    return is_long or bool(_SECRET_PARAMETER.search(name))


class CredentialMasker:
    """A masker of an API key and a URL's credentials, in each encoding that a server may echo."""

    def __init__(self, key: str, url: SplitResult) -> None:
        user, password = url.username or "", url.password or ""
        is_token = not password or len(user) >= _MIN_KEY_LENGTH
        in_address = [password, user] if is_token else [password]
        encoded = (encode_basic_auth(url) or "").rstrip("=")
        plain = {key, encoded, *in_address, *map(unquote, in_address)}
        for parameter in filter(_is_secret_query_parameter, url.query.split("&")):
            value = parameter.partition("=")[2]
            plain |= {value, unquote(value), unquote_plus(value)}
        forms = {
            form
            for secret in filter(None, plain)
            for form in (secret, quote(secret), quote_plus(secret), json.dumps(secret)[1:-1])
        }
        self._forms = sorted(forms, key=len, reverse=True)

    def mask_message(self, message: str) -> str:
        for secret in self._forms:
            message = message.replace(secret, _MASK)
        return _QUOTED_KEY.sub(_MASK, message)

    def mask_reply(self, reply: str, prompt: Sequence[str]) -> str:
        """Mask API keys and passwords in a model's reply, except any that its prompt contains."""
        for secret in self._forms:
            is_echoed = len(secret) >= _MIN_KEY_LENGTH and secret in reply
            if is_echoed and not any(secret in message for message in prompt):
                reply = reply.replace(secret, _MASK)
        return reply
