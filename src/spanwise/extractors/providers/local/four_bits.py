"""Encode weights in llama.cpp's Q4_K format, which the gguf package can read but not write.

Each run of 32 weights is `step * level - offset`, with levels from 0 to 15. Eight runs make a
block, whose steps and offsets are 6-bit multiples of two half-precision numbers.
"""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
from numpy.typing import NDArray

BLOCK = 256
_RUN, _RUNS = 32, 8
_REFITS = 4
_BLOCKS_AT_ONCE = 1024
"""The number of blocks encoded together, which is few enough to fit the processor's cache."""

_Floats = NDArray[np.float32]


def quantize_to_q4_k(weights: _Floats) -> NDArray[np.uint8]:
    """Quantise a weight matrix to llama.cpp's 4-bit Q4_K format, as a row of bytes per row.

    Each row must be a whole number of 256-weight blocks.
    """
    blocks = weights.reshape(-1, BLOCK)
    shares = np.split(blocks, range(_BLOCKS_AT_ONCE, len(blocks), _BLOCKS_AT_ONCE))
    with ThreadPoolExecutor(4) as threads:
        return np.concatenate(list(threads.map(_quantize_q4_k_blocks, shares))).reshape(
            len(weights), -1
        )


def _quantize_q4_k_blocks(blocks: _Floats) -> NDArray[np.uint8]:
    runs = np.ascontiguousarray(blocks.reshape(-1, _RUN).T)  # NumPy sums columns much faster.
    (step_unit, steps), (offset_unit, offsets) = map(
        _quantize_scales_to_six_bits, _fit_quantization_scales(runs)
    )
    levels = _round_to_4bit_levels(
        runs,
        (step_unit.astype(np.float32) * steps).ravel(),
        (offset_unit.astype(np.float32) * offsets).ravel(),
    )
    pairs = levels.astype(np.uint8).T.reshape(len(blocks), _RUNS // 2, 2, _RUN)
    parts = [
        step_unit.view(np.uint8),
        offset_unit.view(np.uint8),
        steps[:, :4] | steps[:, 4:] >> 4 << 6,
        offsets[:, :4] | offsets[:, 4:] >> 4 << 6,
        steps[:, 4:] & 15 | offsets[:, 4:] << 4,
        (pairs[:, :, 0] | pairs[:, :, 1] << 4).reshape(len(blocks), -1),
    ]
    return np.concatenate(parts, axis=1)


def _fit_quantization_scales(runs: _Floats) -> tuple[_Floats, _Floats]:
    """Fit a quantisation step and offset to each run of 32 weights, by weighted least squares.

    Large weights count for more.
    """
    offset = -np.minimum(runs.min(axis=0), 0)
    step = (runs.max(axis=0) + offset) / 15
    importance = np.abs(runs) + np.sqrt(np.square(runs).mean(axis=0))
    importance = _divide_or_zero(importance, importance.sum(axis=0))
    mean = (importance * runs).sum(axis=0)
    for _ in range(_REFITS):
        levels = _round_to_4bit_levels(runs, step, offset)
        weighted = importance * levels
        middle = weighted.sum(axis=0)
        spread = np.einsum("ij,ij->j", weighted, levels) - middle**2
        slope = _divide_or_zero(np.einsum("ij,ij->j", weighted, runs) - middle * mean, spread)
        usable = (spread > 0.01) & (slope * middle >= mean)  # Q4_K cannot store a negative offset.
        step = np.where(usable, slope, step)
        offset = np.where(usable, slope * middle - mean, offset)
    return step, offset


def _round_to_4bit_levels(runs: _Floats, step: _Floats, offset: _Floats) -> _Floats:
    levels = (runs + offset) * _divide_or_zero(np.ones_like(step), step)
    return np.clip(np.rint(levels, out=levels), 0, 15, out=levels)


def _quantize_scales_to_six_bits(values: _Floats) -> tuple[NDArray[np.float16], NDArray[np.uint8]]:
    """Quantise Q4_K steps or offsets to 6-bit multiples of one float16 unit per block.

    Return the units and the multiples.
    """
    grouped = values.reshape(-1, _RUNS)
    unit = (grouped.max(axis=1, keepdims=True) / 63).astype(np.float16)
    multiples = np.rint(_divide_or_zero(grouped, unit.astype(np.float32))).clip(0, 63)
    return unit, multiples.astype(np.uint8)


def _divide_or_zero(numerator: _Floats, denominator: _Floats) -> _Floats:
    return np.divide(numerator, np.where(denominator > 0, denominator, np.inf), dtype=np.float32)
