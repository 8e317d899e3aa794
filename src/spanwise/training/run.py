"""Take one training run from labelled documents to the best model's folder."""

import json
import logging
import math
import shutil
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any

import torch

from spanwise.core.errors import UsageError
from spanwise.core.task import Task
from spanwise.core.version import __version__
from spanwise.extractors.encoder import folder as names
from spanwise.extractors.encoder.folder import ModelManifest, hash_file_contents
from spanwise.extractors.provenance import hash_training_texts
from spanwise.io.saving.output import AtomicOutput
from spanwise.training.audit import measure_lost_share, warn_of_label_faults
from spanwise.training.baselines import BaselineTrainer
from spanwise.training.candidates import Candidate, ExportedModel
from spanwise.training.data import TrainingCorpus
from spanwise.training.neural.setup import TrainingSetup
from spanwise.training.neural.student import NetworkTrainer
from spanwise.training.presets import MULTILINGUAL_ENCODER
from spanwise.training.result import TrainedModel, list_training_caveats, render_model_card
from spanwise.training.settings import TrainingSettings
from spanwise.training.tuning import DevSetScorer, HeldOutScore

log = logging.getLogger(__name__)

_TEXTS_CHECKED_FOR_SCRIPT = 2000


class TrainingRun:
    """One training job, which trains every kind of model that suits a task and writes the best."""

    def __init__(
        self,
        task: Task,
        corpus: TrainingCorpus,
        settings: TrainingSettings,
        output: AtomicOutput,
        started: float,
    ) -> None:
        """Plan the run, and check its labels. A time limit counts from the moment it `started`."""
        self._corpus = corpus
        self._output = output
        warn_of_label_faults(task, corpus.whole.gold, corpus.whole.silver)
        self._setup = TrainingSetup(task, corpus.first, settings, output.path, started)
        self._unrepresentable = self._check_data()
        self._scorer = DevSetScorer(task, corpus.first.held_out)
        self._stopped = False

    def run(self) -> TrainedModel:
        with torch.random.fork_rng():
            best, scores = self._find_best_candidate()
        log.info("Exporting the model")
        try:
            exported = best.export()
        except KeyboardInterrupt:
            if self._stopped:
                raise
            log.info("The model is nearly written. Press Ctrl-C again to give it up")
            exported = best.export()
        return self._write(exported, best.name, scores | {best.name: exported.scored.result.score})

    def _check_data(self) -> float:
        """Refuse or warn of data that cannot be learned, and return the share of lost records."""
        setup, learned = self._setup, self._corpus.first.learned
        texts = (document.text for document in islice(learned, _TEXTS_CHECKED_FOR_SCRIPT))
        if not setup.splitter.can_read(texts):
            log.warning(
                "%s cannot read the script of these texts; use a multilingual one: --encoder %s",
                *(setup.plan.encoder, MULTILINGUAL_ENCODER),
            )
        share = measure_lost_share(setup.heads, setup.cutter, setup.builder, learned)
        if not any(lesson.answer for lesson in setup.make_lessons(learned)):
            raise UsageError(
                "the texts have no record to learn from; label some, and check that each mention "
                "is spelled as in its text"
            )
        return share

    def _find_best_candidate(self) -> tuple[Candidate, dict[str, float | None]]:
        """Train the cheap models and then the network. Return the best, and the scores of all.

        The network has fewer folds, so it wins if no baseline beats it on those. Otherwise the
        baseline that did best on all the folds does.
        """
        baselines = []
        for baseline in BaselineTrainer(self._setup, self._corpus, self._scorer).train():
            message = "A baseline by %s scores %.1f on %d held-out texts"
            log.info(
                message, baseline.name, baseline.scored.score, baseline.scored.result.documents
            )
            baselines.append(baseline)

        @cache
        def score_baselines(fold_count: int) -> dict[str, HeldOutScore]:
            return {
                baseline.name: baseline.scored
                if fold_count == len(baseline.folds)
                else self._scorer.evaluate(baseline.folds[:fold_count])
                for baseline in baselines
            }

        def score_rival(fold_count: int) -> float:
            rivals = score_baselines(fold_count).values()
            return max((rival.score for rival in rivals), default=-math.inf)

        trainer = NetworkTrainer(self._setup, self._corpus, self._scorer, score_rival)
        try:
            with self._output.explaining_errors():
                trainer.train()
        except KeyboardInterrupt:
            self._stopped = True
            log.info("Keeping the best model so far. Press Ctrl-C again to give it up")
        network = trainer.make_candidate()
        if network and network.scored.score >= score_rival(len(network.folds)):
            best = network
        else:
            best = max(baselines, key=lambda baseline: baseline.scored.score)
        scores = {network.name: network.scored} if network else {}
        scores |= score_baselines(len(best.folds))
        return best, {name: scored.result.score for name, scored in scores.items()}

    def _write(
        self, exported: ExportedModel, kind: str, scores: dict[str, float | None]
    ) -> TrainedModel:
        data, result = exported.data, exported.scored.result
        caveats = list_training_caveats(
            result,
            baseline=exported.scored.majority_score,
            is_silver=self._corpus.is_held_out_silver,
            unrepresentable=self._unrepresentable,
            has_luckier_rival=exported.steps == 0
            and any((score or 0) > exported.scored.score for score in scores.values()),
            dropped_layers=exported.dropped_layers,
            has_read_all=exported.has_read_all,
            stopped=self._stopped,
        )
        facts = {
            "kind": kind,
            "scores": scores,
            "preset": self._setup.settings.preset,
            "teacher": exported.teacher and _name_encoder(exported.teacher),
            "gold": len(data.gold),
            "silver": len(data.silver),
            "unlabelled": len(data.unlabelled) if exported.teacher else 0,
            "held_out": result.documents,
            "folds": exported.scored.folds,
            "unrepresentable": round(self._unrepresentable, 4),
            "seed": self._setup.settings.seed,
            "job": self._setup.job,
            "steps": exported.steps,
            "stopped": self._stopped,
            "held_out_score": result.to_dict(),
            "caveats": caveats,
        }
        files = self._make_files(exported, facts)
        with self._output.explaining_errors():
            for name, contents in files.items():
                (self._output.temporary / name).write_bytes(contents)
        # No cache could rebuild a stopped training, so it is kept.
        folder = self._output.commit(is_whole=not self._stopped, keeps_parts=True)
        for name in names.WEIGHT_FILES - files.keys():  # An earlier model was of another kind.
            (folder / name).unlink(missing_ok=True)
        for outdated in names.list_further_model_folders(folder):
            shutil.rmtree(outdated)
        if not self._stopped:
            self._setup.checkpoint.delete()
        return TrainedModel(folder, result, caveats, self._stopped, kind, scores)

    def _make_files(self, exported: ExportedModel, facts: dict[str, Any]) -> dict[str, bytes]:
        """Return the bytes of each file in a trained model's folder, keyed by file name."""
        task = self._setup.task
        stored_task = task.with_vocabularies(dict.fromkeys(task.linked_fields, ())).to_dict()
        stored_task.pop("examples", None)
        stored_task.pop("synonyms", None)
        seen = [*self._corpus.whole.learned, *self._corpus.first.held_out]
        seen += exported.data.unlabelled if exported.teacher else []
        files = exported.files | {
            names.TASK: f"{json.dumps(stored_task, indent=2)}\n".encode(),
            names.TOKENIZER: exported.splitter.tokenizer.to_str().encode(),
            names.SEEN: hash_training_texts(seen),
        }
        manifest = ModelManifest(
            spanwise=__version__,
            encoder=_name_encoder(exported.encoder),
            weights=exported.weights,
            profile=exported.profile,
            thresholds=exported.scored.thresholds,
            calibration=exported.scored.calibration,
            training=facts,
            files=hash_file_contents(files),
        ).seal()
        return files | {
            names.MANIFEST: f"{manifest.model_dump_json(indent=2)}\n".encode(),
            names.CARD: render_model_card(task, manifest).encode(),
        }


def _name_encoder(encoder: str) -> str:
    """Return an encoder's name on the hub, or its folder's name without the user's path."""
    return Path(encoder).resolve().name if Path(encoder).is_dir() else encoder
