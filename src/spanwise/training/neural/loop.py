"""Train the network step by step, and keep the checkpoint that does best on the held-out texts."""

import logging
import random
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from spanwise.extractors.encoder.windows import pad
from spanwise.training.neural.loss import compute_loss
from spanwise.training.neural.network import Network
from spanwise.training.schedule import Budget, Phase, Schedule, learning_rate_share
from spanwise.training.tuning import HeldOutScore

log = logging.getLogger(__name__)

_HEAD_RATE = 1e-3
_HURRIED_FEATURE_RATE = 2e-2
"""The judge's features start at zero, so with few steps they need this rate to count at all."""
_ENCODER_RATE = 2e-4
_RATE_WIDTH = 384
"""That rate is for the top layer of an encoder of this width. A wider one gets a lower rate."""
_LAYER_DECAY = 0.9
"""Each layer learns at this share of the rate of the layer above it."""
_CHECKPOINTS = (0.4, 0.7)
"""The model is scored this far through the last phase, and at the end of each phase."""
_MIN_PASSES = 3
"""A model has not overfitted before it has made this many passes, so it is not scored earlier."""


@dataclass(frozen=True)
class _Checkpoint:
    scored: HeldOutScore
    weights: dict[str, Tensor]


class Trainer:
    """A trainer leaves its network with the best weights that it found, even if it is stopped."""

    def __init__(
        self, network: Network, evaluate: Callable[[], HeldOutScore], seed: int, budget: Budget
    ) -> None:
        self._network = network
        self._feature_rate = _HURRIED_FEATURE_RATE if budget.is_short else _HEAD_RATE
        self._evaluate = evaluate
        self._rng = random.Random(seed)
        self._best: _Checkpoint | None = None
        self._is_evaluated = False
        self.was_stopped = False

    def train(
        self, phases: Sequence[Phase], schedule: Schedule, on_step: Callable[[int, int], None]
    ) -> HeldOutScore:
        """Train, and return how the chosen weights did. Ctrl-C ends the training early."""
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
        phase: Phase,
        schedule: Schedule,
        on_step: Callable[[int, int], None],
        *,
        is_last: bool,
    ) -> None:
        network = self._network
        optimiser = _make_optimiser(network, self._feature_rate)
        due = [*_CHECKPOINTS] if is_last else []
        before = 0.0
        first_step = schedule.done
        for progress, batch in zip(schedule.walk(phase), phase.batches(self._rng), strict=False):
            for group in optimiser.param_groups:
                group["lr"] = group["full_rate"] * learning_rate_share((before + progress) / 2)
            before = progress
            tokens = torch.from_numpy(pad([each.window for each in batch])).to(network.device)
            self._is_evaluated = False
            loss = compute_loss(network.train(), batch, tokens)
            if loss.requires_grad:  # A batch of partial documents may have nothing to teach.
                loss.backward()  # type: ignore[no-untyped-call]
                torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0, foreach=True)
                optimiser.step()
                optimiser.zero_grad()
            on_step(schedule.done, schedule.total)
            if due and due[0] <= progress < 1:
                due = [each for each in due if each > progress]
                if schedule.done - first_step >= _MIN_PASSES * phase.steps_in_epoch:
                    self._consider_checkpoint()
        self._consider_checkpoint()

    def _consider_checkpoint(self) -> None:
        """Keep the present weights, unless earlier ones were better by more than chance."""
        scored = self._evaluate()
        log.info("The held-out score is now %.1f", scored.score)
        if not self._best or scored.score >= self._best.scored.score - scored.noise:
            state = self._network.state_dict()
            weights = {name: each.detach().to("cpu", copy=True) for name, each in state.items()}
            self._best = _Checkpoint(scored, weights)
        self._is_evaluated = True


def _make_optimiser(network: Network, feature_rate: float) -> torch.optim.Optimizer:
    """Give the new layers a high learning rate, and each layer of the encoder a lower one.

    The encoder's table of tokens is not trained. It is a third of a small encoder, and few of its
    rows are met in training.
    """
    encoder = network.reader.encoder
    encoder.get_input_embeddings().requires_grad_(False)
    top_rate = min(_ENCODER_RATE * (_RATE_WIDTH / encoder.config.hidden_size) ** 1.5, _HEAD_RATE)
    by_rate: dict[float, list[Tensor]] = {}
    for name, parameter in network.named_parameters():
        rate = feature_rate if parameter is network.judge.features.weight else _HEAD_RATE
        if name.startswith("reader.encoder."):
            layer = re.search(r"\.(\d+)\.", name)
            depth = encoder.config.num_hidden_layers - (int(layer[1]) + 1 if layer else 0)
            rate = top_rate * _LAYER_DECAY**depth
        if parameter.requires_grad:
            by_rate.setdefault(rate, []).append(parameter)
    groups = [{"params": own, "full_rate": rate} for rate, own in by_rate.items()]
    return torch.optim.AdamW(groups, betas=(0.9, 0.98), fused=True)
