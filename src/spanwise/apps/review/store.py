"""Keep a review's log and its outputs in step, whenever the process is stopped."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from spanwise.apps.review.labels import Labels
from spanwise.apps.review.log import Line, Log
from spanwise.apps.review.outputs import GoldFile, digest
from spanwise.apps.review.subjects import Subject, Texts
from spanwise.apps.review.version_1.convert import convert_old_log
from spanwise.core.document import Document
from spanwise.core.errors import UsageError
from spanwise.core.grounding.stored import as_gold
from spanwise.io.saving.output import Output

_MOST_WRITTEN_AT_ONCE = 500
"""With more model-labelled documents than this, a decision does not wait for their file."""


class Store:
    """A decision goes to the log first. The gold follows at once, and on each start."""

    def __init__(self, subject: Subject, output: Output) -> None:
        """The gold's place must have been claimed, so that nobody else adds to the log."""
        self._subject = subject
        self.log = Log(output.path.with_suffix(".decisions.jsonl"), subject.name)
        subject.take_in(self.log.labels)
        self.fault: str | None = None
        """If the last decision is in the log but not yet in the gold, this says why."""
        others = (
            Output(output.path.with_suffix(f".{e}.jsonl")) for e in ("test", "model-labelled")
        )
        self.gold, self.held_out, self.model_labelled = (
            GoldFile(e, subject.documents) for e in (output, *others)
        )
        self.outputs = [self.gold]
        if isinstance(subject, Texts):
            self.outputs += [self.held_out, self.model_labelled]

    def labels_of(self, key: str) -> Labels:
        return self.log.labels.get(key) or Labels()

    def start(self) -> None:
        """Check the files that are there, and bring them up to date."""
        is_new = not self.log.path.exists()
        if self.log.old_lines:
            labels, hashes = convert_old_log(
                self._subject, self.log, self.gold.path, self.model_labelled.path
            )
            lines = [self.log.describe(*each) for each in labels.items()]
            self.log.append([*lines, *({"wrote": each} for each in hashes)])
        for output in self.outputs:
            output.check(self.log.written, is_new=is_new)
        for key in self._subject.documents:
            self._put(key, self.labels_of(key), check=True)
        self.save()

    def decide(self, key: str, labels: Labels) -> None:
        if labels != self.labels_of(key):
            self._commit(key, self.log.describe(key, labels))

    def undo(self) -> str:
        """Take back the last decision, and return its document's key."""
        if not self.log.history:
            raise UsageError("there is nothing to undo")
        key = self.log.history[-1].key
        self._commit(key, {"undo": True})
        return key

    def save(self, *, with_model_labelled: bool = True) -> None:
        """Write the outputs that are out of date or missing."""
        for output in self.outputs if self.log.labels else ():
            is_due = with_model_labelled or output is not self.model_labelled
            if is_due and (content := output.render()) is not None:
                output.check(self.log.written)
                if (written := digest(content)) not in self.log.written:
                    self.log.append([{"wrote": written}])
                output.write(content)

    def _commit(self, key: str, line: Line) -> None:
        for output in self.outputs:
            output.check(self.log.written)
        self.log.append([line])
        if key in self._subject.documents:  # What is undone may be a skip of a text that has gone.
            self._put(key, self.labels_of(key))
        try:
            self.save(with_model_labelled=len(self.model_labelled) <= _MOST_WRITTEN_AT_ONCE)
            self.fault = None
        except (UsageError, OSError) as error:
            self.fault = f"your decision is saved in the log, but the gold is behind: {error}"

    def _put(self, key: str, labels: Labels, *, check: bool = False) -> None:
        gold = self._subject.make_gold(key, labels)
        if check and gold and labels.document:
            self._check_fits(gold)
        self.gold.put(key, None if labels.is_held_out else gold)
        self.held_out.put(key, gold if labels.is_held_out else None)
        said = self._subject.documents[key]
        self.model_labelled.put(
            key, said if "records" in said.model_fields_set and not gold else None
        )

    def _check_fits(self, gold: Document) -> None:
        try:
            as_gold(self._subject.task, gold)
        except UsageError as error:
            raise UsageError(
                f"{self.log.path}: the labels of '{gold.id}' do not fit this task ({error}); "
                "use the task that they were made for, or name another gold with -o"
            ) from None


@contextmanager
def open_store(subject: Subject, out: Path) -> Iterator[Store]:
    """Start or resume a review. A second one of the same gold is refused."""
    with ExitStack() as stack:
        stack.enter_context((output := Output(out)).claim())
        store = Store(subject, output)
        for file in store.outputs[1:]:
            stack.enter_context(file.output.claim())
        store.start()
        yield store
        store.save()
