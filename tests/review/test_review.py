"""The review, in a real browser and through its session."""

import http.client
import re
import subprocess
from contextlib import closing, contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

import spanwise
from pages import EVIL, SAID, TASK, evaluated
from spanwise.core.document import map_mentions
from spanwise.review.evaluation import EvaluationReview
from support import COMMAND, NAMES, TASKS, counts, load, run, save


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
