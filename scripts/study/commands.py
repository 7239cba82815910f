"""Resource measurement of `msim` subprocesses."""

import os
import subprocess
import sys
import time
from pathlib import Path

from .corpora import ROOT


def run_msim(*arguments: object, source_directory: Path = ROOT) -> tuple[bytes, dict[str, float]]:
    """Run `msim` in a subprocess.

    Args:
        arguments: Command-line arguments.
        source_directory: Checkout that provides the `modeling_msim` package.

    Returns:
        The standard output, and the process's `wall_seconds`, `cpu_seconds` and `memory_mb` at peak.

    Raises:
        subprocess.CalledProcessError: If the exit status is not 0.
    """
    command = [sys.executable, "-P", "-m", "modeling_msim", *map(str, arguments)]
    environment = os.environ | {"PYTHONPATH": str(source_directory)}
    start_time = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=environment) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise subprocess.CalledProcessError(os.waitstatus_to_exitcode(status), command)
    return output, {
        "wall_seconds": time.perf_counter() - start_time,
        "cpu_seconds": usage.ru_utime + usage.ru_stime,
        "memory_mb": usage.ru_maxrss / 1024,
    }
