"""Read replies that a model gave elsewhere, stored as lines of `{"id", "reply"}`."""

import json
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError, field_validator

from spanwise.core.errors import UsageError
from spanwise.core.settings import explain_error
from spanwise.io.located import Located
from spanwise.io.syntax.jsonl import read_jsonl_objects


class RecordedModelReply(BaseModel):
    """A language model's reply about one document, saved by a user's script for later scoring."""

    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True)

    id: str
    reply: str
    finish_reason: str | None = None
    prompt_tokens: int | None = None
    completion_tokens: int | None = None

    @field_validator("reply", mode="before")
    @classmethod
    def _convert_to_text(cls, reply: Any) -> Any:
        """Convert a saved model reply to a string, if it was stored as parsed JSON or as null."""
        if isinstance(reply, str | None):
            return (reply or "").encode(errors="replace").decode()
        return json.dumps(reply)


def read_recorded_model_replies(path: Path) -> list[Located[RecordedModelReply]]:
    replies = []
    for row in read_jsonl_objects(path):
        try:
            replies.append(Located(row.location, RecordedModelReply.model_validate(row.value)))
        except ValidationError as error:
            hint = " (for documents, use --predictions)" if "records" in row.value else ""
            raise UsageError(f"{row.location}: {explain_error(error)}{hint}") from None
    return replies
