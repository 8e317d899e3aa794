"""A Pydantic model's constraints and validators hold for every record that is kept."""

import datetime
import pickle
from pathlib import Path
from typing import Annotated, Literal

import pytest
from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

import spanwise
from support import load, run

TEXT = "Zinc from 5 June 2019, and iron from 2020."
GOOD = {"drug": "Zinc", "start": "5 June 2019", "days": 3, "code": "AB", "given": "yes"}


class Course(BaseModel):
    """Find each course of a drug."""

    model_config = ConfigDict(strict=True)

    drug: spanwise.Mention
    start: datetime.date
    days: int = Field(gt=0)
    code: Annotated[str, Field(pattern="^[A-Z]+$")] | None = None
    given: bool

    @field_validator("drug")
    @classmethod
    def is_capitalised(cls, drug):
        if not drug.text.istitle():
            raise ValueError("a drug has a capital")
        return drug

    @model_validator(mode="after")
    def has_a_bug(self):
        return self if self.days != 13 else {}["unlucky"]


class Says:
    def __init__(self, *records):
        self.extract = lambda documents: [records for _ in documents]


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        ({"days": 0}, "days: expected greater than 0"),
        ({"code": "a1"}, "code: String should match pattern"),
        ({"drug": "iron"}, "drug: a drug has a capital"),
        ({"start": "2020"}, "start: expected a valid date"),
        ({"days": 13}, "a validator raised KeyError: 'unlucky'"),
    ],
)
def test_a_record_that_the_model_refuses_is_rejected(fault, reason):
    document = spanwise.extract(spanwise.load_task(Course), TEXT, model=Says(GOOD | fault, GOOD))
    (course,) = document.records_as(Course)
    assert (document.status, course.start, course.given) == ("ok", datetime.date(2019, 6, 5), True)
    assert [reason in each.reason for each in document.rejected] == [True]


def test_the_check_follows_a_language_model_and_linking(endpoint):
    endpoint.says([GOOD | {"days": 0}])
    Path("drugs.tsv").write_text("id\tname\nD1\tzinc")
    options = {"model": endpoint.model(), "vocabulary": {"drug": "drugs.tsv"}}
    (document,) = documents = spanwise.extract(Course, [TEXT], **options)
    assert (document.records, document.rejected[0].said["drug"]["ids"]) == ([], ("D1",))
    assert pickle.loads(pickle.dumps(documents)) == documents


def test_a_model_may_ask_for_one_answer_a_text():
    class Mood(BaseModel):
        """Say what the mood is."""

        model_config = ConfigDict(json_schema_extra={"many": False})

        mood: Literal["good", "bad"]

    twice = spanwise.extract(Mood, "Fine.", model=Says({"mood": "good"}, {"mood": "bad"}))
    assert twice.records_as(Mood) == [Mood(mood="good")]
    assert spanwise.extract(Mood, "Fine.", model=Says()).status == "failed"
    task = spanwise.load_task(Mood)
    assert task == pickle.loads(pickle.dumps(task)) == spanwise.load_task(task.to_dict())


SOURCE = '''
from __future__ import annotations
from pydantic import BaseModel, Field
from spanwise import Mention
from beside_the_task import MOST

class Dose(BaseModel):
    """Find each dose."""
    drug: Mention
    days: int = Field(lt=MOST)
'''


def test_a_model_is_named_on_the_command_line(endpoint):
    Path("tasks").mkdir()
    Path("tasks/types.py").write_text(SOURCE)
    Path("tasks/beside_the_task.py").write_text("MOST = 5")
    endpoint.says([{"drug": "Zinc", "days": 3}, {"drug": "iron", "days": 5}])
    (found,) = load(run("extract", "tasks/types.py:Dose", *endpoint.options, stdin=TEXT).stdout)
    assert ([each["days"] for each in found["records"]], len(found["rejected"])) == ([3], 1)

    Path("broken.py").write_text("1 / 0")
    for task, fault in {
        "tasks/types.py": "as in tasks/types.py:Event",
        "tasks/types.py:Doze": "did you mean 'Dose'",
        "tasks/types.py:MOST": "is no Pydantic model",
        "missing.py:Dose": "there is no file missing.py",
        "broken.py:Dose": "ZeroDivisionError: division by zero (at broken.py:1)",
    }.items():
        assert fault in run("extract", task, *endpoint.options, stdin=TEXT, status=2).stderr
