"""Write a benchmark's gold, or its prompts for a model that runs elsewhere."""

from collections.abc import Iterator
from pathlib import Path
from typing import TextIO

from spanwise.benchmarks.catalogue import Corpus
from spanwise.benchmarks.task_list import TaskList
from spanwise.core.errors import UsageError
from spanwise.evaluation.evaluator import Evaluator
from spanwise.evaluation.grid import make_config_for_task
from spanwise.evaluation.settings import EvalSettings
from spanwise.extractors.llm.checks import resolve_prompting_recipe
from spanwise.extractors.llm.config import DemoSettings
from spanwise.extractors.llm.demos import build_demo_pool
from spanwise.extractors.llm.prompting import PromptBuilder
from spanwise.extractors.llm.recipe import Recipe
from spanwise.extractors.providers.remote.chat import build_chat_completions_body
from spanwise.io.detect import ENDINGS, find_format_by_extension
from spanwise.io.saving.files import refuse_to_overwrite
from spanwise.io.writing import DocumentWriter
from spanwise.pipeline.config import Config
from spanwise.pipeline.documents import write_all_documents


def plan_benchmark_exports(
    config: Config, tasks: TaskList, output: Path | None, format: str | None
) -> Iterator["BenchmarkExporter"]:
    """Yield one exporter for each task, to write its gold documents or its prompts.

    With several tasks, `output` must be a folder.
    """
    if not tasks.is_single and (
        not output or output == Path("-") or find_format_by_extension(output)
    ):
        raise UsageError("several tasks have a file each; name a folder for them with -o")
    ending = "" if format == "brat" else ENDINGS.get(format or "jsonl", ("",))[0]
    for listed in tasks.available:
        path = output and tasks.place_in(output, listed, ending)
        yield BenchmarkExporter(Evaluator.load(make_config_for_task(config, listed, tasks)), path)


class BenchmarkExporter:
    """A writer of one task's gold documents or LLM prompts, to a file or to standard output."""

    def __init__(self, evaluator: Evaluator, output: Path | None) -> None:
        if output:
            refuse_to_overwrite(output, evaluator.list_files())
        self.name = evaluator.dataset.name
        self._evaluator = evaluator
        self._output = output

    @property
    def corpus(self) -> Corpus | None:
        """Return the built-in corpus whose licence covers the exported data, if there is one."""
        benchmark = self._evaluator.dataset.benchmark
        return benchmark.corpus if benchmark else None

    def write_gold(self, format: str | None, stdout: TextIO) -> int:
        """Export a task's gold documents, sampled only by `--limit`, and return their number."""
        evaluator = self._evaluator
        is_sampled = evaluator.config[EvalSettings].limit
        documents = evaluator.gold.chosen if is_sampled else evaluator.gold.whole
        write_all_documents(
            documents, DocumentWriter.choose(self._output, format, evaluator.task), stdout
        )
        return len(documents)

    def write_prompts(self, format: str | None, stdout: TextIO) -> int:
        """Export a Chat Completions request for each whole test text, and return their number."""
        evaluator, output = self._evaluator, self._output
        if (
            output
            and (output.suffix or format)
            and (format or find_format_by_extension(output)) != "jsonl"
        ):
            raise UsageError(f"cannot write prompts to {output}: end its name in .jsonl")
        recipe, _ = resolve_prompting_recipe(evaluator.dataset, evaluator.config[Recipe])
        demos = build_demo_pool(evaluator.dataset, recipe, evaluator.config[DemoSettings].demos)
        prompter = PromptBuilder(evaluator.task, recipe, demos)
        documents = list(filter(evaluator.task.applies_to, evaluator.inputs()))
        with DocumentWriter.choose(output, "jsonl", None).open(stdout) as write:
            for document in documents:
                request = prompter.build_first_request(document, demos.choose_for(document))
                write({"id": document.id} | build_chat_completions_body(request))
        return len(documents)
