"""Where an assignment's demonstrations come from."""

import logging
from collections.abc import Iterable, Sequence

from spanwise.core.document import Document
from spanwise.core.errors import UsageError
from spanwise.core.recipe import Recipe
from spanwise.core.sampling import shuffled
from spanwise.core.task import Task
from spanwise.data.dataset import Assignment
from spanwise.data.documents import Labelled, read_labelled
from spanwise.extraction.leakage import Kinship
from spanwise.grounding.stored import examples_of, unplaced
from spanwise.llm.conventions import Conventions
from spanwise.llm.demos.pool import Demonstrations
from spanwise.llm.demos.variety import labels_in, one_for_each_label, varied_first

log = logging.getLogger(__name__)

USUAL_SHOTS = 5


def demonstrations_for(
    assignment: Assignment, recipe: Recipe, demos: Labelled | None, gold: Sequence[Document] = ()
) -> Demonstrations:
    """From `demos`; else the task's examples, then the benchmark's or the user's own gold."""
    task = assignment.task
    benchmark = assignment.benchmark
    if recipe.one_per_label and recipe.shots:
        raise UsageError("give either --shots or --one-per-label")
    examples = examples_of(task) if demos is None else []
    unstated = len(examples) if demos is None else USUAL_SHOTS
    shots = unstated if recipe.shots is None else recipe.shots
    examples_do = shots <= len(examples) and not (shots and recipe.draw)
    wants_more = recipe.one_per_label or recipe.similar or not examples_do
    origins = ["examples"] if examples else []
    others: Sequence[Document] = ()
    if demos is not None:
        origins = ["demos"]
        others = read_labelled(task, demos)
    elif wants_more and (gold or benchmark):
        origin, others = ("gold", gold) if gold else assignment.training()
        origins.append(origin)

    if recipe.one_per_label:
        drawn = examples + _drawn(task, others, recipe)
        first = one_for_each_label(drawn, task.fields)
        if not first:
            raise UsageError(
                "no demonstration has a label; use --shots in place of --one-per-label"
            )
        pool = first + [each for each in drawn if each not in first]
        shots = len(first)
    elif recipe.draw:
        pool = varied_first(_drawn(task, [*examples, *others], recipe), task.fields, shots)
    else:
        drawn = _drawn(task, others, recipe)
        pool = examples + varied_first(drawn, task.fields, shots - len(examples))
    if (shots or recipe.similar) and not pool:
        raise UsageError("there is nothing to show as a demonstration; give --demos FILE")
    if recipe.shots and recipe.shots > len(pool):
        log.warning("There are only %d demonstrations, not %d", len(pool), shots)
    kinship = Kinship(benchmark.corpus.source_key if benchmark else None)
    learns = recipe.conventions and not recipe.verbatim and others
    conventions = Conventions(task, pool, kinship) if learns else None
    shots = min(shots, len(pool))
    origin = "+".join(origins)
    return Demonstrations(pool, shots, recipe.similar, origin, kinship, conventions)


def _drawn(task: Task, documents: Iterable[Document], recipe: Recipe) -> list[Document]:
    """Shuffled, less those that ask nothing or whose answer the model must not give."""
    showable = (
        each
        for each in documents
        if (each.given or not task.given)
        and not unplaced(each)
        and not any(label in recipe.withheld for _, label in labels_in(each.records, task.fields))
    )
    return shuffled(showable, recipe.seed, f"demonstrations{recipe.draw or ''}")
