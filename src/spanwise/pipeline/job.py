"""A job is an extractor's plan, the steps that follow it, and where the work is carried out."""

from collections.abc import AsyncGenerator, AsyncIterable, AsyncIterator, Iterable, Sequence
from contextlib import aclosing, asynccontextmanager
from dataclasses import dataclass, replace
from functools import partial

from spanwise.benchmarks.dataset import Dataset
from spanwise.core.concurrency.loops import run_sync
from spanwise.core.document import SECTION, Document
from spanwise.core.errors import UsageError
from spanwise.extractors.base import Plan
from spanwise.extractors.estimate import Estimate, estimate_from_sample
from spanwise.extractors.llm.batches import open_in_batches
from spanwise.extractors.llm.plan import LlmPlan
from spanwise.extractors.llm.providers.protocol import Message
from spanwise.extractors.llm.providers.resources import Resources, local_resources
from spanwise.extractors.llm.providers.settings import ModelSettings
from spanwise.extractors.outcome import Outcome
from spanwise.pipeline.driver import Runner, drive
from spanwise.pipeline.plans import Options, plan_extractor
from spanwise.steps.base import ExtractorWithSteps, Step, apply_steps
from spanwise.steps.choice import choose_filters, choose_meanings
from spanwise.steps.constraints import ConstraintCheck
from spanwise.steps.sections import SectionNamer
from spanwise.steps.unread import UnreadCheck


@dataclass(frozen=True)
class Job:
    """A job has been checked and is ready to run, but has opened nothing yet."""

    plan: Plan
    steps: Sequence[Step]
    settings: ModelSettings

    @asynccontextmanager
    async def open(self) -> AsyncIterator[Runner]:
        """Open the job: in this process, through a provider's batch API, or on a Ray cluster."""
        with local_resources(self.settings) as resources:
            if self.settings.batch:
                opening = open_in_batches(self.plan, self.steps, resources)
            elif self.settings.ray:
                opening = self._open_on_cluster(self.settings.ray, resources)
            else:
                opening = self.open_here(resources)
            async with opening as runner:
                yield runner

    @asynccontextmanager
    async def open_here(self, resources: Resources) -> AsyncIterator[Runner]:
        """Open the extractor in this process. Each of Ray's workers does this too."""
        async with self.plan.open(resources) as bare:
            extractor = ExtractorWithSteps(bare, self.steps)
            yield Runner(extractor, partial(drive, extractor))

    @asynccontextmanager
    async def _open_on_cluster(self, address: str, resources: Resources) -> AsyncIterator[Runner]:
        """Extract on Ray's workers, but apply the steps here, where the vocabularies are."""
        from spanwise.pipeline.cluster import open_on_cluster

        bare = replace(self, steps=()).open_here
        async with open_on_cluster(address, bare, resources, self.plan.uses_all_cores) as cluster:

            async def run(documents: AsyncIterable[Document]) -> AsyncGenerator[Outcome, None]:
                async with aclosing(cluster.run(documents)) as outcomes:
                    async for outcome in outcomes:
                        yield apply_steps(outcome, self.steps)

            yield Runner(ExtractorWithSteps(cluster.extractor, self.steps), run)

    async def run(self, documents: AsyncIterable[Document]) -> AsyncGenerator[Outcome, None]:
        """Open the job, yield an outcome for each document, and close it again."""
        async with self.open() as runner, aclosing(runner.run(documents)) as outcomes:
            async for outcome in outcomes:
                yield outcome

    def estimate(self, documents: Iterable[Document]) -> Estimate:
        return estimate_from_sample(self.plan.estimate, documents)

    def first_prompt(self, documents: Iterable[Document]) -> Sequence[Message]:
        """Return the prompt of the first document that would be asked about, if there is one."""
        if not isinstance(self.plan, LlmPlan):
            raise UsageError("--show-prompt is for a language model; this extractor has no prompt")
        document = next(filter(self.plan.task.applies_to, documents), None)
        if document is None:
            return ()
        with local_resources(self.settings) as resources:
            return run_sync(self.plan.first_prompt(document, resources))


def make_job(
    dataset: Dataset,
    options: Options,
    *,
    own_gold: Sequence[Document] = (),
    scored: Sequence[Document] = (),
    retry_unusable: bool = False,
) -> Job:
    """Check the options, and plan a job.

    Args:
        own_gold: The user's labels in an evaluation, which may also serve as demonstrations.
        scored: The gold of an evaluation, from which no synonym may be learned.
        retry_unusable: Ask a chat model again if its cached reply is unusable. An evaluation must
            not, or its score would creep up with each rerun.
    """
    task, settings = dataset.task, options.model
    if settings.batch and settings.ray:
        raise UsageError("give either --batch or --ray; a batch runs on the provider's machines")
    # Ray's workers get the plan, and may be unable to import the user's Pydantic model.
    plan = plan_extractor(replace(dataset, task=task.with_shape(None)), options, own_gold)
    if isinstance(plan, LlmPlan) and retry_unusable and not settings.batch:
        plan = replace(plan, retry_unusable=True)
    naming = [] if SECTION in task.all_fields else [SectionNamer()]
    steps = [
        *choose_filters(task, options.recipe),
        *choose_meanings(task, dataset.linking, scored),
        *([ConstraintCheck(task.shape)] if task.shape else []),
    ]
    return Job(plan, [*steps, *naming, UnreadCheck()], settings)
