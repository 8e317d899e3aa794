"""The report and the review, in a real browser."""

import http.client
import os
import re
import shutil
import subprocess
from contextlib import closing, contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

import spanwise
from spanwise.core.document import map_mentions
from spanwise.review.evaluation import EvaluationReview
from support import COMMAND, ENTITIES, NAMES, TASKS, capitals, counts, load, run, save, texts_in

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


@pytest.fixture
def page():
    """No test may leave a console error, or ask for anything but its own page."""
    if not (chromium := shutil.which("chromium") or shutil.which("google-chrome")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs Chromium on the PATH")
    faults, own = [], ("file:", "data:", "http://127.0.0.1:")
    with (
        sync_playwright() as driver,
        closing(driver.chromium.launch(executable_path=chromium)) as browser,
    ):
        page = browser.new_page()
        page.on(
            "console",
            lambda message: faults.append(message.text) if message.type == "error" else None,
        )
        page.on("pageerror", lambda error: faults.append(error))
        page.on(
            "request",
            lambda request: None if request.url.startswith(own) else faults.append(request.url),
        )
        expect.set_options(timeout=20_000)
        yield page
    assert not faults


def evaluated(endpoint, out="run"):
    replies = dict(zip(GOLD, SAID, strict=True))
    endpoint.answer = lambda request: f"{EVIL} {replies[texts_in(request)[-1]]}"
    gold = [
        {"text": text, "records": [{"text": t, "type": k} for t, k in its]}
        for text, its in GOLD.items()
    ]
    return spanwise.evaluate(TASK, gold=gold, model=endpoint.model(price=(1, 4)), out=out)


def test_the_report_filters_and_opens_documents(endpoint, page):
    evaluated(endpoint)
    evaluated(endpoint, "again")
    run("report", "run", "again")
    page.goto(Path("report.html").resolve().as_uri())
    expect(page.locator(".score")).to_have_text("60.0")
    titles = page.locator("h3").all_inner_texts()
    assert {"Runs", "Score against cost", "Label confusion", "Hard against soft"} <= {*titles}
    cards = page.locator("article")
    assert cards.nth(0).locator(".text").first.locator("mark").all_inner_texts() == ["Ann", "Bo"]
    assert cards.nth(1).locator(".text").first.locator("mark").all_text_contents() == [
        "New ",
        "York",
        " City",
    ]
    assert (
        cards.nth(2).locator(".text").first.evaluate("e => getComputedStyle(e).direction") == "rtl"
    )

    page.get_by_role("button", name="incorrect type").press("Enter")
    expect(cards).to_have_count(1)
    cards.get_by_text("Prompt and reply").click()
    expect(cards.locator("pre").last).to_contain_text(EVIL)
    expect(cards.locator("pre").first).to_contain_text("Find the names.")
    page.get_by_label("error").select_option("")
    page.get_by_label("search").fill("york")
    expect(cards).to_contain_text(["✗ missed"])
    page.get_by_label("search").fill("")
    page.get_by_label("label").select_option(f"label:{EVIL}")
    expect(cards).to_have_count(1)
    assert (page.locator("img").count(), page.title()) == (0, EVIL)
    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_a_study_an_extraction_and_a_notebook(endpoint, page):
    endpoint.answer = capitals
    task, gold = (
        save("t.yaml", NAMES),
        save("g.jsonl", *({"text": f"to {n}", "records": [{"name": n}]} for n in ("Oslo", "Lima"))),
    )
    run(
        "study",
        task,
        "--gold",
        gold,
        "--skip",
        "chain-of-thought",
        "--out",
        "study",
        *endpoint.options,
    )
    run("report", "study")
    page.goto(Path("report.html").resolve().as_uri())
    assert {"Prompt settings", "Irrelevant context"} <= {*page.locator("h3").all_inner_texts()}

    run("extract", task, gold, "-o", "out.html", *endpoint.options)
    page.goto(Path("out.html").resolve().as_uri())
    assert (page.locator("mark").all_inner_texts(), page.locator(".score").count()) == (
        ["Oslo", "Lima"],
        0,
    )

    Path("cell.html").write_text(
        f"<meta charset=utf-8>{evaluated(endpoint)._repr_html_()}", "utf-8"
    )
    page.goto(Path("cell.html").resolve().as_uri())
    expect(page.frame_locator("iframe").locator(".score")).to_have_text("60.0")


@contextmanager
def reviewing(*arguments):
    with subprocess.Popen(
        [*COMMAND, "review", *map(str, arguments)], stderr=subprocess.PIPE, text=True
    ) as process:
        try:
            yield re.search(r"http\S+", process.stderr.readline())[0]
        finally:
            process.kill()


def words(file):
    return [
        [[*map_mentions(r, str).values()] for r in each.records] for each in spanwise.read(file)
    ]


def test_a_review_of_an_evaluation(endpoint, page):
    evaluated(endpoint)
    old = Path("run/gold.jsonl").read_bytes()

    def press(key, done):
        page.keyboard.press(key)
        expect(page.get_by_role("status")).to_have_text(f"{done} of 3 decided")

    with reviewing("run") as url:
        page.goto(url)
        expect(page.get_by_role("status")).to_have_text("0 of 3 decided")
        press("g", 1)
        press("u", 0)
        press("m", 1)
    with reviewing("run") as url:  # It was killed, and goes on.
        page.goto(url)
        expect(page.get_by_role("status")).to_have_text("1 of 3 decided")
        press("m", 2)
        press("m", 3)
        expect(page.locator("main")).to_contain_text("60.0 before, 100.0")
        expect(page.locator("main")).to_contain_text("Corrected precision: about 100.0")
    assert [sorted(each) for each in words("run/reviewed.jsonl")] == [sorted(each) for each in SAID]
    assert load(Path("run/reviewed.jsonl"))[2]["meta"]["review"]["confirmed"][0]["type"] == "person"
    assert Path("run/gold.jsonl").read_bytes() == old
    assert "never writes over gold" in run("review", "run", "-o", "run/gold.jsonl", status=2).stderr


def test_a_review_of_an_extraction_makes_a_first_gold(page):
    found = [
        {
            "text": "🙂 Ann and Bo and Bo",
            "records": [{"text": t, "type": "city"} for t in ("Ann", "and")],
        }
    ]
    found.append({"text": "Cy", "records": [{"text": "Cy", "type": "person"}]})
    with reviewing(save("found.jsonl", *found), "--task", save("t.yaml", TASK)) as url:
        page.goto(url)
        status = page.get_by_role("status")
        expect(status).to_have_text("0 of 5 decided")
        page.keyboard.press("f")
        page.get_by_label("type").select_option("person")
        page.get_by_label("text").fill("Nobody")
        page.keyboard.press("Enter")
        expect(page.get_by_role("alert")).to_contain_text("not in the text")
        page.get_by_label("text").fill("Ann")
        page.keyboard.press("Enter")
        expect(status).to_have_text("1 of 5 decided")
        page.keyboard.press("r")
        expect(status).to_have_text("2 of 5 decided")
        page.keyboard.press("n")
        page.locator(".text").evaluate(
            """body => {
                const last = body.lastChild;
                getSelection().setBaseAndExtent(last, last.length - 3, last, last.length);
                body.dispatchEvent(new MouseEvent("mouseup"));
            }"""
        )
        page.get_by_label("type").select_option(EVIL)
        page.get_by_role("button", name="Save").click()
        expect(page.locator("mark")).to_have_count(2)
        page.keyboard.press("c")
        expect(status).to_have_text("3 of 5 decided")
    assert words("found.gold.jsonl") == [[["Ann", "person"], ["Bo", EVIL]]]
    assert load(Path("found.gold.jsonl"))[0]["records"][1]["text"]["start"] == 17
    assert words("found.gold.model-labelled.jsonl") == [[["Cy", "person"]]]


def test_the_review_refuses_strangers(endpoint):
    evaluated(endpoint)
    with reviewing("run") as url:
        address, token = urlsplit(url), url.partition("=")[2]

        def status(method, path, **headers):
            with closing(http.client.HTTPConnection(address.netloc)) as connection:
                connection.request(
                    method, path, '{"verdict": "gold", "step": 0}' * (method == "POST"), headers
                )
                return connection.getresponse().status

        assert status("GET", "/") == status("GET", f"/?token={token}", Host="other.example") == 403
        assert status("POST", "/decide") == 403
        assert status("POST", "/decide", Authorization=token, Origin="http://other.example") == 403
        assert not Path("run/reviewed.jsonl").exists()
        assert status("POST", "/decide", Authorization=token) == 200
        assert Path("run/reviewed.jsonl").exists()


def event(trigger, *arguments):
    return {
        "trigger": trigger,
        "type": "hire",
        "arguments": [{"text": t, "role": "employee"} for t in arguments],
    }


def pair(label):
    return {"subject": "A", "object": "B", "relation": label}


@pytest.mark.parametrize(
    ("task", "wanted", "said"),
    [
        (TASKS / "events.yaml", [event("hired", "A", "B")], [event("hired", "A", "C")]),
        ("conll04:rc", [pair("no relation")], [pair("Kill")]),
        ("conll04:rc", [pair("Kill")], [pair("no relation")]),
        ("gad", [{"relation": "no"}], [{"relation": "yes"}]),
        ("gad", [{"relation": "yes"}], [{"relation": "no"}]),
    ],
)
def test_siding_with_the_model_leaves_no_disagreement(task, wanted, said):
    gold, predictions = ([{"text": "hired A B C", "records": each}] for each in (wanted, said))
    session = EvaluationReview(
        spanwise.score(task, gold=gold, predictions=predictions), Path("new.jsonl")
    )
    while session.state()["item"]:
        session.decide("model", None)
    assert counts(spanwise.score(task, gold="new.jsonl", predictions=predictions).headline)[1:] == (
        0,
        0,
    )
    assert len(load(Path("new.jsonl"))[0]["records"]) == 1


def test_corrected_precision_from_a_sample():
    gold = [{"id": n, "text": "A", "records": [{"name": "A"}] * (n < 100)} for n in range(300)]
    said = [each | {"records": [{"name": "A"}]} for each in gold]
    session = EvaluationReview(
        spanwise.score(NAMES, gold=gold, predictions=said), Path("new.jsonl")
    )
    for number in range(20):
        session.decide("model" if number % 2 else "gold", None)
    # Half of 200 are right, with Wilson's 30.7 to 69.3 for 10 of 20 out of 200.
    assert "about 66.7 (95% interval 53.8–79.5)" in list(session.findings())[1]
