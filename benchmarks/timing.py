"""Time a command, and watch its memory."""

import os
import sysconfig
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil


def timed(folder: Path, *command: str) -> tuple[float, float]:
    """Wall seconds from a cold start, and the most megabytes that all of the command's processes held together."""
    environment = {**os.environ, "PATH": os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])}
    started = time.perf_counter()
    peak = 0
    with tempfile.TemporaryFile() as log:
        process = psutil.Popen(command, cwd=folder, env=environment, stdout=log, stderr=log)
        while process.poll() is None:
            with suppress(psutil.Error):
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(member.memory_info().rss for member in family))
            time.sleep(0.1)
        if process.returncode:
            log.seek(0)
            raise SystemExit(log.read().decode()[-3000:])
    return time.perf_counter() - started, peak / 2**20
