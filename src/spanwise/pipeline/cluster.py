"""Run a job on Ray Data. Its workers share the cache and budget of the machine that started it."""

import logging
import os
import pickle
import threading
import uuid
from collections import Counter
from collections.abc import AsyncGenerator, AsyncIterable, Generator
from contextlib import AbstractAsyncContextManager, aclosing, suppress
from dataclasses import dataclass
from logging.handlers import BufferingHandler
from pathlib import Path
from typing import Any, ClassVar, Self

from spanwise.core.concurrency.loops import run_in_daemon_thread
from spanwise.core.concurrency.streams import batched, to_async_iterator
from spanwise.core.document import Document
from spanwise.core.errors import ProviderError, SpanwiseError, UsageError
from spanwise.extractors.base import DelegatingExtractorSession, Extractor, ExtractorSession
from spanwise.extractors.outcome import ExtractionOutcome
from spanwise.extractors.providers.cache import ReplyCache
from spanwise.extractors.providers.ledger import SpendingLedger
from spanwise.extractors.resources import SharedJobResources
from spanwise.pipeline.pool import ExtractorSessionPool

try:
    import ray
    import ray.data
    from ray import cloudpickle
    from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy
except ImportError:
    raise UsageError("--ray needs Ray; run pip install 'spanwise[ray]'") from None

log = logging.getLogger(__name__)

_BATCHES_PER_SHARD = 4
"""The batches in a shard, for each batch that a worker's extractor works on at once."""
_SHARDS_PER_WORKER = 32
"""The shards that are read ahead for each worker, which bounds the memory of the driver."""


class RayClusterSession(DelegatingExtractorSession):
    """An extraction session that spreads documents over Ray workers, each with its own model."""

    def __init__(
        self, local: ExtractorSession, extractor: Extractor, resources: SharedJobResources
    ) -> None:
        super().__init__(local)
        try:
            self._pickled_extractor = cloudpickle.dumps(extractor)
        except (TypeError, pickle.PicklingError) as error:
            raise UsageError(
                f"the model cannot be sent to Ray's workers ({error}); "
                "name it as python:MODULE:NAME, so that each worker imports it"
            ) from None
        self._uses_all_cores = extractor.uses_all_cores
        self._resources = resources

    @classmethod
    async def join(
        cls,
        address: str,
        extractor: Extractor,
        local: ExtractorSession,
        resources: SharedJobResources,
    ) -> Self:
        session = cls(local, extractor, resources)
        if not ray.is_initialized():  # Ray stays joined for later jobs, until Python exits.
            await run_in_daemon_thread(_connect_to_ray_cluster, address)
        return session

    def stream(self, documents: AsyncIterable[Document]) -> AsyncGenerator[ExtractionOutcome, None]:
        shard_size = _BATCHES_PER_SHARD * self.batch_size * (self.concurrency + 1)
        return _extract_on_ray_cluster(
            self._pickled_extractor, self._resources, shard_size, self._uses_all_cores, documents
        )


async def _extract_on_ray_cluster(
    pickled_extractor: bytes,
    resources: SharedJobResources,
    shard_size: int,
    uses_all_cores: bool,
    documents: AsyncIterable[Document],
) -> AsyncGenerator[ExtractionOutcome, None]:
    """Extract from documents in shards on Ray workers, and yield the results in input order."""
    cpus = [int(node["Resources"].get("CPU", 0)) for node in ray.nodes() if node["Alive"]]
    cpus_per_worker = min(filter(None, cpus), default=1) if uses_all_cores else 1
    workers = max(sum(cpus) // cpus_per_worker, 1)
    host = _HOSTS.acquire(resources)
    job_id, has_cache = uuid.uuid4().hex, bool(resources.cache)
    order = _RayJobSpec(
        job_id, pickled_extractor, Path.cwd(), host, has_cache, resources.identities
    )
    read_ahead = shard_size * _SHARDS_PER_WORKER * workers
    warned = set[str]()
    try:
        async with aclosing(batched(documents, read_ahead)) as groups:
            async for group in groups:
                shards = [group[i : i + shard_size] for i in range(0, len(group), shard_size)]
                results = _run_shards_on_ray(shards, order, cpus_per_worker)
                try:
                    while result := await run_in_daemon_thread(next, results, None):
                        for warning in sorted(set(result.warnings) - warned):
                            warned.add(warning)
                            log.warning("%s", warning)
                        for outcome in result.outcomes:
                            yield outcome
                        if result.error:
                            raise result.error
                finally:
                    with suppress(ValueError):  # After Ctrl-C, a thread may still be in `next`.
                        results.close()
    except ray.exceptions.RayError as error:
        cause = str(error).strip().splitlines()[-1]
        raise ProviderError(f"Ray could not finish the job: {cause}") from None
    finally:
        _HOSTS.release(resources.ledger)


def _connect_to_ray_cluster(address: str) -> None:
    try:
        ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
    except (ConnectionError, ValueError, RuntimeError) as error:
        raise ProviderError(
            f"cannot join Ray at {address}: {error}; run this on one of its machines"
        ) from None


class _CacheAndBudgetActor:
    """The Ray actor that holds the reply cache and the spending budget for all workers.

    It returns errors as values, for the worker's proxy to raise.
    """

    def __init__(self, cache: Path | None, ledger: SpendingLedger) -> None:
        self._held = {"cache": cache and ReplyCache(cache), "ledger": ledger}

    def call(self, name: str, member: str, *arguments: Any) -> Any:
        try:
            attribute = getattr(self._held[name], member)
            return attribute(*arguments) if callable(attribute) else attribute
        except SpanwiseError as error:
            return error


class _RayActorRegistry:
    """The reference-counted Ray actors through which concurrent jobs share a spending budget."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._actors: dict[int, Any] = {}
        self._users = Counter[int]()

    def acquire(self, resources: SharedJobResources) -> Any:
        with self._lock:
            if not self._users[key := id(resources.ledger)]:
                self._actors[key] = _start_cache_and_budget_actor(resources)
            self._users[key] += 1
            return self._actors[key]

    def release(self, ledger: SpendingLedger) -> None:
        with self._lock:
            actor = self._actors[key := id(ledger)]
            with suppress(ray.exceptions.RayError):
                ledger.spent = ray.get(actor.call.remote("ledger", "spent"), timeout=10)
            self._users[key] -= 1
            if not self._users[key]:
                ray.kill(self._actors.pop(key))


_HOSTS = _RayActorRegistry()


def _start_cache_and_budget_actor(resources: SharedJobResources) -> Any:
    """Start the Ray actor for the reply cache and budget on this node, where the cache file is."""
    here = NodeAffinitySchedulingStrategy(ray.get_runtime_context().get_node_id(), soft=False)
    actor: Any = ray.remote(_CacheAndBudgetActor).options(num_cpus=0, scheduling_strategy=here)
    return actor.remote(resources.cache and resources.cache.path.absolute(), resources.ledger)


@dataclass(frozen=True)
class _RayActorProxy:
    """A Ray worker's proxy for the reply cache or the spending budget, which an actor holds."""

    host: Any
    name: str

    def __getattr__(self, method: str) -> Any:
        def call(*arguments: Any) -> Any:
            result = ray.get(self.host.call.remote(self.name, method, *arguments))
            if isinstance(result, SpanwiseError):
                raise result
            return result

        return call


@dataclass(frozen=True)
class _RayJobSpec:
    """The pickled extractor and shared resources from which a Ray worker opens a job, once."""

    id: str
    pickled_extractor: bytes
    working_directory: Path
    host: Any
    has_cache: bool
    identities: dict[str, str]

    _pools: ClassVar[dict[str, ExtractorSessionPool]] = {}

    def find_pool(self) -> ExtractorSessionPool:
        """Return a Ray worker's session pool for this job, closing those of earlier jobs."""
        if self.id not in self._pools:
            while self._pools:
                self._pools.popitem()[1].close()
            self._pools[self.id] = ExtractorSessionPool()
        return self._pools[self.id]

    def open_session(self) -> AbstractAsyncContextManager[ExtractorSession]:
        with suppress(OSError):  # A model's relative paths work if this machine has the folder.
            os.chdir(self.working_directory)
        ledger: Any = _RayActorProxy(self.host, "ledger")
        cache: Any = _RayActorProxy(self.host, "cache") if self.has_cache else None
        extractor: Extractor = pickle.loads(self.pickled_extractor)
        return extractor.open(SharedJobResources(ledger, cache, self.identities))


@dataclass(frozen=True)
class _ShardExtractionResult:
    """A Ray worker's results for one shard of documents, with its warnings and any error."""

    outcomes: list[ExtractionOutcome]
    warnings: list[str]
    error: SpanwiseError | None


def _run_shards_on_ray(
    shards: list[list[Document]], order: _RayJobSpec, cpus: int
) -> Generator[_ShardExtractionResult, None, None]:
    context = ray.data.DataContext.get_current()
    context.execution_options.preserve_order = True
    context.enable_progress_bars = False
    logging.getLogger("ray.data").setLevel(logging.ERROR)
    rows = [{"shard": pickle.dumps(shard)} for shard in shards]
    dataset: Any = ray.data.from_items(rows, override_num_blocks=len(rows))
    for row in dataset.map(_extract_from_shard, fn_args=[order], num_cpus=cpus).iter_rows():
        yield pickle.loads(row["result"])


def _extract_from_shard(row: dict[str, Any], order: _RayJobSpec) -> dict[str, Any]:
    """Extract records from one shard of documents. Ray calls this on a worker."""
    pool = order.find_pool()
    outcomes: list[ExtractionOutcome] = []

    async def extract() -> None:
        async with pool.use(order.open_session) as session:
            async for outcome in session.stream(to_async_iterator(pickle.loads(row["shard"]))):
                outcomes.append(outcome)

    handler = BufferingHandler(capacity=1 << 30)
    handler.setLevel(logging.WARNING)
    logging.getLogger("spanwise").handlers = [handler]
    error = None
    try:
        pool.background_loop.run(extract())
    except SpanwiseError as raised:
        error = raised
    warnings = [record.getMessage() for record in handler.buffer]
    return {"result": pickle.dumps(_ShardExtractionResult(outcomes, warnings, error))}
