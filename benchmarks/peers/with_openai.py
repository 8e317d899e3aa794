"""The bare SDK: with_openai.py TEXTS URL CONCURRENCY"""

import asyncio
import sys
from pathlib import Path

import openai


async def main(texts: list[str], url: str, concurrency: int) -> None:
    async def work(client: openai.AsyncOpenAI) -> None:
        while texts:
            message = {"role": "user", "content": f"Find the names.\n\nText:\n{texts.pop()}"}
            await client.chat.completions.create(model="scripted", messages=[message])

    async with openai.AsyncOpenAI(base_url=url, api_key="none") as client:
        await asyncio.gather(*(work(client) for _ in range(concurrency)))


asyncio.run(main(Path(sys.argv[1]).read_text().splitlines(), sys.argv[2], int(sys.argv[3])))
