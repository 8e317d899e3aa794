"""What the processes that work on one job share: a budget and a reply cache."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field

from spanwise.core.home import cache_home
from spanwise.extractors.providers.cache import CACHE_FILE, ReplyCache
from spanwise.extractors.providers.ledger import SpendingLedger


@dataclass(frozen=True)
class SharedJobResources:
    """The budget and the reply cache that a job's processes share. Ray workers get proxies."""

    ledger: SpendingLedger
    cache: ReplyCache | None
    identities: dict[str, str] = field(default_factory=dict)
    """Each model's identity on the first machine that opened it, by the model's name.

    Every machine has its own copy of the weights, but all must compute the same cache keys.
    """


@contextmanager
def open_job_resources(ledger: SpendingLedger, *, use_cache: bool) -> Iterator[SharedJobResources]:
    """Yield a job's budget and this machine's reply cache, whose file is opened on first use."""
    with closing(ReplyCache(cache_home() / CACHE_FILE)) as cache:
        yield SharedJobResources(ledger, cache if use_cache else None)
