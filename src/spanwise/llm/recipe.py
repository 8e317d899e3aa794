"""The task as a recipe puts it to the model."""

from spanwise.core.document import CONFIDENCE
from spanwise.core.errors import UsageError
from spanwise.core.fields import Field, Fields
from spanwise.core.recipe import Recipe
from spanwise.core.task import Task
from spanwise.llm.replies.rows import fits_rows
from spanwise.models.protocol import Model


def check_fit(task: Task, recipe: Recipe) -> None:
    """Refuse settings that cannot apply to the task, whatever the model."""
    if recipe.wording > (count := len(task.instructions)):
        raise UsageError(f"there is no wording {recipe.wording}; the task has {count}")
    if recipe.layout == "rows" and not _may_use_rows(task, recipe):
        raise UsageError(
            "--layout rows is for records of single mentions and labels, in the reply modes "
            "grammar and text, without a chain of thought; leave it out"
        )
    if recipe.passes > 1 and not task.lists_findings:
        raise UsageError("a further pass is for tasks that list what they find; drop --passes")
    if recipe.votes > 1 and CONFIDENCE in task.all_fields:
        raise UsageError(f"--votes gives each record a '{CONFIDENCE}'; rename the task's field")
    if recipe.votes == 1 and recipe.min_confidence != Recipe().min_confidence:
        raise UsageError("a confidence comes from several samples; add --votes N")


def settled(task: Task, recipe: Recipe, model: Model, *, has_demonstrations: bool) -> Recipe:
    """With the reply's mode and layout chosen for this model."""
    mode = recipe.reply_mode or model.modes[0]
    layout = recipe.layout
    if mode == "json" and mode not in model.modes:
        mode = "text"  # The prompt asks for JSON either way.
    if layout == "rows" and mode != "grammar":
        mode = "text"
    if mode not in model.modes:
        choices = ", ".join(model.modes)
        raise UsageError(f"{model.name} has no reply mode '{mode}'; it has {choices}")
    if not layout and mode == "grammar" and has_demonstrations and _may_use_rows(task, recipe):
        layout = "rows"
    return recipe.model_copy(update={"reply_mode": mode, "layout": layout})


def _may_use_rows(task: Task, recipe: Recipe) -> bool:
    needs_json = recipe.chain_of_thought or recipe.strict or recipe.reply_mode in ("schema", "json")
    return fits_rows(task) and not needs_json


def offered(task: Task, recipe: Recipe) -> Task:
    """Without the labels that it withholds, and perhaps without their definitions."""
    if recipe.definitions and not recipe.withheld:
        return task
    sides = {"given": _fields(task.given, recipe), "fields": _fields(task.fields, recipe)}
    return task.model_copy(update=sides)


def wants_bare_answers(task: Task, recipe: Recipe) -> bool:
    """Whether plain text means a label or a number alone, with no JSON around it."""
    (first, *others) = task.fields.values()
    unquoted = {"text"}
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
