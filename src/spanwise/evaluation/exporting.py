"""Write a benchmark's gold, or its prompts for a model that runs elsewhere."""

from collections.abc import Iterator
from pathlib import Path
from typing import TextIO

from spanwise.benchmarks.index import Corpus
from spanwise.benchmarks.members import Members
from spanwise.core.errors import UsageError
from spanwise.core.recipe import Recipe
from spanwise.evaluation.evaluator import Evaluator
from spanwise.evaluation.selection import Selection
from spanwise.evaluation.series import load_member
from spanwise.extractors.llm.prompting.prompter import Prompter
from spanwise.extractors.llm.providers.remote.chat import chat_body
from spanwise.extractors.llm.recipe import check_recipe
from spanwise.io.detect import ENDINGS, format_by_ending
from spanwise.io.output import Destination
from spanwise.io.saving.files import refuse_to_overwrite
from spanwise.pipeline.documents import write_all
from spanwise.pipeline.plans import choose_demos


def plan_exports(
    members: Members,
    selection: Selection,
    recipe: Recipe,
    demos: Path | None,
    output: Path | None,
    format: str | None,
) -> Iterator["Export"]:
    """Yield an export for each task. With several, `output` is a folder for their files."""
    if not members.is_one and (not output or output == Path("-") or format_by_ending(output)):
        raise UsageError("several tasks have a file each; name a folder for them with -o")
    ending = "" if format == "brat" else ENDINGS.get(format or "jsonl", ("",))[0]
    for member in members.found:
        path = output and members.place_in(output, member, ending)
        yield Export(load_member(member, members, selection), recipe, demos, path)


class Export:
    """An export writes the selected documents of one task, to a file or to standard output."""

    def __init__(
        self, evaluator: Evaluator, recipe: Recipe, demos: Path | None, output: Path | None
    ) -> None:
        if output:
            refuse_to_overwrite(
                output, [*evaluator.inputs_to_keep, evaluator.selection.data, demos]
            )
        self.name = evaluator.dataset.name
        self._evaluator = evaluator
        self._recipe = recipe.over(self._evaluator.dataset.base_recipe(recipe))
        self._demos = demos
        self._output = output

    @property
    def corpus(self) -> Corpus | None:
        """Return the corpus whose terms apply to what is written, if the task is built in."""
        benchmark = self._evaluator.dataset.benchmark
        return benchmark.corpus if benchmark else None

    def write_gold(self, format: str | None, stdout: TextIO) -> int:
        """Write the gold, and return how many documents it has. Only `--limit` samples it."""
        evaluator = self._evaluator
        if self._demos or self._recipe != Recipe():
            raise UsageError("the gold has no prompt; add --prompts, or leave out its options")
        documents = evaluator.gold.chosen if evaluator.selection.limit else evaluator.gold.whole
        write_all(documents, Destination.choose(self._output, format, evaluator.task), stdout)
        return len(documents)

    def write_prompts(self, format: str | None, stdout: TextIO) -> int:
        """Write a Chat Completions request about each whole text, and return how many there are."""
        evaluator, output = self._evaluator, self._output
        if output and (output.suffix or format) and (format or format_by_ending(output)) != "jsonl":
            raise UsageError(f"cannot write prompts to {output}: end its name in .jsonl")
        check_recipe(evaluator.task, self._recipe)
        demos = choose_demos(evaluator.dataset, self._recipe, self._demos, evaluator.own_gold)
        prompter = Prompter(evaluator.task, self._recipe, demos)
        documents = list(filter(evaluator.task.applies_to, evaluator.inputs()))
        with Destination.choose(output, "jsonl", None).open(stdout) as write:
            for document in documents:
                request = prompter.first_request(document, demos.choose_for(document))
                write({"id": document.id} | chat_body(request))
        return len(documents)
