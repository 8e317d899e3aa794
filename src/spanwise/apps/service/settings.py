"""The settings that say where the service listens, and how much it accepts."""

from typing import Annotated

from pydantic import Field, PositiveInt

from spanwise.core.settings import Flag, Settings


class HttpServiceSettings(Settings):
    heading = "The service"
    section = "serve"

    port: Annotated[int, Field(ge=0, le=65535)] = 8000
    """The port to listen on. 0 is any free one."""
    host: Annotated[str, Flag("ADDRESS")] = "127.0.0.1"
    """The address to listen on. Any but loopback needs a token in SPANWISE_SERVE_TOKEN."""
    allow_host: Annotated[tuple[str, ...], Flag("NAME")] = ()
    """A name by which clients reach the service."""
    max_body: Annotated[PositiveInt, Flag("BYTES")] = 1_000_000
    """A request whose body is larger, once it is decompressed, gets the status 413."""
    max_queue: PositiveInt = 1000
    """While N documents are without an answer, further requests get the status 429."""
