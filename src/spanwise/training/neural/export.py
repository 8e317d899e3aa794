"""Export a network to ONNX, so that it runs without PyTorch."""

import copy
import io
import random
import warnings
from collections.abc import Sequence
from typing import Any, cast

import numpy as np
import onnx
import torch
from torch import Tensor, nn

from spanwise.core.errors import UsageError
from spanwise.extractors.encoder.network import OnnxNetwork
from spanwise.extractors.encoder.queries import SPANS_IN_QUERY
from spanwise.extractors.encoder.windows import TokenWindow, batch_by_length, pad_token_batch
from spanwise.extractors.libraries.loading import silence_transformers_logging
from spanwise.training.lessons import Lesson
from spanwise.training.neural.adapters import merge_adapters
from spanwise.training.neural.network import Network, SpanEncoder
from spanwise.training.neural.operators import (
    NEWER_OPERATORS,
    EightBitEmbedding,
    EightBitLinear,
    FusedAttention,
    InputRange,
)
from spanwise.training.neural.pretrained import PretrainedEncoder

_TRACED_OPSET, _OPSET = 20, 23
"""The opset that PyTorch traces to, and the one that is written, which only adds `Attention`."""
_TOLERANCE = 0.01
_CALIBRATION_TOKENS, _CALIBRATION_BATCH_TOKENS = 4000, 512
_TRACED_TOKENS = 32


class _MeanPooledEncoder(nn.Module):
    """A pretrained encoder that embeds one text, without padding, as the mean of its tokens."""

    def __init__(self, pretrained: Any) -> None:
        super().__init__()
        self.encoder = pretrained

    def forward(self, tokens: Tensor) -> Tensor:
        embedded = self.encoder.get_input_embeddings()(tokens[..., 0])
        is_token = (tokens[..., 3] >= 0).long()
        states: Tensor = self.encoder(inputs_embeds=embedded, attention_mask=is_token)[0]
        return states.mean(1)


def sample_windows(lessons: Sequence[Lesson]) -> list[TokenWindow]:
    """Sample training inputs on which to trace, check and calibrate an export."""
    windows = [lesson.window for lesson in lessons]
    size = _CALIBRATION_TOKENS * len(windows) // sum(len(window.tokens) for window in windows)
    return random.Random(0).sample(windows, min(size + 2, len(windows)))


def export_embedder(pretrained: PretrainedEncoder, samples: Sequence[TokenWindow]) -> bytes:
    """Export a frozen encoder in eight bits, as a graph from tokens to a text's embedding."""
    embedder = _MeanPooledEncoder(pretrained.encoder).eval()
    model = _export_encoder(embedder, samples, ["embedding"], eight_bits=True)
    onnx.helper.set_model_props(model, {"max_tokens": str(pretrained.max_tokens)})
    return bytes(model.SerializeToString())


class OnnxExporter:
    """An exporter of a PyTorch network's encoder and classifier as two ONNX graphs.

    `samples` are typical inputs, for tracing, checking and calibrating the graphs.
    """

    def __init__(self, network: Network, samples: Sequence[TokenWindow]) -> None:
        self._network = network.to("cpu").eval()
        merge_adapters(network)
        network.encoder.compute_type = torch.float32
        self._samples = samples
        self.classifier = self._export_classifier()

    def export_encoder(self, *, eight_bits: bool) -> bytes:
        outputs = ["words", "spans"]
        model = _export_encoder(
            self._network.encoder, self._samples, outputs, eight_bits=eight_bits
        )
        return bytes(model.SerializeToString())

    def export_checked_encoder(self, encoder_name: str) -> bytes:
        """Export the encoder to ONNX in float32, and check that its output matches PyTorch's."""
        by_length = sorted(self._samples, key=lambda window: len(window.tokens))
        windows = [by_length[0], by_length[len(by_length) // 2], by_length[-1]]
        try:
            graph = self.export_encoder(eight_bits=False)
            network = OnnxNetwork(self._network.heads, graph, self.classifier)
            (exported,) = network.encoder.run(["words"], {"tokens": pad_token_batch(windows)})
            expected = self._network(windows)[0].detach().numpy()
            np.testing.assert_allclose(exported, expected, rtol=_TOLERANCE, atol=_TOLERANCE)
        except Exception as error:  # An encoder's own code may fail in any way while it is traced.
            cause = str(error).strip().partition("\n")[0][:200]
            raise UsageError(
                f"the encoder {encoder_name} cannot be exported to ONNX ({cause}); choose another"
            ) from None
        return graph

    def _export_classifier(self) -> bytes:
        inputs = {
            "words": self._network(self._samples[:2])[0].detach(),
            "windows": torch.zeros(3, dtype=torch.long),
            "spans": torch.zeros(3, SPANS_IN_QUERY, 2, dtype=torch.long),
            "features": torch.zeros(3, 2, dtype=torch.long),
        }
        model = _trace_to_onnx(self._network.classifier, inputs, ["logits"])
        return bytes(model.SerializeToString())


def _export_encoder(
    original: SpanEncoder | _MeanPooledEncoder,
    samples: Sequence[TokenWindow],
    outputs: list[str],
    *,
    eight_bits: bool,
) -> onnx.ModelProto:
    """Trace a copy of an encoder in which ONNX Runtime's fast operators stand for its layers."""
    encoder = copy.deepcopy(original)
    pretrained = encoder.encoder
    with silence_transformers_logging():
        pretrained.set_attn_implementation("eager")
    if eight_bits:
        for name, expected in _find_input_ranges(encoder, samples).items():
            layer = cast(nn.Linear, encoder.get_submodule(name))
            encoder.set_submodule(name, EightBitLinear(layer, expected))
        pretrained.set_input_embeddings(EightBitEmbedding(pretrained.get_input_embeddings()))
    for name, module in list(encoder.named_modules()):
        if FusedAttention.can_replace(module):
            encoder.set_submodule(name, FusedAttention(module))
    tokens = torch.from_numpy(pad_token_batch(samples[:2]))[:, :_TRACED_TOKENS]
    # A column of padding keeps the tracer from leaving the attention mask out.
    tokens = torch.cat([tokens, tokens.new_tensor([0, 0, 0, -1]).expand(len(tokens), 1, 4)], 1)
    return _trace_to_onnx(encoder, {"tokens": tokens}, outputs)


@torch.no_grad()
def _find_input_ranges(
    encoder: SpanEncoder | _MeanPooledEncoder, samples: Sequence[TokenWindow]
) -> dict[str, InputRange]:
    """Find each linear layer's input range on sample texts, to calibrate int8 quantisation."""
    ranges: dict[str, InputRange] = {}

    def watch(name: str, layer: nn.Module) -> torch.utils.hooks.RemovableHandle:
        def widen(_: nn.Module, inputs: tuple[Tensor, ...]) -> None:
            lows, highs = inputs[0].flatten(0, -2).aminmax(dim=0)
            old_lows, old_highs = ranges.get(name, (lows, highs))
            ranges[name] = lows.minimum(old_lows), highs.maximum(old_highs)

        return layer.register_forward_pre_hook(widen)

    layers = ((name, layer) for name, layer in encoder.named_modules() if name != "score")
    hooks = [watch(name, layer) for name, layer in layers if type(layer) is nn.Linear]
    for batch in batch_by_length(samples, _CALIBRATION_BATCH_TOKENS):
        encoder(torch.from_numpy(pad_token_batch(batch)))
    for hook in hooks:
        hook.remove()
    return ranges


def _trace_to_onnx(
    module: nn.Module, inputs: dict[str, Tensor], outputs: list[str]
) -> onnx.ModelProto:
    """Trace a PyTorch module into an ONNX graph. Each input's first two axes may vary."""
    axes = {name: list(range(min(tensor.dim(), 2))) for name, tensor in inputs.items()}
    file = io.BytesIO()
    with warnings.catch_warnings(action="ignore"), silence_transformers_logging():
        # PyTorch's newer exporter takes ten times as long, and cannot use `operators`.
        torch.onnx.export(
            module,
            tuple(inputs.values()),
            file,  # type: ignore[arg-type]
            input_names=list(inputs),
            output_names=outputs,
            dynamic_axes=axes,
            opset_version=_TRACED_OPSET,
            dynamo=False,
        )
    model = onnx.load_from_string(file.getvalue())
    for node in model.graph.node:
        node.domain = node.domain.removeprefix(NEWER_OPERATORS)
    del model.opset_import[:]
    model.opset_import.extend(map(onnx.helper.make_opsetid, ("", "com.microsoft"), (_OPSET, 1)))
    return model
