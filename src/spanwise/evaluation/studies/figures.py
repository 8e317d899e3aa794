"""Put the figures of a study, and those that a paper published of the same task, in one form."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self, get_args

from spanwise.benchmarks.catalogue import load_findings, load_suite
from spanwise.evaluation.folder import ZERO_SHOT
from spanwise.evaluation.result import Evaluation
from spanwise.scoring.analysis.errors import ErrorType

_PAPERS_SUITE = "ie"


class Spread(NamedTuple):
    """A score over the runs of one stage."""

    max: float | None = None
    min: float | None = None
    mean: float | None = None
    deviation: float | None = None


@dataclass(frozen=True)
class StudyFigures:
    """One model's figures on one task. Those of a probe that was not run are empty."""

    benchmark: str
    model: str
    hard: Mapping[str, Spread]
    """The spread of the score in each stage."""
    soft: Mapping[str, Spread]
    supervised: float | None
    invalid: Sequence[float | None] = ()
    """The number of texts, and the percentage of them with an invalid first reply."""
    context: Sequence[float | None] = ()
    """The score with irrelevant context."""
    types: Sequence[float | None] = ()
    """The scores of the head and the tail types, the threshold K, and the number of each."""
    swap: Sequence[float | None] = ()
    """The number of swapped pairs, and the percentage of them that became "no relation"."""
    errors: Sequence[float | None] = ()
    """The number of errors of each type, in all the zero-shot runs."""
    departures: Sequence[str] = ()
    """How a study differs from the paper's."""
    caveat: str = ""
    """How the paper's data differ from the benchmark's."""

    @classmethod
    def from_study(cls, study: Mapping[str, Any]) -> Self:
        """Read the contents of a study.json."""

        def read_spreads(key: str) -> dict[str, Spread]:
            stated = {stage: each[key] for stage, each in study["settings"].items() if each[key]}
            return {stage: Spread(*map(each.get, Spread._fields)) for stage, each in stated.items()}

        invalid, context = study["invalid"], study["irrelevant_context"]
        types, swap = study["head_and_tail"], study["swap"]
        sides = (types["head"], types["tail"]) if types else ()
        share = 100 * invalid["before_correction"] / max(invalid["answers"], 1)
        return cls(
            study["benchmark"],
            study.get("system", {}).get("name") or "ours",
            read_spreads("score"),
            read_spreads("soft"),
            study["record"],
            invalid=(study["documents"], share) if invalid["answers"] else (),
            context=(context["score"]["mean"],) if context else (),
            types=[
                *(side["f1"]["mean"] for side in sides),
                types["k"],
                *(len(side["types"]) for side in sides),
            ]
            if types
            else (),
            swap=(swap["pairs"], swap["shares"]["to_no_relation"]["mean"]) if swap else (),
            errors=[study["error_types"].get(kind, 0) for kind in get_args(ErrorType)],
            departures=study["departures"],
        )

    @classmethod
    def from_paper(cls, study: Mapping[str, Any]) -> Self | None:
        """Return the published figures that a study stands beside, if there are any."""
        if study["settings"][ZERO_SHOT]["published"] is None:
            return None
        suite, findings = load_suite(_PAPERS_SUITE), load_findings(_PAPERS_SUITE)
        row = next(
            row for row in suite.rows if study["benchmark"] in (row.benchmark, row.full_name)
        )

        def join(match: str, means: Sequence[float | None]) -> dict[str, Spread]:
            stages = (
                (stage, mean)
                for stage, mean in zip(suite.stages, means, strict=False)
                if mean is not None
            )
            others = findings.spread[row.benchmark].get(match, ())
            return {
                stage: Spread(highest, lowest, mean, deviation)
                for (stage, mean), (highest, lowest, deviation) in zip(stages, others, strict=True)
            }

        probes = ("invalid", "context", "types", "swap", "errors")
        return cls(
            study["benchmark"],
            f"{findings.system} (published)",
            join("hard", row.published),
            join("soft", row.soft),
            row.best_supervised,
            caveat=row.caveat,
            **{name: getattr(findings, name).get(row.benchmark, ()) for name in probes},
        )


def find_published_error_rates(run: Evaluation) -> dict[str, list[float]]:
    """Return the paper's errors of each type in a document of a run's benchmark, by its system."""
    findings = load_findings(_PAPERS_SUITE)
    if not (run.setting and (counts := findings.errors.get(run.setting.benchmark))):
        return {}
    answers = findings.wordings * findings.invalid[run.setting.benchmark][0]
    return {f"{findings.system} (published)": [count / answers for count in counts]}
