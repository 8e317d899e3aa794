"""Start or resume the review of texts, of a run folder, or of several people's labels."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from spanwise.apps.review.adjudication import Adjudication
from spanwise.apps.review.disagreements import Disagreements
from spanwise.apps.review.queue import Order, ReviewSelection
from spanwise.apps.review.session import ReviewSession
from spanwise.apps.review.store import ENDINGS, open_review_store
from spanwise.apps.review.subjects import DocumentsUnderReview, TextsToLabel
from spanwise.apps.review.team import Team
from spanwise.benchmarks.dataset import Dataset
from spanwise.core.document import Document
from spanwise.core.errors import UsageError, suggest_spelling
from spanwise.core.grounding.stored import validate_gold, validate_prediction
from spanwise.core.identity import drop_outdated_citations
from spanwise.core.task import Task
from spanwise.core.unlabelled import mark_unlabelled_fields
from spanwise.evaluation.folder import TASK
from spanwise.evaluation.stored import load_evaluation_run
from spanwise.io.files import find_files
from spanwise.io.labelled import validate_records
from spanwise.io.located import Located, raise_error
from spanwise.io.reading import DocumentReader
from spanwise.io.saving.files import refuse_to_overwrite
from spanwise.io.settings import InputSettings
from spanwise.io.tables.columns import MissingColumnError
from spanwise.io.tasks import TaskSource
from spanwise.io.texts import to_extractor_inputs
from spanwise.steps.choice import build_mention_normalisers
from spanwise.steps.linking.settings import LinkingSettings

log = logging.getLogger(__name__)


@contextmanager
def open_review_session(
    source: Path | Sequence[Path],
    task: TaskSource | None = None,
    output: Path | None = None,
    *,
    order: Order | None = None,
    label: str | None = None,
    hold_out: float | None = None,
    adjudicate: bool = False,
    team: Team | None = None,
    is_same_task: bool = False,
    linking: LinkingSettings | None = None,
    reading: InputSettings | None = None,
    task_arguments: Sequence[str] = (),
) -> Iterator[ReviewSession]:
    """Start or resume a human review of an evaluation run or, given a task, of any documents."""
    if output and output.suffix.lower() != ".jsonl":
        raise UsageError(f"cannot write {output}: end its name in .jsonl")
    sources = [source] if isinstance(source, Path) else list(source)
    linking, team = linking or LinkingSettings(), team or Team()
    if (adjudicate or not task) and (hold_out or team.members):
        option = "--hold-out" if hold_out else "--team"
        raise UsageError(f"{option} is for new labels, and not for settling disagreements")
    subject: DocumentsUnderReview
    if task:
        loaded = linking.apply_to(Dataset.load(task).task)
        if adjudicate:
            subject = Adjudication(loaded, sources, team.annotator)
            output = output or sources[0].with_name("adjudicated.jsonl")
        else:
            documents = _read_documents_to_review(loaded, sources, reading or InputSettings())
            output = output or _choose_default_gold_path(sources, team.annotator)
            subject = TextsToLabel(loaded, documents, team)
    elif adjudicate or len(sources) > 1 or sources[0].is_file():
        raise UsageError(f"to review {' and '.join(map(str, sources))}, add --task TASK")
    else:
        run = load_evaluation_run(sources[0])
        subject = Disagreements(replace(run, task=linking.apply_to(run.task)), team.annotator)
        output = output or sources[0] / "reviewed.jsonl"
    for ending in ENDINGS:
        refuse_to_overwrite(output.with_suffix(ending), [*sources, task])
    for folder in filter(Path.is_dir, sources if task else ()):
        if output.resolve().is_relative_to(folder.resolve()):
            raise UsageError(f"{output} would be read as one of the texts; write outside {folder}")
    selection = ReviewSelection(order or ("file" if task else "random"), label)
    steps = build_mention_normalisers(subject.task, linking, keep="all")
    task_arguments = task_arguments or [str(task or sources[0] / TASK)]
    with open_review_store(subject, output, is_same_task=is_same_task) as store:
        session = ReviewSession(
            subject,
            store,
            selection=selection,
            hold_out=hold_out,
            steps=steps,
            task_arguments=task_arguments,
        )
        if label is not None and label not in (labels := session.queue.labels):
            remedy = suggest_spelling(label, labels) if labels else "the task has none"
            raise UsageError(f"--label: there is no label '{label}'; {remedy}")
        yield session


def _choose_default_gold_path(sources: Sequence[Path], annotator: str | None) -> Path:
    source, *others = sources
    if others:
        raise UsageError(
            "for the texts of several files, name the gold with -o. If these are several people's "
            "labels, add --adjudicate"
        )
    if not source.exists():
        raise UsageError(f"{source} is a pattern; name the gold with -o")
    named = source if source.name not in ("", "..") else source.resolve()
    return named.with_suffix(f".{annotator}.gold.jsonl" if annotator else ".gold.jsonl")


def _read_documents_to_review(
    task: Task, sources: Sequence[Path], reading: InputSettings
) -> list[Document]:
    """Read documents for review, with any records, even those that are not yet valid as gold."""
    files, source = list(find_files(sources, raise_error)), " ".join(map(str, sources))
    if reading != InputSettings() and _is_extraction(task, files):
        # A configuration's `input` describes the texts, not their output.
        reading = InputSettings()

    def read(*, labelled: bool) -> list[Located[Document]]:
        faults: list[UsageError] = []
        reader = DocumentReader.from_settings(
            reading, task=task if labelled else None, labelled=labelled, on_error=faults.append
        )
        inputs = list(reader.read(files))
        for fault in faults:  # One bad file among many is passed over, as `extract` does.
            if (
                len(files) == 1
                or not inputs
                or (labelled and isinstance(fault, MissingColumnError))
            ):
                raise fault
        for fault in faults:
            log.warning("%s", fault)
        return inputs

    try:
        inputs = read(labelled=True)
    except MissingColumnError:  # The table has only texts.
        inputs = read(labelled=False)
    if not inputs:
        raise UsageError(f"{source} holds no documents; check that it is the right one")
    documents: list[Document] = []
    for located in inputs:
        if "records" not in located.value.model_fields_set:
            documents += to_extractor_inputs(task, [located])
            continue
        # The records may be older than a required field.
        located = replace(located, value=mark_unlabelled_fields(task.fields, located.value))
        try:
            documents.append(validate_records(task, located, validate_gold).value)
        except UsageError:
            documents.append(validate_records(task, located, validate_prediction).value)
    if not (current := drop_outdated_citations(documents)):
        raise UsageError(f"{source} holds only citations that PubMed has deleted")
    return current


def _is_extraction(task: Task, files: Sequence[Path]) -> bool:
    """Tell whether files are the output of `extract`, which states each document's status."""
    with suppress(UsageError):
        for first in DocumentReader(task, labelled=True).read(files[:1]):
            return {"status", "records"} <= first.value.model_fields_set
    return False
