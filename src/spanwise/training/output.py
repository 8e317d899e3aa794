"""Write a model's folder, by the rule that holds for every output."""

from collections.abc import Mapping
from pathlib import Path

from spanwise.core.errors import UsageError
from spanwise.extractors.encoder.folder import is_model_folder
from spanwise.io.saving.folders import MergedFolder
from spanwise.io.saving.output import Output


def choose_model_output(folder: Path) -> Output:
    """Refuse, before any training, a folder that holds something else."""
    is_taken = folder.is_file() or any(folder.glob("[!.]*"))
    if is_taken and not is_model_folder(folder):
        raise UsageError(f"{folder} exists and is not a trained model; name a new folder")
    return MergedFolder(folder, is_model_folder)


def write_model(output: Output, files: Mapping[str, bytes], *, is_whole: bool) -> Path:
    """Write the files to a place that is claimed, and return their folder."""
    with output.explaining_errors():
        for name, contents in files.items():
            (output.temporary / name).write_bytes(contents)
    return output.commit(is_whole=is_whole, keeps_parts=True)  # No cache could rebuild those.
