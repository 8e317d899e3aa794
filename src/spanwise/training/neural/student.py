"""Train the network that may become the model, and cross-validate it if that is needed."""

import logging
import math
import random
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import torch

from spanwise.core.document import Document
from spanwise.core.errors import UsageError
from spanwise.core.grounding.stored import strip_answers
from spanwise.core.hashing import shuffle_documents
from spanwise.extractors.encoder import folder as names
from spanwise.extractors.encoder.model import EncoderModel
from spanwise.extractors.encoder.network import OnnxNetwork
from spanwise.extractors.encoder.windows import TokenWindow
from spanwise.training.candidates import Candidate, ExportedModel
from spanwise.training.data import TrainingCorpus, TrainingData
from spanwise.training.lessons import Lesson
from spanwise.training.neural.export import OnnxExporter, sample_windows
from spanwise.training.neural.loop import TrainingLoop
from spanwise.training.neural.network import Network
from spanwise.training.neural.pretrained import load_pretrained_encoder
from spanwise.training.neural.setup import TrainingSetup
from spanwise.training.neural.teachers import teach
from spanwise.training.plan import count_kept_layers
from spanwise.training.presets import PRESETS
from spanwise.training.schedule import downsample_majority_class, plan_training_phases
from spanwise.training.tuning import DevSetScorer, Fold, HeldOutScore

log = logging.getLogger(__name__)

_MAX_FOLDS = 4
_MIN_RECORDS = 5
"""The held-out records below which an interval says nothing, however narrow it is."""
_MIN_LABELLED_SHARE = 0.1
_TEXTS_TO_CHECK_TEACHER = 50
_MAX_EIGHT_BIT_LOSS = 0.5
"""The points that eight-bit weights may cost, unless a quarter of the standard error is more."""
_KNOWN_TO_EXPORT = ("bert", "roberta", "xlm-roberta")


class NetworkTrainer:
    """A trainer of the neural candidate. If Ctrl-C stops it, it still offers what it has."""

    def __init__(
        self,
        setup: TrainingSetup,
        corpus: TrainingCorpus,
        scorer: DevSetScorer,
        score_rival: Callable[[int], float],
    ) -> None:
        """Prepare to train. `score_rival` gives the best baseline's score on a number of folds."""
        self._setup = setup
        self._corpus = corpus
        self._scorer = scorer
        self._score_rival = score_rival
        self._networks: list[tuple[Network, TrainingLoop]] = []
        """A network for each fold so far. The first is the one that would be written."""
        self._folds: list[Fold] = []
        self._scored: HeldOutScore | None = None
        self._dropped_layers = 0

    def train(self) -> None:
        """Train a network, and more on other folds while it is not clear that it wins or loses."""
        for number, data in enumerate(self._corpus.splits[:_MAX_FOLDS]):
            began = time.monotonic()
            network = self._train_network(data, f" for fold {number + 1}" if number else "")
            folds = [*self._folds, self._make_fold(network, number)]
            self._folds, self._scored = folds, self._scorer.evaluate(folds)
            if len(self._corpus.splits) == 1 or 2 * time.monotonic() - began > self._setup.deadline:
                return
            bounds = _find_trusted_interval(self._scored, folds)
            if bounds and not bounds[0] < self._score_rival(len(folds)) < bounds[1]:
                return

    def make_candidate(self) -> Candidate | None:
        """Score the network as far as it has come, or return None if it has taken no step."""
        if not self._networks or not self._networks[0][1].steps:
            return None
        self._folds = self._folds or [self._make_fold(self._networks[0][0], 0)]
        scored = self._scored or self._scorer.evaluate(self._folds)
        return Candidate("fine-tuned encoder", self._folds, scored, lambda: self._export(scored))

    def _make_fold(self, network: Network, number: int) -> Fold:
        model = EncoderModel(self._setup.heads, self._setup.cutter, network.encode)
        return Fold(model, self._corpus.splits[number].held_out)

    def _train_network(self, data: TrainingData, suffix: str) -> Network:
        setup, plan, settings = self._setup, self._setup.plan, self._setup.settings
        pretrained = load_pretrained_encoder(plan.encoder, plan.depth)
        if not suffix and pretrained.encoder.config.model_type not in _KNOWN_TO_EXPORT:
            # Find out now, and not after training, if this kind of encoder cannot be exported.
            probe = setup.make_network(load_pretrained_encoder(plan.encoder, plan.depth), 0)
            OnnxExporter(probe, self._sample_windows()).export_checked_encoder(plan.encoder)

        preset = PRESETS[settings.preset]
        wanted_layers = count_kept_layers(pretrained.layers, preset.depth)
        self._dropped_layers = wanted_layers - pretrained.encoder.config.num_hidden_layers
        network = setup.make_network(pretrained, settings.seed)
        loop = TrainingLoop(
            f"model{suffix}", network, setup.checkpoint, settings.seed, is_hurried=plan.is_short
        )
        self._networks.append((network, loop))
        if not loop.was_finished:
            phases = plan_training_phases(
                self._gather_lessons(data, suffix),
                epochs=settings.epochs,
                max_steps=None if settings.max_minutes or settings.epochs else preset.steps,
                is_hurried=plan.is_short,
            )
            loop.run(phases, setup.deadline - plan.closing_seconds)
        return network

    def _gather_lessons(self, data: TrainingData, suffix: str) -> list[list[Lesson]]:
        """Return each phase's lessons: the silver, then the gold. A teacher's join the last."""
        setup, seed = self._setup, self._setup.settings.seed
        by_phase = [setup.make_lessons(part) for part in (data.silver, data.gold) if part]
        if by_phase[1:] and not any(lesson.is_complete for lesson in by_phase[1]):
            # Alone, partial labels would teach that nearly everything is a record.
            by_phase = [by_phase[0] + _repeat_labelled(by_phase[1], len(by_phase[0]))]
        if setup.plan.is_short:
            rng = random.Random(seed)
            by_phase = [downsample_majority_class(lessons, rng) for lessons in by_phase]
        texts = [*data.unlabelled, *(strip_answers(setup.task, text) for text in data.silver)]
        if not (setup.plan.teacher and texts):
            return by_phase
        log.info("Training %s as a teacher", setup.plan.teacher)
        has_failed = partial(self._has_teacher_failed, data.held_out[:_TEXTS_TO_CHECK_TEACHER])
        taught = teach(setup, by_phase, shuffle_documents(texts, seed, "teach"), has_failed, suffix)
        if not taught and data is self._corpus.first:
            setup.drop_teacher()
        *earlier, best = by_phase
        return [*earlier, taught + _repeat_labelled(best, len(taught))]

    def _has_teacher_failed(self, held_out: Sequence[Document], teacher: EncoderModel) -> bool:
        """Tell whether a teacher gets nothing right, or is clearly worse than a baseline.

        Now and then a large encoder diverges. Its student would learn to doubt every record.
        """
        folds = [Fold(teacher, held_out)]
        scored = self._scorer.evaluate(folds)
        if not (bounds := _find_trusted_interval(scored, folds)):
            return False
        return scored.result.tp == 0 or bounds[1] <= 0 or bounds[1] < self._score_rival(1)

    def _sample_windows(self) -> list[TokenWindow]:
        return sample_windows(self._setup.make_lessons(self._corpus.first.learned))

    def _export(self, full: HeldOutScore) -> ExportedModel:
        """Export the network to ONNX, in int8 if the held-out score holds up, else in float32."""
        setup, (network, loop) = self._setup, self._networks[0]
        try:
            exporter = OnnxExporter(network, self._sample_windows())
            graph = exporter.export_checked_encoder(setup.plan.encoder)
        except Exception as error:  # PyTorch, ONNX and its runtime each have errors of their own.
            raise UsageError(
                f"the export failed: {error}. The training is kept: upgrade onnx and onnxruntime, "
                "and run this again"
            ) from None
        exported = ExportedModel(
            files={names.ENCODER: graph, names.CLASSIFIER: exporter.classifier},
            splitter=setup.splitter,
            profile=setup.heads.profile,
            encoder=setup.plan.encoder,
            weights="float32",
            scored=full,
            data=self._corpus.first,
            steps=loop.steps,
            teacher=setup.plan.teacher,
            dropped_layers=self._dropped_layers,
            has_read_all=loop.has_read_all,
        )
        try:
            graph = exporter.export_encoder(eight_bits=True)
            threads = torch.get_num_threads()
            onnx = OnnxNetwork(setup.heads, graph, exporter.classifier, threads=threads)
            first, *others = self._folds
            quantised = first._replace(model=replace(first.model, encode=onnx.encode))
            scored = self._scorer.evaluate([quantised, *others], full.thresholds)
        except Exception as error:
            log.info("Eight-bit weights fail here (%s), so the model keeps 32 bits", error)
            return exported
        loss = (full.score - scored.score) * len(self._folds)  # Only one fold has changed.
        if loss > max(_MAX_EIGHT_BIT_LOSS, full.standard_error / 4):
            log.info("Eight-bit weights would lose %.1f points, so the model keeps 32 bits", loss)
            return exported
        files = exported.files | {names.ENCODER: graph}
        return replace(exported, files=files, weights="int8", scored=scored)


def _find_trusted_interval(
    scored: HeldOutScore, folds: Sequence[Fold]
) -> tuple[float, float] | None:
    """Return the interval of a score on some folds, unless they have too few records for one."""
    records = sum(len(document.records) for fold in folds for document in fold.documents)
    return scored.result.interval if records >= _MIN_RECORDS else None


def _repeat_labelled(lessons: list[Lesson], taught: int) -> list[Lesson]:
    """Repeat the labelled lessons as often as it takes to be heard among a model's."""
    return lessons * max(math.ceil(_MIN_LABELLED_SHARE * taught / len(lessons)), 1)
