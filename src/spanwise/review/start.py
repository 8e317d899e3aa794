"""Start or resume the review of a run folder, or of the output of an extraction."""

from pathlib import Path

from spanwise.core.errors import UsageError
from spanwise.data.dataset import Dataset
from spanwise.data.labelled import read_labelled
from spanwise.evaluation.stored import Run
from spanwise.grounding.stored import as_gold
from spanwise.review.evaluation import EvaluationReview
from spanwise.review.extraction import ExtractionReview
from spanwise.review.session import Session


def open_review(source: Path, task: str | None, output: Path | None) -> Session:
    """Open the review of a run folder or, if a task is given, of a file of extracted records."""
    if output and output.suffix.lower() != ".jsonl":
        raise UsageError(f"cannot write {output}: end its name in .jsonl")
    if task:
        loaded = Dataset.load(task).task
        documents = [each.value for each in read_labelled(loaded, source, as_gold)]
        return ExtractionReview(loaded, documents, output or source.with_suffix(".gold.jsonl"))
    if source.is_file():
        raise UsageError(f"to review the records in {source}, add --task TASK")
    return EvaluationReview(Run.read(source).evaluation, output or source / "reviewed.jsonl")
