"""Serve a trained model's folder as an extractor."""

import asyncio
import logging
from collections.abc import AsyncIterator, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Self

from onnxruntime.capi.onnxruntime_pybind11_state import Fail, InvalidArgument, RuntimeException
from tokenizers import Tokenizer

from spanwise.benchmarks.catalogue import find_benchmark
from spanwise.benchmarks.dataset import Dataset
from spanwise.benchmarks.task_list import task_to_file_name
from spanwise.core.concurrency.loops import count_cpus
from spanwise.core.document import Document, mark_partial
from spanwise.core.errors import NoTrainedModelError, UsageError
from spanwise.extractors.base import Extractor, ExtractorSession
from spanwise.extractors.encoder import folder as files
from spanwise.extractors.encoder.folder import ModelManifest
from spanwise.extractors.encoder.heads import TaskHeads, log_skipped_free_text_fields
from spanwise.extractors.encoder.linear import FrozenEmbedder, LinearNetwork, LinearWeights
from spanwise.extractors.encoder.model import EncoderModel
from spanwise.extractors.encoder.network import OnnxNetwork
from spanwise.extractors.encoder.profile import MIN_THRESHOLD
from spanwise.extractors.encoder.windows import SlidingWindowCutter
from spanwise.extractors.encoder.words import SubwordTokeniser
from spanwise.extractors.estimate import CostEstimate
from spanwise.extractors.outcome import ExtractionOutcome
from spanwise.extractors.provenance import Provenance
from spanwise.extractors.resources import SharedJobResources

log = logging.getLogger(__name__)

_SAMPLED_CHARACTERS = 200


@dataclass(frozen=True)
class TrainedModelExtractor(Extractor):
    """An extractor that runs a small encoder model from a folder that `spanwise train` wrote."""

    folder: Path
    manifest: ModelManifest
    min_confidence: float | None
    concurrency: int | None

    @classmethod
    def load(
        cls, dataset: Dataset, folder: Path, min_confidence: float | None, concurrency: int | None
    ) -> Self:
        """Load a trained model's manifest, and check that the model fits the dataset's task."""
        has_manifest = (folder / files.MANIFEST).exists()
        if not has_manifest and any(map(files.is_model_folder, folder.glob("*/"))):
            folder = _find_benchmark_model_folder(folder, dataset)
        task, manifest = dataset.task, files.read_model_manifest(folder)
        files.check_task_matches_model(task, files.read_model_task(folder, manifest), folder)
        log_skipped_free_text_fields(task, logging.INFO)
        return cls(folder.absolute(), manifest, min_confidence, concurrency)

    @property
    def uses_all_cores(self) -> bool:
        return True

    @asynccontextmanager
    async def open(self, resources: SharedJobResources) -> AsyncIterator[ExtractorSession]:
        threads = ThreadPoolExecutor(self.concurrency or count_cpus())
        try:
            yield TrainedModelSession(self, threads)
        finally:
            threads.shutdown(wait=False, cancel_futures=True)

    def estimate(self, documents: Iterable[Document]) -> CostEstimate:
        return CostEstimate(sum(1 for _ in documents), seconds=None)

    def list_further_models(self, count: int) -> list[str]:
        further = files.list_further_model_folders(self.folder)
        if 0 < len(further) < count:
            raise UsageError(
                f"{self.folder} has the models of {len(further) + 1} seeds; ask for no more, or "
                f"run its `train` command again with --seeds {count + 1}"
            )
        return list(map(str, further[:count]))


class TrainedModelSession(ExtractorSession):
    """A trained encoder model that is loaded to extract records, with a thread for each CPU.

    A thread takes a whole batch of text windows, which is faster than sharing each batch among
    them.
    """

    batch_size = 256
    concurrency = 2
    """Two, so that while one batch is encoded, the next is cut and the last is written."""

    def __init__(self, extractor: TrainedModelExtractor, threads: ThreadPoolExecutor) -> None:
        manifest = extractor.manifest
        read = partial(files.read_verified_model_file, extractor.folder, manifest)
        self._provenance = Provenance(
            f"trained:{extractor.folder.name}@{manifest.fingerprint}", seen=read(files.SEEN)
        )
        task = files.read_model_task(extractor.folder, manifest)
        heads = TaskHeads(task, manifest.profile)
        self._splitter = SubwordTokeniser(
            Tokenizer.from_buffer(read(files.TOKENIZER)), recases=manifest.profile.input_version > 1
        )
        cutter = SlidingWindowCutter(task, manifest.profile, self._splitter)
        self._has_encoder = files.ENCODER in manifest.files
        if files.LINEAR in manifest.files:
            embed = FrozenEmbedder(read(files.ENCODER)).embed if self._has_encoder else None
            weights = LinearWeights.from_bytes(read(files.LINEAR))
            encode = LinearNetwork(heads, weights, embed).encode
        else:
            encode = OnnxNetwork(heads, read(files.ENCODER), read(files.CLASSIFIER)).encode
        calibration = manifest.calibration
        self._model = EncoderModel(
            heads, cutter, encode, threads.map, lambda raw: round(calibration.apply(raw), 3)
        )
        self._thresholds = manifest.thresholds
        if extractor.min_confidence is not None:
            # A higher minimum is left to the confidence filter, which lists what it rejects.
            raw = calibration.invert(extractor.min_confidence)
            record = min(max(raw, MIN_THRESHOLD), self._thresholds.record)
            self._thresholds = self._thresholds.model_copy(update={"record": record})
        self._folder = extractor.folder
        self._has_warned = False

    def describe(self) -> Provenance:
        return self._provenance

    async def extract(self, documents: Sequence[Document]) -> list[ExtractionOutcome]:
        try:
            extracted = await asyncio.to_thread(self._model.extract, documents, self._thresholds)
        except (Fail, InvalidArgument, RuntimeException):  # Older folders have no hash to show it.
            raise UsageError(
                f"{self._folder / files.MANIFEST} is damaged, as it does not fit the network; "
                f"{files.REMEDY}"
            ) from None
        return [ExtractionOutcome(self._check_script(document)) for document in extracted]

    def _check_script(self, document: Document) -> Document:
        sample = document.text[:_SAMPLED_CHARACTERS]
        if sample.isascii() or not self._has_encoder or self._splitter.can_read([sample]):
            return document
        remedy = "train a model with a multilingual --encoder"
        if self._splitter.is_mostly_unknown(document.text):
            return mark_partial(document, f"the encoder cannot read this script; {remedy}")
        if not self._has_warned:
            self._has_warned = True
            log.warning("The encoder reads the script of some texts letter by letter; %s", remedy)
        return document


def _find_benchmark_model_folder(folder: Path, dataset: Dataset) -> Path:
    """Find one benchmark's trained model among the subfolders that training on a suite wrote.

    The folder for a corpus's first task may be named after the corpus alone.
    """
    benchmark = dataset.benchmark
    names = [dataset.name]
    if benchmark:
        spellings = benchmark.name, benchmark.corpus.name
        names += [name for name in spellings if find_benchmark(name) == benchmark]
    for name in names:
        if files.is_model_folder(model := folder / task_to_file_name(name)):
            return model
    raise NoTrainedModelError(
        f"{folder} has no model for {dataset.name}; train one, or name its folder"
    )
