"""Run one task under every wording, with groups of demonstrations, and with each probe."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from spanwise.benchmarks.catalogue import load_suite
from spanwise.benchmarks.dataset import Gold, NamedDataSplit
from spanwise.core.concurrency.loops import run_sync
from spanwise.core.document import Document
from spanwise.core.errors import UsageError, suggest_spelling
from spanwise.core.hashing import sample_documents
from spanwise.core.task import EXPLANATION
from spanwise.core.version import FORMAT_VERSION, __version__
from spanwise.evaluation.evaluator import Evaluator
from spanwise.evaluation.folder import STUDY, ZERO_SHOT, is_spanwise_manifest, write_json
from spanwise.evaluation.result import Evaluation
from spanwise.evaluation.series import EvaluationGrid, ModelTaskEvaluation, Progress
from spanwise.evaluation.settings import EvalSettings
from spanwise.evaluation.studies.findings import (
    ChosenPromptWording,
    InvalidReplyCounts,
    IrrelevantContextResults,
    PromptingSetupScores,
    PromptStudyResults,
    sum_errors_by_type,
)
from spanwise.evaluation.studies.probes.context import DistractorSentences
from spanwise.evaluation.studies.probes.frequency import score_frequent_and_rare_labels
from spanwise.evaluation.studies.probes.swap import SubjectObjectSwapProbe
from spanwise.extractors.estimate import CostEstimate, estimate_cost_from_sample
from spanwise.extractors.llm.config import DemoSettings, LlmConfig
from spanwise.extractors.llm.demos import DEFAULT_SHOTS, FewShotDemoPool
from spanwise.extractors.llm.extractor import LlmExtractor
from spanwise.extractors.llm.recipe import Recipe
from spanwise.io.labelled import read_gold_documents
from spanwise.io.saving.folders import MergingOutputFolder
from spanwise.scoring.align import Aligner
from spanwise.scoring.means import ScoreStatistics, average_score_results

CHOICE = "choice"
FEW_SHOT = "few-shot"
CHAIN = "chain-of-thought"
CONTEXT = "irrelevant-context"
SWAP = "swap"

_OPTIONAL = (FEW_SHOT, CHAIN, CONTEXT, SWAP)
_GROUPS = 5
_NO_DEMOS = {"shots": 0, "similar": 0, "one_per_label": False, "demos": None}
_MAX_CHOICE_DOCUMENTS = 200
_ESTIMATE_SAMPLE = 20


def _get_few_shot_pool(run: Evaluator) -> FewShotDemoPool:
    assert isinstance(run.pipeline.extractor, LlmExtractor)
    return run.pipeline.extractor.demos


def _list_documents_to_prompt(run: Evaluator) -> list[Document]:
    return list(filter(run.task.applies_to, run.gold.chosen))


def plan_prompt_studies(
    series: EvaluationGrid, *, skip: Collection[str], head: int | None
) -> list["PromptSensitivityStudy"]:
    if unknown := [stage for stage in skip if stage not in _OPTIONAL]:
        raise UsageError(f"cannot skip '{unknown[0]}'; {suggest_spelling(unknown[0], _OPTIONAL)}")
    return [PromptSensitivityStudy(entry, skip=skip, head=head) for entry in series.entries]


def estimate_total_study_cost(studies: Sequence["PromptSensitivityStudy"]) -> CostEstimate:
    return sum((study.estimate() for study in studies), CostEstimate())


class PromptSensitivityStudy:
    """A set of runs that measures how one LLM's score on one task depends on its prompt.

    The runs are planned and checked before any request.
    """

    def __init__(
        self, entry: ModelTaskEvaluation, *, skip: Collection[str], head: int | None
    ) -> None:
        evaluator = entry.evaluator
        assert evaluator.folder
        self.title = entry.title
        self.name = evaluator.dataset.name
        self.folder = evaluator.folder.path
        """Where the study is to be written or, once it has run, where it was."""
        self._run_folder = evaluator.folder
        if evaluator.config[EvalSettings].seeds:
            raise UsageError("a study varies its wordings and draws itself; leave out `seeds`")
        self._evaluator = evaluator
        self._recipe = evaluator.config[Recipe]
        self._demos = evaluator.config[DemoSettings].demos
        if (file := self.folder / STUDY).exists() and not is_spanwise_manifest(file):
            raise UsageError(f"{file} is not from a study and would be lost; name another folder")
        if not isinstance(evaluator.config.extractor, LlmConfig):
            raise UsageError("a study varies the prompt, and this extractor has none; use eval")

        benchmark = evaluator.dataset.benchmark
        corpus = benchmark.corpus if benchmark and evaluator.gold.split else None
        self._head = corpus.head if head is None and corpus else head
        self._shots = self._recipe.shots or (corpus and corpus.shots) or DEFAULT_SHOTS
        self._labelled = self._load_labelled()
        symmetric = benchmark.corpus.symmetric if benchmark else ()
        self._swap_probe = (
            None if SWAP in skip else SubjectObjectSwapProbe.of(evaluator.task, symmetric)
        )
        self._distractors = (
            None if CONTEXT in skip else DistractorSentences.of(evaluator, self._labelled)
        )
        self._stages = self._plan_stages(
            [stage for stage in (FEW_SHOT, CHAIN) if stage not in skip]
        )

    def count_requests(self) -> dict[str, int]:
        """Count the LLM requests of each stage of a prompt study, such as few-shot.

        Corrections, the splitting of long texts and the cache are ignored.
        """
        recipe = self._recipe
        counts = {
            stage: recipe.votes
            * recipe.passes
            * sum(len(_list_documents_to_prompt(run)) for run in runs)
            for stage, runs in self._stages.items()
        }
        if CHAIN in counts:
            counts[CHAIN] += self._count_unexplained_demos()
        return counts

    def estimate(self) -> CostEstimate:
        """Estimate a prompt study's cost, from a sample of each of its many runs' documents."""
        estimate = CostEstimate()
        for runs in self._stages.values():
            for run in runs:
                estimate += estimate_cost_from_sample(
                    run.pipeline.extractor.estimate,
                    _list_documents_to_prompt(run),
                    _ESTIMATE_SAMPLE,
                )
        return estimate

    def run(self, progress: Progress) -> PromptStudyResults:
        """Run every stage of a prompt study, write its folder, and return its results.

        The runs are saved together, so an interruption replaces none of an earlier study's.
        """
        output = MergingOutputFolder(self.folder, lambda folder: (folder / STUDY).exists())
        with output.claim() as draft:
            try:
                done = self._run_stages(progress)
            except BaseException:
                if any(draft.iterdir()):
                    output.commit(is_whole=False)
                raise
            findings = self._summarise(done)
            stamp = {"version": FORMAT_VERSION, "spanwise": __version__}
            write_json(draft / STUDY, stamp | findings.to_dict())
            failed = any(run.summary.has_failed() for runs in done.values() for run in runs)
            self.folder = output.commit(is_whole=not failed, keeps_parts=failed)
        return findings

    def _run_stages(self, progress: Progress) -> dict[str, list[Evaluation]]:
        done: dict[str, list[Evaluation]] = {}
        for stage, runs in self._stages.items():
            if stage in (FEW_SHOT, CHAIN) and CHOICE in done:
                best = self._choose_wording(done).number
                runs = [run.with_settings(wording=best) for run in runs]
            size = sum(len(run.gold.chosen) for run in runs)
            with progress(f"{self.title} {stage}", size) as advance:
                done[stage] = [run_sync(run.run(advance)) for run in runs]
        return done

    def _load_labelled(self) -> NamedDataSplit:
        """Load the labelled texts for a study's few-shot examples, distractors and label counts."""
        evaluator = self._evaluator
        if self._demos is not None:
            return NamedDataSplit("demos", read_gold_documents(evaluator.task, self._demos))
        return evaluator.dataset.demonstration_split()

    def _plan_stages(self, with_demos: Sequence[str]) -> dict[str, list[Evaluator]]:
        gold = self._evaluator.gold
        stages = {ZERO_SHOT: self._plan_each_wording(ZERO_SHOT, gold)}
        if with_demos and (tuning := self._gold_for_choice()):
            stages[CHOICE] = self._plan_each_wording(CHOICE, tuning)
        for stage in with_demos:
            stages[stage] = self._plan_each_group(stage)
        if self._distractors:
            padded = self._distractors.around(gold, self._recipe.seed)
            stages[CONTEXT] = self._plan_each_wording(CONTEXT, padded)
        if self._swap_probe and (swapped := self._swap_probe.swapped(gold)).chosen:
            stages[SWAP] = self._plan_each_wording(SWAP, swapped)
        return stages

    def _gold_for_choice(self) -> Gold | None:
        """Return a dev set, disjoint from the test set, on which to choose the prompt's wording."""
        evaluator, recipe = self._evaluator, self._recipe
        if len(evaluator.task.instructions) == 1 or recipe.wording:
            return None
        dataset, scored = evaluator.dataset, evaluator.gold.whole
        if self._demos is not None:
            name, documents = "demos", dataset.guard.exclude(self._labelled.documents, scored)
        elif not dataset.user_gold and (split := dataset.training_split(scored, for_prompts=True)):
            name, documents = split.name, list(split.documents)
        else:
            return None
        usable = list(filter(evaluator.task.applies_to, documents))
        size = min(len(evaluator.gold.chosen), _MAX_CHOICE_DOCUMENTS)
        return Gold(usable, sample_documents(usable, size, recipe.seed), name) if usable else None

    def _plan_each_wording(self, stage: str, gold: Gold) -> list[Evaluator]:
        evaluator = self._evaluator
        if gold is not evaluator.gold:  # Each run's config.yaml then names these documents.
            evaluator = evaluator.with_gold(gold).with_settings(
                gold=gold.chosen, split=None, limit=None
            )
        return [
            self._plan(f"{stage}-{number}", evaluator.with_settings(wording=number, **_NO_DEMOS))
            for number in range(1, len(evaluator.task.instructions) + 1)
        ]

    def _plan_each_group(self, stage: str) -> list[Evaluator]:
        shots = None if self._recipe.one_per_label else self._shots
        evaluator = self._evaluator.with_settings(shots=shots, chain_of_thought=stage == CHAIN)
        return [
            self._plan(f"{stage}-{draw}", evaluator.with_settings(draw=draw))
            for draw in range(1, _GROUPS + 1)
        ]

    def _plan(self, name: str, evaluator: Evaluator) -> Evaluator:
        run = replace(evaluator, folder=self._run_folder.temporary_subfolder(name))
        run.pipeline.check()
        return run

    def _count_unexplained_demos(self) -> int:
        shown = (
            demo
            for run in self._stages[CHAIN]
            for document in _list_documents_to_prompt(run)
            for demo in _get_few_shot_pool(run).choose_for(document)
        )
        return len({demo.text for demo in shown if not demo.meta.get(EXPLANATION)})

    def _choose_wording(self, done: dict[str, list[Evaluation]]) -> ChosenPromptWording:
        if CHOICE not in done:
            return ChosenPromptWording(self._recipe.wording or 1)
        scores = [run.headline.score for run in done[CHOICE]]
        best = max(range(len(scores)), key=lambda index: scores[index] or 0)
        tuning = self._stages[CHOICE][0].gold
        return ChosenPromptWording(best + 1, tuning.split, len(tuning.chosen), scores)

    def _summarise(self, done: dict[str, list[Evaluation]]) -> PromptStudyResults:
        evaluator = self._evaluator
        zero_shot = done[ZERO_SHOT]
        stages = {stage: done[stage] for stage in (ZERO_SHOT, FEW_SHOT, CHAIN) if stage in done}
        scores = {stage: PromptingSetupScores.of(runs) for stage, runs in stages.items()}
        best_supervised = None
        if setting := zero_shot[0].setting:
            suite = load_suite(setting.suite)
            if row := next((r for r in suite.rows if r.full_name == setting.benchmark), None):
                scores = {name: s.with_published(suite, row, name) for name, s in scores.items()}
                best_supervised = row.best_supervised
        pools = (_get_few_shot_pool(runs[0]) for runs in self._stages.values())
        demos = next((pool for pool in pools if pool.shots), None)
        aligner = Aligner(evaluator.task, evaluator.scores[0])
        size = len(evaluator.gold.chosen)
        swap = None
        if self._swap_probe and SWAP in done:
            swap = self._swap_probe.findings(evaluator.gold, done[SWAP])
        return PromptStudyResults(
            benchmark=self.name,
            system=zero_shot[0].system,
            documents=size,
            wording=self._choose_wording(done),
            shots=demos.shots if demos else 0,
            demonstrations=demos.origin if demos else None,
            settings=scores,
            record=best_supervised,
            departures=setting.departures if setting else (),
            invalid=InvalidReplyCounts.of(zero_shot),
            irrelevant_context=self._summarise_context(zero_shot, done.get(CONTEXT, ())),
            head_and_tail=score_frequent_and_rare_labels(
                aligner, zero_shot, *self._labelled, self._head
            ),
            swap=swap,
            error_types=sum_errors_by_type(zero_shot),
            unreached=sum(run.summary.unreached for runs in done.values() for run in runs),
            means=[
                average_score_results([run.headline for run in runs], self.name, stage, size)
                for stage, runs in stages.items()
            ],
        )

    def _summarise_context(
        self, plain: Sequence[Evaluation], padded: Sequence[Evaluation]
    ) -> IrrelevantContextResults | None:
        if not (pool := self._distractors):
            return None
        before = [run.headline for run in plain]
        after = [run.headline for run in padded]
        change = ScoreStatistics.of_change(before, after)
        return IrrelevantContextResults(
            len(pool.sentences), pool.origin, ScoreStatistics.of(after), change
        )
