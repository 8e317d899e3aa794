"""Take one training run from labelled documents to a model's folder."""

import json
import logging
import random
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any, Literal

import torch

from spanwise.core.document import Document
from spanwise.core.errors import UsageError
from spanwise.core.grounding.validate import quote_briefly
from spanwise.core.hashing import fingerprint_documents, fingerprint_json
from spanwise.core.record import replace_mentions
from spanwise.core.task import Task
from spanwise.core.version import __version__
from spanwise.extractors.encoder import folder as names
from spanwise.extractors.encoder.folder import ModelManifest, hash_file_contents
from spanwise.extractors.encoder.heads import TaskHeads
from spanwise.extractors.encoder.model import EncoderModel
from spanwise.extractors.encoder.network import OnnxNetwork
from spanwise.extractors.encoder.windows import SlidingWindowCutter, TokenWindow
from spanwise.extractors.encoder.words import SubwordTokeniser
from spanwise.extractors.provenance import hash_training_texts
from spanwise.io.saving.output import AtomicOutput
from spanwise.training.coverage import measure_record_coverage
from spanwise.training.data import TrainingData
from spanwise.training.measure import profile_training_data
from spanwise.training.neural.checkpoint import CheckpointFile, TrainingCheckpoint
from spanwise.training.neural.export import OnnxExporter
from spanwise.training.neural.loop import NetworkTrainer, OnStep
from spanwise.training.neural.network import Network
from spanwise.training.neural.pretrained import find_torch_device, load_pretrained_encoder
from spanwise.training.result import TrainedModel, list_training_caveats, render_model_card
from spanwise.training.schedule import (
    TrainingPhase,
    TrainingStepSchedule,
    TrainingTimeBudget,
    downsample_majority_class,
    plan_training_phases,
    plan_training_time_budget,
)
from spanwise.training.settings import MULTILINGUAL_ENCODER, TrainingSettings
from spanwise.training.targets import TrainingExample, TrainingExampleBuilder
from spanwise.training.tuning import DevSetScorer, HeldOutScore

log = logging.getLogger(__name__)

_CHECKED_DOCUMENTS = 2000
"""The size of the sample on which the script and the form of the labels are checked."""
_LOST_RECORDS_SHOWN = 3
_CALIBRATION_TOKENS = 4000
_MAX_EIGHT_BIT_LOSS = 0.5
"""The points that eight-bit weights may cost, unless a quarter of the standard error is more."""


@dataclass(frozen=True)
class _ScoredOnnxExport:
    """A trained network's exported ONNX graphs, with their precision and held-out score."""

    encoder: bytes
    classifier: bytes
    weights: Literal["int8", "float32"]
    scored: HeldOutScore


class TrainingRun:
    """One training job, which configures a model, trains it, exports it to ONNX and saves it."""

    def __init__(
        self,
        task: Task,
        data: TrainingData,
        settings: TrainingSettings,
        output: AtomicOutput,
        started: float,
    ) -> None:
        """Prepare to train: load the pretrained encoder, plan the time, and profile the data.

        A time limit counts from `started`, a value of `time.monotonic`.
        """
        self._task = task
        self._data = data
        self._settings = settings
        self._rng = random.Random(settings.seed)
        self._pretrained = load_pretrained_encoder(settings.encoder)
        self._output = output
        labels = [fingerprint_documents(part) for part in (data.gold, data.silver, data.held_out)]
        deciding = settings.model_dump(include={"encoder", "epochs", "max_minutes", "seed"})
        job = fingerprint_json([task.to_dict(), labels, deciding])
        self._checkpoint_file = CheckpointFile(output.path, job)
        self._finished = self._checkpoint_file.load()
        self._budget = TrainingTimeBudget(depth=self._finished.depth if self._finished else 1)
        if settings.max_minutes and not self._finished:
            end = started + 60 * settings.max_minutes
            self._budget = plan_training_time_budget(
                data, end, self._pretrained.measure_throughput()
            )
        if self._budget.is_short:
            self._pretrained = load_pretrained_encoder(settings.encoder, self._budget.depth)
        self._splitter = SubwordTokeniser(self._pretrained.tokenizer)
        profile = profile_training_data(
            task,
            data.learned,
            self._splitter,
            self._pretrained.max_tokens,
            prefer_sentences=self._budget.is_short,
        )
        self._heads = TaskHeads(task, profile)
        self._cutter = SlidingWindowCutter(task, profile, self._splitter)
        self._maker = TrainingExampleBuilder(self._heads, self._cutter, data.learned)
        self._held_out = DevSetScorer(task, data.held_out)

    def run(self, on_step: OnStep) -> TrainedModel:
        """Train the model, export it to ONNX, and write its folder."""
        settings = self._settings
        unrepresentable = self._check_labels()
        phases = self._plan_phases()
        samples = self._sample_windows(phases)
        with torch.random.fork_rng():
            torch.manual_seed(settings.seed)
            network = Network(self._pretrained.encoder, self._heads)
            if self._pretrained.encoder.config.model_type != "bert":
                # Find out now, and not after training, if this kind of encoder cannot be exported.
                OnnxExporter(network, samples).export_checked_encoder(settings.encoder)
            network.to(find_torch_device())
            model = EncoderModel(self._heads, self._cutter, network.encode)
            if finished := self._finished:
                log.info("This training was finished before, and only has to be exported")
                network.load_state_dict(finished.weights)
                scored, steps, stopped = self._held_out.evaluate(model), finished.steps, False
            else:
                scored, steps, stopped = self._train(network, model, phases, on_step)

        log.info("Exporting the model")
        try:
            exported = self._export(network, samples, scored, stopped=stopped)
        except KeyboardInterrupt:
            if stopped:
                raise
            log.info("The model is nearly written. Press Ctrl-C again to give it up")
            exported = self._export(network, samples, scored, stopped=stopped)

        result = exported.scored.result
        caveats = list_training_caveats(
            result,
            baseline=self._held_out.score_baseline(),
            is_silver=self._data.is_held_out_silver,
            unrepresentable=unrepresentable,
            dropped_layers=self._pretrained.dropped_layers,
            has_read_all=steps >= sum(phase.steps_in_epoch for phase in phases),
            stopped=stopped,
        )
        facts = {
            "gold": len(self._data.gold),
            "silver": len(self._data.silver),
            "held_out": len(self._data.held_out),
            "unrepresentable": round(unrepresentable, 4),
            "seed": settings.seed,
            "steps": steps,
            "stopped": stopped,
            "held_out_score": result.to_dict(),
            "caveats": caveats,
        }
        with self._output.explaining_errors():
            for name, contents in self._make_files(exported, facts).items():
                (self._output.temporary / name).write_bytes(contents)
        # No cache could rebuild a stopped training, so it is kept.
        folder = self._output.commit(is_whole=not stopped, keeps_parts=True)
        if not stopped:
            self._checkpoint_file.path.unlink(missing_ok=True)
        return TrainedModel(folder, result, caveats, stopped)

    def _train(
        self,
        network: Network,
        model: EncoderModel,
        phases: Sequence[TrainingPhase],
        on_step: OnStep,
    ) -> tuple[HeldOutScore, int, bool]:
        """Run the training loop, and save a checkpoint unless the user interrupts it.

        Return the held-out score, the number of steps, and whether it was interrupted.
        """
        seed, budget = self._settings.seed, self._budget
        trainer = NetworkTrainer(network, lambda: self._held_out.evaluate(model), seed, budget)
        schedule = TrainingStepSchedule(phases, budget.deadline)
        scored = trainer.train(phases, schedule, on_step)
        if not trainer.was_stopped:
            if schedule.done < (planned := sum(phase.steps for phase in phases)):
                log.info("There was time for %d of the %d planned steps", schedule.done, planned)
            checkpoint = TrainingCheckpoint(budget.depth, schedule.done, network.state_dict())
            self._checkpoint_file.save(checkpoint)
        return scored, schedule.done, trainer.was_stopped

    def _make_files(self, exported: _ScoredOnnxExport, facts: dict[str, Any]) -> dict[str, bytes]:
        """Return the bytes of each file in a trained model's folder, keyed by file name."""
        task = self._task.with_vocabularies(dict.fromkeys(self._task.linked_fields, ())).to_dict()
        task.pop("examples", None)
        files = {
            names.TASK: f"{json.dumps(task, indent=2)}\n".encode(),
            names.ENCODER: exported.encoder,
            names.CLASSIFIER: exported.classifier,
            names.TOKENIZER: self._splitter.tokenizer.to_str().encode(),
            names.SEEN: hash_training_texts([*self._data.learned, *self._data.held_out]),
        }
        encoder = self._settings.encoder
        manifest = ModelManifest(
            spanwise=__version__,
            encoder=Path(encoder).resolve().name if Path(encoder).is_dir() else encoder,
            weights=exported.weights,
            profile=self._heads.profile,
            thresholds=exported.scored.thresholds,
            training=facts,
            files=hash_file_contents(files),
        ).seal()
        return files | {
            names.MANIFEST: f"{manifest.model_dump_json(indent=2)}\n".encode(),
            names.CARD: render_model_card(self._task, manifest).encode(),
        }

    def _check_labels(self) -> float:
        """Log and return the share of training records that the model cannot represent.

        Also warn if the encoder cannot read the script of the texts.
        """
        learned = self._data.learned
        documents = self._rng.sample(learned, min(len(learned), _CHECKED_DOCUMENTS))
        if not self._splitter.can_read(document.text for document in documents):
            log.warning(
                "%s cannot read the script of these texts; use a multilingual one: --encoder %s",
                *(self._settings.encoder, MULTILINGUAL_ENCODER),
            )
        coverage = measure_record_coverage(self._heads, self._cutter, self._maker, documents)
        share = len(coverage.lost) / max(coverage.records, 1)
        sampled = " in a sample" if len(documents) < len(learned) else ""
        counts = f"{coverage.records - len(coverage.lost):,} of {coverage.records:,}"
        message = "The model can represent %s labelled records%s (%.1f%%)"
        log.info(message, counts, sampled, 100 - 100 * share)
        for document, record in coverage.lost[:_LOST_RECORDS_SHOWN]:
            log.info(
                "  but not %s in document %s",
                quote_briefly(replace_mentions(record, str)),
                document.id,
            )
        return share

    def _plan_phases(self) -> list[TrainingPhase]:
        silver, gold = map(self._make_examples, (self._data.silver, self._data.gold))
        if not any(any(example.decisions.values()) for example in (*silver, *gold)):
            raise UsageError(
                "the texts have no record to learn from; label some, and check that each mention "
                "is spelled as in its text"
            )
        return plan_training_phases(
            filter(None, (silver, gold)), self._budget, self._settings.epochs
        )

    def _make_examples(self, documents: Sequence[Document]) -> list[TrainingExample]:
        examples = list(chain.from_iterable(map(self._maker.make_examples, documents)))
        return downsample_majority_class(examples, self._rng) if self._budget.is_short else examples

    def _sample_windows(self, phases: Sequence[TrainingPhase]) -> list[TokenWindow]:
        """Sample training inputs on which to trace, check and calibrate the ONNX export."""
        windows = [example.window for phase in phases for example in phase.examples]
        size = _CALIBRATION_TOKENS * len(windows) // sum(len(window.tokens) for window in windows)
        return self._rng.sample(windows, min(size + 2, len(windows)))

    def _export(
        self, network: Network, samples: Sequence[TokenWindow], full: HeldOutScore, *, stopped: bool
    ) -> _ScoredOnnxExport:
        """Export the network to ONNX, in int8 if the held-out score holds up, else in float32."""
        try:
            exporter = OnnxExporter(network, samples)
            exact = exporter.export_checked_encoder(self._settings.encoder)
        except Exception as error:  # PyTorch, ONNX and its runtime each have errors of their own.
            remedy = "The training is kept: upgrade onnx and onnxruntime, and run this again"
            raise UsageError(f"the export failed: {error}. {'' if stopped else remedy}") from None
        try:
            quantised = exporter.export_encoder(eight_bits=True)
            threads = torch.get_num_threads()
            onnx = OnnxNetwork(self._heads, quantised, exporter.classifier, threads=threads)
            model = EncoderModel(self._heads, self._cutter, onnx.encode)
            scored = self._held_out.evaluate(model, full.thresholds)
        except Exception as error:
            log.info("Eight-bit weights fail here (%s), so the model keeps 32 bits", error)
            return _ScoredOnnxExport(exact, exporter.classifier, "float32", full)
        loss = full.score - scored.score
        if loss <= max(_MAX_EIGHT_BIT_LOSS, full.standard_error / 4):
            return _ScoredOnnxExport(quantised, exporter.classifier, "int8", scored)
        log.info("Eight-bit weights would lose %.1f points, so the model keeps 32 bits", loss)
        return _ScoredOnnxExport(exact, exporter.classifier, "float32", full)
