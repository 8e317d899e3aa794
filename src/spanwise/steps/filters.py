"""Steps that reject records: for too low a confidence, or by the user's Pydantic model."""

from pydantic import BaseModel, ValidationError

from spanwise.core.confidence import drop_record_confidence, split_records_by_confidence
from spanwise.core.document import Document, Rejection, mark_partial
from spanwise.core.errors import UsageError, describe_exception
from spanwise.core.grounding.validate import quote_briefly
from spanwise.core.pydantic_models import record_to_pydantic_model
from spanwise.core.record import CONFIDENCE, Record, replace_mentions
from spanwise.core.settings import explain_error
from spanwise.core.task import Task
from spanwise.steps.base import PipelineStep


class ConfidenceFilter(PipelineStep):
    """A post-processing step that rejects extracted records below `--min-confidence`.

    It raises an error if the records have no confidence.
    """

    def __init__(self, task: Task, minimum: float) -> None:
        if task.has_confidence_field:
            raise UsageError(
                f"--min-confidence needs the key '{CONFIDENCE}'; rename the task's field"
            )
        self._task = task
        self._minimum = minimum
        self._has_seen_confidence = False
        self.settings = {"min_confidence": minimum}

    def apply(self, document: Document) -> Document:
        if not (document.records and self._minimum):
            return document
        if not any(CONFIDENCE in record for record in document.records):
            if not self._has_seen_confidence:
                raise UsageError(
                    f"--min-confidence needs a confidence, and the records of '{document.id}' have "
                    "none; leave it out, or for a language model add --logprobs or --votes N"
                )
            # A rule may be sure of a record. A language model only lacks the figure by mishap.
            reason = "the reply gave no confidence, so --min-confidence was not applied"
            return mark_partial(document, reason) if document.usage else document

        self._has_seen_confidence = True
        kept, unsure = split_records_by_confidence(self._task, document.records, self._minimum)
        rejected = [*document.rejected, *map(self._reject, unsure)]
        return document.model_copy(update={"records": kept, "rejected": rejected})

    def _reject(self, record: Record) -> Rejection:
        words = quote_briefly(replace_mentions(drop_record_confidence(record), str))
        reason = f"{words} has a confidence of {record.get(CONFIDENCE, 1):g}"
        return Rejection.of(record, "low_confidence", reason)


class PydanticValidationStep(PipelineStep):
    """A post-processing step that rejects records which fail the user's Pydantic model.

    It runs after value parsing and entity linking.
    """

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
            record_to_pydantic_model(self._shape, record)
        except ValidationError as error:
            return explain_error(error)
        except Exception as error:  # Pydantic lets most errors of a user's validator through.
            return f"a validator raised {describe_exception(error)}"
        return None
