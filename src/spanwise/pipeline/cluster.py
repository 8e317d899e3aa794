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
from spanwise.core.concurrency.streams import batched, to_async
from spanwise.core.document import Document
from spanwise.core.errors import ProviderError, SpanwiseError, UsageError
from spanwise.extractors.base import Extractor, Session, WrappedSession
from spanwise.extractors.outcome import Outcome
from spanwise.extractors.providers.cache import ReplyCache
from spanwise.extractors.providers.ledger import Ledger
from spanwise.extractors.resources import Resources
from spanwise.pipeline.pool import SessionPool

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


class ClusterSession(WrappedSession):
    """A session that spreads a stream over a cluster, whose workers each open the extractor."""

    def __init__(self, local: Session, extractor: Extractor, resources: Resources) -> None:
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
        cls, address: str, extractor: Extractor, local: Session, resources: Resources
    ) -> Self:
        session = cls(local, extractor, resources)
        if not ray.is_initialized():  # Ray stays joined for later jobs, until Python exits.
            await run_in_daemon_thread(_join_cluster, address)
        return session

    def stream(self, documents: AsyncIterable[Document]) -> AsyncGenerator[Outcome, None]:
        shard_size = _BATCHES_PER_SHARD * self.batch_size * (self.concurrency + 1)
        return _stream_on_cluster(
            self._pickled_extractor, self._resources, shard_size, self._uses_all_cores, documents
        )


async def _stream_on_cluster(
    pickled_extractor: bytes,
    resources: Resources,
    shard_size: int,
    uses_all_cores: bool,
    documents: AsyncIterable[Document],
) -> AsyncGenerator[Outcome, None]:
    """Yield an outcome for each document, in order, from workers that each take shards of them."""
    cpus = [int(node["Resources"].get("CPU", 0)) for node in ray.nodes() if node["Alive"]]
    cpus_per_worker = min(filter(None, cpus), default=1) if uses_all_cores else 1
    workers = max(sum(cpus) // cpus_per_worker, 1)
    host = _HOSTS.acquire(resources)
    job_id, has_cache = uuid.uuid4().hex, bool(resources.cache)
    order = _WorkOrder(job_id, pickled_extractor, Path.cwd(), host, has_cache, resources.identities)
    read_ahead = shard_size * _SHARDS_PER_WORKER * workers
    warned = set[str]()
    try:
        async with aclosing(batched(documents, read_ahead)) as groups:
            async for group in groups:
                shards = [group[i : i + shard_size] for i in range(0, len(group), shard_size)]
                results = _map_shards(shards, order, cpus_per_worker)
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


def _join_cluster(address: str) -> None:
    try:
        ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
    except (ConnectionError, ValueError, RuntimeError) as error:
        raise ProviderError(
            f"cannot join Ray at {address}: {error}; run this on one of its machines"
        ) from None


class _ResourceHost:
    """The actor with the reply cache and the ledger. It returns errors, for a `_Proxy` to raise."""

    def __init__(self, cache: Path | None, ledger: Ledger) -> None:
        self._held = {"cache": cache and ReplyCache(cache), "ledger": ledger}

    def call(self, name: str, member: str, *arguments: Any) -> Any:
        try:
            attribute = getattr(self._held[name], member)
            return attribute(*arguments) if callable(attribute) else attribute
        except SpanwiseError as error:
            return error


class _HostRegistry:
    """The running `_ResourceHost` actors. Concurrent calls with one ledger share one budget."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._actors: dict[int, Any] = {}
        self._users = Counter[int]()

    def acquire(self, resources: Resources) -> Any:
        with self._lock:
            if not self._users[key := id(resources.ledger)]:
                self._actors[key] = _start_host(resources)
            self._users[key] += 1
            return self._actors[key]

    def release(self, ledger: Ledger) -> None:
        with self._lock:
            actor = self._actors[key := id(ledger)]
            with suppress(ray.exceptions.RayError):
                ledger.spent = ray.get(actor.call.remote("ledger", "spent"), timeout=10)
            self._users[key] -= 1
            if not self._users[key]:
                ray.kill(self._actors.pop(key))


_HOSTS = _HostRegistry()


def _start_host(resources: Resources) -> Any:
    """Start the actor on this machine, which has the cache's file."""
    here = NodeAffinitySchedulingStrategy(ray.get_runtime_context().get_node_id(), soft=False)
    actor: Any = ray.remote(_ResourceHost).options(num_cpus=0, scheduling_strategy=here)
    return actor.remote(resources.cache and resources.cache.path.absolute(), resources.ledger)


@dataclass(frozen=True)
class _Proxy:
    """A worker's stand-in for the reply cache or the ledger, which `_ResourceHost` holds."""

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
class _WorkOrder:
    """All that a worker needs to open a job. It does so once, and keeps the session open."""

    id: str
    pickled_extractor: bytes
    working_directory: Path
    host: Any
    has_cache: bool
    identities: dict[str, str]

    _pools: ClassVar[dict[str, SessionPool]] = {}

    def find_pool(self) -> SessionPool:
        """Return this job's sessions, and close those of any earlier job."""
        if self.id not in self._pools:
            while self._pools:
                self._pools.popitem()[1].close()
            self._pools[self.id] = SessionPool()
        return self._pools[self.id]

    def open_session(self) -> AbstractAsyncContextManager[Session]:
        with suppress(OSError):  # A model's relative paths work if this machine has the folder.
            os.chdir(self.working_directory)
        ledger: Any = _Proxy(self.host, "ledger")
        cache: Any = _Proxy(self.host, "cache") if self.has_cache else None
        extractor: Extractor = pickle.loads(self.pickled_extractor)
        return extractor.open(Resources(ledger, cache, self.identities))


@dataclass(frozen=True)
class _ShardResult:
    """What a worker finished of a shard, what it logged, and any error that stopped it."""

    outcomes: list[Outcome]
    warnings: list[str]
    error: SpanwiseError | None


def _map_shards(
    shards: list[list[Document]], order: _WorkOrder, cpus: int
) -> Generator[_ShardResult, None, None]:
    context = ray.data.DataContext.get_current()
    context.execution_options.preserve_order = True
    context.enable_progress_bars = False
    logging.getLogger("ray.data").setLevel(logging.ERROR)
    rows = [{"shard": pickle.dumps(shard)} for shard in shards]
    dataset: Any = ray.data.from_items(rows, override_num_blocks=len(rows))
    for row in dataset.map(_work_on_shard, fn_args=[order], num_cpus=cpus).iter_rows():
        yield pickle.loads(row["result"])


def _work_on_shard(row: dict[str, Any], order: _WorkOrder) -> dict[str, Any]:
    """Extract from one shard. Ray calls this on a worker."""
    pool = order.find_pool()
    outcomes: list[Outcome] = []

    async def extract() -> None:
        async with pool.use(order.open_session) as session:
            async for outcome in session.stream(to_async(pickle.loads(row["shard"]))):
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
    return {"result": pickle.dumps(_ShardResult(outcomes, warnings, error))}
