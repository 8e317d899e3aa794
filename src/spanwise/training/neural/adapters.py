"""Fine-tune a large encoder through low-rank adapters (LoRA), and leave its own weights frozen.

A step then takes about 60% of the time and far less memory, and a checkpoint is small.
"""

import re
from typing import Any

import torch
from torch import Tensor, nn

_MIN_PARAMETERS = 50_000_000
"""The size of an encoder's layers from which it gets adapters."""
_RANK = 16


class LowRankAdapter(nn.Module):
    """A frozen linear layer, plus the product of two thin matrices that are trained."""

    def __init__(self, frozen: nn.Linear) -> None:
        super().__init__()
        self.frozen = frozen
        self.down = nn.Linear(frozen.in_features, _RANK, bias=False)
        self.up = nn.Linear(_RANK, frozen.out_features, bias=False)
        nn.init.zeros_(self.up.weight)

    def forward(self, states: Tensor) -> Tensor:
        adapted: Tensor = self.frozen(states) + self.up(self.down(states))
        return adapted


def is_large(config: Any) -> bool:
    """Tell whether an encoder is large enough to get adapters, and not to be trained whole."""
    return bool(12 * config.num_hidden_layers * config.hidden_size**2 >= _MIN_PARAMETERS)


def find_layer_number(name: str) -> int | None:
    """Return the number of the transformer layer in the name of a module or a parameter, if any."""
    number = re.search(r"\.(\d+)\.", name)
    return int(number[1]) if number else None


def add_adapters(encoder: Any, dtype: torch.dtype) -> None:
    """Give an encoder adapters, and keep its frozen layers in the type it computes in."""
    encoder.requires_grad_(False)
    for name, module in list(encoder.named_modules()):
        if type(module) is nn.Linear and find_layer_number(name) is not None:
            encoder.set_submodule(name, LowRankAdapter(module.to(dtype)))


@torch.no_grad()
def merge_adapters(network: nn.Module) -> None:
    """Add each adapter into its layer, which leaves a plain network in float32."""
    for name, module in list(network.float().named_modules()):
        if isinstance(module, LowRankAdapter):
            module.frozen.weight += module.up.weight @ module.down.weight
            network.set_submodule(name, module.frozen)
