"""Write a benchmark's gold, or its prompts for a model that runs elsewhere."""

from collections.abc import Iterator
from pathlib import Path
from typing import TextIO

from spanwise.benchmarks.catalogue import Corpus
from spanwise.benchmarks.task_list import TaskList
from spanwise.core.errors import UsageError
from spanwise.evaluation.evaluator import Evaluator
from spanwise.evaluation.grid import configure_task
from spanwise.evaluation.settings import EvalSettings
from spanwise.extractors.llm.checks import resolve_recipe
from spanwise.extractors.llm.config import DemoSettings
from spanwise.extractors.llm.demos import build_pool
from spanwise.extractors.llm.prompting import Prompter
from spanwise.extractors.llm.recipe import Recipe
from spanwise.extractors.providers.remote.chat import build_chat_body
from spanwise.io.detect import ENDINGS, find_format_by_ending
from spanwise.io.saving.files import refuse_to_overwrite
from spanwise.io.writing import Destination
from spanwise.pipeline.config import Config
from spanwise.pipeline.documents import write_all


def plan_exports(
    config: Config, tasks: TaskList, output: Path | None, format: str | None
) -> Iterator["Export"]:
    """Yield an export for each task. With several, `output` is a folder for their files."""
    if not tasks.is_single and (not output or output == Path("-") or find_format_by_ending(output)):
        raise UsageError("several tasks have a file each; name a folder for them with -o")
    ending = "" if format == "brat" else ENDINGS.get(format or "jsonl", ("",))[0]
    for listed in tasks.available:
        path = output and tasks.place_in(output, listed, ending)
        yield Export(Evaluator.load(configure_task(config, listed, tasks)), path)


class Export:
    """The selected documents of one task, to be written to a file or to standard output."""

    def __init__(self, evaluator: Evaluator, output: Path | None) -> None:
        if output:
            refuse_to_overwrite(output, evaluator.list_files())
        self.name = evaluator.dataset.name
        self._evaluator = evaluator
        self._output = output

    @property
    def corpus(self) -> Corpus | None:
        """Return the corpus whose terms apply to what is written, if the task is built in."""
        benchmark = self._evaluator.dataset.benchmark
        return benchmark.corpus if benchmark else None

    def write_gold(self, format: str | None, stdout: TextIO) -> int:
        """Write the gold, and return how many documents it has. Only `--limit` samples it."""
        evaluator = self._evaluator
        is_sampled = evaluator.config[EvalSettings].limit
        documents = evaluator.gold.chosen if is_sampled else evaluator.gold.whole
        write_all(documents, Destination.choose(self._output, format, evaluator.task), stdout)
        return len(documents)

    def write_prompts(self, format: str | None, stdout: TextIO) -> int:
        """Write a Chat Completions request about each whole text, and return how many there are."""
        evaluator, output = self._evaluator, self._output
        if (
            output
            and (output.suffix or format)
            and (format or find_format_by_ending(output)) != "jsonl"
        ):
            raise UsageError(f"cannot write prompts to {output}: end its name in .jsonl")
        recipe, _ = resolve_recipe(evaluator.dataset, evaluator.config[Recipe])
        demos = build_pool(evaluator.dataset, recipe, evaluator.config[DemoSettings].demos)
        prompter = Prompter(evaluator.task, recipe, demos)
        documents = list(filter(evaluator.task.applies_to, evaluator.inputs()))
        with Destination.choose(output, "jsonl", None).open(stdout) as write:
            for document in documents:
                request = prompter.build_first_request(document, demos.choose_for(document))
                write({"id": document.id} | build_chat_body(request))
        return len(documents)
