"""An evaluation whose texts, labels and replies would break a page that treated them as HTML."""

import spanwise
from support import ENTITIES, texts_in

EVIL = "</script><img src=x onerror=console.error(1)>"
TASK = ENTITIES | {"name": EVIL}
TASK["fields"] = {"text": "mention", "type": {"kind": "label", "labels": ["person", "city", EVIL]}}
GOLD = {
    f"🙂🙂 Ann met Bo {EVIL}": [["Ann", "person"], ["Bo", EVIL]],
    "in New York City": [["New York City", "city"], ["York", "person"]],
    "נסע אל ירושלים היום": [["ירושלים", "city"]],
}
SAID = [
    [["Ann", "city"], ["Bo", EVIL]],
    [["New York City", "city"]],
    [["ירושלים", "city"], ["היום", "person"]],
]


def evaluated(endpoint, out="run"):
    replies = dict(zip(GOLD, SAID, strict=True))
    endpoint.answer = lambda request: f"{EVIL} {replies[texts_in(request)[-1]]}"
    gold = [
        {"text": text, "records": [{"text": t, "type": k} for t, k in its]}
        for text, its in GOLD.items()
    ]
    return spanwise.evaluate(TASK, gold=gold, model=endpoint.model(price=(1, 4)), out=out)
