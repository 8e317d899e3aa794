"""Run a GLiNER2 model, and none of the code that its files may name."""

import io
import json
from collections.abc import Mapping, Sequence
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

from gliner2 import AutoExtractor
from huggingface_hub import snapshot_download

from spanwise.core.document import Document
from spanwise.core.downloads import retry_download
from spanwise.core.errors import UsageError
from spanwise.core.record import CONFIDENCE, Record, as_list
from spanwise.core.task import Task
from spanwise.extractors.libraries.gliner_schemas import make_question
from spanwise.extractors.libraries.loading import (
    explaining_load_errors,
    find_revision,
    find_torch_device,
)

_CONFIGS = ("config.json", "encoder_config/config.json", "tokenizer_config.json")


class GlinerModel:
    def __init__(self, name: str, task: Task, renames: Mapping[str, str], threshold: float) -> None:
        self._question = make_question(task, renames, threshold)
        with explaining_load_errors(name), redirect_stdout(io.StringIO()):  # It prints a banner.
            folder = (
                name if Path(name).is_dir() else retry_download(lambda: snapshot_download(name))
            )
            # GLiNER2 builds its encoder with `trust_remote_code`, and cannot be told not to.
            for file in _CONFIGS:
                if "auto_map" in json.loads(Path(folder, file).read_bytes()):
                    raise UsageError(
                        f"{name} asks in {file} to run code of its own, which spanwise never does; "
                        "if you trust it, load it in an extractor of your own"
                    )
            self._model = AutoExtractor.from_pretrained(folder).to(find_torch_device()).eval()
        self.revision = find_revision(name)
        self._schema = self._model.create_schema()
        self._question.add_to(self._schema)

    def extract(self, documents: Sequence[Document]) -> list[list[Record]]:
        texts = [document.text for document in documents]
        answers = self._model.batch_extract_long(
            texts,
            self._schema,
            threshold=self._question.threshold,
            include_confidence=True,
            include_spans=True,
        )
        found = []
        for text, answer in zip(texts, answers, strict=True):
            records = filter(
                None, (self._convert(each, text) for each in self._question.read(answer))
            )
            best = sorted(records, key=lambda record: -record.get(CONFIDENCE, 1))
            found.append(best if self._question.task.many else best[:1])
        return found

    def _convert(self, raw: Record, text: str) -> Record | None:
        """Make a record that is as sure as its least sure value, unless it lacks a field."""
        record: Record = {}
        confidences = []
        for name, field in self._question.fields.items():
            members = as_list(raw.get(name))
            if field.kind == "mention":  # GLiNER2 may take in a full stop that it has added.
                members = [each for each in members if text[each["start"] : each["end"]].strip()]
                values: list[Any] = [_cut_mention(text, each) for each in members]
            else:
                values = [self._read_label(each) for each in members]
            confidences += [each["confidence"] for each in members if isinstance(each, dict)]
            if len(values) < field.min_items or not (values or field.optional or field.is_list):
                return None
            if values or field.is_list:
                record[name] = values if field.is_list else values[0]
        has_room = confidences and not self._question.task.has_confidence_field
        return record | ({CONFIDENCE: min(confidences)} if has_room else {})

    def _read_label(self, said: str | dict[str, str]) -> str:
        label = said if isinstance(said, str) else said.get("label") or said["text"]
        return self._question.renames.get(label, label)


def _cut_mention(text: str, span: Mapping[str, Any]) -> dict[str, Any]:
    words = text[span["start"] : span["end"]].rstrip()
    return {"text": words, "start": span["start"], "end": span["start"] + len(words)}
