"""Open an extractor where the configuration says, and put the steps after it."""

from collections.abc import AsyncGenerator, AsyncIterable, AsyncIterator, Sequence
from contextlib import aclosing, asynccontextmanager
from dataclasses import replace
from functools import partial

from spanwise.core.document import EXTRACTOR, Document
from spanwise.extractors.base import DelegatingExtractorSession, Extractor, ExtractorSession
from spanwise.extractors.outcome import ExtractionOutcome
from spanwise.extractors.provenance import Provenance
from spanwise.pipeline.config import Config
from spanwise.pipeline.settings import ModelChoice
from spanwise.steps.base import PipelineStep, apply_postprocessing_steps


@asynccontextmanager
async def open_extraction_session(
    config: Config, extractor: Extractor, steps: Sequence[PipelineStep]
) -> AsyncIterator[ExtractorSession]:
    """Open an extractor, locally or on Ray, in a session that post-processes its results.

    It is opened locally even for Ray, so that a wrong setting is found at once.
    """
    with config.open_resources() as resources:
        async with extractor.open(resources) as session:
            if address := config[ModelChoice].ray:
                from spanwise.pipeline.cluster import RayClusterSession  # Ray is optional.

                session = await RayClusterSession.join(address, extractor, session, resources)
            yield _PostprocessingSession(session, steps)


def postprocess_extraction(
    outcome: ExtractionOutcome, steps: Sequence[PipelineStep]
) -> ExtractionOutcome:
    return outcome.map_documents(partial(apply_postprocessing_steps, steps=steps))


def add_step_settings_to_provenance(
    provenance: Provenance, steps: Sequence[PipelineStep]
) -> Provenance:
    """Add the post-processing steps' settings to the record of how a run was made.

    They never count as defaults, so a score's signature always lists them.
    """
    settings = {name: value for step in steps for name, value in step.settings.items()}
    defaults = {name: value for name, value in provenance.defaults.items() if name not in settings}
    return replace(provenance.with_settings(settings), defaults=defaults)


class _PostprocessingSession(DelegatingExtractorSession):
    """An extraction session that post-processes its results, as by filtering and linking.

    The steps always run in this process, where the vocabularies are.
    """

    def __init__(self, inner: ExtractorSession, steps: Sequence[PipelineStep]) -> None:
        super().__init__(inner)
        self._steps = steps
        self._stamp = {EXTRACTOR: self.describe().name_configuration()}

    def describe(self) -> Provenance:
        return add_step_settings_to_provenance(self.inner.describe(), self._steps)

    async def extract(self, documents: Sequence[Document]) -> list[ExtractionOutcome]:
        return list(map(self._finish, await self.inner.extract(documents)))

    async def stream(
        self, documents: AsyncIterable[Document]
    ) -> AsyncGenerator[ExtractionOutcome, None]:
        async with aclosing(self.inner.stream(documents)) as outcomes:
            async for outcome in outcomes:
                yield self._finish(outcome)

    def _finish(self, outcome: ExtractionOutcome) -> ExtractionOutcome:
        outcome = postprocess_extraction(outcome, self._steps)
        return replace(outcome, document=outcome.document.model_copy(update=self._stamp))
