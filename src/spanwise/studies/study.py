"""A study: one task under every wording, with groups of demonstrations, and under each probe."""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path

from spanwise.catalogue.index import load_suite
from spanwise.core.document import Document
from spanwise.core.errors import UsageError
from spanwise.core.sampling import sample
from spanwise.core.task import EXPLANATION
from spanwise.core.version import FORMAT_VERSION, __version__
from spanwise.data.documents import read_labelled
from spanwise.data.gold import Gold
from spanwise.evaluation.evaluator import Trial
from spanwise.evaluation.folder import STUDY, is_ours, write_json
from spanwise.evaluation.result import Evaluation
from spanwise.grounding.locate import fold
from spanwise.llm.demos.pool import Demonstrations
from spanwise.llm.demos.selection import USUAL_SHOTS
from spanwise.models.connect import ModelSettings
from spanwise.scoring.align import Aligner
from spanwise.studies.findings import (
    ChosenWording,
    ContextFindings,
    Findings,
    InvalidAnswers,
    StageScores,
    error_types,
)
from spanwise.studies.means import Spread, mean_result
from spanwise.studies.probes.context import Distractors
from spanwise.studies.probes.frequency import head_and_tail
from spanwise.studies.probes.swap import SwapProbe

Progress = Callable[[str, int], AbstractContextManager[Callable[[], None]]]

CHOICE, ZERO_SHOT, CONTEXT, SWAP = "choice", "zero-shot", "irrelevant-context", "swap"
FEW_SHOT, CHAIN = "few-shot", "chain-of-thought"

_GROUPS = 5
_NONE_SHOWN = {"shots": 0, "similar": 0, "one_per_label": False}
_MOST_TO_CHOOSE_ON = 200


@dataclass(frozen=True)
class _Run:
    trial: Trial
    shown: Demonstrations


class Study:
    """Making one plans every run, so that faults cost no request."""

    def __init__(
        self, trial: Trial, demos: Path | None, *, skip: Collection[str], head: int | None
    ) -> None:
        assert trial.folder
        self.name = trial.name
        self.folder = trial.folder
        self._trial = trial
        self._demos = demos
        if (file := self.folder / STUDY).exists() and not is_ours(file):
            raise UsageError(f"{file} is not from a study and would be lost; name another folder")
        benchmark = trial.assignment.benchmark
        corpus = benchmark.corpus if benchmark and trial.gold.split else None
        self._head = corpus.head if head is None and corpus else head
        self._origin, self._training = self._learned_from()
        self._shots = trial.recipe.shots or (corpus and corpus.shots) or USUAL_SHOTS
        self._swap_probe = SwapProbe.of(trial.task, benchmark.corpus.symmetric if benchmark else ())
        self._distractors = None

        stages = {ZERO_SHOT: self._each_wording(ZERO_SHOT, trial.gold)}
        if not {FEW_SHOT, CHAIN} <= set(skip) and (held_out := self._held_out()):
            stages[CHOICE] = self._each_wording(CHOICE, held_out)
        stages |= {
            stage: self._each_group(stage) for stage in (FEW_SHOT, CHAIN) if stage not in skip
        }
        if CONTEXT not in skip:
            self._distractors = Distractors.of(trial, self._origin, self._training)
            padded = self._distractors.around(trial.gold, trial.recipe.seed)
            stages[CONTEXT] = self._each_wording(CONTEXT, padded)
        if SWAP not in skip and self._swap_probe:
            swapped = self._swap_probe.swapped(trial.gold)
            stages |= {SWAP: self._each_wording(SWAP, swapped)} if swapped.chosen else {}
        self._stages = stages

    def runs(self) -> Iterator[tuple[Trial, Demonstrations]]:
        return ((run.trial, run.shown) for runs in self._stages.values() for run in runs)

    def requests(self) -> dict[str, int]:
        """Before corrections, the passages of long texts, and what the cache holds."""
        each = self._trial.recipe.votes * self._trial.recipe.passes
        counts = {
            stage: each * sum(len(run.trial.asked) for run in runs)
            for stage, runs in self._stages.items()
        }
        if CHAIN in counts:
            counts[CHAIN] += len(set(self._unexplained()))
        return counts

    async def run(self, model: ModelSettings, progress: Progress) -> Findings:
        done: dict[str, list[Evaluation]] = {}
        for stage, runs in self._stages.items():
            done[stage] = []
            with progress(
                f"{self.name} {stage}", sum(len(r.trial.gold.chosen) for r in runs)
            ) as on:
                for run in runs:
                    trial = run.trial
                    if stage in (FEW_SHOT, CHAIN):
                        trial = trial.varied(wording=self._wording(done).number)
                    done[stage].append(await trial.run(model, run.shown, on))
        findings = self._findings(done)
        stamp = {"version": FORMAT_VERSION, "spanwise": __version__}
        write_json(self.folder / STUDY, stamp | findings.to_dict())
        return findings

    def _learned_from(self) -> tuple[str, list[Document]]:
        trial = self._trial
        if self._demos:
            return "demos", read_labelled(trial.task, self._demos)
        return trial.assignment.training() if trial.gold.split else ("gold", trial.gold.whole)

    def _held_out(self) -> Gold | None:
        """Documents on which to choose the wording, if there is a choice. Never those scored."""
        trial = self._trial
        if len(trial.task.instructions) == 1 or "wording" in trial.stated or self._origin == "test":
            return None
        scored = {fold(each.text) for each in trial.gold.whole}
        asking = (each for each in self._training if each.given or not trial.task.given)
        others = [each for each in asking if fold(each.text) not in scored]
        size = min(len(trial.gold.chosen), _MOST_TO_CHOOSE_ON)
        return (
            Gold(others, sample(others, size, trial.recipe.seed), self._origin) if others else None
        )

    def _each_wording(self, stage: str, gold: Gold) -> list[_Run]:
        return [
            _Run(
                self._trial.varied(self.folder / f"{stage}-{n}", gold, wording=n, **_NONE_SHOWN),
                Demonstrations(),
            )
            for n in range(1, len(self._trial.task.instructions) + 1)
        ]

    def _each_group(self, stage: str) -> list[_Run]:
        shots = None if self._trial.recipe.one_per_label else self._shots
        settings = {"shots": shots, "chain_of_thought": stage == CHAIN}
        trials = (
            self._trial.varied(self.folder / f"{stage}-{n}", None, draw=n, **settings)
            for n in range(1, _GROUPS + 1)
        )
        return [_Run(trial, trial.demonstrations(self._demos)) for trial in trials]

    def _unexplained(self) -> Iterator[str]:
        for run in self._stages[CHAIN]:
            shown = (each for asked in run.trial.asked for each in run.shown.for_text(asked))
            yield from (each.text for each in shown if not each.meta.get(EXPLANATION))

    def _wording(self, done: dict[str, list[Evaluation]]) -> ChosenWording:
        if CHOICE not in done:
            return ChosenWording(self._trial.recipe.wording)
        scores = [run.headline.score for run in done[CHOICE]]
        best = max(range(len(scores)), key=lambda index: scores[index] or 0)
        return ChosenWording(best + 1, self._origin, len(done[CHOICE][0].gold), scores)

    def _findings(self, done: dict[str, list[Evaluation]]) -> Findings:
        trial = self._trial
        plain = done[ZERO_SHOT]
        stages = {stage: done[stage] for stage in (ZERO_SHOT, FEW_SHOT, CHAIN) if stage in done}
        settings = {stage: StageScores.of(runs) for stage, runs in stages.items()}
        record = None
        if standing := plain[0].setting:
            suite = load_suite(standing.suite)
            if row := next((r for r in suite.rows if r.full_name == standing.benchmark), None):
                settings = {
                    name: each.with_published(suite, row, name) for name, each in settings.items()
                }
                record = row.best_supervised
        shown = next((runs[0].shown for runs in self._stages.values() if runs[0].shown.shots), None)
        aligner = Aligner(trial.task, trial.scores(trial.gold)[0])
        size = len(trial.gold.chosen)
        swap_probe = self._swap_probe if SWAP in done else None
        return Findings(
            benchmark=self.name,
            documents=size,
            wording=self._wording(done),
            shots=shown.shots if shown else 0,
            demonstrations=shown.origin if shown else None,
            settings=settings,
            record=record,
            departures=standing.departures if standing else (),
            invalid=InvalidAnswers.of(plain),
            irrelevant_context=self._context(plain, done.get(CONTEXT, ())),
            head_and_tail=head_and_tail(aligner, plain, self._origin, self._training, self._head),
            swap=swap_probe.findings(trial.gold, done[SWAP]) if swap_probe else None,
            error_types=error_types(plain),
            unreached=sum(run.summary.unreached for runs in done.values() for run in runs),
            means=[
                mean_result([run.headline for run in runs], self.name, stage, size)
                for stage, runs in stages.items()
            ],
        )

    def _context(
        self, plain: Sequence[Evaluation], padded: Sequence[Evaluation]
    ) -> ContextFindings | None:
        if not (pool := self._distractors):
            return None
        before, after = ([run.headline for run in runs] for runs in (plain, padded))
        change = Spread.of_change(before, after)
        return ContextFindings(len(pool.sentences), pool.origin, Spread.of(after), change)
