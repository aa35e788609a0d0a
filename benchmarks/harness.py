"""What the benchmarks share: timing, peak memory, real data, and one way to print a result."""

import os
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil

from backvalley.core.io.meshes.reading import recent_mesh
from backvalley.core.io.tables.table import recent_table


@dataclass(frozen=True)
class Run:
    seconds: float
    peak_mb: float
    result: Any


def real_data() -> Path | None:
    """The folder of real patients' files, if BACKVALLEY_DATA names one."""
    folder = os.environ.get("BACKVALLEY_DATA")
    if not folder:
        print("No real data: set BACKVALLEY_DATA to include it.")
    return Path(folder) if folder else None


def resident_mb(children: bool = True) -> float:
    """Resident memory of this process and, by default, all that it started."""
    process = psutil.Process()
    total = process.memory_info().rss
    for child in process.children(recursive=True) if children else ():
        with suppress(psutil.Error):
            total += child.memory_info().rss
    return total / 1e6


def measure(work: Callable[[], Any], repeats: int = 1) -> Run:
    """The median time of `repeats` calls, and the most memory seen during them."""
    peak = resident_mb()
    finished = threading.Event()

    def watch() -> None:
        nonlocal peak
        while not finished.wait(0.1):
            peak = max(peak, resident_mb())

    watcher = threading.Thread(target=watch)
    watcher.start()
    times = []
    try:
        for _ in range(repeats):
            recent_mesh.cache_clear()
            recent_table.cache_clear()
            start = time.perf_counter()
            result = work()
            times.append(time.perf_counter() - start)
    finally:
        finished.set()
        watcher.join()
    return Run(sorted(times)[len(times) // 2], max(peak, resident_mb()), result)


def report(name: str, run: Run, baseline: tuple[str, Run] | None = None, note: str = "") -> None:
    """Print one line: time, peak memory, and the ratio to a peer or baseline."""
    line = f"{name:<58} {run.seconds:9.3f} s {run.peak_mb:6.0f} MB"
    if baseline:
        ratio = run.seconds / baseline[1].seconds
        line += f"  {ratio:.2f} x" if ratio >= 0.1 else f"  1/{1 / ratio:,.0f} of"
        line += f" {baseline[0]}"
    print(f"{line}  {note}".rstrip(), flush=True)
