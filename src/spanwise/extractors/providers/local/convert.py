"""Turn the safetensors of a Llama or SmolLM3 model into a quantised GGUF, with NumPy alone."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from numpy.typing import NDArray

from spanwise.core.errors import UsageError
from spanwise.extractors.providers.local import four_bits

_Storage = gguf.GGMLQuantizationType

_DTYPES = {"F32": np.float32, "F16": np.float16, "BF16": np.uint16}

_ARCHITECTURES = {"llama": gguf.MODEL_ARCH.LLAMA, "smollm3": gguf.MODEL_ARCH.SMOLLM3}
_LAYERS_WITHOUT_ROPE = 4
"""The period of SmolLM3's layers without positions. llama.cpp assumes every fourth layer."""

_LLAMA_3_SPLIT = (
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}"
    r"| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
)
_PRE_TOKENIZERS = {
    ("ByteLevel",): "gpt-2",
    ("Digits", "ByteLevel"): "smollm",
    (_LLAMA_3_SPLIT, "ByteLevel"): "smaug-bpe",
    (_LLAMA_3_SPLIT, "ByteLevel", "ignore_merges"): "llama-bpe",
}
"""llama.cpp's name for each way of splitting words, by its steps in tokenizer.json."""


def check_convertible_to_gguf(folder: Path) -> None:
    """Raise an error if a model cannot be converted to GGUF, judging by its JSON files alone."""
    config = _read_model_json_file(folder, "config")
    tokenizer = _read_model_json_file(folder, "tokenizer")
    if (architecture := config.get("model_type")) not in _ARCHITECTURES:
        obstacle = f"its architecture is '{architecture}', not 'llama' or 'smollm3'"
    elif not _has_standard_rope(config):
        obstacle = "it scales RoPE, or leaves it out of other layers than llama.cpp does"
    elif _find_gguf_pre_tokenizer_name(tokenizer) is None:
        obstacle = "its tokenizer is not plain byte-level BPE"
    else:
        return
    raise UsageError(
        f"the model in {folder} cannot be converted: {obstacle}. "
        "Name a GGUF of it instead: local:OWNER/REPO-GGUF or local:FILE.gguf"
    )


def estimate_gguf_size(folder: Path, original_size: int) -> int:
    """Estimate a quantised GGUF file's bytes from a model's config and its 16-bit size."""
    return round(
        original_size
        * (0.33 if _supports_4bit_quantization(_read_model_json_file(folder, "config")) else 0.54)
    )


def convert_safetensors_to_gguf(folder: Path, target: Path) -> None:
    """Convert a safetensors model to a quantised GGUF file, atomically and a tensor at a time."""
    check_convertible_to_gguf(folder)
    config = _read_model_json_file(folder, "config")
    tensors = dict(_memory_map_safetensors(folder))
    if not tensors:
        raise UsageError(f"{folder} holds no .safetensors file; name a GGUF file instead")

    unfinished = target.with_suffix(".part")
    writer = gguf.GGUFWriter(unfinished, config["model_type"])
    try:
        _write_gguf_hyperparameters(writer, config)
        _write_gguf_tokenizer(writer, folder, config["vocab_size"])
        architecture = _ARCHITECTURES[config["model_type"]]
        names = gguf.get_tensor_name_map(architecture, config["num_hidden_layers"])
        for name, raw in tensors.items():
            kind = _choose_quantization_type(name, raw, config)
            shape = gguf.quant_shape_to_byte_shape(raw.shape, kind)
            known_as = names.get_name(name, try_suffixes=(".weight", ".bias"))
            if known_as is None:
                raise UsageError(f"{folder}: unknown tensor {name}; name a GGUF file instead")
            writer.add_tensor_info(known_as, shape, np.dtype(np.uint8), int(np.prod(shape)), kind)
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_ti_data_to_file()
        for name, raw in tensors.items():
            weights = _permute_weights_for_rope(name, _tensor_to_float32(raw), config)
            writer.write_tensor_data(
                _quantize_tensor(weights, _choose_quantization_type(name, raw, config))
            )
        writer.close()
        unfinished.replace(target)
    finally:
        writer.close()
        unfinished.unlink(missing_ok=True)


def _read_model_json_file(folder: Path, stem: str) -> dict[str, Any]:
    path = folder / f"{stem}.json"
    try:
        return dict(json.loads(path.read_bytes()))
    except (OSError, ValueError) as error:
        raise UsageError(f"{path} is missing or damaged; name a GGUF file instead") from error


def _has_standard_rope(config: dict[str, Any]) -> bool:
    rope = config.get("rope_scaling") or config.get("rope_parameters") or {}
    return rope.get("rope_type", rope.get("type", "default")) == "default" and all(
        bool(has_rope) == bool(layer % _LAYERS_WITHOUT_ROPE)
        for layer, has_rope in enumerate(config.get("no_rope_layers") or (), start=1)
    )


def _memory_map_safetensors(folder: Path) -> Iterator[tuple[str, NDArray[Any]]]:
    """Memory-map a model's safetensors, as that package cannot load bfloat16 into NumPy."""
    for path in sorted(folder.glob("*.safetensors")):
        data = np.memmap(path, mode="r")
        body = 8 + int.from_bytes(data[:8].tobytes(), "little")
        for name, entry in json.loads(data[8:body].tobytes()).items():
            if name != "__metadata__" and not name.endswith("inv_freq"):
                start, end = entry["data_offsets"]
                flat = data[body + start : body + end].view(_DTYPES[entry["dtype"]])
                yield name, flat.reshape(entry["shape"])


def _supports_4bit_quantization(config: dict[str, Any]) -> bool:
    return bool(config["hidden_size"] % four_bits.BLOCK == 0)


def _choose_quantization_type(name: str, raw: NDArray[Any], config: dict[str, Any]) -> _Storage:
    if raw.ndim != 2 or raw.shape[1] % 32:
        return _Storage.F32
    fits = _supports_4bit_quantization(config) and raw.shape[1] % four_bits.BLOCK == 0
    return _Storage.Q4_K if fits and not _tensor_needs_eight_bits(name, config) else _Storage.Q8_0


def _tensor_needs_eight_bits(name: str, config: dict[str, Any]) -> bool:
    """Tell whether a weight tensor loses too much accuracy if quantised to four bits.

    Such are the embeddings, the attention's values, and the outputs of the first and last layers.
    """
    layer = re.search(r"layers\.(\d+)\.", name)
    if layer is None or ".v_proj." in name:
        return True
    depth = int(layer[1]) / config["num_hidden_layers"]
    return ".down_proj." in name and not 1 / 8 <= depth < 7 / 8


def _quantize_tensor(weights: NDArray[np.float32], kind: _Storage) -> NDArray[Any]:
    return (
        four_bits.quantize_to_q4_k(weights)
        if kind == _Storage.Q4_K
        else gguf.quantize(weights, kind)
    )


def _tensor_to_float32(raw: NDArray[Any]) -> NDArray[np.float32]:
    if raw.dtype == np.uint16:  # bfloat16 is the upper half of a float32.
        return (np.asarray(raw, dtype=np.uint32) << 16).view(np.float32)
    return np.asarray(raw, dtype=np.float32)


def _permute_weights_for_rope(
    name: str, weights: NDArray[np.float32], config: dict[str, Any]
) -> NDArray[np.float32]:
    """Permute query and key weights from the RoPE layout of transformers to llama.cpp's.

    transformers rotates an attention head's two halves, but llama.cpp rotates adjacent pairs.
    """
    if ".q_proj." not in name and ".k_proj." not in name:
        return weights
    halves = weights.reshape(-1, 2, _compute_attention_head_size(config) // 2, *weights.shape[1:])
    return halves.swapaxes(1, 2).reshape(weights.shape)


def _compute_attention_head_size(config: dict[str, Any]) -> int:
    return int(config.get("head_dim") or config["hidden_size"] // config["num_attention_heads"])


def _write_gguf_hyperparameters(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    kinds = gguf.LlamaFileType
    writer.add_file_type(
        kinds.MOSTLY_Q4_K_M if _supports_4bit_quantization(config) else kinds.MOSTLY_Q8_0
    )
    writer.add_vocab_size(config["vocab_size"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config.get("num_key_value_heads", config["num_attention_heads"]))
    head_size = _compute_attention_head_size(config)
    writer.add_key_length(head_size)
    writer.add_value_length(head_size)
    writer.add_rope_dimension_count(head_size)
    writer.add_rope_freq_base(config.get("rope_parameters", config).get("rope_theta", 10_000))
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])


def _find_gguf_pre_tokenizer_name(tokenizer: dict[str, Any]) -> str | None:
    whole = tokenizer.get("pre_tokenizer") or {}
    steps = [
        step.get("pattern", {}).get("Regex") or step.get("type")
        for step in whole.get("pretokenizers", [whole])
    ]
    if tokenizer.get("model", {}).get("ignore_merges"):  # A word in the vocabulary stays whole.
        steps.append("ignore_merges")
    return _PRE_TOKENIZERS.get(tuple(steps))


def _write_gguf_tokenizer(writer: gguf.GGUFWriter, folder: Path, size: int) -> None:
    tokenizer = _read_model_json_file(folder, "tokenizer")
    tokens = [f"[PAD{index}]" for index in range(size)]
    kinds = [gguf.TokenType.UNUSED] * size
    for token, index in tokenizer["model"]["vocab"].items():
        tokens[index] = token
        kinds[index] = gguf.TokenType.NORMAL
    for added in tokenizer["added_tokens"]:
        kind = gguf.TokenType.CONTROL if added["special"] else gguf.TokenType.USER_DEFINED
        tokens[added["id"]] = added["content"]
        kinds[added["id"]] = kind
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(_find_gguf_pre_tokenizer_name(tokenizer) or "default")
    writer.add_token_list(tokens)
    writer.add_token_types(kinds)
    special = gguf.SpecialVocab(folder, load_merges=True)
    special.add_special_token.setdefault("bos", False)  # The name llama-bpe would imply one.
    special.add_to_gguf(writer, quiet=True)
