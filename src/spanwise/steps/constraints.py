"""Reject the records that the user's Pydantic model refuses, whichever extractor gave them."""

from pydantic import BaseModel, ValidationError

from spanwise.core.document import Document, Rejection
from spanwise.core.errors import describe_exception
from spanwise.core.hints import record_as
from spanwise.core.record import Record
from spanwise.core.spec import explain_error
from spanwise.steps.base import Step


class ConstraintCheck(Step):
    """This step runs the model's constraints and validators. It follows values and linking."""

    def __init__(self, shape: type[BaseModel]) -> None:
        self._shape = shape

    def apply(self, document: Document) -> Document:
        kept, rejected = [], list(document.rejected)
        for record in document.records:
            if fault := self._find_fault(record):
                reason = f"{self._shape.__name__} refuses it: {fault}"
                rejected.append(Rejection.of(record, "malformed", reason))
            else:
                kept.append(record)
        return document.model_copy(update={"records": kept, "rejected": rejected})

    def _find_fault(self, record: Record) -> str | None:
        try:
            record_as(self._shape, record)
        except ValidationError as error:
            return explain_error(error)
        except Exception as error:  # Pydantic lets most errors of a user's validator through.
            return f"a validator raised {describe_exception(error)}"
        return None
