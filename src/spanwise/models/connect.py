"""From a model's name to a model that is ready to ask."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager

from pydantic import PositiveInt

from spanwise.core.errors import UsageError
from spanwise.core.home import home
from spanwise.core.spec import Spec
from spanwise.core.threads import in_daemon
from spanwise.models.cache import CachedModel
from spanwise.models.protocol import Model

DEFAULT_MODEL = "local:HuggingFaceTB/SmolLM2-1.7B-Instruct"


class ModelSettings(Spec):
    """Which model to ask, and how to reach it."""

    name: str = DEFAULT_MODEL
    """`local:` with a hub name or a path, or `openai:` with a model's name."""
    base_url: str | None = None
    concurrency: PositiveInt | None = None
    cache: bool = True


@asynccontextmanager
async def connect(settings: ModelSettings) -> AsyncIterator[Model]:
    """Open a model for one job. Providers are imported here, since each takes a while."""
    provider, _, name = settings.name.partition(":")
    if provider not in ("local", "openai") or not name:
        raise UsageError(
            f"unknown model '{settings.name}'; write local:NAME_OR_PATH or openai:NAME"
        )
    model: Model
    async with AsyncExitStack() as stack:
        if provider == "openai":
            from spanwise.models.openai import OpenAIModel

            model = remote = OpenAIModel(name, settings.base_url, settings.concurrency)
            stack.push_async_callback(remote.close)
        elif settings.base_url:
            raise UsageError("--base-url needs a model on that server: add --model openai:NAME")
        else:
            from spanwise.models.local.engine import LocalModel

            model = await in_daemon(LocalModel, name)
        if settings.cache:
            model = cached = CachedModel(model, home() / "replies.sqlite")
            stack.callback(cached.close)
        yield model
