"""Layers that stand in for PyTorch's during an export, to use ONNX Runtime's faster operators.

They are only ever traced. So each returns a tensor of the right shape, and names its real operator.
"""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn

InputRange = tuple[Tensor, Tensor]
"""The lowest and the highest value that each input of a layer is expected to have."""

NEWER_OPERATORS = "newer"
"""The domain that marks standard operators which are too new for PyTorch's exporter."""

_WEIGHT_STEPS = 63
"""The largest quantised weight. It takes seven bits, since sums would overflow without VNNI."""
_SMOOTHING = 0.6
"""The share of the differences in size between a layer's inputs that moves into its weights."""


class EightBitLinear(nn.Module):
    """A quantised linear layer for ONNX export, with eight-bit weights and inputs.

    The input's scale is fixed, and not taken from each batch. That saves a pass over the input, and
    keeps a text's records from depending on which other texts are in its batch. A few inputs are
    far larger than the rest and would use up the scale, so they are shrunk first (SmoothQuant).
    """

    def __init__(self, linear: nn.Linear, expected: InputRange) -> None:
        super().__init__()
        lows, highs = expected
        shrink = torch.maximum(-lows, highs).clamp(min=1e-3) ** -_SMOOTHING
        low, high = min((lows * shrink).min().item(), 0), max((highs * shrink).max().item(), 1e-6)
        step = (high - low) / 255
        weight = (linear.weight.detach() / shrink).T
        steps = weight.abs().amax(0).clamp(min=1e-9) / _WEIGHT_STEPS
        bias = torch.zeros(linear.out_features) if linear.bias is None else linear.bias.detach()
        self.shrink = nn.Buffer(shrink)
        self.input_step = nn.Buffer(torch.tensor(step))
        self.input_zero = nn.Buffer(torch.tensor(round(-low / step), dtype=torch.uint8))
        self.weight = nn.Buffer((weight / steps).round().to(torch.int8).contiguous())
        self.weight_steps = nn.Buffer(steps)
        self.weight_zero = nn.Buffer(torch.zeros(linear.out_features, dtype=torch.int8))
        self.bias = nn.Buffer(bias)

    def forward(self, states: Tensor) -> Tensor:
        def emit(graph: Any, states: Any, *constants: Any) -> Any:
            _, step, _, zero, _, _ = constants
            whole = graph.op("QuantizeLinear", states, step, zero)
            return graph.op("com.microsoft::MatMulIntegerToFloat", whole, *constants)

        return _emit_onnx_operator(
            emit,
            len(self.bias),
            states * self.shrink,
            *(self.weight, self.input_step, self.weight_steps),
            *(self.input_zero, self.weight_zero, self.bias),
        )


class EightBitEmbedding(nn.Module):
    """An embedding table quantised to eight bits, which takes a quarter of the memory."""

    def __init__(self, embedding: nn.Embedding) -> None:
        super().__init__()
        weight = embedding.weight.detach()
        self.steps = nn.Buffer(weight.abs().amax(1, keepdim=True).clamp(min=1e-9) / 127)
        self.weight = nn.Buffer((weight / self.steps).round().to(torch.int8))

    def forward(self, ids: Tensor) -> Tensor:
        return self.weight[ids].float() * self.steps[ids]


class FusedAttention(nn.Module):
    """A replacement for BERT-style self-attention that exports as one fused ONNX operator."""

    def __init__(self, attention: Any) -> None:
        super().__init__()
        self.query, self.key, self.value = attention.query, attention.key, attention.value
        self.head_count: int = attention.num_attention_heads

    @staticmethod
    def can_replace(module: nn.Module) -> bool:
        """Tell whether a module is plain self-attention, with only query, key and value layers."""
        layers = {name for name, child in module.named_children() if type(child) is not nn.Dropout}
        return layers == {"query", "key", "value"} and hasattr(module, "num_attention_heads")

    def forward(self, states: Tensor, attention_mask: Tensor, **_: Any) -> tuple[Tensor, None]:
        def emit(graph: Any, *inputs: Any) -> Any:
            counts = {"q_num_heads_i": self.head_count, "kv_num_heads_i": self.head_count}
            return graph.op(f"{NEWER_OPERATORS}::Attention", *inputs, **counts)

        query, key, value = self.query(states), self.key(states), self.value(states)
        return _emit_onnx_operator(
            emit, int(query.shape[-1]), query, key, value, attention_mask
        ), None


def _emit_onnx_operator(emit: Callable[..., Any], size: int, *inputs: Tensor) -> Tensor:
    """Insert the ONNX nodes that `emit` builds into a graph that PyTorch is tracing.

    The result is a placeholder shaped like the first input, but with a last axis of `size`.
    """

    class Operator(torch.autograd.Function):
        @staticmethod
        def forward(_: Any, first: Tensor, *others: Tensor) -> Tensor:
            return first.new_zeros((*first.shape[:-1], size))

        @staticmethod
        def symbolic(graph: Any, *values: Any) -> Any:
            shape = [None] * (inputs[0].dim() - 1) + [size]
            return emit(graph, *values).setType(values[0].type().with_sizes(shape))

    output: Tensor = Operator.apply(*inputs)  # type: ignore[no-untyped-call]
    return output
