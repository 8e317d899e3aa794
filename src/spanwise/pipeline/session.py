"""Open an extractor where the configuration says, and put the steps after it."""

from collections.abc import AsyncGenerator, AsyncIterable, AsyncIterator, Sequence
from contextlib import aclosing, asynccontextmanager
from dataclasses import replace
from functools import partial

from spanwise.core.document import Document
from spanwise.extractors.base import Extractor, Session, WrappedSession
from spanwise.extractors.outcome import Outcome
from spanwise.extractors.provenance import Provenance
from spanwise.pipeline.config import Config
from spanwise.pipeline.settings import ModelChoice
from spanwise.steps.base import Step, apply_steps


@asynccontextmanager
async def open_session(
    config: Config, extractor: Extractor, steps: Sequence[Step]
) -> AsyncIterator[Session]:
    """Open the extractor. It opens here even for Ray, so that a wrong setting is found at once."""
    with config.open_resources() as resources:
        async with extractor.open(resources) as session:
            if address := config[ModelChoice].ray:
                from spanwise.pipeline.cluster import ClusterSession  # Ray is optional.

                session = await ClusterSession.join(address, extractor, session, resources)
            yield _SessionWithSteps(session, steps)


def finish_outcome(outcome: Outcome, steps: Sequence[Step]) -> Outcome:
    return outcome.map_documents(partial(apply_steps, steps=steps))


def describe_steps(provenance: Provenance, steps: Sequence[Step]) -> Provenance:
    """Add the steps' settings to the provenance. A signature lists them, whatever their values."""
    settings = {name: value for step in steps for name, value in step.settings.items()}
    defaults = {name: value for name, value in provenance.defaults.items() if name not in settings}
    return replace(provenance.with_settings(settings), defaults=defaults)


class _SessionWithSteps(WrappedSession):
    """A session that applies the steps, always in this process, where the vocabularies are."""

    def __init__(self, inner: Session, steps: Sequence[Step]) -> None:
        super().__init__(inner)
        self._steps = steps

    def describe(self) -> Provenance:
        return describe_steps(self.inner.describe(), self._steps)

    async def extract(self, documents: Sequence[Document]) -> list[Outcome]:
        return [
            finish_outcome(outcome, self._steps) for outcome in await self.inner.extract(documents)
        ]

    async def stream(self, documents: AsyncIterable[Document]) -> AsyncGenerator[Outcome, None]:
        async with aclosing(self.inner.stream(documents)) as outcomes:
            async for outcome in outcomes:
                yield finish_outcome(outcome, self._steps)
