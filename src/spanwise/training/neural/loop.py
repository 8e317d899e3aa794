"""Train the network step by step, and keep the checkpoint that does best on the held-out texts."""

import logging
import random
import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from spanwise.training.neural.checkpoint import Weights
from spanwise.training.neural.loss import compute_training_loss
from spanwise.training.neural.network import Network
from spanwise.training.schedule import (
    TrainingPhase,
    TrainingStepSchedule,
    TrainingTimeBudget,
    compute_learning_rate_factor,
)
from spanwise.training.tuning import HeldOutScore

log = logging.getLogger(__name__)

OnStep = Callable[[int, int], None]
"""A progress callback, which gets the steps that are done and the estimated total."""

_HEAD_RATE = 1e-3
_HURRIED_FEATURE_RATE = 2e-2
"""The rate for the classifier's features if steps are few, since those weights start at zero."""
_ENCODER_RATE = 2e-4
_RATE_WIDTH = 384
"""The width of encoder whose top layer gets `_ENCODER_RATE`. A wider one gets a lower rate."""
_LAYER_DECAY = 0.9
"""A layer's learning rate, as a share of that of the layer above it."""
_CHECKPOINTS = (0.4, 0.7)
"""How far through the last phase the model is scored. It also is at the end of each phase."""
_MIN_PASSES = 3
"""The passes before which a model cannot have overfitted, and so is not scored."""


class _CheckpointWithScore(NamedTuple):
    scored: HeldOutScore
    weights: Weights


class NetworkTrainer:
    """A training loop that keeps a network's best weights by held-out score, even if stopped."""

    def __init__(
        self,
        network: Network,
        evaluate: Callable[[], HeldOutScore],
        seed: int,
        budget: TrainingTimeBudget,
    ) -> None:
        self._network = network
        self._feature_rate = _HURRIED_FEATURE_RATE if budget.is_short else _HEAD_RATE
        self._evaluate = evaluate
        self._rng = random.Random(seed)
        self._best: _CheckpointWithScore | None = None
        self._is_evaluated = False
        self.was_stopped = False

    def train(
        self, phases: Sequence[TrainingPhase], schedule: TrainingStepSchedule, on_step: OnStep
    ) -> HeldOutScore:
        """Train a network and return its best checkpoint's held-out score. Ctrl-C stops early."""
        try:
            for phase in phases:
                self._train_phase(phase, schedule, on_step, is_last=phase is phases[-1])
        except KeyboardInterrupt:
            if schedule.done < 2:  # The first step is not finished, so there is nothing to keep.
                raise
            self.was_stopped = True
            log.info("Keeping the best model so far. Press Ctrl-C again to give it up")
            if not self._is_evaluated:
                self._consider_checkpoint()
        assert self._best
        self._network.load_state_dict(self._best.weights)
        return self._best.scored

    def _train_phase(
        self,
        phase: TrainingPhase,
        schedule: TrainingStepSchedule,
        on_step: OnStep,
        *,
        is_last: bool,
    ) -> None:
        network = self._network
        optimiser = _make_adamw_optimiser(network, self._feature_rate)
        due = [*_CHECKPOINTS] if is_last else []
        before = 0.0
        first_step = schedule.done
        batches = phase.draw_batches(self._rng)
        for progress, batch in zip(schedule.walk(phase), batches, strict=False):
            for group in optimiser.param_groups:
                group["lr"] = group["full_rate"] * compute_learning_rate_factor(
                    (before + progress) / 2
                )
            before = progress
            self._is_evaluated = False
            loss = compute_training_loss(network.train(), batch)
            if loss.requires_grad:  # A batch of partial documents may have nothing to teach.
                loss.backward()  # type: ignore[no-untyped-call]
                torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0, foreach=True)
                optimiser.step()
                optimiser.zero_grad()
            on_step(schedule.done, schedule.total)
            if due and due[0] <= progress < 1:
                due = [point for point in due if point > progress]
                if schedule.done - first_step >= _MIN_PASSES * phase.steps_in_epoch:
                    self._consider_checkpoint()
        self._consider_checkpoint()

    def _consider_checkpoint(self) -> None:
        """Score the current weights on the held-out set, and keep them unless clearly worse.

        Clearly worse means more than one standard error below the checkpoint that is kept so far.
        """
        scored = self._evaluate()
        log.info("The held-out score is now %.1f", scored.score)
        if not self._best or scored.score >= self._best.scored.score - scored.standard_error:
            state = self._network.state_dict()
            weights = {name: tensor.detach().to("cpu", copy=True) for name, tensor in state.items()}
            self._best = _CheckpointWithScore(scored, weights)
        self._is_evaluated = True


def _make_adamw_optimiser(network: Network, feature_rate: float) -> torch.optim.Optimizer:
    """Build an AdamW optimiser with layer-wise learning rate decay for the pretrained encoder.

    The new layers get a high rate. The token embeddings are frozen: they are a third of a small
    encoder, and few of them are met in training.
    """
    pretrained = network.encoder.encoder
    pretrained.get_input_embeddings().requires_grad_(False)
    top_rate = min(_ENCODER_RATE * (_RATE_WIDTH / pretrained.config.hidden_size) ** 1.5, _HEAD_RATE)
    by_rate: dict[float, list[Tensor]] = {}
    for name, parameter in network.named_parameters():
        rate = feature_rate if parameter is network.classifier.features.weight else _HEAD_RATE
        if name.startswith("encoder.encoder."):
            layer = re.search(r"\.(\d+)\.", name)
            depth = pretrained.config.num_hidden_layers - (int(layer[1]) + 1 if layer else 0)
            rate = top_rate * _LAYER_DECAY**depth
        if parameter.requires_grad:
            by_rate.setdefault(rate, []).append(parameter)
    groups = [{"params": parameters, "full_rate": rate} for rate, parameters in by_rate.items()]
    return torch.optim.AdamW(groups, betas=(0.9, 0.98), fused=True)
