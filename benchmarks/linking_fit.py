"""Fit the weights of the linker's evidence on train and dev, and write them into its source.

python benchmarks/linking_fit.py [ROUNDS]

The weights choose which name stands for each concept, so the fit is repeated.
"""

import logging
import re
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from linking_data import Job, list_fitting_jobs
from scipy.optimize import minimize
from scipy.sparse import csr_array

from spanwise.steps.linking import weights as module
from spanwise.steps.linking.context import DocumentContext, Query
from spanwise.steps.linking.evidence import DIFFERENT, OUTDONE, Match
from spanwise.steps.linking.weights import WEIGHTS

KINDS = list(WEIGHTS)
BOUNDS = {
    # The corpora's vocabularies have no scopes, so these are set by hand.
    "narrow name": (-0.3, -0.3),
    "related name": (0, 0),
    "broad name": (-1, -1),
    # These keep what the manual promises about files, scopes, synonyms and context.
    "outranked name": (None, -2.5),
    "overruled name": (None, -2.5),
    "one meaning named elsewhere": (1.6, None),
    "another is closer": (None, -2),
    **dict.fromkeys(["other negation", "other direction"], (None, 0)),
}
LEAST_LOG_ODDS = [
    ({"equal": 1, "narrow name": 1}, 1.5),
    ({"equal": 1, "learned name": 1}, 1.5),
    ({"equal": 1, "same spelling": 1, "symbol": 1, "learned name": 1}, 1.5),
    ({"equal": 1, "same spelling": 1, "alias": 1}, 1.5),
    ({"reworded": 1}, 1.6),
    ({"reworded": 1, "other ending": 1}, 1.5),
    ({"kind": 1, "added word": 1, "added modifier": 1}, 1.6),
    ({"list": 1, "doubt of its parts": 0.1}, 1.6),
    ({"reworded": 1, "misspelling": 1}, 2.5),
    ({"reworded": 1, "salt": 1}, 2),
]
"""Evidence that is to give a link unless another concept fits too, whatever the corpora say."""
PENALTY, PENALTY_IF_UNSURE = 0.3, 10_000


class Example(NamedTuple):
    matches: list[Match]
    is_right: list[bool]


def collect_examples(jobs: Sequence[Job]) -> Iterator[Example]:
    for job in jobs:
        vocabulary = job.open_vocabulary()
        for document in job.documents:
            golds = {}
            for record in document.records:
                query = Query(vocabulary, " ".join(record["name"].words.split()), None)
                golds.setdefault(query, []).append(record["name"].ids)
            for query, matches in DocumentContext(document.text).match_mentions(golds).items():
                ids = golds[query][0]
                if job.can_judge(ids):
                    found = [[concept.id for concept in match.concepts] for match in matches]
                    is_right = [job.is_right(each, ids) for each in found]
                    yield Example(matches, is_right)


def fit(examples: Sequence[Example]) -> dict[str, float]:
    """Maximise the likelihood of the right candidates, or of "none" where no candidate is right."""
    matches = [match for example in examples for match in example.matches]
    evidence = csr_array([[match.evidence.get(kind, 0.0) for kind in KINDS] for match in matches])
    owners = np.repeat(range(len(examples)), [len(example.matches) for example in examples])
    is_right = np.array([each for example in examples for each in example.is_right])
    is_different = np.array([DIFFERENT in match.evidence for match in matches])
    is_outdone = np.array([match.evidence.get(OUTDONE, 0) for match in matches])
    has_none = np.array([not any(example.is_right) for example in examples])

    required = np.array([[each.get(kind, 0) for kind in KINDS] for each, _ in LEAST_LOG_ODDS])
    least = np.array([log_odds for _, log_odds in LEAST_LOG_ODDS])

    def compute_loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        odds = np.exp(evidence @ weights)
        ceiling = np.exp(is_outdone * weights[KINDS.index(OUTDONE)])
        fullness = is_different * odds / (ceiling + odds)  # This is how near it is to its ceiling.
        odds = np.where(is_different, ceiling * fullness, odds)
        whole = np.bincount(owners, odds, len(examples)) + 1
        right = np.bincount(owners, odds * is_right, len(examples)) + has_none
        slopes = odds * (1 / whole[owners] - is_right / right[owners])
        short = np.minimum(required @ weights - least, 0)
        penalty = PENALTY * weights @ weights + PENALTY_IF_UNSURE * short @ short
        pull = 2 * (PENALTY * weights + PENALTY_IF_UNSURE * short @ required)
        pull[KINDS.index(OUTDONE)] += slopes @ (fullness * is_outdone)
        return np.log(whole / right).sum() + penalty, (slopes * (1 - fullness)) @ evidence + pull

    bounds = [BOUNDS.get(kind, (None, None)) for kind in KINDS]
    start = np.array(list(WEIGHTS.values()))
    result = minimize(compute_loss, start, jac=True, method="L-BFGS-B", bounds=bounds)
    print(f"{len(examples):,} mentions, with a loss of {result.fun / len(examples):.4f}")
    return dict(zip(KINDS, result.x.round(2).tolist(), strict=True))


def write_weights() -> None:
    source = Path(module.__file__)
    text = re.sub(
        r'"([\w ]+)": [-\d.]+', lambda m: f'"{m[1]}": {WEIGHTS[m[1]]}', source.read_text()
    )
    source.write_text(text)


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    fitting_jobs = list_fitting_jobs()
    for _ in range(int(sys.argv[1]) if sys.argv[1:] else 2):
        WEIGHTS.update(fit(list(collect_examples(fitting_jobs))))
    write_weights()
