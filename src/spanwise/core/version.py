"""The version of the package, and of the files that it stores."""

__version__ = "0.1.0"

FORMAT_VERSION = 1
"""Of task files, documents and run folders. A file that states none is version 1."""


def check_format(version: int) -> int:
    if version > FORMAT_VERSION:
        raise ValueError(
            f"format version {version} is newer than this spanwise reads; upgrade spanwise"
        )
    return version
