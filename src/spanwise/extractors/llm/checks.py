"""Check a recipe against a task, and fill in the settings that depend on the model."""

from spanwise.benchmarks.dataset import Dataset
from spanwise.core.errors import UsageError
from spanwise.core.fields import leaf_fields
from spanwise.core.record import CONFIDENCE
from spanwise.core.task import EVIDENCE, Task
from spanwise.extractors.llm.recipe import Recipe, ResolvedPromptingRecipe
from spanwise.extractors.llm.replies.rows import task_fits_row_format
from spanwise.extractors.providers.provider import Provider


def resolve_prompting_recipe(
    dataset: Dataset, recipe: Recipe
) -> tuple[ResolvedPromptingRecipe, ResolvedPromptingRecipe]:
    """Fill in the defaults of a recipe (prompting settings), and check it against the task.

    Also return the base recipe that it builds on: spanwise's own, or a paper's.
    """
    paper = dataset.find_paper_recipe() if recipe.base == "paper" else {}
    resolved = ResolvedPromptingRecipe.of(recipe, paper)
    _check_recipe_fits_task(dataset.task, resolved)
    return resolved, ResolvedPromptingRecipe.of(Recipe(base=recipe.base), paper)


def _check_recipe_fits_task(task: Task, recipe: ResolvedPromptingRecipe) -> None:
    """Raise an error for prompting settings that cannot apply to a task, whatever the model."""
    if recipe.wording > (count := len(task.instructions)):
        raise UsageError(f"there is no wording {recipe.wording}; the task has {count}")
    if recipe.layout == "rows" and not _can_use_row_replies(task, recipe):
        raise UsageError(
            "--layout rows is for records of single mentions and labels, in the reply modes "
            "grammar and text, without a chain of thought; leave it out"
        )
    if recipe.passes > 1 and not task.lists_findings:
        raise UsageError("a further pass is for tasks that list what they find; drop --passes")
    has_mentions = any(field.kind == "mention" for _, field in leaf_fields(task.fields))
    if recipe.evidence and (task.marks_all_occurrences or not has_mentions):
        raise UsageError("--evidence places mentions, and this task leaves it no choice; drop it")
    if recipe.evidence and EVIDENCE in task.all_fields:
        raise UsageError(f"--evidence asks for the key '{EVIDENCE}'; rename the task's field")
    if recipe.votes > 1 and task.has_confidence_field:
        raise UsageError(f"--votes gives each record a '{CONFIDENCE}'; rename the task's field")


def choose_reply_mode_and_layout(
    task: Task, recipe: ResolvedPromptingRecipe, provider: Provider, *, has_demos: bool
) -> ResolvedPromptingRecipe:
    """Choose how a chat model's reply is constrained, and whether it is JSON or plain rows."""
    mode = recipe.reply_mode or provider.modes[0]
    layout = recipe.layout
    if mode == "json" and mode not in provider.modes:
        mode = "text"  # The prompt asks for JSON either way.
    if layout == "rows" and mode != "grammar":
        mode = "text"
    if mode not in provider.modes:
        choices = ", ".join(provider.modes)
        raise UsageError(f"{provider.name} has no reply mode '{mode}'; it has {choices}")
    # On llama.cpp, reasoning needs a schema in place of the grammar, and rows have no schema.
    prefers_rows = mode == "grammar" and has_demos and recipe.reasoning_effort in (None, "none")
    can_write_rows = provider.prompt_style.writes_rows and _can_use_row_replies(task, recipe)
    if not layout and prefers_rows and can_write_rows:
        layout = "rows"
    return recipe.replace(reply_mode=mode, layout=layout)


def _can_use_row_replies(task: Task, recipe: ResolvedPromptingRecipe) -> bool:
    needs_json = recipe.chain_of_thought or recipe.strict or recipe.reply_mode in ("schema", "json")
    return task_fits_row_format(task) and not needs_json
