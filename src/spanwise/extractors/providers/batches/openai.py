"""OpenAI's batch API, which takes a file of requests and gives back a file of answers."""

import json
from collections.abc import AsyncIterator, Iterable
from contextlib import suppress
from typing import Any

import openai

from spanwise.extractors.providers.batches.api import (
    BatchListingEntry,
    BatchQueueFullError,
    BatchResultsLostError,
    NamedBody,
    ProviderBatchApi,
)
from spanwise.extractors.providers.remote.endpoint import CONNECT_TIMEOUT, Endpoint
from spanwise.extractors.providers.remote.errors import SHAPE_ERRORS, HttpError

_ENDED = ("completed", "expired", "cancelled", "failed")


class OpenAIBatchApi(ProviderBatchApi):
    """A client for OpenAI's batch API, built on its SDK."""

    sdk = openai
    max_requests = 50_000
    max_bytes = 200_000_000

    def __init__(self, endpoint: Endpoint, timeout: float) -> None:
        self.endpoint = endpoint
        self.client: openai.AsyncOpenAI = openai.AsyncOpenAI(
            base_url=endpoint.url,
            api_key=endpoint.get_key(),
            max_retries=0,
            timeout=openai.Timeout(timeout, connect=CONNECT_TIMEOUT),
        )

    async def submit(self, bodies: Iterable[NamedBody], tag: str) -> str:
        lines = (
            {"custom_id": name, "method": "POST", "url": "/v1/chat/completions", "body": body}
            for name, body in bodies
        )
        content = "".join(f"{json.dumps(line)}\n" for line in lines).encode()
        file = await self.client.files.create(file=("spanwise.jsonl", content), purpose="batch")
        batch = await self.client.batches.create(
            input_file_id=file.id,
            endpoint="/v1/chat/completions",
            completion_window="24h",
            metadata={"spanwise": tag},
        )
        return batch.id

    async def list_batches(self) -> AsyncIterator[BatchListingEntry]:
        async for batch in self.client.batches.list():
            tag = (batch.metadata or {}).get("spanwise", "")
            yield BatchListingEntry(batch.id, tag, None, batch.created_at)

    async def has_ended(self, batch: str) -> bool:
        return (await self.client.batches.retrieve(batch)).status in _ENDED

    async def read_results(self, batch: str) -> AsyncIterator[tuple[str, Any]]:
        ended = await self.client.batches.retrieve(batch)
        if ended.status == "failed" and not ended.output_file_id:
            errors = (ended.errors and ended.errors.data) or ()
            if any(error.code == "token_limit_exceeded" for error in errors):
                raise BatchQueueFullError
            message = "; ".join(dict.fromkeys(str(error.message) for error in errors))
            cause = self.endpoint.to_exception(HttpError(400, message, {}))
            raise BatchResultsLostError(f"the batch failed: {cause}")
        for file in filter(None, (ended.output_file_id, ended.error_file_id)):
            content = await self.client.files.content(file)
            for line in content.content.splitlines():
                with suppress(*SHAPE_ERRORS):
                    result = json.loads(line)
                    response = result["response"]  # It is null if the request expired.
                    status, body = int(response["status_code"]), response["body"]
                    answer = body if status == 200 else HttpError(status, body, {})
                    yield str(result["custom_id"]), answer
