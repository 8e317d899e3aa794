"""Compute what a reply costs, in US dollars. A price that is not known is None, never zero."""

import json
from collections.abc import Callable
from functools import partial
from urllib.parse import urlsplit

from spanwise.extractors.providers.protocol import Reply, Request

Price = Callable[[Reply], float | None]
"""A function that gives a reply's cost."""

_BYTES_PER_TOKEN = 4
_TOKENS_PER_MESSAGE = 5
_TOKENS_AROUND_SCHEMA = 20
_BATCH_RATE = 0.5


def estimate_tokens(text: str) -> int:
    """Guess how many tokens a text has. For English the guess is within about a quarter."""
    return len(text.encode(errors="replace")) // _BYTES_PER_TOKEN + 1


def estimate_prompt_tokens(request: Request) -> int:
    """Estimate a chat request's input tokens, counting any JSON Schema, which is billed too."""
    schema = estimate_tokens(json.dumps(request.schema)) if request.mode == "schema" else 0
    turns = (estimate_tokens(turn["content"]) + _TOKENS_PER_MESSAGE for turn in request.messages)
    return schema + sum(turns) + (_TOKENS_AROUND_SCHEMA if schema else 0)


def make_worst_case_reply(request: Request) -> Reply:
    """Return a dummy reply whose token counts give an upper bound on a chat request's cost."""
    tokens = 2 * estimate_prompt_tokens(request)
    return Reply("", "length", tokens, request.max_tokens, stored_tokens=tokens)


def sum_costs(*costs: float | None) -> float | None:
    """Add up dollar costs, or return None if any of them is unknown (None)."""
    return None if None in costs else round(sum(filter(None, costs)), 12)


def unknown_price(_: Reply) -> None:
    """Return None as a reply's cost: the pricing function of a model with no known price."""


def make_per_token_price(per_million: tuple[float, float]) -> Price:
    """Return a function that prices a reply, given dollars per million input and output tokens."""
    return partial(_compute_cost_at_flat_rate, per_million)


def look_up_model_price(model: str, address: str) -> Price:
    """Return a function that prices a model's replies at the rates that genai-prices lists."""
    host = urlsplit(address).hostname or ""
    if "." not in host or host.replace(".", "").isdigit():
        return unknown_price
    price = partial(_compute_cost_at_list_price, model, address)
    try:
        price(Reply(""))
    except LookupError:
        return unknown_price
    return price


def _compute_cost_at_flat_rate(per_million: tuple[float, float], reply: Reply) -> float | None:
    dollars = (reply.input_tokens * per_million[0] + reply.output_tokens * per_million[1]) / 1e6
    needs = zip(per_million, _has_token_counts(reply), strict=True)
    is_known = all(is_counted for price, is_counted in needs if price)
    return _apply_batch_discount(dollars, reply) if is_known else None


def _compute_cost_at_list_price(model: str, address: str, reply: Reply) -> float | None:
    from genai_prices import Usage, calc_price

    usage = Usage(
        input_tokens=max(reply.input_tokens, reply.reused_tokens + reply.stored_tokens),
        cache_read_tokens=reply.reused_tokens,
        cache_write_tokens=reply.stored_tokens,
        output_tokens=reply.output_tokens,
    )
    dollars = float(calc_price(usage, model, provider_api_url=address).total_price)
    return _apply_batch_discount(dollars, reply) if all(_has_token_counts(reply)) else None


def _has_token_counts(reply: Reply) -> tuple[bool, bool]:
    """Tell whether a model's reply reports its input token count, and its output token count.

    An output count of zero is believed only if the reply is empty.
    """
    has_input = reply.input_tokens > 0
    return has_input, reply.output_tokens > 0 or (has_input and not reply.text)


def _apply_batch_discount(dollars: float, reply: Reply) -> float:
    return dollars * _BATCH_RATE if reply.batched else dollars
