"""The one logger of all the stages."""

import logging
import time

log = logging.getLogger(__package__)


def log_stage(name: str, started: float, counts: str) -> None:
    log.info("%s: %s (%.2f s)", name, counts, time.perf_counter() - started)
