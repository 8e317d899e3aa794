"""The gold is what a person decided, though she slips, changes her mind, or is in a hurry."""

from pathlib import Path

import pytest
import yaml
from playwright.sync_api import expect

import spanwise
from reviews import GOLD, Curator, gold, start
from support import ENTITIES, NAMES, PAIRS, TASKS, load, run

EVENTS = yaml.safe_load((TASKS / "events.yaml").read_text())
HIRED = "Acme hired Ann and Bo today."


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
        curator.confirm()
    assert [record["effect"]["ids"] for record in load(GOLD)[0]["records"]] == [["D2"], ["D2"]]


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
