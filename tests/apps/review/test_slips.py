"""The gold is what a person decided, though she slips, changes her mind, or is in a hurry."""

import random
import re
from pathlib import Path

import pytest
import yaml
from playwright.sync_api import expect

import spanwise
from reviews import GOLD, Curator, gold, reviewing, start
from spanwise.core.record import replace_mentions
from support import ENTITIES, NAMES, PAIRS, TASKS, load, run, save

EVENTS = yaml.safe_load((TASKS / "events.yaml").read_text())
HIRED = "Acme hired Ann and Bo today."
PRESS_TWICE = """(key) => [1, 2].forEach(() =>
    document.body.dispatchEvent(new KeyboardEvent("keydown", {key, bubbles: true})))"""


def hire(**roles):
    arguments = [{"text": words, "role": role} for words, role in roles.items()]
    return {"trigger": "hired", "type": "hire", "arguments": arguments}


def list_roles(event):
    return {each["text"].partition("@")[0]: each["role"] for each in event["arguments"]}


def test_a_record_may_pass_through_another_while_it_is_edited(page):
    text = "Aspirin caused nausea and rash, but ibuprofen did not."
    records = [{"drug": drug, "effect": "nausea"} for drug in ("Aspirin", "ibuprofen")]
    with start(PAIRS, {"text": text, "records": records}) as url:
        curator = Curator(page, url)
        curator.press("k e")
        curator.select("Aspirin")
        curator.press("Enter")
        curator.sees("Another record says just this", "alert")
        curator.press("Tab")
        curator.select("rash")
        curator.press("]")
        curator.sees("First save what is open", "alert")
        curator.press("Enter")
        curator.confirm()
    assert gold() == [[{"drug": "Aspirin@0", "effect": each} for each in ("nausea@15", "rash@26")]]


def test_a_new_event_may_pass_through_an_earlier_one(page):
    with start(EVENTS, {"text": HIRED, "records": [hire(Acme="employer")]}) as url:
        curator = Curator(page, url)
        curator.press("H 1 A c 1 B 2 Enter")
        curator.confirm()
    roles = [{"Acme": "employer"}, {"Acme": "employer", "Bo": "employee"}]
    assert list(map(list_roles, gold()[0])) == roles


def test_a_chosen_concept_stays_with_its_mention(page):
    Path("terms.csv").write_text("id,name\nD1,Rash\nD2,Exanthema\nD3,Fever\n")
    effect = {"kind": "mention", "vocabulary": "terms.csv"}
    task = PAIRS | {"fields": {"drug": "mention", "effect": effect}}
    records = [{"drug": "Aspirin", "effect": "rash"}]
    with start(task, {"text": "Aspirin or codeine gave a rash.", "records": records}) as url:
        curator = Curator(page, url)
        for key in ["j", "c", *"exanth", "Enter"]:  # She waits for no answer.
            page.keyboard.press(key)
        curator.wait()
        curator.press("c Enter e Tab Tab Tab Tab")
        curator.select("rash")
        curator.press("Enter C Space R Space")
        expect(page.locator(".records .meaning")).to_have_text(["D2 Exanthema"] * 2)
        curator.press("e Tab Tab f e v Tab Enter")
        curator.sees("its own meaning", "alert")
        curator.confirm()
    assert [record["effect"]["ids"] for record in load(GOLD)[0]["records"]] == [["D2"], ["D3"]]


def test_a_labels_key_goes_to_the_selected_words_and_again_to_the_same_field(page):
    with start(ENTITIES, {"text": "Ann saw Oslo."}) as url:
        curator = Curator(page, url)
        curator.press("ArrowRight 1 ArrowRight ArrowRight")
        expect(page.locator(".choices .target")).to_have_text("type of “Oslo”")
        curator.confirm()
        curator.sees("in no record yet", "alert")
        curator.press("2 3 Q 4")
        curator.confirm()
    assert gold() == [[{"text": "Ann@0", "type": "person"}, {"text": "Oslo@8", "type": "city"}]]


def test_a_second_digit_mends_the_role_and_undo_takes_back_a_step_of_the_draft(page):
    with start(EVENTS, {"text": HIRED}) as url:
        curator = Curator(page, url)
        curator.press("H 1 A 1 2 T 1 u u B 2 Enter")
        curator.confirm()
    ((event,),) = gold()
    assert (event["type"], list_roles(event)) == ("hire", {"Ann": "employee", "Bo": "employee"})


def test_a_list_keeps_every_member_while_a_label_is_missing(page):
    drugs = {"kind": "mention", "list": True, "min_items": 2}
    task = NAMES | {"fields": {"drugs": drugs, "outcome": {"kind": "label", "labels": ["a", "b"]}}}
    with start(task, {"text": "X1, Y2 and Z3 helped."}) as url:
        curator = Curator(page, url)
        for words in ("X1", "Y2", "Z3", "Y2"):
            curator.select(words)
        curator.press("2 Enter")
        curator.confirm()
    assert gold() == [[{"drugs": ["X1@0", "Y2@4", "Z3@11"], "outcome": "b"}]]


def test_arguments_may_get_their_roles_afterwards(page):
    with start(EVENTS, {"text": HIRED}) as url:
        curator = Curator(page, url)
        for words in ("hired", "Acme", "Ann", "Bo"):
            curator.select(words)
        curator.press("1 1 2 2 Enter")
        curator.confirm()
    assert list_roles(gold()[0][0]) == {"Acme": "employer", "Ann": "employee", "Bo": "employee"}


def test_every_occurrence_is_marked_in_its_own_case_and_mended_together(page):
    fields = ENTITIES["fields"] | {"text": {"kind": "mention", "occurrences": "all"}}
    text = "The US told us that May may visit the US in may."
    with start(ENTITIES | {"fields": fields}, {"text": text}) as url:
        curator = Curator(page, url)
        curator.press("U 4 2")
        curator.sees("Also changed in 1 other place", "alert")
        curator.press("M 1")
        curator.confirm()
    marked = {record["text"]: record["type"] for record in gold()[0]}
    assert marked == {"US@4": "location", "US@38": "location", "May@20": "person"}


def test_undo_returns_to_the_record_even_after_a_restart(page):
    document = {"text": "A B C D", "records": [{"name": name} for name in "ABCD"]}
    with start(NAMES, document) as url:
        Curator(page, url).press("j j x j j u x j j x")
    with start(NAMES, document) as url:
        curator = Curator(page, url)
        curator.press("u")
        expect(page.locator(".focused")).to_contain_text("D")
        curator.confirm()
    assert gold() == [[{"name": name} for name in ("A@0", "C@4", "D@6")]]


@pytest.mark.parametrize(
    ("keys", "kind", "roles"),
    [
        ("2 2 1", "travel", {"Acme": "destination", "Ann": "traveller"}),
        ("3 Delete Delete Enter", "rain", {}),
    ],
)
def test_another_type_asks_for_the_roles_that_it_forbids(page, keys, kind, roles):
    records = [hire(Acme="employer", Ann="employee")]
    with start(EVENTS, {"text": HIRED, "records": records}) as url:
        curator = Curator(page, url)
        curator.press(f"j {keys[0]}")
        expect(page.locator(".slot.missing")).to_have_count(2)
        curator.press(keys[1:])
        curator.confirm()
    ((event,),) = gold()
    assert (event["type"], list_roles(event)) == (kind, roles)


def test_a_typed_value_is_checked_and_outlasts_the_parser(page):
    dose = {"kind": "mention", "value": "quantity", "unit": "mg"}
    day = {"kind": "mention", "value": "date"}
    document = {"text": "half a gram on 04/05/2020", "records": [{"dose": "half a gram"}]}
    document["records"][0]["day"] = "04/05/2020"
    with start(NAMES | {"fields": {"dose": dose, "day": day}}, document) as url:
        curator = Curator(page, url)
        expect(page.locator(".notes")).to_contain_text("no value for day")
        curator.press("j v")
        for typed in ("much", "0.5 g"):
            page.get_by_label("value").fill(typed)
            curator.press("Enter")
            if typed == "much":
                curator.sees("type one like 0.5 mg", "alert")
        curator.press("v")
        curator.type("2020-05-04")
        curator.press("Enter")
        curator.confirm()
    fields = {"dose": dose | {"unit": "g"}, "day": day | {"date_order": "mdy"}}
    Path("task.yaml").write_text(yaml.safe_dump(NAMES | {"fields": fields}))
    run("link", "task.yaml", GOLD, "-o", "linked.jsonl")
    for file, amount in {GOLD: 500, "linked.jsonl": 0.5}.items():
        (record,) = spanwise.read(file)[0].records
        assert (record["dose"].value, record["day"].value) == (amount, "2020-05-04")


def test_an_argument_stays_beside_its_role_on_a_phone(page):
    records = [hire(Acme="employer", Ann="employee", Bo="employee", today="employer")]
    page.set_viewport_size({"width": 360, "height": 700})
    with start(EVENTS, {"text": HIRED, "records": records}) as url:
        curator = Curator(page, url)
        members = page.locator(".records .member")
        expect(members.nth(1)).to_have_text("argumentsAnnroleemployee")
        tops = [
            [part.bounding_box()["y"] for part in each.locator(".part").all()]
            for each in members.all()
        ]
        assert len({round(top) for own in tops for top in own}) == len(tops) == 4
        curator.press("j e")
        assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_an_enter_too_many_or_half_a_key_confirms_nothing(page):
    with start(EVENTS, {"text": HIRED}) as url:
        Curator(page, url).press("H 1 A 1")
        page.evaluate(PRESS_TWICE, "Enter")
        expect(page.locator(".records li")).to_contain_text("Ann")
        expect(page.locator(".primary")).to_have_attribute("aria-disabled", "false")
        assert not GOLD.exists()
    topics = {"topic": {"kind": "label", "labels": [*"abcdefghijk"]}}
    with reviewing(
        "found.jsonl", "--task", save("t.yaml", NAMES | {"fields": topics}), "-o", "t.jsonl"
    ) as url:
        curator = Curator(page, url)
        curator.press("0 3 0 5 0 7 0 5 1 Enter")
        curator.sees("two digits", "alert")
        curator.press("1")
        curator.confirm()
    assert gold("t.jsonl") == [[{"topic": topic} for topic in "cgk"]]


def test_to_select_a_marked_name_is_to_mend_it_and_its_copies_follow(page):
    fields = ENTITIES["fields"] | {"text": {"kind": "mention", "occurrences": "all"}}
    with start(ENTITIES | {"fields": fields}, {"text": "New York, New Year, New York."}) as url:
        curator = Curator(page, url)
        curator.press("N 1 e")
        curator.select("New York")
        curator.press("Enter")
        curator.select("New York", skipped=1)
        curator.press("3 ArrowLeft ArrowLeft ArrowLeft 4")
        curator.confirm()
    marked = {record["text"]: record["type"] for record in gold()[0]}
    assert marked == {"New York@0": "city", "New@10": "drug", "New York@20": "city"}


def test_a_number_is_simply_typed(page):
    with start(NAMES | {"many": False, "fields": {"score": "number"}}, {"text": "So so."}) as url:
        curator = Curator(page, url)
        curator.type("2.5")
        curator.press("Enter")
        curator.confirm()
    assert gold() == [[{"score": 2.5}]]


@pytest.mark.parametrize("task", [ENTITIES, EVENTS])
def test_after_any_keys_the_page_shows_the_gold(page, task):
    keys = [*"AHBT1123.jkxenu<", "Space", "Tab", "Delete", "Escape", "ArrowRight", "Enter", "Enter"]
    with start(task, {"text": HIRED}) as url:
        curator = Curator(page, url)
        curator.confirm()
        page.go_back()
        for key in random.Random(0).choices(keys, k=200):
            is_drafting = page.locator(".slot").count()
            curator.press(key if is_drafting or key not in ("Enter", "Tab", "u") else "")
        curator.press("Escape Escape Escape")
        shown = page.locator(".records li:not(.dropped) .content").all()
        rows = sorted(row.locator(".part > bdi").all_inner_texts() for row in shown)
    (document,) = spanwise.read(GOLD)
    stored = [
        re.findall(r": '(.*?)'", repr(replace_mentions(each, str))) for each in document.records
    ]
    assert (sorted(map(sorted, rows)), len(rows) > 1) == (sorted(map(sorted, stored)), True)
