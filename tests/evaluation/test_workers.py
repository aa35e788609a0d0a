import os
import subprocess
import sys
import time
from dataclasses import replace
from functools import partial

import psutil
import pytest

from backvalley import BackvalleyError, Dataset
from backvalley.core.evaluation.workers import run_tasks
from backvalley.core.model.errors import Cancelled


def test_cancelling_ends_the_workers_in_mid_task():
    workers = [psutil.Process(pid) for pid in set(run_tasks([os.getpid] * 4))]

    def cancel(*_):
        raise Cancelled

    with pytest.raises(Cancelled):
        run_tasks([partial(time.sleep, 600)], cancel)
    assert not psutil.wait_procs(workers, timeout=30)[1]


def test_a_tasks_error_spares_the_workers_and_the_tasks_still_to_come(tmp_path):
    workers = [psutil.Process(pid) for pid in set(run_tasks([os.getpid] * 4))]
    slow = [partial(time.sleep, 0.2)] * 4 * os.cpu_count()
    with pytest.raises(ZeroDivisionError):
        run_tasks([partial(divmod, 1, 0), *slow, (tmp_path / "last").touch])
    assert run_tasks([partial(pow, 2, 3)]) == [8]
    assert all(worker.is_running() for worker in workers)
    assert not (tmp_path / "last").exists()


def test_a_dataset_can_be_sent_while_another_thread_is_using_it(cohort):
    class UsedMeanwhile(str):
        def __reduce__(self):
            assert dataset.spans.all()
            return str, ("first",)

    dataset = Dataset.of(cohort)
    dataset = replace(dataset, ids=(UsedMeanwhile(), *dataset.ids[1:]))
    assert run_tasks([partial(len, dataset)]) == [24]


def test_a_worker_that_dies_gives_a_message_and_the_next_run_works():
    with pytest.raises(BackvalleyError, match="stopped unexpectedly"):
        run_tasks([partial(os._exit, 1)])
    assert run_tasks([partial(pow, 2, n) for n in range(5)]) == [1, 2, 4, 8, 16]


def test_workers_do_not_outlive_a_killed_parent():
    script = (
        "import functools, os, time\n"
        "from backvalley.core.evaluation.workers import run_tasks\n"
        "print(run_tasks([os.getpid])[0], flush=True)\n"
        "run_tasks([functools.partial(time.sleep, 600)])"
    )
    command = [sys.executable, "-c", script]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as parent:
        parent.stdout.readline()
        children = psutil.Process(parent.pid).children(recursive=True)
        parent.kill()
    alive = psutil.wait_procs(children, timeout=5)[1]
    assert children
    assert {child.status() for child in alive} <= {psutil.STATUS_ZOMBIE}
