"""Load a pretrained encoder and its tokenizer, from the Hugging Face hub or from a folder."""

import math
import timeit
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

import torch
import transformers
from tokenizers import Tokenizer
from transformers.models.auto.tokenization_auto import get_tokenizer_config

from spanwise.core.concurrency.signals import defer_interrupts
from spanwise.core.downloads import retry_download
from spanwise.core.errors import UsageError
from spanwise.extractors.libraries.loading import explaining_load_errors, find_torch_device
from spanwise.training.neural.adapters import add_adapters, is_large
from spanwise.training.plan import count_kept_layers

_MAX_TOKENS = 512
"""The longest window. Longer ones are slow on a CPU, as attention grows with their square."""
_MAX_PARAMETERS = 500_000_000
"""The size of the largest encoder, since an ONNX file holds at most 2 GB."""
_TIMED_SHAPE, _TIMED_LAYERS = (12, 30), 2
"""The texts and tokens of the batch, and the layers, by which an encoder's speed is estimated."""


@dataclass(frozen=True)
class PretrainedEncoder:
    """A pretrained encoder from Transformers, with its tokenizer."""

    encoder: Any
    tokenizer: Tokenizer
    max_tokens: int
    layers: int
    """The number of layers that it was pretrained with, of which the top ones may be gone."""
    has_segments: bool
    """Whether the encoder was pretrained with an embedding that marks the second of two texts."""


def estimate_training_speed(name: str) -> float:
    """Estimate the tokens that an encoder learns from in a second, without fetching its weights.

    A few random layers of its size are timed, since no formula fits all kinds of processor.
    """
    device, dtype = find_torch_device(), choose_compute_type()
    with explaining_load_errors(name, "the encoder "), torch.random.fork_rng():
        config = retry_download(lambda: _load_config(name))
        has_adapters, layers = is_large(config), config.num_hidden_layers
        config.num_hidden_layers = min(layers, _TIMED_LAYERS)
        encoder = transformers.AutoModel.from_config(config, dtype=torch.float32)
        if has_adapters:
            add_adapters(encoder, dtype)
        width = encoder.to(device).get_input_embeddings().embedding_dim
        embedded = torch.randn(*_TIMED_SHAPE, width, device=device, requires_grad=True)

        def take_step() -> None:
            with use_compute_type(dtype, device):
                total = encoder(inputs_embeds=embedded)[0].square().sum()
            total.backward()
            total.item()  # This waits for a GPU.

        seconds = min(timeit.repeat(take_step, number=1, repeat=3))
    return float(math.prod(_TIMED_SHAPE) * config.num_hidden_layers / (layers * seconds))


def choose_compute_type() -> torch.dtype:
    """Return bfloat16 if the device has instructions for it, and float32 otherwise."""
    device = find_torch_device().type
    if device == "cpu":
        is_native = torch.cpu._is_avx512_bf16_supported()  # Without them, it is slower.
    else:
        is_native = device == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.bfloat16 if is_native else torch.float32


@contextmanager
def use_compute_type(dtype: torch.dtype, device: torch.device) -> Iterator[None]:
    """Run a block's matrix products in `dtype`, whatever their weights' type."""
    if dtype == torch.float32:
        yield
        return
    # An interrupt as autocast starts or ends would leave it on for the rest of the process.
    with defer_interrupts(), torch.autocast(device.type, dtype):
        yield


def load_pretrained_encoder(name: str, depth: float = 1) -> PretrainedEncoder:
    """Load a Hugging Face encoder and its tokenizer, without running any remote code.

    Only the lowest layers are kept: `depth` is their share of all the layers.
    """
    with explaining_load_errors(name, "the encoder "):
        return retry_download(lambda: _load_and_check_encoder(name, depth))


def _load_config(name: str) -> Any:
    config = transformers.AutoConfig.from_pretrained(name, trust_remote_code=False)
    if config.is_encoder_decoder:
        raise UsageError(f"{name} writes text; give --encoder a model such as BERT")
    if hasattr(config, "attention_probs_dropout_prob"):
        config.attention_probs_dropout_prob = 0  # It rules out PyTorch's fast attention.
    return config


def _load_and_check_encoder(name: str, depth: float) -> PretrainedEncoder:
    config = _load_config(name)
    layers = config.num_hidden_layers
    if depth < 1:
        config.num_hidden_layers = count_kept_layers(layers, depth)
    tokenizer = _load_tokenizer(name)
    encoder, loaded = transformers.AutoModel.from_pretrained(
        name, config=config, dtype=torch.float32, trust_remote_code=False, output_loading_info=True
    )
    if missing := sorted(key for key in loaded["missing_keys"] if "pooler" not in key):
        raise UsageError(
            f"{name} lacks {len(missing)} of the weights that a {config.model_type} has, such as "
            f"{missing[0]}, so they would be random; check that config.json belongs to them"
        )
    if encoder.num_parameters() > _MAX_PARAMETERS:
        raise UsageError(f"{name} has over {_MAX_PARAMETERS:,} parameters; choose a smaller one")
    # RoBERTa and its relatives keep two of their positions for padding.
    positions = getattr(config, "max_position_embeddings", _MAX_TOKENS) - 2
    has_segments = getattr(config, "type_vocab_size", 0) > 1 and any(
        tokenizer.encode("a", "a").type_ids
    )
    return PretrainedEncoder(encoder, tokenizer, min(positions, _MAX_TOKENS), layers, has_segments)


def _load_tokenizer(name: str) -> Tokenizer:
    """Load a Hugging Face tokenizer, turning off lower-casing if its vocabulary is cased.

    BERT's tokenizer would lower-case by default. A setting in the tokenizer's files is respected.
    """
    load = partial(transformers.AutoTokenizer.from_pretrained, name, trust_remote_code=False)
    tokenizer = load()
    words = tokenizer.get_vocab().keys() - set(tokenizer.all_special_tokens)
    if len(words) < 2:
        raise UsageError(f"{name} has no vocabulary; add its tokenizer.json or vocab.txt")
    is_cased = any(word.isalpha() and word.isascii() and not word.islower() for word in words)
    is_stated = "do_lower_case" in get_tokenizer_config(name)
    if is_cased and getattr(tokenizer, "do_lower_case", False) and not is_stated:
        tokenizer = load(do_lower_case=False)
    return Tokenizer.from_str(tokenizer.backend_tokenizer.to_str())
