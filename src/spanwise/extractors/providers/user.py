"""Let any object with an `ask` method serve as a chat model."""

from typing import Any, get_args

from spanwise.core.concurrency.tasks import call_user_code
from spanwise.core.errors import RequestError, UsageError, UserCodeError
from spanwise.extractors.providers.protocol import Reply, ReplyMode, Request, validate_reply
from spanwise.extractors.providers.provider import Provider
from spanwise.extractors.providers.settings import RequestSettings


class UserModel(Provider):
    """This adapts a user's object, whose `ask` may be synchronous and may return a string."""

    def __init__(
        self, model: Any, name: str, settings: RequestSettings, concurrency: int | None
    ) -> None:
        super().__init__(settings)
        self.name = name
        self.identity = str(getattr(model, "identity", ""))
        self.modes = tuple(getattr(model, "modes", ("text",)))
        self.context_size = getattr(model, "context_size", None)
        self.concurrency = concurrency or getattr(model, "concurrency", 1)
        self._ask = model.ask
        if not self.modes or set(self.modes) - set(get_args(ReplyMode)):
            raise UsageError(f"{name}: its modes must be among {', '.join(get_args(ReplyMode))}")

    async def ask(self, request: Request) -> Reply:
        try:
            reply = await call_user_code(self._ask, request)
        except UserCodeError as error:
            raise RequestError(f"{self.name} raised {error}") from error
        if not isinstance(reply, str | Reply):
            raise UsageError(
                f"{self.name}.ask returned a {type(reply).__name__}; return a str or a Reply"
            )
        return validate_reply(Reply(reply) if isinstance(reply, str) else reply)
