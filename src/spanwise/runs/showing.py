"""Where an assignment's demonstrations come from."""

import logging
from collections.abc import Iterable, Sequence

from spanwise.core.document import Document
from spanwise.core.errors import UsageError
from spanwise.core.recipe import Recipe
from spanwise.core.sampling import shuffled
from spanwise.core.task import Task
from spanwise.extraction.bind import examples_of, unplaced
from spanwise.extraction.demonstrations import Demonstrations
from spanwise.extraction.typical import typical_first
from spanwise.runs.sources import Labelled, read_labelled
from spanwise.runs.tasks import Assignment

log = logging.getLogger(__name__)

USUAL_SHOTS = 5


def demonstrations_for(
    assignment: Assignment, recipe: Recipe, demos: Labelled | None, gold: Sequence[Document] = ()
) -> Demonstrations:
    """From `demos`; else the task's examples, then the benchmark's or the user's own gold."""
    task, benchmark = assignment.task, assignment.benchmark
    examples = examples_of(task) if demos is None else []
    unstated = len(examples) if demos is None else USUAL_SHOTS
    shots = unstated if recipe.shots is None else recipe.shots
    origins = ["examples"] if examples else []
    others: Sequence[Document] = ()
    if demos is not None:
        origins, others = ["demos"], read_labelled(task, demos)
    elif shots and (shots > len(examples) or recipe.group) and (gold or benchmark):
        origin, others = ("gold", gold) if gold else assignment.training()
        origins.append(origin)

    if recipe.group:
        pool = _best_first(task, [*examples, *others], recipe, shots)
    else:
        pool = examples + _best_first(task, others, recipe, shots - len(examples))
    if shots and not pool:
        raise UsageError("there is nothing to show as a demonstration; give --demos FILE")
    if recipe.shots and recipe.shots > len(pool):
        log.warning("There are only %d demonstrations, not %d", len(pool), shots)
    kin = benchmark.corpus.kin if benchmark else None
    return Demonstrations(pool, min(shots, len(pool)), "+".join(origins), kin)


def _best_first(
    task: Task, documents: Iterable[Document], recipe: Recipe, shots: int
) -> list[Document]:
    """Less those that ask nothing, or would teach a model to say what is not in the text."""
    showable = (d for d in documents if not unplaced(d) and (d.given or not task.given))
    pool = shuffled(showable, recipe.seed, f"demonstrations{recipe.group or ''}")
    return typical_first(pool, task.fields, shots)
