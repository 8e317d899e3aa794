"""The task as a recipe puts it to the model."""

from spanwise.core.document import CONFIDENCE
from spanwise.core.errors import UsageError
from spanwise.core.fields import Field, Fields
from spanwise.core.recipe import Recipe
from spanwise.core.task import Task
from spanwise.extraction.rows import fits_rows
from spanwise.models.protocol import Model

_MODES_OF_ROWS = ("grammar", "text")


def settled(task: Task, recipe: Recipe, model: Model, *, has_demonstrations: bool) -> Recipe:
    """With the choices that it leaves open made, and checked against the task and the model."""
    mode = recipe.reply_mode or next(
        (each for each in model.modes if each in _MODES_OF_ROWS or not recipe.rows), model.modes[0]
    )
    if mode == "json" and mode not in model.modes:
        mode = "text"  # The prompt asks for JSON either way.
    if mode not in model.modes:
        raise UsageError(
            f"{model.name} has no reply mode '{mode}'; it has {', '.join(model.modes)}"
        )
    may_use_rows = fits_rows(task) and not (recipe.chain_of_thought or recipe.strict)
    if recipe.rows and not (may_use_rows and mode in _MODES_OF_ROWS):
        raise UsageError(
            "--rows is for records of single mentions and labels, in the reply modes grammar and "
            "text, without a chain of thought; leave it out"
        )
    if recipe.passes > 1 and not task.many:
        raise UsageError("the task has one answer, so a further pass can add none; drop --passes")
    if recipe.votes > 1 and CONFIDENCE in task.all_fields:
        raise UsageError(f"--votes gives each record a '{CONFIDENCE}'; rename the task's field")
    if recipe.votes == 1 and recipe.min_confidence != Recipe().min_confidence:
        raise UsageError("a confidence comes from several samples; add --votes N")
    by_default = may_use_rows and mode == "grammar" and has_demonstrations
    rows = (by_default or None) if recipe.rows is None else recipe.rows
    return recipe.model_copy(update={"reply_mode": mode, "rows": rows})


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
