"""What the processes that work on one job share: a budget and a reply cache."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field

from spanwise.core.home import home
from spanwise.extractors.providers.cache import CACHE_FILE, ReplyCache
from spanwise.extractors.providers.ledger import Ledger


@dataclass(frozen=True)
class Resources:
    """The budget and the reply cache that a job shares. A Ray worker gets proxies for them."""

    ledger: Ledger
    cache: ReplyCache | None
    identities: dict[str, str] = field(default_factory=dict)
    """Each model's identity on the first machine that opened it, by the model's name.

    Every machine has its own copy of the weights, but all must compute the same cache keys.
    """


@contextmanager
def open_resources(ledger: Ledger, *, use_cache: bool) -> Iterator[Resources]:
    """Yield this machine's resources. The cache's file is not touched until it is used."""
    with closing(ReplyCache(home() / CACHE_FILE)) as cache:
        yield Resources(ledger, cache if use_cache else None)
