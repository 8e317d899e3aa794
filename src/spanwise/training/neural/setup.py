"""What all the models of one training run share: its plan, heads, windows and checkpoint."""

import math
import time
from dataclasses import asdict, replace
from functools import cache
from pathlib import Path

import torch

from spanwise.core.task import Task
from spanwise.extractors.encoder.heads import TaskHeads
from spanwise.extractors.encoder.windows import SlidingWindowCutter
from spanwise.extractors.encoder.words import SubwordTokeniser
from spanwise.extractors.libraries.loading import find_torch_device
from spanwise.training.data import TrainingData
from spanwise.training.lessons import LessonCache
from spanwise.training.measure import profile_training_data
from spanwise.training.neural.checkpoint import Checkpoint
from spanwise.training.neural.network import Network
from spanwise.training.neural.pretrained import (
    PretrainedEncoder,
    estimate_training_speed,
    load_pretrained_encoder,
)
from spanwise.training.plan import TrainingPlan, plan_training
from spanwise.training.settings import TrainingSettings
from spanwise.training.targets import TrainingExampleBuilder


class TrainingSetup:
    """A training run's plan and checkpoint, and the heads and windows that fit its labels."""

    def __init__(
        self,
        task: Task,
        data: TrainingData,
        settings: TrainingSettings,
        folder: Path,
        started: float,
    ) -> None:
        """Plan a run, or resume the one in `folder`. It `started` at a `time.monotonic`."""
        self.task = task
        self.settings = settings
        self.deadline = started + 60 * (settings.minutes or math.inf)
        self.job = data.fingerprint_job(task, settings)
        self.checkpoint = Checkpoint(folder, self.job)
        self.embedder = load_pretrained_encoder(settings.embedder)
        if "plan" not in self.checkpoint.entries:
            seconds = max(self.deadline - time.monotonic(), 1e-3)
            speed = cache(estimate_training_speed)
            plan = plan_training(data, settings, seconds, speed, self._download)
            self.checkpoint.entries["plan"] = asdict(plan)
        self.plan = TrainingPlan(**self.checkpoint.entries["plan"])

        is_embedder = self.plan.encoder == settings.embedder
        pretrained = self.embedder if is_embedder else load_pretrained_encoder(self.plan.encoder)
        self.splitter = SubwordTokeniser(pretrained.tokenizer)
        profile = profile_training_data(
            task,
            data.learned,
            self.splitter,
            pretrained.max_tokens,
            prefer_sentences=self.plan.is_short,
        )
        self.heads = TaskHeads(task, profile)
        self.cutter = SlidingWindowCutter(task, profile, self.splitter)
        self.builder = TrainingExampleBuilder(self.heads, self.cutter, data.learned)
        self.make_lessons = LessonCache(self.builder).make_lessons

    def _download(self, encoder: str) -> None:
        """Fetch an encoder's files, in time that does not count towards the limit."""
        if encoder != self.settings.embedder:
            began = time.monotonic()
            load_pretrained_encoder(encoder)
            self.deadline += time.monotonic() - began

    def drop_teacher(self) -> None:
        """Go on without a teacher, also if the run is resumed."""
        self.plan = replace(self.plan, teacher=None)
        self.checkpoint.entries["plan"] = asdict(self.plan)

    def make_network(self, pretrained: PretrainedEncoder, seed: int) -> Network:
        torch.manual_seed(seed)
        return Network(pretrained, self.heads).to(find_torch_device())
