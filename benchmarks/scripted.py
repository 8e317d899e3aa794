"""A Chat Completions endpoint on loopback that answers with the capitalised words of the text."""

import asyncio
import json
import re
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

TASK = {"instruction": "Find the names.", "fields": {"name": "mention"}}


def _completion(prompt: str, tokens: int) -> tuple[str, bytes]:
    """The text that is asked about, and the answer in spanwise's form or else LangExtract's."""
    key, text = "records", prompt.partition("Text:\n")[2]
    if not text:
        key, text = "extractions", prompt.rpartition("Q: ")[2]
    names = [{"name": name} for name in re.findall(r"[A-Z]\w+", text)]
    message = {"role": "assistant", "content": json.dumps({key: names})}
    usage = {"prompt_tokens": tokens, "completion_tokens": 5 * len(names)}
    completion = {
        "model": "scripted",
        "choices": [{"index": 0, "message": message, "finish_reason": "stop"}],
        "usage": usage | {"total_tokens": sum(usage.values())},
    }
    return text, json.dumps(completion).encode()


@contextmanager
def endpoint(delay: Callable[[str], float] = lambda text: 0) -> Iterator[str]:
    """Yields its base URL. `delay` gives the seconds that the reply about a text takes."""

    async def serve(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with suppress(asyncio.IncompleteReadError, ConnectionError):
            while True:
                head = await reader.readuntil(b"\r\n\r\n")
                if head.startswith(b"GET"):
                    writer.write(b"HTTP/1.1 404 Not Found\r\nContent-Length: 0\r\n\r\n")
                    continue
                size = int(head.lower().partition(b"content-length:")[2].split()[0])
                asked = json.loads(await reader.readexactly(size))["messages"]
                text, body = _completion(asked[-1]["content"], size // 4)
                await asyncio.sleep(delay(text))
                writer.write(b"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\n")
                writer.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        writer.close()

    loop = asyncio.new_event_loop()
    server = loop.run_until_complete(asyncio.start_server(serve, "127.0.0.1", 0))
    threading.Thread(target=loop.run_forever, daemon=True).start()
    try:
        yield f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}/v1"
    finally:
        loop.call_soon_threadsafe(server.close)
