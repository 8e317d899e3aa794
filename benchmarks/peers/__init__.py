"""The tools that spanwise is compared with, in an environment of their own, and a stopwatch.

Each other module here is a script that runs there, and knows nothing of spanwise.
"""

import os
import statistics
import subprocess
import sys
import time
import venv
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

_HERE = Path(__file__).parent
_VENV = _HERE / ".venv"

SPANWISE = [sys.executable, "-m", "spanwise"]


def script(name: str) -> list[str]:
    """The command that runs one. The first use installs the peers."""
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
    """A whole process, start-up included."""
    began, arguments = time.perf_counter(), list(map(str, command))
    with subprocess.Popen(
        arguments, cwd=folder, env=os.environ | environment, stdout=subprocess.PIPE, text=True
    ) as process:
        assert process.stdout
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{' '.join(arguments)} failed")
    cpu = usage.ru_utime + usage.ru_stime
    return Timed(output, time.perf_counter() - began, cpu, usage.ru_maxrss / 1024)


def spread(values: Iterable[float], decimals: int = 2) -> str:
    """The median, and the range."""
    ordered = sorted(values)
    middle, low, high = (
        f"{each:.{decimals}f}" for each in (statistics.median(ordered), ordered[0], ordered[-1])
    )
    return f"{middle} ({low}–{high})"
