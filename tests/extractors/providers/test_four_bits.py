"""Our Q4_K encoding, as the gguf package decodes it."""

import gguf
import numpy as np

from spanwise.extractors.providers.local import four_bits


def round_trip(weights):
    return gguf.dequantize(four_bits.quantize_to_q4_k(weights), gguf.GGMLQuantizationType.Q4_K)


def test_it_loses_less_than_the_simpler_four_bit_encodings():
    weights = np.random.default_rng(0).standard_t(6, (600, 512)).astype(np.float32)
    ours = np.square(round_trip(weights) - weights).mean()
    for kind in (gguf.GGMLQuantizationType.Q4_0, gguf.GGMLQuantizationType.Q4_1):
        assert (
            ours < np.square(gguf.dequantize(gguf.quantize(weights, kind), kind) - weights).mean()
        )


def test_rows_without_spread_survive():
    weights = np.repeat([[0], [1], [-1], [1e-12]], 256, axis=1).astype(np.float32)
    assert np.allclose(round_trip(weights), weights, atol=0.002)
