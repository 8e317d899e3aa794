"""Write a model's folder, by the rule that holds for every output."""

from collections.abc import Mapping
from pathlib import Path

from spanwise.core.errors import UsageError
from spanwise.extractors.encoder.folder import is_model_folder
from spanwise.io.saving.folders import SharedFolder
from spanwise.io.saving.place import Place


def place_of_model(folder: Path) -> Place:
    """Refuse, before any training, a folder that holds something else."""
    is_taken = folder.is_file() or any(folder.glob("[!.]*"))
    if is_taken and not is_model_folder(folder):
        raise UsageError(f"{folder} exists and is not a trained model; name a new folder")
    return SharedFolder(folder, is_model_folder)


def write_model(place: Place, files: Mapping[str, bytes], *, is_whole: bool) -> Path:
    """Write the files to a place that is claimed, and return their folder."""
    with place.explaining_errors():
        for name, contents in files.items():
            (place.draft / name).write_bytes(contents)
    return place.publish(is_whole=is_whole, keeps_parts=True)  # No cache could rebuild those.
