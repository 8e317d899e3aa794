"""Open a review, and work in it: by its requests, or as a person does in a browser."""

import re
import subprocess
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import expect

import spanwise
from spanwise.apps.review.session import ReviewPageRequest
from spanwise.apps.review.start import open_review_session
from spanwise.core.record import replace_mentions
from support import COMMAND, save

GOLD = Path("found.gold.jsonl")


def ask(session, action, key=None, **more):
    """Open a document, as the page would have, and then decide about it."""
    shown = session.answer(ReviewPageRequest(key=key))["document"]
    return session.answer(
        ReviewPageRequest(action=action, key=shown["key"], revision=shown["revision"], **more)
    )


def review(task, *documents, **options):
    return open_review_session(
        save("found.jsonl", *documents), str(save("task.yaml", task)), **options
    )


PLACE_OF_WORDS = """([words, skipped]) => {
    const text = document.querySelector(".text");
    let start = -1;
    for (let n = 0; n <= skipped; n++) start = text.textContent.indexOf(words, start + 1);
    const box = (position) => {
        const nodes = document.createTreeWalker(text, NodeFilter.SHOW_TEXT);
        while (nodes.nextNode() && position >= nodes.currentNode.length)
            position -= nodes.currentNode.length;
        const range = document.createRange();
        range.setStart(nodes.currentNode, position);
        range.setEnd(nodes.currentNode, position + 1);
        return range.getBoundingClientRect();
    };
    const [first, last] = [box(start), box(start + words.length - 1)];
    return [[first.left + 1, first.top + 8], [last.right - 1, last.top + 8]];
}"""


WHEN_READY = """async (selector) => {
    for (const began = Date.now(); !document.querySelector(selector); ) {
        if (Date.now() - began > 20000) throw new Error(`there is no ${selector}`);
        await new Promise((done) => setTimeout(done, 5));
    }
}"""


@contextmanager
def reviewing(*arguments):
    command = [*COMMAND, "review", *map(str, arguments)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            yield next(filter(None, (re.search(r"http\S+", line) for line in process.stderr)))[0]
        finally:
            process.kill()


class Curator:
    def __init__(self, page, url):
        self.page = page
        page.goto(url)
        self.wait()

    def wait(self):
        self.page.evaluate(WHEN_READY, "main[aria-busy=false]")

    def press(self, keys):
        for key in keys.split():
            self.page.keyboard.press(key)
            self.wait()

    def select(self, words, skipped=0):
        first, last = self.page.evaluate(PLACE_OF_WORDS, [words, skipped])
        self.page.mouse.move(*first)
        self.page.mouse.down()
        self.page.mouse.move(*last)
        self.page.mouse.up()
        self.wait()

    def click_on(self, words, times=1):
        (x, y), _ = self.page.evaluate(PLACE_OF_WORDS, [words, 0])
        self.page.mouse.click(x + 2, y, click_count=times)
        self.wait()

    def type(self, text):
        self.page.keyboard.type(text)
        self.wait()

    def click(self, name):
        self.page.get_by_role("button", name=name, exact=True).click()
        self.wait()

    def confirm(self):
        self.page.evaluate(WHEN_READY, ".primary[aria-disabled=false]")
        self.press("Enter")

    def sees(self, words, role="status"):
        expect(self.page.get_by_role(role)).to_contain_text(words)


def start(task, *documents):
    return reviewing(save("found.jsonl", *documents), "--task", save("task.yaml", task))


def gold(file="found.gold.jsonl"):
    """Each mention is shown with its start."""
    records = (document.records for document in spanwise.read(file))
    return [
        replace_mentions(held, lambda mention: f"{mention.text}@{mention.start}")
        for held in records
    ]
