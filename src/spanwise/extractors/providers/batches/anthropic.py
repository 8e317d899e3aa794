"""Anthropic's batch API, which takes a list of requests. Its batches cannot carry a tag."""

from collections.abc import AsyncIterator, Iterable
from contextlib import suppress
from typing import Any

import anthropic

from spanwise.core.errors import ProviderError
from spanwise.extractors.providers.batches.api import BatchListingEntry, NamedBody, ProviderBatchApi
from spanwise.extractors.providers.remote.endpoint import CONNECT_TIMEOUT, Endpoint
from spanwise.extractors.providers.remote.errors import SHAPE_ERRORS, HttpError

_STATUS_OF_ERROR = {
    "invalid_request_error": 400,
    "authentication_error": 401,
    "billing_error": 402,
    "permission_error": 403,
    "not_found_error": 404,
    "request_too_large": 413,
}
"""The HTTP status for each type of error in a batch's results. Any other type counts as 500."""


class AnthropicBatchApi(ProviderBatchApi):
    """A client for Anthropic's batch API, built on its SDK."""

    sdk = anthropic
    max_requests = 100_000
    max_bytes = 256_000_000

    def __init__(self, endpoint: Endpoint, timeout: float) -> None:
        self.endpoint = endpoint
        self.client: anthropic.AsyncAnthropic = anthropic.AsyncAnthropic(
            base_url=endpoint.url,
            api_key=endpoint.get_key(),
            max_retries=0,
            timeout=anthropic.Timeout(timeout, connect=CONNECT_TIMEOUT),
            # The key is in a header of its own, which a redirect would carry along.
            http_client=anthropic.DefaultAsyncHttpxClient(follow_redirects=False),
        )

    async def submit(self, bodies: Iterable[NamedBody], tag: str) -> str:
        requests: Any = [{"custom_id": name, "params": body} for name, body in bodies]
        return (await self.client.messages.batches.create(requests=requests)).id

    async def list_batches(self) -> AsyncIterator[BatchListingEntry]:
        async for batch in self.client.messages.batches.list():
            size = sum(batch.request_counts.model_dump().values())
            yield BatchListingEntry(batch.id, None, size, batch.created_at.timestamp())

    async def has_ended(self, batch: str) -> bool:
        status = await self.client.messages.batches.retrieve(batch)
        same_host = ("/", f"{self.endpoint.address}/")
        if status.results_url and not status.results_url.startswith(same_host):
            raise ProviderError(f"batch {batch} has its results on another host, which gets no key")
        return status.processing_status == "ended"

    async def read_results(self, batch: str) -> AsyncIterator[tuple[str, Any]]:
        async for line in await self.client.messages.batches.results(batch):
            with suppress(*SHAPE_ERRORS):
                if line.result.type == "succeeded":
                    yield str(line.custom_id), line.result.message.to_dict(warnings=False)
                elif line.result.type == "errored":
                    error = line.result.error
                    status = _STATUS_OF_ERROR.get(error.error.type, 500)
                    yield str(line.custom_id), HttpError(status, error.to_dict(warnings=False), {})
