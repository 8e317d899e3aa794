"""Say whether a run on a benchmark can be compared with the figures in the benchmark's paper."""

from dataclasses import dataclass

from spanwise.benchmarks.dataset import Dataset, Gold
from spanwise.benchmarks.index import load_suite
from spanwise.core.task import Match
from spanwise.extractors.provenance import Provenance

SAMPLED = "a sample"
"""A run departs from the paper in this way if it scores fewer documents than the paper did."""


@dataclass(frozen=True)
class PaperSetting:
    """This places a run in its paper's table, and lists how it departs from the paper's runs."""

    suite: str
    benchmark: str
    departures: tuple[str, ...]


def compare_with_paper(
    dataset: Dataset, gold: Gold, provenance: Provenance, match: Match | None
) -> PaperSetting | None:
    """Return the run's setting, or None unless it was scored on a benchmark's test split."""
    benchmark = dataset.benchmark
    if benchmark is None or gold.split != "test":
        return None
    corpus = benchmark.corpus
    paper_size = corpus.sample or (dataset.user_copy and corpus.splits["test"].documents)
    varied_by_paper = {"seed", *load_suite(corpus.suite).varied}
    paper_has_demos = not varied_by_paper.isdisjoint({"shots", "one_per_label"})
    has_paper_recipe = (
        provenance.settings.get("base") == "paper"
        and provenance.changed_settings.keys() <= varied_by_paper
    )
    departures = {
        SAMPLED: len(gold.chosen) < (paper_size or len(gold.whole)),
        "your own copy of the data": dataset.user_copy and not corpus.obtain,
        "another matcher": match not in (None, dataset.task.scores[0].match),
        "demonstrations": provenance.demonstrations and not paper_has_demos,
        "a model that was trained on some of these texts": provenance.count_seen(gold.chosen),
        "trained, and not prompted": provenance.seen is not None,
        "not the paper's recipe": not has_paper_recipe and provenance.seen is None,
    }
    return PaperSetting(corpus.suite, benchmark.name, tuple(filter(departures.get, departures)))
