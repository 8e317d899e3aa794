"""`init` writes a task and a configuration that work as they are."""

from pathlib import Path

import pytest

import spanwise
from spanwise.pipeline.starting.write import list_shapes
from support import run


def describe_fields():
    fields = spanwise.load_task("task.yaml").fields
    return {
        name: list(each.labels) or each.kind + "?" * each.optional for name, each in fields.items()
    }


@pytest.mark.parametrize("shape", list_shapes())
def test_a_shape_runs_with_its_configuration(shape, endpoint):
    assert shape in run("init", "--help").stdout
    run("init", shape, "-o", "job", "-m", f"openai:m@{endpoint.url}")
    assert (
        "Hello"
        in run("extract", "--config", "job/config.yaml", "--show-prompt", stdin="Hello").stdout
    )
    assert "never written over" in run("init", shape, "-o", "job", status=2).stderr


def test_the_columns_of_a_spreadsheet_become_fields():
    Path("reviews.csv").write_text(
        "ID;Review;Product;Mood;Stars;Date;Why\n"
        "1;The kettle leaks.;kettle;No;1;2020-01-02;it leaks a lot\n"
        "2;Love this toaster!;toaster;a: #b;5;2020-01-03;\n"
        "3;The lamp is fine.;lamp;no;;2020-01-04;just so and so\n"
        "3;The lamp is fine.;fine;No;3;2020-01-04;\n"
        "4;Nothing to say.;;;;2020-01-05;\n"
    )
    done = run("init", "reviews.csv")
    assert describe_fields() == {"Product": "mention", "Mood": ["No", "a: #b"], "Stars": "number?"}
    assert ("# Why:" in Path("task.yaml").read_text(), "4 records in 4 texts" in done.stderr) == (
        True,
        True,
    )


def test_a_column_of_labels_gives_one_record_for_each_text():
    Path("a.csv").write_text("text,label\nA fine day,1\nA bad day,0\n")
    run("init", "a.csv")
    assert (describe_fields(), spanwise.load_task("task.yaml").many) == (
        {"label": ["0", "1"]},
        False,
    )


def test_the_types_of_an_annotation_file_become_fields():
    lines = [
        "1|t|Aspirin rash",
        "1|a|",
        "1\t0\t7\tAspirin\tChemical\tD1",
        "1\t8\t12\trash\tDisease\tD2",
    ]
    Path("a.pubtator").write_text("\n".join([*lines, "1\tCID\tD1\tD2\n"]))
    run("init", "a.pubtator")
    assert describe_fields() == {"chemical": "mention", "relation": ["CID"], "disease": "mention"}


def test_what_is_no_shape_and_has_no_labels_is_refused():
    Path("notes.txt").write_text("Only a text.")
    assert "did you mean 'entities'" in run("init", "entites", status=2).stderr
    assert "has no labels" in run("init", "notes.txt", status=2).stderr
    assert not Path("task.yaml").exists()


def test_numbered_classes_are_labels_and_joined_cells_are_lists():
    rows = (f"Text {n} has rash and fits,{n % 3},rash | fits\n" for n in range(9))
    Path("a.csv").write_text("text,label,effects\n" + "".join(rows))
    run("init", "a.csv")
    assert describe_fields() == {"label": ["0", "1", "2"], "effects": "mention"}
    assert spanwise.load_task("task.yaml").fields["effects"].is_list
