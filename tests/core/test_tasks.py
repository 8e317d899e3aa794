from enum import Enum
from pathlib import Path
from typing import Literal

import pytest
from pydantic import BaseModel, Field

import spanwise
from spanwise import Mention
from support import TASKS


def task_file(body, encoding="utf-8"):
    Path("task.yaml").write_text(body, encoding=encoding)
    return spanwise.load_task("task.yaml")


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (
            "feilds:\n  a: mention",
            "task.yaml:2: feilds: unknown key 'feilds'; did you mean 'fields'",
        ),
        ("fields:\n  a: mentoin", "task.yaml:3: fields.a.kind: .*did you mean 'mention'"),
        ("fields:\n  a:\n    kind: text\n    optinal: true", "task.yaml:5: .*mean 'optional'"),
        ("fields:\n  a: label", "task.yaml:3: .*needs labels"),
        ("fields:\n  a: {kind: mention, labels: [x]}", ":3: .*belongs to kind label"),
        ("fields:\n  a: {kind: number, min: 2, max: 1}", ":3: .*min is above max"),
        ("fields:\n  a: {kind: text, list: perhaps}", ":3: .*boolean.*'perhaps'"),
        ("fields:\n  a: group", ":3: .*at least one field"),
        ("fields:\n  a: mention\n  a: text", ":4: 'a' is given twice"),
        ("fields: [a, b]", ":2: fields: expected keys with values"),
        ("fields:\n\ta: mention", ":3: not valid YAML"),
        ("", ":1: 'fields' is missing"),
        ("fields: {a: text}\nversion: 2", ":3: .*upgrade spanwise"),
        ("fields: {name: text}\nscores:\n  - fields: [nmae]", ":4: .*did you mean 'name'"),
        ("fields: {a: text}\nscores: [{metric: accuracy}]", ":3: .*many: false"),
        ("fields: {a: text}\ngiven: {a: text}", ":2: .*taken by the given items"),
        ("fields: &loop {a: {kind: group, fields: *loop}}", "too deeply nested"),
        (
            "fields: {a: mention}\nexamples:\n  - {text: x, records: []}\n"
            "  - {text: x, records: [{a: y}]}",
            ':5: example 2: "y" is not in its text',
        ),
    ],
)
def test_a_fault_in_a_task_file_names_its_line_and_remedy(body, message):
    with pytest.raises(spanwise.UsageError, match=message):
        task_file(f"instruction: Find.\n{body}\n")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_labels_stay_words(encoding):
    task = task_file(
        "instruction: Say.\nfields:\n  a: {kind: label, labels: [yes, No, 1, 1.50, null, é]}\n"
        "examples: [{text: x, records: [{a: yes}, {a: 1.50}]}]",
        encoding,
    )
    assert list(task.fields["a"].labels) == ["yes", "No", "1", "1.50", "null", "é"]


@pytest.mark.parametrize("path", sorted(TASKS.glob("*.yaml")), ids=lambda path: path.stem)
def test_a_task_survives_being_stored(path):
    task = spanwise.load_task(path)
    assert spanwise.load_task(task.to_dict()) == task


def test_an_unknown_name_suggests_a_built_in_one():
    with pytest.raises(spanwise.UsageError, match="did you mean 'ade'"):
        spanwise.load_task("ADE")


class Route(Enum):
    ORAL = "oral"


class Dose(BaseModel):
    amount: float = Field(ge=0)
    unit: Mention | None


class Prescription(BaseModel):
    """Find each prescription."""

    drug: Mention = Field(description="The name alone.")
    doses: list[Dose]
    route: Route
    urgency: Literal["low", "high"] | None
    ongoing: bool
    note: str = "none given"


def test_a_pydantic_model_is_a_task(endpoint):
    doses = [{"amount": 5, "unit": "mg"}, {"amount": 2}]
    endpoint.says([{"drug": "warfarin", "doses": doses, "route": "Oral", "ongoing": "no"}])
    document = endpoint.extract(Prescription, "warfarin 5 mg")
    assert document.records_as(Prescription) == [
        Prescription(
            drug=Mention(text="warfarin", start=0, end=8),
            doses=[
                Dose(amount=5, unit=Mention(text="mg", start=11, end=13)),
                Dose(amount=2, unit=None),
            ],
            route=Route.ORAL,
            urgency=None,
            ongoing=False,
        )
    ]
    brief = endpoint.requests[0]["messages"][0]["content"]
    assert all(part in brief for part in ("Find each prescription.", "name alone", "at least 0"))


def test_an_annotation_that_cannot_be_extracted_is_named():
    class Odd(BaseModel):
        """Find."""

        table: dict[str, int]

    with pytest.raises(spanwise.UsageError, match=r"Odd\.table: cannot extract"):
        spanwise.load_task(Odd)
