"""Fit a model's confidence to how often its held-out records were right (Platt scaling)."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize
from scipy.special import logit

from spanwise.extractors.encoder.profile import CONFIDENCE_MARGIN, Calibration

_PRIOR_WEIGHT = 0.5
"""How firmly the fit is held to leaving confidences as they are. It matters for a few records."""
_MIN_SLOPE = 0.1


def fit_calibration(right: Sequence[float], wrong: Sequence[float]) -> Calibration:
    """Fit a calibration to the confidences of the records that were right, and of the others."""
    confidences = np.clip([*right, *wrong], CONFIDENCE_MARGIN, 1 - CONFIDENCE_MARGIN)
    # Platt's targets stay short of 0 and 1, so that a few right records prove no certainty.
    targets = np.repeat(
        [(len(right) + 1) / (len(right) + 2), 1 / (len(wrong) + 2)], [len(right), len(wrong)]
    )

    def compute_loss(parameters: Sequence[float]) -> float:
        slope, intercept = parameters
        logits = slope * logit(confidences) + intercept
        prior = _PRIOR_WEIGHT * ((slope - 1) ** 2 + intercept**2)
        return float(np.sum(np.logaddexp(0, logits) - targets * logits) + prior)

    slope, intercept = minimize(compute_loss, (1, 0), bounds=[(_MIN_SLOPE, None), (None, None)]).x
    return Calibration(slope=round(slope, 3), intercept=round(intercept, 3))
