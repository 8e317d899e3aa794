"""Train one network step by step, from where its checkpoint left off."""

import logging
import math
import time
from collections.abc import Sequence
from itertools import islice
from typing import Any

import torch
from torch import Tensor

from spanwise.core import hooks
from spanwise.training.lessons import Lesson
from spanwise.training.neural.adapters import find_layer_number, is_large
from spanwise.training.neural.checkpoint import Checkpoint
from spanwise.training.neural.loss import compute_training_loss
from spanwise.training.neural.network import Network
from spanwise.training.schedule import (
    TrainingPhase,
    TrainingStepSchedule,
    compute_learning_rate_factor,
)

log = logging.getLogger(__name__)

_HEAD_RATE = 1e-3
_ADAPTER_RATE = 1e-3
_HURRIED_FEATURE_RATE = 2e-2
"""The rate for the classifier's features if steps are few, since those weights start at zero."""
_ENCODER_RATE = 2e-4
_RATE_WIDTH = 384
"""The width of encoder whose top layer gets `_ENCODER_RATE`. A wider one gets a lower rate."""
_LAYER_DECAY = 0.9
"""A layer's learning rate, as a share of that of the layer above it."""
SECONDS_BETWEEN_CHECKPOINTS = 120


class TrainingLoop:
    """The steps of one network. Resumed, they give the weights that one run would have given."""

    def __init__(
        self, name: str, network: Network, checkpoint: Checkpoint, seed: int, *, is_hurried: bool
    ) -> None:
        """Restore a network as far as it was trained. `name` is shown, and names its entry."""
        self._name = name
        self._network = network
        self._checkpoint = checkpoint
        self._seed = seed
        self._feature_rate = _HURRIED_FEATURE_RATE if is_hurried else _HEAD_RATE
        self._steps_by_phase: list[int] = []
        self._progress = 0.0
        """How far the present phase has come, from 0 to 1."""
        self.has_read_all = False
        """Whether the steps were enough for one pass over all the lessons."""
        self._saved = checkpoint.entries.get(name, {})
        if saved := self._saved:
            network.load_state_dict(saved["weights"], strict=False)
            self._steps_by_phase, self._progress = saved["steps_by_phase"], saved["progress"]
            self.has_read_all = saved["has_read_all"]
            log.info("Resuming the %s after %d steps", name, self.steps)

    @property
    def steps(self) -> int:
        return sum(self._steps_by_phase)

    @property
    def was_finished(self) -> bool:
        """Whether an earlier run took all the steps."""
        return bool(self._saved) and self._saved["optimiser"] is None

    def run(self, phases: Sequence[TrainingPhase], deadline: float) -> None:
        """Take the steps of each phase, or as many as fit before a value of `time.monotonic`."""
        if self.was_finished:
            return
        if self._saved:
            deadline = time.monotonic() + self._saved["seconds_left"]

        first = max(len(self._steps_by_phase) - 1, 0)
        schedule = TrainingStepSchedule(phases[first:], deadline)
        last_saved, earlier_steps = time.monotonic(), self.steps
        with hooks.load_display().show_progress(f"training the {self._name}") as show:
            for number, phase in enumerate(phases[first:], start=first):
                optimiser = _make_optimiser(self._network, self._feature_rate)
                if number < len(self._steps_by_phase):
                    optimiser.load_state_dict(self._saved["optimiser"])
                else:
                    self._steps_by_phase.append(0)
                    self._progress = 0
                batches = islice(phase.draw_batches(self._seed), self._steps_by_phase[-1], None)
                walk = schedule.walk(phase, self._progress)
                for progress, batch in zip(walk, batches, strict=False):
                    self._take_step(batch, optimiser, progress)
                    show(self.steps, earlier_steps + schedule.total)
                    if time.monotonic() - last_saved >= SECONDS_BETWEEN_CHECKPOINTS:
                        self._save(optimiser.state_dict(), deadline - time.monotonic())
                        last_saved = time.monotonic()
        if self.steps < (planned := sum(phase.steps for phase in phases)):
            log.info("There was time for %d of the %d planned steps", self.steps, planned)
        self.has_read_all = self.steps >= sum(phase.steps_in_epoch for phase in phases)
        self._save(None, math.inf)

    def _take_step(
        self, batch: Sequence[Lesson], optimiser: torch.optim.Optimizer, progress: float
    ) -> None:
        factor = compute_learning_rate_factor((self._progress + progress) / 2)
        for group in optimiser.param_groups:
            group["lr"] = factor * group["full_rate"]
        torch.manual_seed(hash((self._seed, self.steps)))  # So dropout needs no saved state.
        loss = compute_training_loss(self._network.train(), batch)
        if loss.requires_grad:  # A batch of partial documents may have nothing to teach.
            loss.backward()  # type: ignore[no-untyped-call]
            torch.nn.utils.clip_grad_norm_(self._network.parameters(), 1.0, foreach=True)
            optimiser.step()
            optimiser.zero_grad()
        self._steps_by_phase[-1] += 1
        self._progress = progress

    def _save(self, optimiser: dict[str, Any] | None, seconds_left: float) -> None:
        """Write the trained weights to the checkpoint. Without an optimiser, they are final."""
        parameters = self._network.named_parameters()
        entry = {
            "weights": {
                name: tensor.detach() for name, tensor in parameters if tensor.requires_grad
            },
            "optimiser": optimiser,
            "steps_by_phase": self._steps_by_phase,
            "progress": self._progress,
            "seconds_left": seconds_left,
            "has_read_all": self.has_read_all,
        }
        self._checkpoint.save(self._name, entry)


def _make_optimiser(network: Network, feature_rate: float) -> torch.optim.Optimizer:
    """Build AdamW with a high rate for new layers, and lower ones down the pretrained encoder."""
    config = network.encoder.encoder.config
    top_rate = min(_ENCODER_RATE * (_RATE_WIDTH / config.hidden_size) ** 1.5, _HEAD_RATE)
    by_rate: dict[float, list[Tensor]] = {}
    for name, parameter in network.named_parameters():
        rate = feature_rate if parameter is network.classifier.features.weight else _HEAD_RATE
        if name.startswith("encoder.encoder."):
            layer = find_layer_number(name)
            depth = config.num_hidden_layers - (0 if layer is None else layer + 1)
            rate = _ADAPTER_RATE if is_large(config) else top_rate * _LAYER_DECAY**depth
        if parameter.requires_grad:
            by_rate.setdefault(rate, []).append(parameter)
    groups = [{"params": parameters, "full_rate": rate} for rate, parameters in by_rate.items()]
    return torch.optim.AdamW(groups, betas=(0.9, 0.98), fused=True)
