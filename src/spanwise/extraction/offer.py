"""The task as a recipe puts it to the model."""

from spanwise.core.fields import Field, Fields
from spanwise.core.recipe import Recipe
from spanwise.core.task import Task


def offered(task: Task, recipe: Recipe) -> Task:
    """Without the labels that it withholds, and perhaps without their definitions."""
    if recipe.definitions and not recipe.withheld:
        return task
    sides = {"given": _fields(task.given, recipe), "fields": _fields(task.fields, recipe)}
    return task.model_copy(update=sides)


def wants_bare_answers(task: Task, recipe: Recipe) -> bool:
    """Whether plain text means a label or a number alone, with no JSON around it."""
    (first, *others), unquoted = task.fields.values(), {"text"}
    return (
        recipe.reply_mode == "text"
        and not (task.many or others or first.is_list or first.optional or recipe.chain_of_thought)
        and first.kind in ("label", "number")
        and unquoted.issuperset(field.kind for field in task.given.values())
    )


def _fields(fields: Fields, recipe: Recipe) -> Fields:
    return {name: _field(field, recipe) for name, field in fields.items()}


def _field(field: Field, recipe: Recipe) -> Field:
    labels = {
        word: label if recipe.definitions else label.model_copy(update={"description": ""})
        for word, label in field.labels.items()
        if word not in recipe.withheld
    }
    return field.model_copy(update={"labels": labels, "fields": _fields(field.fields, recipe)})
