"""The tools that spanwise is compared with, in an environment of their own, and a stopwatch.

Each other module here is a script that knows nothing of spanwise.
"""

import json
import os
import statistics
import subprocess
import sys
import venv
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

_HERE = Path(__file__).parent
_VENV = _HERE / ".venv"

SPANWISE = [sys.executable, "-m", "spanwise"]


def script(name: str) -> list[str]:
    """Return the command that runs a script. The first use installs the peers."""
    python, stamp = _VENV / "bin" / "python", _VENV / "installed"
    wanted = _HERE / "requirements.txt"
    if not stamp.exists() or stamp.read_bytes() != wanted.read_bytes():
        venv.create(_VENV, with_pip=True, symlinks=True)
        subprocess.run([python, "-m", "pip", "install", "--quiet", "-r", wanted], check=True)
        stamp.write_bytes(wanted.read_bytes())
    return [str(python), str(_HERE / f"{name}.py")]


@dataclass(frozen=True)
class Timed:
    output: str
    seconds: float
    cpu_seconds: float
    peak_megabytes: float


def timed(command: Sequence[object], folder: Path | str = ".", **environment: str) -> Timed:
    """Measure a whole process, with its start-up."""
    arguments = [sys.executable, str(_HERE / "stopwatch.py"), *map(str, command)]
    report = subprocess.check_output(arguments, cwd=folder, env=os.environ | environment)
    return Timed(*json.loads(report))


def spread(values: Iterable[float], decimals: int = 2) -> str:
    """Write the median, with the range in brackets."""
    ordered = sorted(values)
    middle, low, high = (
        f"{each:.{decimals}f}" for each in (statistics.median(ordered), ordered[0], ordered[-1])
    )
    return f"{middle} ({low}–{high})"
