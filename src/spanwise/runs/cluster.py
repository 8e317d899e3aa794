"""A job on Ray Data. Its workers use the cache and the ledger of the machine that started it."""

import logging
import pickle
from collections.abc import AsyncGenerator, AsyncIterable, AsyncIterator, Generator
from contextlib import aclosing, suppress
from copy import copy
from dataclasses import dataclass, replace
from logging.handlers import BufferingHandler
from pathlib import Path
from typing import Any

from spanwise.core.document import Document
from spanwise.core.errors import ProviderError, SpanwiseError, UsageError
from spanwise.core.threads import run_in_daemon_thread
from spanwise.extraction.outcome import Outcome
from spanwise.models.cache import ReplyCache
from spanwise.models.connect import Connection, connect
from spanwise.models.ledger import Ledger
from spanwise.runs.job import Job, outcomes
from spanwise.runs.streams import at_hand, wait_for

try:
    import ray
    import ray.data
    from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy
except ImportError:
    raise UsageError("--ray needs Ray; run pip install 'spanwise[ray]'") from None

log = logging.getLogger(__name__)

_DOCUMENTS_PER_REQUEST_AT_ONCE = 8
"""Times the model's concurrency: what a worker takes at a time."""
_SHARES_PER_WORKER = 32
"""How many of those are read ahead for each worker, which bounds the memory of the driver."""


class _Keeper:
    """The actor that holds what the workers share. It returns errors, for them to raise."""

    def __init__(self, cache: Path | None, ledger: Ledger) -> None:
        self._held = {"store": cache and ReplyCache(cache), "ledger": ledger}

    def call(self, name: str, method: str, *arguments: Any) -> Any:
        try:
            found = getattr(self._held[name], method)
            return found(*arguments) if callable(found) else found
        except SpanwiseError as error:
            return error


@dataclass(frozen=True)
class _Proxy:
    keeper: Any
    name: str

    def __getattr__(self, method: str) -> Any:
        def call(*arguments: Any) -> Any:
            result = ray.get(self.keeper.call.remote(self.name, method, *arguments))
            if isinstance(result, SpanwiseError):
                raise result
            return result

        return call


@dataclass(frozen=True)
class _Share:
    """What a worker sends back."""

    outcomes: list[Outcome]
    warnings: list[str]
    error: SpanwiseError | None


async def on_cluster(
    job: Job, connection: Connection, inputs: AsyncIterable[Document]
) -> AsyncGenerator[Outcome, None]:
    if not ray.is_initialized():  # It stays joined for later jobs, and leaves when Python does.
        await run_in_daemon_thread(_join, job.model.ray)
    if job.shown.conventions:
        job.shown.conventions.learned()  # Once here, and not again for each share.
    here = NodeAffinitySchedulingStrategy(ray.get_runtime_context().get_node_id(), soft=False)
    actor: Any = ray.remote(_Keeper).options(num_cpus=0, scheduling_strategy=here)
    keeper = actor.remote(connection.store and connection.store.path, connection.ledger)
    cpus = [
        int(n["Resources"]["CPU"]) for n in ray.nodes() if n["Alive"] and n["Resources"].get("CPU")
    ]
    each = min(cpus, default=1) if job.model.is_local else 1  # llama.cpp takes a whole machine.
    size = _DOCUMENTS_PER_REQUEST_AT_ONCE * connection.provider.concurrency
    told = set[str]()
    done = _spread([], (job, "", keeper), each)
    try:
        async for shares in _grouped(
            _grouped(inputs, size), _SHARES_PER_WORKER * max(sum(cpus) // each, 1)
        ):
            done = _spread(shares, (job, connection.provider.identity, keeper), each)
            while share := await run_in_daemon_thread(next, done, None):
                for warning in set(share.warnings) - told:
                    told.add(warning)
                    log.warning("%s", warning)
                for outcome in share.outcomes:
                    yield outcome
                if share.error:
                    raise share.error
        connection.ledger.spent = _Proxy(keeper, "ledger").spent()
    except ray.exceptions.RayError as error:
        raise ProviderError(
            f"Ray could not finish the job: {str(error).strip().splitlines()[-1]}"
        ) from None
    finally:
        with suppress(ValueError):  # After Ctrl-C, a thread may still be waiting for a share.
            done.close()
        ray.kill(keeper)


def _join(address: str) -> None:
    # Ray reports a lost node on standard output, among our results, and has no setting for that.
    ray._private.worker.print_to_stdstream = _tell
    try:
        ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
    except (ConnectionError, ValueError, RuntimeError) as error:
        raise ProviderError(
            f"cannot join Ray at {address}: {error}; run this on one of its machines"
        ) from None


def _tell(data: dict[str, Any], *_: Any, **__: Any) -> None:
    for message in data["lines"]:
        log.warning("Ray: %s", message.partition(". ")[0])


def _spread(
    shares: list[list[Document]], work: tuple[Job, str, Any], cpus: int
) -> Generator[_Share, None, None]:
    context = ray.data.DataContext.get_current()
    context.execution_options.preserve_order = True
    context.enable_progress_bars = False
    logging.getLogger("ray.data").setLevel(logging.ERROR)
    rows = [{"share": pickle.dumps(share)} for share in shares]
    dataset: Any = ray.data.from_items(rows, override_num_blocks=len(rows))
    for row in dataset.map(_work, fn_args=work, num_cpus=cpus).iter_rows():
        yield pickle.loads(row["share"])


def _work(row: dict[str, Any], job: Job, identity: str, keeper: Any) -> dict[str, Any]:
    """A worker's process outlives this call, and so do the weights that it has loaded."""
    done: list[Outcome] = []

    async def extract() -> None:
        store: Any = _Proxy(keeper, "store") if job.model.cache and identity else None
        ledger: Any = _Proxy(keeper, "ledger")
        async with connect(job.model, store) as connection:
            provider: Any = copy(connection.provider) if job.model.is_local else connection.provider
            provider.identity = identity  # Each machine has its own copy of the weights.
            extractor = job.extractor(replace(connection, provider=provider, ledger=ledger))
            async with aclosing(
                outcomes(extractor, at_hand(pickle.loads(row["share"])))
            ) as results:
                async for outcome in results:
                    done.append(outcome)

    heard = BufferingHandler(capacity=1 << 30)
    error = None
    heard.setLevel(logging.WARNING)
    logging.getLogger("spanwise").handlers = [heard]
    try:
        wait_for(extract())
    except SpanwiseError as raised:
        error = raised
    return {
        "share": pickle.dumps(_Share(done, [each.getMessage() for each in heard.buffer], error))
    }


async def _grouped(items: AsyncIterable[Any], size: int) -> AsyncIterator[list[Any]]:
    group = []
    async for item in items:
        group.append(item)
        if len(group) == size:
            yield group
            group = []
    if group:
        yield group
